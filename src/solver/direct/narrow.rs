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
/// Past this depth on both sides, matrix products are faster.
const DEEPEST: usize = 64;
/// To save an ordering, factors may hold so many entries even if they are mostly fill.
const SPARE_ENTRIES: usize = 1 << 24;

/// The factors, if no other order could repay its search.
pub(super) fn factor<S: Scalar>(
    system: &System<S>,
    budget: &Budget,
) -> Result<Option<Box<dyn Kernel<S>>>> {
    if let Some(kernel) = as_band(system, budget)? {
        return Ok(Some(kernel));
    }
    // The order of a breadth-first search (Cuthill and McKee 1969).
    let Some(order) = Levels::up_to(system.graph(), DEEPEST).order else { return Ok(None) };
    let budget = budget.less(System::<S>::bytes(system.len(), system.entries()));
    Ok(as_band(&system.permuted(&order), &budget)?
        .map(|kernel| Box::new(Reordered { order, kernel }) as _))
}

/// How far the rows reach below and above the diagonal, if eliminating that band is cheap.
pub(crate) fn bandwidths<S: Scalar>(system: &System<S>, budget: &Budget) -> Option<(usize, usize)> {
    let (states, filled) = (system.len(), 3 * (system.entries() / system.len()) + 16);
    let has_room = budget.affords((8 * SPARE_ENTRIES * size_of::<S>()) as f64);
    let is_cheap = |below: usize, above: usize| {
        // That is about what ordering and assembling cost for each state.
        let is_quick = ((below + 8) * (above + 8)) as f64 * S::NANOSECONDS <= 260.0;
        below.min(above) <= DEEPEST
            && (below + above <= filled
                || has_room && is_quick && states * (below + above) <= SPARE_ENTRIES)
    };
    (0..states).try_fold((0, 0), |(below, above): (usize, usize), state| {
        let successors = system.successors(state);
        let [first, last] = [successors.first(), successors.last()]
            .map(|end| end.map_or(state, |&end| end as usize));
        let (below, above) =
            (below.max(state.saturating_sub(first)), above.max(last.saturating_sub(state)));
        (states <= SMALL || is_cheap(below, above)).then_some((below, above))
    })
}

fn as_band<S: Scalar>(system: &System<S>, budget: &Budget) -> Result<Option<Box<dyn Kernel<S>>>> {
    let Some((below, above)) = bandwidths(system, budget) else { return Ok(None) };
    require_memory(
        budget,
        (system.len() * (below + above + 2) * size_of::<S>()) as f64,
        system.len(),
    )?;
    budget.require_time((system.len() * below * above) as f64 * S::NANOSECONDS * 1e-9)?;
    Ok(Some(Box::new(Band::factor(system, below, above, budget)?)))
}
