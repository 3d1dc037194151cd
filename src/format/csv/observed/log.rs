//! One observation in each row: who, when, and the state.

use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::counts::Counts;
use super::records::{Records, column, no_column};
use crate::error::{Error, Result, quoted};
use crate::format::csv::headings;
use crate::format::options::ReadOptions;
use crate::graph::NONE;

/// Sorts by subject and then by time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Observation {
    subject: u32,
    /// The bits of a double in their numeric order, and what that leaves out.
    time: (i64, i32),
    line: u32,
    /// `NONE` if it is missing.
    state: u32,
}

const TIME_WORDS: [&str; 9] =
    ["time", "date", "year", "month", "week", "day", "period", "step", "wave"];

pub(super) fn read(
    mut records: Records,
    options: &ReadOptions,
    counts: &mut Counts<'_>,
) -> Result<String> {
    if !records.next()? {
        return Err(Error::input("the file is empty"));
    }
    let first = records.row.clone();
    let is_plain = first.width() == 3
        && headings::is_of_observer(first.cell(0))
        && (first.cell(1) == "t"
            || TIME_WORDS.iter().any(|word| first.cell(1).to_lowercase().contains(word)));
    let names = match &options.columns[..] {
        [id, time, state] => [&**id, time, state],
        [] if is_plain => ["1", "2", "3"],
        _ => {
            return Err(Error::input("must give three columns of a log: ID,TIME,STATE")
                .of_option("columns"));
        }
    };
    // Lines above the header are titles.
    let [id, when, what] = loop {
        match names.map(|name| column(&records.row, name)) {
            [Some(id), Some(time), Some(state)] => break [id, time, state],
            _ if records.row.line < 80 && records.next()? => {}
            _ => {
                return Err(no_column(
                    &first,
                    names.iter().find(|name| column(&first, name).is_none()).unwrap_or(&""),
                ));
            }
        }
    };
    let header = records.row.clone();
    let has_header = time(header.cell(when)).is_none();
    let (mut all, mut subjects, mut last) = (Vec::new(), Subjects::default(), (String::new(), 0));
    let (mut is_first, mut has_dates) = (!has_header, None);
    while std::mem::take(&mut is_first) || records.next()? {
        let row = &records.row;
        let mut observe = || {
            let (name, cell) = (row.cell(id), row.cell(when));
            if name.is_empty() || (row.len() > header.len() && row.width() > header.len()) {
                return Err(Error::input(if name.is_empty() {
                    "the ID is missing"
                } else {
                    "this row has more cells than the first"
                }));
            }
            if name != last.0 {
                last.1 = subjects.number(name);
                name.clone_into(&mut last.0);
            }
            let (time, is_date) = time(cell).ok_or_else(|| {
                Error::input(format!(
                    "the time {} is neither a number nor an ISO date such as 2024-03-31",
                    quoted(cell)
                ))
            })?;
            if *has_dates.get_or_insert(is_date) != is_date {
                return Err(Error::input("the times are partly numbers and partly dates"));
            }
            let state = counts.state(row.cell(what))?;
            counts.first_gap = counts.first_gap.or(state.is_none().then_some(row.line));
            all.push(Observation {
                subject: last.1,
                time,
                line: row.line as u32,
                state: state.unwrap_or(NONE),
            });
            counts.triplets.charge(2 * size_of::<Observation>())
        };
        observe().map_err(|error| error.at_line(row.line))?;
    }
    all.par_sort_unstable();
    let is_tied = |a: &Observation, b: &Observation| (a.subject, a.time) == (b.subject, b.time);
    if let Some([a, b]) =
        all.windows(2).find(|pair| is_tied(&pair[0], &pair[1]) && pair[0].state != pair[1].state)
    {
        return Err(Error::input(format!(
            "this ID has another state at the same time on line {}, so their order is not known",
            a.line
        ))
        .at_line(b.line as usize));
    }
    let rows = all.len();
    all.dedup_by(|later, first| is_tied(first, later));
    counts.triplets.warnings.extend((all.len() < rows).then(|| {
        format!("rows that repeat another's ID, time and state are left out: {}", rows - all.len())
    }));
    for walk in all.chunk_by(|a, b| a.subject == b.subject) {
        counts.add(walk.iter().map(|seen| (seen.state != NONE).then_some(seen.state)), 1)?;
    }
    let [id, when, what] = [id, when, what]
        .map(|at| if has_header { quoted(header.cell(at)) } else { (at + 1).to_string() });
    Ok(format!("a log (ID column {id}, time {when}, state {what})"))
}

/// Numbers the IDs as they come.
#[derive(Default)]
struct Subjects {
    small: FxHashMap<u64, u32>,
    others: FxHashMap<Box<str>, u32>,
}

impl Subjects {
    fn number(&mut self, name: &str) -> u32 {
        let next = (self.small.len() + self.others.len()) as u32;
        match name.parse().ok().filter(|_| name.starts_with(|first| matches!(first, '1'..='9'))) {
            Some(number) => *self.small.entry(number).or_insert(next),
            None => self
                .others
                .get(name)
                .copied()
                .unwrap_or_else(|| *self.others.entry(name.into()).or_insert(next)),
        }
    }
}

/// The time in `cell`, and whether it is a date. One without an offset is taken as it stands.
#[inline]
fn time(cell: &str) -> Option<((i64, i32), bool)> {
    let ordered = |number: f64| {
        let bits = (number + 0.0).to_bits() as i64;
        if bits < 0 { bits ^ i64::MAX } else { bits }
    };
    if let Ok(whole) = cell.parse::<i64>() {
        return Some((
            (ordered(whole as f64), (i128::from(whole) - whole as f64 as i128) as i32),
            false,
        ));
    }
    if cell.as_bytes().get(4) != Some(&b'-') || !cell.as_bytes()[3].is_ascii_digit() {
        let number: f64 = cell.parse().or_else(|_| cell.replacen(',', ".", 1).parse()).ok()?;
        return number.is_finite().then(|| ((ordered(number), 0), false));
    }
    let month = (cell.len() == 7).then(|| format!("{cell}-01"));
    let pieces = Pieces::parse(month.as_deref().unwrap_or(cell)).ok()?;
    let instant = pieces
        .to_numeric_offset()
        .unwrap_or(Offset::UTC)
        .to_timestamp(pieces.date().to_datetime(pieces.time().unwrap_or_default()))
        .ok()?;
    Some(((ordered(instant.as_second() as f64), instant.subsec_nanosecond()), true))
}
