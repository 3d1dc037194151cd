//! The mean and variance of a forward chain, in one back-substitution.
//!
//! No transition skips more than `reach` states, so only that many values are kept, in a ring that
//! stays in the cache. The pass then reads the matrix once and writes nothing to memory.

use std::ops::Range;

use super::substitution::sweep_slack;
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::Result;
use crate::number::{Precise, Real, Slack, require_safe};

/// The ring is shifted after this many states, or its own length if that is more.
const PERIOD: usize = 1 << 12;
/// Below this, doubles hold every whole number.
const LARGEST_WHOLE: f64 = 1e15;

/// The turns from the start.
pub(crate) struct Moments<S> {
    pub mean: S,
    /// The total of the squared deviations of the steps; zero unless it was asked for.
    pub variance: S,
    /// The slack of the mean and of the variance.
    pub slack: Slack,
    /// At least the total of the residuals of the means, from any state.
    pub residuals: Precise,
}

/// Every state of `rows` that is no ending leads to a later one, and to no earlier one.
pub(crate) fn moments<S: Real, const VARIANCE: bool>(
    rows: &Weighted<'_, S>,
    reach: usize,
    budget: &Budget,
) -> Result<Moments<S>> {
    let start = rows.chain.start();
    let states = rows.graph.len();
    let mask = (reach + 1).next_power_of_two() - 1;
    let mut pass =
        Pass { ring: vec![[S::zero(), S::zero()]; mask + 1], mask, sizes: S::zero(), safe: true };
    let endings = rows.chain.endings().states.iter().map(|&(state, _)| state as usize);
    let lowest_ending = endings.filter(|&state| state >= start).min().unwrap_or(states);
    // The states from `done` on are solved.
    let mut done = states;
    let mut base = S::zero();
    while done > start {
        let next = done.saturating_sub(PERIOD.max(mask)).max(start);
        S::vectorized(
            #[inline(always)]
            || pass.solve::<VARIANCE>(rows, next..done),
        );
        done = next;
        if done + mask < lowest_ending {
            base.add(&pass.shift());
        }
        budget.check_time()?;
    }
    let [mean, variance] = pass.ring[start & mask].clone();
    require_safe(pass.safe && variance.in_range())?;
    let slack = sweep_slack::<S>(3 * (states - start), rows.graph.transitions(start..states));
    let residuals = pass.sizes.to_precise() * Precise::from_f64(1.01 * S::UNIT);
    Ok(Moments { mean: base.plus(&mean), variance, slack, residuals })
}

struct Pass<S> {
    /// The mean, less a common base, and the variance of each of the latest states, at its number
    /// modulo the length.
    ring: Vec<[S; 2]>,
    mask: usize,
    /// The sum over the states of that mean times its roundings. A walk enters each at most once.
    sizes: S,
    safe: bool,
}

impl<S: Real> Pass<S> {
    /// Takes a whole number off every mean, which is exact, and gives it. What is left is small on a
    /// long board, and so is its rounding.
    fn shift(&mut self) -> S {
        let means = || self.ring.iter().map(|moments| moments[0].to_double());
        let (least, most) = (means().fold(f64::INFINITY, f64::min), means().fold(0.0, f64::max));
        if !(2.0..LARGEST_WHOLE).contains(&least) || most > LARGEST_WHOLE {
            return S::zero();
        }
        let shift = S::from_double(least.floor() - 1.0);
        for [mean, _] in &mut self.ring {
            *mean = mean.minus(&shift);
        }
        shift
    }

