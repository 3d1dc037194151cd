//! Dates as people and programs write them.

use std::str::FromStr;

use jiff::civil::{Date, DateTime, ISOWeekDate, Time, Weekday};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{ToSpan, ZonedDateTime};

use super::layout::named;
use super::values::is_whole;
use crate::error::{Error, Result};

/// The order of day, month and year in a date such as `6/7/16`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DateOrder {
    /// 6 July 2016.
    Dmy,
    /// 7 June 2016.
    Mdy,
    /// 16 July 2006.
    Ymd,
}

impl FromStr for DateOrder {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        named(name, &[("dmy", Self::Dmy), ("mdy", Self::Mdy), ("ymd", Self::Ymd)])
    }
}

const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
/// The names of time zones that have one meaning, by their hours east of Greenwich.
const ZONES: [(i8, &str); 10] = [
    (-8, "pst"),
    (-7, "pdt mst"),
    (-6, "mdt"),
    (-5, "est"),
    (-4, "edt"),
    (0, "z utc gmt wet"),
    (1, "west bst cet"),
    (2, "cest eet"),
    (3, "eest"),
    (9, "jst"),
];

/// The index of the one of `names` that `word` is, or shortens.
fn among(word: &str, names: &str) -> Option<usize> {
    let begins =
        |name: &str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    names.split(' ').position(begins).filter(|_| word.len() > 2)
}

/// The index of a `word` among the months or the days of the week, and how many those are.
pub(super) fn in_cycle(word: &str) -> Option<(i64, i64)> {
    let index = |names| among(word, names).map(|at| at as i64);
    index(MONTHS).zip(Some(12)).or(index(WEEKDAYS).zip(Some(7)))
}

/// Whether a `word` is a month or a day of the week.
pub(super) fn is_name(word: &str) -> bool {
    in_cycle(word).is_some()
}

/// Whether a `cell` holds a date that is no number.
pub(super) fn is_date(cell: &str) -> bool {
    let is_read = |order| read(cell, order).is_some();
    !is_whole(cell)
        && !cell.contains("days")
        && (is_read(DateOrder::Dmy) || is_read(DateOrder::Mdy))
}

/// Whether a `cell` is a month and a year, as `12/2022` is.
pub(super) fn is_month(cell: &str) -> bool {
    let date = read(cell, DateOrder::Dmy).filter(|_| cell.len() < 8 && cell.contains('/'));
    date.is_some_and(|date| (1900..2100).contains(&date.0.year()))
}

/// The date and time in a `cell`, and any offset from UTC. A time alone is taken on the first day of 1970.
pub(super) fn read(cell: &str, order: DateOrder) -> Option<(DateTime, Option<Offset>)> {
    read_usual(cell, order).or_else(|| read_usual(&respelled(cell)?, order))
}

/// A timestamp of Apache or Oracle in the usual form: without brackets, with a space before its time of
/// day and with colons within it.
fn respelled(cell: &str) -> Option<String> {
    let bracketed = cell.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let (day, time) = bracketed.unwrap_or(cell).split_once([' ', ':'])?;
    let is_dotted = matches!(time.as_bytes(), [_, _, b'.', _, _, b'.', ..]);
    let is_day = day.contains(['/', '-', '.']) && day.contains(char::is_numeric);
    let time = if is_dotted && is_day {
        time.replacen('.', ":", 2).replace(',', ".")
    } else {
        time.to_owned()
    };
    (is_day || bracketed.is_some() && !day.contains(char::is_numeric))
        .then(|| format!("{day} {time}"))
}

fn read_usual(cell: &str, order: DateOrder) -> Option<(DateTime, Option<Offset>)> {
    let may_be_iso = cell.as_bytes().get(4) == Some(&b'-');
    if let Some(Ok(pieces)) = may_be_iso.then(|| Pieces::parse(cell)) {
        let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        return match (pieces.offset(), pieces.time_zone_annotation()) {
            (None, Some(_)) => Some((civil, Some(cell.parse::<ZonedDateTime>().ok()?.offset()))),
            _ => Some((civil, pieces.to_numeric_offset())),
        };
    }
    let Some((start, rest)) = cell.split_once(':') else {
        return Some((date(cell, order)?.into(), None));
    };
    let mut day = start.trim_end_matches(|digit: char| digit.is_ascii_digit()).to_owned();
    let mut hour: u8 = start[day.len()..].parse().ok()?;
    let after = rest.trim_start_matches(|mark: char| mark.is_ascii_digit() || ":.".contains(mark));
    let minutes = &rest[..rest.len() - after.len()];
    let mut offset = None;
    let mut zone = None;
    for word in after.split([' ', '[', ']', ',']).filter(|word| !word.is_empty()) {
        let lower = word.to_ascii_lowercase().replace('.', "");
        if matches!(&*lower, "am" | "pm") && (1..=12).contains(&hour) {
            hour = hour % 12 + if lower == "pm" { 12 } else { 0 };
        } else if let Some(given) = offset_in(&lower) {
            offset = offset.or(Some(given));
        } else if word.contains('/') {
            zone = Some(word);
        } else {
            day = format!("{day} {word}");
        }
    }
    let time: Time = format!("{hour:02}:{minutes}").parse().ok()?;
    let date = if day.is_empty() { Date::constant(1970, 1, 1) } else { date(&day, order)? };
    if let Some(zone) = zone.filter(|_| offset.is_none()) {
        offset = Some(date.to_datetime(time).in_tz(zone).ok()?.offset());
    }
    Some((date.to_datetime(time), offset))
}

