//! Arnoldi's method with a short memory (Saad 1981), for several costs in step.
//!
//! Each new vector is made orthogonal to the constants and to the last few. For a symmetric chain that
//! is Lanczos's method, and for an expander no worse than the power method.

use std::array::from_fn;
use std::collections::VecDeque;

use super::relation::{Relation, Summary};
use super::steps::{Costs, Steps};
use crate::number::{dot_lanes, largest_sizes, sum_lanes};
use crate::parallel::{map_pieces, tabulated};
use crate::simd::vectorized;

/// An older vector with less than this share in the next is tried only once in so many sweeps.
const FAINT: f64 = 0.02;
const RECALL_PERIOD: usize = 4;

/// The vectors that are kept. Long rows leave time for more.
pub(super) fn memory(states: usize, transitions: usize) -> usize {
    (transitions / states / 6).max(3)
}

pub(super) struct Arnoldi<'a, const LANES: usize> {
    steps: &'a Steps<'a>,
    /// All are zero on the endings.
    latest: VecDeque<Vec<[f64; LANES]>>,
    spare: Vec<Vec<[f64; LANES]>>,
    /// One for each cost. Any further lanes are idle.
    pub relations: Vec<Relation>,
}

impl<'a, const LANES: usize> Arnoldi<'a, LANES> {
    pub fn new(steps: &'a Steps<'a>, costs: Vec<Costs>) -> Self {
        let first: Vec<[f64; LANES]> = tabulated(steps.inverses.len(), |state| {
            from_fn(|lane| costs.get(lane).map_or(0.0, |costs| costs.0[state]))
        });
        let means = sum_lanes(&first).map(|sum| sum / steps.live());
        let largest = largest_sizes(&first);
        let mut own =
            Self { steps, latest: VecDeque::new(), spare: Vec::new(), relations: Vec::new() };
        let summaries = own.push(first, &[], means, [1.0; LANES]);
        for (lane, (costs, summary)) in costs.into_iter().zip(summaries).enumerate() {
            own.relations.push(Relation::new(means[lane], largest[lane], costs.1, summary));
        }
        own
    }

    /// Multiplies the latest vector by `I - P`, and makes the next of that.
    pub fn step(&mut self, sweep: usize) {
        let steps = self.steps;
        let latest = &self.latest;
        let mut image = self.spare.pop().unwrap_or_default();
        image.resize(steps.inverses.len(), [0.0; LANES]);
        let products = map_pieces(image.chunks_mut(steps.piece).enumerate(), |(index, image)| {
            vectorized(
                #[inline(always)]
                || {
                    let from = index * steps.piece;
                    let mut products = Vec::with_capacity(latest.len() + 1);
                    steps.subtract_step(from, &latest[latest.len() - 1], image);
                    for vector in latest {
                        products.push(dot_lanes(image, &vector[from..]));
                    }
                    products.push(sum_lanes(image));
                    products
                },
            )
        });
        let total =
            |at: usize, lane: usize| products.iter().map(|piece| piece[at][lane]).sum::<f64>();
        let norm = |at: usize, lane: usize| {
            self.relations.get(lane).map_or(1.0, |relation| relation.norm(latest.len() - 1 - at))
        };
        let share = |at| from_fn(|lane| total(at, lane) / norm(at, lane).powi(2));
        let shares: Vec<[f64; LANES]> = Vec::from_iter((0..latest.len()).map(share));
        let constants = from_fn(|lane| total(latest.len(), lane) / steps.live());
        let scales: [f64; LANES] = from_fn(|lane| norm(latest.len() - 1, lane));
        // Where the older vectors count for nothing, as in an expander, they are tried only now and then.
        let counts = |at: usize, lane: usize| {
            (shares[at][lane] * norm(at, lane)).abs() > FAINT * scales[lane]
        };
        let recalls = sweep.is_multiple_of(RECALL_PERIOD)
            || (0..latest.len() - 1).any(|at| (0..LANES).any(|lane| counts(at, lane)));
        let summaries = self.push(image, &shares, constants, scales);
        for (lane, (relation, summary)) in self.relations.iter_mut().zip(summaries).enumerate() {
            let entries = shares.iter().map(|share| share[lane]).chain([scales[lane]]).collect();
            relation.push(entries, constants[lane], steps.rounding, summary);
        }
        let kept =
            if recalls { memory(steps.inverses.len(), steps.rows.chain.transitions()) } else { 1 };
        self.spare.extend(self.latest.drain(..self.latest.len().saturating_sub(kept)));
    }

    /// Takes `shares` of the latest vectors and `constants` from `vector`, divides it by the `scales`,
    /// and makes it the latest.
    fn push(
        &mut self,
        mut vector: Vec<[f64; LANES]>,
        shares: &[[f64; LANES]],
        constants: [f64; LANES],
        scales: [f64; LANES],
    ) -> [Summary; LANES] {
        let steps = self.steps;
        let latest = &self.latest;
        let factors = scales.map(f64::recip);
        let sizes = map_pieces(vector.chunks_mut(steps.piece).enumerate(), |(index, piece)| {
            vectorized(
                #[inline(always)]
                || {
                    let from = index * steps.piece;
                    // Copies stay in registers, where captured references would be read again.
                    let (constants, factors) = (constants, factors);
                    for (&share, other) in shares.iter().zip(latest) {
                        for (entry, other) in piece.iter_mut().zip(&other[from..]) {
                            *entry = from_fn(|lane| entry[lane] - share[lane] * other[lane]);
                        }
                    }
                    for entry in &mut *piece {
                        *entry = from_fn(|lane| (entry[lane] - constants[lane]) * factors[lane]);
                    }
                    for state in steps.endings_in(from..from + piece.len()) {
                        piece[state - from] = [0.0; LANES];
                    }
                    (dot_lanes(piece, piece), largest_sizes(piece))
                },
            )
        });
        let (squares, sizes): (Vec<_>, Vec<_>) = sizes.into_iter().unzip();
        let at_start = vector[steps.rows.chain.start()];
        let squares = sum_lanes(&squares);
        let largest = largest_sizes(&sizes);
        self.latest.push_back(vector);
        let norms = squares.map(f64::sqrt);
        from_fn(|lane| Summary {
            at_start: at_start[lane],
            largest: largest[lane],
            norm: norms[lane],
        })
    }
}
