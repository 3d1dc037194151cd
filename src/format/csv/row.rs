//! One row of a CSV file.

use csv::StringRecord;

use super::values::Kind;

/// A last row that is added to the input. A quote that is never closed swallows it, and so shows.
pub(super) const END: &str = "\u{1a}";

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
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        let raw = self.record.get(self.margin + column).unwrap_or_default();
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
        let cells = std::iter::repeat_n("", self.margin).chain(columns.map(|at| self.cell(at)));
        self.record = cells.collect();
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
        // `,a` heads a matrix of one column.
        (own == 1 && (!self.cell(0).is_empty() || self.width() != next.width()))
            || below.iter().take(3).any(is_header)
            || (own <= next_filled
                && next.filled().all(is_text)
                && next_filled > 1
                && own < next.width())
            || (own + 1 < next_filled && self.filled().all(is_text))
    }
}
