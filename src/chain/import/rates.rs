//! Checking a matrix of rates.

use std::cell::LazyCell;
use std::ops::Range;

use super::edges::Rows;
use super::rounding::{Rounding, WIDEST_GAP};
use crate::advice::Advice;
use crate::chain::names::Names;
use crate::chain::values::ValueTable;
use crate::error::{Error, Result, quoted};
use crate::number::{Precise, Quantity, Scalar, Wide};
use crate::parallel::map_pieces;

/// A gap this small is taken for the rounding of doubles. Even a tiny leak decides whether a walk ends.
const SILENT: f64 = 1e-13;
const LEAK: Advice =
    Advice::option("if what a row lacks of 0 is lost, use {}", "rest").set_to("lost");

const BY_COLUMNS: Advice =
    Advice::option("if it is the columns that sum to 0, check {}", "transpose");
const NO_RATES: Advice =
    Advice::option("if the numbers are probabilities or counts, leave out {}", "rates");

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
    let has_loop = |state: usize| rows.row(state).any(|(to, _)| to as usize == state);
    let have_loops = |states: Range<usize>| states.into_iter().any(has_loop);
    if !values.has_negative() && !map_pieces(rows.pieces(), have_loops).contains(&true) {
        return Ok(rows);
    }
    let rounding = LazyCell::new(|| Rounding::of(values, places));
    let name = |state: usize| quoted(&names.state(state));
    let mut widest_gap = SILENT;
    let mut warning = None;
    let mut is_balanced = vec![false; rows.states()];
    for (state, is_balanced) in is_balanced.iter_mut().enumerate() {
        // Most rows are settled in doubles.
        let [mut own, mut sum, mut sizes, mut least] = [0.0_f64; 4];
        for (to, rate) in rows.row(state).map(|(to, id)| (to as usize, values.nearest(id))) {
            sum += rate;
            sizes += rate.abs();
            if to == state { own += rate.abs() } else { least = least.min(rate) }
        }
        let rounding_gap = rows.row(state).len() as f64 * f64::EPSILON;
        let is_whole = sizes > 1e-200 && (sum / sizes).abs() + rounding_gap < SILENT / 4.0;
        if least == 0.0 && (own == 0.0 || is_whole) {
            *is_balanced = own != 0.0;
            continue;
        }
        let mut diagonal = Precise::zero();
        let mut others = Precise::zero();
        for (to, rate) in rows.row(state).map(|(to, id)| (to as usize, values.get(id))) {
            if to != state && rate.is_negative() {
                let cause =
                    format!("the rate from state {} to {} is negative", name(state), name(to));
                return Err(rows.place(Error::input(cause), state));
            }
            *is_balanced |= rate.is_negative();
            let sum = if to == state { &mut diagonal } else { &mut others };
            sum.add(&Wide::<f64>::from_exact(&rate).convert());
        }
        let excess = diagonal + others;
        let gap = (excess / diagonal.abs().max(others)).to_f64().abs();
        if diagonal.is_zero() || keeps_loops && !*is_balanced || gap <= SILENT {
            continue;
        }
        let words = || {
            let [diagonal, others] = [diagonal, others].map(Quantity::unproven);
            let name = name(state);
            format!(
                "the diagonal of state {name} is {diagonal:.15}, and its other rates sum to {others:.15}"
            )
        };
        let rates = rows.row(state).map(|(_, id)| values.nearest(id));
        if gap > WIDEST_GAP || !rounding.explains(excess.to_f64().abs(), rates) {
            let error = Error::input(words() + ", so it neither is 0 nor balances its row")
                .advise(&[if *is_balanced { BY_COLUMNS } else { NO_RATES }])
                .advise(excess.is_negative().then_some(LEAK).as_slice());
            return Err(rows.place(error, state));
        } else if gap > widest_gap {
            widest_gap = gap;
            warning = Some(words() + "; the gap is taken for rounding");
        }
    }
    warnings.extend(warning);
    values.forget_negatives();
    if !is_balanced.contains(&true) {
        return Ok(rows);
    }
    let is_kept = |state: usize, to: u32| to as usize != state || !is_balanced[state];
    Ok(rows.revised(is_balanced.len(), is_kept, |_| None))
}
