//! Sparse rows, in an order that lets a processor work on several at once.
//!
//! In a triangular solve a row waits for those that it reads. So within a window of neighbours the rows
//! go by their level in that graph (Anderson and Saad 1989), and then by length, which makes each loop's
//! end predictable.

use crate::number::dot;
use crate::simd::vectorized;

/// The entries of a vector at so many states stay in the nearest cache.
const WINDOW_BITS: u32 = 11;
const WINDOW: usize = 1 << WINDOW_BITS;
/// A row this long may be dense.
const LONG_ROW: usize = 24;

pub(super) struct Schedule {
    /// The length of the rows in each run, and their number.
    runs: Vec<(u32, u32)>,
    states: Vec<u32>,
    columns: Vec<u32>,
    weights: Vec<f64>,
}

/// Which entries of their own vector the rows read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reads {
    Earlier,
    Later,
    None,
}

impl Schedule {
    /// The `row` of each of `len` states, with increasing columns and at most so many `entries` in all.
    pub fn new<I: Iterator<Item = (u32, f64)>>(
        len: usize,
        entries: usize,
        reads: Reads,
        row: impl Fn(usize) -> I,
    ) -> Self {
        let mut runs = Vec::<(u32, u32)>::new();
        let mut states = Vec::with_capacity(len);
        let mut columns = Vec::with_capacity(entries);
        let mut weights = Vec::with_capacity(entries);
        // A reflection, if the last state is solved first.
        let turn = |at: usize| if reads == Reads::Later { len - 1 - at } else { at };
        let mut levels = [0; WINDOW + 1];
        let mut keys = Vec::with_capacity(WINDOW);
        for first in (0..len).step_by(WINDOW) {
            for offset in 0..WINDOW.min(len - first) {
                let mut level = 0;
                let mut length = 0;
                for (column, _) in row(turn(first + offset)) {
                    if reads != Reads::None {
                        level = levels[turn(column as usize).wrapping_sub(first).min(WINDOW)]
                            .max(level);
                    }
                    length += 1;
                }
                levels[offset] = level + 1;
                if length > 0 {
                    keys.push((level << 8 | length.min(255)) << WINDOW_BITS | offset as u32);
                }
            }
            keys.sort_unstable();
            for state in keys.drain(..).map(|key| turn(first + key as usize % WINDOW)) {
                let start = columns.len();
                for (column, weight) in row(state) {
                    columns.push(column);
                    weights.push(weight);
                }
                states.push(state as u32);
                match (runs.last_mut(), (columns.len() - start) as u32) {
                    (Some(run), length) if run.0 == length => run.1 += 1,
                    (_, length) => runs.push((length, 1)),
                }
            }
        }
        Self { runs, states, columns, weights }
    }

    /// Adds to each entry of `x` its row times `x` as it then stands.
    pub fn solve(&self, x: &mut [f64]) {
        self.add(x, None)
    }

    /// Adds to each entry of `x` its row times `other`.
    pub fn add_product(&self, x: &mut [f64], other: &[f64]) {
        self.add(x, Some(other))
    }

    #[inline(always)]
    fn add(&self, x: &mut [f64], other: Option<&[f64]>) {
        let mut states = &self.states[..];
        let mut columns = &self.columns[..];
        let mut weights = &self.weights[..];
        for &(length, count) in &self.runs {
            let length = length as usize;
            let count = count as usize;
            let run = EqualRows {
                states: states.split_off(..count).unwrap_or_default(),
                columns: columns.split_off(..length * count).unwrap_or_default(),
                weights: weights.split_off(..length * count).unwrap_or_default(),
            };
            // A constant length unrolls the loop.
            match length {
                1 => run.add(1, x, other),
                2 => run.add(2, x, other),
                3 => run.add(3, x, other),
                4 => run.add(4, x, other),
                _ => run.add(length, x, other),
            }
        }
    }
}

/// A run of rows that have one length.
struct EqualRows<'a> {
    states: &'a [u32],
    columns: &'a [u32],
    weights: &'a [f64],
}

impl EqualRows<'_> {
    #[inline(always)]
    fn add(&self, length: usize, x: &mut [f64], other: Option<&[f64]>) {
        let rows = self.columns.chunks_exact(length).zip(self.weights.chunks_exact(length));
        for (&state, (columns, weights)) in self.states.iter().zip(rows) {
            let source = other.unwrap_or(x);
            let term = |at: usize| weights[at] * source[columns[at] as usize];
            x[state as usize] +=
                if length >= LONG_ROW && columns[length - 1] - columns[0] < length as u32 {
                    vectorized(
                        #[inline(always)]
                        || dot(weights, &source[columns[0] as usize..]),
                    )
                } else {
                    (1..length).fold(term(0), |sum, at| sum + term(at))
                };
        }
    }
}
