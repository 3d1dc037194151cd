//! Components that are long and narrow, in the given order or in one that is cheap to find.

use super::band::Band;
use super::pivot::require_memory;
use crate::budget::Budget;
use crate::error::Result;
use crate::graph::Levels;
use crate::number::Scalar;
use crate::solver::Kernel;
use crate::solver::renumbered::Reordered;
use crate::solver::system::System;

/// A component this small is a band whatever its pattern.
const SMALL: usize = 48;
/// Past this depth on both sides, matrix products are faster.
const DEEPEST: usize = 64;
/// To save an ordering, factors may hold so many entries even if they are mostly fill.
const SPARE_ENTRIES: f64 = (1 << 24) as f64;
/// About what ordering and assembling cost for each state.
const ORDERING_NANOSECONDS: f64 = 260.0;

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
    let states = system.len();
    // A band no wider than this is mostly entries that any order would have.
    let filled = 3 * (system.entries() / states) + 16;
    let has_room = budget.affords(8.0 * SPARE_ENTRIES * size_of::<S>() as f64);
    let is_cheap = |below: usize, above: usize| {
        let nanoseconds = (below + 8) as f64 * (above + 8) as f64 * S::NANOSECONDS;
        let fits = has_room && states as f64 * (below + above) as f64 <= SPARE_ENTRIES;
        below.min(above) <= DEEPEST
            && (below + above <= filled || fits && nanoseconds <= ORDERING_NANOSECONDS)
    };
    let mut below = 0;
    let mut above = 0;
    for state in 0..states {
        let successors = system.graph().successors(state);
        below = below.max(successors.first().map_or(0, |&to| state.saturating_sub(to as usize)));
        above = above.max(successors.last().map_or(0, |&to| (to as usize).saturating_sub(state)));
        if states > SMALL && !is_cheap(below, above) {
            return None;
        }
    }
    Some((below, above))
}

fn as_band<S: Scalar>(system: &System<S>, budget: &Budget) -> Result<Option<Box<dyn Kernel<S>>>> {
    let Some((below, above)) = bandwidths(system, budget) else { return Ok(None) };
    let states = system.len() as f64;
    let entries = states * (below + above + 2) as f64;
    require_memory(budget, entries * size_of::<S>() as f64, system.len())?;
    budget.require_time(states * below as f64 * above as f64 * S::NANOSECONDS * 1e-9)?;
    Ok(Some(Box::new(Band::factor(system, below, above, budget)?)))
}
