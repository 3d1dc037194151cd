//! Floating point with an exponent of its own, for results such as 1e700 and 1e-700.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

use dashu_base::{BitTest, Sign, UnsignedAbs};
use dashu_int::IBig;

use super::double_double::power_of_two;
use super::{DoubleDouble, Rational};

/// The exponent counts steps of this many bits, so most sums need no alignment.
const STEP_BITS: i32 = 256;
const STEP_UP: f64 = power_of_two(STEP_BITS);
const STEP_DOWN: f64 = power_of_two(-STEP_BITS);
const SMALLEST: f64 = power_of_two(-STEP_BITS / 2);
const TOO_LARGE: f64 = power_of_two(STEP_BITS / 2);

/// A normal double or zero, as a mantissa and steps.
#[inline(always)]
pub(super) fn split(value: f64) -> (f64, i64) {
    let steps = (((value.to_bits() >> 52) & 0x7ff) as i64 - 1023 + i64::from(STEP_BITS / 2))
        >> STEP_BITS.ilog2();
    let mantissa =
        f64::from_bits(value.to_bits().wrapping_sub((steps << (52 + STEP_BITS.ilog2())) as u64));
    (if value == 0.0 { 0.0 } else { mantissa }, steps)
}

/// The digits of a [`Wide`] number.
pub(crate) trait Mantissa:
    Copy
    + Default
    + PartialEq
    + Send
    + Sync
    + 'static
    + Add<Output = Self>
    + Neg<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    const UNIT: f64;
    const NANOSECONDS: f64;
    fn narrow(value: DoubleDouble) -> Self;
    fn widen(self) -> DoubleDouble;
    /// Multiplies by a power of two, exactly.
    fn scaled(self, factor: f64) -> Self;
}

impl Mantissa for f64 {
    const UNIT: f64 = f64::EPSILON / 2.0;
    const NANOSECONDS: f64 = 0.5;

    #[inline(always)]
    fn narrow(value: DoubleDouble) -> Self {
        value.high
    }

    #[inline(always)]
    fn widen(self) -> DoubleDouble {
        DoubleDouble { high: self, low: 0.0 }
    }

    #[inline(always)]
    fn scaled(self, factor: f64) -> Self {
        self * factor
    }
}

impl Mantissa for DoubleDouble {
    const UNIT: f64 = power_of_two(-101);
    const NANOSECONDS: f64 = 5.0;

    #[inline(always)]
    fn narrow(value: DoubleDouble) -> Self {
        value
    }

    #[inline(always)]
    fn widen(self) -> DoubleDouble {
        self
    }

    #[inline(always)]
    fn scaled(self, factor: f64) -> Self {
        Self { high: self.high * factor, low: self.low * factor }
    }
}

/// `mantissa * 2^(256 * steps)`, with the mantissa zero or of a size in `[2^-128, 2^128)`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Wide<M = f64> {
    mantissa: M,
    steps: i64,
}

/// Wide range and about 30 digits.
pub(crate) type Precise = Wide<DoubleDouble>;

impl<M: Mantissa> Wide<M> {
    #[inline(always)]
    fn new(mantissa: M, steps: i64) -> Self {
        let size = mantissa.widen().high.abs();
        if (SMALLEST..TOO_LARGE).contains(&size) {
            Self { mantissa, steps }
        } else if size == 0.0 {
            Self { mantissa, steps: 0 }
        } else {
            Self::rescaled(mantissa, steps)
        }
    }

    #[cold]
    fn rescaled(mut mantissa: M, mut steps: i64) -> Self {
        let size = |mantissa: M| mantissa.widen().high.abs();
        while size(mantissa) < SMALLEST {
            (mantissa, steps) = (mantissa.scaled(STEP_UP), steps.saturating_sub(1));
        }
        while (TOO_LARGE..f64::INFINITY).contains(&size(mantissa)) {
            (mantissa, steps) = (mantissa.scaled(STEP_DOWN), steps.saturating_add(1));
        }
        Self { mantissa, steps }
    }

