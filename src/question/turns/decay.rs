//! What one solve says about a game's last turns, without playing them.

use crate::engine::{Instance, Method, Options, Question};
use crate::error::{ErrorKind, Result};
use crate::graph::Qualitative;
use crate::number::{Precise, Quantity, Real, Scalar, Slack};
use crate::solver::Equations;

/// How soon a game is *decided*: ended, or stuck for ever.
pub(crate) struct Decay {
    /// The expected turns until then from the start.
    pub mean: f64,
    /// Roughly their standard deviation.
    std_dev: f64,
    /// At least the expected turns until then from any state.
    pub longest_mean: f64,
    /// The chance that the game ends at all.
    finish: Quantity,
    is_continuous: bool,
}

impl Decay {
    /// `None` if the chain is too large to solve.
    pub fn of(instance: Instance<'_>, options: &Options) -> Result<Option<Self>> {
        let qualitative = instance.qualitative();
        let options = options.with_method(Method::Auto);
        match instance.ask(&qualitative.live, &Deciding(qualitative), &options) {
            Err(error) if error.kind() == ErrorKind::Limit => {
                options.budget.check_time().map(|()| None)
            }
            answered => Ok(Some(answered?.answer)),
        }
    }

    /// A guess at the turn by which all but 1e-12 of games are decided. That is 7 deviations above
    /// the mean of a normal length, and 27 above that of a geometric one, whose deviation is its mean.
    pub fn last_turn(&self) -> f64 {
        self.mean + self.std_dev * (7.0 + 20.0 * (self.std_dev / self.mean).min(1.0))
    }

    /// A guess at the time by which nearly all games are decided.
    pub fn bulk(&self) -> f64 {
        self.mean + 6.0 * self.std_dev
    }

    /// At least the chance that a game is not decided before this `time`.
    ///
    /// By Markov's inequality, a game in any state outlasts twice the longest mean with a chance of
    /// at most 1/2. So it outlasts `k` such spans with a chance of at most `2^-k`. In discrete time a
    /// span is a whole number of turns.
    pub fn undecided(&self, time: Precise) -> Precise {
        let span = 2.0 * self.longest_mean + if self.is_continuous { 0.0 } else { 1.0 };
        if !span.is_finite() {
            return Precise::one();
        }
        let spans = (time / Precise::from_f64(span.max(f64::MIN_POSITIVE))).to_f64();
        Precise::one().times_power_of_two(-((spans * (1.0 - 1e-9)).min(1e15) as i128))
    }

    /// The chance of ending within `turns`, if all but a negligible share of the games that end do; and that share.
    pub fn settles(&self, turns: u64, tolerance: f64) -> Option<(Quantity, Precise)> {
        let undecided = self.undecided(Precise::from_count(turns));
        let (lower, upper) = self.finish.precise_bounds()?;
        let negligible = undecided <= lower * Precise::from_f64(Precise::UNIT);
        let lower = lower * (Precise::one() - Precise::from_f64(4.0 * Precise::UNIT));
        let chance = Quantity::between(lower, self.finish.precise(), upper).at_most_one();
        (negligible && chance.relative_width() <= Some(tolerance)).then_some((chance, undecided))
    }
}

struct Deciding<'a>(&'a Qualitative);

impl Question for Deciding<'_> {
    type Answer = Decay;

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Decay> {
        let rows = &equations.rows;
        let qualitative = self.0;
        let start = rows.chain.start();
        let mut values = rows.zeros();
        qualitative.live.for_each_state(|state| values[state] = rows.duration(state).clone());
        let slack = equations.totals(&mut values)? + Slack::roundings::<S>(1);
        let mean = values[start].to_precise();
        let longest_mean = Quantity::new(&S::largest(&values), slack).upper();
        // A visit of duration d, with m turns to go from its beginning, adds d (2m - d) to E[T^2], and an exponential one 2dm.
        qualitative.live.for_each_state(|state| {
            let duration = rows.duration(state);
            let mean = &values[state];
            values[state] = duration.times(&if rows.chain.is_continuous() {
                mean.plus(mean)
            } else {
                mean.plus(mean).minus(duration)
            });
        });
        equations.totals(&mut values)?;
        let variance = (values[start].to_precise() - mean * mean).max(Precise::zero());
        let finish = if qualitative.is_certain() {
            Quantity::new(&1.0, Slack::NONE)
        } else {
            values.fill(S::zero());
            let endings = &rows.chain.endings().states;
            for &(state, _) in endings.iter() {
                values[state as usize] = S::one();
            }
            let slack = equations.totals(&mut values)?;
            Quantity::new(&values[start], slack)
        };
        Ok(Decay {
            mean: mean.to_f64(),
            std_dev: variance.sqrt().to_f64(),
            longest_mean: longest_mean.unwrap_or(f64::INFINITY),
            finish,
            is_continuous: rows.chain.is_continuous(),
        })
    }
}
