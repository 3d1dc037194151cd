//! What a cell holds, and numbers with either decimal mark, marks between thousands and currency signs.

use std::str::FromStr;

use unicode_normalization::UnicodeNormalization;

use super::layout::named;
use crate::advice::Flags;
use crate::error::{Error, ErrorKind, Result, quoted};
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
        named(name, &[("point", Self::Point), ("comma", Self::Comma)])
    }
}

impl DecimalMark {
    fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }

    fn sign(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }
}

/// What a cell looks like.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Nothing, or what programs and people write for the lack of a value.
    Empty,
    Integer,
    Number,
    Text,
}

impl Kind {
    pub fn of(cell: &str) -> Self {
        if is_blank(cell) {
            return Self::Empty;
        }
        match parse(cell, None) {
            Ok(number) if number.to_f64().fract() == 0.0 && !cell.ends_with('%') => Self::Integer,
            Err(error)
                if error.kind() == ErrorKind::Input && !matches!(cell, "inf" | "-inf" | "Inf") =>
            {
                Self::Text
            }
            _ => Self::Number,
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Number)
    }

    pub fn is_name(self) -> bool {
        matches!(self, Self::Integer | Self::Text)
    }
}

/// Whether a cell is empty, or has what stands for that among numbers.
pub(super) fn is_blank(cell: &str) -> bool {
    matches!(cell, "" | "NA" | "<NA>" | "NaN" | "nan" | "#N/A" | "#DIV/0!" | "-" | "–" | "—" | ".")
}

const CURRENCIES: [&str; 16] =
    ["US$", "R$", "$", "€", "£", "¥", "₹", "₽", "₩", "USD", "EUR", "GBP", "CHF", "JPY", "zł", "kr"];

/// A number as people write it, taken apart.
struct Written {
    /// With no currency, and no marks between thousands other than points and commas.
    text: String,
    currency: Option<&'static str>,
    /// The last point or comma, and whether that is a decimal mark if the number itself shows it.
    mark: Option<(DecimalMark, Option<bool>)>,
}

impl Written {
    fn of(cell: &str) -> Option<Self> {
        let mut text =
            String::from_iter(cell.nfkc()).replace('\u{2212}', "-").replace('\u{2044}', "/");
        let currency = CURRENCIES.into_iter().find(|sign| text.contains(sign));
        if let Some(sign) = currency {
            let (before, after) = text.split_once(sign)?;
            text = [before.trim(), after.trim()].concat();
            // Accountants write a loss in brackets.
            if let Some(size) = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
                text = format!("-{size}");
            }
        }
        for mark in [' ', '\'', '\u{2019}'] {
            if is_grouped(text.split(['.', ',']).next()?, mark) {
                text = text.replace(mark, "");
            }
        }
        let Some(at) = text.rfind(['.', ',']) else {
            return Some(Self { text, currency, mark: None });
        };
        let mark =
            if text[at..].starts_with('.') { DecimalMark::Point } else { DecimalMark::Comma };
        let is_decimal = if text[..at].contains(mark.other().sign()) && !text.contains('/') {
            Some(is_grouped(&text[..at], mark.other().sign()).then_some(true)?)
        } else if is_grouped(&text, mark.sign()) {
            text[..at].contains(mark.sign()).then_some(false)
        } else {
            Some(true)
        };
        Some(Self { text, currency, mark: Some((mark, is_decimal)) })
    }
}

/// Whether `text` is a whole number with this `mark` between its thousands, or as in India its lakhs.
fn is_grouped(text: &str, mark: char) -> bool {
    let text = text.trim_start_matches(['+', '-']);
    let lens = Vec::from_iter(text.split(mark).map(str::len));
    let are_digits = text.chars().all(|digit| digit.is_ascii_digit() || digit == mark);
    let has_groups = matches!(lens[..], [1..=3, ref middle @ .., 3] if middle.iter().all(|&len| len == 3 || len == 2 && mark == ','));
    are_digits && has_groups && !text.starts_with('0')
}

/// The number in a `cell`. Where it has two readings, `decimal` decides; without that the mark is decimal.
#[inline]
pub(super) fn parse(cell: &str, decimal: Option<DecimalMark>) -> Result<Exact> {
    let fault = || Error::input(format!("{} is not a number", quoted(cell)));
    let is_plain = |byte| {
        matches!(byte, b'0'..=b'9' | b'e' | b'E' | b'-' | b'+' | b'/' | b'%')
            || byte == b'.' && decimal != Some(DecimalMark::Comma)
    };
    if cell.bytes().all(is_plain)
        && let Ok(number) = recurring::read(cell.as_bytes())
    {
        return Ok(number);
    }
    let Written { mut text, mark, .. } = Written::of(cell).ok_or_else(fault)?;
    if let Some((mark, is_decimal)) = mark {
        let decimal =
            if is_decimal.unwrap_or(decimal != Some(mark.other())) { mark } else { mark.other() };
        text = text.replace(decimal.other().sign(), "").replace(',', ".");
    }
    recurring::read(text.as_bytes())
        .map_err(|error| if error.kind() == ErrorKind::Limit { error } else { fault() })
}

