//! BiCGSTAB (van der Vorst 1992) on `(I - G) x = g`, where `x -> g + G x` is a Gauss-Seidel sweep.
//!
//! Nothing here is trusted: the certificate judges whatever comes out.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::operator::Operator;
use crate::budget::Budget;
use crate::error::Result;
use crate::number::dot;
use crate::simd::vectorized;

/// No residual is asked to fall below this share of the mean cost.
const FINEST_REDUCTION: f64 = 1e-15;

/// The sweeps and the time that are left.
pub(super) struct Allowance<'a> {
    pub sweeps: usize,
    pub budget: &'a Budget,
}

/// Improves `x` until the residual seems to be below `reduction` times the mean of `c` everywhere,
/// or the recurrence breaks down, or the sweeps run out.
pub(super) fn improve(
    operator: &Operator,
    c: &[f64],
    x: &mut [f64],
    reduction: f64,
    allowance: &mut Allowance<'_>,
) -> Result<()> {
    let len = x.len();
    let goal = reduction.max(FINEST_REDUCTION) * c.iter().sum::<f64>() / len as f64;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(allowance.sweeps as u64);
    let shadow: Vec<f64> = (0..len).map(|_| random.random()).collect();
    let dot = |a: &[f64], b: &[f64]| {
        vectorized(
            #[inline(always)]
            || dot(a, b),
        )
    };

    // `swept` is always the vector that the next sweep works on in place.
    let mut swept = Vec::from_iter(x.iter().copied());
    operator.sweep(&mut swept, |state, onward| c[state] + onward);
    let mut residual = Vec::from_iter(swept.iter().zip(&*x).map(|(new, old)| new - old));
    let (mut direction, mut image) = (Vec::from_iter(residual.iter().copied()), vec![0.0; len]);
    swept.copy_from_slice(&direction);
    let mut rho = dot(&shadow, &residual);
    let first_size = residual.iter().fold(0.0, |size: f64, entry| size.max(entry.abs()));

    while allowance.sweeps > 0 {
        allowance.sweeps = allowance.sweeps.saturating_sub(2);
        // The sweeps do nothing else, so that many of their scattered reads can be in flight.
        operator.sweep(&mut swept, |_, onward| onward);
        image
            .iter_mut()
            .zip(direction.iter().zip(&swept))
            .for_each(|(image, (old, new))| *image = old - new);
        let along = dot(&shadow, &image);
        let alpha = rho / along;
        if !alpha.is_finite() {
            break;
        }
        for ((residual, swept), image) in residual.iter_mut().zip(&mut swept).zip(&image) {
            *residual -= alpha * image;
            *swept = *residual;
        }
        operator.sweep(&mut swept, |_, onward| onward);
        let change = &mut swept;
        change.iter_mut().zip(&residual).for_each(|(change, old)| *change = old - *change);
        let square = dot(change, change);
        let omega = if square > 0.0 { dot(change, &residual) / square } else { 0.0 };
        let next_rho = dot(&shadow, &residual) - omega * dot(&shadow, change);
        let beta = next_rho / rho * (alpha / omega);
        let size = vectorized(
            #[inline(always)]
            || {
                let mut size = 0;
                let vectors =
                    x.iter_mut().zip(&mut residual).zip(&mut direction).zip(&mut swept).zip(&image);
                for ((((x, residual), direction), swept), image) in vectors {
                    *x += alpha * *direction + omega * *residual;
                    *residual -= omega * *swept;
                    *direction = *residual + beta * (*direction - omega * image);
                    *swept = *direction;
                    // Sizes are ordered as their bits, and a maximum of integers is vectorized.
                    size = residual.abs().to_bits().max(size);
                }
                size
            },
        );
        let size = f64::from_bits(size);
        if size <= goal || !beta.is_finite() || !size.is_finite() {
            break;
        }
        rho = next_rho;
        allowance.budget.check_time()?;
        allowance.budget.report("iterating", (size / first_size).ln() / (goal / first_size).ln());
    }
    Ok(())
}

/// Like [`improve`] from `estimate`, but for the unknowns divided by that estimate.
pub(super) fn solve_relative(
    operator: &Operator,
    c: &[f64],
    estimate: &[f64],
    reduction: f64,
    allowance: &mut Allowance<'_>,
) -> Result<Vec<f64>> {
    let least = estimate.iter().copied().filter(|value| value.is_normal()).fold(1.0, f64::min);
    let scales = Vec::from_iter(estimate.iter().map(|value| value.max(least)));
    let c = Vec::from_iter(c.iter().zip(&scales).map(|(cost, scale)| cost / scale));
    let mut x = vec![1.0; c.len()];
    improve(&operator.rescaled(&scales), &c, &mut x, reduction, allowance)?;
    x.iter_mut().zip(scales).for_each(|(value, scale)| *value *= scale);
    Ok(x)
}
