//! The CSV of `states`.

use std::io::{self, Write};

use super::table::printable;
use crate::format::cells::{defused, io_error};
use crate::number::Quantity;
use crate::question::States;

/// Writes `state,expected_turns,turns_spent` and `p_NAME` for each ending, any `reward`, then a row for each state.
/// Counters that are kept apart each have a column after the first.
///
/// A number has only the digits that its bounds prove, or is a fraction from the exact method. A
/// name that a spreadsheet would run as a formula is written behind an apostrophe.
pub fn write_states_csv(states: &States, out: impl Write) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    let chances = states.endings.iter().map(|ending| format!("p_{}", printable(ending)));
    let header = ["state"]
        .into_iter()
        .chain(states.counters.iter().map(String::as_str))
        .chain(["expected_turns", "turns_spent"]);
    let reward =
        states.rows.first().and_then(|row| row.reward.as_ref()).map(|_| "reward".to_owned());
    csv.write_record(header.map(str::to_owned).chain(chances).chain(reward)).map_err(io_error)?;
    for row in &states.rows {
        csv.write_field(defused(&printable(&row.state)).as_bytes()).map_err(io_error)?;
        let quantities = [&row.expected_turns, &row.turns_spent]
            .into_iter()
            .chain(&row.chances)
            .chain(&row.reward);
        csv.write_record(row.counters.iter().map(u64::to_string).chain(quantities.map(number)))
            .map_err(io_error)?;
    }
    csv.flush()
}

pub(super) fn number(quantity: &Quantity) -> String {
    quantity.rational().map_or_else(|| quantity.to_string(), ToString::to_string)
}
