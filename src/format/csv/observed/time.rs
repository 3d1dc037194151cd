//! When an observation was made.

use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

/// The bits of a double in their numeric order, and what that leaves out.
pub(super) type Time = (i64, i32);

/// The time in `cell`, and whether it is a date. One without an offset is taken as it stands.
#[inline]
pub(super) fn time(cell: &str) -> Option<(Time, bool)> {
    let ordered = |number: f64| {
        let bits = (number + 0.0).to_bits() as i64;
        if bits < 0 { bits ^ i64::MAX } else { bits }
    };
    if let Ok(whole) = cell.parse::<i64>() {
        let rest = i128::from(whole) - whole as f64 as i128;
        return Some(((ordered(whole as f64), rest as i32), false));
    }
    if !matches!(cell.as_bytes(), [_, _, _, b'0'..=b'9', b'-' | b'/' | b'Q' | b' ', ..]) {
        let number: f64 = cell.parse().or_else(|_| cell.replacen(',', ".", 1).parse()).ok()?;
        return number.is_finite().then(|| ((ordered(number), 0), false));
    }
    let instant = |text: &str| {
        let pieces = Pieces::parse(text).ok()?;
        let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        pieces.to_numeric_offset().unwrap_or(Offset::UTC).to_timestamp(civil).ok()
    };
    let instant = instant(cell).or_else(|| instant(&as_iso(cell)?))?;
    Some(((ordered(instant.as_second() as f64), instant.subsec_nanosecond()), true))
}

/// Another date that begins with its year, such as `2024Q1`, `2024-03` or `2024/3/5 12:00 UTC`.
fn as_iso(cell: &str) -> Option<String> {
    let (year, rest) = cell.trim_end_matches(" UTC").split_at_checked(4)?;
    if let Some(quarter) = rest.trim_start_matches(['-', ' ']).strip_prefix('Q') {
        return Some(format!("{year}-{:02}-01", 3 * u32::from(quarter.parse::<u8>().ok()?)));
    }
    let (date, clock) = rest.split_at(rest.find([' ', 'T']).unwrap_or(rest.len()));
    let date = date.strip_prefix(['-', '/'])?;
    let (month, day) = date.split_once(['-', '/']).unwrap_or((date, "1"));
    Some(format!("{year}-{month:0>2}-{day:0>2}{clock}"))
}

/// Whether `cell` is a number, but looks like a date that ends with its year: `3.2024` or `31032024`.
pub(super) fn ends_with_year(cell: &str) -> bool {
    let is_within = |text: Option<&str>, least: u32, most: u32| {
        text.and_then(|text| text.parse().ok()).is_some_and(|part| (least..=most).contains(&part))
    };
    let Some((before, year)) = cell.split_at_checked(cell.len().saturating_sub(4)) else {
        return false;
    };
    is_within(Some(year), 1900, 2099)
        && (is_within(before.strip_suffix('.'), 1, 12)
            || before.len() == 4
                && is_within(before.get(..2), 1, 31)
                && is_within(before.get(2..), 1, 31))
}
