//! The equations of one cyclic component, in its own numbering.

use crate::graph::{Graph, SparseRows, positions_in};
use crate::number::Scalar;
use crate::parallel::both;

/// The matrix `A = D - W`, kept as the off-diagonal weights `W` and each row's weight of leaving
/// the component. The diagonal `D` is implied: it is the sum of the row's weights and its exit.
pub(crate) struct System<S> {
    pub rows: SparseRows<S>,
    pub exits: Vec<S>,
}

impl<S: Scalar> System<S> {
    pub fn with_capacity(states: usize, entries: usize) -> Self {
        Self { rows: SparseRows::with_capacity(states, entries), exits: Vec::with_capacity(states) }
    }

    /// The memory that a system of this size occupies.
    pub fn bytes(states: usize, entries: usize) -> f64 {
        let number = size_of::<S>() as f64;
        states as f64 * (8.0 + number) + entries as f64 * (4.0 + number)
    }

    #[inline(always)]
    pub fn end_row(&mut self, exit: S) {
        self.rows.end_row();
        self.exits.push(exit);
    }

    pub fn len(&self) -> usize {
        self.exits.len()
    }

    pub fn entries(&self) -> usize {
        self.rows.entries()
    }

    /// Whether no order of elimination can save much.
    pub fn is_dense(&self) -> bool {
        4 * self.entries() as u64 > (self.len() as u64).pow(2)
    }

    #[inline(always)]
    pub fn graph(&self) -> Graph<'_> {
        self.rows.graph()
    }

    /// The same equations, in which state `i` is the old state `order[i]`.
    pub fn permuted(&self, order: &[u32]) -> Self {
        let positions = positions_in(order);
        let position = |state| positions[state as usize];
        let copy = |some| SparseRows::renumbered(self.graph(), &self.rows.weights, some, position);
        let (early, late) = order.split_at(order.len() / 2);
        let (mut rows, later) = both(self.entries(), || copy(early), || copy(late));
        rows.append(later);
        Self {
            rows,
            exits: order.iter().map(|&state| self.exits[state as usize].clone()).collect(),
        }
    }
}
