//! Mean first-passage times.
//!
//! In an irreducible chain, one factorization serves all columns. With one state as the anchor, `h` the times
//! to it, `N` the visits before that, and `c[j]` the time between two visits to `j`:
//! `m[i][j] = (N[j][j] - N[i][j]) c[j] + h[i] - h[j]`. That subtracts, so a column that it leaves too wide, like
//! any of a reducible chain, gets equations of its own.

use crate::chain::{Absorbing, Weighted};
use crate::engine::{Instance, Options, Question, require_accuracy};
use crate::error::Result;
use crate::graph::{Block, Components, Outlook, Outlooks};
use crate::number::{Quantity, Real, Slack, check_range};
use crate::solver::Equations;

/// The times from and to each of the `states`.
pub(super) fn table(
    instance: Instance<'_>,
    states: &[usize],
    options: &Options,
) -> Result<Vec<Vec<Quantity>>> {
    let chain = instance.chain;
    let tolerance = options.tolerance;
    let stopped_at = |state: usize| chain.stopped_at(state..state + 1, false);
    let is_irreducible = matches!(Components::of(chain.graph(), |state| state < chain.own_states()).blocks().next(), Some(Block::Cycle(members)) if members.len() == chain.own_states());
    let mut columns = vec![None; states.len()];
    if is_irreducible {
        let anchor = states[0];
        let live =
            Components::of(chain.graph(), |state| state != states[0] && state < chain.own_states());
        columns = instance
            .ask(&live, &Anchored { anchor, states, tolerance }, options)
            .map_or(columns, |answered| answered.answer);
    }
    for (done, (column, &target)) in
        columns.iter_mut().zip(states).enumerate().filter(|(_, (column, _))| column.is_none())
    {
        options.budget.report("finding first-passage times", done as f64 / states.len() as f64);
        *column = Some(
            instance
                .at(&stopped_at(target), |own| {
                    let Outlooks { live, of_states } =
                        Outlooks::new(own.chain.graph(), &own.chain.endings().states);
                    own.ask(
                        &live,
                        &Column { whole: chain, target, states, outlooks: of_states, tolerance },
                        options,
                    )
                })?
                .answer,
        );
    }
    Ok((0..states.len())
        .map(|row| columns.iter().flatten().map(|column| column[row].clone()).collect())
        .collect())
}

/// The mean time from entering `state` until it is entered again, given the `times` to it from the others, and the
/// rounding of that. In continuous time, a loop is no entry.
fn return_time<S: Real>(rows: &Weighted<'_, S>, state: usize, times: &[S]) -> (S, Slack) {
    let onward = || rows.row(state).filter(|entry| entry.0 != state);
    let sum = onward()
        .fold(rows.total(state).times(rows.duration(state)), |sum, (target, weight)| {
            sum.plus(&weight.times(&times[target]))
        });
    let total = if rows.chain.is_continuous() {
        onward().fold(S::zero(), |sum, entry| sum.plus(entry.1))
    } else {
        rows.total(state)
    };
    (sum.over(&total), Slack::roundings::<S>(3 * rows.row(state).len() + 6))
}

/// The times to one state, from equations that stop there.
struct Column<'a> {
    /// The chain in which the `target` has its row.
    whole: Absorbing<'a>,
    target: usize,
    states: &'a [usize],
    outlooks: Vec<Outlook>,
    tolerance: f64,
}

impl Question for Column<'_> {
    type Answer = Vec<Quantity>;

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Self::Answer> {
        let mut times = equations.rows.durations();
        let is_uncertain = |state: usize| self.outlooks[state].may_get_stuck;
        for state in (0..times.len()).filter(|&state| is_uncertain(state)) {
            times[state] = S::zero();
        }
        let slack = equations.totals(&mut times)? + Slack::roundings::<S>(1);
        let time = |&state: &usize| {
            let successors = || {
                self.whole
                    .graph()
                    .successors(state)
                    .iter()
                    .map(|&next| next as usize)
                    .filter(|&next| next != state)
            };
            let time = match state == self.target {
                false if is_uncertain(state) => Quantity::infinite(),
                false => Quantity::new(&times[state], slack),
                true if successors().any(is_uncertain)
                    || (self.whole.is_continuous() && successors().next().is_none()) =>
                {
                    Quantity::infinite()
                }
                true if self.whole.graph().is_ending(state) => {
                    Quantity::new(&S::one(), Slack::NONE)
                }
                true => {
                    let (time, own) = return_time(&equations.rows.of(self.whole), state, &times);
                    Quantity::new(&time, slack + own)
                }
            };
            require_accuracy(&time, self.tolerance).map(|()| time)
        };
        self.states.iter().map(time).collect()
    }
}

/// All columns at once. The anchor is the one state that is not live.
struct Anchored<'a> {
    anchor: usize,
    states: &'a [usize],
    tolerance: f64,
}

impl Question for Anchored<'_> {
    type Answer = Vec<Option<Vec<Quantity>>>;

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Self::Answer> {
        let rows = &equations.rows;
        let anchor = self.anchor;
        let mut times = rows.durations();
        let mut visits = rows.zeros();
        let total = rows.total(anchor);
        times[anchor] = S::zero();
        for (target, weight) in rows.row(anchor) {
            visits[target] = weight.over(&total);
        }
        check_range(&visits)?;
        let slack = equations.totals(&mut times)?
            + equations.visits(&mut visits)?
            + Slack::roundings::<S>(3 * rows.graph.longest_row() + 12);
        visits[anchor] = S::one();
        let cycle =
            rows.row(anchor).fold(rows.duration(anchor).clone(), |sum, (target, weight)| {
                sum.plus(&weight.over(&total).times(&times[target]))
            });
        let column = |&target: &usize| {
            let mut arrivals = rows.zeros();
            arrivals[target] = if target == anchor { S::zero() } else { S::one() };
            let slack = slack + slack + equations.totals(&mut arrivals)?;
            let between = cycle.over(&visits[target]);
            let side = |a: usize, b: usize| {
                Quantity::new(&arrivals[a].times(&between).plus(&times[b]), slack)
            };
            let leaving = || {
                rows.row(target)
                    .filter(|entry| entry.0 != target)
                    .fold(S::zero(), |sum, entry| sum.plus(entry.1))
            };
            let time = |&state: &usize| match state == target {
                true if rows.chain.is_continuous() => Quantity::new(
                    &between.times(&rows.total(target).over(&leaving())),
                    slack + slack,
                ),
                true => Quantity::new(&between, slack),
                false => side(target, state).minus(&side(state, target)),
            };
            let column = Vec::from_iter(self.states.iter().map(time));
            // An answer of its own would have many digits, so this must come near them.
            let is_narrow = check_range(std::slice::from_ref(&between)).is_ok()
                && column.iter().all(|time| time.meets(self.tolerance * 1e-2));
            Ok(is_narrow.then_some(column))
        };
        self.states.iter().map(column).collect()
    }
}