    #[inline(always)]
    pub fn from_f64(value: f64) -> Self {
        Self::new(M::narrow(value.widen()), 0)
    }

    #[inline(always)]
    pub fn zero() -> Self {
        Self::default()
    }

    #[inline(always)]
    pub fn one() -> Self {
        Self::from_f64(1.0)
    }

    #[inline(always)]
    pub fn is_zero(&self) -> bool {
        self.leading() == 0.0
    }

    /// Whether a product with another such number leaves the exponent in range.
    #[inline(always)]
    pub(super) fn is_moderate(&self) -> bool {
        self.steps.unsigned_abs() < 1 << 61
    }

    pub fn from_count(count: u64) -> Self {
        let high = count as f64;
        let low = (i128::from(count) - high as i128) as f64;
        Self::new(M::narrow(DoubleDouble { high, low }), 0)
    }

    pub fn from_rational(value: &Rational) -> Self {
        let (numerator, denominator) = (value.numerator().unsigned_abs(), value.denominator());
        // A quotient of 120 or 121 bits has all the digits that two doubles can keep.
        let shift = 120 + denominator.bit_len() as i64 - numerator.bit_len() as i64;
        let quotient = match usize::try_from(shift) {
            Ok(up) => (numerator << up) / denominator,
            Err(_) => (numerator >> shift.unsigned_abs() as usize) / denominator,
        };
        let quotient = i128::try_from(quotient).expect("the quotient has at most 121 bits");
        let high = quotient as f64;
        let digits = DoubleDouble::sum(high, (quotient - high as i128) as f64);
        let signed = if value.sign() == Sign::Negative { -digits } else { digits };
        Self::new(M::narrow(signed), 0).times_power_of_two((-shift).into())
    }

    /// Exactly, if the result is in range.
    pub fn times_power_of_two(self, bits: i128) -> Self {
        let steps = bits.div_euclid(STEP_BITS.into());
        let bits = bits.rem_euclid(STEP_BITS.into());
        let mantissa = self.mantissa.scaled(power_of_two(bits as i32));
        Self::new(mantissa, self.steps.saturating_add(steps as i64))
    }

    /// The number as a bare mantissa, if it lies within 2^384 of 1 or is zero.
    #[inline(always)]
    pub(super) fn to_plain(self) -> Option<M> {
        match self.steps {
            0 => Some(self.mantissa),
            -1 => Some(self.mantissa.scaled(STEP_DOWN)),
            1 => Some(self.mantissa.scaled(STEP_UP)),
            _ => None,
        }
    }

    /// The exponent in steps; the least of all for zero.
    #[inline(always)]
    pub(super) fn magnitude(&self) -> i64 {
        if self.is_zero() { i64::MIN } else { self.steps }
    }

    /// The unit of that magnitude.
    #[inline(always)]
    pub(super) fn of_magnitude(steps: i64) -> Self {
        Self { steps: if steps == i64::MIN { 0 } else { steps }, ..Self::one() }
    }

    /// The leading double in units of the [`Self::magnitude`] of a larger number, if that is zero or
    /// between 2^-511 and 2^128, so that no product of two underflows.
    #[inline(always)]
    pub(super) fn below(&self, magnitude: i64) -> Option<f64> {
        match magnitude.wrapping_sub(self.steps) {
            _ if self.is_zero() => Some(0.0),
            0 => Some(self.leading()),
            1 => Some(self.leading() * STEP_DOWN),
            2 => Some(self.leading() * STEP_DOWN * STEP_DOWN)
                .filter(|&value| value >= power_of_two(-511)),
            _ => None,
        }
    }

