//! Which columns of a log hold the subject, the time and the state.

use super::dates;
use crate::advice::{Advice, Flags};
use crate::error::{Error, Result};
use crate::format::csv::headings::{self, Vocabulary, is_subject};
use crate::format::csv::table::{Table, are_distinct};
use crate::format::csv::values::Kind;

#[derive(Clone, Copy)]
pub(super) struct Roles {
    /// Without one, all rows are one walk.
    pub id: Option<usize>,
    /// Without one, the rows are in order.
    pub time: Option<usize>,
    pub state: usize,
}

impl Roles {
    /// The columns that the user `names`, or else those that the table leaves in no doubt.
    pub fn choose(table: &mut Table, names: &[String]) -> Result<Self> {
        let mut given =
            table.given(&Vec::from_iter(names.iter().filter(|name| *name != "-")))?.into_iter();
        let given =
            Vec::from_iter(names.iter().map(|name| (name != "-").then(|| given.next()).flatten()));
        if has_headings(table) {
            table.header_rows = 1;
        }
        let (readings, is_sure) = Self::readings(table);
        match given[..] {
            [id, time, Some(state)] => Ok(Self { id, time, state }),
            [time, Some(state)]
                if readings.iter().all(|roles| roles.id.is_none())
                    || !table.first().iter().any(|heading| is_subject(heading)) =>
            {
                Ok(Self { id: None, time, state })
            }
            [] if is_sure => Ok(readings[0]),
            _ => {
                let error = Error::input("must give the columns of this log as ID,TIME,STATE, with - for one that it lacks").of_option("columns");
                Err(readings.iter().fold(error, |error, roles| {
                    error.offer(roles.flags(table), roles.describe(table))
                }))
            }
        }
    }

    /// The likely roles, and whether there is just one way that headings or custom bear out.
    fn readings(table: &Table) -> (Vec<Self>, bool) {
        let has_header = has_headings(table);
        let heading = |at: usize| if has_header { table.first()[at] } else { "" };
        let mut rest = Vec::from_iter(
            (0..table.width().min(64)).filter(|&at| !(has_header && table.is_index(at))),
        );
        let mut take = |is_wanted: &dyn Fn(usize) -> bool| {
            Vec::from_iter(rest.extract_if(.., |&mut at| is_wanted(at)))
        };
        let mut ids = take(&|at| is_subject(heading(at)));
        let is_numbered = |at: usize| {
            table.column(at).all(|cell| cell.ends_with(|last: char| last.is_ascii_digit()))
        };
        let mut times = take(&|at| {
            dates::fill(table, at)
                || Vocabulary::TIME.is_in(heading(at))
                    && (is_numbered(at) || Vocabulary::TIME.has(heading(at)))
        });
        let mut states = take(&|at| Vocabulary::STATUS.has(heading(at)));
        let mut is_sure =
            times.iter().all(|&at| dates::fill(table, at) || headings::is_time(heading(at)));
        // An ID that no row shares is that of the row.
        if ids.iter().any(|&at| !are_distinct(table.column(at))) {
            ids.retain(|&at| !are_distinct(table.column(at)));
        }
        // What no heading places is taken in the order of custom.
        if times.is_empty()
            && ids.len() + states.len() + rest.len() == 3
            && let Some(place) = rest.iter().position(|&at| at > 0 && !table.is_text(at))
        {
            times.push(rest.remove(place));
            is_sure &= !has_header && table.is_text(table.width() - 1);
        }
        if states.is_empty() {
            states = rest.split_off(usize::from(ids.is_empty() && rest.len() > 1));
        }
        let has_ties = times.first().is_none_or(|&at| !are_distinct(table.column(at)));
        let mut ids = Vec::from_iter(ids.into_iter().map(Some));
        if ids.is_empty() {
            is_sure &= !times.is_empty()
                && (rest.is_empty()
                    || states
                        .iter()
                        .all(|&at| !has_header || Vocabulary::STATE.is_in(heading(at))));
            ids.extend(rest.iter().copied().filter(|&at| table.holds_names(at)).map(Some));
            ids.extend((!has_ties && has_header || ids.is_empty()).then_some(None));
        }
        let times =
            if times.is_empty() { vec![None] } else { times.into_iter().map(Some).collect() };
        let mut readings = Vec::new();
        for &state in states.iter().filter(|&&at| table.holds_names(at)) {
            for &time in &times {
                readings.extend(ids.iter().map(|&id| Self { id, time, state }));
            }
        }
        readings.truncate(8);
        is_sure &= readings.len() == 1 && (readings[0].time.is_some() || rest.is_empty());
        (readings, is_sure)
    }

