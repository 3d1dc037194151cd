//! Dates that look like numbers, or like other dates.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};

use crate::format::csv::dates::{self, DateOrder};
use crate::format::csv::headings::Vocabulary;
use crate::format::csv::values;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Code {
    /// `20240331`, with any time as in `20240331143000`; or for a month `202403`, `2024.03` or `3.2024`.
    Digits,
    /// A year and then the number of a week or a quarter, by its letter: `202413`, `2024.1`.
    Period(char),
    /// Two years, as in `2009-10`.
    Season,
    /// The days that a spreadsheet counts.
    Serial,
}

impl Code {
    /// The one that all the first `cells` under this `heading` are in.
    pub fn of(cells: &[&str], heading: &str) -> Option<Self> {
        let is_quarter = |cell: &&str| cell.len() == 6 && cell.contains('.');
        let is_dated = Vocabulary::DATE.is_in(heading);
        let are_quarters = is_dated && cells.iter().all(is_quarter);
        let codes = [
            (Self::Period('W'), Vocabulary::WEEK.is_in(heading)),
            (Self::Period('Q'), Vocabulary::QUARTER.is_in(heading) || are_quarters),
            (Self::Season, cells.iter().any(|cell| *cell != cells[0])),
            (Self::Digits, true),
            (
                Self::Period('W'),
                cells.iter().all(|cell| cell.len() == 6 && !cell.contains(['.', ' '])),
            ),
            (Self::Serial, is_dated),
        ];
        let fits = |code: &Self| cells.iter().all(|cell| code.read(cell).is_some());
        codes.into_iter().filter(|code| code.1).map(|code| code.0).find(fits)
    }

    pub fn read(self, cell: &str) -> Option<DateTime> {
        let after_year =
            || cell.split_at_checked(4).and_then(|(start, rest)| Some((year(start)?, rest)));
        match self {
            Self::Digits => in_digits(cell),
            Self::Period(letter) => {
                let (year, rest) = after_year()?;
                let number: u8 = rest.trim_start_matches(['-', '.', '/', ' ']).parse().ok()?;
                Some(dates::read(&format!("{year}{letter}{number}"), DateOrder::Ymd)?.0)
            }
            Self::Season => {
                let (year, rest) = after_year()?;
                let next = rest.strip_prefix(['-', '/', '–'])?.parse().ok()?;
                let is_next = [year + 1, (year + 1) % 100].contains(&next);
                is_next.then(|| Date::constant(year, 1, 1).into())
            }
            Self::Serial => {
                // A day's fraction is good to about a millisecond.
                let days = values::number(cell).filter(|days| (2e4..8e4).contains(days))?;
                let elapsed = SignedDuration::from_millis((days * 86_400e3).round() as i64);
                Some(DateTime::from(Date::constant(1899, 12, 30)).saturating_add(elapsed))
            }
        }
    }
}

fn year(text: &str) -> Option<i16> {
    text.parse().ok().filter(|year| text.len() == 4 && (1900..2100).contains(year))
}

fn in_digits(cell: &str) -> Option<DateTime> {
    let cell = cell.strip_suffix(".0").filter(|digits| digits.len() > 5).unwrap_or(cell);
    let (year_text, month, rest) = match cell.split_once('.') {
        Some((year, month)) if month.len() == 2 => (year, month, ""),
        Some((month, year)) => (year, month, ""),
        None => (cell.get(..4)?, cell.get(4..6)?, cell.get(6..)?),
    };
    // The day, hour, minute and second, as far as they are given.
    let part = |at: usize, default| {
        rest.get(2 * at..2 * at + 2).map_or(Some(default), |part| part.parse().ok())
    };
    let date = Date::new(year(year_text)?, month.parse().ok()?, part(0, 1)?).ok()?;
    let time = jiff::civil::Time::new(part(1, 0)?, part(2, 0)?, part(3, 0)?, 0).ok()?;
    matches!(rest.len(), 0 | 2 | 6 | 8).then(|| date.to_datetime(time))
}

