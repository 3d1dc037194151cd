//! The first rows of a table, from which its layout is told.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::headings::{directed, is_placeholder};
use super::row::Row;
use super::states::{loose, spellings};
use super::table::Table;
use super::values::{Kind, NOT_AVAILABLE, rough};

pub(super) struct Head<'a> {
    pub rows: &'a [Row],
    pub first: &'a Row,
    pub body: &'a [Row],
    pub width: usize,
    /// The number of rows, if they are all here.
    pub len: Option<usize>,
}

impl<'a> Head<'a> {
    pub fn of(table: &'a Table) -> Self {
        let rows = table.head();
        let width = rows.iter().map(Row::width).max().unwrap_or(0);
        Self { rows, first: &rows[0], body: &rows[1..], width, len: table.len() }
    }

    /// The cells of a column below the first row.
    pub fn column(&self, column: usize) -> impl Iterator<Item = &'a str> + use<'a> {
        self.body.iter().map(move |row| row.cell(column))
    }

    pub fn holds_only(&self, column: usize, kinds: &[Kind]) -> bool {
        self.column(column).all(|cell| kinds.contains(&Kind::of(cell)))
    }

    pub fn holds_names(&self, column: usize) -> bool {
        self.holds_only(column, &[Kind::Integer, Kind::Text])
    }

    /// Whether most of a column is text, below the first row if there are more.
    pub fn is_text(&self, column: usize) -> bool {
        let rows = if self.body.is_empty() { self.rows } else { self.body };
        let known = || rows.iter().filter(|row| row.cell(column) != NOT_AVAILABLE);
        2 * known().filter(|row| row.kind(column) == Kind::Text).count() > known().count()
    }

    /// Whether a column may only number the rows, as R and pandas do unless told not to.
    pub fn is_index(&self, column: usize) -> bool {
        is_placeholder(self.first.cell(column))
            && !self.first.kind(column).is_numeric()
            && self.holds_only(column, &[Kind::Integer])
            && are_distinct(self.column(column))
    }

    pub fn first_row_can_be_names(&self) -> bool {
        let cells = || self.first.cells().take(self.first.width());
        cells().all(|cell| matches!(Kind::of(cell), Kind::Integer | Kind::Text))
            && are_distinct(cells())
    }

    /// How many cells of a column repeat a heading, of those from the column `first` on.
    pub fn headings_in(&self, column: usize, first: usize) -> usize {
        let bare = |name: &'a str| [name, directed(name).map_or(name, |bare| bare.0)];
        let headings = self.first.cells().skip(first).filter(|cell| !cell.is_empty());
        let headings: FxHashSet<_> = headings.flat_map(bare).map(loose).collect();
        let is_heading = |name| spellings(name).iter().any(|name| headings.contains(name));
        self.column(column).filter(|cell| bare(cell).into_iter().any(is_heading)).count()
    }

    /// Whether some row begins with one of the headings.
    pub fn rows_repeat_header(&self) -> bool {
        self.headings_in(0, 1) > 0
    }

    /// Whether the first column counts the rows, from 0 or from 1, and there is one for each other column.
    pub fn counts_rows(&self) -> bool {
        let counts_from =
            |first: usize| (first..).zip(self.column(0)).all(|(at, cell)| cell.parse() == Ok(at));
        self.len.is_none_or(|len| len == self.width) && (counts_from(0) || counts_from(1))
    }
}

/// The rough sums of a `column` over the rows that have the same `key`.
pub(super) fn sums_by<'a, K: Hash + Eq>(
    rows: &'a [Row],
    column: usize,
    key: impl Fn(&'a Row) -> K,
) -> Vec<f64> {
    let mut sums = FxHashMap::<_, f64>::default();
    rows.iter().for_each(|row| *sums.entry(key(row)).or_default() += rough(row.cell(column)));
    sums.into_values().collect()
}

/// Whether all `sums` are near `whole` or are 0, and not all are 0.
pub(super) fn are_near(whole: f64, sums: impl IntoIterator<Item = f64>) -> bool {
    let mut sums = sums.into_iter().filter(|&sum| sum != 0.0).peekable();
    sums.peek().is_some() && sums.all(|sum| (sum / whole - 1.0).abs() < 0.021)
}

pub(super) fn are_distinct<T: Hash + Eq>(mut items: impl Iterator<Item = T>) -> bool {
    let mut seen = FxHashSet::default();
    items.all(|item| seen.insert(item))
}
