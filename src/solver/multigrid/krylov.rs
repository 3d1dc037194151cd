//! The outer iteration, in which a cycle is the preconditioner.

use std::array::from_fn;

use super::cycle::{Cycle, Vector, Vectors, factor, ratio};
use super::hierarchy::Multigrid;
use super::level::Level;
use super::sliced::{Float, HEIGHT, Slice};
use crate::parallel::map_chunks;

/// Added to every residual and to its limit, where the largest residual is 1. Without it, far states
/// would hold slow subnormal numbers.
const FLOOR: f64 = 1e-18;
/// So many steps must halve the residual.
const PATIENCE: usize = 24;
/// Once it has fallen to this share of its peak, half as many must. A fresh start mends a breakdown.
const HEADWAY: f64 = 1e-2;

/// Why an iteration has ended.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    /// The residual seems to be within its limits, or as small as one run can make it.
    Converged,
    Stalled,
}

/// What the solves for `L` right sides at a time work in.
pub(crate) struct Workspace<'a, F, const L: usize> {
    grid: &'a Multigrid<F>,
    levels: Vec<Vectors<F, L>>,
    limits: Vector<F, L>,
    /// In single precision, its rounding alone would leave a large residual.
    solution: Vector<f64, L>,
}

impl<'a, F: Float, const L: usize> Workspace<'a, F, L> {
    pub fn new(grid: &'a Multigrid<F>) -> Self {
        let levels = grid.levels.iter().map(Vectors::new).collect();
        Self { grid, levels, limits: grid.levels[0].zeros(), solution: grid.levels[0].zeros() }
    }

    /// Starts a solve. `given` has each state's right side, which is at most 1, and the limit of its residual.
    pub fn begin(&mut self, given: impl Fn(usize) -> [[f64; L]; 2] + Sync) {
        let level = &self.grid.levels[0];
        let len = level.block_len;
        let pieces = self.levels[0].residual.chunks_mut(len).zip(self.limits.chunks_mut(len));
        let pieces = pieces.zip(self.solution.chunks_mut(len));
        level.each(pieces, |_, first, ((residual, limits), solution)| {
            solution.fill(Slice::zero());
            limits.fill(factor([1.0; L]));
            for (at, &state) in level.order[first * HEIGHT..].iter().take(len * HEIGHT).enumerate()
            {
                let [right, limit] = given(state as usize);
                residual[at / HEIGHT].0[at % HEIGHT] = right.map(|right| F::of(right + FLOOR));
                limits[at / HEIGHT].0[at % HEIGHT] = limit.map(|limit| F::of(limit + FLOOR));
            }
        });
    }

    /// Calls `take` with each state, its one of the `values`, and its entry of the solution.
    pub fn finish<T: Send>(&self, values: &mut [T], take: impl Fn(usize, &mut T, [f64; L]) + Sync) {
        map_chunks(values, |first, values| {
            for (state, value) in (first..).zip(values) {
                let at = self.grid.levels[0].positions[state] as usize;
                take(state, value, self.solution[at / HEIGHT].0[at % HEIGHT]);
            }
        });
    }

    /// Flexible conjugate gradients (Notay 2000), for as long as `goes_on` says.
    pub fn conjugate_gradients(&mut self, goes_on: &mut dyn FnMut() -> bool) -> Ending {
        let (mut cycle, mut progress, vectors) = self.parts();
        let Vectors { residual, direction, direction_image, step, step_image } = vectors;
        let level = progress.level;
        let mut energy = [0.0; L];
        while goes_on() {
            let (share, length);
            (share, length, energy) =
                cycle.conjugate(residual, [step, step_image], [direction, direction_image], energy);
            let share = factor(share);
            for (old, new) in [(&mut *direction, &*step), (direction_image, step_image)] {
                level.update(
                    old,
                    #[inline(always)]
                    |at, old| new[at] - share * old,
                );
            }
            if let Some(ending) = progress.advance(residual, length, [direction, direction_image]) {
                return ending;
            }
        }
        Ending::Stalled
    }

