//! One level's matrix, arranged for Gauss-Seidel sweeps on all threads.
//!
//! `P = L + U + C`, where `L` and `U` lead to earlier and to later slices of the same block, and `C`
//! has the rest. A sweep reads old values through `C`, so no block waits for another.

use std::array::from_fn;

use super::schedule::schedule;
use super::sliced::{Float, HEIGHT, Slice, Sliced};
use super::walk::Walk;
use crate::parallel::{by_rows, map_pieces};
use crate::simd::vectorized;

/// Sweeps leave out the chances below this, whose products could be slow subnormal numbers.
const FAINT: f64 = 1e-30;

/// `L` and `U` count their columns from the block's first state.
pub(super) struct Block<F> {
    lower: Sliced<F>,
    upper: Sliced<F>,
    crossing: Sliced<F>,
}

/// Its vectors are in the `order` of the sweeps, and padded to whole slices.
pub(super) struct Level<F> {
    blocks: Vec<Block<F>>,
    /// The slices of each block but the last.
    pub block_len: usize,
    pub order: Vec<u32>,
    pub positions: Vec<u32>,
    exits: Vec<[F; HEIGHT]>,
    weights: Vec<[f64; HEIGHT]>,
}

impl<F: Float> Block<F> {
    /// The rows of the `states`, the first of which has the position `first`.
    fn new(walk: Walk<'_>, states: &[u32], first: usize, positions: &[u32]) -> Self {
        let entries = walk.graph.transitions(first..first + states.len());
        let mut parts = [entries, entries, 0].map(Sliced::with_capacity);
        for (slice, own) in states.chunks(HEIGHT).enumerate() {
            for (row, &state) in own.iter().enumerate() {
                for (target, chance) in walk.row(state as usize).filter(|entry| entry.1 > FAINT) {
                    let place = (positions[target] as usize).wrapping_sub(first);
                    if place >= states.len() || place / HEIGHT == slice {
                        parts[2].push(row, positions[target], chance);
                    } else {
                        parts[usize::from(place / HEIGHT > slice)].push(row, place as u32, chance);
                    }
                }
            }
            for part in &mut parts {
                part.end_slice();
            }
        }
        let [lower, upper, crossing] = parts;
        Self { lower, upper, crossing }
    }
}

impl<F: Float> Level<F> {
    pub fn new(walk: Walk<'_>) -> Self {
        let states = walk.graph.len();
        let len = walk.block_len();
        let firsts = || (0..states).step_by(len);
        let mut order = vec![0; states];
        let mut positions = vec![0; states];
        let mut exits = vec![[F::default(); HEIGHT]; states.div_ceil(HEIGHT)];
        let mut weights = vec![[0.0; HEIGHT]; exits.len()];
        let top = walk.weights.iter().copied().fold(0.0, f64::max);
        let numbers = order.chunks_mut(len).zip(positions.chunks_mut(len));
        let values = exits.as_flattened_mut().chunks_mut(len);
        let values = values.zip(weights.as_flattened_mut().chunks_mut(len));
        map_pieces(firsts().zip(numbers.zip(values)), |(first, (numbers, values))| {
            let (order, positions) = numbers;
            let (exits, weights) = values;
            schedule(walk.graph, first, order);
            for (at, state) in order.iter().map(|&state| state as usize).enumerate() {
                positions[state - first] = (first + at) as u32;
                exits[at] = F::of(walk.exits[state]);
                weights[at] = walk.weights[state] / top;
            }
        });
        let block = |(first, states)| Block::new(walk, states, first, &positions);
        let blocks = map_pieces(firsts().zip(order.chunks(len)), block);
        Self { blocks, block_len: len / HEIGHT, order, positions, exits, weights }
    }

    pub fn zeros<G: Float, const L: usize>(&self) -> Vec<Slice<G, L>> {
        by_rows(self.exits.len(), self.order.len(), |_| Slice::zero())
    }

    /// Runs `work` on each block, with the number of its first slice and its one of the `pieces`.
    #[inline(always)]
    pub fn each<P: Send, R: Send>(
        &self,
        pieces: impl Iterator<Item = P>,
        work: impl Fn(&Block<F>, usize, &mut P) -> R + Sync,
    ) -> Vec<R> {
        let firsts = (0..).step_by(self.block_len);
        map_pieces(self.blocks.iter().zip(firsts).zip(pieces), |((block, first), mut piece)| {
            vectorized(
                #[inline(always)]
                || work(block, first, &mut piece),
            )
        })
    }

