//! The chances `P` of a chain's steps, read from its weights where they stand.

use std::ops::Range;

use super::runs::{self, RowPart};
use crate::chain::Weighted;
use crate::number::{Slack, sum_interleaved};
use crate::parallel::{PARALLEL_STATES, map_pieces};
use crate::simd::vectorized;

/// About the transitions that one thread takes at a time. It fixes the order of the sums.
const PIECE: usize = 1 << 15;
/// A row of more entries is cut into runs.
const SHORT: usize = 32;
/// With the totals of the rows in this range, all that underflows in a row is below [`UNDERFLOW`].
const TOTALS: Range<f64> = 1e-40..1e40;
pub(super) const UNDERFLOW: f64 = 1e-140;

pub(crate) struct Steps<'a> {
    pub rows: Weighted<'a, f64>,
    /// One over the total of each row, and zero for an ending.
    pub(super) inverses: Vec<f64>,
    /// The states that one thread takes at a time.
    pub(super) piece: usize,
    /// For each piece, the runs of its long rows.
    runs: Vec<Vec<RowPart<'a>>>,
    /// The error of a product with `P`, over the largest entry of the vector.
    pub(super) rounding: f64,
}

/// What a visit to each state costs, to within `slack`. None is negative, and an ending costs nothing.
pub(crate) type Costs = (Vec<f64>, Slack);

impl<'a> Steps<'a> {
    /// `None` if a total is out of range. Single weights may be as small as they like.
    pub fn new(rows: Weighted<'a, f64>) -> Option<Self> {
        let states = rows.graph.len();
        let transitions = rows.chain.transitions();
        let pieces = if transitions > PARALLEL_STATES { transitions.div_ceil(PIECE) } else { 1 };
        let piece = states.div_ceil(pieces);
        let mut inverses = vec![0.0; states];
        let runs = map_pieces(inverses.chunks_mut(piece).enumerate(), |(index, inverses)| {
            let mut runs = Vec::new();
            vectorized(
                #[inline(always)]
                || {
                    for (state, inverse) in (index * piece..).zip(&mut *inverses) {
                        let total = match rows.graph.span(state).len() {
                            0 => continue,
                            1..=SHORT => rows.total(state),
                            _ => RowPart::cut(&rows, state, &mut runs),
                        };
                        *inverse =
                            if TOTALS.contains(&total) { 1.0 / total } else { f64::INFINITY };
                    }
                },
            );
            runs
        });
        let rounding = Slack::roundings::<f64>(2 * rows.graph.longest_row().min(runs::DEPTH) + 8).0;
        let is_safe = sum_interleaved(&inverses).is_finite();
        is_safe.then_some(Self { rows, inverses, piece, runs, rounding })
    }

    /// The chance to step into one of the `stops`, which increase.
    pub fn chances_into(&self, stops: &[u32]) -> Costs {
        let rows = &self.rows;
        let mut chances = vec![0.0; self.inverses.len()];
        let Some((&first, &last)) = stops.first().zip(stops.last()) else {
            return (chances, Slack::NONE);
        };
        let mut is_stop = vec![false; (last - first) as usize + 1];
        for stop in stops {
            is_stop[(stop - first) as usize] = true;
        }
        map_pieces(chances.chunks_mut(self.piece).enumerate(), |(index, chances)| {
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

    /// A loop that does nothing else has the most loads under way.
    #[inline(never)]
    fn multiply_short_rows<const LANES: usize>(
        &self,
        first: usize,
        x: &[[f64; LANES]],
        products: &mut [[f64; LANES]],
    ) {
        let Weighted { graph, weight_ids, values, .. } = self.rows;
        let ids = &weight_ids[..graph.targets.len()];
        let mut start = graph.starts[first];
        for (product, &end) in products.iter_mut().zip(&graph.starts[first + 1..]) {
            let mut sums = [0.0; LANES];
            if end - start <= SHORT {
                for (&target, id) in graph.targets[start..end].iter().zip(&ids[start..end]) {
                    let weight = values[id.index()];
                    let terms = x[target as usize];
                    sums = std::array::from_fn(|lane| sums[lane] + weight * terms[lane]);
                }
            }
            (*product, start) = (sums, end);
        }
    }

    /// The entries of `x - P x` in the piece that begins with the state `first`.
    #[inline(always)]
    pub(super) fn subtract_step<const LANES: usize>(
        &self,
        first: usize,
        x: &[[f64; LANES]],
        image: &mut [[f64; LANES]],
    ) {
        self.multiply_short_rows(first, x, image);
        RowPart::multiply(&self.runs[first / self.piece], &self.rows, first, x, image);
        for ((entry, own), inverse) in
            image.iter_mut().zip(&x[first..]).zip(&self.inverses[first..])
        {
            *entry = std::array::from_fn(|lane| own[lane] - entry[lane] * inverse);
        }
    }
}
