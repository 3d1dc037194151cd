//! One observation in each row: who, when, and the state.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::counts::GAPS;
use super::dates::DateOrder;
use super::fit::{Observation, Walks};
use super::roles::Roles;
use super::time::{Clock, Form, Time, unknown_order};
use crate::advice::{Advice, Flags};
use crate::chain::Triplets;
use crate::error::{Error, Result, quoted};
use crate::format::ReadOptions;
use crate::format::csv::scan::{Row, Rows};
use crate::format::csv::states::{Key, States};
use crate::format::csv::stream::Stream;
use crate::format::csv::table::Table;
use crate::format::csv::values::is_blank;

/// The length and the bytes of a short ID, so that most need no table; or 0 and the number of a long one.
type Subject = (u32, u64);

const SHORT_ID: usize = 11;
/// The subjects are dealt into 2^this parts, which are sorted within the caches.
const PART_BITS: u32 = 9;

struct Log<'a, 'b> {
    /// Where the file has the roles.
    roles: Roles,
    width: usize,
    clock: &'a Clock,
    states: States<'a>,
    parts: Vec<Vec<Observation>>,
    long_ids: FxHashMap<Box<str>, u64>,
    last_long: (String, u64),
    /// Until the order of day and month is known: the first date that hangs on it with its line, and for each
    /// such observation its part, its index and its time if the month comes first.
    unordered: Option<(String, usize)>,
    alternatives: Vec<(usize, usize, Time)>,
    /// Whether the dates have offsets from UTC.
    is_zoned: Option<bool>,
    triplets: &'b mut Triplets,
}

pub(super) fn read(
    stream: Stream,
    mut table: Table,
    options: &ReadOptions,
    triplets: &mut Triplets,
) -> Result<String> {
    let line = table.line();
    let roles = Roles::choose(&mut table, &options.columns).map_err(|error| error.at_line(line))?;
    let is_new = |at: usize| table.column(at).all(|cell| cell != table.first()[at]);
    if table.header_rows == 0
        && roles.time.is_none()
        && roles.id.is_none_or(is_new)
        && is_new(roles.state)
        && !options.keeps(table.first()[roles.state])
    {
        return Err(Error::input("this line may be a header or an observation")
            .advise(&[Advice::option("if it is a header, give its words to {}", "columns")])
            .offer(Flags::with("keep", table.first()[roles.state]), "it is an observation")
            .at_line(line));
    }
    let first_line = table.start()?.1;
    let clock = roles
        .time
        .map_or_else(|| Ok(Clock::default()), |at| Clock::of(&table, at, options))
        .map_err(|error| error.at_line(first_line))?;
    let source = |at: usize| table.sources[at];
    let sources = Roles {
        id: roles.id.map(source),
        time: roles.time.map(source),
        state: source(roles.state),
    };
    let mut log = Log {
        roles: sources,
        width: table.file_width,
        clock: &clock,
        states: States::new(options),
        parts: vec![Vec::new(); 1 << PART_BITS],
        long_ids: FxHashMap::default(),
        last_long: Default::default(),
        unordered: None,
        alternatives: Vec::new(),
        is_zoned: None,
        triplets,
    };
    log.states.gaps = GAPS;
    let parse = |rows: &Rows, parsed: &mut Vec<_>| {
        parsed.clear();
        parsed.extend(rows.iter().map(|row| {
            let subject = sources.id.map_or(Some((0, 0)), |at| short(row.cell(at)));
            let time = sources.time.map_or(Some(Time::default()), |at| clock.read(row.cell(at)));
            (subject, time, Key::of(row.padded(sources.state)))
        }));
    };
    stream.read(&table, parse, |rows, parsed| {
        rows.iter().zip(&*parsed).try_for_each(|(row, &parsed)| {
            log.observe(row, parsed).map_err(|error| error.at_line(row.line))
        })?;
        log.triplets.charge(2 * size_of::<Observation>() * parsed.len())
    })?;
    log.settle_dates()?;

    // Times of day may pass midnight, so only the file can give their order.
    let is_daytime = roles.time.is_some_and(|at| {
        table.column(at).all(|cell| cell.get(1..3).is_some_and(|start| start.contains(':')))
    });
    let Log { mut parts, states, long_ids, .. } = log;
    let disorder = parts.par_iter_mut().filter_map(|part| sort(part, &clock, is_daytime)).min();
    let name = |subject: Subject| match (roles.id, long_ids.iter().find(|id| (0, *id.1) == subject))
    {
        (None, _) => "the walk".to_owned(),
        (_, Some((id, _))) => format!("the ID {}", quoted(id)),
        _ => format!("the ID {}", quoted(&unpacked(subject))),
    };
    if let Some(subject) = disorder {
        let cause = if is_daytime {
            "has times of day that go back, and no dates"
        } else {
            "runs backwards in the file, so the order of its states at one time is not known"
        };
        return Err(Error::input(format!("{} {cause}", name(subject)))
            .advise(&[Advice::plain("give full times, or put the rows in the order of time")]));
    }
    let walks =
        Walks { parts: &parts, clock: &clock, has_times: roles.time.is_some(), name: &name };
    Ok(format!("a log ({}), {}", roles.describe(&table), walks.fit(states, options, triplets)?))
}

