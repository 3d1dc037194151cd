//! The columns of a log that may hold its subjects, its times and its states.

use rustc_hash::FxHashSet;

use super::time::is_daytime;
use crate::format::csv::column::Column;
use crate::format::csv::headings::{Vocabulary, is_subject, plain};
use crate::format::csv::table::Table;

/// No log has its roles past so many columns.
pub(super) const WIDEST: usize = 64;

/// Words for an ID of the row itself, and for a subject that has no "ID" in its heading.
const ROW: Vocabulary = Vocabulary("event row record log transaction observation");
const KEY: Vocabulary =
    Vocabulary("ticket ticker email member employee student company number isin cusip");
/// Words for a time that belongs to the subject.
const ORIGIN: Vocabulary =
    Vocabulary("signup birth dob cohort origination vintage join joined registration");
/// Words for what is as likely to be the state as a status is.
const STEP: Vocabulary = Vocabulary("plan page url event grade");

type Columns<'a> = Vec<&'a Column<'a>>;

pub(super) struct Candidates<'a> {
    pub ids: Columns<'a>,
    pub times: Columns<'a>,
    pub states: Columns<'a>,
    /// Those that no heading places.
    pub rest: Columns<'a>,
}

impl<'a> Candidates<'a> {
    pub fn of(table: &'a Table<'a>) -> Self {
        let mut rest = table.select(|column| column.source < WIDEST && !column.is_index());
        let mut take = |is_wanted: &dyn Fn(&Column) -> bool| {
            Vec::from_iter(rest.extract_if(.., |one| is_wanted(one)))
        };
        let mut ids = take(&|column| is_subject(column.heading));
        let mut times = take(&may_be_time);
        let mut states = take(&|column| Vocabulary::STATUS.has(column.heading));
        if !ids.is_empty() && !states.is_empty() {
            let is_new = |one: &Column| !ids.iter().any(|id| are_alike(id, one));
            ids.extend(take(&|one| KEY.is_in(one.heading) && one.holds_names && is_new(one)));
        }

        // An ID that no row shares is that of the row. But the first rows of a panel have each subject once.
        let is_panel = times.iter().all(|time| combinations(&[time]) == 1);
        let names_rows =
            |one: &Column| ROW.is_in(one.heading) || plain(one.heading) == "id" && !is_panel;
        let is_of_row =
            |one: &&Column| one.is_distinct() && (table.sample.is_complete || names_rows(one));
        if !ids.iter().all(is_of_row) {
            ids.retain(|one| !is_of_row(one));
        }

        let id = Vec::from_iter(ids.first().copied());
        let changes = |one: &Column| combinations(&[&id[..], &[one]].concat()) > combinations(&id);
        times.retain(|one| !ORIGIN.is_in(one.heading) || changes(one));
        times.sort_by_key(|one| !changes(one));
        // A column that changes from year to year completes a month or a week, whatever its heading.
        if matches!(times[..], [part] if rank(part) == 1) {
            times.extend(take(&|one| rank(one) == 0 && changes(one)));
        }
        // A "state" may be that of an address, and a "status" that of a web server.
        if !states.is_empty() {
            let is_unseen = id.iter().any(|id| id.is_distinct());
            let is_still = !states.iter().any(|one| changes(one));
            let is_rival = |one: &Column| {
                let is_step = STEP.is_in(one.heading);
                changes(one) && (is_step || is_still && one.is_text) || is_unseen && is_step
            };
            states.extend(take(&is_rival));
        }
        Self { ids, times, states, rest }
    }
}

/// Each way to make a time of these `columns`: a year with its month and day, a date with its time of day, or one alone.
pub(super) fn whole_times(columns: Columns) -> Vec<Columns> {
    let part = |wanted| columns.iter().copied().filter(move |one| rank(one) == wanted);
    let mut times: Vec<Columns> = Vec::new();
    for &lead in &columns {
        match rank(lead) {
            0 if part(1).next().is_some() => {
                times.extend(
                    part(1).map(|month| [lead, month].into_iter().chain(part(2)).collect()),
                );
            }
            4 if part(5).next().is_some() => times.extend(part(5).map(|hour| vec![lead, hour])),
            _ => times.push(vec![lead]),
        }
    }
    let parts = Vec::from_iter(times.iter().flat_map(|time| &time[1..]).copied());
    times.retain(|time| !parts.contains(&time[0]));
    times
}

/// Orders the parts of a time: a year, its month, quarter or week, and a day; a date, and a time of day.
pub(super) fn rank(column: &Column) -> u8 {
    match &*plain(column.heading) {
        _ if column.data().iter().all(|cell| is_daytime(cell)) => 5,
        _ if column.holds_dates() => 4,
        "year" => 0,
        "month" | "period" | "quarter" | "week" => 1,
        "day" => 2,
        _ if column.numbers().all(|year| (1900.0..2100.0).contains(&year)) => 0,
        _ => 3,
    }
}

fn may_be_time(column: &Column) -> bool {
    let is_numbered = column.data().iter().all(|cell| cell.ends_with(char::is_numeric));
    let is_headed = Vocabulary::TIME.has(column.heading)
        || is_numbered && Vocabulary::TIME.is_in(column.heading);
    is_headed || column.holds_dates()
}

/// How many different first rows these `columns` have.
pub(super) fn combinations(columns: &[&Column]) -> usize {
    let rows = columns.first().map_or(1, |column| column.data().len());
    let row = |at| Vec::from_iter(columns.iter().map(|column| column.data()[at]));
    FxHashSet::from_iter((0..rows).map(row)).len()
}

/// Whether two columns part the first rows into the same groups, which are not single rows.
fn are_alike(one: &Column, other: &Column) -> bool {
    let groups = combinations(&[one, other]);
    !one.is_distinct() && combinations(&[one]) == groups && combinations(&[other]) == groups
}
