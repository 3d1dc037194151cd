//! Components that are long and narrow, in the given order or in one that is cheap to find.

use super::band::Band;
use super::pivot::require_memory;
use crate::budget::Budget;
use crate::error::Result;
use crate::graph::Levels;
use crate::number::Scalar;
use crate::solver::Kernel;
use crate::solver::reordered::Reordered;
use crate::solver::system::System;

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
    // The order of a breadth-first search (Cuthill and McKee 1969).
    let Some(order) = Levels::up_to(system.graph(), widest).order else { return Ok(None) };
    let budget = budget.less(System::<S>::bytes(system.len(), system.entries()));
    Ok(as_band(&system.permuted(&order), widest, &budget)?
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