/// Whether the first `cells` under this `heading` are numbers that stand for dates or times of day in no
/// known way, so that their order or their distances would be wrong.
pub(super) fn may_be_coded(cells: &[&str], heading: &str, are_all: bool) -> bool {
    let all = |test: &dyn Fn(&str) -> bool| cells.iter().all(|cell| test(cell));
    let is_within = |text: Option<&str>, most: u8| {
        text.and_then(|text| text.parse().ok()).is_some_and(|number: u8| number <= most)
    };
    // `2023.9` comes before `2023.10`.
    let is_month = |cell: &str| {
        cell.split_once('.').is_some_and(|(start, month)| {
            year(start).is_some() && month != "0" && is_within(Some(month), 12)
        })
    };
    let are_short = are_all && all(&|cell| cell.len() == 6);
    // `31012024` and `112023`.
    let ends_with_year = |cell: &str| {
        let (start, end) = cell.split_at_checked(cell.len().saturating_sub(4)).unwrap_or_default();
        (1..=4).contains(&start.len())
            && year(end).is_some()
            && is_within(start.get(start.len().saturating_sub(2)..), 31)
    };
    // `240131` and `28.01`.
    let is_short_date = |cell: &str| {
        cell.len() == 6 && !cell.contains('.') || cell.len() == 5 && cell.get(2..3) == Some(".")
    };
    // `0850`.
    let is_daytime = |cell: &str| {
        cell.len() == 4
            && cell > "0100"
            && is_within(cell.get(..2), 24)
            && is_within(cell.get(2..), 59)
    };
    // `99` comes before `01`, and the visit `1.9` before `1.10`.
    let any = |test: &dyn Fn(&str) -> bool| cells.iter().any(|cell| test(cell));
    let has_tens = |tens: &[char]| any(&|cell| cell.starts_with(tens));
    let are_short_years = all(&|cell| cell.len() == 2)
        && has_tens(&['0'])
        && has_tens(&['9'])
        && !has_tens(&['4', '5', '6']);
    let are_versions = any(&|cell| cell.ends_with(".9")) && any(&|cell| cell.ends_with(".10"));
    all(&is_month) && !are_short
        || are_short_years
        || are_versions
        || all(&|cell| cell.contains('/'))
        || all(&ends_with_year) && cells.iter().any(|cell| *cell != cells[0])
        || all(&is_short_date) && Vocabulary::DATE.is_in(heading)
        || all(&is_daytime) && cells.iter().any(|cell| cell.starts_with('0'))
}

/// Whether the year may come first in these `cells`: as in `24-03-31`, or where the first number stays and
/// the others move.
pub(super) fn may_begin_with_year(cells: &[&str]) -> bool {
    let differs = |cell: &&str| {
        let ymd = dates::read(cell, DateOrder::Ymd);
        ymd.is_some() && ymd != dates::read(cell, DateOrder::Dmy)
    };
    let begin_alike = |len| cells.iter().all(|cell| cell.get(..len) == cells[0].get(..len));
    let stays = cells[0].get(..2) > Some("12") && begin_alike(2) && !begin_alike(5);
    (cells[0].get(2..3) == Some("-") || stays) && cells.iter().all(differs)
}

/// Whether `cells` such as `Jan-05` may give days, and not years. Those of months have few years.
pub(super) fn may_lack_years(cells: &[&str]) -> bool {
    let number = |cell: &&str| {
        cell.split_once('-').filter(|(month, _)| dates::is_name(month))?.1.parse::<u8>().ok()
    };
    let numbers: Option<Vec<_>> = cells.iter().map(number).collect();
    let mut numbers = numbers.unwrap_or_default();
    numbers.sort_unstable();
    numbers.last() <= Some(&31) && numbers.windows(2).any(|pair| pair[1] > pair[0] + 1)
}
