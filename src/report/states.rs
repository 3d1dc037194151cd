//! The CSV of `states`.

use std::io::{self, Write};

use super::table::printable;
use super::tables::{number, write_csv};
use crate::format::cells::defused;
use crate::question::States;

/// Writes `state,expected_turns,turns_spent` and `p_NAME` for each ending, any `reward`, then a row for each state.
/// Counters that are kept apart each have a column after the first.
///
/// A number has only the digits that its bounds prove, or is a fraction from the exact method. A
/// name that a spreadsheet would run as a formula is written behind an apostrophe.
pub fn write_states_csv(states: &States, out: impl Write) -> io::Result<()> {
    let turns =
        [("expected_turns", states.has_expected_turns), ("turns_spent", states.has_turns_spent)];
    let mut heading = vec!["state".to_owned()];
    heading.extend_from_slice(&states.counters);
    heading.extend(turns.iter().filter(|column| column.1).map(|column| column.0.to_owned()));
    heading.extend(states.endings.iter().map(|ending| format!("p_{}", printable(ending))));
    if states.rows.first().is_some_and(|row| row.reward.is_some()) {
        heading.push("reward".to_owned());
    }
    let rows = states.rows.iter().map(|row| {
        let expected = states.has_expected_turns.then_some(&row.expected_turns);
        let spent = states.has_turns_spent.then_some(&row.turns_spent);
        let figures = expected.into_iter().chain(spent).chain(&row.chances).chain(&row.reward);
        let counters = row.counters.iter().map(u64::to_string);
        (defused(&printable(&row.state)).into_owned(), counters.chain(figures.map(number)))
    });
    write_csv(heading, rows, out)
}
