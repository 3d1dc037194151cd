//! Sparse rows that grow one by one, in the arrays of a `sprs` CSR matrix.

use std::ops::Range;

use sprs::CsMatViewI;

use super::adjacency::{BATCH, Graph};
use crate::parallel::both;

/// Row `i` has the entries `starts[i]..starts[i + 1]`. Its targets increase, unless its owner
/// says otherwise.
#[derive(Clone, Debug)]
pub(crate) struct SparseRows<T = ()> {
    pub starts: Vec<usize>,
    pub targets: Vec<u32>,
    pub weights: Vec<T>,
}

impl<T> Default for SparseRows<T> {
    fn default() -> Self {
        Self::with_capacity(0, 0)
    }
}

impl<T> SparseRows<T> {
    pub fn with_capacity(rows: usize, entries: usize) -> Self {
        let mut starts = Vec::with_capacity(rows + 1);
        starts.push(0);
        Self { starts, targets: Vec::with_capacity(entries), weights: Vec::with_capacity(entries) }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn entries(&self) -> usize {
        self.targets.len()
    }

    /// Adds an entry to the row that [`Self::end_row`] will end.
    #[inline(always)]
    pub fn push(&mut self, target: u32, weight: T) {
        self.targets.push(target);
        self.weights.push(weight);
    }

    #[inline(always)]
    pub fn end_row(&mut self) {
        self.starts.push(self.targets.len());
    }

    #[inline]
    pub fn push_row(&mut self, entries: impl IntoIterator<Item = (u32, T)>) {
        for (target, weight) in entries {
            self.push(target, weight);
        }
        self.end_row();
    }

    #[inline(always)]
    pub fn graph(&self) -> Graph<'_> {
        Graph { starts: &self.starts, targets: &self.targets }
    }

    /// The targets of a row, and their weights.
    #[inline(always)]
    pub fn slices(&self, row: usize) -> (&[u32], &[T]) {
        let span = self.graph().span(row);
        (&self.targets[span.clone()], &self.weights[span])
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, &T)> {
        let (targets, weights) = self.slices(row);
        targets.iter().map(|&target| target as usize).zip(weights)
    }

    /// Adds the rows of `later` after these.
    pub fn append(&mut self, later: Self)
    where
        T: Send,
    {
        let offset = self.entries();
        let Self { starts, targets, weights } = self;
        let structure = || {
            starts.extend(later.starts[1..].iter().map(|start| start + offset));
            targets.extend(later.targets);
        };
        both(offset, structure, || weights.extend(later.weights));
    }
}

impl SparseRows {
    /// So many `rows`, each with those of the `states` that `row_of` puts there, in their order.
    #[inline(always)]
    pub fn grouped(
        states: impl ExactSizeIterator<Item = u32> + Clone,
        rows: usize,
        row_of: impl Fn(u32) -> usize,
    ) -> Self {
        let mut starts = vec![0; rows + 2];
        let mut targets = vec![0; states.len()];
        for state in states.clone() {
            starts[row_of(state) + 2] += 1;
        }
        for row in 2..starts.len() {
            starts[row] += starts[row - 1];
        }
        for state in states {
            let end = &mut starts[row_of(state) + 1];
            targets[*end] = state;
            *end += 1;
        }
        starts.pop();
        Self { starts, weights: vec![(); targets.len()], targets }
    }
}

impl<T: Clone + Default> SparseRows<T> {
    /// Adds some `rows` of `other` after these.
    #[inline]
    pub fn extend_from(&mut self, other: &Self, rows: Range<usize>) {
        if rows.is_empty() {
            return;
        }
        let span = other.starts[rows.start]..other.starts[rows.end];
        let offset = self.entries();
        let ends = &other.starts[rows.start + 1..=rows.end];
        self.starts.extend(ends.iter().map(|end| end - span.start + offset));
        self.targets.extend_from_slice(&other.targets[span.clone()]);
        self.weights.extend_from_slice(&other.weights[span]);
    }

    /// The transpose of the matrix with this `graph`, these `weights`, and so many `columns`.
    pub fn transpose_of(graph: Graph<'_>, weights: &[T], columns: usize) -> Self {
        let matrix = CsMatViewI::new((graph.len(), columns), graph.starts, graph.targets, weights);
        let (starts, targets, weights) = matrix.to_other_storage().into_raw_storage();
        Self { starts, targets, weights }
    }

    /// The transpose of a square matrix.
    pub fn transposed(&self) -> Self {
        Self::transpose_of(self.graph(), &self.weights, self.len())
    }

    /// A copy of the `chosen` rows of a matrix, in that order, in which each target has a new `number`.
    pub fn renumbered(
        graph: Graph<'_>,
        weights: &[T],
        chosen: &[u32],
        mut number: impl FnMut(u32) -> u32,
    ) -> Self {
        let mut copy = Self::with_capacity(chosen.len(), graph.transitions_of(chosen));
        let mut entries = Vec::new();
        for batch in chosen.chunks(BATCH) {
            let first = copy.len();
            let offset = copy.entries();
            graph.fetch(batch);
            for span in batch.iter().map(|&row| graph.span(row as usize)) {
                copy.starts.push(copy.starts[copy.len()] + span.len());
                std::hint::black_box(weights.get(span.start).cloned());
            }
            for &row in batch {
                let span = graph.span(row as usize);
                entries.extend(pairs((&graph.targets[span.clone()], &weights[span])));
            }
            for (target, _) in &mut entries {
                *target = number(*target);
            }
            for span in copy.starts[first..].windows(2) {
                sort_by_target(&mut entries[span[0] - offset..span[1] - offset]);
            }
            copy.targets.extend(entries.iter().map(|entry| entry.0));
            copy.weights.extend(entries.drain(..).map(|entry| entry.1));
        }
        copy
    }
}

/// Each target of a row with its weight.
#[inline(always)]
pub(crate) fn pairs<T: Clone>(
    (targets, weights): (&[u32], &[T]),
) -> impl Iterator<Item = (u32, T)> {
    targets.iter().copied().zip(weights.iter().cloned())
}

#[inline]
pub(crate) fn sort_by_target<T>(entries: &mut [(u32, T)]) {
    entries.sort_unstable_by_key(|entry| entry.0);
}

/// The position of each state in an `order` of all.
pub(crate) fn positions_in(order: &[u32]) -> Vec<u32> {
    let mut positions = vec![0; order.len()];
    for (position, &state) in (0..).zip(order) {
        positions[state as usize] = position;
    }
    positions
}