    #[inline(always)]
    fn solve<const VARIANCE: bool>(&mut self, rows: &Weighted<'_, S>, states: Range<usize>) {
        if const { !S::IS_DOUBLE } {
            for state in states.rev() {
                self.solve_row::<VARIANCE>(rows, state);
            }
            return;
        }
        let mut done = states.end;
        while done > states.start {
            let due = states.start..done;
            let successors = rows.graph.successors(done - 1);
            // A row that leads to the next few states may begin a run of its shifted copies.
            let is_next =
                successors.last().is_some_and(|&last| last as usize + 1 == done + successors.len())
                    && successors[0] as usize == done;
            done = match successors.len() {
                _ if !is_next || !rows.chain.has_unit_durations() => {
                    self.solve_row::<VARIANCE>(rows, done - 1)
                }
                2 => self.slide::<VARIANCE, 2>(rows, due),
                3 => self.slide::<VARIANCE, 3>(rows, due),
                4 => self.slide::<VARIANCE, 4>(rows, due),
                5 => self.slide::<VARIANCE, 5>(rows, due),
                6 => self.slide::<VARIANCE, 6>(rows, due),
                7 => self.slide::<VARIANCE, 7>(rows, due),
                8 => self.slide::<VARIANCE, 8>(rows, due),
                _ => self.solve_row::<VARIANCE>(rows, done - 1),
            };
        }
    }

    /// Solves the last of the `states`, and those below it for as long as their rows are its row
    /// shifted, with the last few values in registers. Gives the lowest state solved.
    #[inline(always)]
    fn slide<const VARIANCE: bool, const WIDTH: usize>(
        &mut self,
        rows: &Weighted<'_, S>,
        states: Range<usize>,
    ) -> usize {
        let top = states.end - 1;
        let mask = self.mask;
        let weights = rows.leading_on::<WIDTH>(top);
        let inverse = rows.total(top).inverse();
        let chances: [S; WIDTH] =
            std::array::from_fn(|face| rows.weight(top, face).times(&inverse));
        let mut window: [[S; 2]; WIDTH] =
            std::array::from_fn(|face| self.ring[(top + 1 + face) & mask].clone());
        let ring = &mut self.ring[..=mask];
        let mut state = top;
        let mut sizes = S::zero();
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
                sizes.add(&mean);
            }
            window = std::array::from_fn(|face| {
                if face == 0 { [mean.clone(), variance.clone()] } else { window[face - 1].clone() }
            });
            ring[state & mask] = [mean, variance];
            if state == states.start || rows.leading_on::<WIDTH>(state - 1) != weights {
                // A mean is from 1 to one more than another, and a variance a mixture of others.
                self.safe &= ring[state & mask].iter().all(S::in_range);
                self.sizes.add_product(&sizes, &S::from_double(2.0 * WIDTH as f64 + 8.0));
                return state;
            }
            state -= 1;
        }
    }

    /// Solves any one `state`, and gives it.
    #[inline(always)]
    fn solve_row<const VARIANCE: bool>(&mut self, rows: &Weighted<'_, S>, state: usize) -> usize {
        let ring = &mut self.ring[..=self.mask];
        let mask = self.mask;
        // A loop finds nothing here.
        ring[state & mask] = [S::zero(), S::zero()];
        if rows.graph.is_ending(state) {
            return state;
        }
        // The nearest successor was solved last, so taking it last shortens the wait for it.
        let mut sum = S::zero();
        let mut leaving = S::zero();
        let mut total = S::zero();
        for (target, weight) in rows.row(state).rev() {
            sum.add_product(weight, &ring[target & mask][0]);
            total.add(weight);
            if target != state {
                leaving = total.clone();
            }
        }
        let inverse = leaving.inverse();
        ring[state & mask][0] = sum.plus(&total.times(rows.duration(state))).times(&inverse);
        let mean = &ring[state & mask][0];
        self.safe &= mean.in_range();
        if VARIANCE {
            let mut spread = S::zero();
            for (target, weight, turns, own) in rows.timed_row(state).rev() {
                let [next, variance] = &ring[target & mask];
                let deviation = next.minus(mean).plus(turns);
                spread.add_product(weight, &deviation.times(&deviation).plus(own).plus(variance));
            }
            self.sizes.add_product(mean, &S::from_double(3.0 * rows.row(state).len() as f64 + 8.0));
            ring[state & mask][1] = spread.times(&inverse);
        }
        state
    }
}
