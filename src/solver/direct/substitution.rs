//! One step of substitution: a single row of the chain, used in either direction.

use crate::chain::Weighted;
use crate::number::{Scalar, Slack, power_of_two};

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
        let (mut onward, mut leaving, mut staying) = (S::zero(), S::zero(), None);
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
        let (mut onward, mut leaving, mut sizes, mut staying) = (0.0, 0.0, 1.0, S::zero());
        for (target, weight) in rows.row(state).rev() {
            if target == state {
                staying = weight.clone();
            } else {
                let (weight, value) = (weight.to_floored()?, values[target].to_floored()?);
                (onward, leaving, sizes) =
                    (onward + weight * value, leaving + weight, sizes + value);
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

/// Moves the mass that has entered `state` on to its successors, and leaves its visits in its place.
#[inline(always)]
pub(super) fn pass_on<S: Scalar>(rows: &Weighted<'_, S>, state: usize, mass: &mut [S]) {
    let flow = flow(rows, state, &mass[state]);
    send(rows, state, &flow, mass);
    mass[state] = flow.times(&rows.total(state));
}

/// The most roundings along any path through these rows, in either direction, those of the weights
/// included: a row of k entries costs at most k roundings for each of its three sums, and 4 more.
pub(super) fn sweep_roundings(states: usize, transitions: usize) -> usize {
    3 * transitions + 4 * states
}

/// The slack of [`sweep_roundings`].
pub(crate) fn sweep_slack<S: Scalar>(states: usize, transitions: usize) -> Slack {
    Slack::roundings::<S>(sweep_roundings(states, transitions))
}
