//! Which columns of a table of paths hold the steps of its walks.

use rustc_hash::FxHashSet;

use crate::chain::listed;
use crate::error::{Error, Result};
use crate::format::csv::chronology::timelines;
use crate::format::csv::column::{Column, counts_from};
use crate::format::csv::dates;
use crate::format::csv::headings::{Vocabulary, is_subject, series};
use crate::format::csv::table::Table;
use crate::format::csv::values::is_blank;

/// What stands between the states of a walk in one cell. The arrows need no heading to show that.
pub(super) const ARROWS: [&str; 9] = ["-->", "==>", "->", "=>", ">>", ">", "→", "⇒", "»"];
const MARKS: [&str; 3] = [",", ";", "|"];
/// These may also stand within a name.
const GAPS: [&str; 4] = [" / ", " - ", "-", " "];

type Columns<'a> = Vec<&'a Column<'a>>;

/// Where a row has its walk.
pub(super) enum Steps<'a> {
    InCell(Path<'a>),
    /// If there is just one, the only walk runs down it. A further column may count the walks.
    InColumns(Columns<'a>, Option<&'a Column<'a>>),
}

pub(super) struct Path<'a> {
    pub column: &'a Column<'a>,
    pub separator: &'static str,
    /// Several are those of the endings that their headings name.
    pub counts: Columns<'a>,
}

impl<'a> Steps<'a> {
    /// None if the table is a log.
    pub fn choose(table: &'a Table<'a>) -> Result<Option<Self>> {
        let given = Vec::from_iter(table.given()?.into_iter().flatten());
        let has_counts = given.len() > 1 && given[1..].iter().all(|column| !column.is_text);
        let mut candidates =
            table.columns.iter().filter(|&one| given.first().is_none_or(|&path| path == one));
        let has_repeats = |one: &Column| is_subject(one.heading) && !one.is_distinct();
        if let Some((column, separator)) =
            candidates.find_map(|one| Some((one, separator(one, has_counts)?)))
        {
            let counts =
                if given.is_empty() { counts(table, column)? } else { given[1..].to_vec() };
            if counts.len() > 1 && column.header_rows == 0 {
                let cause = "takes several counts only under headings, which name their endings";
                return Err(Error::input(cause).of_option("columns"));
            }
            return Ok(Some(Self::InCell(Path { column, separator, counts })));
        }
        let is_ragged_pair =
            matches!(&table.columns[..], [_, second] if second.cells.contains(&""));
        if table.sample.delimiter == b' ' && is_ragged_pair {
            let error = Error::input("the spaces may lie between states or within their names");
            return Err(error.hint("put commas between the states, or quotes around them"));
        } else if given.len() == 1 && table.columns.iter().any(has_repeats) {
            let error = Error::input("this looks like a log of several subjects");
            return Err(error.offer(("layout", "log"), "in place of paths"));
        }
        let counts_walks =
            |one: &&Column| one.is_numeric && is_count(one) && !is_subject(one.heading);
        let count = match &given[..] {
            [] => table.columns.iter().find(counts_walks).filter(|_| table.columns.len() > 2),
            [_] | [_, _] => None,
            [first, .., last] if first.is_text && last.is_numeric => Some(*last),
            _ => given.iter().copied().find(counts_walks),
        };
        let columns = match table.has_header {
            _ if !given.is_empty() => {
                let steps = Vec::from_iter(given.into_iter().filter(|&one| Some(one) != count));
                return Ok(Some(Self::InColumns(steps, count)));
            }
            Some(true) => headed_steps(table, count)?,
            _ => bare_steps(table)?,
        };
        let is_observer = |one: &Column| {
            has_repeats(one) || Vocabulary::TIME.has(one.heading) || one.holds_dates()
        };
        let is_log =
            columns.is_empty() || columns.len() == 1 && table.columns.iter().any(is_observer);
        Ok((!is_log).then_some(Self::InColumns(columns, count)))
    }
}

