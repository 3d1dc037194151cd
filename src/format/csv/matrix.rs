//! Reading a matrix. Its zeros are dropped as they stream by.

use rustc_hash::FxHashMap;

use super::head::Head;
use super::headings::{directed, is_target};
use super::layout::Layout;
use super::margins::{IGNORE, SkippedRows};
use super::row::Row;
use super::states::{States, loose, mangled, misspelling, spellings};
use super::table::Table;
use super::values::{NOT_AVAILABLE, Numbers};
use crate::advice::Advice;
use crate::chain::listed;
use crate::chain::{Names, Setup, Triplets};
use crate::error::{Error, Result, quoted};
use crate::format::cells::restored;

const TRANSPOSE: Advice =
    Advice::option("if the columns are the states that are left, use {}", "transpose");

pub(super) fn read(
    table: &mut Table,
    layout: Layout,
    skipped: &mut SkippedRows,
    setup: &Setup,
    numbers: &mut Numbers,
    triplets: &mut Triplets,
) -> Result<()> {
    let (mut line, mut corner) = (table.head()[0].line, table.head()[0].cell(0).to_owned());
    let mut matrix = Matrix::new(&Head::of(table), layout, setup, triplets)
        .map_err(|error| error.at_line(line))?;
    if layout.names_columns() {
        table.skip_header();
    }
    table.each_row(|row| {
        line = row.line;
        let is_state = || matrix.states.find(row.cell(0)).is_some();
        if matrix.by_name && matrix.rows == 0 && row.width() == 1 && !is_state() {
            // pandas gives the heading of the names a row of its own.
            corner = row.cell(0).to_owned();
        } else if !skipped.has(row, layout, is_state, &mut triplets.warnings) {
            matrix.read(row, numbers, triplets)?;
        }
        Ok(())
    })?;
    if layout == Layout::Named && setup.normalize && !setup.transpose && is_target(&corner) {
        triplets.warnings.push(format!("the rows are headed {}; {TRANSPOSE}", quoted(&corner)));
    }
    matrix.finish(setup, triplets).map_err(|error| error.at_line(line))
}

/// Whether most of the `names` have a word for "to", or else most have one for "from".
fn direction<'a>(names: impl Iterator<Item = &'a str>) -> Option<bool> {
    let words: Vec<_> = names.map(|name| Some(directed(name)?.1)).collect();
    let is_common =
        |to: &bool| 2 * words.iter().filter(|word| **word == Some(*to)).count() > words.len();
    [true, false].into_iter().find(is_common)
}

/// A `name` without the word for the `direction` that its side of the matrix has.
fn undirected(name: &str, direction: Option<bool>) -> &str {
    direction.and_then(|to| directed(name).filter(|bare| bare.1 == to)).map_or(name, |bare| bare.0)
}

/// Column `c` of the numbers leads to state `c`.
struct Matrix {
    layout: Layout,
    /// The number of columns that hold transitions.
    columns: usize,
    states: States,
    /// Whether rows find their columns by name, rather than by position.
    by_name: bool,
    /// See [`direction`].
    row_direction: Option<bool>,
    /// The columns that no row is seen to name exactly, by their loose names; none if two share one.
    unclaimed: FxHashMap<String, Option<u32>>,
    /// Whether some row has exactly the name of a column, so that a near miss is suspect.
    has_exact_names: bool,
    has_row: Vec<bool>,
    rows: usize,
    /// The first line with a cell that is not available.
    first_gap: Option<usize>,
}

