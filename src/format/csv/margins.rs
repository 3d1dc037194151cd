//! What stands around the numbers of a matrix: names, row numbers, remarks and totals.

use rustc_hash::FxHashSet;

use super::columns::{Columns, choices};
use super::head::{Head, are_distinct, are_near};
use super::headings::{ends, is_identifier, is_total};
use super::layout::Layout;
use super::row::Row;
use super::states::{loose, spellings};
use super::table::Table;
use super::values::{Kind, rough};
use crate::advice::Advice;
use crate::chain::listed;
use crate::error::{Error, Result, quoted};
use crate::format::ReadOptions;
use crate::format::cells::identity;

pub(super) const IGNORE: Advice = Advice::option("leave out what is no state with {}", "ignore");

/// Gives the names of the rows a heading, if the header begins over the next column, as R's
/// `write.table` has it. Between commas, a further cell is more often a number that was split.
pub(super) fn add_corner(table: &mut Table) {
    let head = Head::of(table);
    let is_short = head.first.len() + 1 == head.width
        && head.body.iter().all(|row| row.len() == head.width || row.len() == 1)
        && head.first_row_can_be_names();
    let has_row_names = || match ends(head.first) {
        Some(_) => head.holds_only(0, &[Kind::Integer]),
        None => head.first.kind(0) == Kind::Text && head.holds_names(0),
    };
    let is_labelled =
        || table.delimiter() != b',' && has_row_names() && are_distinct(head.column(0));
    if is_short && (head.headings_in(0, 0) > 0 || is_labelled()) {
        table.add_corner();
    }
}

/// If the table is a matrix in which one column repeats the headings, puts that column first, and
/// leaves out row numbers and any other column that holds no number and is no state.
pub(super) fn put_names_first(table: &mut Table, warnings: &mut Vec<String>) {
    let head = Head::of(table);
    let (width, header) = (head.width, head.first);
    if width < 4 || header.len() < width || Columns::named(&head).is_some() {
        return;
    }
    let is_text = |&at: &usize| {
        head.holds_only(at, &[Kind::Text, Kind::Empty]) && !head.holds_only(at, &[Kind::Empty])
    };
    let is_among =
        |at, name: &str| head.column(at).any(|cell| spellings(cell).contains(&loose(name)));
    let texts: Vec<_> = (0..width).filter(is_text).collect();
    let is_key = |at| are_distinct(head.column(at).filter(|cell| !cell.is_empty()));
    let by_text = texts
        .iter()
        .copied()
        .find(|&at| head.headings_in(at, 0) > if is_key(at) { 0 } else { head.body.len() / 2 });
    let by_number = || {
        let is_corner = !header.kind(1).is_numeric() && !is_among(0, header.cell(1));
        let are_names = head.holds_names(1) && head.headings_in(1, 2) == head.body.len();
        (head.holds_only(0, &[Kind::Integer])
            && header.kind(0) != Kind::Integer
            && is_key(0)
            && is_corner
            && are_names
            && is_key(1))
        .then_some(1)
    };
    let Some(names) = by_text.or_else(by_number) else { return };

    let is_counter = head.holds_only(0, &[Kind::Integer]) && is_key(0);
    let is_unnamed =
        head.is_index(0) || is_identifier(header.cell(0)) || header.kind(1) == Kind::Empty;
    let has_index = names == 1
        && is_counter
        && !is_among(1, header.cell(0))
        && (by_text.is_none() || is_unnamed);
    let is_remark = |&at: &usize| at != names && !is_among(names, header.cell(at));
    let remarks: Vec<_> = texts.iter().copied().filter(is_remark).collect();
    if names == 0 && remarks.is_empty() {
        return;
    }
    for heading in remarks.iter().map(|&column| quoted(header.cell(column))) {
        warnings.push(format!("the column {heading} holds no numbers, and is left out"));
    }
    let others = (usize::from(has_index)..width).filter(|at| *at != names && !remarks.contains(at));
    table.arrange([names].into_iter().chain(others).collect(), width);
}

/// The odds against sums that come to these `totals` by chance. Equal ones may share a cause.
fn odds(totals: impl Iterator<Item = f64>) -> f64 {
    let distinct: FxHashSet<_> = totals.map(f64::to_bits).collect();
    let one = |total: f64| if total.fract() == 0.0 { total.min(49.0) + 1.0 } else { 20.0 };
    distinct.into_iter().map(f64::from_bits).map(one).product()
}

/// The rows that are left out of a table.
pub(super) struct SkippedRows {
    /// The names that the user gave, and whether each has been met.
    ignored: Vec<(String, bool)>,
    /// Those of them that may name the state of an edge.
    ends: Vec<usize>,
    /// The names that the user asks about, which are states whatever they look like.
    kept: Vec<String>,
    /// What to say of a name that is never met.
    choices: String,
    /// The heading of a column of totals, which a row of them may share.
    total: Option<String>,
    /// The line of a row that is the sum of the others.
    total_line: Option<usize>,
    /// Whether a row has gone by. The first is the start, even if it is called "All".
    follows_row: bool,
}

