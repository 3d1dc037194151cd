//! The standard deviation of the game's length.
//!
//! Both formulas for the variance can cancel. `E[T^2] - E[T]^2` does where the spread is small
//! beside the mean, as on a long plain board. The law of total variance does where neighbouring
//! means are huge and nearly equal. So each comes with an estimate of its error.

use crate::error::{Error, Result};
use crate::number::{Exact, Precise, Real, Slack, Wide};
use crate::parallel::tabulated;
use crate::solver::{Equations, Moments};

/// The largest estimated relative error that is accepted from elimination.
const ACCEPTABLE: f64 = 1e-8;
/// An error so small that the other formula is not worth trying.
const EXCELLENT: f64 = 1e-12;
/// The roundings by which the difference of two neighbouring means is off.
const LOCAL_ROUNDINGS: f64 = 2.0;
/// The proven slack of an elimination exceeds its real error by far more than this factor.
const PESSIMISM: f64 = 16.0;

#[derive(Clone, Copy)]
struct Estimate {
    variance: Precise,
    /// The relative error of the standard deviation.
    error: f64,
}

struct Variance<'a, S> {
    equations: &'a Equations<'a, S>,
    /// The variance of each state's duration, or empty. A state that has any does not branch.
    variances: &'a [Wide],

    means: &'a [S],
    /// The relative error of the means, and of the difference between neighbours, per unit of their size.
    mean_error: f64,
    local_error: f64,
}

/// The standard deviation from the start, given the `means` from every state and their `slack`.
/// Fails with an error of accuracy if neither formula can be trusted.
pub(crate) fn std_dev<S: Real>(
    equations: &Equations<'_, S>,
    variances: &[Wide],
    tolerance: f64,
    means: &[S],
    slack: Slack,
) -> Result<Precise> {
    let iterated = slack.is_proven() && equations.solver.effort().iterated > 0;
    let (mean_error, local_error, acceptable) = match (slack.is_proven(), iterated) {
        (true, true) => (slack.0, slack.0, tolerance),
        (true, false) if equations.solver.is_refined() => {
            (slack.0, slack.0 / PESSIMISM, ACCEPTABLE)
        }
        (true, false) => (slack.0 / PESSIMISM, LOCAL_ROUNDINGS * S::UNIT, ACCEPTABLE),
        (false, _) => (PESSIMISM * S::UNIT, LOCAL_ROUNDINGS * S::UNIT, ACCEPTABLE),
    };

    let formulas = Variance { equations, variances, means, mean_error, local_error };
    let best = if iterated {
        let first = formulas.by_moments()?;
        if first.error <= acceptable {
            first
        } else {
            better(first, formulas.by_total_variance(acceptable)?)
        }
    } else {
        let first = formulas.by_total_variance(acceptable)?;
        let promising =
            first.error > EXCELLENT && formulas.moments_error(first.variance) < first.error;
        if promising || first.error > acceptable {
            better(first, formulas.by_moments()?)
        } else {
            first
        }
    };
    if best.error > acceptable && slack.is_proven() {
        return Err(Error::accuracy(
            "the standard deviation is too small beside the mean to be found accurately",
        ));
    }
    Ok(best.variance.max(Precise::zero()).sqrt())
}

/// The standard deviation from a single pass over states of one turn each, if it can be trusted.
pub(crate) fn of_moments<S: Real>(moments: &Moments<S>) -> Option<Precise> {
    let (largest, variance) = (moments.largest_mean.to_precise(), moments.variance.to_precise());
    let error = deviation_error(
        LOCAL_ROUNDINGS * S::UNIT,
        largest * largest * moments.mean.to_precise(),
        variance,
    );
    (error <= ACCEPTABLE).then(|| variance.sqrt())
}

/// Each deviation is off by about `local_error * mean`, so by Minkowski's inequality the standard
/// deviation is off by at most `local_error` times the root of the total of the `squared_means`.
fn deviation_error(local_error: f64, squared_means: Precise, variance: Precise) -> f64 {
    local_error * share(squared_means.sqrt(), variance.sqrt())
}

