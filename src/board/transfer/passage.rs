//! A way from one point to another: its chance, and the first two moments of its time.

use crate::chain::Delay;
use crate::number::{Exact, Long, Precise, Scalar};

/// `P(way)`, `E[T; way]` and `E[T^2; way]`. They add up over ways; only a variance is a difference.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Passage {
    pub chance: Long,
    pub time: Long,
    square: Long,
    /// The turns, if they are always the same.
    turns: Option<u128>,
}

impl Passage {
    /// The rough cost of [`Self::add_sequence`].
    pub const NANOSECONDS: f64 = 6.0 * Long::NANOSECONDS;

    pub fn impossible() -> Self {
        Self { chance: Long::zero(), time: Long::zero(), square: Long::zero(), turns: None }
    }

    pub fn instant() -> Self {
        Self::fixed(Long::one(), 0)
    }

    pub fn fixed(chance: Long, turns: u64) -> Self {
        let time = chance.times(&turns.into());
        Self { chance, time, square: time.times(&turns.into()), turns: Some(turns.into()) }
    }

    pub fn is_possible(&self) -> bool {
        !self.chance.is_zero()
    }

    pub fn add(&mut self, other: &Self) {
        if other.is_possible() && self.turns != other.turns {
            self.turns = other.turns.filter(|_| !self.is_possible());
        }
        self.chance.add(&other.chance);
        self.time.add(&other.time);
        self.square.add(&other.square);
    }

    /// This way, and then `next`.
    pub fn then(&self, next: &Self) -> Self {
        let cross = self.time.times(&next.time);
        let own = self.square.times(&next.chance).plus(&self.chance.times(&next.square));
        Self {
            chance: self.chance.times(&next.chance),
            time: self.time.times(&next.chance).plus(&self.chance.times(&next.time)),
            square: own.plus(&cross).plus(&cross),
            turns: self.turns.zip(next.turns).and_then(|(own, next)| own.checked_add(next)),
        }
    }

    /// Adds the way `first` and then `next`.
    #[inline(always)]
    pub fn add_sequence(&mut self, first: &Self, next: &Self) {
        if first.is_possible() && next.is_possible() {
            self.add(&first.then(next));
        }
    }

    /// Puts any number of rounds of this loop before each of the `ways` out of it, which then add up
    /// to 1. With `n` the inverse of their chance, the rounds have the moments `n`, `n^2 E[T]` and
    /// `n^2 (E[T^2] + 2 n E[T]^2)`.
    pub fn repeat_before(&self, ways: &mut [Self]) {
        let chance = ways.iter().fold(Long::zero(), |sum, way| sum.plus(&way.chance)).inverse();
        let squared = chance.times(&chance);
        let cross = chance.times(&self.time).times(&self.time);
        let square = self.square.plus(&cross).plus(&cross).times(&squared);
        let rounds = Self {
            chance,
            time: self.time.times(&squared),
            square,
            turns: self.time.is_zero().then_some(0),
        };
        for way in ways.iter_mut() {
            *way = rounds.then(way);
        }
    }

    /// The time that a possible way takes. The variance is a difference, and so is off by a share of
    /// the second moment; it is zero only if the time is fixed, and then the mean is exact.
    pub fn delay(&self) -> Delay {
        if let Some(turns) = self.turns {
            return Delay { mean: Exact::from_rational(turns.into()), variance: Exact::ZERO };
        }
        let chance = self.chance.to_precise();
        let square = self.square.times(&self.chance);
        let spread = square
            .excess_over(&self.time.times(&self.time))
            .to_precise()
            .max(square.to_precise() * Precise::from_f64(Long::UNIT));
        Delay {
            mean: Exact::from_precise(self.time.to_precise() / chance),
            variance: Exact::from_precise(spread / (chance * chance)),
        }
    }
}
