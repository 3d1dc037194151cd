//! Which columns of a log hold the subject, the time and the state.

use super::candidates::{Candidates, WIDEST, combinations, rank, whole_times};
use super::steps::ARROWS;
use crate::advice::{Advice, Flags};
use crate::error::{Error, Result, quoted};
use crate::format::csv::chronology::comes_before;
use crate::format::csv::column::Column;
use crate::format::csv::headings::{Vocabulary, is_subject, is_time};
use crate::format::csv::table::Table;
use crate::format::csv::values::{is_number, is_word};

const MOST_READINGS: usize = 8;

pub(super) struct Roles<'a> {
    /// Without one, all rows are one walk.
    pub id: Option<&'a Column<'a>>,
    /// The parts of the time, such as a date and a time of day. Without any, the rows are in order.
    pub time: Vec<&'a Column<'a>>,
    pub state: &'a Column<'a>,
}

impl<'a> Roles<'a> {
    /// The columns that the user names, or else those that the table leaves in no doubt.
    pub fn choose(table: &'a Table<'a>) -> Result<Self> {
        let (mut readings, is_sure) = Self::readings(table);
        let has_subjects = table.columns.iter().any(|column| is_subject(column.heading));
        let roles = match table.given()?[..] {
            [time, Some(state)] if !has_subjects => {
                Self { id: None, time: Vec::from_iter(time), state }
            }
            [id, ref time @ .., Some(state)] if !time.is_empty() => {
                Self { id, time: time.iter().copied().flatten().collect(), state }
            }
            [] if is_sure => readings.remove(0).with_whole_id(table)?,
            _ => {
                let cause =
                    "must give the columns as ID,TIME,STATE, with - for one that is lacking";
                let offer = |error, one: &Self| one.offered(error, table);
                return Err(readings.iter().fold(Error::input(cause).of_option("columns"), offer));
            }
        };
        let mut keys = roles.id.iter().chain(&roles.time).flat_map(|column| column.data());
        let is_cut = |cell: &&&str| cell.len() < 12 && cell.contains("E+1") && is_number(cell);
        if let Some(cell) = keys.find(is_cut) {
            let error =
                Error::input(format!("a spreadsheet has rounded the ID or time {}", quoted(cell)));
            return Err(error.hint("save its column with all digits"));
        }
        Ok(roles)
    }

    /// Refuses these roles if most rows share their ID and time, and another column parts them into walks.
    fn with_whole_id(self, table: &Table) -> Result<Self> {
        let rows = self.state.data().len();
        let id = Vec::from_iter(self.id);
        let moment = [&id[..], &self.time].concat();
        let is_key = |one: &&Column| {
            let with = |others: &[&Column]| combinations(&[others, &[one]].concat());
            *one != self.state && one.holds_names && with(&moment) == rows && 2 * with(&id) <= rows
        };
        let has_repeats = !self.time.is_empty() && 3 * combinations(&moment) <= 2 * rows;
        let Some(key) = table.columns.iter().take(WIDEST).filter(|_| has_repeats).find(is_key)
        else {
            return Ok(self);
        };
        let cause = format!("the column {} may tell apart walks that have one ID", key.name());
        let error = Error::input(cause).hint("if so, add it to the IDs");
        Err(error.offer(self.flags(table), "the rows of an ID are one walk"))
    }

    /// Refuses a time that is the same throughout each walk, if the rows may be in the order of another column.
    pub fn require_no_other_time(&self, table: &'a Table<'a>) -> Result<()> {
        let is_taken =
            |one: &Column| self.id == Some(one) || self.time.contains(&one) || one == self.state;
        let others = table.select(|one| one.is_numeric && !is_taken(one) && !one.is_index());
        if others.is_empty() || self.time.is_empty() || !table.options.columns.is_empty() {
            return Ok(());
        }
        let times = others.into_iter().take(MOST_READINGS).map(|one| vec![one]).chain([Vec::new()]);
        let error =
            Error::input(format!("the time {} never changes within a walk", self.time[0].name()));
        Err(times
            .map(|time| Self { time, ..*self })
            .fold(error, |error, one| one.offered(error, table)))
    }

    fn offered(&self, error: Error, table: &Table) -> Error {
        error.offer(self.flags(table), self.describe())
    }

