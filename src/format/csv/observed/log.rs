//! One observation in each row: who, when, and the state.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::counts::Counts;
use super::records::{column, no_column};
use super::time::{Time, ends_with_year, time};
use crate::error::{Error, Result, quoted};
use crate::format::csv::headings;
use crate::format::csv::row::Row;
use crate::format::csv::scan::{Reader, Span};
use crate::format::csv::states::Key;
use crate::format::csv::table::Table;
use crate::format::options::ReadOptions;
use crate::graph::NONE;

/// The length and the bytes of a short ID, so that most need no table; or the number of a long one.
type Subject = (u32, u64);

/// That of every row, if no column has IDs.
const SOLE_ID: &str = "walk";
const SHORT_ID: usize = 11;
/// The subjects are dealt into 2^this parts, which are sorted within the caches.
const PART_BITS: u32 = 9;

#[derive(Clone, Copy)]
struct Observation {
    /// The subject, the time, the line and the state, in the order of their significance.
    bits: (u128, u128),
}

impl Observation {
    #[inline(always)]
    fn new(subject: Subject, (time, rest): Time, line: u32, state: u32) -> Self {
        let (time, rest) = ((time ^ i64::MIN) as u64, (rest ^ i32::MIN) as u32);
        let join = |high: u32, middle: u64, low: u32| {
            u128::from(high) << 96 | u128::from(middle) << 32 | u128::from(low)
        };
        let rest = u64::from(rest) << 32 | u64::from(line);
        Self {
            bits: (join(subject.0, subject.1, (time >> 32) as u32), join(time as u32, rest, state)),
        }
    }

    fn subject(&self) -> u128 {
        self.bits.0 >> 32
    }

    fn is_tied(&self, other: &Self) -> bool {
        self.bits.0 == other.bits.0 && self.bits.1 >> 64 == other.bits.1 >> 64
    }

    fn line(&self) -> usize {
        (self.bits.1 >> 32) as u32 as usize
    }

    fn state(&self) -> Option<u32> {
        Some(self.bits.1 as u32).filter(|&state| state != NONE)
    }
}

const TIME_WORDS: [&str; 9] =
    ["time", "date", "year", "month", "week", "day", "period", "step", "wave"];

pub(super) fn read(
    mut table: Table,
    options: &ReadOptions,
    counts: &mut Counts<'_>,
) -> Result<String> {
    // R's header lacks a cell for the names of the rows.
    if let [header, rows @ ..] = table.head()
        && !rows.is_empty()
        && rows.iter().all(|row| row.width() == header.len() + 1)
        && rows.iter().zip(1..).all(|(row, number)| row.cell(0).parse() == Ok(number))
    {
        table.add_corner();
    }
    let first = table.head()[0].clone();
    let columns = columns(&first, &options.columns)?;
    let has_header = time(first.cell(columns.time)).is_none();
    let body = &table.head()[usize::from(has_header)..];
    if body.len() > 1 && body.iter().all(|row| ends_with_year(row.cell(columns.time))) {
        let cause = format!(
            "the time {} seems to end with its year, and would be out of order as a number; \
            write dates as 2024-03-31",
            quoted(body[0].cell(columns.time))
        );
        return Err(Error::input(cause).at_line(body[0].line));
    }
    if has_header {
        table.skip_header();
    }
    let mut log = Log {
        counts,
        columns,
        width: first.len(),
        parts: vec![Vec::new(); 1 << PART_BITS],
        long_ids: FxHashMap::default(),
        last_long: Default::default(),
        has_dates: None,
    };
    table.each_line(
        [columns.id, Some(columns.time), Some(columns.state), None],
        log.width,
        &mut log,
    )?;
    log.count()?;
    let name = |at: usize| if has_header { quoted(first.cell(at)) } else { (at + 1).to_string() };
    let id = columns.id.map_or("one walk".to_owned(), |at| format!("ID column {}", name(at)));
    let from = if first.line > 1 { format!(" from line {} on", first.line) } else { String::new() };
    Ok(format!("a log{from} ({id}, time {}, state {})", name(columns.time), name(columns.state)))
}

#[derive(Clone, Copy)]
struct Columns {
    /// Without one, all rows are one walk.
    id: Option<usize>,
    time: usize,
    state: usize,
}

/// The columns that are `named`, or else those that a `header` leaves in no doubt.
fn columns(header: &Row, named: &[String]) -> Result<Columns> {
    let find = |name: &String| column(header, name).ok_or_else(|| no_column(header, name));
    let mut rest = Vec::from_iter(usize::from(header.cell(0).is_empty())..header.width());
    let mut take = |is_wanted: &dyn Fn(&str) -> bool| {
        rest.iter().position(|&at| is_wanted(header.cell(at))).map(|place| rest.remove(place))
    };
    let id = take(&headings::is_identifier);
    let time = take(&|cell| {
        cell == "t" || TIME_WORDS.iter().any(|word| cell.to_lowercase().contains(word))
    });
    // Without an ID, any other column may be that.
    if let Some(state) = headings::find(header, "state status").filter(|_| id.is_some()) {
        rest.retain(|&at| at == state);
    }
    Ok(match (named, time, &rest[..]) {
        ([id, time, state], ..) => {
            Columns { id: Some(find(id)?), time: find(time)?, state: find(state)? }
        }
        ([time, state], ..) if id.is_none() => {
            Columns { id, time: find(time)?, state: find(state)? }
        }
        ([], Some(time), &[state]) => Columns { id, time, state },
        _ => {
            let cause = "must give three columns of a log: ID,TIME,STATE";
            return Err(Error::input(cause).of_option("columns"));
        }
    })
}

