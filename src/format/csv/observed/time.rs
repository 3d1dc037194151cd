//! When an observation was made.

use std::sync::OnceLock;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};

use super::dates::{self, DateOrder};
use crate::advice::{Advice, Flags};
use crate::error::{Error, Result, quoted};
use crate::format::ReadOptions;
use crate::format::csv::headings::Vocabulary;
use crate::format::csv::table::Table;
use crate::format::csv::values::{self, DecimalMark, Marks};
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
    pub order: OnceLock<DateOrder>,
    decimal: Option<DecimalMark>,
}

impl Clock {
    /// The clock that the first rows show in a `column`.
    pub fn of(table: &Table, column: usize, options: &ReadOptions) -> Result<Self> {
        let cells = Vec::from_iter(table.rows[table.header_rows..].iter().map(|row| row[column]));
        let first = cells.first().copied().unwrap_or_default();
        let all =
            |test: &dyn Fn(&str) -> bool| !cells.is_empty() && cells.iter().all(|cell| test(cell));
        let decimal = Marks::new(options.decimal, cells.iter().copied()).decimal;
        let mut clock = Self {
            form: Form::Numbers,
            order: options.dates.map(OnceLock::from).unwrap_or_default(),
            decimal,
        };
        let is_serial = |cell: &str| (20_000.0..80_000.0).contains(&values::rough(cell));
        if all(&|cell| in_digits(cell).is_some()) {
            clock.form = Form::Digits;
        } else if Vocabulary::DATE.is_in(table.first()[column]) && all(&is_serial) {
            clock.form = Form::Serial;
        } else if clock.number(first).is_none() || dates::read(first, DateOrder::Dmy).is_some() {
            clock.form = Form::Dates;
        }

        let months = |cell: &str| {
            cell.split_once('.').filter(|(year, _)| is_year(year)).and_then(|(_, month)| {
                month
                    .parse::<u8>()
                    .ok()
                    .filter(|month| (1..=12).contains(month))
                    .map(|_| month.len())
            })
        };
        let may_be_months = all(&|cell| months(cell).is_some())
            && !(table.is_complete && all(&|cell| months(cell) == Some(1)));
        let ends_with_year = all(&|cell| {
            matches!(cell.len(), 7 | 8)
                && cell.get(cell.len() - 4..).is_some_and(is_year)
                && cell.parse::<u32>().is_ok_and(|digits| {
                    (1..=31).contains(&(digits / 10_000 % 100)) && digits < 32_000_000
                })
        });
        if clock.form == Form::Numbers && (may_be_months || ends_with_year && cells.len() > 1) {
            let cause = format!(
                "the time {} seems to be a date, and may be out of order as a number",
                quoted(first)
            );
            return Err(Error::input(cause)
                .advise(&[Advice::plain("write dates as 2024-03-31 or 2024-03")]));
        }
        // In `24-03-31` the year may come first, as it may where the first number stays and the last moves.
        let may_be_ymd = all(&|cell| {
            dates::read(cell, DateOrder::Ymd)
                .is_some_and(|ymd| Some(ymd) != dates::read(cell, DateOrder::Dmy))
        });
        if options.dates.is_none()
            && may_be_ymd
            && (first.get(2..3) == Some("-")
                || all(&|cell| cell.get(..2) == first.get(..2))
                    && first.get(..2) > Some("12")
                    && !all(&|cell| cell.get(..5) == first.get(..5)))
        {
            return Err(unknown_order(first).offer(Flags::with("dates", "ymd"), "year, month, day"));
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

    pub fn date(&self, cell: &str, order: DateOrder) -> Option<Time> {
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

pub(super) fn unknown_order(cell: &str) -> Error {
    Error::input(format!("no date shows the order of day and month in {}", quoted(cell)))
        .offer(Flags::with("dates", "dmy"), "day, month, year")
        .offer(Flags::with("dates", "mdy"), "month, day, year")
}