/// What stands between the states in the cells of a `column`, if those hold walks.
fn separator<'a>(column: &Column<'a>, has_counts: bool) -> Option<&'static str> {
    let is_headed = Vocabulary::PATH.has(column.heading);
    let is_listed =
        is_headed || has_counts || column.data().iter().all(|cell| listed_items(cell).is_some());
    let names = |cell: &'a str, mark| cell.split(mark).filter(|name| !name.trim().is_empty());
    let walks = |mark| column.data().iter().map(move |cell| Vec::from_iter(names(cell, mark)));
    let splits = |&mark: &&'static str| walks(mark).any(|walk| walk.len() > 1);
    // Some state is both entered and left.
    let links = |&mark: &&'static str| {
        let entered = FxHashSet::from_iter(walks(mark).flat_map(|walk| walk.into_iter().skip(1)));
        walks(mark).any(|walk| walk.iter().rev().skip(1).any(|name| entered.contains(name)))
    };
    let marks = MARKS.into_iter().filter(|_| is_listed);
    let found = ARROWS.into_iter().chain(marks).find(splits);
    found
        .or_else(|| GAPS.into_iter().filter(|_| is_headed).find(links))
        .or((is_headed && has_counts).then_some(">"))
}

/// What is within a `cell` that holds a list as Python, R, JSON or SQL prints it.
pub(super) fn listed_items(cell: &str) -> Option<&str> {
    let is_tuple = cell.starts_with("('") || cell.starts_with("c(");
    let opened = if is_tuple { cell.split_once('(')?.1 } else { cell.strip_prefix(['[', '{'])? };
    Some(opened.strip_suffix([']', '}', ')'])?.trim_end_matches(','))
}

/// The column that counts the walks in `path`, if no other may count or end them.
fn counts<'a>(table: &'a Table<'a>, path: &Column) -> Result<Columns<'a>> {
    let is_key =
        |one: &Column| one.header_rows == 0 && one.source < path.source && one.is_distinct();
    let is_label =
        |one: &Column| one.is_index() || is_aside(one.heading) || one.holds_dates() || is_key(one);
    let varies = |one: &Column| one.data().iter().any(|cell| Some(cell) != one.data().first());
    let unused = table.select(|one| one != path && !is_label(one) && (!one.is_text || varies(one)));
    if unused.len() < 2 && unused.iter().all(|column| is_count(column)) {
        return Ok(unused);
    }
    let names = Vec::from_iter(unused.iter().take(8).map(|column| column.name())).join(", ");
    let mut error =
        Error::input(format!("the paths may be counted or ended by the columns {names}"));
    let is_flag = |one: &Column| one.numbers().all(|number| number <= 1.0);
    error = error.hint("an outcome may also be written at the end of its path");
    let numeric = Vec::from_iter(unused.into_iter().filter(|column| !column.is_text));
    if numeric.len() > 1 && path.header_rows > 0 && !numeric.iter().any(|column| is_count(column)) {
        let endings =
            table.select(|one| numeric.contains(&one) && !Vocabulary::MONEY.is_in(one.heading));
        let flags = table.picking(&[&[path], &endings[..]].concat());
        error = error.offer(flags, "each counts the walks that have the ending of its name");
    }
    for &count in
        numeric.iter().take(8).filter(|one| numeric.len() == 1 && !is_flag(one) || is_count(one))
    {
        error = error
            .offer(table.picking(&[path, count]), format!("{} counts the walks", count.name()));
    }
    Err(error.offer(table.picking(&[path]), "each path is one whole walk"))
}

/// Whether a `column` is headed as a count, such as `n` or `users`.
fn is_count(column: &Column) -> bool {
    let heading = column.heading;
    Vocabulary::COUNT.has(heading) || Vocabulary::SUBJECT.has(heading.trim_end_matches('s'))
}

/// Whether a `heading` is that of IDs or of remarks.
fn is_aside(heading: &str) -> bool {
    is_subject(heading) || Vocabulary::REMARK.has(heading)
}

/// Whether two columns have a value in common.
fn overlap(one: &Column, other: &Column) -> bool {
    let values = FxHashSet::from_iter(one.data());
    one != other && other.data().iter().any(|cell| !is_blank(cell) && values.contains(cell))
}

/// Whether the first column has another value in each row, and none that is elsewhere.
fn has_key(table: &Table) -> bool {
    let first = &table.columns[0];
    let rest = &table.columns[1..];
    let is_apart = !rest.is_empty() && !rest.iter().any(|other| overlap(first, other));
    first.data().len() > 1 && first.is_distinct() && is_apart
}