struct Log<'a, 'b> {
    counts: &'a mut Counts<'b>,
    columns: Columns,
    width: usize,
    parts: Vec<Vec<Observation>>,
    long_ids: FxHashMap<Box<str>, u64>,
    last_long: (String, u64),
    has_dates: Option<bool>,
}

impl Reader for Log<'_, '_> {
    type Parsed = (Option<Subject>, (Time, bool), Key);
    type Shared = ();

    fn parser(
        (): &mut (),
        [has_id, ..]: [bool; 4],
    ) -> impl FnMut(&[u8], &[Span; 4]) -> Option<Self::Parsed> {
        move |text, [id, when, what, _]| {
            let id = if has_id { &text[id.range()] } else { SOLE_ID.as_bytes() };
            let is_bare = |id: &str| !id.is_empty() && id.trim().len() == id.len();
            if !matches!(id, [b'!'..=b'~', .., b'!'..=b'~'])
                && !str::from_utf8(id).is_ok_and(is_bare)
            {
                return None;
            }
            let time = time(str::from_utf8(&text[when.range()]).ok()?)?;
            Some((short(id), time, Key::of(what.onward(text))))
        }
    }

    #[inline(always)]
    fn take(
        &mut self,
        text: &str,
        ([id, _, what, _], &(subject, time, key)): (&[Span; 4], &Self::Parsed),
        (): &mut (),
        line: usize,
    ) -> Result<bool> {
        let subject = subject.map_or_else(|| self.long(&text[id.range()]), Ok)?;
        let state = self.counts.keyed_state(key, &text[what.range()])?;
        self.observe(subject, time, state, line).map(|()| true)
    }

    fn read(&mut self, row: &Row) -> Result<()> {
        let id = self.columns.id.map_or(SOLE_ID, |at| row.cell(at));
        let (when, what) = (row.cell(self.columns.time), row.cell(self.columns.state));
        if id.is_empty() {
            return Err(Error::input("the ID is missing"));
        }
        if row.width() > self.width {
            return Err(Error::input("this row has more cells than the first"));
        }
        let time = time(when).ok_or_else(|| {
            Error::input(format!(
                "the time {} is neither a number nor an ISO date such as 2024-03-31",
                quoted(when)
            ))
        })?;
        let subject = short(id.as_bytes()).map_or_else(|| self.long(id), Ok)?;
        let state = self.counts.state(what)?;
        self.observe(subject, time, state, row.line)
    }
}

impl Log<'_, '_> {
    fn long(&mut self, id: &str) -> Result<Subject> {
        if id != self.last_long.0 {
            id.clone_into(&mut self.last_long.0);
            self.last_long.1 = self.long_ids.get(id).copied().unwrap_or(self.long_ids.len() as u64);
            if self.last_long.1 == self.long_ids.len() as u64 {
                self.long_ids.insert(id.into(), self.last_long.1);
                self.counts.triplets.charge(80 + id.len())?;
            }
        }
        Ok((0, self.last_long.1))
    }

    #[inline(always)]
    fn observe(
        &mut self,
        subject: Subject,
        (time, is_date): (Time, bool),
        state: Option<u32>,
        line: usize,
    ) -> Result<()> {
        if *self.has_dates.get_or_insert(is_date) != is_date {
            return Err(Error::input("the times are partly numbers and partly dates"));
        }
        if state.is_none() {
            self.counts.first_gap.get_or_insert(line);
        }
        let hash = (subject.1 ^ u64::from(subject.0)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let seen = Observation::new(subject, time, line as u32, state.unwrap_or(NONE));
        self.parts[(hash >> (64 - PART_BITS)) as usize].push(seen);
        self.counts.triplets.charge(2 * size_of::<Observation>())
    }

    /// Puts each subject's observations in order, and counts that walk.
    fn count(mut self) -> Result<()> {
        let sort = |part: &mut Vec<Observation>| {
            part.par_sort_unstable_by_key(|seen| seen.bits);
            let pairs = part.iter().zip(part.iter().skip(1));
            let clashes = pairs.filter(|(a, b)| a.is_tied(b) && a.state() != b.state());
            let clash = clashes.map(|(a, b)| (b.line(), a.line())).min();
            let rows = part.len();
            part.dedup_by(|later, first| first.is_tied(later));
            (clash, rows - part.len())
        };
        let (clashes, repeats): (Vec<_>, Vec<_>) = self.parts.par_iter_mut().map(sort).unzip();
        if let Some((line, other)) = clashes.into_iter().flatten().min() {
            let subject = if self.columns.id.is_some() { "this ID" } else { "the only walk" };
            return Err(Error::input(format!(
                "{subject} has another state at the same time on line {other}, so their order is not known"
            ))
            .at_line(line));
        }
        let repeats: usize = repeats.into_iter().sum();
        self.counts.triplets.warnings.extend((repeats > 0).then(|| {
            format!("rows that repeat another's ID, time and state are left out: {repeats}")
        }));
        // The start is the first state of the subject that the file has first.
        let mut start = (usize::MAX, None);
        for walk in
            self.parts.iter().flat_map(|part| part.chunk_by(|a, b| a.subject() == b.subject()))
        {
            self.counts.add(walk.iter().map(Observation::state), 1)?;
            if let Some(first) = walk.iter().find_map(Observation::state) {
                let line = walk.iter().map(Observation::line).fold(usize::MAX, usize::min);
                start = start.min((line, Some(first)));
            }
        }
        self.counts.first = start.1;
        Ok(())
    }
}

#[inline(always)]
fn short(id: &[u8]) -> Option<Subject> {
    (id.len() <= SHORT_ID).then(|| {
        let bits = id.iter().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        ((bits >> 64) as u32 | (id.len() as u32) << 24, bits as u64)
    })
}