    /// Replaces each slice of `x` by what `new` makes of its number and itself.
    #[inline(always)]
    pub fn update<T: Copy + Send>(&self, x: &mut [T], new: impl Fn(usize, T) -> T + Sync) {
        self.each(
            x.chunks_mut(self.block_len),
            #[inline(always)]
            |_, first, x| {
                for (at, slice) in (first..).zip(x.iter_mut()) {
                    *slice = new(at, *slice);
                }
            },
        );
    }

    /// A forward sweep from zero: `x = (I - L)^-1 b`.
    pub fn forward<const L: usize>(&self, b: &[Slice<F, L>], x: &mut [Slice<F, L>]) {
        self.each(
            x.chunks_mut(self.block_len),
            #[inline(always)]
            |block, first, x| {
                for (slice, &b) in b[first..][..x.len()].iter().enumerate() {
                    x[slice] = b.add_product(block.lower.of(slice), x);
                }
            },
        );
    }

    /// The residual that [`Self::forward`] leaves: `(U + C) x`.
    pub fn remainder<const L: usize>(&self, x: &[Slice<F, L>], residual: &mut [Slice<F, L>]) {
        self.each(
            residual.chunks_mut(self.block_len),
            #[inline(always)]
            |block, first, residual| {
                for (slice, residual) in residual.iter_mut().enumerate() {
                    let later = Slice::zero().add_product(block.upper.of(slice), &x[first..]);
                    *residual = later.add_product(block.crossing.of(slice), x);
                }
            },
        );
    }

    /// A backward sweep: `x = (I - U)^-1 (b + (L + C) guess)`. Without a `guess`, `x = (I - U)^-1 b`.
    pub fn backward<const L: usize>(
        &self,
        b: &[Slice<F, L>],
        guess: Option<&[Slice<F, L>]>,
        x: &mut [Slice<F, L>],
    ) {
        self.each(
            x.chunks_mut(self.block_len),
            #[inline(always)]
            |block, first, x| {
                // The entries are read backward too, so that the processor can fetch them ahead.
                for (slice, mut known) in b[first..][..x.len()].iter().copied().enumerate().rev() {
                    if let Some(guess) = guess {
                        known = known.add_product(block.lower.of(slice).rev(), &guess[first..]);
                        known = known.add_product(block.crossing.of(slice).rev(), guess);
                    }
                    x[slice] = known.add_product(block.upper.of(slice).rev(), x);
                }
            },
        );
    }

    /// `image = (I - P) x`, and the weighted sums of the `terms` of each slice's number and image.
    ///
    /// The image is summed from the differences of `x`, so a smooth `x` loses no digits. If `x` is
    /// `(I - U)^-1 image` to begin with, it `is_swept`, which saves the pass through `U`.
    #[inline(always)]
    pub fn product<const L: usize, const N: usize>(
        &self,
        x: &[Slice<F, L>],
        image: &mut [Slice<F, L>],
        is_swept: bool,
        terms: impl Fn(usize, Slice<F, L>) -> [Slice<F, L>; N] + Sync,
    ) -> [[f64; L]; N] {
        let blocks = self.each(
            image.chunks_mut(self.block_len),
            #[inline(always)]
            |block, first, image| {
                let mut sums = [Slice::<f64, L>::zero(); N];
                for (slice, image) in image.iter_mut().enumerate() {
                    let at = first + slice;
                    let mut own = Slice::zero();
                    if !is_swept {
                        own = x[at];
                        *image = own * Slice::of_rows(&self.exits[at]);
                        *image = image.add_terms(block.upper.of(slice), &x[first..], |x| own - x);
                    }
                    *image = image.add_terms(block.lower.of(slice), &x[first..], |x| own - x);
                    *image = image.add_terms(block.crossing.of(slice), x, |x| own - x);
                    for (sum, term) in sums.iter_mut().zip(terms(at, *image)) {
                        *sum = *sum + term.in_doubles() * Slice::of_rows(&self.weights[at]);
                    }
                }
                sums
            },
        );
        let rows = |sum: usize| blocks.iter().flat_map(move |block| &block[sum].0);
        from_fn(|sum| from_fn(|lane| rows(sum).map(|row| row[lane]).sum()))
    }
}