/// The rough value of a cell, for telling layouts apart; 0 if it holds no number.
pub(super) fn rough(cell: &str) -> f64 {
    parse(cell, None).map_or(0.0, |number| number.to_f64())
}

/// The decimal places of the number in a `cell`, unless they are so many that it was not rounded to them.
pub(super) fn places(cell: &str) -> u8 {
    let (number, percent) =
        cell.strip_suffix('%').map_or((cell, 0), |number| (number.trim_end(), 2));
    match number.rsplit_once(['.', ',']) {
        Some((_, decimals))
            if decimals.len() < 12 && decimals.bytes().all(|digit| digit.is_ascii_digit()) =>
        {
            decimals.len() as u8 + percent
        }
        _ => 0,
    }
}

/// What the numbers of a table show of their marks.
#[derive(Clone, Default)]
pub(super) struct Marks {
    /// The decimal mark, if the user or the first rows have settled it.
    pub decimal: Option<DecimalMark>,
    /// Whether the point, and the comma, were seen to be decimal.
    are_decimal: [bool; 2],
    /// The first cell that has two readings, with its mark and its line.
    doubtful: Option<(String, DecimalMark, usize)>,
    /// Whether some number but 0 has no such mark, so that the two readings are not in proportion.
    has_others: bool,
    currency: Option<&'static str>,
}

impl Marks {
    /// Settles the decimal mark by the first `cells`, unless it is `given`.
    pub fn new<'a>(given: Option<DecimalMark>, cells: impl Iterator<Item = &'a str>) -> Self {
        let mut marks = Self::default();
        for cell in
            cells.filter(|cell| cell.contains(['.', ',']) && Kind::of(cell).is_numeric()).take(1000)
        {
            _ = marks.note(cell, 0);
        }
        Self { decimal: given.or(marks.shown()), are_decimal: marks.are_decimal, ..Self::default() }
    }

    fn shown(&self) -> Option<DecimalMark> {
        let [point, comma] = self.are_decimal;
        (point != comma).then_some(if point { DecimalMark::Point } else { DecimalMark::Comma })
    }

    /// Takes note of the number in a `cell` on this `line`.
    #[inline]
    pub fn note(&mut self, cell: &str, line: usize) -> Result<()> {
        if cell.bytes().all(|byte| {
            byte.is_ascii_digit()
                || self.decimal.is_some() && matches!(byte, b'.' | b',' | b'e' | b'-')
        }) {
            self.has_others |= cell != "0";
            return Ok(());
        }
        let Some(Written { currency, mark, .. }) = Written::of(cell) else { return Ok(()) };
        if let Some((first, sign)) =
            self.currency.zip(currency).filter(|(first, sign)| first != sign)
        {
            return Err(Error::input(format!("some amounts are in {first} and some in {sign}")));
        }
        self.currency = self.currency.or(currency);
        match mark {
            Some((mark, None)) => {
                _ = self.doubtful.get_or_insert_with(|| (cell.to_owned(), mark, line))
            }
            Some((mark, Some(is_decimal))) => {
                self.are_decimal[if is_decimal { mark } else { mark.other() } as usize] = true
            }
            None => {}
        }
        self.has_others |= !matches!(mark, Some((_, None)));
        Ok(())
    }

    pub fn read(&mut self, cell: &str, line: usize) -> Result<Exact> {
        let number = parse(cell, self.decimal)?;
        self.note(cell, line).map(|()| number)
    }

    /// The same for a reward, which an accountant writes as a dash if it is 0.
    pub fn reward(&mut self, cell: &str, line: usize) -> Result<Exact> {
        match cell.trim_matches(|sign: char| sign.is_whitespace() || "$€£".contains(sign)) {
            "" => Err(Error::input("the reward is missing")),
            "-" | "–" => Ok(Exact::ZERO),
            _ => self.read(cell, line),
        }
    }

    /// Whether the mark that has two readings is a point.
    pub fn doubts_point(&self) -> bool {
        matches!(self.doubtful, Some((_, DecimalMark::Point, _)))
    }

    /// Refuses a number that was read as a decimal and may not be one. That does not matter if the numbers
    /// `are_relative` to their sums and all alike.
    pub fn require_clear(&self, are_relative: bool) -> Result<()> {
        let Some((cell, mark, line)) = &self.doubtful else { return Ok(()) };
        if self.decimal.is_some() || self.shown() == Some(*mark) || are_relative && !self.has_others
        {
            return Ok(());
        }
        let whole = cell.replace(mark.sign(), "");
        let flag = |mark| {
            Flags::with("decimal", if mark == DecimalMark::Point { "point" } else { "comma" })
        };
        Err(Error::input(format!("{} may be {} or a decimal", quoted(cell), whole.escape_debug()))
            .offer(flag(mark.other()), "the mark stands between thousands")
            .offer(flag(*mark), "it is a decimal")
            .at_line(*line))
    }
}
