//! Checking a matrix of rates.

use std::cell::LazyCell;

use super::edges::Rows;
use super::rounding::{Rounding, WIDEST_GAP};
use crate::advice::Advice;
use crate::chain::names::Names;
use crate::chain::values::ValueTable;
use crate::error::{Error, Result, quoted};
use crate::number::Scalar;
use crate::number::{Precise, Quantity, Wide};

/// A gap this small is taken for the rounding of doubles. Even a tiny leak decides whether a walk ends.
const SILENT: f64 = 1e-13;
const LEAK: Advice =
    Advice::option("if what a row lacks of 0 is lost, use {}", "rest").set_to("lost");

/// The rows without their diagonal, which is 0 or balances its row but for rounding to so many `places`.
/// If the file `keeps_loops`, a positive one is a transition like any other.
pub(super) fn without_diagonal(
    rows: Rows,
    values: &mut ValueTable,
    names: &Names,
    keeps_loops: bool,
    places: u8,
    warnings: &mut Vec<String>,
) -> Result<Rows> {
    let (mut worst, mut is_balanced) = ((SILENT, None), vec![false; rows.states()]);
    let rounding = LazyCell::new(|| Rounding::of(values, places));
    for (state, is_balanced) in is_balanced.iter_mut().enumerate() {
        let name = |state: usize| quoted(&names.state(state));
        let refusal = |cause: String, advice: &[Advice]| {
            Err(rows
                .line(state)
                .into_iter()
                .fold(Error::input(cause).advise(advice), Error::at_line))
        };
        let (mut diagonal, mut others) = (Precise::zero(), Precise::zero());
        for (target, rate) in rows.row(state).map(|(target, id)| (target as usize, values.get(id)))
        {
            if target != state && rate.is_negative() {
                return refusal(
                    format!("the rate from state {} to {} is negative", name(state), name(target)),
                    &[],
                );
            }
            *is_balanced |= rate.is_negative();
            (if target == state { &mut diagonal } else { &mut others })
                .add(&Wide::<f64>::from_exact(&rate).convert());
        }
        let gap = ((diagonal + others) / diagonal.abs().max(others)).to_f64().abs();
        if diagonal.is_zero() || (keeps_loops && !*is_balanced) {
            continue;
        }
        let is_rounding = || {
            let rates = rows.row(state).map(|(_, id)| values.nearest(id));
            gap <= WIDEST_GAP && rounding.explains((diagonal + others).to_f64().abs(), rates)
        };
        let is_refused = gap > SILENT && !is_rounding();
        let leak = (diagonal + others).is_negative().then_some(LEAK);
        let [diagonal, others] = [diagonal, others].map(Quantity::unproven);
        let words = || {
            format!(
                "the diagonal of state {} is {diagonal:.15}, and its other rates sum to {others:.15}",
                name(state)
            )
        };
        if is_refused {
            let advice = match *is_balanced {
                true => Advice::option("if it is the columns that sum to 0, check {}", "transpose"),
                false => Advice::option(
                    "if the numbers are probabilities or counts, leave out {}",
                    "rates",
                ),
            };
            let advice = Vec::from_iter([advice].into_iter().chain(leak));
            return refusal(
                format!("{}, so it neither is 0 nor balances its row", words()),
                &advice,
            );
        }
        if gap > worst.0 {
            worst = (gap, Some(format!("{}; the gap is taken for rounding", words())));
        }
    }
    warnings.extend(worst.1);
    values.forget_negatives();
    Ok(rows.revised(
        is_balanced.len(),
        |state, target| target as usize != state || !is_balanced[state],
        |_| None,
    ))
}