    /// The likely roles, and whether there is just one way that headings or custom bear out.
    fn readings(table: &'a Table<'a>) -> (Vec<Self>, bool) {
        let has_header = table.has_header == Some(true);
        let Candidates { ids, mut times, mut states, mut rest } = Candidates::of(table);
        let mut is_sure =
            times.iter().all(|one| one.holds_dates() || is_time(one.heading) || rank(one) == 0);

        // What no heading places is taken in the order of custom.
        let lacks_time = times.is_empty() && ids.len() + states.len() + rest.len() == 3;
        let time = rest.iter().position(|one| {
            one.source > 0 && !one.is_text && !Vocabulary::MEASURE.is_in(one.heading)
        });
        if let Some(at) = time.filter(|_| lacks_time) {
            times.push(rest.remove(at));
            is_sure &= !has_header && rest.last().is_some_and(|state| state.is_text);
        }
        if states.is_empty() {
            states = rest.split_off(usize::from(ids.is_empty() && rest.len() > 1));
        }
        let mut ids = Vec::from_iter(ids.into_iter().map(Some));
        if ids.is_empty() {
            let is_named =
                states.iter().all(|one| !has_header || Vocabulary::STATE.is_in(one.heading));
            is_sure &= !times.is_empty() && (rest.is_empty() || is_named);
            ids.extend(rest.iter().copied().filter(|column| column.holds_names).map(Some));
            let is_one_walk = has_header && times.first().is_some_and(|time| time.is_distinct());
            ids.extend((is_one_walk || ids.is_empty()).then_some(None));
        }
        let mut choices = whole_times(times);
        if choices.is_empty() {
            // Any column of numbers may give the order.
            is_sure &= rest.is_empty();
            let numbers = rest.iter().filter(|one| one.is_numeric && !ids.contains(&Some(one)));
            choices.extend([Vec::new()].into_iter().chain(numbers.map(|&one| vec![one])));
        }
        let mut readings = Vec::new();
        for state in states.into_iter().filter(|column| column.holds_names) {
            for time in &choices {
                readings.extend(ids.iter().map(|&id| Self { id, time: time.clone(), state }));
            }
        }
        readings.truncate(MOST_READINGS);
        is_sure &= readings.len() == 1;
        (readings, is_sure)
    }

    fn flags(&self, table: &Table) -> Flags {
        let time = self.time.iter().copied().map(Some).chain(self.time.is_empty().then_some(None));
        table.picking(&Vec::from_iter([self.id].into_iter().chain(time).chain([Some(self.state)])))
    }

    pub fn describe(&self) -> String {
        let id = self.id.map_or("one walk".into(), |one| format!("ID column {}", one.name()));
        let time = Vec::from_iter(self.time.iter().map(|column| column.name())).join(" and ");
        let time = if time.is_empty() { "in order".into() } else { format!("time {time}") };
        format!("{id}, {time}, state {}", self.state.name())
    }
}

/// Refuses a table without a layout that holds observed walks.
pub fn refuse_lookalike(table: &Table) -> Result<()> {
    let first = table.first();
    let texts = table.select(|column| column.is_text);
    let is_path = |cell: &&str| ARROWS.iter().any(|arrow| cell.contains(&format!(" {arrow} ")));
    if matches!(texts[..], [only] if only.cells.iter().any(is_path)) {
        let error = Error::input("this looks like a list of paths");
        return Err(error.offer(("layout", "paths"), "each row is a walk"));
    }
    let has_status = first.iter().any(|cell| Vocabulary::STATUS.has(cell));
    let is_square = table.has_rows(first.len() + 1) && texts.is_empty() && !has_status;
    let is_wide = !table.sample.is_complete && first.len() > 8;
    let is_pair = |pair: &[&str]| is_word(pair[0]) && comes_before(pair[0], pair[1]).is_some();
    if is_square || is_wide || first.windows(2).any(is_pair) {
        return Ok(());
    }
    let is_observer = |one: &Column| {
        is_subject(one.heading) && !one.is_distinct()
            || is_time(one.heading) && !one.is_text
            || one.holds_dates()
    };
    let (readings, is_sure) = Roles::readings(table);
    let fits = is_sure || readings.iter().any(|roles| roles.id.is_some() && !roles.time.is_empty());
    if fits && table.columns.iter().any(is_observer) { Err(is_log(table)) } else { Ok(()) }
}

/// Refuses the ends of an edge list if one of them holds the subjects or the times of a log.
pub fn refuse_as_ends(table: &Table, from: &Column, to: &Column) -> Result<()> {
    let observes = |one: &Column| {
        one.holds_dates() || is_subject(one.heading) || Vocabulary::TIME.has(one.heading)
    };
    let are_subjects = is_subject(from.first) && is_subject(to.first);
    let is_directed = comes_before(from.first, to.first).is_some();
    if are_subjects || is_directed || !observes(from) && !observes(to) {
        return Ok(());
    }
    // Among further columns, others may be the ends.
    let weight = table.select(|one| one != from && one != to && !one.is_index());
    if weight.len() > 1 || weight.iter().any(|column| column.is_text) {
        return Err(is_log(table));
    }
    let flags =
        Flags::from(("layout", "edges")).and([table.picking(&[&[from, to], &weight[..]].concat())]);
    Err(is_log(table).offer(flags, "each row is one transition"))
}

fn is_log(table: &Table) -> Error {
    let error = Error::input("this looks like a log, with one observed state a row");
    let (readings, is_sure) = Roles::readings(table);
    let advice = Advice::option("use {} with the columns ID,TIME,STATE", "layout").set_to("log");
    let error = error.advise(readings.is_empty().then_some(advice).as_slice());
    readings.iter().fold(error, |error, roles| {
        let columns = (!is_sure).then(|| roles.flags(table));
        error.offer(Flags::from(("layout", "log")).and(columns), roles.describe())
    })
}
