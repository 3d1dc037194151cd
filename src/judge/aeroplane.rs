//! HDU 4405: `N M`, then M flights `X Y`; until `0 0` or the end of the input.

use std::cell::RefCell;
use std::io::Read;

use super::ruling::mean_turns;
use super::tokens::Tokens;
use super::verdict::Verdict;
use crate::board::{Action, Board, CellMap, Draw, Leaps, Ranged};
use crate::engine::Options;
use crate::error::{Error, Result};

/// `None` after the last case.
pub(super) fn answer(
    tokens: &mut Tokens<impl Read>,
    table: &RefCell<Leaps>,
    options: &Options,
) -> Result<Option<Verdict>> {
    if !tokens.has_more()? {
        return Ok(None);
    }
    let goal = tokens.number("the last cell, N,")?;
    let count = tokens.number("the number of flights, M,")?;
    if (goal, count) == (0, 0) {
        return Ok(None);
    }
    let mut flights = Vec::new();
    for _ in 0..count {
        let from = tokens.number("the start of a flight")?;
        let to = tokens.number("the end of a flight")?;
        if !(0 < from && from < to && to <= goal) {
            return Err(Error::input(format!(
                "the flight {from} {to} breaks the rule 0 < X < Y <= N, with N = {goal}"
            )));
        }
        flights.push(Ranged {
            first: from,
            last: from,
            value: Draw::Certain(Action::to(to)),
            line: Some(tokens.line()),
        });
    }
    let effects = CellMap::new(flights).map_err(|overlap| {
        let [earlier, later] = overlap.lines.map(Option::unwrap_or_default);
        Error::input(format!(
            "two flights leave cell {}; the other is on line {earlier}",
            overlap.cell
        ))
        .at_line(later)
    })?;
    let board =
        Board { effects, chain_effects: true, ..Board::line(goal, Draw::Uniform { sides: 6 }) };
    let (ruling, check) = mean_turns(board, table, options)?;
    Ok(Some(Verdict { line: ruling.decimals(), check }))
}
