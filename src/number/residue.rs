//! Residues modulo a prime that the user chooses.

use dashu_base::{Sign, UnsignedAbs};

use super::exact::Exact;
use super::modular::inverse_modulo;
use super::scalar::Scalar;
use crate::error::{Error, Result};

/// A prime below 2^63.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prime(u64);

/// A residue with its prime. That is 0 for the small whole numbers that a solver makes up itself.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Residue {
    /// `UNDEFINED` after a division by zero, and in all that is computed from one.
    value: u64,
    prime: u64,
}

const UNDEFINED: u64 = u64::MAX;

impl Prime {
    /// By the test of Miller and Rabin, which these bases make certain below 2^64.
    pub fn new(number: u64) -> Result<Self> {
        let passes = |&base: &u64| {
            let (twos, base) = ((number - 1).trailing_zeros(), Self(number).whole(base));
            let powers = std::iter::successors(Some(base.power((number - 1) >> twos)), |power| {
                Some(power.times(power))
            });
            base.is_zero()
                || powers
                    .take(twos as usize)
                    .enumerate()
                    .any(|(at, power)| power.value == number - 1 || (at == 0 && power.value == 1))
        };
        match number == 2
            || ((3..1 << 63).contains(&number)
                && [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37].iter().all(passes))
        {
            true => Ok(Self(number)),
            false => Err(Error::input(format!("needs a prime below 2^63, and {number} is none"))
                .of_option("mod")),
        }
    }

    fn whole(self, number: u64) -> Residue {
        Residue { value: number % self.0, prime: self.0 }
    }

    pub fn residue(self, number: &Exact) -> Residue {
        if let Some(count) = number.is_double().then(|| number.to_count()).flatten() {
            return self.whole(count);
        }
        let number = number.to_rational();
        let size = self
            .whole(number.numerator().unsigned_abs() % self.0)
            .over(&self.whole(number.denominator() % self.0));
        if number.sign() == Sign::Negative { self.whole(0).minus(&size) } else { size }
    }
}

impl Residue {
    /// `None` if it came from a division by zero.
    pub fn value(self) -> Option<u64> {
        (self.value != UNDEFINED).then_some(self.value)
    }

    pub fn minus(&self, other: &Self) -> Self {
        let prime = self.prime | other.prime;
        self.plus(&other.times(&Self { value: prime.wrapping_sub(1), prime }))
    }

    fn power(self, exponent: u64) -> Self {
        (0..u64::BITS - exponent.leading_zeros()).rev().fold(Self::one(), |power, bit| {
            let square = power.times(&power);
            if exponent >> bit & 1 == 1 { square.times(&self) } else { square }
        })
    }

    #[inline(always)]
    fn combined(&self, other: &Self, whole: u128) -> Self {
        let prime = self.prime | other.prime;
        let value = match u64::try_from(whole) {
            _ if self.value.max(other.value) == UNDEFINED => UNDEFINED,
            Ok(whole) if prime == 0 || whole < prime => whole,
            Ok(whole) if whole - prime < prime => whole - prime,
            Ok(whole) => whole % prime,
            Err(_) => whole.checked_rem(prime.into()).map_or(UNDEFINED, |rest| rest as u64),
        };
        Self { value, prime }
    }
}

impl Scalar for Residue {
    type Wider = Self;

    const UNIT: f64 = 0.0;
    const NANOSECONDS: f64 = 8.0;

    fn zero() -> Self {
        Self { value: 0, prime: 0 }
    }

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
        self.combined(other, u128::from(self.value) + u128::from(other.value))
    }

    #[inline(always)]
    fn times(&self, other: &Self) -> Self {
        self.combined(other, u128::from(self.value) * u128::from(other.value))
    }

    fn over(&self, other: &Self) -> Self {
        self.times(&other.inverse())
    }

    fn inverse(&self) -> Self {
        match (self.value, self.prime) {
            (1, _) => *self,
            (0 | UNDEFINED, _) | (_, 0) => Self { value: UNDEFINED, ..*self },
            (value, prime) => Self { value: inverse_modulo(value, prime), prime },
        }
    }
}
