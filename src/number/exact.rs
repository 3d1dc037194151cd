//! Numbers exactly as they were written.

use std::fmt;
use std::str::FromStr;

use dashu_base::{Approximation, Sign};
use dashu_int::{IBig, UBig};

use super::{Precise, Scalar};
use crate::error::{Error, Result, quoted};

/// A fraction of any size, in lowest terms.
pub(crate) type Rational = dashu_ratio::RBig;

/// The largest decimal exponent, and the most digits, that a written number may have.
const MOST_DIGITS: u32 = 10_000;

/// A rational number that keeps its exact value beside the nearest double: `0.1` is 1/10.
///
/// ```
/// let third: firstpass::Exact = "2/6".parse()?;
/// assert_eq!(third.to_string(), "1/3");
/// assert_eq!("12.5%".parse::<firstpass::Exact>()?.to_f64(), 0.125);
/// # Ok::<(), firstpass::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Exact {
    /// Has the sign of the value, and is zero only if the value is.
    nearest: f64,
    form: Form,
}

/// The common forms need no allocation, since a chain can hold millions of distinct numbers.
#[derive(Clone, Debug, PartialEq)]
enum Form {
    /// The value is `nearest` itself.
    Double,
    /// The size is `digits * 10^exponent`.
    Decimal {
        digits: u64,
        exponent: i32,
    },
    Fraction(Box<Rational>),
    /// A computed number, whose exponent may be far too large to write out.
    Binary(Box<Precise>),
}

impl Exact {
    pub(crate) const ZERO: Self = Self { nearest: 0.0, form: Form::Double };
    pub(crate) const ONE: Self = Self { nearest: 1.0, form: Form::Double };

    /// The nearest double; the least normal double where a smaller number would round to less.
    pub fn to_f64(&self) -> f64 {
        self.nearest
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.nearest == 0.0
    }

    pub(crate) fn is_negative(&self) -> bool {
        self.nearest < 0.0
    }

    /// True only if [`Self::to_f64`] loses nothing.
    pub(crate) fn is_double(&self) -> bool {
        matches!(self.form, Form::Double)
    }

    /// The value, if it is a whole number that fits a `u64`.
    pub fn to_count(&self) -> Option<u64> {
        if self.is_double() {
            let count = self.nearest as u64;
            return (count as f64 == self.nearest && count < u64::MAX).then_some(count);
        }
        let value = self.to_rational();
        value.is_int().then(|| u64::try_from(value.numerator()).ok())?
    }

    pub(crate) fn to_rational(&self) -> Rational {
        match &self.form {
            Form::Double => Rational::try_from(self.nearest).expect("the number is finite"),
            Form::Decimal { digits, exponent } => {
                let sign = if self.is_negative() { Sign::Negative } else { Sign::Positive };
                decimal(IBig::from_parts(sign, UBig::from(*digits)), *exponent)
            }
            Form::Fraction(value) => (**value).clone(),
            Form::Binary(value) => value.to_rational(),
        }
    }

    pub(crate) fn from_rational(value: Rational) -> Self {
        match value.to_f64() {
            Approximation::Exact(nearest) => Self { nearest, form: Form::Double },
            Approximation::Inexact(nearest, _) => {
                let size = nearest.abs().max(f64::MIN_POSITIVE);
                let nearest = if value.sign() == Sign::Negative { -size } else { size };
                Self { nearest, form: Form::Fraction(Box::new(value)) }
            }
        }
    }

    /// A non-negative computed number.
    pub(crate) fn from_precise(value: Precise) -> Self {
        if value.is_zero() {
            return Self::ZERO;
        }
        let nearest = value.to_f64().max(f64::MIN_POSITIVE);
        Self { nearest, form: Form::Binary(Box::new(value)) }
    }

    /// The value to about 30 digits.
    pub(crate) fn to_precise(&self) -> Precise {
        match &self.form {
            Form::Double => Precise::from_f64(self.nearest),
            Form::Binary(value) => **value,
            _ => Precise::from_rational(&self.to_rational()),
        }
    }

    pub(crate) fn abs(&self) -> Self {
        let form = match &self.form {
            Form::Fraction(value) if self.is_negative() => Form::Fraction(Box::new(-&**value)),
            form => form.clone(),
        };
        Self { nearest: self.nearest.abs(), form }
    }

    pub(crate) fn plus(&self, other: &Self) -> Self {
        Self::from_rational(self.to_rational() + other.to_rational())
    }

    /// Whether both are stored alike: a cheap test that implies equality.
    pub(crate) fn is_identical(&self, other: &Self) -> bool {
        self.nearest == other.nearest && self.form == other.form
    }

