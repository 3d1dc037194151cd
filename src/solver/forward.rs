//! The mean and variance of a forward chain, in one back-substitution.
//!
//! No transition skips more than `reach` states, so only that many values are kept, in a ring that
//! stays in the cache. The pass then reads the matrix once and writes nothing to memory.

use super::substitution::sweep_slack;
use crate::chain::Weighted;
use crate::error::{Error, Result};
use crate::number::{Real, Slack};
use crate::pages;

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
pub(super) fn moments<S: Real, const SPREAD: bool>(
    rows: &Weighted<'_, S>,
    reach: usize,
) -> Result<Moments<S>> {
    let (start, states) = (rows.chain.start(), rows.graph.len());
    let size = (reach + 1).next_power_of_two();
    let (mut means, mut variances) =
        (pages::filled(S::zero(), size), pages::filled(S::zero(), if SPREAD { size } else { 0 }));
    let (mut largest_mean, mut safe) = (S::zero(), true);
    let slot = |state: usize| state & (size - 1);
    for state in (start..states).rev() {
        let (staying, onward) = rows.forward_row(state);
        if onward.len() == 0 {
            means[slot(state)] = S::zero();
            variances.get_mut(slot(state)).map(S::take);
            continue;
        }
        // The nearest successor was solved last, so taking it last shortens the wait for it.
        let (mut sum, mut leaving) = (S::zero(), S::zero());
        for (target, weight) in onward.clone().rev() {
            sum.add_product(weight, &means[slot(target)]);
            leaving.add(weight);
        }
        let (duration, inverse) = (rows.duration(state), leaving.inverse());
        let total = staying.map_or_else(|| leaving.clone(), |weight| leaving.plus(weight));
        let mean = sum.plus(&total.times(duration)).times(&inverse);
        if SPREAD {
            // A loop deviates from the mean by its own duration.
            let mut spread =
                staying.map_or_else(S::zero, |weight| weight.times(&duration.times(duration)));
            let expected_next = mean.minus(duration);
            for (target, weight) in onward.rev() {
                let deviation = means[slot(target)].minus(&expected_next);
                spread.add_product(
                    weight,
                    &deviation.times(&deviation).plus(&variances[slot(target)]),
                );
            }
            variances[slot(state)] = spread.times(&inverse);
        }
        if mean > largest_mean {
            largest_mean = mean.clone();
        }
        safe &= mean.in_range();
        means[slot(state)] = mean;
    }
    let variance = variances.get_mut(slot(start)).map_or_else(S::zero, S::take);
    if !safe || !variance.in_range() {
        return Err(Error::range());
    }
    let slack = sweep_slack::<S>(states - start, rows.graph.transitions(start..states));
    Ok(Moments { mean: means[slot(start)].take(), slack, variance, largest_mean })
}
