//! One observation in each row: who, when, and the state.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::counts::GAPS;
use super::fit::{Observation, Subject, Walks};
use super::order;
use super::roles::Roles;
use super::time::{Calendar, Clock, Time};
use crate::chain::Triplets;
use crate::error::{Error, Result, quoted};
use crate::format::ReadOptions;
use crate::format::csv::scan::{Row, Rows};
use crate::format::csv::states::{Key, States};
use crate::format::csv::stream::Stream;
use crate::format::csv::table::Table;
use crate::format::csv::values::is_blank;

/// An ID of up to so many bytes is its own [`Subject`], with its length; so most need no table.
const SHORT_ID: usize = 11;
/// The subjects are dealt into 2^this parts, which are sorted within the caches.
const PART_BITS: u32 = 9;

pub(super) fn read(stream: Stream, table: &Table, triplets: &mut Triplets) -> Result<String> {
    let roles = Roles::choose(table).map_err(|error| error.at_line(table.line()))?;
    let id = roles.id.map(|column| column.source);
    let state = roles.state.source;
    let times = Vec::from_iter(roles.time.iter().map(|column| column.source));
    let has_times = !times.is_empty();
    let first_line = table.start()?.line;
    let clock = has_times.then(|| Clock::of(table, &roles.time)).transpose();
    let clock = clock.map_err(|error| error.at_line(first_line))?.unwrap_or_default();
    let parse = |rows: &Rows, parsed: &mut Vec<_>| {
        parsed.clear();
        parsed.extend(rows.iter().map(|row| {
            let subject = id.map_or(Some(Subject::default()), |at| short(row.cell(at)));
            let when =
                if has_times { clock.read(&joined(row, &times)) } else { Some(Time::default()) };
            (subject, when, Key::of(row.padded(state)))
        }));
    };

    let mut states = States::new(table.options, GAPS);
    let mut long_ids = LongIds::default();
    let mut calendar = Calendar::new(&clock);
    let mut parts = vec![Vec::new(); 1 << PART_BITS];
    let mut observe = |row: Row, (subject, when, key): (Option<Subject>, Option<Time>, Key)| {
        table.require_width(row)?;
        let subject = subject
            .map_or_else(|| long_ids.subject(row.cell(id.unwrap_or(0)), table.options), Ok)?;
        let hash = (subject.1 ^ u64::from(subject.0)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let part = (hash >> (64 - PART_BITS)) as usize;
        let place = (part, parts[part].len());
        let when = when.map_or_else(|| calendar.read(&joined(row, &times), place, row.line), Ok)?;
        let state = states.keyed(key, || row.cell(state));
        parts[part].push(Observation { time: when, subject, state });
        calendar.require_like_zones(when)
    };
    stream.read(table, parse, |rows, parsed| {
        let mut rows = rows.iter().zip(&*parsed);
        rows.try_for_each(|(row, &parsed)| {
            observe(row, parsed).map_err(|error| error.at_line(row.line))
        })
    })?;
    for ((part, index), when) in calendar.corrections()? {
        parts[part][index].time = when;
    }

    let name = |subject| id.map_or("the walk".to_owned(), |_| long_ids.name(subject));
    order::sort(&mut parts, &clock, name)?;
    let walks = Walks { parts: &parts, clock: &clock, has_times, name: &name };
    if walks.first_gap().is_none() {
        roles.require_no_other_time(table).map_err(|error| error.at_line(table.line()))?;
    }
    Ok(format!("a log ({}), {}", roles.describe(), walks.fit(states, triplets)?))
}

/// The cells of a `row` in these `columns`, as one.
#[inline(always)]
fn joined<'a>(row: Row<'a>, columns: &[usize]) -> Cow<'a, str> {
    match columns {
        &[only] => row.cell(only).into(),
        _ => Vec::from_iter(columns.iter().map(|&at| row.cell(at))).join(" ").into(),
    }
}

#[inline(always)]
fn short(id: &str) -> Option<Subject> {
    // A column of whole numbers may have been saved as `1.0`.
    let id = id.strip_suffix(".0").unwrap_or(id);
    (id.len() <= SHORT_ID && !is_blank(id)).then(|| {
        let bits = id.bytes().fold(0, |bits, byte| bits << 8 | u128::from(byte));
        Subject((bits >> 64) as u32 | (id.len() as u32) << 24, bits as u64)
    })
}

/// The number of each ID that is not short.
#[derive(Default)]
struct LongIds {
    numbers: FxHashMap<Box<str>, u64>,
    /// The latest, which the next row is likely to repeat.
    last: (String, u64),
}

impl LongIds {
    fn subject(&mut self, id: &str, options: &ReadOptions) -> Result<Subject> {
        let Self { numbers, last: (last, number) } = self;
        if id.is_empty() {
            return Err(Error::input("the ID is missing"));
        } else if is_blank(id) && !options.keeps(id) {
            return Err(Error::input("the ID is missing").offer(("keep", id), "it is an ID"));
        } else if id != last {
            id.clone_into(last);
            let count = numbers.len() as u64;
            let known = numbers.get(id).copied();
            *number = known.unwrap_or_else(|| *numbers.entry(id.into()).or_insert(count));
        }
        Ok(Subject(0, *number))
    }

    /// Any subject in words.
    fn name(&self, Subject(high, low): Subject) -> String {
        let bytes = (u128::from(high) << 64 | u128::from(low)).to_be_bytes();
        let short = String::from_utf8_lossy(&bytes[16 - (high >> 24) as usize..]);
        let long = self.numbers.iter().find(|id| (0, *id.1) == (high, low));
        format!("the ID {}", quoted(long.map_or(&short, |id| id.0)))
    }
}
