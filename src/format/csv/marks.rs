//! What the numbers of a table show of their decimal mark and their currency.

use super::amounts::{DecimalMark, Written};
use super::table::Table;
use super::values::{is_number, parse};
use crate::error::{Error, Result, quoted};
use crate::number::Exact;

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

    /// Reads a reward, which an accountant writes as a dash if it is 0, and in brackets if it is a loss.
    pub fn reward(&mut self, cell: &str, line: usize) -> Result<Exact> {
        match cell.trim_matches(|sign: char| sign.is_whitespace() || "$€£".contains(sign)) {
            "" => Err(Error::input("the reward is missing")),
            "-" | "–" => Ok(Exact::ZERO),
            _ => match cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
                Some(loss) => self.read(&format!("-{loss}"), line),
                None => self.read(cell, line),
            },
        }
    }

    /// Refuses a weight of a `table` that was read as a decimal and may not be one.
    pub fn require_clear_weights(&self, table: &Table) -> Result<()> {
        let setup = &table.options.setup;
        let is_clear = if setup.rates || setup.rest.is_some() {
            // Where commas are delimiters, only counts and money have points between thousands.
            table.sample.delimiter == b','
                && matches!(self.doubtful, Some((_, DecimalMark::Point, _)))
        } else {
            // Weights that are all a thousand times as large give the same chances.
            !self.has_others
        };
        if is_clear { Ok(()) } else { self.require_clear() }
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
