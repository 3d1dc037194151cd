//! The actions of a decision process, as one matrix.

use std::ops::Range;

use crate::chain::{Absorbing, ValueId, Weighted};
use crate::graph::Graph;
use crate::number::{Real, Scalar};

/// A row for each action. A state without any is an ending.
pub(crate) struct Process {
    /// State `s` has the actions `firsts[s]..firsts[s + 1]`.
    pub firsts: Vec<u32>,
    starts: Vec<usize>,
    targets: Vec<u32>,
    weights: Vec<ValueId>,
}

impl Process {
    pub fn with_capacity(entries: usize) -> Self {
        Self {
            firsts: vec![0],
            starts: vec![0],
            targets: Vec::with_capacity(entries),
            weights: Vec::with_capacity(entries),
        }
    }

    /// The ways of each state of `chain`, in their order.
    pub fn of(chain: Absorbing<'_>) -> Self {
        let mut process = Self::with_capacity(chain.transitions());
        for state in 0..chain.states() {
            chain.ways(state).for_each(|way| {
                process.push(way.targets.iter().copied().zip(way.weights.iter().copied()))
            });
            process.end_state();
        }
        process
    }

    /// Adds an action to the next state.
    #[inline]
    pub fn push(&mut self, entries: impl Iterator<Item = (u32, ValueId)>) {
        for (target, weight) in entries {
            self.targets.push(target);
            self.weights.push(weight);
        }
        self.starts.push(self.targets.len());
    }

    pub fn end_state(&mut self) {
        self.firsts.push(self.starts.len() as u32 - 1);
    }

    pub fn states(&self) -> usize {
        self.firsts.len() - 1
    }

    #[inline]
    pub fn actions(&self, state: usize) -> Range<usize> {
        self.firsts[state] as usize..self.firsts[state + 1] as usize
    }

    pub fn graph(&self) -> Graph<'_> {
        Graph::new(&self.starts, &self.targets)
    }

    #[inline]
    pub fn entries(&self, action: usize) -> impl Iterator<Item = (u32, ValueId)> {
        let span = self.graph().span(action);
        self.targets[span.clone()].iter().copied().zip(self.weights[span].iter().copied())
    }

    /// The chance of each entry. `rows` are those of the actions.
    pub fn chances<S: Scalar>(&self, rows: &Weighted<'_, S>) -> Vec<S> {
        let mut chances = Vec::with_capacity(self.targets.len());
        for action in 0..rows.graph.len() {
            let share = rows.total(action).inverse();
            chances.extend(rows.row(action).map(|(_, weight)| weight.times(&share)));
        }
        chances
    }

    /// The rows of the actions, with the numbers of the chain's `rows`.
    pub fn rows<'a, S: Scalar>(&'a self, rows: &Weighted<'a, S>) -> Weighted<'a, S> {
        rows.with_rows(self.graph(), &self.weights)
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
    let (inverse, rounding) =
        (total.inverse(), S::from_double(S::UNIT * (4 * rows.row(action).len() + 16) as f64));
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
