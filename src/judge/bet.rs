//! UVa 1541: `m T`, then an instruction for each of the cells `1..=m`. The end is cell `m + 1`.

use std::cmp::Ordering;
use std::io::Read;

use super::ruling::chance_within;
use super::tokens::Tokens;
use super::verdict::Verdict;
use crate::board::{Action, Board, CellMap, Draw, Motion, Ranged, Rider};
use crate::engine::Options;
use crate::error::{Error, Result, quoted};
use crate::format::words;

pub(super) fn answer(tokens: &mut Tokens<impl Read>, options: &Options) -> Result<Verdict> {
    let cells = tokens.number("the number of cells, m,")?;
    let turns = tokens.number("the number of turns, T,")?;
    let mut effects = Vec::new();
    for cell in 1..=cells {
        let action = instruction(tokens.token("an instruction")?, cell, cells + 1)?;
        effects.extend(action.map(|action| Ranged {
            first: cell,
            last: cell,
            value: Draw::Certain(action),
            line: None,
        }));
    }
    let board = Board {
        effects: CellMap::new(effects).unwrap_or_default(),
        ..Board::line(cells + 1, Draw::Uniform { sides: 2 })
    };
    let (ruling, check) = chance_within(&board.into(), turns, options)?;
    let advice = match ruling.against_half {
        Ordering::Greater => "Bet for.",
        Ordering::Equal => "Push.",
        Ordering::Less => "Bet against.",
    };
    Ok(Verdict { line: format!("{advice} {}", ruling.decimals()), check })
}

/// `0`, `+n`, `-n` or `L`, on `cell`.
fn instruction(token: &str, cell: u64, end: u64) -> Result<Option<Action>> {
    let (sign, size) = token.split_at(usize::from(token.starts_with(['+', '-'])));
    let (step, fits) = match (sign, words::digits(size)) {
        ("", None) if size.eq_ignore_ascii_case("L") => {
            return Ok(Some(Action { motion: Motion::By(0), rider: Rider::Skip(1) }));
        }
        (_, Some(0)) => return Ok(None),
        ("+", Some(size)) => (size as i64, cell + size <= end),
        ("-", Some(size)) => (-(size as i64), size <= cell),
        _ => {
            return Err(Error::input(format!(
                "the instruction on cell {cell} should be 0, +n, -n or L, not {}",
                quoted(token)
            )));
        }
    };
    if !fits {
        return Err(Error::input(format!(
            "the instruction {} on cell {cell} leaves the board, whose cells are 0 to {end}",
            quoted(token)
        )));
    }
    Ok(Some(Action::by(step)))
}
