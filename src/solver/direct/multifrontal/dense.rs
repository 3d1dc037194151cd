//! Eliminating the leading states of a dense front.

use std::array::from_fn;
use std::ops::Range;

use crate::budget::Budget;
use crate::error::Result;
use crate::number::{Dense, Scalar, add_multiple, are_in_range};
use crate::parallel::map_pieces;
use crate::solver::direct::pivot::normalize;

/// So few pivots are applied row by row.
const PANEL: usize = 16;
/// The rows that go through the triangle of a panel together.
const GROUP: usize = 16;
/// Below this many multiply-adds, a matrix product costs more to set up than it saves.
const SMALL_PRODUCT: usize = 4096;

/// Eliminates the first `pivots` states of `front`, whose rows hold `size` weights and an exit.
///
/// Afterwards a pivot's diagonal holds the inverse of the pivot, the rest of its row its chances of
/// going on, and its column the weights that led to it. The other entries are the remainder.
/// Tells whether the pivots' rows stayed in range; if not, the front is of no further use.
pub(in crate::solver::direct) fn eliminate<S: Scalar>(
    front: &mut [S],
    size: usize,
    pivots: usize,
    budget: &Budget,
) -> Result<bool> {
    // Rows are updated by so many pivots at a time and in strips this high, the same however many
    // threads share them. In a deep product of wide numbers, few are near enough in size to be doubles.
    let depth = if S::IS_DOUBLE { 128 } else { 64 };
    let stride = size + 1;
    let block_len = |first: usize| depth.min(pivots.saturating_sub(first)) * stride;
    let mut is_in_range = factor(&mut front[..block_len(0)], 0, stride);
    for first in (0..pivots).step_by(depth) {
        if !is_in_range {
            break;
        }
        let (block, rest) = front[first * stride..].split_at_mut(block_len(first));
        if rest.len() > depth * stride {
            budget.check_time()?;
        }
        // The next block is factored while the other rows are still being updated.
        let (next, rest) = rest.split_at_mut(block_len(first + depth));
        let strips = match rest.len().div_ceil(depth * stride) {
            ..=1 => 1,
            strips => strips.next_multiple_of(2),
        };
        let height = (rest.len() / stride).div_ceil(strips).max(1);
        let next = (!next.is_empty()).then_some((next, true));
        let strips = rest.chunks_mut(height * stride).map(|rows| (rows, false));
        let fit = map_pieces(next.into_iter().chain(strips), |(rows, is_next)| {
            update(rows, block, first, stride, stride);
            !is_next || factor(rows, first + depth, stride)
        });
        is_in_range = !fit.contains(&false);
    }
    Ok(is_in_range)
}

/// Eliminates the `rows`, whose first pivot is column `first`, among themselves. Tells whether
/// they stayed in range.
fn factor<S: Scalar>(rows: &mut [S], first: usize, stride: usize) -> bool {
    if rows.len() <= PANEL * stride {
        factor_panel(rows, first, stride);
        return are_in_range(rows.iter());
    }
    let half = (rows.len() / stride).div_ceil(2 * PANEL) * PANEL;
    let (early, late) = rows.split_at_mut(half * stride);
    if !factor(early, first, stride) {
        return false;
    }
    update(late, early, first, stride, stride);
    factor(late, first + half, stride)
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

/// [`apply`], for a `group` of rows and only the `columns` of the panel's own pivots. Those are too few for
/// vector instructions, which therefore run down the columns.
#[inline(always)]
fn apply_triangle<S: Scalar>(group: &mut [S], panel: &[S], columns: Range<usize>, stride: usize) {
    let mut weights: [[S; GROUP]; PANEL] = from_fn(|_| from_fn(|_| S::zero()));
    let mut exchange = |weights: &mut [[S; GROUP]]| {
        for (lane, row) in (0..GROUP).zip(group.chunks_exact_mut(stride)) {
            for (column, entry) in weights.iter_mut().zip(&mut row[columns.clone()]) {
                std::mem::swap(&mut column[lane], entry);
            }
        }
    };
    exchange(&mut weights);
    for (pivot, pivot_row) in panel.chunks_exact(stride).enumerate() {
        let (done, later) = weights.split_at_mut(pivot + 1);
        for (column, chance) in later.iter_mut().zip(&pivot_row[columns.clone()][pivot + 1..]) {
            add_multiple(column, chance, &done[pivot]);
        }
    }
    exchange(&mut weights);
}

fn factor_panel<S: Scalar>(panel: &mut [S], first: usize, stride: usize) {
    S::vectorized(
        #[inline(always)]
        || {
            for index in 0..panel.len() / stride {
                let (done, rest) = panel.split_at_mut(index * stride);
                let row = &mut rest[..stride];
                let pivot = first + index;
                apply(row, done, first, stride);
                row[pivot] = normalize(&mut row[pivot + 1..], None);
            }
        },
    );
}

/// Applies the `pivots`, the first of which is column `first`, to the `rows` up to column `limit`.
fn update<S: Scalar>(rows: &mut [S], pivots: &[S], first: usize, stride: usize, limit: usize) {
    let height = rows.len() / stride;
    let depth = pivots.len() / stride;
    let end = first + depth;
    let by_product = depth > PANEL || depth >= 4 && height * depth * (limit - end) >= SMALL_PRODUCT;
    if depth > PANEL {
        let half = depth.div_ceil(2 * PANEL) * PANEL;
        let (early, late) = pivots.split_at(half * stride);
        update(rows, early, first, stride, end);
        update(rows, late, first + half, stride, end);
    } else if by_product || end == limit {
        S::vectorized(
            #[inline(always)]
            || {
                for group in rows.chunks_mut(GROUP * stride) {
                    apply_triangle(group, pivots, first..end, stride);
                }
            },
        );
    } else {
        S::vectorized(
            #[inline(always)]
            || {
                for row in rows.chunks_exact_mut(stride) {
                    apply(&mut row[..limit], pivots, first, stride);
                }
            },
        );
    }
    if by_product && end < limit {
        let mut weights = Vec::with_capacity(height * depth);
        for row in rows.chunks_exact(stride) {
            weights.extend_from_slice(&row[first..end]);
        }
        let weights = Dense { values: &weights, rows: height, columns: depth, stride: depth };
        let chances = Dense { values: &pivots[end..], rows: depth, columns: limit - end, stride };
        S::add_matrix_product(&mut rows[end..], stride, weights, chances);
    }
}