fn better(a: Estimate, b: Estimate) -> Estimate {
    if b.error < a.error { b } else { a }
}

/// `part / whole`, where nothing is no share of anything.
fn share(part: Precise, whole: Precise) -> f64 {
    match (part.is_zero(), whole > Precise::zero()) {
        (true, _) => 0.0,
        (false, true) => (part / whole).to_f64(),
        (false, false) => f64::INFINITY,
    }
}

impl<S: Real> Variance<'_, S> {
    fn mean(&self) -> Precise {
        self.means[self.equations.rows.chain.start()].to_precise()
    }

    /// The total from the start of a cost for each visit. States that the walk cannot reach get
    /// one too, which does no harm.
    #[inline(always)]
    fn total(&self, cost: impl Fn(usize) -> S + Sync) -> Result<S> {
        let graph = self.equations.rows.graph;
        let mut values =
            tabulated(
                graph.len(),
                |state| {
                    if graph.is_ending(state) { S::zero() } else { cost(state) }
                },
            );
        self.equations.totals(&mut values)?;
        Ok(values[self.equations.rows.chain.start()].take())
    }

    #[inline(always)]
    fn own_variance(&self, state: usize) -> S {
        self.variances.get(state).map_or_else(S::zero, |variance| {
            S::from_exact(&Exact::from_precise(variance.convert()))
        })
    }

    /// The mean of `of(mean from the next state)` over one step.
    #[inline(always)]
    fn over_step(&self, state: usize, of: impl Fn(&S) -> S) -> S {
        let (mut sum, mut total) = (S::zero(), S::zero());
        for (target, weight) in self.equations.rows.row(state) {
            sum.add_product(weight, &of(&self.means[target]));
            total.add(weight);
        }
        sum.over(&total)
    }

    /// The variance is the total of each step's own: the mean square of `duration + next mean - mean`.
    fn by_total_variance(&self, acceptable: f64) -> Result<Estimate> {
        let branches = |state: usize| self.equations.rows.graph.span(state).len() > 1;
        let variance = self.total(|state| {
            let (mean, duration) = (&self.means[state], self.equations.rows.duration(state));
            let squared_deviation = |next: &S| {
                let deviation = next.minus(mean).plus(duration);
                deviation.times(&deviation)
            };
            if branches(state) {
                self.over_step(state, squared_deviation)
            } else {
                self.own_variance(state)
            }
        })?;
        let variance = variance.to_precise();
        if self.local_error == 0.0 {
            return Ok(Estimate { variance, error: 0.0 });
        }
        let error = |squared_means| deviation_error(self.local_error, squared_means, variance);
        if self.equations.rows.chain.has_unit_durations() {
            let largest = S::largest(self.means).to_precise();
            let error = error(largest * largest * self.mean());
            if error <= acceptable {
                return Ok(Estimate { variance, error });
            }
        }
        let squares = self.total(|state| {
            if branches(state) || !self.own_variance(state).is_zero() {
                self.means[state].times(&self.means[state])
            } else {
                S::zero()
            }
        })?;
        Ok(Estimate { variance, error: error(squares.to_precise()) })
    }

    /// `E[T^2]` is the total of `duration * (duration + 2 * next mean)`.
    fn by_moments(&self) -> Result<Estimate> {
        let second = self.total(|state| {
            let (duration, next) =
                (self.equations.rows.duration(state), self.over_step(state, S::clone));
            duration.times(&duration.plus(&next).plus(&next)).plus(&self.own_variance(state))
        })?;
        let variance = second.to_precise() - self.mean() * self.mean();
        Ok(Estimate { variance, error: self.moments_error(variance) })
    }

    fn moments_error(&self, variance: Precise) -> f64 {
        self.mean_error * (1.0 + 2.0 * share(self.mean() * self.mean(), variance))
    }
}
