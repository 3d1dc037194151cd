//! Floating point of at least 192 bits, for matrix powers whose every rounding is used 10^18 times.

use dashu_base::{BitTest, UnsignedAbs};
use dashu_int::UBig;

use super::double_double::{DoubleDouble, power_of_two};
use super::exact::Exact;
use super::scalar::Scalar;
use super::wide::Precise;

const LIMBS: usize = 4;

/// The sum of `limbs[i] * 2^(64 (i + exponent))`, which is not negative. The last limb is zero only
/// if all are, and every operation cuts off what lies below the first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Long {
    limbs: [u64; LIMBS],
    exponent: i64,
}

impl Long {
    fn from_ratio(above: UBig, below: &UBig, exponent: i64) -> Self {
        let shift = LIMBS + 1 + below.bit_len() / 64;
        let bytes = ((above << (64 * shift)) / below).to_le_bytes();
        let limb = |bytes: &[u8]| bytes.iter().rfold(0, |limb, &byte| limb << 8 | u64::from(byte));
        let limbs = Vec::from_iter(bytes.chunks(8).map(limb));
        Self::leading(&limbs, exponent.saturating_sub(shift as i64))
    }

    /// The highest limbs of a longer number.
    fn leading(limbs: &[u64], exponent: i64) -> Self {
        let Some(top) = limbs.iter().rposition(|&limb| limb != 0) else { return Self::zero() };
        let limb = |index: usize| (top + 1 + index).checked_sub(LIMBS).map_or(0, |at| limbs[at]);
        Self {
            limbs: std::array::from_fn(limb),
            exponent: exponent.saturating_add((top + 1) as i64 - LIMBS as i64),
        }
    }

    fn digits(&self) -> UBig {
        UBig::from_le_bytes(self.limbs.map(u64::to_le_bytes).as_flattened())
    }

    /// The limbs of this number at the places of one whose exponent is no less.
    #[inline(always)]
    fn aligned(&self, exponent: i64) -> [u64; LIMBS] {
        let [_, b, c, d] = self.limbs;
        match exponent.abs_diff(self.exponent) {
            0 => self.limbs,
            1 => [b, c, d, 0],
            2 => [c, d, 0, 0],
            3 => [d, 0, 0, 0],
            _ => [0; LIMBS],
        }
    }

    /// `self - other`, or zero if that is negative; off by at most a rounding of `self`.
    pub fn excess_over(&self, other: &Self) -> Self {
        if other.is_zero() || other.exponent > self.exponent {
            return if other.is_zero() { *self } else { Self::zero() };
        }
        let mut limbs = self.limbs;
        let mut borrow = false;
        for (limb, less) in limbs.iter_mut().zip(other.aligned(self.exponent)) {
            let difference = i128::from(*limb) - i128::from(less) - i128::from(borrow);
            (*limb, borrow) = (difference as u64, difference < 0);
        }
        if borrow { Self::zero() } else { Self::leading(&limbs, self.exponent) }
    }

    /// The value to within three roundings.
    pub fn to_precise(self) -> Precise {
        let [_, b, c, d] = self.limbs;
        let shift = d.leading_zeros() % 64;
        let top = (u128::from(d) << 64 | u128::from(c)) << shift | u128::from(b) << shift >> 64;
        // The first 53 bits are exact, and the next 64 are rounded.
        let digits = DoubleDouble::sum(
            (top >> 75) as u64 as f64 * power_of_two(64),
            (top >> 11) as u64 as f64,
        );
        Precise::from_pair(digits)
            .times_power_of_two(64 * (i128::from(self.exponent) + 2) + 11 - i128::from(shift))
    }
}

impl Default for Long {
    #[inline(always)]
    fn default() -> Self {
        Self { limbs: [0; LIMBS], exponent: i64::MIN }
    }
}

impl From<u64> for Long {
    fn from(count: u64) -> Self {
        Self::leading(&[count], 0)
    }
}

impl Scalar for Long {
    type Wider = Self;

