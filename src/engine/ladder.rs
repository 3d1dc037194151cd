//! The one ladder of precisions, from doubles to fractions.

use std::ops::RangeInclusive;

use super::options::{Method, Options};
use crate::error::{Error, ErrorKind, Result};
use crate::number::Quantity;

/// A tolerance that doubles cannot meet, and double-doubles can.
pub(crate) const BEYOND_DOUBLES: f64 = 1e-17;

/// The rungs, from the cheapest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Precision {
    Double,
    /// A double with an exponent of its own.
    Wide,
    /// Twice the digits, with that exponent.
    DoubleDouble,
    Fraction,
}

impl Precision {
    /// Its name in a plan.
    pub fn name(self) -> &'static str {
        match self {
            Self::Double => "doubles",
            Self::Wide => "wide exponents",
            Self::DoubleDouble => "double-doubles",
            Self::Fraction => "fractions",
        }
    }
}

/// Makes an `attempt` on the lowest of the `rungs`. After an error of range it goes on with a wide
/// exponent, and after one of accuracy with more digits, as far as the rungs reach.
pub(crate) fn climb<T>(
    rungs: RangeInclusive<Precision>,
    mut attempt: impl FnMut(Precision) -> Result<T>,
) -> Result<T> {
    let (mut precision, top) = rungs.into_inner();
    loop {
        let result = attempt(precision);
        precision = match (result.as_ref().map_err(Error::kind), precision) {
            (Err(ErrorKind::Range), Precision::Double) => Precision::Wide,
            (Err(ErrorKind::Accuracy), Precision::Double | Precision::Wide) => {
                Precision::DoubleDouble
            }
            (Err(ErrorKind::Accuracy), Precision::DoubleDouble) => Precision::Fraction,
            _ => return result,
        };
        if precision > top {
            return result;
        }
    }
}

/// Settles what doubles left open, such as the side of a tie. `verdict` puts its question with
/// options for ever more digits, and gives `None` while the bounds allow either outcome.
pub(crate) fn decide<T>(
    options: &Options,
    mut verdict: impl FnMut(&Options) -> Result<Option<T>>,
) -> Result<T> {
    climb(Precision::DoubleDouble..=Precision::Fraction, |precision| {
        let method = if precision == Precision::Fraction { Method::Exact } else { Method::Auto };
        let options =
            Options { tolerance: BEYOND_DOUBLES, check: false, ..options.with_method(method) };
        verdict(&options)?.ok_or_else(|| Error::accuracy("the bounds allow either outcome"))
    })
}

/// Fails if the quantity has proven bounds that are wider than `tolerance`.
pub(crate) fn require_accuracy(quantity: &Quantity, tolerance: f64) -> Result<()> {
    match quantity.relative_width() {
        Some(width) if !quantity.meets(tolerance) => Err(Error::accuracy(format!(
            "the proven bounds are a relative {width:.1e} wide, more than the tolerance of {tolerance:e}"
        ))),
        _ => Ok(()),
    }
}
