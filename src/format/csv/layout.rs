//! Telling an edge list from a matrix, and names from numbers.

use std::str::FromStr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::columns::Columns;
use super::row::Row;
use super::states::loose;
use super::table::Table;
use super::values::{Kind, rough};
use crate::advice::Advice;
use crate::error::{Error, Result, quoted};

/// How a CSV file holds a chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// A row for each transition: from, to, probability.
    Edges,
    /// A matrix of numbers alone.
    Bare,
    /// A matrix with names in its first row and first column.
    Named,
    /// A matrix with names in its first row only.
    NamedColumns,
    /// A matrix with names in its first column only.
    NamedRows,
}

impl Layout {
    /// Every layout.
    pub const ALL: &[Self] =
        &[Self::Edges, Self::Bare, Self::Named, Self::NamedColumns, Self::NamedRows];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Edges => "edges",
            Self::Bare => "bare",
            Self::Named => "named",
            Self::NamedColumns => "named-columns",
            Self::NamedRows => "named-rows",
        }
    }

    pub(super) fn names_columns(self) -> bool {
        matches!(self, Self::Named | Self::NamedColumns)
    }

    pub(super) fn names_rows(self) -> bool {
        matches!(self, Self::Named | Self::NamedRows)
    }
}

impl FromStr for Layout {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.iter().find(|layout| layout.name() == name);
        found.copied().ok_or_else(|| Error::input(format!("there is no layout {}", quoted(name))))
    }
}

/// How to read a table.
pub(super) enum Plan {
    Edges(Columns),
    Matrix(Layout),
}

impl Plan {
    /// The plan for the `layout` that was asked for, or else the only one that fits.
    pub fn choose(table: &Table, layout: Option<Layout>, normalize: bool) -> Result<Self> {
        let head = Head::of(table);
        let named = Columns::named(head.first);
        match (layout, named) {
            (Some(Layout::Edges), Some(columns)) => {
                columns.with_weight(head.first).map(Self::Edges)
            }
            (Some(Layout::Edges), None) => Ok(Self::Edges(Columns::in_order(head.first))),
            (Some(layout), _) => Ok(Self::Matrix(layout)),
            (None, Some(columns)) if !head.is_matrix_of(columns) => {
                columns.with_weight(head.first).map(Self::Edges)
            }
            (None, _) => head.infer(normalize).map_err(|error| error.at_line(head.first.line)),
        }
    }
}

/// The first rows of a table.
pub(super) struct Head<'a> {
    rows: &'a [Row],
    first: &'a Row,
    body: &'a [Row],
    pub width: usize,
    /// The number of rows, if they are all here.
    len: Option<usize>,
}

impl<'a> Head<'a> {
    pub fn of(table: &'a Table) -> Self {
        let rows = table.head();
        let width = rows.iter().map(Row::width).max().unwrap_or(0);
        Self { rows, first: &rows[0], body: &rows[1..], width, len: table.len() }
    }

    /// Whether headings such as "source" and "target" are only the names of a matrix's states.
    fn is_matrix_of(&self, columns: Columns) -> bool {
        let is_plain_list = columns.weight.is_some() && self.first.kind(0) != Kind::Empty;
        !is_plain_list && self.rows_repeat_header() && !self.is_text(columns.to)
    }

    fn infer(&self, normalize: bool) -> Result<Plan> {
        if self.body.is_empty() && self.first.cells().all(|cell| !Kind::of(cell).is_numeric()) {
            return Err(Error::input("the file has a header and no rows"));
        }
        let (edges, matrix) = (Columns::in_order(self.first), self.matrix_layout());
        let has_corner = self.first.kind(0) != Kind::Empty && !self.lacks_corner();
        let has_text_targets = has_corner && self.is_text(1) && self.width > 1;
        if has_text_targets && self.width != 3 {
            return Err(Error::input("this looks like an edge list").advise(&[
                Advice::plain("head its columns from, to and probability"),
                Advice::option("use {} for the first three", "layout").set_to("edges"),
            ]));
        }
        let data = &self.rows[usize::from(edges.has_header)..];
        let is_name = |kind| matches!(kind, Kind::Integer | Kind::Text);
        let may_be_edges = self.width == 3
            && has_corner
            && data.iter().all(|row| is_name(row.kind(0)) && is_name(row.kind(1)));
        let is_clearly_named =
            self.rows_repeat_header() && (1..3).all(|at| self.first.kind(at) == Kind::Text);
        if has_text_targets {
            return Ok(Plan::Edges(edges));
        }
        if !may_be_edges || is_clearly_named {
            return Ok(Plan::Matrix(matrix));
        }
        // Of two readings that fit, the sums may rule out one.
        match (self.fits(matrix), edges_sum_to_one(data), self.rows_sum_to_one(matrix)) {
            (false, ..) => Ok(Plan::Edges(edges)),
            (true, true, false) if !normalize => Ok(Plan::Edges(edges)),
            (true, false, true) if !normalize => Ok(Plan::Matrix(matrix)),
            _ => Err(Error::input("these three columns may be an edge list or a matrix").advise(
                &["edges", matrix.name()]
                    .map(|name| Advice::option("use {}", "layout").set_to(name)),
            )),
        }
    }

