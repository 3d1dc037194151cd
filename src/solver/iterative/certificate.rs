//! A proven bound on the relative error of every entry of an approximate solution.
//!
//! `(I - P)^-1` has no negative entry. So if a *gauge* `z` has `z - P z >= |c + P x - x| / r` in
//! every row, then `x` is within `r z` of the solution. The derivation is in docs/bounds.md.

use super::krylov::{Allowance, solve_relative};
use super::operator::Operator;
use crate::error::Result;

/// The solution must lie between this and its inverse, far from the values that were flushed.
const SMALLEST: f64 = 1e-55;

/// The least bound that can be proven for `x`, or any that meets `aim`; infinite if there is none.
pub(super) fn relative_error(
    operator: &Operator,
    c: &[f64],
    x: &[f64],
    aim: f64,
    allowance: &mut Allowance<'_>,
) -> Result<f64> {
    if !x.iter().all(|value| (SMALLEST..1.0 / SMALLEST).contains(value)) {
        return Ok(f64::INFINITY);
    }
    // `x - P x` is about `c`, so `x` is its own gauge unless some costs are much smaller than others.
    let error = with_gauge(operator, c, x, None);
    let (least, sum) = c
        .iter()
        .zip(x)
        .map(|(cost, value)| cost / value)
        .fold((1.0, 0.0), |(least, sum), share| (share.min(least), sum + share));
    if error <= aim || least * 100.0 > sum / x.len() as f64 {
        return Ok(error);
    }
    let gauge = solve_relative(operator, x, x, 0.05, allowance)?;
    Ok(error.min(with_gauge(operator, c, x, Some(&gauge))))
}

fn with_gauge(operator: &Operator, c: &[f64], x: &[f64], gauge: Option<&[f64]>) -> f64 {
    let z = gauge.unwrap_or(x);
    if gauge.is_some() && !z.iter().all(|value| (SMALLEST..1.0 / SMALLEST).contains(value)) {
        return f64::INFINITY;
    }
    let (mut ratio, mut reach) = (0.0_f64, 0.0_f64);
    for state in 0..x.len() {
        let (rounding, onward) = (operator.rounding(state), operator.onward(state, x));
        let residual =
            (c[state] + onward - x[state]).abs() + rounding * (c[state] + onward + x[state]);
        let gauge_onward = if gauge.is_some() { operator.onward(state, z) } else { onward };
        let margin = z[state] - gauge_onward - rounding * (z[state] + gauge_onward);
        if margin <= 0.0 {
            return f64::INFINITY;
        }
        (ratio, reach) = (ratio.max(residual / margin), reach.max(z[state] / x[state]));
    }
    let error = ratio * reach * 1.001;
    if error < 1.0 { error } else { f64::INFINITY }
}
