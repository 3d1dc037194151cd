//! The actions of a decision process, as one matrix.

use std::ops::Range;

use crate::chain::{Absorbing, ValueId, Weighted};
use crate::graph::{Graph, SparseRows, pairs};
use crate::number::{Real, Scalar};

/// A row for each action. A state without any is an ending.
pub(crate) struct Process {
    /// State `s` has the actions `firsts[s]..firsts[s + 1]`.
    pub firsts: Vec<u32>,
    pub(super) matrix: SparseRows<ValueId>,
}

impl Process {
    pub fn with_capacity(entries: usize) -> Self {
        Self { firsts: vec![0], matrix: SparseRows::with_capacity(0, entries) }
    }

    /// The ways of each state of `chain`, in their order.
    pub fn of(chain: Absorbing<'_>) -> Self {
        let mut process = Self::with_capacity(chain.transitions());
        for state in 0..chain.states() {
            for way in chain.ways(state) {
                process.matrix.push_row(pairs((way.targets, way.weights)));
            }
            process.end_state();
        }
        process
    }

    /// Gives the next state the rows that were added since the last.
    pub fn end_state(&mut self) {
        self.firsts.push(self.matrix.len() as u32);
    }

    pub fn states(&self) -> usize {
        self.firsts.len() - 1
    }

    #[inline]
    pub fn actions(&self, state: usize) -> Range<usize> {
        self.firsts[state] as usize..self.firsts[state + 1] as usize
    }

    pub fn graph(&self) -> Graph<'_> {
        self.matrix.graph()
    }

    /// The chance of each entry. `rows` are those of the actions.
    pub fn chances<S: Scalar>(&self, rows: &Weighted<'_, S>) -> Vec<S> {
        let mut chances = Vec::with_capacity(self.matrix.entries());
        for action in 0..rows.graph.len() {
            let share = rows.total(action).inverse();
            chances.extend(rows.row(action).map(|(_, weight)| weight.times(&share)));
        }
        chances
    }

    /// The rows of the actions, with the numbers of the chain's `rows`.
    pub fn rows<'a, S: Scalar>(&'a self, rows: &Weighted<'a, S>) -> Weighted<'a, S> {
        rows.with_rows(&self.matrix)
    }
}

/// What an action gains over the value of its `state` if all else goes by `values`, and a bound on the
/// rounding of that. The `reward` may have a rounding for each entry of the row, and six more.
#[inline]
pub(crate) fn advantage<S: Real>(
    rows: &Weighted<'_, S>,
    state: usize,
    action: usize,
    reward: &S,
    values: &[S],
) -> (S, S) {
    let [mut sum, mut sizes, mut total] = std::array::from_fn(|_| S::zero());
    for (target, weight) in rows.row(action) {
        let difference = values[target].minus(&values[state]);
        sum.add_product(weight, &difference);
        sizes.add_product(weight, &difference.size());
        total.add(weight);
    }
    let inverse = total.inverse();
    let rounding = S::from_double(S::UNIT * (4 * rows.row(action).len() + 16) as f64);
    (reward.plus(&sum.times(&inverse)), reward.size().plus(&sizes.times(&inverse)).times(&rounding))
}

/// The mean of `values` over the successors of an action.
#[inline(always)]
pub(crate) fn mean<S: Real>(rows: &Weighted<'_, S>, action: usize, values: &[S]) -> S {
    let (mut sum, mut total) = (S::zero(), S::zero());
    for (target, weight) in rows.row(action) {
        sum.add_product(weight, &values[target]);
        total.add(weight);
    }
    sum.over(&total)
}
