//! Method `auto`: elimination for each cyclic component, unless its fill would cost too much.

use super::direct::Analysis;
use super::iterative::{Goal, Iteration};
use super::system::System;
use super::{BlockSolver, Kernel, direct};
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::{ErrorKind, Result};
use crate::graph::Components;
use crate::number::{Real, Scalar};

/// Elimination is far more accurate, so it is always taken if it is this quick.
const QUICK_NANOSECONDS: f64 = 1e8;
/// What iteration is expected to cost for each transition, over all its solves.
const ITERATION_NANOSECONDS: f64 = 1000.0;

pub(crate) fn prepare<'a, S: Real>(
    rows: &'a Weighted<'a, S>,
    live: &'a Components,
    goal: Goal,
    budget: &Budget,
) -> Result<BlockSolver<'a, S>> {
    BlockSolver::new(rows, live, true, budget, &|system, budget| {
        let goal = goal.for_component(system.len() as f64 / live.cyclic_len() as f64);
        let iterate =
            |system, budget: &Budget| Ok(Box::new(Iteration::new(system, goal, budget)?) as _);
        // Ordering an expander takes longer than solving it.
        if system.graph().expands_from(0) {
            return iterate(system, budget);
        }
        let finish = |rest, budget: &Budget| match eliminate_if_cheap(&rest, budget) {
            Ok(None) => iterate(rest, budget),
            Err(error) if error.kind() == ErrorKind::Limit => iterate(rest, budget),
            Ok(Some(kernel)) => Ok(kernel),
            Err(error) => Err(error),
        };
        direct::reduce(system, rows.graph, budget, &finish)
    })
}

fn eliminate_if_cheap<S: Scalar>(
    system: &System<S>,
    budget: &Budget,
) -> Result<Option<Box<dyn Kernel<S>>>> {
    let analysis = Analysis::new(system, budget)?;
    let affordable = QUICK_NANOSECONDS.max(ITERATION_NANOSECONDS * system.entries() as f64);
    (analysis.nanoseconds() <= affordable).then(|| analysis.factor(budget)).transpose()
}