    /// Where the names are, if this is a matrix.
    fn matrix_layout(&self) -> Layout {
        let headings = || (1..self.width).map(|column| self.first.cell(column));
        let count = |kind| headings().filter(|cell| Kind::of(cell) == kind).count();
        let has_text_header = count(Kind::Text) > count(Kind::Number) * self.width / 2;
        let corner = self.first.kind(0);
        let names_match = self.rows_repeat_header()
            && !corner.is_numeric()
            && count(Kind::Empty) == 0
            && are_distinct(headings())
            && are_distinct(self.body.iter().map(|row| row.cell(0)));
        let has_row_per_column = self.len.is_none_or(|len| len == self.width + 1);
        if self.lacks_corner() {
            Layout::Named
        } else if has_text_header {
            let has_numbered_rows = !has_row_per_column && self.counts_rows();
            let has_numeric_names =
                names_match && self.body.iter().all(|row| row.kind(0) == Kind::Integer);
            match corner == Kind::Empty || self.is_text(0) || has_numeric_names || has_numbered_rows
            {
                true => Layout::Named,
                false => Layout::NamedColumns,
            }
        } else if names_match && self.width > 2 {
            Layout::Named
        } else if self.is_text(0) {
            Layout::NamedRows
        } else if has_row_per_column && self.first_row_can_be_names() {
            Layout::NamedColumns
        } else {
            Layout::Bare
        }
    }

    fn first_row_can_be_names(&self) -> bool {
        let cells = || self.first.cells().take(self.first.width());
        cells().all(|cell| matches!(Kind::of(cell), Kind::Integer | Kind::Text))
            && are_distinct(cells())
    }

    /// Whether the header begins with the first column's name, as R's `write.table` has it.
    pub fn lacks_corner(&self) -> bool {
        self.first.len() + 1 == self.width
            && self.body.iter().all(|row| row.len() == self.width)
            && self.first_row_can_be_names()
            && self
                .body
                .iter()
                .any(|row| self.first.cells().any(|cell| loose(cell) == loose(row.cell(0))))
    }

    /// Whether most of a column is text, below the first row if there are more.
    fn is_text(&self, column: usize) -> bool {
        let rows = if self.body.is_empty() { self.rows } else { self.body };
        2 * rows.iter().filter(|row| row.kind(column) == Kind::Text).count() > rows.len()
    }

    /// Whether some row begins with one of the headings.
    pub fn rows_repeat_header(&self) -> bool {
        let headings: FxHashSet<_> = self.first.cells().skip(1).map(loose).collect();
        self.body
            .iter()
            .any(|row| !row.cell(0).is_empty() && headings.contains(&loose(row.cell(0))))
    }

    /// Whether the first column counts the rows, from 0 or from 1, and there is one for each other column.
    pub fn counts_rows(&self) -> bool {
        let counts_from =
            |first: usize| (first..).zip(self.body).all(|(at, row)| row.cell(0).parse() == Ok(at));
        self.len.is_none_or(|len| len == self.width) && (counts_from(0) || counts_from(1))
    }

    fn fits(&self, layout: Layout) -> bool {
        match layout {
            Layout::Named => {
                self.rows_repeat_header() && are_distinct(self.body.iter().map(|row| row.cell(0)))
            }
            Layout::NamedColumns => self.len == Some(self.width + 1),
            Layout::NamedRows => self.len == Some(self.width - 1),
            Layout::Bare | Layout::Edges => self.len == Some(self.width),
        }
    }

    fn rows_sum_to_one(&self, layout: Layout) -> bool {
        let sum = |row: &Row| row.cells().skip(layout.names_rows().into()).map(rough).sum();
        self.rows.iter().skip(layout.names_columns().into()).map(sum).all(is_one_or_none)
    }
}

fn edges_sum_to_one(rows: &[Row]) -> bool {
    let mut sums = FxHashMap::<_, f64>::default();
    rows.iter().for_each(|row| *sums.entry(row.cell(0)).or_default() += rough(row.cell(2)));
    sums.values().any(|&sum| sum > 0.0) && sums.into_values().all(is_one_or_none)
}

fn is_one_or_none(sum: f64) -> bool {
    sum == 0.0 || (sum - 1.0).abs() < 0.021
}

fn are_distinct<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = FxHashSet::default();
    cells.all(|cell| seen.insert(cell))
}