    fn flags(&self, table: &Table) -> Flags {
        table.picking([self.id, self.time, Some(self.state)])
    }

    pub fn describe(&self, table: &Table) -> String {
        let id =
            self.id.map_or("one walk".to_owned(), |at| format!("ID column {}", table.name(at)));
        let time = self
            .time
            .map_or("in the order of the file".to_owned(), |at| format!("time {}", table.name(at)));
        format!("{id}, {time}, state {}", table.name(self.state))
    }
}

/// Whether the first row has a word over numbers or dates, or a heading that logs have.
fn has_headings(table: &Table) -> bool {
    let is_heading = |(at, cell): (usize, &&str)| {
        let is_known = is_subject(cell) && !cell.contains(char::is_numeric)
            || Vocabulary::TIME.has(cell)
            || Vocabulary::STATE.has(cell);
        let is_word = Kind::of(cell) == Kind::Text
            && !cell.contains(':')
            && cell.chars().filter(char::is_ascii_digit).count() < 3;
        is_word
            && (!table.is_text(at)
                || dates::fill(table, at)
                || is_known && table.column(at).all(|below| below != *cell))
    };
    table.header_rows > 0 || table.first().iter().enumerate().take(64).any(is_heading)
}

/// Refuses a table without a layout that holds observed walks.
pub(in crate::format::csv) fn refuse_lookalike(table: &mut Table) -> Result<()> {
    let first = table.first();
    if table.rows.iter().flatten().any(|cell| cell.contains(" > "))
        && (0..table.width()).filter(|&at| table.is_text(at)).count() == 1
    {
        return Err(Error::input("this looks like a list of paths")
            .offer(Flags::with("layout", "paths"), "each row is a walk"));
    }
    let is_square = !table.is_complete && table.width() > 8
        || table.has_rows(table.width() + 1)
            && (0..table.width()).all(|at| !table.is_text(at))
            && !first.iter().any(|cell| Vocabulary::STATUS.has(cell));
    let has_observer = (0..table.width().min(64)).any(|at| {
        is_subject(first[at]) && !are_distinct(table.column(at))
            || headings::is_time(first[at]) && !table.is_text(at)
            || dates::fill(table, at)
    });
    let is_list = first.windows(2).any(|pair| {
        Kind::of(pair[0]) == Kind::Text && headings::comes_before(pair[0], pair[1]).is_some()
    });
    let (readings, is_sure) = Roles::readings(table);
    match has_observer
        && !is_square
        && !is_list
        && (is_sure || readings.iter().any(|roles| roles.id.and(roles.time).is_some()))
    {
        true => Err(is_log(table)),
        false => Ok(()),
    }
}

/// Refuses the `ends` of an edge list if one of them holds the subjects or the times of a log.
pub(in crate::format::csv) fn refuse_as_ends(table: &mut Table, ends: [usize; 2]) -> Result<()> {
    let observes = |at: usize| {
        dates::fill(table, at)
            || table.header_rows > 0
                && (is_subject(table.first()[at]) || Vocabulary::TIME.has(table.first()[at]))
    };
    let [from, to] = ends.map(|at| table.first()[at]);
    let are_alike =
        headings::comes_before(from, to).is_some() || is_subject(from) && is_subject(to);
    match ends.into_iter().any(observes) && !are_alike {
        true => Err(is_log(table).offer(
            Flags::with("layout", "edges").and([table.picking(ends)]),
            "each row is one transition",
        )),
        false => Ok(()),
    }
}

fn is_log(table: &mut Table) -> Error {
    table.header_rows = has_headings(table).into();
    let error = Error::input("this looks like a log, with one observed state a row");
    match Roles::readings(table) {
        (readings, true) => error.offer(Flags::with("layout", "log"), readings[0].describe(table)),
        (readings, _) if readings.is_empty() => {
            error.advise(&[
                Advice::option("use {} with the columns ID,TIME,STATE", "layout").set_to("log")
            ])
        }
        (readings, _) => readings.iter().fold(error, |error, roles| {
            error.offer(
                Flags::with("layout", "log").and([roles.flags(table)]),
                roles.describe(table),
            )
        }),
    }
}