impl SkippedRows {
    /// Leaves out the columns to ignore now, and the rows as they come.
    pub fn ignore(table: &mut Table, options: &ReadOptions) -> Result<Self> {
        let (header, names) = (&table.head()[0], &options.ignore);
        let is_heading = |name: &String| header.cells().any(|cell| cell == name);
        let ignored: Vec<_> = names.iter().map(|name| (name.clone(), is_heading(name))).collect();
        let ends = (0..names.len()).filter(|&at| !ignored[at].1 || names[at].is_empty()).collect();
        let kept = options.setup.targets.iter().chain(&options.setup.from).cloned().collect();
        let choices = choices(header);
        // Columns that are given leave out all others, and their positions must hold.
        let is_ignored = |&at: &usize| {
            options.columns.is_empty()
                && names.iter().any(|name| !name.is_empty() && name == header.cell(at))
        };
        let columns: Vec<_> = (0..header.len()).filter(is_ignored).collect();
        table.drop_columns(&columns);
        if Head::of(table).width == 0 {
            return Err(Error::input("leaves no column").of_option("ignore"));
        }
        Ok(Self { ignored, ends, kept, choices, total: None, total_line: None, follows_row: false })
    }

    /// Leaves out a column and a row that are the sums of the others, if their name says so or
    /// chance is ruled out.
    pub fn find_totals(
        &mut self,
        table: &mut Table,
        layout: Layout,
        options: &ReadOptions,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let (head, first) = (Head::of(table), usize::from(layout.names_rows()));
        let is_kept = |row: &&Row| {
            row.width() > first && !self.ignored.iter().any(|name| name.0 == row.cell(0))
        };
        let rows: Vec<_> = head.body.iter().filter(is_kept).collect();
        let headings: Vec<_> = head.first.cells().take(head.first.width()).skip(first).collect();
        let numbers =
            |row: &&Row| (0..headings.len()).map(|at| rough(row.cell(first + at))).collect();
        let numbers: Vec<Vec<f64>> = rows.iter().map(numbers).collect();
        let sums: Vec<f64> = numbers.iter().map(|row| row.iter().sum()).collect();
        let names: Vec<_> = rows.iter().map(|row| spellings(row.cell(0))).collect();
        let row_of = |column: usize| {
            let heading = loose(headings[column]);
            match layout.names_rows() {
                true => names.iter().position(|names| names.contains(&heading)),
                false => (rows.len() >= headings.len()).then_some(column),
            }
        };
        // Counts add up exactly, and printed shares nearly.
        let is_half = |part: f64, sum: f64, is_exact: bool| {
            (sum - 2.0 * part).abs() <= if is_exact { 0.0 } else { 0.01 * sum }
        };
        let are_counts = numbers.iter().flatten().all(|number| number.fract() == 0.0);
        let are_chances = [1.0, 100.0].iter().any(|&whole| are_near(whole, sums.iter().copied()));

        let is_asked = |name: &str| self.kept.iter().any(|kept| kept == name);
        let column_sum = |column: usize| numbers.iter().map(|row| row[column]).sum::<f64>();
        let is_total_row = |&row: &usize| {
            (0..headings.len()).all(|at| is_half(numbers[row][at], column_sum(at), are_counts))
        };
        let has_three = sums.iter().filter(|&&sum| sum > 0.0).count() > 2;
        let total_row = (0..rows.len()).rev().find(is_total_row).filter(|_| head.len.is_some());
        let has_parts = numbers.iter().any(|row| row.iter().filter(|&&at| at > 0.0).count() > 2);
        let is_called = |column: usize| {
            let is_live = |row| row == 0 || (are_chances && Some(row) != total_row);
            is_total(headings[column]) && !row_of(column).is_some_and(is_live)
        };
        let is_total_column = |&column: &usize| {
            let is_called = is_called(column);
            let adds_up = numbers
                .iter()
                .zip(&sums)
                .all(|(row, &sum)| is_half(row[column], sum, are_counts && !is_called));
            let is_shown = row_of(column)
                .map_or(has_parts, |row| Some(row) == total_row && (has_parts || has_three));
            adds_up && (is_called || (is_shown && !are_chances)) && !is_asked(headings[column])
        };
        let column = |column: usize| numbers.iter().map(move |row| row[column]);
        // Half of each of two rows may well go to one state, so a column alone needs three.
        let is_sure = |at: usize| match row_of(at) {
            _ if are_near(100.0, column(at)) || (are_near(1.0, column(at)) && !are_counts) => true,
            Some(row) => odds(column(at).chain(numbers[row].iter().copied())) > 300.0,
            None => odds(column(at)) > 2500.0,
        };
        let may_guess = options.layout.is_none();
        let sum_column = (0..headings.len()).rev().find(is_total_column);
        let total_column = sum_column.filter(|&at| is_called(at) || (may_guess && is_sure(at)));
        let is_totals = |&row: &usize| match (0..headings.len()).find(|&at| row_of(at) == Some(row))
        {
            Some(column) => Some(column) == total_column,
            None => {
                total_column.is_some() || (may_guess && odds(numbers[row].iter().copied()) > 300.0)
            }
        };
        self.total_line =
            total_row.filter(|row| has_three && is_totals(row)).map(|row| rows[row].line);

        if let Some(column) = total_column {
            let name = quoted(self.total.insert(headings[column].to_owned()));
            let keep = match is_called(column) {
                true => String::new(),
                false => format!(
                    "; {}",
                    Advice::option("if it is a state, use {}", "layout").set_to(layout.name())
                ),
            };
            warnings.push(format!("the column {name} holds totals, and is left out{keep}"));
            table.drop_columns(&[first + column]);
            return Ok(());
        }
        if let Some(name) = sum_column.map(|at| quoted(headings[at])) {
            warnings.push(format!(
                "the column {name} is the sum of the others, and is read as a state; {IGNORE}"
            ));
        }
        let rowless: Vec<_> = (0..headings.len()).filter(|&at| row_of(at).is_none()).collect();
        if options.setup.normalize || options.setup.transpose || rowless.len() == headings.len() {
            return Ok(());
        }
        // Sums that pass for rounded ones show an extra column only by being exact without it.
        let are_whole = |sums: &[f64]| match are_chances {
            true => sums.iter().all(|sum| *sum == 0.0 || (sum - 1.0).abs() < 1e-9),
            false => {
                are_near(100.0, sums.to_vec()) || (are_near(1.0, sums.to_vec()) && !are_counts)
            }
        };
        if are_whole(&sums) {
            return Ok(());
        }
        let is_large = |&at: &usize| numbers.iter().any(|row| row[at] > 1.0);
        let large: Vec<_> = rowless.iter().copied().filter(is_large).collect();
        let is_extra = |columns: &&[usize]| {
            let rest = |(row, sum): (&Vec<f64>, &f64)| {
                sum - columns.iter().map(|&at| row[at]).sum::<f64>()
            };
            are_whole(&Vec::from_iter(numbers.iter().zip(&sums).map(rest)))
        };
        let Some(extra) = rowless
            .chunks(1)
            .chain([&large[..]])
            .chain(rowless.windows(2).filter(|_| are_chances))
            .find(is_extra)
        else {
            return Ok(());
        };
        let names = listed(extra.iter().map(|&at| headings[at]));
        let cause = format!("the rows are complete without the column {names}");
        if !are_chances {
            return Err(Error::input(cause).advise(&[IGNORE]));
        }
        warnings.push(format!("{cause}, which is read as an ending; {IGNORE}"));
        Ok(())
    }

