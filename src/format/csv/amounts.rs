//! Numbers with either decimal mark, with marks between thousands and with currency signs.

use std::str::FromStr;

use unicode_normalization::UnicodeNormalization;

use super::layout::named;
use super::table::Table;
use super::values::{is_number, parse};
use crate::error::{Error, Result, quoted};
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
    fn name(self) -> &'static str {
        if self == Self::Point { "point" } else { "comma" }
    }

    fn sign(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }
}

const CURRENCIES: &str = "US$ R$ $ € £ ¥ ₹ ₽ ₩ USD EUR GBP CHF JPY zł kr";

/// A number as people write it, taken apart.
struct Written {
    /// With no currency, and no marks between thousands other than points and commas.
    text: String,
    currency: Option<&'static str>,
    /// The decimal mark, if the number has points or commas.
    decimal: Option<DecimalMark>,
    /// Whether that mark may as well stand between thousands, as in `1,500`.
    is_doubtful: bool,
}

impl Written {
    fn of(cell: &str) -> Self {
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
        let (mut decimal, mut is_doubtful) = (None, false);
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
        let (sign, between) = (decimal.sign(), decimal.other().sign());
        if is_grouped(text.split(sign).next().unwrap_or_default(), between) {
            text = text.replace(between, "");
        }
        text = text.replace(sign, ".");
    }
    recurring::read(text.as_bytes())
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
    /// Settles the decimal mark by the first `cells` of a `table`, unless the user has given it.
    pub fn new<'a>(table: &Table, cells: impl Iterator<Item = &'a &'a str>) -> Self {
        let mut first = Self::default();
        for cell in cells.filter(|cell| cell.contains(['.', ',']) && is_number(cell)).take(1000) {
            // A fault is reported when its row is read.
            _ = first.note(cell, 0);
        }
        let decimal = table.options.decimal.or(first.shown());
        Self { decimal, are_decimal: first.are_decimal, ..Self::default() }
    }

    fn shown(&self) -> Option<DecimalMark> {
        let [point, comma] = self.are_decimal;
        (point != comma).then_some(if point { DecimalMark::Point } else { DecimalMark::Comma })
    }

    /// Takes note of the number in a `cell` on this `line`.
    #[inline]
    pub fn note(&mut self, cell: &str, line: usize) -> Result<()> {
        // Once the mark is settled, only a currency can be news. Its sign begins or ends the cell.
        let ends = [cell.bytes().next(), cell.bytes().next_back()];
        let is_settled =
            self.decimal.is_some() && ends.iter().flatten().all(|end| (b'.'..=b'9').contains(end));
        if is_settled || cell.bytes().all(|byte| byte.is_ascii_digit()) {
            self.has_others |= cell != "0";
            return Ok(());
        }
        let Written { currency, decimal, is_doubtful, .. } = Written::of(cell);
        self.currency = self.currency.or(currency);
        if let Some((first, sign)) = self.currency.zip(currency).filter(|signs| signs.0 != signs.1)
        {
            return Err(Error::input(format!("some amounts are in {first} and some in {sign}")));
        }
        match decimal {
            Some(mark) if is_doubtful => _ = self.doubtful.get_or_insert((cell.into(), mark, line)),
            Some(mark) => self.are_decimal[mark as usize] = true,
            None => {}
        }
        self.has_others |= !is_doubtful;
        Ok(())
    }

    #[inline]
    pub fn read(&mut self, cell: &str, line: usize) -> Result<Exact> {
        let number = parse(cell, self.decimal)?;
        self.note(cell, line).map(|()| number)
    }

    /// Reads a reward, which an accountant writes as a dash if it is 0.
    pub fn reward(&mut self, cell: &str, line: usize) -> Result<Exact> {
        match cell.trim_matches(|sign: char| sign.is_whitespace() || "$€£".contains(sign)) {
            "" => Err(Error::input("the reward is missing")),
            "-" | "–" => Ok(Exact::ZERO),
            _ => self.read(cell, line),
        }
    }

    /// Refuses a weight of a `table` that was read as a decimal and may not be one.
    pub fn require_clear_weights(&self, table: &Table) -> Result<()> {
        let are_rates = table.options.setup.rates;
        // Where commas are delimiters, only counts and money have points between thousands.
        let is_point = matches!(self.doubtful, Some((_, DecimalMark::Point, _)));
        let is_settled = are_rates && is_point && table.sample.delimiter == b',';
        // Weights that are all a thousand times as large give the same chances.
        if is_settled || !are_rates && !self.has_others { Ok(()) } else { self.require_clear() }
    }

    /// Refuses a number that was read as a decimal and may not be one.
    pub fn require_clear(&self) -> Result<()> {
        let Some((cell, mark, line)) = &self.doubtful else { return Ok(()) };
        if self.decimal.is_some() || self.shown() == Some(*mark) {
            return Ok(());
        }
        let whole = cell.replace(mark.sign(), "");
        Err(Error::input(format!("{} may be {} or a decimal", quoted(cell), whole.escape_debug()))
            .offer(("decimal", mark.other().name()), "the mark stands between thousands")
            .offer(("decimal", mark.name()), "it is a decimal")
            .at_line(*line))
    }
}
