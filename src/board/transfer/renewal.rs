//! Crossing like cells with a die that never moves back, by powers of x modulo its polynomial.
//!
//! With a reach of `n`, let `x^p` stand for a token `p - n + 1` cells before the first cell past the
//! stretch. Those with `p < n` have arrived, and any other rolls: `x^p` becomes the sum of
//! `way[s] x^(p - s)`. A product of two powers takes `2 n^2` steps, where matrices take `n^3`.

use rayon::prelude::*;

use super::passage::Passage;
use super::powers::{Joinable, Powers, joins};
use super::rolls::Rolls;
use crate::budget::Budget;
use crate::error::Result;
use crate::parallel::by_rows;

/// Rounding a way takes about as long as so many transitions do.
const WAY_COST: usize = 100;

/// The coefficients of `x^0` to `x^(n - 1)`, after those of the gotos.
#[derive(Clone)]
struct Polynomial(Vec<Passage>);

impl Polynomial {
    /// Rolls every token that has not arrived.
    fn reduced(mut self, rolls: &Rolls) -> Self {
        while self.0.len() > rolls.ways.len()
            && let Some(token) = self.0.pop()
        {
            let (gotos, cells) = self.0.split_at_mut(rolls.gotos.len());
            let sums = cells.iter_mut().rev().take(rolls.forward).chain(gotos.iter_mut().rev());
            for (sum, way) in sums.zip(&rolls.ways) {
                sum.add_sequence(&token, way);
            }
        }
        self
    }

    fn times_x(mut self, rolls: &Rolls) -> Self {
        self.0.insert(rolls.gotos.len(), Passage::impossible());
        self.reduced(rolls)
    }
}

impl Joinable for Polynomial {
    fn ways(&self) -> &[Passage] {
        &self.0
    }

    fn join(&self, other: &Self, rolls: &Rolls) -> Self {
        let gotos = rolls.gotos.len();
        let mut all = Passage::impossible();
        let mut sums = self.0[..gotos].to_vec();
        sums.resize(gotos + 2 * rolls.forward - 1, Passage::impossible());
        for (power, first) in self.0[gotos..].iter().enumerate() {
            all.add(first);
            let terms = sums[gotos + power..].iter_mut().zip(&other.0[gotos..]);
            for (sum, next) in terms {
                sum.add_sequence(first, next);
            }
        }
        for (sum, next) in sums.iter_mut().zip(&other.0[..gotos]) {
            sum.add_sequence(&all, next);
        }
        Self(sums).reduced(rolls)
    }
}

/// The rough cost of [`cross`] from so many `places`, with up to `longest` cells to go.
pub(super) fn nanoseconds(reach: f64, places: f64, longest: u64) -> f64 {
    let by_powers = 2.0 * reach * (joins(places, longest) + 2.0 * places);
    Passage::NANOSECONDS * reach * by_powers.min(2.0 * longest as f64)
}

/// The ways out for a token with each of these numbers of cells `above` it, which increase.
pub(super) fn cross<T: Send>(
    rolls: &Rolls,
    above: &[u64],
    budget: &Budget,
    keep: impl Fn(&[Passage]) -> T + Sync,
) -> Result<Vec<T>> {
    let reach = rolls.forward as u64;
    let mut one = Polynomial(vec![Passage::impossible(); rolls.ways.len()]);
    one.0[rolls.gotos.len()] = Passage::instant();
    // From one place to a near one, single steps are cheaper than a power.
    let runs = Vec::from_iter(above.chunk_by(|a, b| b - a <= 8 * reach));
    let powers =
        Powers::new(one.times_x(rolls), runs.iter().map(|run| run[0] + reach), rolls, budget)?;
    let along = |run: &[u64]| {
        let mut power = powers.of(run[0] + reach)?.expect("the die moves forward");
        let mut at = run[0];
        let mut kept = Vec::with_capacity(run.len());
        for batch in run.chunks(64) {
            budget.check_time()?;
            let mut rows = Vec::with_capacity(batch.len());
            for &cells in batch {
                power = (std::mem::replace(&mut at, cells)..cells)
                    .fold(power, |power, _| power.times_x(rolls));
                rows.push(Vec::from_iter(power.0.iter().rev().copied()));
            }
            let work = rows.len().saturating_mul(WAY_COST * rolls.ways.len());
            kept.extend(by_rows(rows.len(), work, |at| keep(&rows[at])));
        }
        Ok(kept)
    };
    let kept: Vec<_> = runs.into_par_iter().with_min_len(16).map(along).collect::<Result<_>>()?;
    Ok(kept.into_iter().flatten().collect())
}