/// The offset that a `word` in lower case gives, such as `cet`, `+01:00` or `utc+1`.
fn offset_in(word: &str) -> Option<Offset> {
    if let Some(zone) = ZONES.iter().find(|zone| zone.1.split(' ').any(|name| name == word)) {
        return Offset::from_hours(zone.0).ok();
    }
    let (sign, digits) =
        word.trim_start_matches("utc").trim_start_matches("gmt").split_at_checked(1)?;
    let midnight = format!("1970-01-01T00:00{sign}{digits:0>2}");
    Pieces::parse(&midnight).ok()?.to_numeric_offset()
}

/// A date without a time. A month, a quarter, a half or a week stands for its first day.
fn date(text: &str, order: DateOrder) -> Option<Date> {
    // Each number with its digits; and the month, or the letter that says what a number counts.
    let mut numbers = [(0_i16, 0); 6];
    let mut len = 0;
    let mut month = None;
    let mut unit = ' ';
    let are_digits = |a: &u8, b: &u8| a.is_ascii_digit() && b.is_ascii_digit();
    let are_letters = |a: &u8, b: &u8| a.is_ascii_alphabetic() && b.is_ascii_alphabetic();
    for token in text.as_bytes().chunk_by(|a, b| are_digits(a, b) || are_letters(a, b)) {
        let token = str::from_utf8(token).ok()?;
        match token {
            _ if token.as_bytes()[0].is_ascii_digit() => {
                *numbers.get_mut(len)? = (token.parse().ok()?, token.len());
                len += 1;
            }
            "-" | "/" | "." | "," | " " | "'" | "T" | "at" | "of" | "st" | "nd" | "rd" | "th"
            | "M" | "m" => {}
            "H" | "Q" | "q" | "W" | "w" | "days" => {
                unit = token.chars().next()?.to_ascii_uppercase()
            }
            _ if among(token, WEEKDAYS).is_some() => {}
            _ => month = Some(among(token, MONTHS)? as i16 + 1),
        }
    }
    let year = |(year, digits): (i16, usize)| match digits {
        2 => Some(year + if year < 69 { 2000 } else { 1900 }),
        _ => (digits == 4).then_some(year),
    };
    let is_short_month = text.contains(['-', '\'']) && text.starts_with(char::is_alphabetic);
    let (year, month, day) = match (month, unit, &numbers[..len]) {
        (None, 'D', &[(days, _)]) => {
            return Date::constant(1970, 1, 1).checked_add(days.days()).ok();
        }
        (None, 'W', &[(year, 4), (week, _)]) => {
            let monday = ISOWeekDate::new(year, week.try_into().ok()?, Weekday::Monday);
            return monday.ok().map(ISOWeekDate::date);
        }
        (None, 'Q', &[written, (quarter @ 1..=4, 1)] | &[(quarter @ 1..=4, 1), written]) => {
            (year(written)?, 3 * quarter - 2, 1)
        }
        (None, 'H', &[(year, 4), (half @ 1..=2, 1)] | &[(half @ 1..=2, 1), (year, 4)]) => {
            (year, 6 * half - 5, 1)
        }
        (_, 'D' | 'H' | 'W' | 'Q', _) => return None,
        (Some(month), _, &[written]) if written.1 == 4 || is_short_month => {
            (year(written)?, month, 1)
        }
        (Some(month), _, &[(year, 4), (day, _)]) => (year, month, day),
        (Some(month), _, &[(day, _), written]) => (year(written)?, month, day),
        // With a point, a year and a month are a number.
        (None, _, [_, _]) if text.contains('.') => return None,
        (None, _, &[(year @ 1000.., 4), (month, ..=2)] | &[(month, ..=2), (year @ 1000.., 4)]) => {
            (year, month, 1)
        }
        (None, _, &[(year, 4), (month, _), (day, _)]) => (year, month, day),
        // pandas writes a week as its first and its last day.
        (None, _, &[(year, 4), (month, _), (day, _), (_, 4), _, _]) => (year, month, day),
        (None, _, &[first, second, third]) => match order {
            DateOrder::Dmy => (year(third)?, second.0, first.0),
            DateOrder::Mdy => (year(third)?, first.0, second.0),
            DateOrder::Ymd => (year(first)?, second.0, third.0),
        },
        _ => return None,
    };
    Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
}
