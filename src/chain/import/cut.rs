//! Signs that a file has lost the end of its last row, though so little that it passes for rounding.

use super::rounding::scientific;
use super::setup::Setup;
use super::triplets::Triplets;
use crate::error::{Error, Result};

/// The share of a sum that each double in it may leave unexplained.
const ROUND_OFF: f64 = 2.0 * f64::EPSILON;

impl Triplets {
    /// What a row must sum to, if the `setup` holds it to anything.
    pub fn due_sum(&self, setup: &Setup) -> Option<f64> {
        (!self.is_continuous && !setup.normalizes() && !setup.transpose).then_some(1.0)
    }

    pub fn no_line_break() -> Error {
        Error::input("the last line has no line break, so the file may be truncated")
            .hint("if it is whole, add one")
    }

    /// Refuses a file that ends without a line break, unless its last row has the `due` sum.
    pub fn require_whole_last_number(&self, due: Option<f64>) -> Result<()> {
        let row = self.last_row();
        let round_off = ROUND_OFF * row.len() as f64;
        let is_met = |due: f64| (row.iter().sum::<f64>() / due - 1.0).abs() <= round_off;
        // A sum says nothing of the digits of a number that it is too coarse to show.
        let is_seen = |due: f64| row.last().is_some_and(|last| last / due > 1e3 * round_off);
        if due.is_some_and(|due| is_met(due) && is_seen(due)) {
            Ok(())
        } else {
            Err(Self::no_line_break())
        }
    }

    /// Refuses a last row that lacks more of its `due` sum than the rounding of its own numbers explains.
    pub fn require_whole_last_row(&self, due: Option<f64>) -> Result<()> {
        let Some(due) = due else { return Ok(()) };
        let row = self.last_row();
        let lack = due - row.iter().sum::<f64>();
        let written = Vec::from_iter(row.iter().map(|&number| scientific(number)));
        let exit_rate = self.is_continuous.then(|| scientific(due));
        let most_digits =
            written.iter().chain(&exit_rate).map(|number| number.0).max().unwrap_or(0);
        let last_place = |&(digits, exponent): &(i32, i32)| exponent + 1 - digits;
        let finest_place = written.iter().chain(&exit_rate).map(last_place).min().unwrap_or(0);
        // A number with far fewer digits and decimals than the others is taken to be exact.
        let is_rounded = |number: &&(i32, i32)| {
            2 * number.0 >= most_digits || last_place(number) == finest_place
        };
        let half_unit =
            |number: &(i32, i32)| 0.499 * 10_f64.powi(finest_place.max(number.1 + 1 - most_digits));
        let rounding: f64 =
            written.iter().filter(is_rounded).chain(&exit_rate).map(half_unit).sum();
        // A larger gap is left to the check of all rows.
        if lack <= rounding + ROUND_OFF * row.len() as f64 * due || lack > 1e-3 * due {
            return Ok(());
        }
        let cause =
            format!("the last row lacks {lack:.1e} of its sum, so the file may be truncated");
        Err(Error::input(cause).hint("if it is whole, make up that sum"))
    }
}
