//! In continuous time, the chance to have ended as a function of the time.
//!
//! That is a Poisson mixture of the chances to have ended after each number of steps, so one pass
//! serves every time. Where the steps are too many, stored powers leap to within one step of it.

use super::clock::{Clock, rarity};
use super::flow::{Flow, MOST_HALVINGS, STRIDE};
use super::power::Power;
use super::product::Product;
use crate::advice::Advice;
use crate::error::Result;
use crate::number::{Exact, Precise, Quantity, Real, Slack};
use crate::parallel::in_pool;

/// The chance to have ended by a time, with its bounds.
pub(crate) type Curve<'a> = Box<dyn Fn(f64) -> Result<Quantity> + 'a>;

impl<'a, S: Real> Flow<'a, S> {
    /// The curve for times up to `until`.
    pub fn curve(self, until: &Exact) -> Result<Curve<'a>> {
        let plan = self.plan(until, 1);
        if plan.is_dense {
            return Flow::new(self.chain, self.depth, self.budget)?.curve_by_powers(plan.clock);
        }
        let pass = || self.ended_by_steps(self.opening(), plan.clock, plan.most_steps);
        let (ended, slack) = in_pool(2 * self.moves.entries(), pass)?;
        Ok(Box::new(move |time| Ok(self.mixture(&ended, slack, self.ticks(time)))))
    }

    /// The mean number of steps in this `time`.
    fn ticks(&self, time: f64) -> Precise {
        self.rate.unwrap_or(Precise::one()) * Precise::from_f64(time)
    }

    /// How much of the `opening` mass has ended after each number of steps that the `clock` may take,
    /// and the slack. The list stops early once nothing is in play.
    fn ended_by_steps(
        &self,
        opening: Vec<S>,
        clock: Clock,
        most_steps: u64,
    ) -> Result<(Vec<S>, Slack)> {
        let incoming = self.moves.transposed();
        let (step_slack, once) = self.forward_slack(&incoming);
        let mut mass = Product::new(&incoming, &self.stays, &|_| true);
        mass.set(opening);
        let endings = &self.chain.endings().states;
        let last = clock.range(self.depth).1;
        let mut ended = Vec::new();
        for steps in 0..=most_steps {
            let masses = endings.iter().map(|&(state, _)| &mass.values()[state as usize]);
            ended.push(masses.fold(S::zero(), |sum, mass| sum.plus(mass)));
            let is_due = steps % STRIDE == STRIDE - 1;
            if steps >= last || is_due && self.is_over(mass.values()) {
                let sum = Slack::roundings::<S>(endings.len());
                return Ok((ended, step_slack * steps as f64 + once + sum));
            }
            if is_due {
                self.budget.check_time()?;
            }
            mass.apply(&mut S::zero(), &mut |_, _| {});
        }
        Err(self.too_long(clock))
    }

    /// The mean of `ended` over a Poisson number of steps, of which there are `ticks` on average.
    fn mixture(&self, ended: &[S], slack: Slack, ticks: Precise) -> Quantity {
        let clock = Clock::Poisson(ticks);
        let known = ended.len() as u64 - 1;
        let radius = self.underflow(known + 1) + rarity(self.depth) * Precise::from_count(12);
        let (first, last) = clock.range(self.depth);
        if first >= known {
            return Quantity::new(&ended[known as usize], slack).widened(radius);
        }
        let (chances, mixing) = clock.chances(first, last);
        let mut mean = Precise::zero();
        for (steps, chance) in (first..).zip(chances) {
            mean = mean + chance * ended[steps.min(known) as usize].to_precise();
        }
        Quantity::new(&mean, slack + mixing * 2.0).widened(radius)
    }
}

impl<'a> Flow<'a, Precise> {
    fn curve_by_powers(self, clock: Clock) -> Result<Curve<'a>> {
        let states = self.stays.len();
        let doublings = clock.mean().log2().clamp(0.0, MOST_HALVINGS as f64) as usize + 1;
        let bytes = ((doublings + 3) * states * states * size_of::<Precise>()) as f64;
        self.budget.require(bytes, "finding the quantiles", &[Advice::MORE_MEMORY])?;
        // The power with index k crosses a span of 2^k steps on average.
        let mut powers = vec![self.short_span(Precise::one(), doublings as f64, &[])?];
        while powers.len() <= doublings {
            let last = &powers[powers.len() - 1];
            powers.push(last.times(last, self.budget)?);
        }
        Ok(Box::new(move |time| {
            let mut ticks = self.ticks(time);
            let mut mass = Power { values: self.opening(), columns: states, slack: Slack::NONE };
            for (index, power) in powers.iter().enumerate().rev() {
                let span = Precise::one().times_power_of_two(index as i128);
                if span <= ticks {
                    mass = mass.times(power, self.budget)?;
                    ticks = ticks - span;
                }
            }
            if ticks > Precise::from_count(2) {
                // Nothing is known past the last power.
                return Ok(Quantity::between(Precise::zero(), Precise::one(), Precise::one()));
            }
            let (ended, slack) =
                self.ended_by_steps(mass.values, Clock::Poisson(ticks), u64::MAX)?;
            let series = rarity(self.depth) * Precise::from_count(16);
            Ok(self.mixture(&ended, slack + mass.slack, ticks).widened(series))
        }))
    }
}
