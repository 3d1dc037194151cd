//! Numbers exactly as they were written.

mod list;
mod parse;

use std::fmt;
use std::sync::Arc;

use dashu_base::{Approximation, Sign};
use dashu_int::{IBig, UBig};

pub(crate) use self::list::ExactList;
pub(crate) use self::parse::leading_digits;
use super::{DoubleDouble, Precise, Rational};
use crate::error::{Error, Result};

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
    /// The size is `numerator / denominator`, which need not be in lowest terms.
    Ratio {
        numerator: u64,
        denominator: u32,
    },
    Fraction(Arc<Rational>),
    /// A computed number, which is `nearest` and this.
    Pair(f64),
    /// A computed number, whose exponent may be far too large to write out.
    Binary(Arc<Precise>),
}

impl Exact {
    pub(crate) const ZERO: Self = Self { nearest: 0.0, form: Form::Double };
    pub(crate) const ONE: Self = Self { nearest: 1.0, form: Form::Double };
    /// The largest decimal exponent, and the most digits, that a written number may have.
    pub(crate) const MOST_DIGITS: usize = 10_000;

    /// The nearest double; the least normal double where a smaller number would round to less.
    #[inline]
    pub fn to_f64(&self) -> f64 {
        self.nearest
    }

    #[inline]
    pub(crate) fn is_zero(&self) -> bool {
        self.nearest == 0.0
    }

    pub(crate) fn is_negative(&self) -> bool {
        self.nearest < 0.0
    }

    /// True only if [`Self::to_f64`] loses nothing.
    #[inline]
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
        let sign = if self.is_negative() { Sign::Negative } else { Sign::Positive };
        let signed = |size: u64| IBig::from_parts(sign, size.into());
        match &self.form {
            Form::Double => Rational::try_from(self.nearest).expect("the number is finite"),
            Form::Decimal { digits, exponent } => decimal(signed(*digits), *exponent),
            Form::Ratio { numerator, denominator } => {
                Rational::from_parts(signed(*numerator), (*denominator).into())
            }
            Form::Fraction(value) => (**value).clone(),
            Form::Pair(_) | Form::Binary(_) => self.to_precise().to_rational(),
        }
    }

    pub(crate) fn from_rational(value: Rational) -> Self {
        match value.to_f64() {
            Approximation::Exact(nearest) => Self { nearest, form: Form::Double },
            Approximation::Inexact(nearest, _) => {
                let size = nearest.abs().max(f64::MIN_POSITIVE);
                let nearest = if value.sign() == Sign::Negative { -size } else { size };
                Self { nearest, form: Form::Fraction(Arc::new(value)) }
            }
        }
    }

    #[inline]
    pub(crate) fn from_ratio(numerator: i64, denominator: u64) -> Self {
        match u32::try_from(denominator) {
            Ok(below) if numerator.unsigned_abs() < 1 << 53 => {
                let ratio = Form::Ratio { numerator: numerator.unsigned_abs(), denominator: below };
                let form =
                    if below.is_power_of_two() || numerator == 0 { Form::Double } else { ratio };
                Self { nearest: numerator as f64 / f64::from(below), form }
            }
            _ => Self::from_rational(Rational::from_parts(numerator.into(), denominator.into())),
        }
    }

    /// A non-negative computed number.
    pub(crate) fn from_precise(value: Precise) -> Self {
        if value.is_zero() {
            return Self::ZERO;
        }
        if let Some(DoubleDouble { high, low }) = value.to_pair() {
            return Self { nearest: high, form: Form::Pair(low) };
        }
        let nearest = value.to_f64().max(f64::MIN_POSITIVE);
        Self { nearest, form: Form::Binary(Arc::new(value)) }
    }

    /// The value to about 30 digits.
    pub(crate) fn to_precise(&self) -> Precise {
        match &self.form {
            Form::Double => Precise::from_f64(self.nearest),
            &Form::Pair(low) => Precise::from_pair(DoubleDouble { high: self.nearest, low }),
            Form::Binary(value) => **value,
            // Both parts are exact doubles, so one division is the only rounding.
            &Form::Decimal {
                digits: digits @ ..0x20_0000_0000_0000,
                exponent: exponent @ -19..0,
            } => {
                let power = 10_u64.pow(exponent.unsigned_abs()) as f64;
                Precise::from_f64((digits as f64).copysign(self.nearest)) / Precise::from_f64(power)
            }
            _ => Precise::from_rational(&self.to_rational()),
        }
    }

    pub(crate) fn abs(&self) -> Self {
        let form = match &self.form {
            Form::Fraction(value) if self.is_negative() => Form::Fraction(Arc::new(-&**value)),
            form => form.clone(),
        };
        Self { nearest: self.nearest.abs(), form }
    }

    pub(crate) fn negated(&self) -> Self {
        match self.to_f64() {
            double if self.is_double() => Self::try_from(0.0 - double).expect("it is finite"),
            _ => Self::from_rational(-self.to_rational()),
        }
    }

    /// -1, 0 or 1, also for a number that is too small for a double.
    pub(crate) fn signum(&self) -> f64 {
        if self.is_negative() { -1.0 } else { f64::from(!self.is_zero()) }
    }

    pub(crate) fn plus(&self, other: &Self) -> Self {
        match (self.small_count(), other.small_count()) {
            (Some(a), Some(b)) => Self::from(a + b),
            (Some(0), _) => other.clone(),
            (_, Some(0)) => self.clone(),
            _ => Self::from_rational(self.to_rational() + other.to_rational()),
        }
    }

    /// The value, if it is stored as a whole number from 0 to 2^53.
    fn small_count(&self) -> Option<u64> {
        self.is_double().then(|| self.to_count())?.filter(|&count| count <= 1 << 53)
    }

    /// Whether both are stored alike: a cheap test that implies equality.
    pub(crate) fn is_identical(&self, other: &Self) -> bool {
        self.nearest == other.nearest && self.form == other.form
    }
}

fn decimal(digits: IBig, exponent: i32) -> Rational {
    let power = UBig::from(10_u8).pow(exponent.unsigned_abs() as usize);
    if exponent < 0 { Rational::from_parts(digits, power) } else { Rational::from(digits * power) }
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

impl From<i32> for Exact {
    fn from(integer: i32) -> Self {
        Self { nearest: integer.into(), form: Form::Double }
    }
}

impl From<u32> for Exact {
    fn from(count: u32) -> Self {
        Self { nearest: count.into(), form: Form::Double }
    }
}

impl TryFrom<f64> for Exact {
    type Error = Error;

    /// Takes the double's binary value; fails for NaN and the infinities.
    #[inline]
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
