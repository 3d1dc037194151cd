//! Rows that each have the columns of the last, moved on by one, as along a line of a lattice.
//!
//! Their product with a vector is a sum over their diagonals, which needs no indices and is vectorized.

use std::ops::Range;

use crate::graph::SparseRows;
use crate::number::Scalar;

/// The rows whose sums are kept in registers. Fewer are not worth a strip.
const BLOCK: usize = 16;

pub(super) struct Strip<S> {
    pub rows: Range<usize>,
    diagonals: Vec<Diagonal>,
    chances: Vec<S>,
}

struct Diagonal {
    column: usize,
    /// Where its chances begin, and how far they move on with each row: 1, or 0 if they are all equal.
    start: usize,
    stride: usize,
}

impl<S: Scalar> Strip<S> {
    /// The longest strip of a `matrix` that starts at the row `first`, if it is long enough.
    pub fn starting_at(matrix: &SparseRows<S>, first: usize) -> Option<Self> {
        let columns = matrix.graph().successors(first);
        let is_shifted = |&row: &usize| {
            let shifted = columns.iter().map(|&column| column as usize + row - first);
            shifted.eq(matrix.row(row).map(|(column, _)| column))
        };
        if !S::IS_DOUBLE || columns.is_empty() {
            return None;
        }
        let rows = first..first + (first..matrix.len()).take_while(is_shifted).count();
        if rows.len() < BLOCK {
            return None;
        }
        let mut chances = Vec::new();
        let diagonal = |(at, &column): (usize, &u32)| {
            let start = chances.len();
            chances.extend(rows.clone().map(|row| matrix.slices(row).1[at].clone()));
            let are_equal = chances[start..].iter().all(|chance| *chance == chances[start]);
            if are_equal {
                chances.truncate(start + BLOCK);
            }
            Diagonal { column: column as usize, start, stride: usize::from(!are_equal) }
        };
        let diagonals = columns.iter().enumerate().map(diagonal).collect();
        chances.shrink_to_fit();
        Some(Self { rows, diagonals, chances })
    }

    /// Finds the `sums` of its rows times `values`.
    pub fn multiply(&self, values: &[S], sums: &mut [S]) {
        let sums = &mut sums[self.rows.clone()];
        S::vectorized(
            #[inline(always)]
            || {
                // The last block overlaps the one before.
                for row in
                    (0..sums.len()).step_by(BLOCK).map(|row| row.min(self.rows.len() - BLOCK))
                {
                    let mut block: [S; BLOCK] = std::array::from_fn(|_| S::zero());
                    for Diagonal { column, start, stride } in &self.diagonals {
                        let values = &values[column + row..][..BLOCK];
                        let chances = &self.chances[start + stride * row..][..BLOCK];
                        for at in 0..BLOCK {
                            block[at].add_product(&chances[at], &values[at]);
                        }
                    }
                    sums[row..][..BLOCK].clone_from_slice(&block);
                }
            },
        );
    }
}
