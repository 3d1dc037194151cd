//! The routes to the length of a walk from the start and its endings. A new one is a file here that
//! implements [`Route`], and its entry in one of the two lists below.

mod equations;
mod leaps;
mod outline;
mod poisson;
mod rules;

use std::cell::RefCell;

use super::solution::Solution;
use crate::board::Leaps;
use crate::engine::plan::Route;
use crate::engine::{Contraction, Instance, OnChain, Options, Prepared, WholeMatrix};
use crate::error::Result;
use crate::question::Wanted;
use equations::ByEquations;
use leaps::ByLeaps;
use outline::NoSolve;
use poisson::ByPoisson;
use rules::ByRules;

/// Hands `act` the routes from a model. A batch of boards may share a `table` of leaps.
pub(super) fn from_model<T>(
    prepared: &Prepared<'_>,
    wanted: Wanted,
    table: Option<&RefCell<Leaps>>,
    options: &Options,
    act: impl FnOnce(&[&dyn Route<Solution>]) -> T,
) -> T {
    let work = &|instance: Instance<'_>| on_chain(instance, wanted, options);
    let chain = OnChain { prepared, options, work };
    act(&[
        &NoSolve { prepared, wanted, options },
        &ByLeaps::new(prepared, wanted, table, options),
        &WholeMatrix(&chain),
        &Contraction::new(&chain),
        &ByRules { prepared, wanted, options },
    ])
}

/// Follows the cheapest of the routes from a chain.
pub(super) fn on_chain(
    instance: Instance<'_>,
    wanted: Wanted,
    options: &Options,
) -> Result<Solution> {
    let mut solution = Solution::timed(|| {
        options.plan.follow(&[
            &ByPoisson { instance, wanted, options },
            &ByEquations { instance, wanted, options },
        ])
    })?;
    solution.seconds.compile = instance.seconds;
    Ok(solution)
}
