//! Sums of dice, and the ways to roll each.

use dashu_int::IBig;

use crate::advice::Advice;
use crate::budget::{Budget, size};
use crate::error::{Error, Result};

/// The most faces that a die may have, and the largest sum of several dice.
pub(crate) const MOST_FACES: u64 = 1_000_000;
/// Counts of sums past this size take seconds to make, and slow every step after that.
const MOST_COUNT_BYTES: f64 = 5e8;

/// Dice that are added or taken away, and a constant: `2d6`, `d4+d6`, `d6-1`.
#[derive(Default)]
pub(crate) struct Dice {
    /// How many there are of each kind, negative if they are taken away, and their sides. Neither is 0.
    pub kinds: Vec<(i64, i64)>,
    pub constant: i64,
}

impl Dice {
    /// The sides, if this is one die as it is.
    pub fn sole(&self) -> Option<u64> {
        match (&self.kinds[..], self.constant) {
            (&[(1, sides)], 0) if sides as u64 <= MOST_FACES => Some(sides as u64),
            _ => None,
        }
    }

    /// Each sum with its number of ways, in increasing order.
    pub fn sums(&self, budget: &Budget) -> Result<Vec<(i64, IBig)>> {
        let total = |of: fn(f64, f64) -> f64| {
            self.kinds.iter().map(|&(dice, sides)| of(dice.abs() as f64, sides as f64)).sum::<f64>()
        };
        if total(|dice, sides| dice * sides) > MOST_FACES as f64 {
            return Err(too_many_faces());
        }
        let mut kinds = Vec::from_iter(self.kinds.iter().map(|&(dice, sides)| (dice.abs(), sides)));
        kinds.sort_unstable();
        let (dice, sides) = kinds.pop().unwrap_or((0, 1));
        let bytes = 2.0
            * (total(|dice, sides| dice * (sides - 1.0)) + 1.0)
            * (100.0 + total(|dice, sides| dice * sides.log2()) / 8.0);
        let work = format!(
            "counting the sums of {dice}d{sides}{} exactly",
            if kinds.is_empty() { "" } else { " and the other dice" }
        );
        let instead = [
            Advice::plain("use fewer dice"),
            Advice::option("allow that much with {}", "max-memory"),
        ];
        if bytes > MOST_COUNT_BYTES && !budget.is_memory_given() {
            let cause = format!("{work} would need about {} of memory", size(bytes));
            return Err(Error::limit(cause).advise(&instead));
        }
        budget.require(bytes, &work, &instead)?;
        if bytes * (total(|dice, _| dice) - dice as f64) > 100.0 * MOST_COUNT_BYTES {
            return Err(Error::limit(format!("{work} would take too long")).advise(&instead[..1]));
        }
        let mut ways = ways_to_roll(dice, sides, budget)?;
        for sides in
            kinds.into_iter().flat_map(|(dice, sides)| (0..dice).map(move |_| sides as usize))
        {
            budget.check_time()?;
            ways = with_one_more(&ways, sides);
        }
        // A die that is taken away has the same ways, from minus its highest face.
        let lowest = |&(dice, sides): &(i64, i64)| if dice > 0 { dice } else { dice * sides };
        let least: i64 = self.kinds.iter().map(lowest).sum();
        Ok((least + self.constant..).zip(ways).collect())
    }

    /// The ways to roll `sum` with two or more dice that all show the same face.
    pub fn doubles(&self, sum: i64) -> i64 {
        let fewest_sides = self.kinds.iter().map(|kind| kind.1).min().unwrap_or(0);
        let net = self.kinds.iter().map(|kind| kind.0).sum::<i64>();
        let rest = sum - self.constant;
        match net {
            _ if self.kinds.iter().map(|kind| kind.0.abs()).sum::<i64>() < 2 => 0,
            0 => fewest_sides * i64::from(rest == 0),
            _ => i64::from(rest % net == 0 && (1..=fewest_sides).contains(&(rest / net))),
        }
    }
}

/// The ways for each sum after one more die: sums over a window as wide as its sides.
fn with_one_more(ways: &[IBig], sides: usize) -> Vec<IBig> {
    let mut window = IBig::ZERO;
    let next = |index: usize| {
        window += ways.get(index).unwrap_or(&IBig::ZERO);
        window -= index.checked_sub(sides).map_or(&IBig::ZERO, |past| &ways[past]);
        window.clone()
    };
    (0..ways.len() + sides - 1).map(next).collect()
}

pub(super) fn too_many_faces() -> Error {
    let cause = format!("a die may have at most {MOST_FACES} faces, and dice may sum to no more");
    Error::limit(cause)
}

/// The coefficients of `P = ((1 - x^s) / (1 - x))^n`: the ways for `n` dice of `s` sides to give
/// each sum. Comparing coefficients in `(1 - x)(1 - x^s) P' = n (1 - s x^(s-1) + (s - 1) x^s) P`
/// gives each from three earlier ones.
fn ways_to_roll(n: i64, s: i64, budget: &Budget) -> Result<Vec<IBig>> {
    let mut ways = vec![IBig::ONE];
    let zero = IBig::ZERO;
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

    fn sums(kinds: &[(i64, i64)], constant: i64) -> (i64, Vec<u64>) {
        let sums = Dice { kinds: kinds.to_vec(), constant }.sums(&Budget::default()).unwrap();
        (sums[0].0, sums.iter().map(|sum| u64::try_from(&sum.1).unwrap()).collect())
    }

    #[test]
    fn sums_of_dice_have_the_known_counts() {
        assert_eq!(sums(&[(2, 6)], 0), (2, vec![1, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1]));
        assert_eq!(
            sums(&[(3, 6)], 0).1,
            [1, 3, 6, 10, 15, 21, 25, 27, 27, 25, 21, 15, 10, 6, 3, 1]
        );
        assert_eq!(sums(&[(5, 2)], 0).1, [1, 5, 10, 10, 5, 1]);
        assert_eq!(sums(&[(4, 1)], 0), (4, vec![1]));
        assert_eq!(sums(&[(1, 2), (-1, 4)], 10), (7, vec![1, 2, 2, 2, 1]));
    }
}
