//! About 32 digits, as the unevaluated sum of two doubles.
//!
//! With u = 2^-53, a sum is off by at most about 3u^2, a product by 7u^2 and a quotient by 15u^2
//! (Joldes, Muller and Popescu 2017). The products split their factors as Dekker does, so results
//! are the same with or without fused multiply-add.

use std::ops::{Add, Div, Mul, Neg};

/// `high + low`, where `high` is the sum rounded to a double.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct DoubleDouble {
    pub high: f64,
    pub low: f64,
}

impl DoubleDouble {
    /// `a + b` exactly.
    #[inline(always)]
    pub fn sum(a: f64, b: f64) -> Self {
        let high = a + b;
        let b_part = high - a;
        Self { high, low: (a - (high - b_part)) + (b - b_part) }
    }

    /// `a + b` exactly, given `|a| >= |b|`.
    #[inline(always)]
    fn ordered_sum(a: f64, b: f64) -> Self {
        let high = a + b;
        Self { high, low: b - (high - a) }
    }

    /// `a * b` exactly.
    #[inline(always)]
    pub fn product(a: f64, b: f64) -> Self {
        let high = a * b;
        let ((a1, a2), (b1, b2)) = (halves(a), halves(b));
        Self { high, low: ((a1 * b1 - high) + a1 * b2 + a2 * b1) + a2 * b2 }
    }
}

/// Two numbers of 26 bits that add up to `value`.
#[inline(always)]
fn halves(value: f64) -> (f64, f64) {
    let scaled = value * 134_217_729.0;
    let upper = scaled - (scaled - value);
    (upper, value - upper)
}

impl Add for DoubleDouble {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let highs = Self::sum(self.high, other.high);
        let lows = Self::sum(self.low, other.low);
        let partial = Self::ordered_sum(highs.high, highs.low + lows.high);
        Self::ordered_sum(partial.high, partial.low + lows.low)
    }
}

impl Neg for DoubleDouble {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

impl Mul for DoubleDouble {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let leading = Self::product(self.high, other.high);
        let cross = self.high * other.low + self.low * other.high;
        Self::ordered_sum(leading.high, leading.low + cross)
    }
}

impl Div for DoubleDouble {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        let estimate = self.high / other.high;
        let remainder = self + -(other * Self { high: estimate, low: 0.0 });
        Self::ordered_sum(estimate, remainder.high / other.high)
    }
}

/// 2^exponent, for an exponent in the range of normal doubles.
pub(crate) const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}