    const UNIT: f64 = power_of_two(-190);
    const NANOSECONDS: f64 = 20.0;

    fn one() -> Self {
        1.into()
    }

    fn from_exact(value: &Exact) -> Self {
        let (numerator, denominator) = value.to_rational().into_parts();
        Self::from_ratio(numerator.unsigned_abs(), &denominator, 0)
    }

    #[inline(always)]
    fn is_zero(&self) -> bool {
        self.limbs[LIMBS - 1] == 0
    }

    #[inline(always)]
    fn plus(&self, other: &Self) -> Self {
        let (large, small) =
            if self.exponent < other.exponent { (other, self) } else { (self, other) };
        let mut limbs = large.limbs;
        let mut carry = 0;
        for (limb, more) in limbs.iter_mut().zip(small.aligned(large.exponent)) {
            let sum = u128::from(*limb) + u128::from(more) + carry;
            (*limb, carry) = (sum as u64, sum >> 64);
        }
        match (carry, limbs) {
            (0, _) => Self { limbs, ..*large },
            (_, [_, b, c, d]) => {
                Self { limbs: [b, c, d, 1], exponent: large.exponent.saturating_add(1) }
            }
        }
    }

    #[inline(always)]
    fn times(&self, other: &Self) -> Self {
        if self.is_zero() || other.is_zero() {
            return Self::zero();
        }
        let mut product = [0; 2 * LIMBS];
        for (i, &a) in self.limbs.iter().enumerate() {
            let mut carry = 0;
            for (j, &b) in other.limbs.iter().enumerate() {
                let sum = u128::from(a) * u128::from(b) + u128::from(product[i + j]) + carry;
                (product[i + j], carry) = (sum as u64, sum >> 64);
            }
            product[i + LIMBS] = carry as u64;
        }
        let exponent = self.exponent.saturating_add(other.exponent);
        match product {
            [.., a, b, c, d, 0] => {
                Self { limbs: [a, b, c, d], exponent: exponent.saturating_add(3) }
            }
            [.., a, b, c, d] => Self { limbs: [a, b, c, d], exponent: exponent.saturating_add(4) },
        }
    }

    fn over(&self, other: &Self) -> Self {
        let exponent = self.exponent.saturating_sub(other.exponent);
        Self::from_ratio(self.digits(), &other.digits(), exponent)
    }

    /// Far enough from the ends of the exponent that a few products cannot overflow it.
    fn in_range(&self) -> bool {
        self.is_zero() || self.exponent.unsigned_abs() < 1 << 60
    }
}

#[cfg(test)]
mod tests {
    use dashu_base::Abs;

    use super::*;
    use crate::number::Rational;

    fn value(long: Long) -> Rational {
        Rational::from(long.digits()) * Rational::from(2).pow(64 * long.exponent as isize)
    }

    #[test]
    fn every_operation_is_within_one_unit() {
        let texts = ["1", "1/3", "18446744073709551615", "18446744073709551617/7", "1e-40", "3e70"];
        let exact = texts.map(|text| text.parse::<Exact>().unwrap());
        let assert_near = |computed: Rational, truth: Rational, size: &Rational, unit: f64| {
            assert!((computed - truth).abs() <= size * Rational::try_from(unit).unwrap());
        };
        for (first, second) in exact.iter().flat_map(|a| exact.iter().map(move |b| (a, b))) {
            let (x, y) = (Long::from_exact(first), Long::from_exact(second));
            let (a, b) = (value(x), value(y));
            for (computed, truth) in [
                (x, first.to_rational()),
                (x.plus(&y), &a + &b),
                (x.times(&y), &a * &b),
                (x.over(&y), &a / &b),
            ] {
                assert_near(value(computed), truth.clone(), &truth, Long::UNIT);
            }
            if a > b {
                assert_near(value(x.excess_over(&y)), &a - &b, &a, Long::UNIT);
            } else {
                assert!(x.excess_over(&y).is_zero());
            }
            assert_near(x.to_precise().to_rational(), a.clone(), &a, 3.0 * Precise::UNIT);
        }
    }
}
