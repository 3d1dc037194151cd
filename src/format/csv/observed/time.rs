//! When an observation was made.

use std::sync::OnceLock;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};

use super::dates::{self, DateOrder};
use crate::error::{Error, Result, quoted};
use crate::format::csv::amounts::{DecimalMark, Marks};
use crate::format::csv::column::Column;
use crate::format::csv::headings::Vocabulary;
use crate::format::csv::table::Table;
use crate::format::csv::values;
use crate::number::Rational;

/// The ticks in 1, for a time that is a number.
pub(super) const UNIT: i128 = 10_i128.pow(18);
/// The ticks in a second and in a day, for a date.
pub(super) const SECOND: i128 = 1_000_000_000;
pub(super) const DAY: i128 = 86_400 * SECOND;
const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
/// The low bits of a date hold its offset in seconds plus half their range, or 0 if it has none.
const OFFSET_BITS: u32 = 20;

/// A number in ticks; or a date, as the ticks from the start of 1970 in UTC and then its offset.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Time(i128);

impl Time {
    fn of_date((civil, offset): (DateTime, Option<jiff::tz::Offset>)) -> Self {
        let seconds = offset.map(|offset| i128::from(offset.seconds()));
        let instant = ticks_of(civil) - seconds.unwrap_or(0) * SECOND;
        Self(
            instant << OFFSET_BITS
                | seconds.map_or(0, |seconds| seconds + (1 << (OFFSET_BITS - 1))),
        )
    }

    /// The ticks by which the clock of a date was ahead of UTC, if it says.
    pub fn offset(self) -> Option<i128> {
        let bits = self.0 & ((1 << OFFSET_BITS) - 1);
        (bits > 0).then_some((bits - (1 << (OFFSET_BITS - 1))) * SECOND)
    }
}

pub(super) fn ticks_of(civil: DateTime) -> i128 {
    civil.duration_since(EPOCH).as_nanos()
}

pub(super) fn civil_at(ticks: i128) -> DateTime {
    EPOCH.saturating_add(SignedDuration::from_nanos_i128(ticks))
}

/// How a column writes its times.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Form {
    #[default]
    Numbers,
    Dates,
    /// Dates in digits alone: `20240331`, or for a month `202403`, `2024.03` or `3.2024`.
    Digits,
    /// The numbers by which a spreadsheet counts days.
    Serial,
}

#[derive(Default)]
pub(super) struct Clock {
    pub form: Form,
    /// Set once the user or some date has settled it.
    order: OnceLock<DateOrder>,
    decimal: Option<DecimalMark>,
    /// Whether the times are those of a day. They may pass midnight, so only the file can give their order.
    pub is_daytime: bool,
}

impl Clock {
    /// The clock that the first rows of a `table` show in a `column`.
    pub fn of(table: &Table, column: &Column) -> Result<Self> {
        let cells = column.data();
        let all = |test: &dyn Fn(&str) -> bool| cells.iter().all(|cell| test(cell));
        let mut clock = Self {
            form: Form::Numbers,
            order: table.options.dates.map(OnceLock::from).unwrap_or_default(),
            decimal: Marks::new(table, cells.iter()).decimal,
            is_daytime: all(&|cell| cell.get(1..3).is_some_and(|start| start.contains(':'))),
        };
        let is_serial =
            |cell: &str| values::number(cell).is_some_and(|days| (2e4..8e4).contains(&days));
        if all(&|cell| in_digits(cell).is_some()) {
            clock.form = Form::Digits;
        } else if Vocabulary::DATE.is_in(column.heading) && all(&is_serial) {
            clock.form = Form::Serial;
        } else if clock.number(cells[0]).is_none()
            || dates::read(cells[0], DateOrder::Dmy).is_some()
        {
            clock.form = Form::Dates;
        } else if may_be_dates(cells, table.sample.is_complete) {
            let time = quoted(cells[0]);
            let cause =
                format!("the time {time} seems to be a date, and may be out of order as a number");
            return Err(Error::input(cause).hint("write dates as 2024-03-31 or 2024-03"));
        }
        if table.options.dates.is_none() && may_begin_with_year(cells) {
            return Err(unknown_order(cells[0]).offer(("dates", "ymd"), "year, month, day"));
        }
        Ok(clock)
    }

