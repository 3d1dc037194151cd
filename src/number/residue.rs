//! Arithmetic modulo a prime: one that the user chooses, or the one that exact answers are lifted from.

use dashu_base::{Sign, UnsignedAbs};
use dashu_int::IBig;

use super::exact::Exact;
use super::scalar::Scalar;
use crate::error::{Error, Result};

/// A prime below 2^63.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prime(u64);

/// A residue with its prime. That is 0 for the small whole numbers that a solver makes up itself.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Residue {
    /// `UNDEFINED` after a division by zero, and in all that is computed from one.
    value: u64,
    prime: u64,
}

const UNDEFINED: u64 = u64::MAX;

impl Prime {
    /// A prime of 62 bits with no pattern, so that no ordinary weight is a multiple of it.
    pub const LIFTING: Self = Self(0x3d93_5a41_7c2e_b601);

    /// By the test of Miller and Rabin, which these bases make certain below 2^64.
    pub fn new(number: u64) -> Result<Self> {
        const BASES: [u64; 12] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37];
        let passes = |&base: &u64| {
            let twos = (number - 1).trailing_zeros();
            let first = Self(number).whole(base).power((number - 1) >> twos);
            let squares = std::iter::successors(Some(first), |power| Some(power.times(power)));
            base.is_multiple_of(number)
                || first.value == 1
                || squares.take(twos as usize).any(|power| power.value == number - 1)
        };
        if number == 2 || (3..1 << 63).contains(&number) && BASES.iter().all(passes) {
            return Ok(Self(number));
        }
        Err(Error::input(format!("needs a prime below 2^63, and {number} is none"))
            .of_option("mod"))
    }

    pub const fn get(self) -> u64 {
        self.0
    }

    #[inline]
    fn whole(self, number: u64) -> Residue {
        Residue { value: number % self.0, prime: self.0 }
    }

    #[inline]
    pub fn integer(self, number: &IBig) -> Residue {
        let size = number.unsigned_abs() % self.0;
        self.whole(if number.sign() == Sign::Negative { self.0 - size } else { size })
    }

    pub fn residue(self, number: &Exact) -> Residue {
        if let Some(count) = number.is_double().then(|| number.to_count()).flatten() {
            return self.whole(count);
        }
        let number = number.to_rational();
        self.integer(number.numerator()).over(&self.whole(number.denominator() % self.0))
    }
}

impl Residue {
    /// `None` if it came from a division by zero.
    pub fn value(self) -> Option<u64> {
        (self.value != UNDEFINED).then_some(self.value)
    }

    pub fn minus(&self, other: &Self) -> Self {
        let prime = self.prime | other.prime;
        self.plus_product(other, &Self { value: prime.wrapping_sub(1), prime })
    }

    fn power(self, exponent: u64) -> Self {
        (0..u64::BITS - exponent.leading_zeros()).rev().fold(Self::one(), |power, bit| {
            let square = power.times(&power);
            if exponent >> bit & 1 == 1 { square.times(&self) } else { square }
        })
    }

    /// `self + a b`. The prime for lifting needs no division (Barrett 1986).
    #[inline(always)]
    fn plus_product(&self, a: &Self, b: &Self) -> Self {
        const PRIME: u64 = Prime::LIFTING.0;
        const RECIPROCAL: u128 = (1 << 125) / PRIME as u128;
        let prime = self.prime | a.prime | b.prime;
        let whole = u128::from(self.value) + u128::from(a.value) * u128::from(b.value);
        let value = if prime == PRIME && (self.value | a.value | b.value) < 1 << 62 {
            // `whole` is below 2^124, so this quotient is less than 2 below the true one.
            let quotient = ((u128::from((whole >> 60) as u64) * RECIPROCAL) >> 65) as u64;
            let rest = (whole as u64).wrapping_sub(quotient.wrapping_mul(PRIME));
            rest.min(rest.wrapping_sub(PRIME))
        } else if self.value.max(a.value).max(b.value) == UNDEFINED {
            UNDEFINED
        } else {
            remainder(whole, prime)
        };
        Self { value, prime }
    }
}

/// `whole` modulo the `prime`; without one, the number itself if it fits.
fn remainder(whole: u128, prime: u64) -> u64 {
    match u64::try_from(whole) {
        Ok(whole) if prime == 0 || whole < prime => whole,
        Ok(whole) => whole % prime,
        Err(_) => whole.checked_rem(prime.into()).map_or(UNDEFINED, |rest| rest as u64),
    }
}

impl Scalar for Residue {
    type Wider = Self;

    const UNIT: f64 = 0.0;
    const NANOSECONDS: f64 = 2.0;

    fn one() -> Self {
        Self { value: 1, prime: 0 }
    }

    /// Without a prime, only a whole number has a residue; see [`Prime::residue`].
    fn from_exact(value: &Exact) -> Self {
        Self { value: value.to_count().unwrap_or(UNDEFINED), prime: 0 }
    }

    #[inline(always)]
    fn is_zero(&self) -> bool {
        self.value == 0
    }

    #[inline(always)]
    fn plus(&self, other: &Self) -> Self {
        let prime = self.prime | other.prime;
        if self.value.max(other.value) < prime {
            let sum = self.value + other.value;
            Self { value: sum.min(sum.wrapping_sub(prime)), prime }
        } else {
            self.plus_product(other, &Self::one())
        }
    }

    #[inline(always)]
    fn times(&self, other: &Self) -> Self {
        Self::zero().plus_product(self, other)
    }

    #[inline(always)]
    fn add_product(&mut self, a: &Self, b: &Self) {
        *self = self.plus_product(a, b);
    }

    fn over(&self, other: &Self) -> Self {
        self.times(&other.inverse())
    }

    /// By Euclid's algorithm.
    fn inverse(&self) -> Self {
        if self.value == 1 {
            return *self;
        }
        if matches!(self.value, 0 | UNDEFINED) || self.prime == 0 {
            return Self { value: UNDEFINED, ..*self };
        }
        // Each remainder is its factor times the value.
        let mut remainders = (self.prime, self.value);
        let mut factors = (0_i64, 1_i64);
        while remainders.1 != 0 {
            let quotient = remainders.0 / remainders.1;
            remainders = (remainders.1, remainders.0 % remainders.1);
            factors = (factors.1, factors.0 - quotient as i64 * factors.1);
        }
        Self {
            value: (factors.0 + if factors.0 < 0 { self.prime as i64 } else { 0 }) as u64,
            ..*self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reduction_without_division_gives_the_remainder() {
        let prime = Prime::LIFTING;
        let random =
            std::iter::successors(Some(prime.0 - 1), |x| Some(x.wrapping_mul(*x | 5) % prime.0));
        let values = Vec::from_iter(random.take(300).chain([0, 1, prime.0 - 2]));
        for (&a, &b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
            let truth = (u128::from(a) * u128::from(b) + u128::from(b)) % u128::from(prime.0);
            let (a, b) = (prime.whole(a), prime.whole(b));
            assert_eq!(b.plus_product(&a, &b).value(), Some(truth as u64));
        }
    }
}
