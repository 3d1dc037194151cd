//! A column of a table, as far as the first rows show it.

use std::hash::Hash;

use rustc_hash::FxHashSet;

use super::dates;
use super::headings::{Vocabulary, plain};
use super::values::{is_blank, is_fraction, is_whole, is_word, number};
use crate::error::quoted;

pub(super) struct Column<'a> {
    /// Its position in the file.
    pub source: usize,
    /// Its cell in the first row, which is its `heading` if the table has a header.
    pub first: &'a str,
    pub heading: &'a str,
    /// The first cells, and how many of them are no data.
    pub cells: Vec<&'a str>,
    pub header_rows: usize,
    /// Whether most of the cells below the first are words, or most are numbers.
    pub is_text: bool,
    pub is_numeric: bool,
    /// Whether they are all words or whole numbers.
    pub holds_names: bool,
}

impl<'a> Column<'a> {
    pub fn new(source: usize, cells: Vec<&'a str>) -> Self {
        let below = &cells[usize::from(cells.len() > 1)..];
        let words = below.iter().filter(|cell| is_word(cell)).count();
        let numbers = below.iter().filter(|cell| !is_blank(cell)).count() - words;
        Self {
            source,
            first: cells[0],
            heading: "",
            header_rows: 0,
            is_text: words > numbers,
            is_numeric: numbers > words,
            holds_names: !cells[1..].iter().any(|cell| is_fraction(cell)),
            cells,
        }
    }

    pub fn data(&self) -> &[&'a str] {
        &self.cells[self.header_rows..]
    }

    /// The cells that are data whether or not the first row is.
    pub fn below(&self) -> &[&'a str] {
        &self.cells[self.header_rows.max(1)..]
    }

    /// The rough values of those, with 0 for a cell that holds no number.
    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        self.below().iter().map(|cell| number(cell).unwrap_or(0.0))
    }

    /// Whether those cells all hold dates that are no numbers.
    pub fn holds_dates(&self) -> bool {
        !self.below().is_empty() && self.below().iter().all(|cell| dates::is_date(cell))
    }

    pub fn is_distinct(&self) -> bool {
        are_distinct(self.data())
    }

    /// Whether it only numbers the rows, as R and pandas do unless told not to.
    pub fn is_index(&self) -> bool {
        let is_unnamed = Vocabulary::INDEX.has(self.first) || plain(self.first).is_empty();
        let are_keys = self.below().iter().all(|cell| is_whole(cell)) && are_distinct(self.below());
        is_unnamed && are_keys && (self.source == 0 || self.counts_rows())
    }

    /// Whether it counts the rows below the first, from 0 or from 1.
    pub fn counts_rows(&self) -> bool {
        counts_from(0, self.below()) || counts_from(1, self.below())
    }

    /// Its heading in quotes, or else its position.
    pub fn name(&self) -> String {
        if self.heading.is_empty() { (self.source + 1).to_string() } else { quoted(self.heading) }
    }
}

impl PartialEq for Column<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

pub(super) fn counts_from(first: u32, cells: &[&str]) -> bool {
    (first..).zip(cells).all(|(count, cell)| number(cell) == Some(count.into()))
}

pub(super) fn are_distinct<T: Hash + Eq>(items: impl IntoIterator<Item = T>) -> bool {
    let mut seen = FxHashSet::default();
    items.into_iter().all(|item| seen.insert(item))
}
