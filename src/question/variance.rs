//! The standard deviation of the game's length, with proven bounds.
//!
//! `E[T^2] - E[T]^2` cancels where the spread is small beside the mean, as on a long plain board. The
//! total of each step's variance cancels where neighbouring means are huge and nearly equal. Each
//! gives bounds, and the other is tried if those are too wide. The derivations are in docs/bounds.md.

use super::fixed_length::has_fixed_length;
use crate::engine::{Instance, Options, Question};
use crate::error::{ErrorKind, Result};
use crate::number::{Precise, Quantity, Real, Scalar, Slack, check_range};
use crate::parallel::{by_rows, pairs_by_rows};
use crate::solver::direct::forward;
use crate::solver::{Equations, Moments};

/// The standard deviation from the start, where finishing is certain.
#[derive(Clone, Copy)]
pub(super) struct StdDev<'a> {
    pub instance: Instance<'a>,
    pub tolerance: f64,
}

impl Question for StdDev<'_> {
    type Answer = Quantity;

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Quantity> {
        if let Some((_, std_dev)) = self.in_one_pass(equations, true)?
            && std_dev.meets(self.tolerance)
        {
            return Ok(std_dev);
        }
        let mut means = equations.rows.durations();
        let slack = equations.totals(&mut means)?;
        self.given(equations, &means, slack)
    }
}

/// The bounds of `value`, which is right to within `slack`.
fn bounds<S: Real>(value: &S, slack: Slack) -> (Precise, Precise) {
    let value = value.to_precise();
    let factor =
        Precise::one() + Precise::from_f64(slack.0.exp_m1() * 1.001 + 16.0 * Precise::UNIT);
    (value / factor, value * factor)
}

fn root([lower, value, upper]: [Precise; 3], radius: Precise) -> Quantity {
    let lower = bounds(&lower.sqrt(), Slack::NONE).0 - radius;
    Quantity::between(
        lower.max(Precise::zero()),
        value.sqrt(),
        bounds(&(upper.sqrt() + radius), Slack::NONE).1,
    )
}

