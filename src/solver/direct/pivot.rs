//! What every elimination kernel does at a pivot, and what that costs in rounding.

use crate::advice::Advice;
use crate::budget::Budget;
use crate::error::Result;
use crate::number::{Scalar, Slack, sum_depth, sum_pairwise};

pub(super) fn require_memory(budget: &Budget, bytes: f64, states: usize) -> Result<()> {
    let work = format_args!("eliminating a cycle of {states} states");
    budget.require(bytes, work, &[Advice::ITERATIVE, Advice::MORE_MEMORY])
}

/// Divides the rest of a pivot's row by its sum, and returns the inverse of that sum.
#[inline(always)]
pub(super) fn normalize<S: Scalar>(rest: &mut [S]) -> S {
    let inverse = sum_pairwise(rest).inverse();
    rest.iter_mut().for_each(|weight| *weight = weight.times(&inverse));
    inverse
}

/// `sums += factor * terms`.
#[inline(always)]
pub(super) fn add_multiple<S: Scalar>(sums: &mut [S], factor: &S, terms: &[S]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| sum.add_product(factor, term));
}

/// The slack of one elimination step that updates `touched` rows from a row of `width` weights,
/// with its share of the two substitutions. The derivation is in docs/bounds.md.
pub(super) fn step_slack<S: Scalar>(touched: usize, width: usize) -> Slack {
    Slack::roundings::<S>((2 * touched + 1) * (sum_depth(width) + 5) + touched + width + 4)
}
