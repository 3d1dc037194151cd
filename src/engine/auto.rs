//! Method `auto`: elimination for each cyclic component, unless its fill would cost too much.

use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::{ErrorKind, Result};
use crate::graph::Components;
use crate::number::{Real, Scalar};
use crate::solver::{Analysis, BlockSolver, Iteration, Kernel, System, direct};

/// Elimination is far more accurate, so it is always taken if it is this quick.
const QUICK_NANOSECONDS: f64 = 1e8;
/// What iteration is expected to cost for each transition, over all its solves.
const ITERATION_NANOSECONDS: f64 = 1000.0;

pub(crate) fn prepare<S: Real>(
    rows: &Weighted<'_, S>,
    live: &Components,
    budget: &Budget,
) -> Result<BlockSolver<S>> {
    BlockSolver::new(rows, live, true, budget, &|system, budget| {
        let share = system.len() as f64 / live.cyclic_len() as f64;
        let iterate =
            |system, budget: &Budget| Ok(Box::new(Iteration::new(system, share, budget)?) as _);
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