impl StdDev<'_> {
    /// Narrows bounds that are too wide, as far as that is affordable.
    pub fn narrowed(self, first: Quantity, options: &Options) -> Result<Quantity> {
        let may_be_zero = first.precise_bounds().is_some_and(|(lower, _)| lower.is_zero());
        if may_be_zero && has_fixed_length(self.instance.chain) {
            return Ok(Quantity::new(&0.0, Slack::NONE));
        }
        self.instance.narrow(&self, first, options)
    }

    /// For a forward chain: the mean, and the standard deviation if it is `wanted`.
    pub fn in_one_pass<S: Real>(
        &self,
        equations: &Equations<'_, S>,
        wanted: bool,
    ) -> Result<Option<(Quantity, Quantity)>> {
        let reach = self.instance.qualitative().forward_reach;
        let Some(reach) = reach.filter(|_| equations.solver.substitutes()) else { return Ok(None) };
        let pass = if wanted { forward::moments::<S, true> } else { forward::moments::<S, false> };
        let Moments { mean, variance, slack, residuals } =
            pass(&equations.rows, reach, &equations.goal.budget)?;
        let slack = slack + self.instance.slack();
        let longest = bounds(&mean, slack).1;
        // Underflow can lose only the variance of steps that last next to no time.
        let inexact = 1.0 + self.instance.slack().0 / S::UNIT.max(f64::MIN_POSITIVE);
        let drift = residuals * Precise::from_f64(inexact) * Precise::from_f64(3.0)
            + Precise::from_f64(if S::from_double(1e-200).in_range() { 0.0 } else { 1e-80 });
        let std_dev = self.by_steps(&variance, slack, drift, 0.0, longest);
        let std_dev = if wanted { std_dev } else { Some(Quantity::infinite()) };
        Ok(std_dev.map(|std_dev| (Quantity::new(&mean, slack), std_dev)))
    }

    /// From the `means` of all states and their `slack`. A solve that fails leaves the bounds wide.
    pub fn given<S: Real>(
        &self,
        equations: &Equations<'_, S>,
        means: &[S],
        slack: Slack,
    ) -> Result<Quantity> {
        // A method without bounds chooses between the formulas as if it were exact.
        let proven = |slack: Slack| {
            self.instance.slack()
                + if slack.is_proven() { slack } else { Slack::roundings::<S>(16) }
        };
        let is_live = self.instance.qualitative().live.marks(means.len());
        let formulas = Formulas {
            question: self,
            equations,
            means,
            is_live: &is_live,
            slack: proven(slack),
            proven: &proven,
        };
        let mean = means[equations.rows.chain.start()].to_precise();
        let moments_first = equations.solver.effort().iterated == 1
            || 16.0 * S::UNIT * mean.to_f64() > self.tolerance;
        let mut best: Option<Quantity> = None;
        for by_moments in [moments_first, !moments_first] {
            let found = match if by_moments {
                formulas.by_moments().map(Some)
            } else {
                formulas.by_steps()
            } {
                Err(error)
                    if slack.is_proven()
                        && matches!(error.kind(), ErrorKind::Convergence | ErrorKind::Accuracy) =>
                {
                    None
                }
                found => found?,
            };
            best = best.into_iter().chain(found).reduce(Quantity::and);
            if best.as_ref().is_some_and(|best| best.meets(self.tolerance)) {
                break;
            }
        }
        // E[T^2] is at most twice the mean times the longest mean.
        let most = || bounds(&S::largest(means), proven(slack)).1 * Precise::from_f64(1.5);
        let best =
            best.unwrap_or_else(|| Quantity::between(Precise::zero(), Precise::zero(), most()));
        Ok(if slack.is_proven() { best } else { Quantity::unproven(best.precise()) })
    }

    /// The standard deviation from the `total` of the steps' squared deviations, given that the sum
    /// of the residuals along a walk has a root mean square of at most `drift + share * |T|`, and that
    /// the mean is at most `mean`. `None` if that share is too large to tell anything.
    fn by_steps<S: Real>(
        &self,
        total: &S,
        slack: Slack,
        drift: Precise,
        share: f64,
        mean: Precise,
    ) -> Option<Quantity> {
        let doubt = self.instance.contracted.map_or(0.0, |contracted| contracted.variance_doubt);
        let rounding = 4.0 * (S::UNIT + self.instance.slack().0);
        if share + rounding + doubt.sqrt() > 0.01 {
            return None;
        }
        let (lower, upper) = bounds(total, slack + Slack(2.0 * rounding));
        // |T|, the root of E[T^2], is at most the mean and the standard deviation together.
        let size = (mean + upper.sqrt() + drift) * Precise::from_f64(1.02);
        let [share, rounding, doubt] = [share, rounding, doubt].map(Precise::from_f64);
        let drift = drift + share * size;
        let doubt = doubt * size * size;
        Some(root(
            [lower - doubt - drift * drift, total.to_precise(), upper + doubt],
            drift + rounding * size,
        ))
    }
}

struct Formulas<'a, S> {
    question: &'a StdDev<'a>,
    equations: &'a Equations<'a, S>,
    means: &'a [S],
    is_live: &'a [bool],
    /// That of the means.
    slack: Slack,
    /// What the slack of a solve amounts to.
    proven: &'a (dyn Fn(Slack) -> Slack + Sync),
}

