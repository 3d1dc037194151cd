//! Residues modulo one large prime, the arithmetic that exact answers are lifted from.

use dashu_base::{Sign, UnsignedAbs};
use dashu_int::IBig;

use super::{Exact, Scalar};

/// A residue `x`, stored as `x * 2^64` so that a product needs no division (Montgomery 1985).
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Modular(u64);

const PRIME: u64 = Modular::PRIME;
/// `2^128` modulo the prime.
const SHIFT_SQUARED: u64 = ((u128::MAX % PRIME as u128 + 1) % PRIME as u128) as u64;
/// The inverse of the prime modulo `2^64`; each of Newton's steps doubles the bits that are right.
const PRIME_INVERSE: u64 = {
    let (mut inverse, mut steps) = (PRIME, 0);
    while steps < 5 {
        inverse = inverse.wrapping_mul(2_u64.wrapping_sub(PRIME.wrapping_mul(inverse)));
        steps += 1;
    }
    inverse
};

/// `a * b / 2^64` modulo the prime.
#[inline(always)]
fn reduced_product(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    let multiple = u128::from((product as u64).wrapping_mul(PRIME_INVERSE)) * u128::from(PRIME);
    let difference = ((product >> 64) as u64).wrapping_sub((multiple >> 64) as u64);
    difference.min(difference.wrapping_add(PRIME))
}

impl Modular {
    /// A prime of 62 bits with no pattern, so that no ordinary weight is a multiple of it.
    pub const PRIME: u64 = 0x3d93_5a41_7c2e_b601;

    pub fn new(value: u64) -> Self {
        Self(reduced_product(value, SHIFT_SQUARED))
    }

    pub fn from_integer(value: &IBig) -> Self {
        let size = value.unsigned_abs() % PRIME;
        Self::new(if value.sign() == Sign::Negative { PRIME - size } else { size })
    }

    /// The residue, below the prime.
    pub fn value(self) -> u64 {
        reduced_product(self.0, 1)
    }
}

impl Scalar for Modular {
    type Wider = Self;

    const UNIT: f64 = 0.0;
    const NANOSECONDS: f64 = 1.5;

    fn zero() -> Self {
        Self(0)
    }

    fn one() -> Self {
        Self::new(1)
    }

    fn from_exact(value: &Exact) -> Self {
        let value = value.to_rational();
        Self::from_integer(value.numerator()).over(&Self::new(value.denominator() % PRIME))
    }

    #[inline(always)]
    fn is_zero(&self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    fn plus(&self, other: &Self) -> Self {
        let sum = self.0 + other.0;
        Self(sum.min(sum.wrapping_sub(PRIME)))
    }

    #[inline(always)]
    fn times(&self, other: &Self) -> Self {
        Self(reduced_product(self.0, other.0))
    }

    fn over(&self, other: &Self) -> Self {
        self.times(&other.inverse())
    }

    /// Zero gives zero, which the caller's check of the result exposes.
    fn inverse(&self) -> Self {
        Self::new(inverse_modulo(self.value(), PRIME))
    }
}

/// By Euclid's algorithm, for a `prime` below 2^63.
pub(super) fn inverse_modulo(value: u64, prime: u64) -> u64 {
    // Each remainder is its factor times the value.
    let (mut remainders, mut factors) = ((prime, value), (0_i64, 1_i64));
    while remainders.1 != 0 {
        let quotient = remainders.0 / remainders.1;
        remainders = (remainders.1, remainders.0 % remainders.1);
        factors = (factors.1, factors.0 - quotient as i64 * factors.1);
    }
    factors.0.rem_euclid(prime as i64) as u64
}
