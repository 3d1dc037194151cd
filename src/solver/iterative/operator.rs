//! The matrix `P` of `x = c + P x`, and the passes over it.

use crate::number::{Real, Scalar};
use crate::solver::system::System;

/// Chances and costs below this are taken as zero. The certificate demands a solution so much
/// larger that they are less than one rounding.
const NEGLIGIBLE: f64 = 1e-150;

pub(super) fn flushed(value: f64) -> f64 {
    if value < NEGLIGIBLE { 0.0 } else { value }
}

pub(super) struct Operator {
    matrix: System<f64>,
    /// The most terms in any sum that a chance was divided by.
    pub longest_row: usize,
    /// Gauss-Seidel goes against the main flow, so that it mostly reads new values.
    downward: bool,
}

impl Operator {
    /// Divides each row by its sum, and gives the inverses of those sums too.
    pub fn normalized<S: Real>(system: System<S>) -> (Self, Vec<S>) {
        let mut chances = Vec::with_capacity(system.entries());
        let (mut longest_row, mut lean) = (0, 0.0);
        let inverses = Vec::from_iter((0..system.len()).map(|state| {
            let inverse = system
                .row(state)
                .fold(system.exits[state].clone(), |sum, (_, weight)| sum.plus(weight))
                .inverse();
            for (target, weight) in system.row(state) {
                let chance = flushed(weight.times(&inverse).to_double());
                lean += chance.copysign(target as f64 - state as f64);
                chances.push(chance);
            }
            longest_row = longest_row.max(system.successors(state).len() + 1);
            inverse
        }));
        let matrix = System {
            exits: vec![0.0; system.len()],
            starts: system.starts,
            columns: system.columns,
            weights: chances,
        };
        (Self { matrix, longest_row, downward: lean >= 0.0 }, inverses)
    }

    pub fn transposed(&self) -> Self {
        Self {
            matrix: self.matrix.transposed(),
            longest_row: self.longest_row,
            downward: !self.downward,
        }
    }

    /// The same equations for the unknowns `x[i] / scales[i]`.
    pub fn rescaled(&self, scales: &[f64]) -> Self {
        let mut matrix = System::with_capacity(self.matrix.len(), self.entries());
        for (state, scale) in scales.iter().enumerate() {
            self.matrix.row(state).for_each(|(target, chance)| {
                matrix.push(target as u32, chance * scales[target] / scale)
            });
            matrix.end_row(0.0);
        }
        Self { matrix, ..*self }
    }

    pub fn entries(&self) -> usize {
        self.matrix.entries()
    }

    /// `(P x)[state]`
    #[inline(always)]
    pub fn onward(&self, state: usize, x: &[f64]) -> f64 {
        self.matrix.row(state).fold(0.0, |sum, (target, chance)| sum + chance * x[target])
    }

    /// Bounds the relative error of [`Self::onward`] against the true chances, with room for the
    /// few operations that make a residual of it.
    #[inline(always)]
    pub fn rounding(&self, state: usize) -> f64 {
        (self.matrix.successors(state).len() + self.longest_row + 8) as f64 * 1.001 * f64::UNIT
    }

    /// One Gauss-Seidel pass: each `x[state]` in turn becomes `update(state, (P x)[state])`.
    #[inline(always)]
    pub fn sweep(&self, x: &mut [f64], mut update: impl FnMut(usize, f64) -> f64) {
        let last = x.len() - 1;
        for step in 0..x.len() {
            let state = if self.downward { last - step } else { step };
            x[state] = update(state, self.onward(state, x));
        }
    }
}