    /// `self + value * 2^(256 * steps)` to the digits of a double, where `value` is zero or within
    /// 2^256 of 1. There is no branch, so that loops of this are vectorized.
    #[inline(always)]
    pub(super) fn plus_unscaled(self, value: f64, steps: i64) -> Self {
        let place = |value: f64, steps: i64| if value == 0.0 { i64::MIN } else { steps };
        let own = place(self.leading(), self.steps);
        let other = place(value, steps);
        let top = own.max(other);
        // Two steps apart, the smaller is below 2^-128 of the larger.
        let factor = |steps: i64| {
            if steps == top {
                1.0
            } else if steps == top.wrapping_sub(1) {
                STEP_DOWN
            } else {
                0.0
            }
        };
        let (sum, more) = split(self.leading() * factor(own) + value * factor(other));
        Self {
            mantissa: M::narrow(sum.widen()),
            steps: if sum == 0.0 { 0 } else { top.wrapping_add(more) },
        }
    }

    /// The leading double and the steps of `self * other`.
    #[inline(always)]
    pub(super) fn unscaled_product(&self, other: &Self) -> (f64, i64) {
        (self.leading() * other.leading(), self.steps.wrapping_add(other.steps))
    }

    pub(super) fn from_plain(mantissa: M) -> Self {
        Self::new(mantissa, 0)
    }

    pub(super) fn from_pair(pair: DoubleDouble) -> Self {
        Self::new(M::narrow(pair), 0)
    }

    /// The number as a sum of two doubles, if it lies within 2^640 of 1.
    pub(super) fn to_pair(self) -> Option<DoubleDouble> {
        let steps = i32::try_from(self.steps).ok().filter(|steps| (-2..=2).contains(steps))?;
        Some(self.mantissa.widen().scaled(power_of_two(STEP_BITS * steps)))
    }

    /// The same number with another mantissa.
    #[inline(always)]
    pub fn convert<N: Mantissa>(self) -> Wide<N> {
        Wide::new(N::narrow(self.mantissa.widen()), self.steps)
    }

    /// The nearest double, which is 0 or infinite out of range.
    pub fn to_f64(self) -> f64 {
        let factor = if self.steps < 0 { STEP_DOWN } else { STEP_UP };
        (0..self.steps.unsigned_abs().min(6)).fold(self.leading(), |value, _| value * factor)
    }

    /// The exact value. Its length grows with the exponent.
    pub fn to_rational(self) -> Rational {
        let DoubleDouble { high, low } = self.mantissa.widen();
        let part = |value: f64| Rational::try_from(value).expect("the number is finite");
        let power = IBig::ONE << (self.steps.unsigned_abs() as usize * STEP_BITS as usize);
        let sum = part(high) + part(low);
        if self.steps < 0 { sum / power } else { sum * power }
    }

    /// Roughly the logarithm of the size, to base 2.
    pub fn log2(self) -> f64 {
        self.leading().abs().log2() + self.steps as f64 * f64::from(STEP_BITS)
    }

    #[inline(always)]
    fn leading(self) -> f64 {
        self.mantissa.widen().high
    }

    pub fn is_finite(self) -> bool {
        self.leading().is_finite()
    }

    pub fn is_negative(self) -> bool {
        self.leading() < 0.0
    }

    pub fn abs(self) -> Self {
        if self.is_negative() { -self } else { self }
    }

    pub fn max(self, other: Self) -> Self {
        if other > self { other } else { self }
    }

