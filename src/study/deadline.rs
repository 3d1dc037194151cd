//! Adding to a solution what depends on a deadline or on a discount.

use std::time::Duration;

use super::solution::{Solution, Within};
use crate::advice::Advice;
use crate::engine::{Method, Model, Options, Prepared, too_wide};
use crate::error::{Error, ErrorKind, Result};
use crate::number::{Exact, Precise, Quantity};
use crate::question::{Horizon, Split, Timely, check_time};

/// The time for an ending that is too rare for the first attempt.
const SPARE_TIME: Duration = Duration::from_secs(3);

impl Prepared<'_> {
    pub(super) fn add_deadline(&self, solution: &mut Solution, options: &Options) -> Result<()> {
        let Some(time) = options.deadline().filter(|_| solution.within.is_none()) else {
            return Ok(());
        };
        let is_continuous = self.model().is_continuous();
        check_time(&time, is_continuous, "within")?;
        let Timely { chance, split } = match time.to_count().filter(|_| !is_continuous) {
            Some(turns) if options.method == Method::Dp => {
                self.within_by_any_method(turns, options)?.into()
            }
            Some(turns) => match self.timely(turns, options) {
                Err(error)
                    if error.kind() == ErrorKind::Limit && options.method == Method::Exact =>
                {
                    solution.notes.push(format!("the chance within {turns} turns is too long a fraction; it has bounds instead"));
                    self.timely(turns, &options.with_method(Method::Direct))?
                }
                timely => timely?,
            },
            None => self.timely_in_full(&time, options)?,
        };
        let mut within = Within::new(time, chance);
        if options.method.proves_bounds() {
            let mut chances = by_ending(&within.probability, split, &solution.endings);
            let is_wide = |chances: &[Quantity]| {
                chances.iter().any(|chance| !chance.meets(options.tolerance))
            };
            let again = || {
                self.timely_in_full(
                    &within.time,
                    &Options {
                        budget: options.budget.at_most(SPARE_TIME),
                        ..options.with_method(Method::Auto)
                    },
                )
            };
            if is_wide(&chances)
                && self
                    .board()
                    .is_none_or(|board| board.program.is_some() || board.cells() < 1 << 20)
                && let Ok(Timely { split: Split::Found(found), .. }) = again()
            {
                chances = found;
            }
            solution.notes.extend(is_wide(&chances).then(|| "the chance of some ending within the deadline is not proven to the tolerance; its bounds say what is".to_owned()));
            within.endings =
                solution.endings.iter().map(|ending| ending.0.clone()).zip(chances).collect();
        }
        solution.within = Some(within);
        Ok(())
    }

    /// The `reward` with this index under a discount, and within the deadline.
    pub(super) fn add_timed_rewards(
        &self,
        solution: &mut Solution,
        reward: Option<usize>,
        options: &Options,
    ) -> Result<()> {
        let discounted = self.discounted(reward, options)?;
        let Some(reward) = reward.filter(|_| discounted.is_some() || solution.within.is_some())
        else {
            return Ok(());
        };
        let options = &if options.method.proves_bounds() {
            options.clone()
        } else {
            options.with_method(Method::Auto)
        };
        if let Some(rate) = options.discount.as_ref().map(Exact::to_f64).filter(|&rate| rate >= 0.5)
        {
            solution.notes.push(format!(
                "the discount is {}% for each turn; 3% is written 0.03, and a factor f is a discount of 1/f - 1",
                (100.0 * rate) as f32
            ));
        }
        let own = discounted.as_ref().map(Prepared::new);
        let (instance, reward) = (
            own.as_ref().unwrap_or(self).explicit(0.0, options)?,
            if own.is_some() { 0 } else { reward },
        );
        if own.is_some() && instance.qualitative().is_certain() {
            // In continuous time the discount has a logarithm, so the total is no fraction.
            let is_rounded = instance.chain.is_continuous()
                && options.discount.as_ref().is_some_and(|rate| !rate.is_zero());
            let total = instance.total(
                reward,
                &if is_rounded && options.method == Method::Exact {
                    options.with_method(Method::Direct)
                } else {
                    options.clone()
                },
            )?;
            solution.notes.extend(too_wide("reward", &total, options.tolerance));
            solution.reward = Some(total);
        } else if own.is_some() {
            solution.notes.push("the reward has no total, because the walk may never end and the discount does not make up for that".to_owned());
        }
        if let Some(within) = &mut solution.within {
            let total =
                |options| Horizon { chain: instance.chain, options }.reward(reward, &within.time);
            let total = match total(options) {
                Err(error)
                    if error.kind() == ErrorKind::Limit && options.method == Method::Exact =>
                {
                    solution.notes.push("the reward within the deadline is too long a fraction; it has bounds instead".to_owned());
                    total(&options.with_method(Method::Direct))
                }
                total => total,
            }?;
            solution.notes.extend(too_wide(
                "reward within the deadline",
                &total,
                options.tolerance,
            ));
            within.reward = Some(total);
        }
        Ok(())
    }

    /// The chain whose first reward is the one with this index under the discount, if there is one.
    pub(super) fn discounted(
        &self,
        reward: Option<usize>,
        options: &Options,
    ) -> Result<Option<Model>> {
        let Some(rate) = &options.discount else { return Ok(None) };
        let wrong = |cause: &str| Error::input(cause).of_option("discount");
        let reward = reward.ok_or_else(|| {
            wrong("needs a reward").advise(&[Advice::option("name one with {}", "reward")])
        })?;
        if rate.is_negative() {
            return Err(wrong("cannot be negative"));
        }
        Ok(Some(self.explicit(0.0, options)?.chain.discounted(reward, rate)?.into()))
    }
}

/// The chance of each of the `endings` by the deadline. Neither the `total` nor its chance at any time is less.
fn by_ending(total: &Quantity, split: Split, endings: &[(String, Quantity)]) -> Vec<Quantity> {
    let is_sole = endings.iter().filter(|ending| !ending.1.is_zero()).count() == 1;
    let chance = |(index, (_, ever)): (usize, &(String, Quantity))| match &split {
        _ if ever.is_zero() => ever.clone(),
        _ if is_sole || total.is_zero() => total.clone(),
        Split::Found(chances) if chances.len() >= endings.len() => chances[index].clone(),
        Split::Found(_) => ever.clone().without_fraction().widened(Precise::one()).at_most_one(),
        Split::AllBut(late) => ever.clone().without_fraction().widened(*late).at_most_one(),
    };
    endings.iter().enumerate().map(chance).collect()
}
