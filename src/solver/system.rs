//! The equations of one cyclic component, in its own numbering.

use crate::error::Result;
use crate::graph::Graph;
use crate::number::{Scalar, Slack};

/// The matrix `A = D - W`, kept as the off-diagonal weights `W` and each row's weight of leaving
/// the component. The diagonal `D` is implied: it is the sum of the row's weights and its exit.
pub(crate) struct System<S> {
    pub starts: Vec<usize>,
    /// Increasing within each row.
    pub columns: Vec<u32>,
    pub weights: Vec<S>,
    pub exits: Vec<S>,
}

impl<S: Scalar> System<S> {
    pub fn with_capacity(states: usize, entries: usize) -> Self {
        let mut starts = Vec::with_capacity(states + 1);
        starts.push(0);
        Self {
            starts,
            columns: Vec::with_capacity(entries),
            weights: Vec::with_capacity(entries),
            exits: Vec::with_capacity(states),
        }
    }

    /// The memory that a system of this size occupies.
    pub fn bytes(states: usize, entries: usize) -> f64 {
        (states * (8 + size_of::<S>()) + entries * (4 + size_of::<S>())) as f64
    }

    #[inline(always)]
    pub fn push(&mut self, column: u32, weight: S) {
        self.columns.push(column);
        self.weights.push(weight);
    }

    #[inline(always)]
    pub fn end_row(&mut self, exit: S) {
        self.starts.push(self.columns.len());
        self.exits.push(exit);
    }

    pub fn len(&self) -> usize {
        self.exits.len()
    }

    pub fn entries(&self) -> usize {
        self.columns.len()
    }

    #[inline(always)]
    pub fn successors(&self, state: usize) -> &[u32] {
        &self.columns[self.starts[state]..self.starts[state + 1]]
    }

    #[inline(always)]
    pub fn row(&self, state: usize) -> impl DoubleEndedIterator<Item = (usize, &S)> {
        let span = self.starts[state]..self.starts[state + 1];
        self.columns[span.clone()].iter().map(|&column| column as usize).zip(&self.weights[span])
    }

    /// Whether no order of elimination can save much.
    pub fn is_dense(&self) -> bool {
        4 * self.entries() > self.len() * self.len()
    }

    pub fn graph(&self) -> Graph<'_> {
        Graph::new(&self.starts, &self.columns)
    }

    /// The same equations, in which state `i` is the old state `order[i]`.
    pub fn permuted(&self, order: &[u32]) -> Self {
        let mut positions = vec![0; self.len()];
        (0..).zip(order).for_each(|(position, &state)| positions[state as usize] = position);
        let (mut permuted, mut row) = (Self::with_capacity(self.len(), self.entries()), Vec::new());
        for &state in order {
            row.extend(
                self.row(state as usize).map(|(target, weight)| (positions[target], weight)),
            );
            row.sort_unstable_by_key(|entry| entry.0);
            row.drain(..).for_each(|(column, weight)| permuted.push(column, weight.clone()));
            permuted.end_row(self.exits[state as usize].clone());
        }
        permuted
    }

    /// The same weights by column. The exits stay with their states.
    pub fn transposed(&self) -> Self {
        let mut starts = vec![0; self.len() + 2];
        self.columns.iter().for_each(|&column| starts[column as usize + 2] += 1);
        (2..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut columns = vec![0; self.entries()];
        let mut weights = vec![S::zero(); self.entries()];
        for state in 0..self.len() {
            for (column, weight) in self.row(state) {
                let at = &mut starts[column + 1];
                (columns[*at], weights[*at]) = (state as u32, weight.clone());
                *at += 1;
            }
        }
        starts.pop();
        Self { starts, columns, weights, exits: self.exits.clone() }
    }
}

/// Runs `solve` on the entries of `values` at `states`, as a vector of their own.
pub(super) fn gathered<S: Scalar>(
    states: &[u32],
    values: &mut [S],
    solve: impl FnOnce(&mut [S]) -> Result<Slack>,
) -> Result<Slack> {
    let mut own = Vec::from_iter(states.iter().map(|&state| values[state as usize].take()));
    let slack = solve(&mut own)?;
    states.iter().zip(own).for_each(|(&state, value)| values[state as usize] = value);
    Ok(slack)
}
