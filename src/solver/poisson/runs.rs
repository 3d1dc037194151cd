//! Long rows, cut into runs. Few roundings then meet a term, and a dense run is read without its indices.

use std::array::from_fn;
use std::ops::Range;

use crate::chain::{ValueId, Weighted};
use crate::number::{DoubleDouble, Scalar, sum_interleaved, weigh_lanes};

const RUN: usize = 64;
/// The most roundings that a term meets in a row's sum, counting the runs that are left out as one.
pub(super) const DEPTH: usize = 40;

/// A run of entries of one row.
pub(super) struct RowPart<'a> {
    pub state: usize,
    entries: Range<usize>,
    /// The weights if they lie side by side, and the first target if those do.
    weights: Option<&'a [f64]>,
    first: Option<u32>,
}

/// Adds `terms` without rounding, but for the result.
#[inline(always)]
fn add<const LANES: usize>(sums: &mut [[f64; LANES]; 2], terms: [f64; LANES]) {
    let exact: [_; LANES] = from_fn(|lane| DoubleDouble::sum(sums[0][lane], terms[lane]));
    *sums = [exact.map(|sum| sum.high), from_fn(|lane| sums[1][lane] + exact[lane].low)];
}

impl<'a> RowPart<'a> {
    /// Adds the runs of `state` that weigh more than a rounding together, and gives its total.
    #[inline(always)]
    pub fn cut(rows: &Weighted<'a, f64>, state: usize, runs: &mut Vec<Self>) -> f64 {
        let span = rows.graph.span(state);
        let mut total = [[0.0]; 2];
        let mut own = Vec::new();
        let mut room = [0.0; RUN];
        for start in span.clone().step_by(RUN) {
            let entries = start..span.end.min(start + RUN);
            let ids = &rows.weight_ids[entries.clone()];
            let targets = &rows.graph.targets[entries.clone()];
            let run = Self {
                weights: ValueId::are_consecutive(ids)
                    .then(|| &rows.values[ids[0].index()..][..ids.len()]),
                first: Some(targets[0])
                    .filter(|&first| ((targets[ids.len() - 1] - first) as usize) < ids.len()),
                state,
                entries,
            };
            let weight = sum_interleaved(run.weights(rows, &mut room));
            add(&mut total, [weight]);
            own.push((run, weight));
        }
        let total = total[0][0] + total[1][0];
        let faint = f64::UNIT * total / own.len() as f64;
        runs.extend(own.into_iter().filter(|run| run.1 > faint).map(|run| run.0));
        total
    }

    #[inline(always)]
    fn weights<'r>(&'r self, rows: &Weighted<'_, f64>, room: &'r mut [f64; RUN]) -> &'r [f64] {
        self.weights.unwrap_or_else(|| {
            let ids = &rows.weight_ids[self.entries.clone()];
            for (weight, &id) in room.iter_mut().zip(ids) {
                *weight = *rows.value(id);
            }
            &room[..ids.len()]
        })
    }

    /// Writes the rows that these `runs` make up, times `x`, among the `products` from the state `first` on.
    #[inline(always)]
    pub fn multiply<const LANES: usize>(
        runs: &[Self],
        rows: &Weighted<'_, f64>,
        first: usize,
        x: &[[f64; LANES]],
        products: &mut [[f64; LANES]],
    ) {
        let mut room = [0.0; RUN];
        let mut gathered = [[0.0; LANES]; RUN];
        for row in runs.chunk_by(|a, b| a.state == b.state) {
            let mut sums = [[0.0; LANES]; 2];
            for run in row {
                let terms = match run.first {
                    Some(first) => &x[first as usize..],
                    None => {
                        let targets = &rows.graph.targets[run.entries.clone()];
                        for (term, &to) in gathered.iter_mut().zip(targets) {
                            *term = x[to as usize];
                        }
                        &gathered
                    }
                };
                let weights = run.weights(rows, &mut room);
                // A length that is known unrolls the loop.
                let terms = match weights.first_chunk::<RUN>() {
                    Some(weights) => weigh_lanes(weights, terms),
                    None => weigh_lanes(weights, terms),
                };
                add(&mut sums, terms);
            }
            products[row[0].state - first] = from_fn(|lane| sums[0][lane] + sums[1][lane]);
        }
    }
}
