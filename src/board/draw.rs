//! A random choice among actions: a die, or a cell's effect.

use std::sync::Arc;

use dashu_int::IBig;

use super::Action;
use crate::advice::Advice;
use crate::budget::{Budget, size};
use crate::error::{Error, Result};
use crate::number::{Exact, Rational};

static ONE: Exact = Exact::ONE;
/// Counts of sums past this size take seconds to make, and slow every step after that.
const MOST_COUNT_BYTES: f64 = 5e8;

/// Actions with positive weights; there is at least one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Draw {
    Certain(Action),
    /// Moves by `1..=sides`, all equally likely.
    Uniform {
        sides: u64,
    },
    Weighted(Arc<[(Action, Exact)]>),
}

impl Draw {
    /// The most faces that a die may have, and the largest sum of several dice.
    pub const MOST_FACES: u64 = 1_000_000;

    /// A draw from `faces`, whose weights are not negative. Those of weight zero are left out.
    pub fn weighted(mut faces: Vec<(Action, Exact)>) -> Result<Self> {
        if faces.len() as u64 > Self::MOST_FACES {
            return Err(too_many_faces());
        }
        faces.retain(|(_, weight)| !weight.is_zero());
        let is_uniform = || {
            (1..)
                .zip(&faces)
                .all(|(side, face)| face.0 == Action::by(side) && face.1.is_identical(&faces[0].1))
        };
        match faces[..] {
            [] => Err(Error::input("all weights are zero; at least one must be positive")),
            [(action, _)] => Ok(Self::Certain(action)),
            _ if is_uniform() => Ok(Self::Uniform { sides: faces.len() as u64 }),
            _ => Ok(Self::Weighted(faces.into())),
        }
    }

    /// The sum of `dice` dice with faces `1..=sides`. Both numbers are positive.
    pub fn sum(dice: u64, sides: u64, budget: &Budget) -> Result<Self> {
        if dice.saturating_mul(sides) > Self::MOST_FACES {
            return Err(too_many_faces());
        }
        if dice == 1 && sides > 1 {
            return Ok(Self::Uniform { sides });
        }
        let sums = (dice * (sides - 1) + 1) as f64;
        let bytes = 2.0 * sums * (100.0 + dice as f64 * (sides as f64).log2() / 8.0);
        let work = format!("counting the sums of {dice}d{sides} exactly");
        let instead = [
            Advice::plain("use fewer dice"),
            Advice::option("allow that much with {}", "max-memory"),
        ];
        if bytes > MOST_COUNT_BYTES && !budget.is_memory_given() {
            let cause = format!("{work} would need about {} of memory", size(bytes));
            return Err(Error::limit(cause).advise(&instead));
        }
        budget.require(bytes, work, &instead)?;
        let ways = ways_to_roll(dice as i64, sides as i64, budget)?.into_iter().map(Rational::from);
        Self::weighted(
            (dice as i64..).map(Action::by).zip(ways.map(Exact::from_rational)).collect(),
        )
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Certain(_) => 1,
            Self::Uniform { sides } => *sides as usize,
            Self::Weighted(faces) => faces.len(),
        }
    }

    pub fn faces(&self) -> impl Iterator<Item = (Action, &Exact)> + Clone {
        (0..self.len()).map(move |index| match self {
            Self::Certain(action) => (*action, &ONE),
            Self::Uniform { .. } => (Action::by(index as i64 + 1), &ONE),
            Self::Weighted(faces) => (faces[index].0, &faces[index].1),
        })
    }
}

fn too_many_faces() -> Error {
    Error::limit(format!(
        "a die may have at most {} faces, and dice may sum to no more",
        Draw::MOST_FACES
    ))
}

/// The coefficients of `P = ((1 - x^s) / (1 - x))^n`: the ways for `n` dice of `s` sides to give
/// each sum. Comparing coefficients in `(1 - x)(1 - x^s) P' = n (1 - s x^(s-1) + (s - 1) x^s) P`
/// gives each from three earlier ones.
fn ways_to_roll(n: i64, s: i64, budget: &Budget) -> Result<Vec<IBig>> {
    let (mut ways, zero) = (vec![IBig::ONE], IBig::ZERO);
    for k in 0..n * (s - 1) {
        if k % 1024 == 1023 {
            budget.check_time()?;
            budget.report("counting the sums of the dice", k as f64 / (n * (s - 1)) as f64);
        }
        let earlier = |index: i64| usize::try_from(index).map_or(&zero, |index| &ways[index]);
        let sum = earlier(k) * (k + n)
            + earlier(k + 1 - s) * (k + 1 - s - n * s)
            + earlier(k - s) * (n * s - n - k + s);
        ways.push(sum / (k + 1));
    }
    Ok(ways)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_of_dice_have_the_known_counts() {
        let counts = |n, s| {
            ways_to_roll(n, s, &Budget::default())
                .unwrap()
                .iter()
                .map(|ways| u64::try_from(ways).unwrap())
                .collect::<Vec<_>>()
        };
        assert_eq!(counts(2, 6), [1, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1]);
        assert_eq!(counts(3, 6), [1, 3, 6, 10, 15, 21, 25, 27, 27, 25, 21, 15, 10, 6, 3, 1]);
        assert_eq!(counts(5, 2), [1, 5, 10, 10, 5, 1]);
        assert_eq!(counts(4, 1), [1]);
    }
}
