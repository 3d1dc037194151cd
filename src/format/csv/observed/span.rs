//! Lengths of time, in ticks: those of a number, or the nanoseconds of a date.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::format::csv::amounts::DecimalMark;
use crate::format::csv::values;
use crate::number::Rational;

/// The ticks in 1, for a time that is a number.
pub(super) const UNIT: i128 = 10_i128.pow(18);
/// The ticks in a second and in a day, for a date.
pub(super) const SECOND: i128 = 1_000_000_000;
pub(super) const DAY: i128 = 86_400 * SECOND;

/// What a turn is in a log: `event` for each observation, or a span such as `5`, `7d`, `1mo` or `1y`.
///
/// ```
/// let mut reading = firstpass::format::ReadOptions::default();
/// reading.step = Some("1y".parse()?);
/// # Ok::<(), firstpass::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling(pub(super) Option<Span>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Span {
    /// In the ticks of numbers.
    Number(i128),
    /// In the ticks of dates.
    Fixed(i128),
    Months(i32),
}

/// Each unit of a span with its other names, and its ticks or its months.
const UNITS: [(&str, Span); 8] = [
    ("y yr year years", Span::Months(12)),
    ("q quarter quarters", Span::Months(3)),
    ("mo month months", Span::Months(1)),
    ("w week weeks", Span::Fixed(7 * DAY)),
    ("d day days", Span::Fixed(DAY)),
    ("h hour hours", Span::Fixed(3600 * SECOND)),
    ("min minute minutes", Span::Fixed(60 * SECOND)),
    ("s sec second seconds", Span::Fixed(SECOND)),
];
/// A twelfth of 365.25 days.
const MEAN_MONTH: i128 = DAY * 36_525 / 1200;

impl FromStr for Sampling {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim().to_ascii_lowercase();
        let number = text.trim_end_matches(char::is_alphabetic);
        let span = |ticks: i128| match Span::unit(&text[number.len()..]) {
            Some(Span::Months(months)) => {
                let ticks = ticks.checked_mul(months.into()).filter(|ticks| ticks % UNIT == 0)?;
                i32::try_from(ticks / UNIT).ok().map(Span::Months)
            }
            Some(Span::Fixed(unit)) => {
                let ticks = ticks.checked_mul(unit / SECOND)? / (UNIT / SECOND);
                (ticks > 0).then_some(Span::Fixed(ticks))
            }
            _ => (number == text).then_some(Span::Number(ticks)),
        };
        match ticks_in(number.trim(), None).filter(|&ticks| ticks > 0).and_then(span) {
            None if text != "event" => Err(Error::input(
                "expected event, or a span such as 5, 30min, 12h, 7d, 2w, 1mo or 1y",
            )),
            span => Ok(Self(span)),
        }
    }
}

impl fmt::Display for Span {
    /// Writes it in the largest unit that divides it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (names, unit) in UNITS {
            let name = names.split(' ').next().unwrap_or_default();
            let is_alike = std::mem::discriminant(self) == std::mem::discriminant(&unit);
            let ticks = self.mean_ticks();
            let unit = unit.mean_ticks();
            if is_alike && (ticks % unit == 0 && !["q", "w"].contains(&name) || name == "s") {
                return write!(f, "{}{name}", ticks as f64 / unit as f64);
            }
        }
        write!(f, "{}", self.mean_ticks() as f64 / UNIT as f64)
    }
}

impl Span {
    /// The unit of this `name`, such as "days".
    pub fn unit(name: &str) -> Option<Self> {
        UNITS.iter().find(|unit| unit.0.split(' ').any(|own| own == name)).map(|unit| unit.1)
    }

    pub fn mean_ticks(self) -> i128 {
        match self {
            Self::Number(ticks) | Self::Fixed(ticks) => ticks,
            Self::Months(months) => i128::from(months) * MEAN_MONTH,
        }
    }
}

/// A number in ticks, unless it is too large or too small for them.
#[inline]
pub(super) fn ticks_in(text: &str, decimal: Option<DecimalMark>) -> Option<i128> {
    let parts = text.split_once('.').filter(|_| decimal != Some(DecimalMark::Comma));
    if let Some((whole, part)) = parts.filter(|(_, part)| part.len() <= 18)
        && let (Ok(whole), Ok(digits)) = (whole.parse::<u32>(), part.parse::<u64>())
    {
        let scale = 10_i128.pow(18 - part.len() as u32);
        return Some(i128::from(whole) * UNIT + i128::from(digits) * scale);
    }
    let number = values::parse(text, decimal).ok().filter(|number| number.to_f64().abs() < 1e19)?;
    let ticks = number.to_rational() * Rational::from(UNIT);
    (ticks.is_int() || number.to_f64().abs() > 1e-7).then(|| ticks.round().try_into().ok())?
}
