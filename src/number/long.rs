//! Floating point of 192 bits, for matrix powers whose every rounding is used 10^18 times.

use dashu_float::FBig;
use dashu_float::round::mode::HalfEven;
use dashu_int::IBig;

use super::double_double::power_of_two;
use super::{Exact, Precise, Rational, Real, Scalar};

const BITS: usize = 192;

#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub(crate) struct Long(FBig<HalfEven>);

impl Long {
    fn from_integer(value: IBig) -> Self {
        Self(FBig::from(value).with_precision(BITS).value())
    }
}

impl Scalar for Long {
    /// A fraction is read with three roundings.
    const UNIT: f64 = power_of_two(3 - BITS as i32);
    const NANOSECONDS: f64 = 300.0;

    fn zero() -> Self {
        Self::from_integer(IBig::ZERO)
    }

    fn one() -> Self {
        Self::from_integer(IBig::ONE)
    }

    fn from_exact(value: &Exact) -> Self {
        let (numerator, denominator) = value.to_rational().into_parts();
        Self::from_integer(numerator).over(&Self::from_integer(denominator.into()))
    }

    fn is_zero(&self) -> bool {
        self.0.repr().significand().is_zero()
    }

    fn plus(&self, other: &Self) -> Self {
        Self(&self.0 + &other.0)
    }

    fn times(&self, other: &Self) -> Self {
        Self(&self.0 * &other.0)
    }

    fn over(&self, other: &Self) -> Self {
        Self(&self.0 / &other.0)
    }

    /// Far enough from the ends of the exponent that squaring cannot overflow it.
    fn in_range(&self) -> bool {
        self.0.repr().exponent().unsigned_abs() < usize::MAX >> 12
    }
}

impl Real for Long {
    fn minus(&self, other: &Self) -> Self {
        Self(&self.0 - &other.0)
    }

    fn to_precise(&self) -> Precise {
        let (digits, exponent) = (self.0.repr().significand(), self.0.repr().exponent());
        let digits = Precise::from_rational(&Rational::from(digits.clone()));
        let power = Precise::from_count(2).pow(exponent.unsigned_abs() as u128);
        if exponent < 0 { digits / power } else { digits * power }
    }
}
