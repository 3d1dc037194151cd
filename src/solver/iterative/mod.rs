//! Method `iterative`: Krylov iteration for each cyclic component, stopped by a proven bound.
//!
//! Rounds of preconditioned BiCGSTAB alternate with the residual certificate. Later rounds weigh each
//! unknown by its estimate, so that small entries converge like large ones.

mod certificate;
mod clusters;
mod krylov;
mod operator;
mod rounds;
mod schedule;

use super::direct::{BlockSolver, Tear};
use super::renumbered::Reordered;
use super::{Direction, Effort, Goal, Kernel, System};
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::Result;
use crate::graph::{Components, Levels};
use crate::number::{Real, Slack, check_range};
use operator::{flushed, normalized};
use rounds::Iteration;

/// The vectors that a solve holds at once.
const VECTORS: f64 = 20.0;
/// A graph with more levels than this is taken for a mesh.
const MESH_DEPTH: usize = 24;

/// Prepares to iterate on every cyclic component of the `live` states.
pub(crate) fn prepare<S: Real>(
    rows: &Weighted<'_, S>,
    live: &Components,
    budget: &Budget,
) -> Result<BlockSolver<S>> {
    BlockSolver::new(rows, live, Tear::Never, budget, &|system, states, budget| {
        let levels = Levels::of(system.graph());
        kernel(system, levels, states as f64 / live.cyclic_len() as f64, usize::MAX, budget)
    })
}

/// Iterates on a component that holds `share` of all cyclic states, and so may have that share of the
/// error. A solve gives up after `most_sweeps`.
pub(crate) fn kernel<S: Real>(
    system: System<S>,
    levels: Levels,
    share: f64,
    most_sweeps: usize,
    budget: &Budget,
) -> Result<Box<dyn Kernel<S>>> {
    let bytes = 4.0 * System::<f64>::bytes(system.len(), system.entries())
        + VECTORS * 8.0 * system.len() as f64;
    let work = format_args!("iterating on a cycle of {} states", system.len());
    budget.require(bytes, work, &[Advice::MORE_MEMORY])?;
    // On a mesh the errors that last are smooth, and sweeps should follow its levels.
    let is_mesh = levels.depth > MESH_DEPTH;
    let modification = if is_mesh { 1.0 - 4.0 / levels.depth as f64 } else { 0.0 };
    let order = levels.order.filter(|_| is_mesh && system.graph().is_scattered());
    let system = order.as_ref().map(|order| system.permuted(order)).unwrap_or(system);
    let (chances, inverse_pivots) = normalized(system);
    let iteration = Iteration::new(chances, modification, share, most_sweeps, budget)?;
    let kernel = Box::new(Scaled { inverse_pivots, iteration });
    Ok(match order {
        Some(order) => Box::new(Reordered { order, kernel }),
        None => kernel,
    })
}

/// The component as `x = c + P x`, which is solved in doubles whatever the arithmetic outside.
struct Scaled<S> {
    /// The inverse of each row's weight of leaving its state.
    inverse_pivots: Vec<S>,
    iteration: Iteration,
}

impl<S: Real> Scaled<S> {
    fn divide_by_pivots(&self, values: &mut [S]) {
        for (value, inverse) in values.iter_mut().zip(&self.inverse_pivots) {
            *value = value.times(inverse);
        }
    }
}

impl<S: Real> Kernel<S> for Scaled<S> {
    /// The solution is found for a right side that is scaled to at most 1.
    fn solve(&self, direction: Direction, b: &mut [S], goal: &Goal) -> Result<Slack> {
        if direction == Direction::Totals {
            self.divide_by_pivots(b);
        }
        check_range(b)?;
        let scale = S::largest(b);
        if scale.is_zero() {
            return Ok(Slack::NONE);
        }
        let inverse = scale.inverse();
        let c = Vec::from_iter(b.iter().map(|entry| flushed(entry.times(&inverse).to_double())));
        let (x, slack) = self.iteration.solve(direction, &c, goal)?;
        for (entry, value) in b.iter_mut().zip(x) {
            *entry = S::from_double(value).times(&scale);
        }
        if direction == Direction::Visits {
            check_range(b)?;
            self.divide_by_pivots(b);
        }
        check_range(b).map(|()| slack)
    }

    fn effort(&self) -> Effort {
        Effort { iterated: 1, iterations: self.iteration.sweeps(), ..Effort::default() }
    }
}