    /// The time by which observations are put in order and told apart.
    #[inline(always)]
    pub fn ticks(&self, time: Time) -> i128 {
        if self.form == Form::Numbers { time.0 } else { time.0 >> OFFSET_BITS }
    }

    /// The time in a `cell`, unless it has none or that hangs on an order which is not yet known.
    #[inline]
    pub fn read(&self, cell: &str) -> Option<Time> {
        match (self.form, self.order.get()) {
            (Form::Numbers, _) => self.number(cell).map(Time),
            (Form::Digits, _) => Some(Time::of_date((in_digits(cell)?.into(), None))),
            (Form::Serial, _) => {
                // Day 25,569 is the first of 1970, and a day's fraction is good to about a millisecond.
                let days = self.number(cell)? as f64 / UNIT as f64 - 25_569.0;
                Some(Time(((days * 86_400e3).round() as i128 * (SECOND / 1000)) << OFFSET_BITS))
            }
            (Form::Dates, Some(&order)) => self.date(cell, order),
            (Form::Dates, None) => self.date(cell, DateOrder::Dmy).filter(|&time| {
                cell.as_bytes().get(4) == Some(&b'-')
                    || Some(time) == self.date(cell, DateOrder::Mdy)
            }),
        }
    }

    fn date(&self, cell: &str, order: DateOrder) -> Option<Time> {
        dates::read(cell, order).filter(|_| self.form == Form::Dates).map(Time::of_date)
    }

    /// The ticks of a number, which may follow a word such as "week".
    #[inline]
    fn number(&self, cell: &str) -> Option<i128> {
        if let Ok(whole) = cell.parse::<i64>() {
            return Some(i128::from(whole) * UNIT);
        }
        let digits = cell.trim_start_matches(|letter: char| {
            letter.is_alphabetic() || matches!(letter, ' ' | '_')
        });
        let word = &cell[..cell.len() - digits.len()];
        (word.is_empty() || Vocabulary::TIME.has(word)).then_some(())?;
        ticks_in(digits, self.decimal)
    }
}

/// A number in ticks, unless it is too large or too small for them.
#[inline]
pub(super) fn ticks_in(text: &str, decimal: Option<DecimalMark>) -> Option<i128> {
    if let Some((whole, part)) = text
        .split_once('.')
        .filter(|(_, part)| part.len() <= 18 && decimal != Some(DecimalMark::Comma))
        && let (Ok(whole), Ok(digits)) = (whole.parse::<u32>(), part.parse::<u64>())
    {
        return Some(
            i128::from(whole) * UNIT + i128::from(digits) * 10_i128.pow(18 - part.len() as u32),
        );
    }
    let number = values::parse(text, decimal).ok().filter(|number| number.to_f64().abs() < 1e19)?;
    let ticks = number.to_rational() * Rational::from(UNIT);
    (ticks.is_int() || number.to_f64().abs() > 1e-7).then(|| ticks.round().try_into().ok())?
}

fn is_year(text: &str) -> bool {
    text.len() == 4 && text.parse().is_ok_and(|year: u16| (1900..2100).contains(&year))
}

/// Whether these numbers may be months such as `2023.9` and `2023.10`, or days such as `31012024`.
fn may_be_dates(cells: &[&str], are_all: bool) -> bool {
    let month = |cell: &&str| {
        let (_, month) = cell.split_once('.').filter(|(year, _)| is_year(year))?;
        month.parse::<u8>().ok().filter(|month| (1..=12).contains(month))
    };
    let months: Option<Vec<_>> = cells.iter().map(month).collect();
    let is_day = |cell: &&str| {
        let has_year =
            matches!(cell.len(), 7 | 8) && cell.get(cell.len() - 4..).is_some_and(is_year);
        let is_in_range =
            |digits: u32| (1..=31).contains(&(digits / 10_000 % 100)) && digits < 32_000_000;
        has_year && cell.parse().is_ok_and(is_in_range)
    };
    let have_one_digit = are_all && cells.iter().all(|cell| cell.len() == 6);
    months.is_some() && !have_one_digit || cells.len() > 1 && cells.iter().all(is_day)
}

