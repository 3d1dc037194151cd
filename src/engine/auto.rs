//! Method `auto`: for each cyclic component, the method that is forecast to be cheaper.
//!
//! Ordering an expander takes longer than solving it, so the first forecast is a guess from a
//! breadth-first search. Iteration is given up once it has cost several times its forecast, or what
//! elimination would.

use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::{ErrorKind, Result};
use crate::graph::{Components, Levels};
use crate::number::{Real, Scalar};
use crate::solver::{Analysis, BlockSolver, System, Tear, direct, iterative};

/// Elimination is far more accurate, so it is always taken if the whole job is this quick.
const QUICK_NANOSECONDS: f64 = 1e7;
/// What elimination costs for each state and each transition, beside its dense fronts.
const STATE_NANOSECONDS: f64 = 800.0;
const ENTRY_NANOSECONDS: f64 = 60.0;
/// What a sweep costs for each transition and each state, and the sweeps of a job beside one solve's.
const SWEEP_NANOSECONDS: (f64, f64) = (1.0, 5.0);
const SOLVES: f64 = 2.0;

/// If it `may_guess`, no component is ordered just to learn what its elimination would cost.
pub(crate) fn prepare<S: Real>(
    rows: &Weighted<'_, S>,
    live: &Components,
    may_guess: bool,
    budget: &Budget,
) -> Result<BlockSolver<S>> {
    let transitions = rows.graph.transitions(0..rows.graph.len());
    BlockSolver::new(rows, live, Tear::InAnyOrder, budget, &|system, states, budget| {
        let share = states as f64 / live.cyclic_len() as f64;
        // That which is no more than the passes over the whole component is quick too.
        let quick = share
            * QUICK_NANOSECONDS.max(30.0 * transitions as f64 * f64::from(system.len() < states));
        // Long paths slow iteration more than a search shows, and cost elimination nothing.
        let is_stringy =
            system.len() > 200 && 10.0 * system.graph().surplus_edges() < system.len() as f64;
        if may_guess
            && !is_stringy
            && system.len() > 200
            && direct::bandwidths(&system, budget).is_none()
        {
            let levels = Levels::of(system.graph());
            let (sweeps, sweep) = forecast(&system, &levels);
            let elimination = guess(&system, &levels);
            if elimination > quick.max(2.0 * sweeps * sweep) {
                return iterative::kernel(
                    system,
                    levels,
                    share,
                    (elimination / sweep).clamp(3.0 * sweeps, 8.0 * sweeps) as usize,
                    budget,
                );
            }
        }
        direct::reduce(system, transitions, budget, &|rest, budget| {
            let analysis = Analysis::new(&rest, budget);
            let elimination = analysis.as_ref().map_or(f64::INFINITY, Analysis::nanoseconds);
            let levels = Levels::of(rest.graph());
            let (sweeps, sweep) = forecast(&rest, &levels);
            // After a guess has failed, iteration is known to be slower than it looks.
            let margin = match (may_guess, is_stringy) {
                (false, _) => 20.0,
                (_, true) => 6.0,
                _ => 2.0,
            };
            let is_cheap = elimination <= quick.max(margin * sweeps * sweep);
            let most_sweeps = match analysis
                .and_then(|analysis| is_cheap.then(|| analysis.factor(budget)).transpose())
            {
                Ok(Some(kernel)) => return Ok(kernel),
                Ok(None) => (elimination / sweep) as usize,
                Err(error) if error.kind() == ErrorKind::Limit => usize::MAX,
                Err(error) => return Err(error),
            };
            iterative::kernel(rest, levels, share, most_sweeps, budget)
        })
    })
}

/// The sweeps of one solve, and what each costs the job.
fn forecast<S: Scalar>(system: &System<S>, levels: &Levels) -> (f64, f64) {
    let sweep =
        SWEEP_NANOSECONDS.0 * system.entries() as f64 + SWEEP_NANOSECONDS.1 * system.len() as f64;
    (20.0 + 0.3 * levels.depth as f64, SOLVES * sweep)
}

/// The rough cost of elimination. Its largest front is about a level, and no more than the graph has
/// edges beyond those of a tree.
fn guess<S: Scalar>(system: &System<S>, levels: &Levels) -> f64 {
    let (states, entries) = (system.len() as f64, system.entries() as f64);
    let front = if system.is_dense() {
        states
    } else {
        (levels.widest as f64).min(system.graph().surplus_edges() / 2.0)
    };
    let fronts = if system.is_dense() { 1.0 / 3.0 } else { 2.0 };
    let ordering = if system.is_dense() {
        0.0
    } else {
        STATE_NANOSECONDS * states + ENTRY_NANOSECONDS * entries
    };
    // A narrow band needs no ordering.
    fronts * front.powi(3) * S::NANOSECONDS
        + ordering.min(states * front * front * S::NANOSECONDS * 10.0)
}
