//! BiCGSTAB (van der Vorst 1992) on `(I - G) x = g`, where `x -> g + G x` is a Gauss-Seidel sweep.
//!
//! Nothing here is trusted: the certificate judges whatever comes out.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::operator::Operator;
use crate::budget::Budget;
use crate::error::Result;
use crate::pages;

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
    let shadow: Vec<f32> = (0..len).map(|_| random.random()).collect();
    let shadow = |state: usize| f64::from(shadow[state]);

    // `swept` is always the vector that the next sweep works on in place.
    let mut swept = pages::collected(x.iter().copied());
    operator.sweep(&mut swept, |state, onward| c[state] + onward);
    let mut residual = pages::collected(swept.iter().zip(&*x).map(|(new, old)| new - old));
    let (mut direction, mut image) =
        (pages::collected(residual.iter().copied()), pages::filled(0.0, len));
    swept.copy_from_slice(&direction);
    let mut rho: f64 = (0..len).map(|state| shadow(state) * residual[state]).sum();
    let first_size = residual.iter().fold(0.0, |size: f64, entry| size.max(entry.abs()));

    while allowance.sweeps > 0 {
        allowance.sweeps = allowance.sweeps.saturating_sub(2);
        let mut along = 0.0;
        operator.sweep(&mut swept, |state, onward| {
            image[state] = direction[state] - onward;
            along += shadow(state) * image[state];
            onward
        });
        let alpha = rho / along;
        if !alpha.is_finite() {
            break;
        }
        for state in 0..len {
            residual[state] -= alpha * image[state];
            swept[state] = residual[state];
        }
        let (mut overlap, mut square, mut shadow_residual, mut shadow_change) =
            (0.0, 0.0, 0.0, 0.0);
        operator.sweep(&mut swept, |state, onward| {
            let change = residual[state] - onward;
            (overlap, square) = (overlap + change * residual[state], square + change * change);
            shadow_residual += shadow(state) * residual[state];
            shadow_change += shadow(state) * change;
            onward
        });
        let omega = if square > 0.0 { overlap / square } else { 0.0 };
        let next_rho = shadow_residual - omega * shadow_change;
        let beta = next_rho / rho * (alpha / omega);
        let mut size = 0_u64;
        for state in 0..len {
            x[state] += alpha * direction[state] + omega * residual[state];
            residual[state] -= omega * (residual[state] - swept[state]);
            direction[state] = residual[state] + beta * (direction[state] - omega * image[state]);
            swept[state] = direction[state];
            // Sizes are ordered as their bits, and a maximum of integers is vectorized.
            size = size.max(residual[state].abs().to_bits());
        }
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
    let scales = pages::collected(estimate.iter().map(|value| value.max(least)));
    let c = pages::collected(c.iter().zip(&scales).map(|(cost, scale)| cost / scale));
    let mut x = pages::filled(1.0, c.len());
    improve(&operator.rescaled(&scales), &c, &mut x, reduction, allowance)?;
    x.iter_mut().zip(scales).for_each(|(value, scale)| *value *= scale);
    Ok(x)
}
