//! The mean and variance of a forward chain, in one back-substitution.
//!
//! No transition skips more than `reach` states, so only that many values are kept, in a ring that
//! stays in the cache. The pass then reads the matrix once and writes nothing to memory.

use super::substitution::sweep_slack;
use crate::chain::Weighted;
use crate::error::{Error, Result};
use crate::number::{Real, Slack};
use crate::simd::vectorized;

/// The width of the rows that get a kernel of their own: that of the usual die.
const D6: usize = 6;

/// The turns from the start.
pub(crate) struct Moments<S> {
    pub mean: S,
    pub slack: Slack,
    /// By the law of total variance; zero unless it was asked for.
    pub variance: S,
    /// The largest mean of any state after the start.
    pub largest_mean: S,
}

/// Every state of `rows` that is no ending leads to a later one, and to no earlier one.
pub(crate) fn moments<S: Real, const VARIANCE: bool>(
    rows: &Weighted<'_, S>,
    reach: usize,
) -> Result<Moments<S>> {
    let (start, states) = (rows.chain.start(), rows.graph.len());
    let mask = (reach + 1).next_power_of_two() - 1;
    let mut pass = Pass {
        ring: vec![[S::zero(), S::zero()]; mask + 1],
        mask,
        largest_mean: S::zero(),
        safe: true,
    };
    // The states from `done` on are solved.
    let mut done = states;
    while done > start {
        let state = done - 1;
        if rows.chain.has_unit_durations() && rows.leading_on::<D6>(state).is_some() {
            done = vectorized(
                #[inline(always)]
                || pass.slide::<VARIANCE>(rows, start, state),
            );
            continue;
        }
        let (staying, onward) = rows.forward_row(state);
        let moments = match onward.len() {
            0 => [S::zero(), S::zero()],
            _ => row_moments::<S, VARIANCE>(onward, staying, rows.duration(state), |target| {
                &pass.ring[target & mask]
            }),
        };
        pass.record(state, moments);
        done = state;
    }
    let [mean, variance] = pass.ring[start & mask].clone();
    if !pass.safe || !variance.in_range() {
        return Err(Error::range());
    }
    let slack = sweep_slack::<S>(states - start, rows.graph.transitions(start..states));
    Ok(Moments { mean, slack, variance, largest_mean: pass.largest_mean })
}

struct Pass<S> {
    /// The mean and variance of each of the latest states, at its number modulo the length.
    ring: Vec<[S; 2]>,
    mask: usize,
    largest_mean: S,
    safe: bool,
}

impl<S: Real> Pass<S> {
    #[inline(always)]
    fn record(&mut self, state: usize, moments: [S; 2]) {
        if moments[0] > self.largest_mean {
            self.largest_mean = moments[0].clone();
        }
        self.safe &= moments[0].in_range();
        self.ring[state & self.mask] = moments;
    }

    /// Solves `top`, and the states below it down to `start` for as long as their rows are its row
    /// shifted, with the last few values in registers. Gives the lowest state solved.
    #[inline(always)]
    fn slide<const VARIANCE: bool>(
        &mut self,
        rows: &Weighted<'_, S>,
        start: usize,
        top: usize,
    ) -> usize {
        let (weights, inverse) = (rows.leading_on::<D6>(top), rows.total(top).inverse());
        let chances: [S; D6] = std::array::from_fn(|face| rows.weight(top, face).times(&inverse));
        let mut window: [[S; 2]; D6] =
            std::array::from_fn(|face| self.ring[(top + 1 + face) & self.mask].clone());
        let (mut state, mask) = (top, self.mask);
        let ring = &mut self.ring[..=mask];
        loop {
            let faces = || chances.iter().zip(&window).rev();
            let mean =
                faces().fold(S::one(), |sum, (chance, next)| sum.plus(&chance.times(&next[0])));
            let mut variance = S::zero();
            if VARIANCE {
                let expected_next = mean.minus(&S::one());
                for (chance, next) in faces() {
                    let deviation = next[0].minus(&expected_next);
                    variance.add_product(chance, &deviation.times(&deviation).plus(&next[1]));
                }
            }
            window = std::array::from_fn(|face| {
                if face == 0 { [mean.clone(), variance.clone()] } else { window[face - 1].clone() }
            });
            ring[state & mask] = [mean, variance];
            if state == start || rows.leading_on::<D6>(state - 1) != weights {
                // Means grow steadily from 1 up along a run, so its last one speaks for all.
                let last = ring[state & mask].clone();
                self.record(state, last);
                return state;
            }
            state -= 1;
        }
    }
}

/// A state's mean and variance, from those of its `onward` states and the weight of `staying`.
#[inline(always)]
fn row_moments<'a, 'b, S: Real, const VARIANCE: bool>(
    onward: impl DoubleEndedIterator<Item = (usize, &'a S)> + Clone,
    staying: Option<&S>,
    duration: &S,
    solved: impl Fn(usize) -> &'b [S; 2],
) -> [S; 2] {
    // The nearest successor was solved last, so taking it last shortens the wait for it.
    let (mut sum, mut leaving) = (S::zero(), S::zero());
    for (target, weight) in onward.clone().rev() {
        sum.add_product(weight, &solved(target)[0]);
        leaving.add(weight);
    }
    let inverse = leaving.inverse();
    let total = staying.map_or_else(|| leaving.clone(), |weight| leaving.plus(weight));
    let mean = sum.plus(&total.times(duration)).times(&inverse);
    if !VARIANCE {
        return [mean, S::zero()];
    }
    // A loop deviates from the mean by its own duration.
    let mut spread = staying.map_or_else(S::zero, |weight| weight.times(&duration.times(duration)));
    let expected_next = mean.minus(duration);
    for (target, weight) in onward.rev() {
        let [next, variance] = solved(target);
        let deviation = next.minus(&expected_next);
        spread.add_product(weight, &deviation.times(&deviation).plus(variance));
    }
    [mean, spread.times(&inverse)]
}
