//! The matrix `P` of `x = c + P x`, and its preconditioner.
//!
//! The states are cut into a few blocks, the same however many threads there are. With `L` and `U` the
//! transitions to earlier and later states of the same block, the preconditioner is
//! `(D - L) D^-1 (D - U)`: symmetric Gauss-Seidel if `D = I`, and the modified incomplete
//! factorization if `D` keeps the row sums. Applying it together with `I - P` takes a single pass over
//! the entries (Eisenstat 1981).

use std::ops::Range;

use rayon::prelude::*;

use crate::number::{Real, Scalar, dot, sum_depth, sum_pairwise};
use crate::parallel::{PARALLEL_STATES, by_rows};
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
    /// The chances, and those of leaving.
    pub matrix: System<f64>,
    pub blocks: Vec<Block>,
    /// The most roundings in any sum that a chance was divided by.
    pub division: usize,
}

/// A residual adds up a row in runs of this many terms, so that few roundings meet each.
pub(super) const RUN: usize = 64;
/// A row this long may be dense.
const LONG_ROW: usize = 16;

/// Rows of `D^-1 L` or `D^-1 U`, in the order in which they are solved. The state that was solved
/// last comes last in a short row, so that it meets the fewest operations. A long row increases.
struct Triangle {
    lengths: Vec<u32>,
    /// The state of each entry, if the rows are short and of lengths that cannot be foreseen. One loop
    /// over the entries then saves a mispredicted branch in each row.
    states: Vec<u32>,
    columns: Vec<u32>,
    weights: Vec<f64>,
}

impl Triangle {
    fn push_row(&mut self, entries: impl Iterator<Item = (usize, f64)>) {
        let first = self.columns.len();
        for (column, weight) in entries {
            self.columns.push(column as u32);
            self.weights.push(weight);
        }
        let (columns, weights) = (&mut self.columns[first..], &mut self.weights[first..]);
        if columns.len() >= LONG_ROW && columns[0] > columns[1] {
            columns.reverse();
            weights.reverse();
        }
        self.lengths.push(columns.len() as u32);
    }

    /// Follows the last row. The rows are those of the states in `order`.
    fn finish(&mut self, order: impl Iterator<Item = usize>) {
        let changes = self.lengths.iter().zip(&self.lengths[1..]).filter(|(a, b)| a != b).count();
        if 4 * changes > self.lengths.len() && self.columns.len() < 12 * changes {
            // Each row marks where it begins, and an empty one gives way to the next.
            let (mut states, mut at) = (vec![u32::MAX; self.columns.len() + 1], 0);
            for (state, &length) in order.zip(&self.lengths) {
                states[at] = state as u32;
                at += length as usize;
            }
            states.iter_mut().fold(0, |last, state| {
                *state = if *state == u32::MAX { last } else { *state };
                *state
            });
            self.states = states;
        }
    }

    /// Replaces each entry of `x`, in the given order, by `right(state, entry)` plus its row times `x`.
    #[inline(always)]
    fn solve(
        &self,
        x: &mut [f64],
        order: impl Iterator<Item = usize>,
        right: impl Fn(usize, f64) -> f64,
    ) {
        if !self.states.is_empty() {
            x.iter_mut().enumerate().for_each(|(state, entry)| *entry = right(state, *entry));
            for ((&state, &column), weight) in
                self.states.iter().zip(&self.columns).zip(&self.weights)
            {
                x[state as usize] += weight * x[column as usize];
            }
            return;
        }
        let (mut columns, mut weights) = (&self.columns[..], &self.weights[..]);
        for (state, &length) in order.zip(&self.lengths) {
            let ((row, later_columns), (own, later_weights)) =
                (columns.split_at(length as usize), weights.split_at(length as usize));
            let right = right(state, x[state]);
            x[state] = if row.len() >= LONG_ROW && row[row.len() - 1] - row[0] == length - 1 {
                right + dot(own, &x[row[0] as usize..])
            } else {
                row.iter()
                    .zip(own)
                    .fold(right, |sum, (&column, weight)| sum + weight * x[column as usize])
            };
            (columns, weights) = (later_columns, later_weights);
        }
    }
}

/// Consecutive states, counted from the first of them.
pub(super) struct Block {
    pub states: Range<usize>,
    /// Of `D`.
    pub inverses: Vec<f64>,
    lower: Triangle,
    upper: Triangle,
    /// A state, one of another block that it leads to, and the chance.
    crossing: Vec<(u32, u32, f64)>,
}

