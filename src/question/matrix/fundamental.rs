//! The fundamental matrix, by a transposed solve for each row on one factorization.

use std::ops::Range;

use crate::engine::{Instance, Options, Question, require_accuracy};
use crate::error::Result;
use crate::graph::{Outlooks, reachable};
use crate::number::{Quantity, Real, Slack};
use crate::solver::Equations;

pub(super) fn table(
    instance: Instance<'_>,
    places: &[Range<usize>],
    options: &Options,
) -> Result<Vec<Vec<Quantity>>> {
    let chain = instance.chain;
    let Outlooks { live, .. } = Outlooks::new(chain.graph(), &chain.endings().states);
    Ok(instance
        .ask(
            &live,
            &Spent { places, is_live: live.marks(chain.states()), tolerance: options.tolerance },
            options,
        )?
        .answer)
}

struct Spent<'a> {
    /// A walk begins in the last state of each.
    places: &'a [Range<usize>],
    is_live: Vec<bool>,
    tolerance: f64,
}

impl Question for Spent<'_> {
    type Answer = Vec<Vec<Quantity>>;

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Self::Answer> {
        let rows = &equations.rows;
        let row = |from: &Range<usize>| {
            let mut visits = rows.zeros();
            let is_reached = reachable(rows.graph, from.end - 1);
            visits[from.end - 1] = S::one();
            let slack = equations.visits(&mut visits)?;
            let entry = |place: &Range<usize>| {
                let timed = || {
                    place.clone().filter(|&state| {
                        is_reached[state]
                            && !rows.graph.is_ending(state)
                            && !rows.duration(state).is_zero()
                    })
                };
                if timed().any(|state| !self.is_live[state]) {
                    return Ok(Quantity::infinite());
                }
                let spent = timed().fold(S::zero(), |sum, state| {
                    sum.plus(&visits[state].times(rows.duration(state)))
                });
                let spent = Quantity::new(&spent, slack + Slack::roundings::<S>(place.len() + 2));
                require_accuracy(&spent, self.tolerance).map(|()| spent)
            };
            self.places.iter().map(entry).collect()
        };
        self.places.iter().map(row).collect()
    }
}
