//! Random numbers that depend on the seed alone.

use std::ops::Range;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// xoshiro256++. Ranges are drawn here, since `rand` may change its way between versions.
pub(crate) struct Random(Xoshiro256PlusPlus);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// A number of `range`, which is not empty. The chances of two differ by at most 2^-64.
    pub fn within(&mut self, range: Range<u64>) -> u64 {
        let scaled = u128::from(self.0.next_u64()) * u128::from(range.end - range.start);
        range.start + (scaled >> 64) as u64
    }

    /// A number of `range` other than `excluded`, which is one of several in it.
    pub fn other_than(&mut self, excluded: u64, range: Range<u64>) -> u64 {
        let number = self.within(range.start..range.end - 1);
        number + u64::from(number >= excluded)
    }
}
