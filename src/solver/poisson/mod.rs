//! All totals from the start of a well-connected chain, without a copy of its matrix or an analysis of
//! its graph.
//!
//! Poisson's equation writes a cost as `(I - P) w` and a constant rate, so that its total is `w` at the
//! start and that rate times the turns. The chance to end has the total 1, which gives the turns. The
//! slow leak of the chain is all in the rate, so exits may be as rare as they like. The derivation is in
//! docs/bounds.md.

mod arnoldi;
mod relation;
mod runs;
mod steps;
#[cfg(test)]
mod tests;

use arnoldi::{Arnoldi, memory};
use relation::{Relation, Split};
pub(crate) use steps::{Costs, Steps};

use super::Goal;
use crate::error::Result;
use crate::number::Ball;

/// The most costs that the sweeps carry beside the chance to end.
pub(crate) const MOST_COSTS: usize = 7;
/// No rate is proven more narrowly than this.
const FINEST_AIM: f64 = 1e-14;
/// No answer is wider than this, whatever the tolerance, so none has bounds of both signs.
const ROUGHEST: f64 = 0.1;
/// Once the rates are this narrow, the widths of the answers fall in proportion to theirs.
const NARROW: f64 = 1e-4;

/// The memory that [`answers`] takes for so many `costs`.
pub(crate) fn bytes(states: usize, transitions: usize, costs: usize) -> f64 {
    let vectors = (costs + 1).next_power_of_two() * (memory(states, transitions) + 3);
    8.0 * states as f64 * vectors as f64 + 2.0 * transitions as f64
}

/// What is proven of a walk from the start, whose steps take one turn each.
pub(crate) struct Lifetime {
    pub mean: Ball,
    pub std_dev: Ball,
    /// The expected total of each cost.
    pub totals: Vec<Ball>,
}

impl Lifetime {
    /// The first of the `relations` is that of the chance to end.
    fn of(relations: &[Relation]) -> Self {
        let [Split { at_start, rate }, second] = relations[0].best;
        // The means are `(1 - w) / rate`, and `E[T^2] + E[T]` is twice their total.
        let mean = (Ball::ONE - at_start) / rate;
        let twice = Ball::exactly(2.0) / rate;
        let variance =
            mean * (twice * (Ball::ONE - second.rate) - mean - Ball::ONE) - twice * second.at_start;
        let splits = relations[1..].iter().map(|relation| relation.best[0]);
        let totals = splits.map(|split| split.at_start + split.rate * mean).collect();
        Self { mean, std_dev: variance.sqrt(), totals }
    }
}

/// The `wanted` answers to the `goal`, and the sweeps that they took. They prove that every
/// state leads to an ending. `None` if the chain mixes too slowly, or an answer is too small.
pub(crate) fn answers(
    steps: &Steps<'_>,
    mut costs: Vec<Costs>,
    wanted: &dyn Fn(Lifetime) -> Vec<Ball>,
    goal: &Goal,
) -> Result<Option<(Vec<Ball>, usize)>> {
    let endings = Vec::from_iter(steps.rows.chain.endings().states.iter().map(|ending| ending.0));
    costs.insert(0, steps.chances_into(&endings));
    let sweeps = match costs.len() {
        1 => sweeps::<1>,
        2 => sweeps::<2>,
        3 | 4 => sweeps::<4>,
        _ => sweeps::<{ MOST_COSTS + 1 }>,
    };
    sweeps(steps, costs, wanted, goal)
}

fn sweeps<const LANES: usize>(
    steps: &Steps<'_>,
    costs: Vec<Costs>,
    wanted: &dyn Fn(Lifetime) -> Vec<Ball>,
    goal: &Goal,
) -> Result<Option<(Vec<Ball>, usize)>> {
    let chain = steps.rows.chain;
    let mut arnoldi = Arnoldi::<LANES>::new(steps, costs);
    // A residual may rest while news crosses three dimensions, or while the memory fills.
    let patience = |halved: usize| {
        let crossing = (chain.states() as f64).cbrt().max(16.0) as usize;
        (6 + halved).min(crossing).max(memory(chain.states(), chain.transitions()) / 3)
    };
    let width = |relation: &Relation| relation.best[0].rate.relative_width();
    let mut sweeps = 0;
    loop {
        let found = wanted(Lifetime::of(&arnoldi.relations));
        let widths = found.iter().map(|answer| 1.001 * answer.relative_width().abs());
        let reached = widths.max_by(f64::total_cmp).unwrap_or(0.0);
        // The answers are about as wide as the widest rate, times what cancels in them.
        let widest = arnoldi.relations.iter().max_by(|a, b| width(a).total_cmp(&width(b)));
        let is_hopeless = |widest: &Relation| {
            let halved = widest.progress.0;
            widest.is_spent
                || sweeps > halved + patience(halved)
                || width(widest) < NARROW && reached * FINEST_AIM > width(widest) * goal.tolerance
        };
        if reached <= goal.aim.min(ROUGHEST) || widest.is_none_or(is_hopeless) {
            return Ok((reached <= goal.tolerance.min(ROUGHEST)).then_some((found, sweeps)));
        }
        goal.budget.check_time()?;
        arnoldi.step(sweeps);
        sweeps += 1;
    }
}