/// In `24-03-31` the year may come first, as it may where the first number stays and the others move.
fn may_begin_with_year(cells: &[&str]) -> bool {
    let differs = |cell: &&str| {
        let ymd = dates::read(cell, DateOrder::Ymd);
        ymd.is_some() && ymd != dates::read(cell, DateOrder::Dmy)
    };
    let begin_alike = |len| cells.iter().all(|cell| cell.get(..len) == cells[0].get(..len));
    let stays = cells[0].get(..2) > Some("12") && begin_alike(2) && !begin_alike(5);
    (cells[0].get(2..3) == Some("-") || stays) && cells.iter().all(differs)
}

/// A date in the form [`Form::Digits`].
fn in_digits(cell: &str) -> Option<Date> {
    let cell = cell.strip_suffix(".0").filter(|digits| digits.len() > 5).unwrap_or(cell);
    let (year, month, day) = match cell.split_once('.') {
        Some((year, month)) if month.len() == 2 => (year, month, "1"),
        Some((month, year)) => (year, month, "1"),
        None if cell.len() == 6 => (cell.get(..4)?, cell.get(4..)?, "1"),
        None => (cell.get(..4)?, cell.get(4..6)?, cell.get(6..).filter(|day| day.len() == 2)?),
    };
    Date::new(
        Some(year).filter(|year| is_year(year))?.parse().ok()?,
        month.parse().ok()?,
        day.parse().ok()?,
    )
    .ok()
}

fn unknown_order(cell: &str) -> Error {
    Error::input(format!("no date shows the order of day and month in {}", quoted(cell)))
        .offer(("dates", "dmy"), "day, month, year")
        .offer(("dates", "mdy"), "month, day, year")
}

/// Where an observation is kept: its part, and its index there.
type Place = (usize, usize);

/// What the dates of a log have shown so far, in the order of the file.
pub(super) struct Calendar<'a> {
    clock: &'a Clock,
    /// The first date that hangs on the order of day and month, with its line.
    unordered: Option<(String, usize)>,
    /// The time of each such observation if the month comes first.
    alternatives: Vec<(Place, Time)>,
    /// Whether the dates have offsets from UTC.
    is_zoned: Option<bool>,
}

impl<'a> Calendar<'a> {
    pub fn new(clock: &'a Clock) -> Self {
        Self { clock, unordered: None, alternatives: Vec::new(), is_zoned: None }
    }

    /// The time in a `cell` that hangs on the order of day and month, or settles it.
    #[cold]
    pub fn read(&mut self, cell: &str, place: Place, line: usize) -> Result<Time> {
        let clock = self.clock;
        let readings = [DateOrder::Dmy, DateOrder::Mdy].map(|order| clock.date(cell, order));
        match (clock.order.get(), readings) {
            (None, [Some(time), Some(other)]) => {
                self.unordered.get_or_insert_with(|| (cell.to_owned(), line));
                self.alternatives.push((place, other));
                return Ok(time);
            }
            (None, [Some(_), None]) => _ = clock.order.set(DateOrder::Dmy),
            (None, [None, Some(_)]) => _ = clock.order.set(DateOrder::Mdy),
            _ => {}
        }
        let cause = match readings {
            _ if cell.is_empty() => "is missing",
            _ if clock.form == Form::Numbers => "is no number from 1e-7 to 1e19, as the first are",
            [None, None] => "is no date in a known form, such as 2024-03-31 14:30",
            _ => "has its day and month in another order than was given or seen before",
        };
        clock.read(cell).ok_or_else(|| Error::input(format!("the time {} {cause}", quoted(cell))))
    }

    #[inline(always)]
    pub fn require_like_zones(&mut self, time: Time) -> Result<()> {
        let is_zoned = self.clock.form == Form::Dates && time.offset().is_some();
        if *self.is_zoned.get_or_insert(is_zoned) != is_zoned {
            return Err(Error::input("some times have a time zone and some have none"));
        }
        Ok(())
    }

    /// The times that were read with the day first, wrongly. By custom, it does come first before a point.
    pub fn corrections(self) -> Result<Vec<(Place, Time)>> {
        let is_dotted = |cell: &str| cell.trim_start_matches(char::is_numeric).starts_with('.');
        match (self.clock.order.get(), self.unordered) {
            (Some(DateOrder::Mdy), _) => Ok(self.alternatives),
            (None, Some((cell, line))) if !is_dotted(&cell) => {
                Err(unknown_order(&cell).at_line(line))
            }
            _ => Ok(Vec::new()),
        }
    }
}
