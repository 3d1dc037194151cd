//! Components that are long and narrow, in the given order or in one that is cheap to find.

use super::band::Band;
use super::pivot::require_memory;
use crate::budget::Budget;
use crate::error::Result;
use crate::number::{Scalar, Slack};
use crate::solver::equations::Goal;
use crate::solver::system::{System, gathered};
use crate::solver::{Effort, Kernel};

/// A component this small is a band whatever its pattern.
const SMALL: usize = 48;
const WIDEST: usize = 128;

/// The factors, if no other order could repay its search.
pub(super) fn factor<S: Scalar>(
    system: &System<S>,
    budget: &Budget,
) -> Result<Option<Box<dyn Kernel<S>>>> {
    let widest = if system.len() <= SMALL {
        2 * SMALL
    } else {
        WIDEST.min(2 * (system.entries() / system.len()) + 16)
    };
    if let Some(kernel) = as_band(system, widest, budget)? {
        return Ok(Some(kernel));
    }
    let Some((order, reordered)) = breadth_first(system, widest) else { return Ok(None) };
    let budget = budget.less(System::<S>::bytes(system.len(), system.entries()));
    Ok(as_band(&reordered, widest, &budget)?
        .map(|kernel| Box::new(Reordered { order, kernel }) as _))
}

fn as_band<S: Scalar>(
    system: &System<S>,
    widest: usize,
    budget: &Budget,
) -> Result<Option<Box<dyn Kernel<S>>>> {
    let (mut below, mut above) = (0, 0);
    for state in 0..system.len() {
        if let successors @ [first, ..] = system.successors(state) {
            below = below.max(state.saturating_sub(*first as usize));
            above = above.max((successors[successors.len() - 1] as usize).saturating_sub(state));
        }
        if below + above > widest {
            return Ok(None);
        }
    }
    require_memory(
        budget,
        (system.len() * (below + above + 2) * size_of::<S>()) as f64,
        system.len(),
    )?;
    budget.require_time((system.len() * below * above) as f64 * S::NANOSECONDS * 1e-9)?;
    Ok(Some(Box::new(Band::factor(system, below, above, budget)?)))
}

/// The states as a search meets them from one of least degree (Cuthill and McKee 1969), and the
/// system in that order; `None` as soon as the search grows wider than `widest`.
fn breadth_first<S: Scalar>(system: &System<S>, widest: usize) -> Option<(Vec<u32>, System<S>)> {
    let first = (0..system.len()).min_by_key(|&state| system.successors(state).len())?;
    // One more than each state's position; 0 until it is met.
    let mut positions: Vec<u32> = vec![0; system.len()];
    let mut order = Vec::with_capacity(system.len());
    let mut reordered = System::with_capacity(system.len(), system.entries());
    positions[first] = 1;
    order.push(first as u32);
    let mut row = Vec::new();
    while let Some(&state) = order.get(reordered.len()) {
        for (target, weight) in system.row(state as usize) {
            if positions[target] == 0 {
                order.push(target as u32);
                positions[target] = order.len() as u32;
            }
            row.push((positions[target] - 1, weight));
        }
        if order.len() > reordered.len() + widest {
            return None;
        }
        row.sort_unstable_by_key(|entry| entry.0);
        row.drain(..).for_each(|(column, weight)| reordered.push(column, weight.clone()));
        reordered.end_row(system.exits[state as usize].clone());
    }
    (order.len() == system.len()).then_some((order, reordered))
}

/// A kernel whose state `i` is the component's `order[i]`.
struct Reordered<S> {
    order: Vec<u32>,
    kernel: Box<dyn Kernel<S>>,
}

impl<S: Scalar> Kernel<S> for Reordered<S> {
    fn solve(&self, b: &mut [S], goal: &Goal) -> Result<Slack> {
        gathered(&self.order, b, |b| self.kernel.solve(b, goal))
    }

    fn solve_transposed(&self, b: &mut [S], goal: &Goal) -> Result<Slack> {
        gathered(&self.order, b, |b| self.kernel.solve_transposed(b, goal))
    }

    fn effort(&self) -> Effort {
        self.kernel.effort()
    }
}
