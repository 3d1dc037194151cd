//! The matrix `P` of `x = c + P x`, and its preconditioner.
//!
//! The states are cut into a few blocks, the same however many threads there are. With `L` and `U` the
//! transitions to earlier and later states of the same block, the preconditioner is
//! `(D - L) D^-1 (D - U)`: symmetric Gauss-Seidel if `D = I`, and the modified incomplete
//! factorization if `D` keeps the row sums. Applying it together with `I - P` takes a single pass over
//! the entries (Eisenstat 1981).

use std::ops::Range;

use super::schedule::{Reads, Schedule};
use crate::graph::SparseRows;
use crate::number::{Real, Scalar, sum_depth};
use crate::parallel::{PARALLEL_STATES, map_pieces};
use crate::solver::direct::normalize;
use crate::solver::system::System;

/// Chances and costs below this are taken as zero. The certificate demands a solution so much
/// larger that they are less than one rounding.
const NEGLIGIBLE: f64 = 1e-150;

pub(super) fn flushed(value: f64) -> f64 {
    if value < NEGLIGIBLE { 0.0 } else { value }
}

/// Sweeps leave out the chances below this, which would be lost in their rounding.
const FAINT: f64 = 1e-20;

pub(super) struct Operator {
    pub matrix: SparseRows<f64>,
    pub blocks: Vec<Block>,
    /// The most roundings in any sum that a chance was divided by.
    pub division: usize,
}

/// A residual adds up a row in runs of this many terms, so that few roundings meet each.
pub(super) const RUN: usize = 64;

/// Consecutive states, counted from the first of them.
pub(super) struct Block {
    pub states: Range<usize>,
    /// The inverse of each entry of `D`.
    pub inverses: Vec<f64>,
    /// `D^-1 L` and `D^-1 U`.
    lower: Schedule,
    upper: Schedule,
    /// The chances that lead to other blocks, negated.
    crossing: Schedule,
}

impl Block {
    fn new(
        matrix: &SparseRows<f64>,
        states: Range<usize>,
        inverses: Option<&[f64]>,
        modification: f64,
    ) -> Self {
        let first = states.start;
        let len = states.len();
        let entries = matrix.graph().transitions(states.clone());
        // Where each row passes from earlier blocks to `L`, to `U`, and to later blocks.
        let cuts = Vec::from_iter(states.clone().map(|state| {
            let below = |end: usize| {
                matrix
                    .graph()
                    .successors(state)
                    .iter()
                    .map(|&to| u32::from(to < end as u32))
                    .sum::<u32>()
            };
            [first, state, states.end].map(below)
        }));
        let part = |state: usize, part: usize| {
            let span = matrix.graph().span(first + state);
            let [own, later, beyond] = cuts[state];
            let cuts = [0, own as usize, later as usize, beyond as usize, span.len()];
            let span = span.start + cuts[part]..span.start + cuts[part + 1];
            let entries = matrix.targets[span.clone()].iter().zip(&matrix.weights[span]);
            entries.filter(|entry| *entry.1 > FAINT).map(|(&target, &chance)| (target, chance))
        };
        let inverses = inverses.map(<[_]>::to_vec).unwrap_or_else(|| {
            // `D[i] = 1 - modification * (sum of L[i][j] (U 1)[j] / D[j])`, which stays above `(U 1)[i]`.
            let mut inverses = vec![1.0; len];
            let mut onward = vec![0.0; len];
            for state in (0..len).take_while(|_| modification > 0.0) {
                let fill = part(state, 1).map(|(to, chance)| chance * onward[to as usize - first]);
                inverses[state] = 1.0 / (1.0 - modification * fill.sum::<f64>());
                onward[state] = part(state, 2).map(|entry| entry.1).sum::<f64>() * inverses[state];
            }
            inverses
        });
        let triangle = |reads, index| {
            Schedule::new(len, entries, reads, |state| {
                let inverse = inverses[state];
                part(state, index).map(move |(to, chance)| (to - first as u32, chance * inverse))
            })
        };
        let (lower, upper) = (triangle(Reads::Earlier, 1), triangle(Reads::Later, 2));
        let crossing = Schedule::new(len, entries, Reads::None, |state| {
            part(state, 0).chain(part(state, 3)).map(|(target, chance)| (target, -chance))
        });
        Self { states, inverses, lower, upper, crossing }
    }

