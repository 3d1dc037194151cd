//! Numbers with either decimal mark, with marks between thousands and with currency signs.

use std::str::FromStr;

use unicode_normalization::UnicodeNormalization;

use super::layout::named;

use crate::error::{Error, Result};
use crate::format::recurring;
use crate::number::Exact;

/// The mark between the whole part of a number and its decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecimalMark {
    /// As in `1,250.75`.
    Point,
    /// As in `1.250,75`.
    Comma,
}

impl FromStr for DecimalMark {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        named(name, &[Self::Point, Self::Comma].map(|mark| (mark.name(), mark)))
    }
}

impl DecimalMark {
    pub(super) fn name(self) -> &'static str {
        if self == Self::Point { "point" } else { "comma" }
    }

    pub(super) fn sign(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    pub(super) fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }
}

const CURRENCIES: &str = "US$ R$ $ € £ ¥ ₹ ₽ ₩ USD EUR GBP CHF JPY zł kr";

/// A number as people write it, taken apart.
pub(super) struct Written {
    /// With no currency, and no marks between thousands other than points and commas.
    text: String,
    pub currency: Option<&'static str>,
    /// The decimal mark, if the number has points or commas.
    pub decimal: Option<DecimalMark>,
    /// Whether that mark may as well stand between thousands, as in `1,500`.
    pub is_doubtful: bool,
}

impl Written {
    pub fn of(cell: &str) -> Self {
        let mut text = cell.to_owned();
        if !cell.is_ascii() {
            text = String::from_iter(cell.nfkc()).replace('−', "-").replace('⁄', "/");
        }
        let has_signs = !text.bytes().all(|byte| (b'%'..=b'9').contains(&byte));
        let currency = has_signs.then(|| CURRENCIES.split(' ').find(|sign| text.contains(sign)));
        let currency = currency.flatten();
        if let Some((before, after)) = currency.and_then(|sign| text.split_once(sign)) {
            text = [before.trim(), after.trim()].concat();
            // Accountants write a loss in brackets.
            if let Some(size) = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
                text = format!("-{size}");
            }
        }
        for mark in [' ', '\'', '’'] {
            if is_grouped(text.split(['.', ',']).next().unwrap_or_default(), mark) {
                text = text.replace(mark, "");
            }
        }
        let mut decimal = None;
        let mut is_doubtful = false;
        if let Some(at) = text.rfind(['.', ',']) {
            let last =
                if text[at..].starts_with('.') { DecimalMark::Point } else { DecimalMark::Comma };
            let is_grouping = is_grouped(&text, last.sign());
            is_doubtful = is_grouping && !text[..at].contains(last.sign());
            decimal = Some(if is_grouping && !is_doubtful { last.other() } else { last });
        }
        Self { text, currency, decimal, is_doubtful }
    }
}

/// Whether `text` is a whole number with this `mark` between its thousands, or as in India its lakhs.
fn is_grouped(text: &str, mark: char) -> bool {
    let text = text.trim_start_matches(['+', '-']);
    let Some((head, rest)) = text.split_once(mark) else { return false };
    let mut groups = rest.rsplit(mark).map(str::len);
    let has_groups =
        groups.next() == Some(3) && groups.all(|len| len == 3 || len == 2 && mark == ',');
    let are_digits = text.chars().all(|digit| digit.is_ascii_digit() || digit == mark);
    (1..=3).contains(&head.len()) && !head.starts_with('0') && has_groups && are_digits
}

/// The number in a `cell`. A doubtful mark is decimal unless the `given` one is the other.
pub(super) fn read(cell: &str, given: Option<DecimalMark>) -> Result<Exact> {
    let Written { mut text, decimal, is_doubtful, .. } = Written::of(cell);
    if let Some(decimal) = given.filter(|_| is_doubtful).or(decimal) {
        let sign = decimal.sign();
        let between = decimal.other().sign();
        if is_grouped(text.split(sign).next().unwrap_or_default(), between) {
            text = text.replace(between, "");
        }
        text = text.replace(sign, ".");
    }
    recurring::read(text.as_bytes())
}
