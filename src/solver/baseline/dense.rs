//! Method `dense`: LU with partial pivoting, from `nalgebra`.

use nalgebra::{DMatrix, DVector, Dyn, PermutationSequence};
use sprs::CsMat;

use super::stopping::gave_up;
use crate::advice::Advice;
use crate::budget::Budget;
use crate::error::{Error, Result};

const NANOSECONDS_PER_OPERATION: f64 = 0.3;
const MOST_SECONDS: f64 = 600.0;

/// Refuses a matrix that is too large, before anything is allocated.
pub(super) fn afford(states: usize, budget: &Budget) -> Result<()> {
    let work = format!("a dense matrix of {states} states");
    let size = states as f64;
    // Unpacking holds the matrix and both factors.
    budget.require(24.0 * size * size, &work, &[Advice::DIRECT])?;
    let seconds = size.powi(3) / 3.0 * NANOSECONDS_PER_OPERATION * 1e-9;
    if seconds > MOST_SECONDS {
        return Err(Error::limit(format!("factoring {work} would take about {seconds:.0} s"))
            .advise(&[Advice::DIRECT]));
    }
    budget.require_time(seconds)
}

/// `P A = L U`
pub(super) struct Factors(PermutationSequence<Dyn>, DMatrix<f64>, DMatrix<f64>);

impl Factors {
    pub fn new(matrix: &CsMat<f64>, budget: &Budget) -> Result<Self> {
        let mut dense = DMatrix::zeros(matrix.rows(), matrix.cols());
        for (&value, at) in matrix.iter() {
            dense[at] = value;
        }
        let (permutation, lower, upper) = budget.wait_for(|| dense.lu().unpack())?;
        Ok(Self(permutation, lower, upper))
    }

    pub fn solve(&self, b: Vec<f64>, transposed: bool) -> Result<Vec<f64>> {
        let Self(permutation, lower, upper) = self;
        let mut x = DVector::from_vec(b);
        let is_regular = if transposed {
            let is_regular = upper.tr_solve_upper_triangular_mut(&mut x)
                && lower.tr_solve_lower_triangular_mut(&mut x);
            permutation.inv_permute_rows(&mut x);
            is_regular
        } else {
            permutation.permute_rows(&mut x);
            lower.solve_lower_triangular_mut(&mut x) && upper.solve_upper_triangular_mut(&mut x)
        };
        is_regular
            .then(|| x.data.into())
            .ok_or_else(|| gave_up("rounding has made the matrix singular"))
    }
}
