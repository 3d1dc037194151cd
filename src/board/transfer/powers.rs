//! Any power of something that can be joined to itself, from a table of digits.

use rustc_hash::FxHashMap;

use super::passage::Passage;
use super::rolls::Rolls;
use crate::budget::Budget;
use crate::error::Result;
use crate::number::{Scalar, require_safe};

/// Exponents are put together from digits of this many bits, whose powers are kept.
const DIGIT_BITS: u32 = 6;

/// A run of like cells.
pub(super) trait Joinable: Clone {
    fn ways(&self) -> &[Passage];

    fn join(&self, other: &Self, rolls: &Rolls) -> Self;
}

pub(super) struct Powers<'a, T> {
    rolls: &'a Rolls,
    budget: &'a Budget,
    /// By exponent: the powers of two, and the digits that are needed.
    table: FxHashMap<u64, T>,
}

/// The rough number of joins that it takes to make `count` powers of up to `highest`.
pub(super) fn joins(count: f64, highest: u64) -> f64 {
    let bits = f64::from(highest.max(1).ilog2() + 1);
    let digits = (bits / f64::from(DIGIT_BITS)).ceil();
    bits + (count * bits / 2.0).min(digits * (count + f64::from(1 << DIGIT_BITS)))
}

impl<'a, T: Joinable> Powers<'a, T> {
    /// Prepares to raise `first` to any of the `exponents`.
    pub fn new(
        first: T,
        exponents: impl Iterator<Item = u64> + Clone,
        rolls: &'a Rolls,
        budget: &'a Budget,
    ) -> Result<Self> {
        let mut powers = Self { rolls, budget, table: FxHashMap::from_iter([(1, first)]) };
        let levels = exponents.clone().fold(1, u64::max).ilog2();
        for level in 0..levels {
            powers.learn(1 << level, 1 << level)?;
            budget.report("squaring", f64::from(level + 1) / f64::from(levels));
        }
        for digit in exponents.flat_map(digits) {
            // A digit is built up from its lowest bit, so that digits share their parts.
            let mut part = 1 << digit.trailing_zeros();
            while part < digit {
                let bit = 1 << (digit - part).trailing_zeros();
                powers.learn(part, bit)?;
                part += bit;
            }
        }
        Ok(powers)
    }

    fn learn(&mut self, a: u64, b: u64) -> Result<()> {
        if !self.table.contains_key(&(a + b)) {
            self.table.insert(a + b, self.joined(&self.table[&a], &self.table[&b])?);
        }
        Ok(())
    }

    fn joined(&self, a: &T, b: &T) -> Result<T> {
        self.budget.check_time()?;
        let joined = a.join(b, self.rolls);
        require_safe(joined.ways().iter().all(|way| way.chance.in_range())).map(|()| joined)
    }

    /// The power for one of the exponents; `None` if that is 0.
    pub fn of(&self, exponent: u64) -> Result<Option<T>> {
        let mut parts = digits(exponent).map(|digit| &self.table[&digit]);
        let first = parts.next().cloned();
        first
            .map(|first| parts.try_fold(first, |joined, part| self.joined(&joined, part)))
            .transpose()
    }
}

/// The digits of `length` that are not zero, each at its place value.
fn digits(length: u64) -> impl Iterator<Item = u64> {
    let places = (0..u64::BITS).step_by(DIGIT_BITS as usize);
    places.map(move |place| length & (((1 << DIGIT_BITS) - 1) << place)).filter(|&digit| digit > 0)
}