    /// `x = (D - U)^-1 D v`
    pub fn solve_upper(&self, v: &[f64], x: &mut [f64]) {
        x.copy_from_slice(v);
        self.upper.solve(x);
    }

    /// Replaces `x` by `(D - L)^-1 x`.
    pub fn solve_lower(&self, x: &mut [f64]) {
        for (entry, inverse) in x.iter_mut().zip(&self.inverses) {
            *entry *= inverse;
        }
        self.lower.solve(x);
    }

    /// Replaces `x` by `(D - L)^-1 (x + (I - P) t)`, where `t` holds [`Self::solve_upper`] of `v` for
    /// all blocks. That is `t + (D - L)^-1 (x + D v + (I - 2 D) t - the crossings)`.
    pub fn finish_product(&self, v: &[f64], t: &[f64], x: &mut [f64]) {
        self.crossing.add_product(x, t);
        let t = &t[self.states.clone()];
        for ((entry, inverse), (v, t)) in x.iter_mut().zip(&self.inverses).zip(v.iter().zip(t)) {
            *entry = (*entry + t) * inverse + (v - 2.0 * t);
        }
        self.lower.solve(x);
        for (entry, t) in x.iter_mut().zip(t) {
            *entry += t;
        }
    }
}

/// Divides each row by its sum. Gives the chances in doubles, and the inverses of those sums.
pub(super) fn normalized<S: Real>(system: System<S>) -> (System<f64>, Vec<S>) {
    let System { rows: SparseRows { starts, targets, mut weights }, mut exits } = system;
    let inverses = Vec::from_iter(starts.windows(2).zip(&mut exits).map(|(span, exit)| {
        let inverse = normalize(&mut weights[span[0]..span[1]], Some(exit));
        *exit = exit.times(&inverse);
        inverse
    }));
    // Doubles are converted where they stand.
    let [weights, exits] = [weights, exits]
        .map(|chances| chances.into_iter().map(|chance| flushed(chance.to_double())).collect());
    (System { rows: SparseRows { starts, targets, weights }, exits }, inverses)
}

impl Operator {
    /// `D` makes up for the share `modification` of the fill that is left out.
    pub fn new(matrix: SparseRows<f64>, modification: f64) -> Self {
        // More blocks make a weaker preconditioner.
        let count = match matrix.entries() / PARALLEL_STATES {
            0 => 1,
            1..64 => 2,
            _ => 8,
        };
        let size = matrix.len().div_ceil(count);
        let block = |first: usize| {
            Block::new(&matrix, first..matrix.len().min(first + size), None, modification)
        };
        let blocks = map_pieces((0..matrix.len()).step_by(size), block);
        Self { division: sum_depth(matrix.graph().longest_row()) + 1, matrix, blocks }
    }

    pub fn transposed(&self) -> Self {
        let matrix = self.matrix.transposed();
        let blocks = map_pieces(&self.blocks, |block| {
            Block::new(&matrix, block.states.clone(), Some(&block.inverses), 0.0)
        });
        Self { matrix, blocks, division: self.division }
    }

    pub fn len(&self) -> usize {
        self.matrix.len()
    }

    /// About what the preconditioner makes of a vector of ones, on average.
    pub fn smooth_scale(&self) -> f64 {
        let inverses = &self.blocks[0].inverses;
        let pivot = inverses.len() as f64 / inverses.iter().sum::<f64>();
        ((pivot - 0.5).powi(2) / pivot).max(0.01)
    }

    /// Bounds the relative error of a row's sum of products against the true chances, with room for
    /// the few operations that make a residual of it.
    #[inline(always)]
    pub fn rounding(&self, state: usize) -> f64 {
        let len = self.matrix.graph().span(state).len();
        (len.min(RUN) + len / RUN + self.division + 10) as f64 * 1.001 * f64::UNIT
    }
}
