//! The chances `P` of a chain's steps, read from its weights where they stand.

use std::ops::Range;

use rayon::prelude::*;

use crate::chain::Weighted;
use crate::number::{Slack, sum_interleaved};
use crate::parallel::by_rows;

/// About the transitions that one thread takes at a time. It fixes the order of the sums.
const PIECE: usize = 1 << 15;
/// With the totals of the rows in this range, all that underflows in a row is below [`UNDERFLOW`].
const TOTALS: Range<f64> = 1e-40..1e40;
pub(super) const UNDERFLOW: f64 = 1e-140;

pub(crate) struct Steps<'a> {
    pub rows: Weighted<'a, f64>,
    /// One over the total of each row, and zero for an ending.
    pub(super) inverses: Vec<f64>,
    /// The states that one thread takes at a time.
    pub(super) piece: usize,
    /// The relative error of each term of a product with `P`.
    pub(super) rounding: f64,
}

/// What a visit to each state costs, to within `slack`. None is negative, and an ending costs nothing.
pub(crate) type Costs = (Vec<f64>, Slack);

impl<'a> Steps<'a> {
    /// `None` if a total is out of range. Single weights may be as small as they like.
    pub fn new(rows: Weighted<'a, f64>) -> Option<Self> {
        let (states, transitions) = (rows.graph.len(), rows.chain.transitions());
        let inverses = by_rows(states, transitions, |state| match rows.accurate_total(state) {
            _ if rows.graph.is_ending(state) => 0.0,
            total if TOTALS.contains(&total) => 1.0 / total,
            _ => f64::INFINITY,
        });
        let rounding = Slack::roundings::<f64>(2 * rows.sum_depth() + 5).0;
        let piece = (PIECE * states).div_ceil(transitions.max(1));
        let is_safe = sum_interleaved(&inverses).is_finite();
        is_safe.then_some(Self { rows, inverses, piece, rounding })
    }

    /// The chance to step into one of the `stops`, which increase.
    pub fn chances_into(&self, stops: &[u32]) -> Costs {
        let (rows, mut chances) = (&self.rows, vec![0.0; self.inverses.len()]);
        let Some((&first, &last)) = stops.first().zip(stops.last()) else {
            return (chances, Slack::NONE);
        };
        let mut is_stop = vec![false; (last - first) as usize + 1];
        stops.iter().for_each(|stop| is_stop[(stop - first) as usize] = true);
        chances.par_chunks_mut(self.piece).enumerate().for_each(|(index, chances)| {
            for (state, chance) in (index * self.piece..).zip(chances) {
                let successors = rows.graph.successors(state);
                let before = match successors {
                    [.., target] if *target < first => continue,
                    [.., target, _] if *target < first => successors.len() - 1,
                    _ => successors.partition_point(|&target| target < first),
                };
                let among = (before..successors.len()).take_while(|&at| successors[at] <= last);
                let into = among.filter(|&at| is_stop[(successors[at] - first) as usize]);
                *chance = into.map(|at| rows.weight(state, at)).sum::<f64>() * self.inverses[state];
            }
        });
        let terms = stops.len().min(rows.graph.longest_row());
        (chances, Slack(self.rounding) + Slack::roundings::<f64>(terms))
    }

    /// The number of states that are no endings.
    pub(super) fn live(&self) -> f64 {
        (self.inverses.len() - self.rows.chain.endings().states.len()) as f64
    }

    pub(super) fn endings_in(&self, states: Range<usize>) -> impl Iterator<Item = usize> {
        let all = &self.rows.chain.endings().states;
        let later = &all[all.partition_point(|ending| (ending.0 as usize) < states.start)..];
        later.iter().map(|ending| ending.0 as usize).take_while(move |&state| state < states.end)
    }

    /// The entries of `x - P x` from the state `first` on.
    #[inline(always)]
    pub(super) fn subtract_step<const LANES: usize>(
        &self,
        first: usize,
        x: &[[f64; LANES]],
        image: &mut [[f64; LANES]],
    ) {
        self.rows.multiply(first, x, image);
        for ((entry, own), inverse) in
            image.iter_mut().zip(&x[first..]).zip(&self.inverses[first..])
        {
            *entry = std::array::from_fn(|lane| own[lane] - entry[lane] * inverse);
        }
    }
}
