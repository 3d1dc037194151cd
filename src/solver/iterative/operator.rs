//! The matrix `P` of `x = c + P x`, and the passes over it.
//!
//! With `P = L + U`, the preconditioner is `(D - L) D^-1 (D - U)`: symmetric Gauss-Seidel if `D = I`,
//! and the modified incomplete factorization if `D` keeps the row sums. Applying it together with
//! `I - P` takes a single pass over the entries (Eisenstat 1981).

use crate::number::Real;
use crate::number::Scalar;
use crate::parallel::tabulated;
use crate::solver::system::System;

/// Chances and costs below this are taken as zero. The certificate demands a solution so much
/// larger that they are less than one rounding.
const NEGLIGIBLE: f64 = 1e-150;

pub(super) fn flushed(value: f64) -> f64 {
    if value < NEGLIGIBLE { 0.0 } else { value }
}

pub(super) struct Operator {
    /// The chances, and those of leaving.
    pub matrix: System<f64>,
    /// Where the entries of each row that lead to later states begin.
    splits: Vec<usize>,
    /// `D`, and its inverse.
    pivots: Vec<[f64; 2]>,
    /// The most terms in any sum that a chance was divided by.
    pub longest_row: usize,
}

impl Operator {
    /// Divides each row by its sum, and gives the inverses of those sums too. `D` makes up for the
    /// share `modification` of the fill that is left out.
    pub fn normalized<S: Real>(system: System<S>, modification: f64) -> (Self, Vec<S>) {
        let inverses = tabulated(system.len(), |state| {
            system
                .row(state)
                .fold(system.exits[state].clone(), |sum, (_, weight)| sum.plus(weight))
                .inverse()
        });
        let chance = |state: usize, weight: &S| flushed(weight.times(&inverses[state]).to_double());
        let mut weights = Vec::with_capacity(system.entries());
        (0..system.len()).for_each(|state| {
            weights.extend(system.row(state).map(|(_, weight)| chance(state, weight)))
        });
        let exits = Vec::from_iter(
            system.exits.iter().enumerate().map(|(state, exit)| chance(state, exit)),
        );
        let matrix = System { starts: system.starts, columns: system.columns, weights, exits };
        let (longest_row, pivots) =
            (matrix.graph().longest_row() + 1, vec![[1.0; 2]; matrix.len()]);
        let mut operator = Self { splits: splits(&matrix), matrix, pivots, longest_row };
        if modification > 0.0 {
            operator.modify(modification);
        }
        (operator, inverses)
    }

    /// `D[i] = 1 - share * (sum of L[i][j] (U 1)[j] / D[j])`, which stays above `(U 1)[i]`.
    fn modify(&mut self, share: f64) {
        let mut onward = vec![0.0; self.len()];
        for state in 0..self.len() {
            let pivot = self.earlier(state, &onward, 1.0, -share);
            onward[state] = self.matrix.weights[self.splits[state]..self.matrix.starts[state + 1]]
                .iter()
                .sum::<f64>()
                / pivot;
            self.pivots[state] = [pivot, 1.0 / pivot];
        }
    }

    pub fn transposed(&self) -> Self {
        let matrix = self.matrix.transposed();
        Self {
            splits: splits(&matrix),
            matrix,
            pivots: self.pivots.clone(),
            longest_row: self.longest_row,
        }
    }

    pub fn len(&self) -> usize {
        self.matrix.len()
    }

    /// `first + scale (L x)[state]`. The nearest entry was computed last, so it meets the fewest operations.
    #[inline(always)]
    fn earlier(&self, state: usize, x: &[f64], first: f64, scale: f64) -> f64 {
        let span = self.matrix.starts[state]..self.splits[state];
        let entries = self.matrix.columns[span.clone()].iter().zip(&self.matrix.weights[span]);
        entries.fold(first, |sum, (&target, chance)| sum + chance * scale * x[target as usize])
    }

    /// `x = (D - L)^-1 b`, where `b` is given each state and its entry of `D`.
    #[inline(always)]
    pub fn solve_lower(&self, x: &mut [f64], b: impl Fn(usize, f64) -> f64) {
        for (state, [pivot, inverse]) in self.pivots.iter().enumerate() {
            x[state] = self.earlier(state, x, b(state, *pivot) * inverse, *inverse);
        }
    }

    /// `x = (D - U)^-1 D v`.
    pub fn solve_upper(&self, v: &[f64], x: &mut [f64]) {
        for state in (0..self.len()).rev() {
            let span = self.splits[state]..self.matrix.starts[state + 1];
            let entries = self.matrix.columns[span.clone()].iter().zip(&self.matrix.weights[span]);
            let scale = self.pivots[state][1];
            x[state] = entries.rfold(v[state], |sum, (&target, chance)| {
                sum + chance * scale * x[target as usize]
            });
        }
    }

    /// About what the preconditioner makes of a vector of ones, on average.
    pub fn smooth_scale(&self) -> f64 {
        let sample = (0..self.len()).step_by(self.len() / 500 + 1);
        let pivots = Vec::from_iter(sample.map(|state| self.pivots[state][0]));
        let pivot = pivots.iter().sum::<f64>() / pivots.len() as f64;
        ((pivot - 0.5).powi(2) / pivot).max(0.01)
    }

    /// Bounds the relative error of a row's sum of products against the true chances, with room for
    /// the few operations that make a residual of it.
    #[inline(always)]
    pub fn rounding(&self, state: usize) -> f64 {
        (self.matrix.successors(state).len() + self.longest_row + 10) as f64 * 1.001 * f64::UNIT
    }
}

fn splits(matrix: &System<f64>) -> Vec<usize> {
    tabulated(matrix.len(), |state| {
        matrix.starts[state]
            + matrix.successors(state).iter().filter(|&&target| (target as usize) < state).count()
    })
}
