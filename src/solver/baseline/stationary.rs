//! Methods `jacobi` and `gauss-seidel`, stopped in the usual way: when no entry changes by more
//! than the tolerance. A small step does not mean a small error, which is how they go wrong.

use sprs::CsMat;

use super::stopping::Stopping;
use crate::error::Result;

/// The value that satisfies one row's equation, given the other entries of `x`.
#[inline(always)]
fn relaxed(matrix: &CsMat<f64>, b: &[f64], x: &[f64], row: usize) -> f64 {
    let span = matrix.indptr().outer_inds_sz(row);
    let mut sum = b[row];
    let mut diagonal = 0.0;
    for (&column, &value) in matrix.indices()[span.clone()].iter().zip(&matrix.data()[span]) {
        if column == row {
            diagonal = value;
        } else {
            sum -= value * x[column];
        }
    }
    sum / diagonal
}

/// A value that is not finite has "settled" too, since no further step can mend it.
fn has_settled(old: f64, new: f64, tolerance: f64) -> bool {
    (new - old).abs() <= tolerance * new.abs() || !new.is_finite()
}

pub(super) fn jacobi(matrix: &CsMat<f64>, b: &[f64], stopping: &Stopping<'_>) -> Result<Vec<f64>> {
    let mut x = vec![0.0; b.len()];
    let mut next = vec![0.0; b.len()];
    stopping.repeat(|| {
        let mut settled = true;
        for row in 0..b.len() {
            next[row] = relaxed(matrix, b, &x, row);
            settled &= has_settled(x[row], next[row], stopping.tolerance);
        }
        std::mem::swap(&mut x, &mut next);
        settled
    })?;
    Ok(x)
}

/// Sweeping `downward` solves a forward board in one pass.
pub(super) fn gauss_seidel(
    matrix: &CsMat<f64>,
    b: &[f64],
    downward: bool,
    stopping: &Stopping<'_>,
) -> Result<Vec<f64>> {
    let mut x = vec![0.0; b.len()];
    stopping.repeat(|| {
        let mut settled = true;
        for step in 0..b.len() {
            let row = if downward { b.len() - 1 - step } else { step };
            let new = relaxed(matrix, b, &x, row);
            settled &= has_settled(std::mem::replace(&mut x[row], new), new, stopping.tolerance);
        }
        settled
    })?;
    Ok(x)
}
