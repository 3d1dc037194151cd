//! One step of substitution: a single row of the chain, used in either direction.

use crate::chain::Weighted;
use crate::error::Result;
use crate::graph::{Components, Run};
use crate::number::{Real, Scalar, Slack, Wide, power_of_two, require_safe, zeros};

/// A row of more wide numbers than this is first tried in doubles.
const LONG_ROW: usize = 32;

/// The sums over a row that its equation needs.
pub(crate) struct Balance<S> {
    /// `sum of w[i][j] x[j]`, without the loop.
    pub onward: S,
    /// `sum of w[i][j]`, without the loop.
    pub leaving: S,
    /// `sum of w[i][j]`.
    pub total: S,
}

impl<S: Scalar> Balance<S> {
    #[inline(always)]
    pub fn of(rows: &Weighted<'_, S>, state: usize, values: &[S]) -> Self {
        if const { S::IS_WIDE_DOUBLE }
            && rows.graph.span(state).len() > LONG_ROW
            && let Some(balance) = Self::in_doubles(rows, state, values)
        {
            return balance;
        }
        let mut onward = S::zero();
        let mut leaving = S::zero();
        let mut staying = None;
        // The nearest successor was solved last, so taking it last shortens the wait for it.
        for (target, weight) in rows.row(state).rev() {
            if target == state {
                staying = Some(weight);
            } else {
                onward.add_product(weight, &values[target]);
                leaving.add(weight);
            }
        }
        let total = staying.map_or_else(|| leaving.clone(), |weight| leaving.plus(weight));
        Self { onward, leaving, total }
    }

    /// Wide numbers are slow, so a long row is first tried in doubles, with every number that is not zero
    /// raised to the floor. `None` unless that adds under `2^-100` of each sum. No value is negative.
    #[inline(never)]
    fn in_doubles(rows: &Weighted<'_, S>, state: usize, values: &[S]) -> Option<Self> {
        let mut onward = 0.0;
        let mut leaving = 0.0;
        let mut sizes = 1.0;
        let mut staying = S::zero();
        for (target, weight) in rows.row(state).rev() {
            if target == state {
                staying = weight.clone();
            } else {
                let weight = weight.to_floored();
                let value = values[target].to_floored();
                onward += weight * value;
                leaving += weight;
                sizes += value;
            }
        }
        let least = (leaving + sizes) * power_of_two(-360);
        let is_sound = (onward == 0.0 || onward > least) && leaving > least && onward.is_finite();
        let [onward, leaving] = is_sound.then_some([onward, leaving])?.map(S::from_double);
        Some(Self { onward, total: leaving.plus(&staying), leaving })
    }

    /// The right side of the row's equation.
    #[inline(always)]
    pub fn right_side(&self, cost: &S) -> S {
        self.onward.plus(&self.total.times(cost))
    }

    /// The state's value. The inverse does not wait for the successors, as a division would.
    #[inline(always)]
    pub fn value(&self, cost: &S) -> S {
        self.right_side(cost).times(&self.leaving.inverse())
    }
}

/// The *flow* of a state that `mass` enters: what leaves along each unit of weight.
#[inline(always)]
pub(super) fn flow<S: Scalar>(rows: &Weighted<'_, S>, state: usize, mass: &S) -> S {
    let leaving = rows.row(state).filter(|&(target, _)| target != state);
    mass.times(&leaving.fold(S::zero(), |sum, (_, weight)| sum.plus(weight)).inverse())
}

/// Adds a state's `flow` to the mass of its other successors.
#[inline(always)]
pub(super) fn send<S: Scalar>(rows: &Weighted<'_, S>, state: usize, flow: &S, mass: &mut [S]) {
    for (target, weight) in rows.row(state).filter(|&(target, _)| target != state) {
        mass[target].add_product(flow, weight);
    }
}

/// Replaces the cost of each state of a `run` by its total, from the last to the first.
#[inline]
pub(super) fn take_back<S: Scalar>(rows: &Weighted<'_, S>, run: Run, values: &mut [S]) -> Slack {
    for state in run.clone().rev() {
        values[state] = Balance::of(rows, state, values).value(&values[state]);
    }
    sweep_slack::<S>(run.range().len(), rows.graph.transitions(run.range()))
}

/// Moves the mass that has entered each state of a `run` on to its successors, and leaves its visits
/// in its place.
#[inline]
pub(super) fn pass_on<S: Scalar>(
    rows: &Weighted<'_, S>,
    run: Run,
    mass: &mut [S],
) -> Result<Slack> {
    for state in run.clone() {
        require_safe(mass[state].in_range())?;
        let flow = flow(rows, state, &mass[state]);
        send(rows, state, &flow, mass);
        mass[state] = flow.times(&rows.total(state));
    }
    Ok(sweep_slack::<S>(run.range().len(), rows.graph.transitions(run.range())))
}

/// The mass that a walk from the start brings to each state, where the `live` ones have no cycle. Far from
/// the likely paths it is too small for doubles, so it alone has a wide exponent.
pub(crate) fn wide_masses<S: Real>(
    rows: &Weighted<'_, S>,
    live: &Components,
) -> (Vec<Wide>, Slack) {
    let mut masses: Vec<Wide> = zeros(rows.graph.len());
    masses[rows.chain.start()] = Wide::one();
    let mut transitions = 0;
    for state in live.blocks().rev().flat_map(|run| run.states()) {
        let onward = rows.row(state).filter(|&(target, _)| target != state);
        let onward = onward.map(|(target, weight)| (target, weight.to_double()));
        let inverse = 1.0 / onward.clone().map(|(_, weight)| weight).sum::<f64>();
        let mass = masses[state];
        for (target, weight) in onward {
            masses[target].add_product(&mass, &Wide::from_f64(weight * inverse));
        }
        transitions += rows.graph.span(state).len();
    }
    (masses, sweep_slack::<f64>(live.len(), transitions))
}

/// The most roundings along any path through these rows, in either direction, those of the weights
/// included: a row of k entries costs at most k roundings for each of its three sums, and 4 more.
pub(super) fn sweep_roundings(states: usize, transitions: usize) -> u64 {
    3 * transitions as u64 + 4 * states as u64
}

/// The slack of [`sweep_roundings`].
pub(crate) fn sweep_slack<S: Scalar>(states: usize, transitions: usize) -> Slack {
    Slack::roundings::<S>(1) * sweep_roundings(states, transitions) as f64
}
