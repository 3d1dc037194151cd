//! What a cell holds: nothing, a word or a number.

use super::amounts::{self, DecimalMark};
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::format::recurring;
use crate::number::Exact;

/// Whether a cell is empty, or has what stands for that among numbers.
pub(super) fn is_blank(cell: &str) -> bool {
    matches!(cell, "" | "NA" | "<NA>" | "NaN" | "nan" | "#N/A" | "#DIV/0!" | "-" | "–" | "—" | ".")
}

/// The rough value of a cell, if it holds a number.
pub(super) fn number(cell: &str) -> Option<f64> {
    if !cell.contains(char::is_numeric) {
        return matches!(cell, "inf" | "-inf" | "Inf").then_some(f64::NAN);
    }
    match parse(cell, None) {
        Ok(number) => Some(number.to_f64()),
        Err(error) => (error.kind() == ErrorKind::Limit).then_some(f64::NAN),
    }
}

pub(super) fn is_number(cell: &str) -> bool {
    number(cell).is_some()
}

pub(super) fn is_word(cell: &str) -> bool {
    !is_blank(cell) && !is_number(cell)
}

/// Whether a cell holds a number that is not whole, and so is no name.
pub(super) fn is_fraction(cell: &str) -> bool {
    number(cell).is_some_and(|number| number.fract() != 0.0 || cell.ends_with('%'))
}

pub(super) fn is_whole(cell: &str) -> bool {
    is_number(cell) && !is_fraction(cell)
}

/// The number in a `cell`. Where it has two readings, `decimal` decides; without that the mark is decimal.
#[inline]
pub(super) fn parse(cell: &str, decimal: Option<DecimalMark>) -> Result<Exact> {
    let has_point = decimal != Some(DecimalMark::Comma);
    let is_plain = |byte| {
        matches!(byte, b'0'..=b'9' | b'e' | b'E' | b'-' | b'+' | b'/' | b'%')
            || byte == b'.' && has_point
    };
    let number = if cell.bytes().all(is_plain) {
        recurring::read(cell.as_bytes()).or_else(|_| amounts::read(cell, decimal))
    } else {
        amounts::read(cell, decimal)
    };
    number.map_err(|error| match error.kind() {
        ErrorKind::Limit => error,
        _ => Error::input(format!("{} is not a number", quoted(cell))),
    })
}

/// The most decimal places of the numbers in these `cells`, but for those that have too many to be rounded.
pub(super) fn places<'a>(cells: impl Iterator<Item = &'a &'a str>) -> u8 {
    let places = |cell: &&str| {
        let (_, decimals) = cell.trim_end_matches(['%', ' ']).rsplit_once(['.', ','])?;
        let is_rounded = decimals.len() < 12 && decimals.bytes().all(|byte| byte.is_ascii_digit());
        is_rounded.then(|| decimals.len() as u8 + 2 * u8::from(cell.ends_with('%')))
    };
    cells.filter_map(places).max().unwrap_or(0)
}