impl Block {
    fn new(
        matrix: &System<f64>,
        states: Range<usize>,
        inverses: Option<&[f64]>,
        modification: f64,
    ) -> Self {
        let (first, len, entries) =
            (states.start, states.len(), matrix.starts[states.end] - matrix.starts[states.start]);
        let row = |state: usize| {
            matrix
                .row(first + state)
                .filter(|entry| *entry.1 > FAINT)
                .map(|(target, &chance)| (target.wrapping_sub(first), chance))
        };
        let triangle = || Triangle {
            lengths: Vec::with_capacity(len),
            states: Vec::new(),
            columns: Vec::with_capacity(entries),
            weights: Vec::with_capacity(entries),
        };
        let mut block = Self {
            states,
            inverses: Vec::with_capacity(len),
            lower: triangle(),
            upper: triangle(),
            crossing: Vec::new(),
        };
        // `D[i] = 1 - modification * (sum of L[i][j] (U 1)[j] / D[j])`, which stays above `(U 1)[i]`.
        let mut onward = vec![0.0; len];
        for state in 0..len {
            let (mut fill, mut later) = (0.0, 0.0);
            for (target, chance) in row(state) {
                match target {
                    _ if target < state => fill += chance * onward[target],
                    _ if target < len => later += chance,
                    _ => block.crossing.push((
                        state as u32,
                        target.wrapping_add(first) as u32,
                        chance,
                    )),
                }
            }
            let inverse =
                inverses.map_or(1.0 / (1.0 - modification * fill), |inverses| inverses[state]);
            onward[state] = later * inverse;
            block.inverses.push(inverse);
            block.lower.push_row(
                row(state)
                    .filter(|entry| entry.0 < state)
                    .map(|(target, chance)| (target, chance * inverse)),
            );
        }
        for (state, inverse) in block.inverses.iter().enumerate().rev() {
            let later = row(state).rev().filter(|entry| (state..len).contains(&entry.0));
            block.upper.push_row(later.map(|(target, chance)| (target, chance * inverse)));
        }
        block.lower.finish(0..len);
        block.upper.finish((0..len).rev());
        block
    }

    /// `x = (D - U)^-1 D v`
    pub fn solve_upper(&self, v: &[f64], x: &mut [f64]) {
        self.upper.solve(x, (0..v.len()).rev(), |state, _| v[state]);
    }

    /// Replaces `x` by `(D - L)^-1 x`.
    pub fn solve_lower(&self, x: &mut [f64]) {
        self.lower.solve(x, 0..self.states.len(), |state, entry| entry * self.inverses[state]);
    }

    /// Replaces `x` by `(D - L)^-1 (x + (I - P) t)`, where `t` holds [`Self::solve_upper`] of `v` for
    /// all blocks. That is `t + (D - L)^-1 (x + D v + (I - 2 D) t - the crossings)`.
    pub fn finish_product(&self, v: &[f64], t: &[f64], x: &mut [f64]) {
        self.crossing
            .iter()
            .for_each(|&(state, target, chance)| x[state as usize] -= chance * t[target as usize]);
        let (t, inverses) = (&t[self.states.clone()], &self.inverses[..v.len()]);
        self.lower.solve(x, 0..v.len(), |state, entry| {
            (entry + t[state]) * inverses[state] + (v[state] - 2.0 * t[state])
        });
        x.iter_mut().zip(t).for_each(|(entry, t)| *entry += t);
    }
}

impl Operator {
    /// Divides each row by its sum, and gives the inverses of those sums too. `D` makes up for the
    /// share `modification` of the fill that is left out.
    pub fn normalized<S: Real>(system: System<S>, modification: f64) -> (Self, Vec<S>) {
        let inverses = by_rows(system.len(), system.entries(), |state| {
            sum_pairwise(&system.weights[system.graph().span(state)])
                .plus(&system.exits[state])
                .inverse()
        });
        let chance = |weight: &S, inverse: &S| flushed(weight.times(inverse).to_double());
        let exits = Vec::from_iter(
            system.exits.iter().zip(&inverses).map(|(exit, inverse)| chance(exit, inverse)),
        );
        let (System { starts, columns, weights, .. }, mut state) = (system, 0);
        // Doubles are converted where they stand.
        let weights = Vec::from_iter(weights.into_iter().enumerate().map(|(at, weight)| {
            while starts[state + 1] <= at {
                state += 1;
            }
            chance(&weight, &inverses[state])
        }));
        let matrix = System { starts, columns, weights, exits };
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
        let blocks = (0..matrix.len()).into_par_iter().step_by(size).map(block).collect();
        (Self { division: sum_depth(matrix.graph().longest_row()) + 1, matrix, blocks }, inverses)
    }

    pub fn transposed(&self) -> Self {
        let matrix = self.matrix.transposed();
        let blocks = self
            .blocks
            .par_iter()
            .map(|block| Block::new(&matrix, block.states.clone(), Some(&block.inverses), 0.0))
            .collect();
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
        let len = self.matrix.successors(state).len();
        (len.min(RUN) + len / RUN + self.division + 10) as f64 * 1.001 * f64::UNIT
    }
}
