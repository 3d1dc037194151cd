//! How far the rounding of printed numbers can move their sum.

use crate::chain::values::ValueTable;

/// No gap past this share of a sum is put down to rounding. The margin admits 0.98.
pub(super) const WIDEST_GAP: f64 = 0.02 + 1e-12;
/// The precision is told from this many different numbers.
const SAMPLE: usize = 4096;
/// The significant digits that a number in single precision keeps.
const SINGLE_DIGITS: i32 = 6;

/// The precision of a model's numbers.
pub(super) struct Rounding {
    /// The most decimal places of any.
    places: i32,
    /// Their significant digits, if they may have been rounded to a fixed number of those.
    digits: Option<i32>,
}

impl Rounding {
    /// That of `values` which were written with at least so many `places`, final zeros included.
    pub fn of(values: &ValueTable, places: u8) -> Self {
        let sample = || values.doubles().iter().take(SAMPLE);
        let mut places = i32::from(places);
        let mut digits = 0;
        for value in sample() {
            let (own_digits, exponent) = scientific(*value);
            digits = digits.max(own_digits);
            places = places.max(own_digits - 1 - exponent);
        }
        let are_single = sample().all(|&value| f64::from(value as f32) == value);
        let digits = match digits {
            ..4 => None,
            4..=9 => Some(digits.min(SINGLE_DIGITS)),
            _ if are_single => Some(SINGLE_DIGITS),
            _ => Some(digits),
        };
        Self { places, digits }
    }

    /// Whether the sum of these `numbers` can be off by `gap`: each by half a unit of its last place.
    pub fn explains(&self, gap: f64, numbers: impl Iterator<Item = f64>) -> bool {
        let unit = |number: f64| {
            let places = self.digits.map(|digits| digits - 1 - number.abs().log10().floor() as i32);
            0.1_f64.powi(places.map_or(self.places, |places| places.min(self.places)))
        };
        gap <= 0.500_001 * numbers.map(unit).sum::<f64>()
    }
}

/// The significant digits and the exponent of the shortest decimal that rounds to `value`.
pub(super) fn scientific(value: f64) -> (i32, i32) {
    let text = format!("{value:e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
    (mantissa.bytes().filter(u8::is_ascii_digit).count() as i32, exponent.parse().unwrap_or(0))
}