impl Matrix {
    fn new(head: &Head, layout: Layout, setup: &Setup, triplets: &mut Triplets) -> Result<Self> {
        let first = usize::from(layout.names_rows());
        let (mut states, mut columns) = (States::default(), head.width.saturating_sub(first));
        let mut row_direction = None;
        if layout.names_columns() {
            let names: Vec<_> = head.first.cells().take(head.first.width()).skip(first).collect();
            let mut column_direction = None;
            if layout == Layout::Named && !head.column(0).any(|name| names.contains(&name)) {
                (row_direction, column_direction) =
                    (direction(head.column(0)), direction(names.iter().copied()));
            }
            if !setup.transpose && (row_direction == Some(true) || column_direction == Some(false))
            {
                return Err(Error::input(
                    "the names say that the matrix leads from its columns to its rows",
                )
                .advise(&[TRANSPOSE]));
            }
            columns = names.len();
            for (column, name) in (0..).zip(names) {
                if states.state(undirected(name, column_direction), triplets)? != column {
                    return Err(Error::input(format!("two columns are named {}", quoted(name))));
                }
            }
        }
        let is_numbered =
            layout == Layout::Named && !head.rows_repeat_header() && head.counts_rows();
        if is_numbered {
            triplets.warnings.push(
                "the rows are numbered and the columns named; they are taken in the same order"
                    .to_owned(),
            );
        }
        let mut is_claimed = vec![false; columns];
        head.column(0)
            .filter_map(|name| states.find(undirected(name, row_direction)))
            .for_each(|at| is_claimed[at as usize] = true);
        let mut unclaimed = FxHashMap::default();
        for (column, name) in (0..).zip(&states.names).filter(|&(at, _)| !is_claimed[at as usize]) {
            unclaimed
                .entry(loose(name))
                .and_modify(|shared| *shared = None)
                .or_insert(Some(column));
        }
        Ok(Self {
            layout,
            columns,
            states,
            by_name: layout == Layout::Named && !is_numbered,
            row_direction,
            unclaimed,
            has_exact_names: is_claimed.contains(&true),
            has_row: Vec::new(),
            rows: 0,
            first_gap: None,
        })
    }

    fn read(&mut self, row: &Row, numbers: &mut Numbers, triplets: &mut Triplets) -> Result<()> {
        let name = undirected(row.cell(0), self.row_direction);
        let first = usize::from(self.layout.names_rows());
        let width = first + self.columns;
        if row.len() < width || row.width() > width {
            let cells = if row.len() < width { row.len() } else { row.width() };
            return Err(Error::input(format!(
                "the table has {width} columns, and this row has {cells}"
            )));
        }
        let from = self.state_of_row(name, triplets)?;
        self.has_row.resize(self.has_row.len().max(from as usize + 1), false);
        if std::mem::replace(&mut self.has_row[from as usize], true) {
            return Err(Error::input(format!("two rows are named {}", quoted(name)))
                .advise(&[Advice::plain("if the file holds several matrices, keep only one")]));
        }
        if self.rows == 0 {
            triplets.first = from as usize;
        }
        self.rows += 1;
        triplets.mention(from);
        for column in 0..self.columns {
            let cell = row.cell(first + column);
            if cell == NOT_AVAILABLE {
                self.first_gap.get_or_insert(row.line);
            } else if !matches!(cell, "" | "0") {
                let weight = numbers.weight(cell, row.line, triplets);
                let place =
                    |error: Error| error.while_in(format_args!("column {}", first + column + 1));
                triplets.push(from, column as u32, weight.map_err(place)?, row.line)?;
            }
        }
        Ok(())
    }

    fn state_of_row(&mut self, name: &str, triplets: &mut Triplets) -> Result<u32> {
        if !self.by_name && self.rows == self.columns {
            return Err(self.not_square("more rows"));
        }
        if !self.by_name && self.layout != Layout::NamedRows {
            return Ok(self.rows as u32);
        }
        let Some(column) = self.near_column(name)? else {
            return self.states.state(name, triplets);
        };
        let heading =
            std::mem::replace(&mut self.states.names[column as usize], restored(name).to_owned());
        if self.has_exact_names && !heading.starts_with(&mangled(name)) {
            triplets.warnings.push(format!(
                "the row {} is taken for the state of the column {}",
                quoted(name),
                quoted(&heading)
            ));
        }
        Ok(column)
    }

