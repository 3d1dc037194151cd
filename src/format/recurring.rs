//! A fraction such as 1/12 where only decimals may stand: what reading and writing must agree on.
//!
//! It is rounded to enough digits that it is the simplest fraction to round to them, and marked by
//! an exponent that no other program writes and all can read: `e-0`, or `e-000` before a real one.

use dashu_base::{Abs, UnsignedAbs};
use dashu_int::UBig;

use crate::error::Result;
use crate::number::{Exact, Rational};

/// The significant digits that settle a double.
pub(super) const DIGITS: usize = 17;

/// The marked decimal of a `fraction` that no decimal holds, and its decimal places.
pub(super) fn write(fraction: &Rational) -> (String, usize) {
    let (numerator, denominator) = (fraction.numerator().unsigned_abs(), fraction.denominator());
    let length = denominator.to_string().len();
    // Any simpler fraction is more than 1 / denominator^2 away.
    let places = (2 * length).max((DIGITS + length).saturating_sub(numerator.to_string().len()));
    let scaled = numerator * UBig::from(10_u8).pow(places);
    let digits = (scaled + denominator / 2_u8) / denominator;
    let text = decimal(fraction, &digits, places);
    (if text.contains('e') { text.replace("e-", "e-000") } else { text + "e-0" }, places)
}

/// The `digits` of a `number` with its sign and so many decimal `places`. A small one gets an exponent.
pub(super) fn decimal(number: &Rational, digits: &UBig, places: usize) -> String {
    let sign = if *number < Rational::ZERO { "-" } else { "" };
    let digits = digits.to_string();
    let (digits, point, exponent) = match places.checked_sub(digits.len()) {
        Some(zeros @ 5..) => (digits, 1, format!("e-{}", zeros + 1)),
        Some(zeros) => ("0".repeat(zeros + 1) + &digits, 1, String::new()),
        None => (digits.clone(), digits.len() - places, String::new()),
    };
    let (whole, part) = digits.split_at(point);
    format!("{sign}{whole}{}{part}{exponent}", if part.is_empty() { "" } else { "." })
}

/// Any number; a marked decimal gives its fraction.
#[inline(always)]
pub(super) fn read(text: &[u8]) -> Result<Exact> {
    let written = Exact::from_bytes(text)?;
    Ok(match marked_places(text).filter(|_| !written.is_zero()) {
        Some(places) => simplest(&written.to_rational(), places),
        None => written,
    })
}

#[inline(always)]
fn marked_places(text: &[u8]) -> Option<usize> {
    let at = DIGITS + memchr::memchr(b'e', text.get(DIGITS..)?)?;
    let (b"e-0" | [b'e', b'-', b'0', b'0', b'0', _, ..]) = &text[at..] else { return None };
    let exponent: usize = str::from_utf8(&text[at + 2..]).ok()?.parse().ok()?;
    exponent.checked_add(at - memchr::memchr(b'.', &text[..at])? - 1)
}

#[cold]
fn simplest(rounded: &Rational, places: usize) -> Exact {
    let half = Rational::from_parts(1.into(), UBig::from(10_u8).pow(places) * 2_u8);
    let size = Rational::simplest_in(rounded.clone().abs() - &half, rounded.clone().abs() + half);
    Exact::from_rational(size * rounded.sign())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fractions_come_back_and_other_decimals_keep_their_value() {
        let exact = |text: &str| text.parse::<Exact>().unwrap();
        assert_eq!(write(&exact("1/12").to_rational()).0, "0.083333333333333333e-0");
        assert_eq!(write(&exact("-2/3000000").to_rational()).0, "-6.6666666666666667e-0007");
        let power = |base: u8, exponent| Rational::from(UBig::from(base).pow(exponent));
        for (up, down) in (0..60).flat_map(|up| (1..60).map(move |down| (up, down))) {
            let plain = power(10, up) / power(3, down);
            for fraction in [&plain + Rational::ONE, Rational::ONE - &plain, -&plain, plain] {
                let text = write(&fraction).0;
                assert_eq!(read(text.as_bytes()).unwrap().to_rational(), fraction, "{text}");
                assert!((exact(&text).to_f64() / fraction.to_f64().value() - 1.0).abs() < 5e-16);
            }
        }
        for text in ["0.33333333333333333", "3.333333333333333333e-01", "0.33e-0"] {
            assert_eq!(read(text.as_bytes()).unwrap(), exact(text));
        }
    }
}
