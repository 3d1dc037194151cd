//! The turns by which given shares of games have ended.
//!
//! Three faces of a d6 are exactly half, but their rounded sum may fall on either side. Wherever
//! rounding could decide a quantile, the chance is computed again, exactly if need be.

use serde::{Serialize, Serializer};

use crate::engine::{Options, Prepared, ladder};
use crate::error::{ErrorKind, Result};
use crate::number::Rational;

/// The levels, in thousandths.
pub(crate) const LEVELS: [u16; 9] = [10, 50, 100, 250, 500, 750, 900, 950, 990];

/// For several levels from 0.01 to 0.99, the least turn by which that share of all games has
/// ended, if the table reaches it.
#[derive(Clone, Debug, PartialEq)]
pub struct Quantiles([Option<u64>; LEVELS.len()]);

impl Quantiles {
    /// Each level with its turn, in increasing order.
    pub fn iter(&self) -> impl Iterator<Item = (f64, Option<u64>)> {
        LEVELS.into_iter().map(|level| f64::from(level) / 1000.0).zip(self.0)
    }

    /// The turn at `level`, if that is one of the levels and is reached.
    pub fn at(&self, level: f64) -> Option<u64> {
        self.iter().find(|quantile| quantile.0 == level)?.1
    }
}

impl Serialize for Quantiles {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(level, turn)| (level.to_string(), turn)))
    }
}

/// For each turn, the chance that one of `players` tokens has finished.
pub(crate) struct Cumulative<'a> {
    pub sums: Vec<f64>,
    pub relative_error: f64,
    pub absolute_error: f64,
    pub prepared: &'a Prepared<'a>,
    pub players: u64,
    pub options: &'a Options,
}

impl Cumulative<'_> {
    pub fn quantiles(&self, notes: &mut Vec<String>) -> Result<Quantiles> {
        let mut turns = [None; LEVELS.len()];
        for (turn, level) in turns.iter_mut().zip(LEVELS) {
            *turn = self.quantile(level, notes)?;
        }
        Ok(Quantiles(turns))
    }

    fn quantile(&self, thousandths: u16, notes: &mut Vec<String>) -> Result<Option<u64>> {
        let level = f64::from(thousandths) / 1000.0;
        let doubt = 2.0 * level * self.relative_error + self.absolute_error;
        // The quantile is in `low..=high`, where one past the table means that there is none.
        let mut low = self.sums.partition_point(|&sum| sum < level - doubt);
        let mut high = self.sums.partition_point(|&sum| sum <= level + doubt);
        let exact_level = Rational::from(thousandths) / Rational::from(1000);
        while low < high {
            let middle = low.midpoint(high);
            match self.reaches(middle as u64, &exact_level)? {
                Some(true) => high = middle,
                Some(false) => low = middle + 1,
                None => {
                    notes.push(format!(
                        "the chance to finish by turn {middle} is too close to {level} to tell if it \
                         gets there; that quantile is given where it certainly has, if anywhere"
                    ));
                    break;
                }
            }
        }
        Ok((high < self.sums.len()).then_some(high as u64))
    }

    /// Whether the chance by `turn` is at least `level`, if twice the digits or fractions can tell.
    fn reaches(&self, turn: u64, level: &Rational) -> Result<Option<bool>> {
        let reached_by = |single: Rational| {
            let nobody = (Rational::ONE - single).pow(self.players as isize);
            Rational::ONE - nobody >= *level
        };
        let verdict = ladder::decide(self.options, |options| {
            let chance = self.prepared.within(turn, options)?;
            Ok(chance
                .rational_bounds()
                .map(|bounds| bounds.map(reached_by))
                .and_then(|[lower, upper]| (lower == upper).then_some(lower)))
        });
        match verdict {
            Err(error) if matches!(error.kind(), ErrorKind::Limit | ErrorKind::Accuracy) => {
                Ok(None)
            }
            verdict => verdict.map(Some),
        }
    }
}