    /// The column that has the `name` of the next row in another spelling, if none has it exactly.
    fn near_column(&self, name: &str) -> Result<Option<u32>> {
        if self.states.find(name).is_some() {
            return Ok(None);
        }
        let find = |name: &String| self.unclaimed.get(name).copied().flatten();
        let stem = mangled(name);
        if find(&loose(&format!("{stem}.1"))).is_none() {
            return Ok(spellings(name).iter().find_map(find));
        }
        // R heads `A+` and `A-` with `A.` and `A..1`, which only their order tells apart.
        let suffix = self.states.names.get(self.rows).and_then(|own| own.strip_prefix(&stem));
        let is_count =
            |suffix: &str| suffix.strip_prefix('.').is_some_and(|n| n.parse::<u32>().is_ok());
        match suffix.is_some_and(|suffix| suffix.is_empty() || is_count(suffix)) {
            true => Ok(Some(self.rows as u32)),
            false => Err(Error::input(format!(
                "several columns may be that of the row {}",
                quoted(name)
            ))
            .advise(&[Advice::plain("name the rows and the columns alike")])),
        }
    }

    fn not_square(&self, rows: &str) -> Error {
        Error::input(format!("the matrix has {} columns and {rows}", self.columns)).advise(&[
            Advice::option("if it is not truncated, say where its names are with {}", "layout"),
            match self.columns {
                2 => Advice::option("for a list of pairs, use {}", "layout").set_to("edges"),
                _ => IGNORE,
            },
        ])
    }

    /// Names the rows without a column, and the columns without a row unless the sums vouch for them.
    fn report_unmatched(&self, setup: &Setup, warnings: &mut Vec<String>) -> Result<()> {
        let (columns, rows) = self.states.names.split_at(self.columns);
        let rowless: Vec<_> =
            columns.iter().zip(&self.has_row).filter(|at| !at.1).map(|at| at.0).collect();
        if self.rows > 1 && rowless.len() == self.columns {
            let cause = "no row has the name of a column, so every walk ends after one step";
            if self.rows == self.columns {
                return Err(Error::input(cause)
                    .advise(&[Advice::plain("name the rows and the columns alike")]));
            }
            warnings.push(cause.to_owned());
        } else if !rows.is_empty() {
            let others = match rowless.is_empty() {
                true => IGNORE.to_string(),
                false => format!(
                    "if it is among the columns without a row, {}, spell them alike",
                    listed(&rowless)
                ),
            };
            warnings.push(format!(
                "a row without a column is read as a state of its own: {}; {others}",
                listed(rows)
            ));
        }
        if setup.normalize && !rowless.is_empty() {
            let role = if setup.transpose { "is never entered" } else { "is read as an ending" };
            warnings.push(format!("a column without a row {role}: {}; {IGNORE}", listed(&rowless)));
        }
        warnings.extend(misspelling(&self.states.names, &self.has_row, true));
        Ok(())
    }

    fn finish(mut self, setup: &Setup, triplets: &mut Triplets) -> Result<()> {
        if self.rows == 0 {
            return Err(Error::input("the file has a header and no rows"));
        }
        if !self.by_name && self.rows != self.columns {
            return Err(self.not_square(&format!("only {} rows", self.rows)));
        }
        if self.by_name {
            self.has_row.resize(self.states.names.len(), false);
            self.report_unmatched(setup, &mut triplets.warnings)?;
            triplets.rowless = (0..self.has_row.len() as u32)
                .filter(|&state| !self.has_row[state as usize])
                .collect();
        }
        if let Some(line) = self.first_gap {
            triplets.warnings.push(format!("{NOT_AVAILABLE} is read as 0, first on line {line}"));
        }
        triplets.warnings.extend(self.states.doubt(!setup.normalize));
        if self.layout != Layout::Bare {
            triplets.names = Names::Listed(self.states.names);
        }
        Ok(())
    }
}
