//! Eliminating the leading states of a dense front.

use rayon::prelude::*;

use super::pivot::{add_multiple, normalize};
use crate::budget::Budget;
use crate::error::Result;
use crate::number::{Dense, Scalar, check_range};
use crate::simd::vectorized;

/// Pivots are applied to the rest of the front this many at a time, as one matrix product.
const PANEL: usize = 32;
/// Below this many multiply-adds, a matrix product costs more to set up than it saves.
const SMALL_PRODUCT: usize = 4096;

/// Eliminates the first `pivots` states of `front`, whose rows hold `size` weights and an exit.
///
/// Afterwards a pivot's diagonal holds the inverse of the pivot, the rest of its row its chances of
/// going on, and its column the weights that led to it. The other entries are the remainder.
pub(super) fn eliminate<S: Scalar>(
    front: &mut [S],
    size: usize,
    pivots: usize,
    budget: &Budget,
) -> Result<()> {
    // Even where a chain needs wide exponents, most of its fronts do not.
    if let Some(mut plain) = front.iter().map(S::to_narrow).collect::<Option<Vec<_>>>() {
        eliminate(&mut plain, size, pivots, budget)?;
        if check_range(&plain).is_ok() {
            front.iter_mut().zip(plain).for_each(|(entry, value)| *entry = S::from_double(value));
            return Ok(());
        }
    }
    // Rows are updated in strips of this height, the same however many threads share them.
    let (stride, strip) = (size + 1, if size_of::<S>() > 8 { 48 } else { 128 });
    for first in (0..pivots).step_by(PANEL) {
        let end = pivots.min(first + PANEL);
        let (panel, rest) = front[first * stride..].split_at_mut((end - first) * stride);
        factor_panel(panel, first, stride);
        let panel = &*panel;
        if check_range(panel).is_err() {
            // The caller finds the same.
            return Ok(());
        }
        if rest.len() > 2 * strip * stride {
            budget.check_time()?;
            rest.par_chunks_mut(strip * stride)
                .for_each(|strip| update(strip, panel, first, stride));
        } else {
            update(rest, panel, first, stride);
        }
    }
    Ok(())
}

/// Adds to `row` the rows of the `panel`, whose first pivot is column `first`, each times the weight
/// that leads to it. Columns past the end of `row` are left for later.
#[inline(always)]
fn apply<S: Scalar>(row: &mut [S], panel: &[S], first: usize, stride: usize) {
    for (pivot, pivot_row) in (first..).zip(panel.chunks_exact(stride)) {
        let weight = row[pivot].clone();
        if !weight.is_zero() {
            add_multiple(&mut row[pivot + 1..], &weight, &pivot_row[pivot + 1..]);
        }
    }
}

fn factor_panel<S: Scalar>(panel: &mut [S], first: usize, stride: usize) {
    vectorized(
        #[inline(always)]
        || {
            for index in 0..panel.len() / stride {
                let (done, rest) = panel.split_at_mut(index * stride);
                let (row, pivot) = (&mut rest[..stride], first + index);
                apply(row, done, first, stride);
                row[pivot] = normalize(&mut row[pivot + 1..]);
            }
        },
    );
}

fn update<S: Scalar>(rows: &mut [S], panel: &[S], first: usize, stride: usize) {
    let (height, depth) = (rows.len() / stride, panel.len() / stride);
    let end = first + depth;
    let by_product = depth >= 4 && height * depth * (stride - end) >= SMALL_PRODUCT;
    let direct_columns = if by_product { end } else { stride };
    vectorized(
        #[inline(always)]
        || {
            for row in rows.chunks_exact_mut(stride) {
                apply(&mut row[..direct_columns], panel, first, stride);
            }
        },
    );
    if by_product {
        let mut weights = Vec::with_capacity(height * depth);
        rows.chunks_exact(stride).for_each(|row| weights.extend_from_slice(&row[first..end]));
        let weights = Dense { values: &weights, rows: height, columns: depth, stride: depth };
        let chances = Dense { values: &panel[end..], rows: depth, columns: stride - end, stride };
        S::add_matrix_product(&mut rows[end..], stride, weights, chances);
    }
}