    pub fn may_have_ends(&self) -> bool {
        !self.ends.is_empty()
    }

    /// Whether an edge with a state of this `name` is left out.
    #[inline]
    pub fn has_end(&mut self, name: &str) -> bool {
        let found = self.ends.iter().find(|&&at| identity(&self.ignored[at].0) == identity(name));
        found.map(|&at| self.ignored[at].1 = true).is_some()
    }

    /// Whether `row` is left out of a matrix with this `layout`.
    pub fn has(
        &mut self,
        row: &Row,
        layout: Layout,
        is_state: impl Fn() -> bool,
        warnings: &mut Vec<String>,
    ) -> bool {
        let (name, is_named) = (row.cell(0), layout.names_rows());
        if let Some(ignored) = self.ignored.iter_mut().find(|at| is_named && at.0 == name) {
            ignored.1 = true;
            return true;
        }
        let is_called = self.total.as_deref() == Some(name) || (self.follows_row && is_total(name));
        let is_totals = (self.total_line == Some(row.line)
            || (layout == Layout::Named && is_called && !is_state()))
            && !(is_named && self.kept.iter().any(|kept| kept == name));
        self.follows_row = true;
        if is_totals {
            let name = if is_named { quoted(name) } else { format!("on line {}", row.line) };
            warnings.push(format!("the row {name} is taken for totals, and left out"));
        }
        is_totals
    }

    /// Fails if a name to ignore was never met.
    pub fn finish(self) -> Result<()> {
        let Some((name, _)) = self.ignored.iter().find(|name| !name.1) else { return Ok(()) };
        let cause = format!("{} matches no row or column; {}", quoted(name), self.choices);
        Err(Error::input(cause).of_option("ignore"))
    }
}
