//! The words of a board file: actions, cells, and the names of dice.

use crate::board::{Action, Draw, LARGEST, Motion, Rider, Track};
use crate::budget::Budget;
use crate::error::{Error, Result, quoted};

/// A number written with digits alone. One past [`LARGEST`] stands for all larger ones.
pub(crate) fn digits(text: &str) -> Option<u64> {
    let is_digits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    is_digits.then(|| text.parse().unwrap_or(u64::MAX).min(LARGEST + 1))
}

/// Refuses a move or a number of turns that is past the limit.
pub(crate) fn within_limit(size: u64, written: &str) -> Result<u64> {
    if size > LARGEST {
        return Err(Error::limit(format!("{} is past the limit of 10^18", quoted(written))));
    }
    Ok(size)
}

/// The number of a cell on `track`.
pub(super) fn cell(text: &str, track: Track) -> Result<u64> {
    let text = text.trim();
    match digits(text) {
        Some(cell) if cell < track.cells() => Ok(cell),
        None if text.strip_prefix('-').and_then(digits).is_none() => {
            Err(Error::input(format!("{} is not the number of a cell", quoted(text))))
        }
        _ => Err(Error::input(format!(
            "cell {text:.40} is off the board, whose cells are 0 to {}",
            track.cells() - 1
        ))),
    }
}

/// A cell or an inclusive range `A-B`, as its first and last cell.
pub(super) fn cells(text: &str, track: Track) -> Result<(u64, u64)> {
    let Some((first, last)) = text.split_once('-').filter(|(first, _)| !first.is_empty()) else {
        return cell(text, track).map(|cell| (cell, cell));
    };
    let (first, last) = (cell(first, track)?, cell(last, track)?);
    if first > last {
        return Err(Error::input(format!(
            "the range {first}-{last} runs backward; write {last}-{first}"
        )));
    }
    Ok((first, last))
}

/// Whether a number without a sign is a move.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    /// On a die it is.
    Face,
    /// On a cell it could as well be the cell to go to.
    Effect,
}

/// Refuses a number that could mean a move or a destination.
pub(super) fn ambiguous(number: &str) -> Error {
    let number = number.trim_start_matches('+');
    Error::input(if number.starts_with('-') {
        format!(
            "a bare number is not an effect; write \"{number}\" in quotes to move back, or give the cell to go to under [jumps]"
        )
    } else {
        format!(
            "{number} could mean two things; write \"+{number}\" in quotes under [cells] to move forward by {number}, or {number} without a sign under [jumps] to go to cell {number}"
        )
    })
}

/// A move, a rider, or both joined by a comma.
pub(super) fn action(text: &str, context: Context, track: Track) -> Result<Action> {
    let (mut motion, mut rider) = (None, None);
    for part in text.split(',') {
        let lowered = part.trim().to_lowercase();
        let words: Vec<_> = lowered.split_whitespace().collect();
        let repeated = match words[..] {
            ["stay"] => motion.replace(Motion::By(0)).is_some(),
            ["goto", target] | ["go", "to", target] => {
                motion.replace(Motion::To(cell(target, track)?)).is_some()
            }
            ["again"] => rider.replace(Rider::Again).is_some(),
            ["skip"] => rider.replace(Rider::Skip(1)).is_some(),
            ["skip", turns] => match digits(turns) {
                Some(count @ 1..) => {
                    rider.replace(Rider::Skip(within_limit(count, turns)?)).is_some()
                }
                _ => {
                    return Err(Error::input(format!(
                        "in {}, the turns to skip must be a whole number from 1 up",
                        quoted(text)
                    )));
                }
            },
            _ => motion
                .replace(Motion::By(
                    step(&lowered, context).unwrap_or_else(|| Err(unknown_action(text)))?,
                ))
                .is_some(),
        };
        if repeated {
            return Err(Error::input(format!(
                "{} has two moves or two riders; an action has at most one of each",
                quoted(text)
            )));
        }
    }
    Ok(Action { motion: motion.unwrap_or(Motion::By(0)), rider: rider.unwrap_or(Rider::None) })
}

/// `+N` or `-N`, if `text` is a number at all.
fn step(text: &str, context: Context) -> Option<Result<i64>> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let size = digits(unsigned.trim_start())?;
    if unsigned == text && context == Context::Effect {
        return Some(Err(ambiguous(text)));
    }
    Some(
        within_limit(size, text)
            .map(|size| if text.starts_with('-') { -(size as i64) } else { size as i64 }),
    )
}

fn unknown_action(text: &str) -> Error {
    Error::input(format!(
        "{} is not an action; write a move (+N, -N, goto N, stay), a rider (skip, skip N, again), or both with a comma between",
        quoted(text)
    ))
}

/// `d6`, `2d6` or `coin`.
pub(super) fn named_die(text: &str, budget: &Budget) -> Result<Draw> {
    let name = text.trim().to_lowercase();
    let (dice, sides) =
        if name == "coin" { ("", "2") } else { name.split_once('d').unwrap_or_default() };
    match (if dice.is_empty() { Some(1) } else { digits(dice) }, digits(sides)) {
        (Some(dice @ 1..), Some(sides @ 1..)) => Draw::sum(dice, sides, budget),
        _ => Err(Error::input(format!(
            "{} is not a die; write \"d6\", \"2d6\", \"coin\", a list of faces, or a table of face = weight",
            quoted(text)
        ))),
    }
}