    /// BiCGSTAB (van der Vorst 1992), which needs no symmetry.
    pub fn bicgstab(&mut self, goes_on: &mut dyn FnMut() -> bool) -> Ending {
        let (mut cycle, mut progress, vectors) = self.parts();
        let Vectors { residual, direction, direction_image, step, step_image } = vectors;
        let level = progress.level;
        direction.clone_from(residual);
        while goes_on() {
            let [rho, along] = cycle.apply(
                direction,
                [step, direction_image],
                #[inline(always)]
                |at, _, image| [shadow(at) * residual[at], shadow(at) * image],
            );
            let ending = progress.advance(residual, ratio(rho, along), [step, direction_image]);
            if ending.is_some() || !goes_on() {
                return ending.unwrap_or(Ending::Stalled);
            }
            let [gain, square, seen] = cycle.apply(
                residual,
                [step, step_image],
                #[inline(always)]
                |at, _, image| [image * residual[at], image * image, shadow(at) * image],
            );
            let omega = ratio(gain, square);
            if let Some(ending) = progress.advance(residual, omega, [step, step_image]) {
                return ending;
            }
            let [omega, beta] = [omega, ratio(seen, along)].map(factor);
            level.update(
                direction,
                #[inline(always)]
                |at, direction| residual[at] - beta * (direction - omega * direction_image[at]),
            );
        }
        Ending::Stalled
    }

    fn parts(&mut self) -> (Cycle<'_, F, L>, Progress<'_, F, L>, &mut Vectors<F, L>) {
        let Self { grid, levels, limits, solution } = self;
        let (top, below) = levels.split_first_mut().expect("there is a level");
        let level = &grid.levels[0];
        let progress =
            Progress { level, limits, solution, peaks: [0.0; L], marks: [0.0; L], waited: 0 };
        (Cycle { grid, depth: 0, below }, progress, top)
    }
}

/// A slice of a fixed vector that has no pattern in common with any chain.
#[inline(always)]
fn shadow<F: Float, const L: usize>(slice: usize) -> Slice<F, L> {
    let mut rows = [F::default(); HEIGHT];
    for (state, row) in ((slice * HEIGHT) as u32..).zip(&mut rows) {
        let mixed = state.wrapping_mul(0x9e37_79b9);
        *row = F::of(f64::from(((mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 16) as i32 + 1));
    }
    Slice::of_rows(&rows)
}

/// The solution so far. In each lane, the *excess* is the largest ratio of a residual to its limit.
struct Progress<'a, F, const L: usize> {
    level: &'a Level<F>,
    limits: &'a [Slice<F, L>],
    solution: &'a mut [Slice<f64, L>],
    peaks: [f64; L],
    /// The excess when it was last halved, and the steps since then.
    marks: [f64; L],
    waited: usize,
}

impl<F: Float, const L: usize> Progress<'_, F, L> {
    /// Goes a `length` along a direction with its image, and says whether that is the end.
    fn advance(
        &mut self,
        residual: &mut [Slice<F, L>],
        length: [f64; L],
        [direction, image]: [&[Slice<F, L>]; 2],
    ) -> Option<Ending> {
        let Self { level, limits, .. } = *self;
        let length = factor::<F, L>(length);
        let blocks = level.each(
            residual.chunks_mut(level.block_len).zip(self.solution.chunks_mut(level.block_len)),
            #[inline(always)]
            |_, first, (residual, solution)| {
                let mut most = Slice::<F, L>::zero();
                for (at, (residual, x)) in (first..).zip(residual.iter_mut().zip(&mut **solution)) {
                    *x = *x + length.in_doubles() * direction[at].in_doubles();
                    *residual = *residual - length * image[at];
                    let excess = residual.with(limits[at], |own, limit| own.size() / limit);
                    most = most.with(excess, |most, own| if own <= most { most } else { own });
                }
                most
            },
        );
        let rows = || blocks.iter().flat_map(|block| block.in_doubles().0);
        if rows().flatten().any(|excess| !excess.is_finite()) {
            return Some(Ending::Stalled);
        }
        let excess: [f64; L] = from_fn(|lane| rows().map(|row| row[lane]).fold(0.0, f64::max));
        let mut is_done = true;
        self.waited += 1;
        for ((excess, peak), mark) in excess.into_iter().zip(&mut self.peaks).zip(&mut self.marks) {
            if excess > *peak {
                *peak = excess;
                *mark = excess;
            }
            let reduction = if 2 * self.waited > PATIENCE { HEADWAY } else { F::REDUCTION };
            if excess > (reduction * *peak).max(1.0) {
                is_done = false;
                if excess < *mark / 2.0 {
                    *mark = excess;
                    self.waited = 0;
                }
            }
        }
        let has_stalled = self.waited > PATIENCE;
        is_done.then_some(Ending::Converged).or(has_stalled.then_some(Ending::Stalled))
    }
}
