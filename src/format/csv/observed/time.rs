//! When an observation was made.

use std::sync::OnceLock;

use jiff::SignedDuration;
use jiff::civil::DateTime;

use super::codes::{self, Code};
use super::span::{SECOND, Span, UNIT, ticks_in};
use crate::error::{Error, Result, quoted};
use crate::format::csv::amounts::DecimalMark;
use crate::format::csv::column::Column;
use crate::format::csv::dates::{self, DateOrder};
use crate::format::csv::headings::{Vocabulary, plain};
use crate::format::csv::marks::Marks;
use crate::format::csv::table::Table;
use crate::format::csv::values;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
/// The low bits of a date hold its offset in seconds plus half their range, or 0 if it has none.
const OFFSET_BITS: u32 = 20;
/// The counts that begin again, and after how many. A year may have two digits.
const PERIODS: [(Vocabulary, i128); 6] = [
    (Vocabulary("quarter qtr q"), 4),
    (Vocabulary("month monat period m"), 12),
    (Vocabulary("hour"), 24),
    (Vocabulary("day"), 31),
    (Vocabulary("week woche kw w"), 52),
    (Vocabulary("year jahr yr fy"), 100),
];

/// A number in ticks; or a date, as the ticks from the start of 1970 in UTC and then its offset.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Time(i128);

impl Time {
    fn of_date((civil, offset): (DateTime, Option<jiff::tz::Offset>)) -> Self {
        let seconds = offset.map(|offset| i128::from(offset.seconds()));
        let instant = ticks_of(civil) - seconds.unwrap_or(0) * SECOND;
        let bits = seconds.map_or(0, |seconds| seconds + (1 << (OFFSET_BITS - 1)));
        Self(instant << OFFSET_BITS | bits)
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
    Coded(Code),
}

#[derive(Default)]
pub(super) struct Clock {
    pub form: Form,
    /// Set once the user or some date has settled it.
    order: OnceLock<DateOrder>,
    decimal: Option<DecimalMark>,
    /// Whether the times are those of a day. They may pass midnight, so only the file can give their order.
    pub is_daytime: bool,
    /// What plain numbers count, if that is known.
    pub unit: Option<Span>,
    /// After how many they may begin again, as months do after 12.
    period: Option<i128>,
    /// What stands before each number, such as "week".
    word: String,
    /// The sign with which they count into the past, as "days ago" do, or 0.
    past: i128,
}

impl Clock {
    /// The clock that the first rows of a `table` show in its `columns` of times.
    pub fn of(table: &Table, columns: &[&Column]) -> Result<Self> {
        let heading = Vec::from_iter(columns.iter().map(|column| column.heading)).join(" ");
        let joined =
            |row: usize| Vec::from_iter(columns.iter().map(|one| one.data()[row])).join(" ");
        let times = Vec::from_iter((0..columns[0].data().len()).map(joined));
        let cells = &Vec::from_iter(times.iter().map(String::as_str))[..];
        let (words, numbers): (Vec<_>, Vec<_>) = cells.iter().map(|cell| split_word(cell)).unzip();
        let word = words.into_iter().find(|word| !word.is_empty()).unwrap_or_default();
        let period = PERIODS.iter().find(|period| period.0.is_in(&format!("{heading} {word}")));
        let mut clock = Self {
            form: Form::Numbers,
            order: table.options.dates.map(OnceLock::from).unwrap_or_default(),
            decimal: Marks::new(table, cells.iter()).decimal,
            is_daytime: cells.iter().all(|cell| is_daytime(cell)),
            unit: unit_of(&heading, cells[0]),
            period: period.map(|period| period.1),
            word: if dates::is_name(word) { String::new() } else { word.to_owned() },
            past: 0,
        };
        if Vocabulary("ago before").is_in(&heading) {
            let has =
                |sign| cells.iter().any(|cell| clock.number(cell).map(i128::signum) == Some(sign));
            if has(1) && has(-1) {
                let cause = format!("either sign may mean the past under {}", quoted(&heading));
                return Err(
                    Error::input(cause).hint("let the times count up, under a heading such as day")
                );
            }
            clock.past = if has(-1) { -1 } else { 1 };
        }
        if let Some(code) = Code::of(cells, &heading) {
            clock.form = Form::Coded(code);
            return Ok(clock);
        } else if clock.number(cells[0]).is_none()
            || dates::read(cells[0], DateOrder::Dmy).is_some()
        {
            clock.form = Form::Dates;
        }
        let is_coded = clock.form == Form::Numbers
            && codes::may_be_coded(&numbers, &heading, table.sample.is_complete);
        if is_coded || codes::may_lack_years(cells) {
            let time = quoted(cells[0]);
            let cause =
                format!("the time {time} seems to be a date, and may be read in several ways");
            return Err(Error::input(cause).hint("write it as 2024-03-31, 2024-03 or 14:30"));
        } else if table.options.dates.is_none() && codes::may_begin_with_year(cells) {
            return Err(unknown_order(cells[0]).offer(("dates", "ymd"), "year, month, day"));
        }
        Ok(clock)
    }

    /// The time by which observations are put in order and told apart.
    #[inline(always)]
    pub fn ticks(&self, time: Time) -> i128 {
        if self.form == Form::Numbers { time.0 } else { time.0 >> OFFSET_BITS }
    }

    /// Whether the ticks `late` may follow `early`, across the end of a period.
    pub fn wraps(&self, early: i128, late: i128) -> bool {
        let period = self.period.filter(|_| self.form == Form::Numbers).map(|period| period * UNIT);
        period.is_some_and(|period| early <= period + UNIT && late + period - early <= period / 4)
    }

    /// The time in a `cell`, unless it has none or that hangs on an order which is not yet known.
    #[inline]
    pub fn read(&self, cell: &str) -> Option<Time> {
        match (self.form, self.order.get()) {
            (Form::Numbers, _) => self
                .number(cell)
                .filter(|ticks| ticks.signum() * self.past >= 0)
                .map(|ticks| Time(if self.past > 0 { -ticks } else { ticks })),
            (Form::Coded(code), _) => Some(Time::of_date((code.read(cell)?, None))),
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
        let (word, digits) = split_word(cell);
        (word.is_empty() || word.eq_ignore_ascii_case(&self.word)).then_some(())?;
        ticks_in(digits, self.decimal)
    }
}

/// The word that begins a `cell`, and the rest.
fn split_word(cell: &str) -> (&str, &str) {
    let is_gap = |mark| matches!(mark, ' ' | '_');
    let rest = cell.trim_start_matches(|letter: char| letter.is_alphabetic() || is_gap(letter));
    (cell[..cell.len() - rest.len()].trim_end_matches(is_gap), rest)
}

pub(super) fn is_daytime(cell: &str) -> bool {
    cell.get(1..3).is_some_and(|start| start.contains(':'))
}

/// What numbers such as the `first` count under this `heading`: its unit, or the seconds since 1970.
fn unit_of(heading: &str, first: &str) -> Option<Span> {
    Span::unit(&plain(heading)).or_else(|| match values::number(first)? {
        5e8..4e9 => Some(Span::Fixed(SECOND)),
        5e11..4e12 => Some(Span::Fixed(SECOND / 1000)),
        _ => None,
    })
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
            _ if clock.past != 0 && clock.number(cell).is_some() => {
                "has another sign than the first times, so either may mean the past"
            }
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