    /// An integer or a decimal, with or without an exponent, times `10^shift`.
    fn parse_decimal(text: &str, shift: i32) -> Option<Result<Self>> {
        let (mantissa, exponent) = match text.bytes().position(|byte| byte | 0x20 == b'e') {
            Some(at) => (&text[..at], Some(&text[at + 1..])),
            None => (text, None),
        };
        // The standard parser settles the syntax; it also takes "inf" and "nan", which have no digit.
        let nearest: f64 = text.parse().ok()?;
        let (mut digits, mut count, mut decimals, mut after_point) = (0_u64, 0_u32, 0_i64, false);
        for byte in mantissa.bytes() {
            match byte {
                b'0'..=b'9' => {
                    digits = digits.wrapping_mul(10).wrapping_add(u64::from(byte - b'0'));
                    count += u32::from(count > 0 || byte != b'0');
                    decimals += i64::from(after_point);
                }
                b'.' => after_point = true,
                b'+' | b'-' => {}
                _ => return None,
            }
        }
        if count == 0 {
            return Some(Ok(Self::ZERO));
        }
        let written = exponent.map_or(0, |exponent| exponent.parse().unwrap_or(i32::MAX));
        let exponent = i64::from(written) - decimals + i64::from(shift);
        if count > MOST_DIGITS || exponent.unsigned_abs() > u64::from(MOST_DIGITS) {
            return Some(Err(Error::limit(format!(
                "{} is past the limit of {MOST_DIGITS} digits or decimal places; rescale the numbers",
                quoted(text)
            ))));
        }
        let exponent = exponent as i32;
        Some(Ok(if count > 19 || shift != 0 || !nearest.is_normal() {
            let digits: IBig = mantissa.replace('.', "").parse().ok()?;
            Self::from_rational(decimal(digits, exponent))
        } else if exponent == 0 && digits < 1 << 53 {
            Self { nearest, form: Form::Double }
        } else {
            Self { nearest, form: Form::Decimal { digits, exponent } }
        }))
    }

    fn parse_fraction(numerator: &str, denominator: &str) -> Option<Result<Self>> {
        let part = |text: &str| Self::parse_decimal(text.trim(), 0);
        let (numerator, denominator) = (part(numerator)?, part(denominator)?);
        Some(numerator.and_then(|numerator| match denominator? {
            denominator if denominator.is_zero() => Err(Error::input("a fraction divides by zero")),
            denominator => {
                Ok(Self::from_rational(numerator.to_rational() / denominator.to_rational()))
            }
        }))
    }
}

fn decimal(digits: IBig, exponent: i32) -> Rational {
    let power = UBig::from(10_u8).pow(exponent.unsigned_abs() as usize);
    if exponent < 0 { Rational::from_parts(digits, power) } else { Rational::from(digits * power) }
}

impl FromStr for Exact {
    type Err = Error;

    /// Reads an integer, a decimal, a fraction or a percentage.
    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        Self::parse_decimal(text, 0)
            .or_else(|| Self::parse_decimal(text.strip_suffix('%')?.trim_end(), -2))
            .or_else(|| text.split_once('/').and_then(|(a, b)| Self::parse_fraction(a, b)))
            .unwrap_or_else(|| Err(Error::input(format!("{} is not a number", quoted(text)))))
    }
}

impl From<u64> for Exact {
    fn from(count: u64) -> Self {
        let form = if count < 1 << 53 {
            Form::Double
        } else {
            Form::Decimal { digits: count, exponent: 0 }
        };
        Self { nearest: count as f64, form }
    }
}

impl TryFrom<f64> for Exact {
    type Error = Error;

    /// Takes the double's binary value; fails for NaN and the infinities.
    fn try_from(value: f64) -> Result<Self> {
        if value.is_finite() {
            Ok(Self { nearest: value, form: Form::Double })
        } else {
            Err(Error::input(format!("{value} is not a finite number")))
        }
    }
}

impl PartialEq for Exact {
    fn eq(&self, other: &Self) -> bool {
        self.is_identical(other) || self.to_rational() == other.to_rational()
    }
}

impl fmt::Display for Exact {
    /// Writes the reduced fraction.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_rational().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    #[test]
    fn written_numbers_keep_their_value() {
        for (text, fraction) in [
            ("0.1", "1/10"),
            (".5", "1/2"),
            ("+3.", "3"),
            ("-2.5E+1", "-25"),
            ("5.6e-6", "7/1250000"),
            ("2 / 5", "2/5"),
            ("6.16 %", "77/1250"),
            ("0e999999999999", "0"),
            ("9007199254740993", "9007199254740993"),
            ("0.99999999999999999996", "24999999999999999999/25000000000000000000"),
        ] {
            assert_eq!(text.parse::<Exact>().unwrap().to_string(), fraction, "{text}");
        }
    }

    #[test]
    fn a_number_below_every_double_is_not_zero() {
        let tiny: Exact = "1e-700".parse().unwrap();
        assert!(!tiny.is_zero());
        assert_eq!(tiny.to_string(), format!("1/1{}", "0".repeat(700)));
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "nan", "inf", "-infinity", "1/0", "1/2/3", "e5", "1e", "0x10", "1,5", "%"]
        {
            assert_eq!(text.parse::<Exact>().unwrap_err().kind(), ErrorKind::Input, "{text}");
        }
        assert_eq!("1e999999999999".parse::<Exact>().unwrap_err().kind(), ErrorKind::Limit);
    }
}
