//! The actions of a decision process, as one matrix.

use std::mem::replace;
use std::ops::Range;

use crate::chain::{Absorbing, Builder, Chain, Names, ValueId, Weighted};
use crate::graph::{Graph, NONE, SparseRows, pairs};
use crate::number::{Real, Scalar};

/// A row for each action. A state without any is an ending.
#[derive(Clone)]
pub(crate) struct Process {
    /// State `s` has the actions `firsts[s]..firsts[s + 1]`.
    pub firsts: Vec<u32>,
    pub(super) matrix: SparseRows<ValueId>,
    /// Set if every policy is known to finish, which saves the search for end components.
    pub always_finishes: bool,
}

impl Process {
    pub fn with_capacity(entries: usize) -> Self {
        Self {
            firsts: vec![0],
            matrix: SparseRows::with_capacity(0, entries),
            always_finishes: false,
        }
    }

    /// The ways of each state of `chain`, in their order.
    pub fn of(chain: Absorbing<'_>) -> Self {
        Self::trapped(chain, 0..0)
    }

    /// The same, but each way of the `traps` stays where it is.
    pub fn trapped(chain: Absorbing<'_>, traps: Range<usize>) -> Self {
        let mut process = Self::with_capacity(chain.way_transitions() + chain.states());
        process.firsts.reserve(chain.states());
        process
            .matrix
            .starts
            .reserve(chain.choices().map_or(0, |own| own.len()).max(chain.states()));
        // Options that have rows of their own are copied in long runs.
        let own_rows = chain.choices().map(|own| own.rows()).filter(|rows| rows.1.is_empty());
        let mut run = 0..0;
        for state in 0..chain.states() {
            let options = chain.options(state);
            let is_copied =
                !options.is_empty() && !traps.contains(&state) && !chain.graph().is_ending(state);
            if let Some((rows, _)) = own_rows {
                if !is_copied || options.start != run.end {
                    process
                        .matrix
                        .extend_from(rows, replace(&mut run, options.start..options.start));
                }
                if is_copied {
                    run.end = options.end;
                    process.firsts.push((process.matrix.len() + run.len()) as u32);
                    continue;
                }
            }
            for way in chain.ways(state) {
                if traps.contains(&state) {
                    process.push_action([(state as u32, ValueId::ONE)]);
                } else {
                    process.push_action(pairs((way.targets, way.weights)));
                }
            }
            process.end_state();
        }
        if let Some((rows, _)) = own_rows {
            process.matrix.extend_from(rows, run);
        }
        process
    }

    /// Adds an action to the next state. Its targets increase.
    #[inline]
    pub fn push_action(&mut self, entries: impl IntoIterator<Item = (u32, ValueId)>) {
        self.matrix.push_row(entries);
    }

    /// For each state the row of its action in `policy`, or an empty one if it has none.
    pub fn rows_of(&self, policy: &[u32]) -> SparseRows<ValueId> {
        let mut rows = SparseRows::with_capacity(policy.len(), 0);
        for &action in policy {
            match action {
                NONE => rows.end_row(),
                action => rows.push_row(pairs(self.matrix.slices(action as usize))),
            }
        }
        rows
    }

    /// The chain of those rows, with the `numbers` of another.
    pub fn chain(&self, numbers: Absorbing<'_>, policy: &[u32]) -> Chain {
        let mut builder = Builder::new(numbers.value_table(), policy.len(), 0);
        let mut entries = Vec::new();
        for &action in policy {
            if action == NONE {
                builder.push_ending(0);
            } else {
                entries.extend(pairs(self.matrix.slices(action as usize)));
                builder.push_row(&mut entries, ValueId::ONE);
            }
        }
        builder.finish(0, vec![String::new()], Names::Numbered { first: 0 })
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
    let mut sum = S::zero();
    let mut total = S::zero();
    for (target, weight) in rows.row(action) {
        sum.add_product(weight, &values[target]);
        total.add(weight);
    }
    sum.over(&total)
}
