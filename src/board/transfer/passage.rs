//! A way from one point to another: its chance, and the time that it takes if it is taken.

use crate::number::{Real, Scalar, Wide};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Passage<S> {
    pub chance: S,
    /// The mean and variance of the turns, given that this way is taken. The variance needs few
    /// digits, since its errors add up over levels of squaring and not over cells.
    pub mean: S,
    pub variance: Wide,
}

#[inline(always)]
fn rough(value: &impl Real) -> Wide {
    value.to_precise().convert()
}

impl<S: Real> Passage<S> {
    pub fn impossible() -> Self {
        Self::fixed(S::zero(), S::zero())
    }

    pub fn instant() -> Self {
        Self::fixed(S::one(), S::zero())
    }

    pub fn fixed(chance: S, turns: S) -> Self {
        Self { chance, mean: turns, variance: Wide::zero() }
    }

    pub fn is_possible(&self) -> bool {
        !self.chance.is_zero()
    }

    /// This way, and then `next`.
    #[inline(always)]
    pub fn then(&self, next: &Self) -> Self {
        Self {
            chance: self.chance.times(&next.chance),
            mean: self.mean.plus(&next.mean),
            variance: self.variance.plus(&next.variance),
        }
    }

    /// Any one of several possible `ways`. The law of total variance takes only differences of
    /// means, where `E[T^2] - E[T]^2` would cancel.
    pub fn any_of(ways: &[Self]) -> Self {
        match ways {
            [] => return Self::impossible(),
            [only] => return only.clone(),
            _ => {}
        }
        let (mut chance, mut time, mut spread) = (S::zero(), S::zero(), Wide::zero());
        for way in ways {
            chance.add(&way.chance);
            time.add_product(&way.chance, &way.mean);
        }
        let inverse = chance.inverse();
        let mean = time.times(&inverse);
        for way in ways {
            let deviation = rough(&way.mean.minus(&mean));
            spread
                .add_product(&rough(&way.chance), &way.variance.plus(&deviation.times(&deviation)));
        }
        Self { chance, mean, variance: spread * rough(&inverse) }
    }

    /// Going round this loop until it is left. `leaving` is the weight of all other ways; the
    /// result's chance is its inverse, so that those ways add up to 1 after it.
    ///
    /// The number of rounds is geometric, with mean `n = loop / leaving` and variance `n (n + 1)`.
    pub fn repeated(&self, leaving: &S) -> Self {
        let inverse = leaving.inverse();
        let rounds = self.chance.times(&inverse);
        let mean = rounds.times(&self.mean);
        let variance =
            rough(&rounds) * self.variance + rough(&mean) * (rough(&mean) + rough(&self.mean));
        Self { chance: inverse, mean, variance }
    }

    pub fn map<T>(&self, convert: impl Fn(&S) -> T) -> Passage<T> {
        Passage {
            chance: convert(&self.chance),
            mean: convert(&self.mean),
            variance: self.variance,
        }
    }
}