/// The columns of a table without a header, but for a first one of IDs.
fn bare_steps<'a>(table: &'a Table<'a>) -> Result<Columns<'a>> {
    let first = &table.columns[0];
    let all = table.select(|_| true);
    let has_stem = |cell: &&str| series(cell).0 == series(first.first).0;
    let is_numbered = first.cells.iter().all(has_stem)
        && !all[1..].iter().flat_map(|one| &one.cells).any(has_stem);
    let may_be_ids = has_key(table) || all.len() > 1 && counts_from(1, &first.cells);
    match first.cells.len() {
        rows if may_be_ids && (rows >= 10 || is_numbered && rows > 1) => Ok(all[1..].to_vec()),
        3.. if may_be_ids => Err(Error::input("column 1 may hold IDs or states")
            .offer(table.picking(&all[1..]), "IDs")
            .offer(table.picking(&all), "the first state of each walk")),
        _ => Ok(all),
    }
}

/// The columns whose headings differ only by a number, as `week1` and `week2` do, or that share their states.
fn headed_steps<'a>(table: &'a Table<'a>, count: Option<&'a Column<'a>>) -> Result<Columns<'a>> {
    let counted = |steps: &[&'a Column<'a>]| table.picking(&[steps, count.as_slice()].concat());
    let stem = |one: &Column| {
        if dates::is_date(one.first) || dates::is_name(one.first) {
            "date".into()
        } else {
            series(one.first).0
        }
    };
    let alike = |one| table.select(|other| !other.first.is_empty() && stem(other) == stem(one));
    let steps = table.columns.iter().take(64).map(alike).max_by_key(Vec::len);
    let steps = steps.filter(|steps| steps.len() > 1).unwrap_or_default();
    let is_label = |one: &Column| {
        let is_key = *one == table.columns[0] && has_key(table);
        one.first.is_empty() || is_aside(one.first) || Vocabulary::TIME.has(one.first) || is_key
    };
    let columns = table.select(|one| steps.contains(&one) || !is_label(one) && Some(one) != count);
    let is_step = |one: &&Column| match steps[..] {
        [] => columns.len() == 1 || columns.iter().any(|other| overlap(one, other)),
        _ => steps.contains(one) || one.is_text && steps.iter().any(|step| overlap(one, step)),
    };
    let (sure, unsure): (Columns, Columns) = columns.iter().copied().partition(is_step);
    if !unsure.is_empty() {
        let names = listed(unsure.iter().map(|column| column.first));
        let mut error = Error::input(format!("these may hold states or something else: {names}"));
        if sure.len() > 1 {
            error = error.offer(counted(&sure), "they are no part of the walks");
        }
        return Err(match (&sure[..], &unsure[..]) {
            ([first, _, ..], &[count]) if first.is_text && count.is_numeric => {
                error.offer(table.picking(&[&sure[..], &[count]].concat()), "it counts the walks")
            }
            _ => error.offer(counted(&columns), "they are steps of the walks"),
        });
    }
    let first = &table.columns[0];
    let is_time = Vocabulary::TIME.has(first.first) || first.holds_dates();
    let has_subjects = table.first().iter().any(|cell| is_subject(cell));
    if is_time && columns.len() > 1 && first.is_distinct() && !has_subjects {
        return Err(Error::input("each row has a time, so the walks may run down the columns")
            .hint("write those as a log of ID, time and state")
            .offer(counted(&columns), "each row is a walk"));
    }
    if columns.len() < 2 {
        return Ok(columns);
    }
    let orders = timelines(&Vec::from_iter(columns.iter().map(|column| column.first)));
    if let Some(keys) = orders.first().filter(|_| !orders.iter().any(|keys| keys.is_sorted())) {
        let mut order = Vec::from_iter(keys.iter().zip(sure));
        order.sort_by_key(|step| step.0);
        let sorted = Vec::from_iter(order.into_iter().map(|step| step.1));
        let cause = "the headings of the steps are not in the order of time";
        return Err(Error::input(cause)
            .offer(counted(&sorted), "the walks go by the headings")
            .offer(counted(&columns), "they go from left to right"));
    }
    Ok(columns)
}
