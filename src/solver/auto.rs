//! Method `auto`: elimination for each cyclic component, unless its fill would cost too much.

use super::direct::Plan;
use super::iterative::{Goal, Iteration};
use super::{BlockSolver, Kernel, System};
use crate::budget::Budget;
use crate::chain::{Components, Weighted};
use crate::error::{ErrorKind, Result};
use crate::number::{Real, Scalar};

/// Elimination is far more accurate, so it is always taken if it is this quick.
const QUICK_NANOSECONDS: f64 = 1e9;
/// What iteration is expected to cost for each transition, over all its solves.
const ITERATION_NANOSECONDS: f64 = 1000.0;

pub(crate) fn prepare<'a, S: Real>(
    rows: &'a Weighted<'a, S>,
    live: &'a Components,
    goal: Goal,
    budget: &Budget,
) -> Result<BlockSolver<'a, S>> {
    BlockSolver::new(rows, live, true, budget, &|system, budget| {
        if let Some(kernel) = eliminate_if_cheap(&system, budget)? {
            return Ok(kernel);
        }
        let goal = goal.for_component(system.len() as f64 / live.cyclic_len() as f64);
        Ok(Box::new(Iteration::new(system, goal, budget)?))
    })
}

fn eliminate_if_cheap<S: Scalar>(
    system: &System<S>,
    budget: &Budget,
) -> Result<Option<Box<dyn Kernel<S>>>> {
    // Ordering an expander takes longer than solving it.
    if Plan::band(system).is_none() && system.is_expanding() {
        return Ok(None);
    }
    let affordable = QUICK_NANOSECONDS.max(ITERATION_NANOSECONDS * system.entries() as f64);
    let factored = Plan::new(system, budget).and_then(|plan| {
        let (operations, _) = plan.cost(system.len());
        (operations * S::NANOSECONDS <= affordable).then(|| plan.factor(system, budget)).transpose()
    });
    match factored {
        Err(error) if error.kind() == ErrorKind::Limit => Ok(None),
        other => other,
    }
}
