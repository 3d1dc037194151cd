//! What every elimination kernel does at a pivot, and what that costs in rounding.

use crate::advice::Advice;
use crate::budget::Budget;
use crate::error::Result;
use crate::number::{Scalar, Slack, sum_depth, sum_pairwise};

pub(super) fn require_memory(budget: &Budget, bytes: f64, states: usize) -> Result<()> {
    let work = format_args!("eliminating a cycle of {states} states");
    budget.require(bytes, work, &[Advice::ITERATIVE, Advice::MORE_MEMORY])
}

/// Divides the rest of a pivot's row by the sum of that and of its `exit`, and gives the inverse of the sum.
#[inline(always)]
pub(crate) fn normalize<S: Scalar>(rest: &mut [S], exit: Option<&S>) -> S {
    let sum = sum_pairwise(rest);
    let inverse = exit.map_or(sum.clone(), |exit| sum.plus(exit)).inverse();
    for weight in rest {
        *weight = weight.times(&inverse);
    }
    inverse
}

/// The slack of one elimination step that updates `touched` rows from a row of `width` weights,
/// with its share of the two substitutions. The derivation is in docs/bounds.md.
pub(super) fn step_slack<S: Scalar>(touched: usize, width: usize) -> Slack {
    Slack::roundings::<S>((2 * touched + 1) * (sum_depth(width) + 5) + touched + width + 4)
}