impl Log<'_, '_> {
    #[inline(always)]
    fn observe(
        &mut self,
        row: Row,
        (subject, time, key): (Option<Subject>, Option<Time>, Key),
    ) -> Result<()> {
        if row.len() > self.width && row.width() > self.width {
            return Err(Error::input("this row has more cells than the first"));
        }
        let cell = |column: Option<usize>| column.map_or("", |at| row.cell(at));
        let subject = subject.map_or_else(|| self.long(cell(self.roles.id)), Ok)?;
        let hash = (subject.1 ^ u64::from(subject.0)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let part = (hash >> (64 - PART_BITS)) as usize;
        let time = time.map_or_else(|| self.date(cell(self.roles.time), part, row.line), Ok)?;
        if self.clock.form == Form::Dates
            && *self.is_zoned.get_or_insert(time.offset().is_some()) != time.offset().is_some()
        {
            return Err(Error::input("some times have a time zone and some have none"));
        }
        let column = self.roles.state;
        let state = self.states.keyed(key, || row.cell(column), self.triplets)?;
        self.parts[part].push(Observation::new(subject, time, state));
        Ok(())
    }

    fn long(&mut self, id: &str) -> Result<Subject> {
        if is_blank(id) {
            return Err(Error::input("the ID is missing"));
        }
        if id != self.last_long.0 {
            id.clone_into(&mut self.last_long.0);
            self.last_long.1 = self.long_ids.get(id).copied().unwrap_or(self.long_ids.len() as u64);
            if self.last_long.1 == self.long_ids.len() as u64 {
                self.long_ids.insert(id.into(), self.last_long.1);
                self.triplets.charge(80 + id.len())?;
            }
        }
        Ok((0, self.last_long.1))
    }

    /// The time of the next observation in a `part`, whose `cell` hangs on the order of day and month, or settles it.
    #[cold]
    fn date(&mut self, cell: &str, part: usize, line: usize) -> Result<Time> {
        let readings = [DateOrder::Dmy, DateOrder::Mdy].map(|order| self.clock.date(cell, order));
        match (self.clock.order.get(), readings) {
            (None, [Some(time), Some(other)]) => {
                self.unordered.get_or_insert_with(|| (cell.to_owned(), line));
                self.alternatives.push((part, self.parts[part].len(), other));
                return Ok(time);
            }
            (None, [Some(_), None]) => _ = self.clock.order.set(DateOrder::Dmy),
            (None, [None, Some(_)]) => _ = self.clock.order.set(DateOrder::Mdy),
            _ => {}
        }
        self.clock.read(cell).ok_or_else(|| {
            let cause = match readings {
                _ if cell.is_empty() => return Error::input("the time is missing"),
                [None, None] if self.clock.form == Form::Numbers => {
                    "is no number from 1e-7 to 1e19, as the first times are"
                }
                [None, None] => "is no date in a known form, such as 2024-03-31 14:30",
                _ => "has its day and month in another order than was given or seen before",
            };
            Error::input(format!("the time {} {cause}", quoted(cell)))
        })
    }

    /// By custom, the day comes first in a date with points.
    fn settle_dates(&mut self) -> Result<()> {
        match (self.clock.order.get(), &self.unordered) {
            (Some(DateOrder::Mdy), _) => self
                .alternatives
                .iter()
                .for_each(|&(part, index, time)| self.parts[part][index].time = time),
            (None, Some((cell, line)))
                if !cell.trim_start_matches(char::is_numeric).starts_with('.') =>
            {
                return Err(unknown_order(cell).at_line(*line));
            }
            _ => {}
        }
        Ok(())
    }
}

/// Puts the observations of each subject together, in the order of their times and then of the file. Gives a
/// subject for which that order is in doubt.
fn sort(part: &mut [Observation], clock: &Clock, must_be_in_order: bool) -> Option<Subject> {
    part.sort_by_key(Observation::subject);
    let ticks = |seen: &Observation| clock.ticks(seen.time);
    for walk in part
        .chunk_by_mut(|a, b| a.subject() == b.subject())
        .filter(|walk| !walk.is_sorted_by_key(ticks))
    {
        let is_tied = |pair: &[Observation]| {
            ticks(&pair[0]) == ticks(&pair[1]) && pair[0].state != pair[1].state
        };
        if must_be_in_order
            || walk.is_sorted_by(|a, b| ticks(a) >= ticks(b)) && walk.windows(2).any(is_tied)
        {
            return Some(walk[0].subject());
        }
        walk.sort_by_key(ticks);
    }
    None
}

#[inline(always)]
fn short(id: &str) -> Option<Subject> {
    // A column of whole numbers may have been saved as `1.0`.
    let id = id.strip_suffix(".0").unwrap_or(id);
    (id.len() <= SHORT_ID && !is_blank(id)).then(|| {
        let bits = id.bytes().fold(0, |bits, byte| bits << 8 | u128::from(byte));
        ((bits >> 64) as u32 | (id.len() as u32) << 24, bits as u64)
    })
}

fn unpacked((high, low): Subject) -> String {
    let bytes = (u128::from(high) << 64 | u128::from(low)).to_be_bytes();
    String::from_utf8_lossy(&bytes[16 - (high >> 24) as usize..]).into_owned()
}