impl<S: Real> Formulas<'_, S> {
    fn start(&self) -> usize {
        self.equations.rows.chain.start()
    }

    /// The totals of `costs` that are each a mean over their row, and their slack.
    fn totals(&self, mut costs: Vec<S>) -> Result<(Vec<S>, Slack)> {
        let slack = (self.proven)(self.equations.totals(&mut costs)?);
        Ok((costs, slack + Slack::roundings::<S>(2 * self.equations.rows.graph.longest_row() + 8)))
    }

    /// `E[T^2]` is the total of `E[turns * (turns + 2 * next mean)]`. Where each state lasts one turn that
    /// is `2 * mean - 1`, so `E[T^2] + E[T]` is the total of twice the means.
    fn by_moments(&self) -> Result<Quantity> {
        let rows = self.equations.rows;
        let means = self.means;
        let is_live = self.is_live;
        let is_unit = rows.chain.has_unit_durations();
        let cost = |state: usize| {
            if is_unit {
                return means[state].plus(&means[state]);
            }
            let mut sum = S::zero();
            let mut total = S::zero();
            for (target, weight, turns, own) in rows.timed_row(state) {
                sum.add_product(
                    weight,
                    &turns.times(&turns.plus(&means[target]).plus(&means[target])).plus(own),
                );
                total.add(weight);
            }
            sum.over(&total)
        };
        let (squares, slack) =
            self.totals(by_rows(means.len(), rows.chain.transitions(), |state| {
                if is_live[state] { cost(state) } else { S::zero() }
            }))?;
        let mean = &means[self.start()];
        let square = &squares[self.start()];
        let doubt =
            self.question.instance.contracted.map_or(0.0, |contracted| contracted.variance_doubt);
        let ((least, most), (lower, upper)) = (
            bounds(mean, self.slack + Slack::roundings::<S>(1)),
            bounds(square, slack + self.slack + Slack(doubt)),
        );
        let less = |mean: Precise| mean * mean + if is_unit { mean } else { Precise::zero() };
        let own =
            square.minus(&mean.times(mean)).minus(&if is_unit { mean.clone() } else { S::zero() });
        Ok(root([lower - less(most), own.to_precise(), upper - less(least)], Precise::zero()))
    }

    /// The mean square of `turns + next mean - mean` over one step, and at least the size of its mean,
    /// which is the residual. The first is negative if a term is out of range.
    #[inline(always)]
    fn step(&self, state: usize, error: f64) -> (S, S) {
        let rows = &self.equations.rows;
        let mean = &self.means[state];
        let [mut squares, mut sum, mut sizes, mut total] = std::array::from_fn(|_| S::zero());
        let mut safe = true;
        for (target, weight, turns, own) in rows.timed_row(state) {
            let deviation = self.means[target].minus(mean).plus(turns);
            let square = deviation.times(&deviation);
            safe &= square.in_range();
            squares.add_product(weight, &square.plus(own));
            sum.add_product(weight, &deviation);
            sizes.add_product(weight, &deviation.size().plus(turns));
            total.add(weight);
        }
        let inverse = total.inverse();
        let rounding = S::from_double(error * (2 * rows.row(state).len() + 8) as f64);
        let squares = if safe { squares.times(&inverse) } else { S::from_double(-1.0) };
        (squares, sum.size().plus(&sizes.times(&rounding)).times(&inverse))
    }

    fn by_steps(&self) -> Result<Option<Quantity>> {
        let rows = self.equations.rows;
        let question = self.question;
        let error = 1.01 * S::UNIT + question.instance.slack().0;
        let step = |state: usize| {
            if self.is_live[state] { self.step(state, error) } else { (S::zero(), S::zero()) }
        };
        let (squares, residuals): (Vec<S>, Vec<S>) =
            pairs_by_rows(self.means.len(), rows.chain.transitions(), step);
        check_range(&squares)?;
        let (squares, slack) = self.totals(squares)?;
        let total = squares[self.start()].clone();
        let mean = bounds(&self.means[self.start()], self.slack).1;
        drop(squares);
        if rows.chain.has_unit_durations() {
            let share = 1.01
                * S::largest(&residuals).to_double().max(if S::UNIT > 0.0 {
                    f64::MIN_POSITIVE
                } else {
                    0.0
                });
            let found = question.by_steps(&total, slack, Precise::zero(), share, mean);
            if found.as_ref().is_some_and(|found| found.meets(question.tolerance)) {
                return Ok(found);
            }
        }
        let (drifts, drift_slack) = self.totals(residuals)?;
        let [own, most] =
            [&drifts[self.start()], &S::largest(&drifts)].map(|drift| bounds(drift, drift_slack).1);
        Ok(question.by_steps(
            &total,
            slack,
            (own * most * Precise::from_f64(2.001)).sqrt(),
            0.0,
            mean,
        ))
    }
}
