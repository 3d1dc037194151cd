//! The words of a board file: cells, and the names of dice.

use crate::board::{Dice, LARGEST, Track};
use crate::error::{Error, Result, quoted};
use crate::expression::first_token;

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

/// `N`, `+N` or `-N`, if `text` is such a number.
pub(super) fn signed(text: &str) -> Option<Result<i64>> {
    let size = digits(text.strip_prefix(['+', '-']).unwrap_or(text).trim_start())?;
    let sign = if text.starts_with('-') { -1 } else { 1 };
    Some(within_limit(size, text).map(|size| sign * size as i64))
}

/// The number of a cell on `track`.
pub(super) fn cell(text: &str, track: Track) -> Result<u64> {
    let text = text.trim();
    match digits(text) {
        Some(cell) if cell < track.cells() => Ok(cell),
        None if text.strip_prefix('-').and_then(digits).is_none() => {
            Err(Error::input(format!("{} is not the number of a cell", quoted(text))))
        }
        _ => Err(track.off_board(text)),
    }
}

/// A cell or an inclusive range `A-B`, as its first and last cell.
pub(super) fn cells(text: &str, track: Track) -> Result<(u64, u64)> {
    let Some((first, last)) = text.split_once('-').filter(|(first, _)| !first.trim().is_empty())
    else {
        return cell(text, track).map(|cell| (cell, cell));
    };
    let (first, last) = (cell(first, track)?, cell(last, track)?);
    if first > last {
        let cause = format!("the range {first}-{last} runs backward; write {last}-{first}");
        return Err(Error::input(cause));
    }
    Ok((first, last))
}

/// The dice in `text`, if it is a sum of whole numbers and of at least one term like `d6`, `2d6` or `coin`.
pub(crate) fn dice(text: &str) -> Option<Result<Dice>> {
    let mut dice = Dice::default();
    let mut rest = text;
    let mut is_empty = false;
    while !rest.is_empty() {
        let mut term = first_token(rest);
        let mut sign = 1;
        if let (written @ ("+" | "-"), unsigned) = term {
            term = first_token(unsigned);
            sign = if written == "-" { -1 } else { 1 };
        } else if rest != text {
            return None;
        }
        let word = if term.0.eq_ignore_ascii_case("coin") { "d2" } else { term.0 };
        match word.split_once(['d', 'D']) {
            Some((count, sides)) => {
                let count = if count.is_empty() { 1 } else { digits(count)? };
                let sides = digits(sides)?;
                is_empty |= count.min(sides) == 0;
                dice.kinds.push((sign * count as i64, sides as i64));
            }
            None => dice.constant = dice.constant.saturating_add(sign * digits(word)? as i64),
        }
        rest = term.1.trim_start();
    }
    if is_empty {
        return Some(Err(not_a_die(text)));
    }
    (!dice.kinds.is_empty()).then(|| within_limit(dice.constant.unsigned_abs(), text).map(|_| dice))
}

pub(super) fn not_a_die(text: &str) -> Error {
    Error::input(format!(
        "{} is not a die; write \"d6\", \"2d6\", \"d4+d6-1\", \"coin\", a list of faces, a table of face = weight, or an action",
        quoted(text)
    ))
}

/// The `known` word that `word` may be a slip for.
pub(super) fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word: String = word.chars().take(32).flat_map(char::to_lowercase).collect();
    let slips = |known: &&str| strsim::damerau_levenshtein(&word, &known.to_lowercase());
    let is_near = |known: &&str| {
        known.len() > 2 && (slips(known) <= known.len() / 3 || word.starts_with(known))
    };
    known.into_iter().filter(is_near).min_by_key(slips)
}
