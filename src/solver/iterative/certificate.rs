//! A proven bound on the relative error of every entry of an approximate solution.
//!
//! `(I - P)^-1` has no negative entry. So if a supersolution `z` has `z - P z >= |c + P x - x| / r` in
//! every row, then `x` is within `r z` of the solution. The derivation is in docs/bounds.md.
//!
//! A cycle may take 1e18 steps to leave, and its residuals are then as many times smaller than `x`. So
//! `x` is a sum of two doubles, and residuals are summed without rounding (Ogita, Rump and Oishi 2005).

use std::array::from_fn;

use crate::graph::SparseRows;
use crate::number::DoubleDouble;
use crate::parallel::map_chunks;
use crate::simd::vectorized;

/// Chances and costs below this are taken as zero.
pub(super) const NEGLIGIBLE: f64 = 1e-280;
/// A solution must lie in this range. What is taken as zero, or underflows, is then below `LOST`.
const RANGE: std::ops::Range<f64> = 1e-170..1e60;
const LOST: f64 = 1e-205;

/// The equations `(1 + excess) x = c + T x`, where `T` is a cycle's chances or their transpose.
#[derive(Clone, Copy)]
pub(super) struct Operator<'a> {
    pub matrix: &'a SparseRows<f64>,
    /// By how much each state's rounded chances and its exit sum to more than 1.
    pub excess: &'a [f64],
    /// The most entries in a row or a column of the chances.
    pub longest: usize,
}

/// One state's entries of an approximate solution in each of `L` lanes.
#[derive(Clone, Copy)]
pub(super) struct Entry<const L: usize> {
    pub high: [f64; L],
    pub low: [f64; L],
}

impl<const L: usize> Entry<L> {
    pub const ZERO: Self = Self { high: [0.0; L], low: [0.0; L] };

    /// What the entry of a `lane` lacks of 1, if anything.
    #[inline(always)]
    pub fn complement(&self, lane: usize) -> f64 {
        (1.0 - self.high[lane] - self.low[lane]).max(0.0)
    }

    #[inline(always)]
    pub fn add(&mut self, change: [f64; L]) {
        for (lane, change) in change.into_iter().enumerate() {
            let (sum, error) = two_sum(self.high[lane], change);
            (self.high[lane], self.low[lane]) = two_sum(sum, self.low[lane] + error);
        }
    }
}

/// The rounded sum, and what that lacks.
#[inline(always)]
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let DoubleDouble { high, low } = DoubleDouble::sum(a, b);
    (high, low)
}

/// The `excess` of an [`Operator`].
pub(super) fn excess(chances: &[f64], exit: f64) -> f64 {
    let add = |(sum, errors): (f64, f64), &chance: &f64| {
        let (sum, error) = two_sum(sum, chance);
        (sum, errors + error)
    };
    let (sum, errors) = chances.iter().fold(two_sum(exit, -1.0), add);
    sum + errors
}

impl Operator<'_> {
    /// Fills in the `residuals` of `x` for the costs `c`.
    pub fn residuals<const L: usize>(
        &self,
        c: &[[f64; L]],
        x: &[Entry<L>],
        residuals: &mut [[f64; L]],
    ) {
        map_chunks(residuals, |first, residuals| {
            vectorized(
                #[inline(always)]
                || {
                    for (state, residual) in (first..).zip(residuals.iter_mut()) {
                        *residual = self.residual(state, c[state], x);
                    }
                },
            )
        });
    }

    #[inline(always)]
    fn residual<const L: usize>(&self, state: usize, cost: [f64; L], x: &[Entry<L>]) -> [f64; L] {
        let Entry { high, low } = x[state];
        let mut sums = [0.0; L];
        let mut errors = [0.0; L];
        for lane in 0..L {
            (sums[lane], errors[lane]) = two_sum(cost[lane], -high[lane]);
            errors[lane] -= low[lane] + self.excess[state] * high[lane];
        }
        for (target, &chance) in self.matrix.row(state) {
            let Entry { high, low } = x[target];
            for lane in 0..L {
                let product = chance * high[lane];
                let product_error = chance.mul_add(high[lane], -product);
                let (sum, sum_error) = two_sum(sums[lane], product);
                sums[lane] = sum;
                errors[lane] += sum_error + (product_error + chance * low[lane]);
            }
        }
        from_fn(|lane| sums[lane] + errors[lane])
    }

    /// At least the true size of a computed `residual`, in a row with this `cost` and this entry `x`.
    /// That holds if all entries are in range, and it is infinite for one that is not.
    #[inline(always)]
    pub fn bound(&self, residual: f64, cost: f64, x: f64) -> f64 {
        // No term is negative, so together they are at most `cost + 2 x + |residual|` and a little.
        let rounding = ((self.longest + 4) as f64 * f64::EPSILON).powi(2);
        let bound = 1.001 * residual.abs() + rounding * (cost + 3.0 * x) + LOST;
        if RANGE.contains(&x) && bound >= 0.0 { bound } else { f64::INFINITY }
    }
}
