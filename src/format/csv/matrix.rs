//! Reading a matrix. Its zeros are dropped as they stream by.

use rustc_hash::FxHashMap;

use super::columns::plain;
use super::layout::{Head, Layout};
use super::row::Row;
use super::states::{States, loose, misspelling};
use super::table::Table;
use super::values::{Numbers, rough};
use crate::advice::Advice;
use crate::chain::{Names, Triplets};
use crate::error::{Error, Result, quoted};
use crate::format::cells::restored;

pub(super) fn read(
    table: &mut Table,
    layout: Layout,
    numbers: &mut Numbers,
    triplets: &mut Triplets,
) -> Result<()> {
    let mut line = table.head()[0].line;
    let mut matrix = Matrix::new(table, layout, triplets).map_err(|error| error.at_line(line))?;
    if layout.names_columns() {
        table.next()?;
    }
    while let Some(row) = table.next()? {
        line = row.line;
        matrix.read(row, numbers, triplets).map_err(|error| error.at_line(line))?;
    }
    matrix.finish(triplets).map_err(|error| error.at_line(line))
}

fn is_total(name: &str) -> bool {
    let names = ["all", "sum", "total", "totals", "grandtotal", "rowsum", "rowtotal"];
    names.contains(&&*plain(name))
}

/// Column `c` of the numbers leads to state `c`.
struct Matrix {
    layout: Layout,
    /// The number of columns that hold transitions.
    columns: usize,
    /// The cells of a row, with its name and its total.
    width: usize,
    states: States,
    /// Whether rows find their columns by name, rather than by position.
    by_name: bool,
    /// The columns that no row is seen to name exactly, by their loose names; none if two share one.
    unclaimed: FxHashMap<String, Option<u32>>,
    /// Whether some row has exactly the name of a column, so that a near miss is suspect.
    has_exact_names: bool,
    has_row: Vec<bool>,
    rows: usize,
}

impl Matrix {
    fn new(table: &Table, layout: Layout, triplets: &mut Triplets) -> Result<Self> {
        let (head, (header, body)) = (Head::of(table), (&table.head()[0], &table.head()[1..]));
        let first = usize::from(layout.names_rows());
        let (mut states, mut width) = (States::default(), head.width);
        let mut columns = width - first;
        if layout.names_columns() {
            let skipped = if head.lacks_corner() { 0 } else { first };
            let mut names: Vec<_> = header.cells().take(header.width()).skip(skipped).collect();
            width = first + names.len();
            let is_sum = |row: &Row| {
                let sum: f64 = (first..width - 1).map(|column| rough(row.cell(column))).sum();
                (sum - rough(row.cell(width - 1))).abs() <= 0.02 * sum
            };
            if let Some(total) = names.pop_if(|last| is_total(last) && body.iter().all(is_sum)) {
                triplets
                    .warnings
                    .push(format!("the column {} holds totals, and is left out", quoted(total)));
            }
            columns = names.len();
            for (column, name) in (0..).zip(names) {
                if states.state(name, triplets)? != column {
                    return Err(Error::input(format!("two columns are named {}", quoted(name))));
                }
            }
        }
        let is_numbered = layout == Layout::Named
            && !head.lacks_corner()
            && !head.rows_repeat_header()
            && head.counts_rows();
        if is_numbered {
            triplets.warnings.push(
                "the rows are numbered and the columns named; they are taken in the same order"
                    .to_owned(),
            );
        }
        let mut is_claimed = vec![false; columns];
        body.iter()
            .filter_map(|row| states.find(row.cell(0)))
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
            width,
            states,
            by_name: layout == Layout::Named && !is_numbered,
            unclaimed,
            has_exact_names: is_claimed.contains(&true),
            has_row: Vec::new(),
            rows: 0,
        })
    }

    fn read(&mut self, row: &Row, numbers: &mut Numbers, triplets: &mut Triplets) -> Result<()> {
        let (name, first) = (row.cell(0), usize::from(self.layout.names_rows()));
        if self.by_name && self.rows > 0 && is_total(name) && self.states.find(name).is_none() {
            triplets
                .warnings
                .push(format!("the row {} is taken for totals, and left out", quoted(name)));
            return Ok(());
        }
        if row.len() < first + self.columns || row.width() > self.width {
            let cells = if row.len() < self.width { row.len() } else { row.width() };
            return Err(Error::input(format!(
                "the table has {} columns, and this row has {cells}",
                self.width
            )));
        }
        let from = self.state_of_row(name, triplets)?;
        self.has_row.resize(self.has_row.len().max(from as usize + 1), false);
        if std::mem::replace(&mut self.has_row[from as usize], true) {
            return Err(Error::input(format!("two rows are named {}", quoted(name))));
        }
        if self.rows == 0 {
            triplets.first = from as usize;
        }
        self.rows += 1;
        triplets.mention(from);
        for column in 0..self.columns {
            let cell = row.cell(first + column);
            if !matches!(cell, "" | "0") {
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
        let near = || self.unclaimed.get(&loose(name)).copied().flatten();
        let Some(column) = self.states.find(name).is_none().then(near).flatten() else {
            return self.states.state(name, triplets);
        };
        let heading =
            std::mem::replace(&mut self.states.names[column as usize], restored(name).to_owned());
        if self.has_exact_names {
            triplets.warnings.push(format!(
                "the row {} is taken for the state of the column {}",
                quoted(name),
                quoted(&heading)
            ));
        }
        Ok(column)
    }

    fn not_square(&self, rows: &str) -> Error {
        Error::input(format!("the matrix has {} columns and {rows}", self.columns)).advise(&[
            Advice::option("if it is not truncated, say where its names are with {}", "layout"),
        ])
    }

    fn finish(self, triplets: &mut Triplets) -> Result<()> {
        if self.rows == 0 {
            return Err(Error::input("the file has a header and no rows"));
        }
        if !self.by_name && self.rows != self.columns {
            return Err(self.not_square(&format!("only {} rows", self.rows)));
        }
        if self.by_name && self.rows > 1 && !self.has_row.iter().take(self.columns).any(|&has| has)
        {
            let cause = "no row has the name of a column, so every walk ends after one step";
            if self.rows == self.columns {
                return Err(Error::input(format!("{cause}; name the rows and the columns alike")));
            }
            triplets.warnings.push(cause.to_owned());
        }
        if self.by_name {
            triplets.warnings.extend(misspelling(&self.states.names, &self.has_row));
        }
        if self.layout != Layout::Bare {
            triplets.names = Names::Listed(self.states.names);
        }
        Ok(())
    }
}
