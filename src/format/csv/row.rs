//! One row of a CSV file.

use csv::StringRecord;

use super::values::Kind;

/// What old programs write after the last line.
const END: &str = "\u{1a}";

/// A row that is not empty.
#[derive(Clone, Default)]
pub(super) struct Row {
    pub line: usize,
    pub record: StringRecord,
    /// The empty columns at the left of the table.
    pub margin: usize,
}

impl Row {
    /// A cell without the space around it; empty if the row is too short.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> &str {
        let raw = self.record.get(self.margin + column).unwrap_or_default();
        if let [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] = raw.as_bytes() {
            return raw;
        }
        Self::trimmed(raw)
    }

    fn trimmed(raw: &str) -> &str {
        // The parser takes a quote after a space for text.
        let unquoted = || raw.trim().strip_prefix('"')?.strip_suffix('"');
        raw.starts_with(' ').then(unquoted).flatten().unwrap_or(raw).trim()
    }

    /// The number of cells, empty ones too.
    pub fn len(&self) -> usize {
        self.record.len().saturating_sub(self.margin)
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.len()).map(|column| self.cell(column))
    }

    pub fn kind(&self, column: usize) -> Kind {
        Kind::of(self.cell(column))
    }

    /// The number of cells up to the last that is not empty.
    pub fn width(&self) -> usize {
        (0..self.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |last| last + 1)
    }

    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells().filter(|cell| !cell.is_empty())
    }

    /// Puts the cells of the first `width` columns in this `order`; those not in it are dropped.
    pub fn arrange(&mut self, (order, width): &(Vec<usize>, usize)) {
        let columns = order.iter().copied().filter(|&at| at < self.len()).chain(*width..self.len());
        self.record = self.record_of(columns.map(|at| self.cell(at)));
    }

    /// A record of these `cells`, after the margin.
    pub fn record_of<'a>(&self, cells: impl Iterator<Item = &'a str>) -> StringRecord {
        std::iter::repeat_n("", self.margin).chain(cells).collect()
    }

    /// Whether the row begins as a comment does, and not with a name such as `#1` or `#tag`.
    #[inline]
    pub fn is_marked(&self) -> bool {
        match self.record.get(0).unwrap_or_default().as_bytes() {
            [b'#' | b'%'] | [b'#' | b'%', b' ' | b'#' | b'%', ..] | [b'/', b'/', ..] => true,
            [b'#', second, ..] => {
                let is_row = self.cell(1).starts_with('#')
                    || self.kind(self.len().saturating_sub(1)).is_numeric();
                !second.is_ascii_digit() && !is_row
            }
            _ => false,
        }
    }

    /// Whether a marked row could be one of a table with `len` cells to a row.
    pub fn fits(&self, len: usize) -> bool {
        let is_prose = self.record.iter().skip(1).any(|cell| cell.starts_with(' '))
            && self.cell(0).contains(' ')
            && self.cells().all(|cell| !Kind::of(cell).is_numeric());
        self.record.len() == len && !is_prose
    }

    pub fn is_blank(&self) -> bool {
        let mut filled = self.filled();
        match filled.next() {
            None | Some(END) => true,
            Some(first) => first.starts_with('#') && filled.next().is_none(),
        }
    }

    /// Whether this is a line of text above the table, given the rows `below` it.
    pub fn is_title(&self, below: &[Self], is_header: impl Fn(&Self) -> bool) -> bool {
        let is_text = |cell| Kind::of(cell) == Kind::Text;
        let Some(next) = below.iter().find(|row| row.filled().nth(1).is_some()) else {
            return false;
        };
        let (own, next_filled) = (self.filled().count(), next.filled().count());

        if !self.filled().next().is_some_and(is_text) || is_header(self) {
            return false;
        }
        if below.iter().take(3).any(is_header) {
            return true;
        }
        let is_named = |row: &Self| self.cells().skip(1).any(|cell| cell == row.cell(0));
        if own > 1 && !next.cell(0).is_empty() && is_named(next) {
            return false;
        }
        // pandas repeats the name of the values over each column of a pivot.
        let is_spanning = self.cell(0).is_empty()
            && self.len() > 2
            && self.cell(self.len() - 1) == self.cell(self.len() - 2)
            && next.filled().all(|cell| Kind::of(cell) != Kind::Number);
        // `,a` heads a matrix of one column.
        (own == 1 && (!self.cell(0).is_empty() || self.width() != next.width()))
            || (is_spanning && self.width() == self.len())
            || (own <= next_filled
                && next.filled().all(is_text)
                && next_filled > 1
                && own < next.width())
            || (own + 1 < next_filled && self.filled().all(is_text))
    }
}