    pub fn min(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    /// The square root, to within four roundings; zero if the number is not positive.
    pub fn sqrt(self) -> Self {
        if self.leading() <= 0.0 {
            return Self::zero();
        }
        let odd_step = if self.steps % 2 == 0 { 1.0 } else { STEP_UP };
        let root = (self.leading() * odd_step).sqrt();
        let rough = Self::new(M::narrow(root.widen()), self.steps.div_euclid(2));
        // One of Newton's steps doubles the digits.
        (rough + self / rough).times_power_of_two(-1)
    }

    /// The power by repeated squaring, which is off by at most `exponent` roundings.
    pub fn pow(self, exponent: u128) -> Self {
        (0..u128::BITS - exponent.leading_zeros()).rev().fold(Self::one(), |power, bit| {
            if exponent >> bit & 1 == 1 { power * power * self } else { power * power }
        })
    }

    /// A sum of double-doubles is long code, and few are unaligned.
    #[inline(never)]
    fn add_out_of_line(self, other: Self) -> Self {
        self.add_unaligned(other)
    }

    #[inline]
    fn add_unaligned(self, other: Self) -> Self {
        if self.is_zero() || other.is_zero() {
            return if self.is_zero() { other } else { self };
        }
        let (large, small) = if self.steps > other.steps { (self, other) } else { (other, self) };
        // Two steps apart, the smaller is below 2^-256 of the larger.
        match large.steps.abs_diff(small.steps) {
            1 => Self::new(large.mantissa + small.mantissa.scaled(STEP_DOWN), large.steps),
            _ => large,
        }
    }
}

impl<M: Mantissa> Add for Wide<M> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        if self.steps == other.steps {
            Self::new(self.mantissa + other.mantissa, self.steps)
        } else if const { size_of::<M>() == size_of::<f64>() } {
            self.add_unaligned(other)
        } else {
            self.add_out_of_line(other)
        }
    }
}

impl<M: Mantissa> Neg for Wide<M> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { mantissa: -self.mantissa, ..self }
    }
}

impl<M: Mantissa> Sub for Wide<M> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl<M: Mantissa> Mul for Wide<M> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self::new(self.mantissa * other.mantissa, self.steps.saturating_add(other.steps))
    }
}

impl<M: Mantissa> Div for Wide<M> {
    type Output = Self;

    #[inline(always)]
    fn div(self, other: Self) -> Self {
        Self::new(self.mantissa / other.mantissa, self.steps.saturating_sub(other.steps))
    }
}

impl<M: Mantissa> PartialOrd for Wide<M> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if self.is_finite() && other.is_finite() {
            (*self - *other).leading().partial_cmp(&0.0)
        } else {
            self.leading().partial_cmp(&other.leading())
        }
    }
}

#[cfg(test)]
mod tests {
    use dashu_base::Abs;
    use proptest::prelude::*;

    use crate::number::Scalar;

    use super::*;

    fn fraction() -> impl Strategy<Value = Rational> {
        (1..u64::MAX, 1..u64::MAX, -1500..1500_isize).prop_map(
            |(numerator, denominator, exponent)| {
                let power = IBig::ONE << exponent.unsigned_abs();
                let ratio = Rational::from(numerator) / Rational::from(denominator);
                if exponent < 0 { ratio / power } else { ratio * power }
            },
        )
    }

    fn assert_within_unit<M: Mantissa>(a: &Rational, b: &Rational) {
        let close = |computed: Wide<M>, exact: Rational| {
            let error = ((computed.to_rational() - &exact) / exact).abs();
            assert!(error.to_f64().value() <= M::UNIT);
        };
        let (x, y) = (Wide::<M>::from_rational(a), Wide::<M>::from_rational(b));
        close(x, a.clone());
        close(x + y, x.to_rational() + y.to_rational());
        let mut sum = x;
        sum.add_product(&y, &(y / x));
        assert!(
            ((sum.to_rational() / (x + y * (y / x)).to_rational()).to_f64().value() - 1.0).abs()
                <= M::UNIT
        );
        close(x * y, x.to_rational() * y.to_rational());
        close(x / y, x.to_rational() / y.to_rational());
        assert_eq!(x < y, x.to_rational() < y.to_rational());
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::with_cases(2000)
        })]

        #[test]
        fn every_operation_is_within_one_unit(a in fraction(), b in fraction(), near in 1..999_u32) {
            for b in [b, &a * Rational::from(near) / Rational::from(7)] {
                assert_within_unit::<f64>(&a, &b);
                assert_within_unit::<DoubleDouble>(&a, &b);
            }
        }
    }
}
