//! Adding to a solution what depends on a deadline or on a discount.

use super::solution::Solution;
use crate::engine::plan::costs;
use crate::engine::{Key, Method, Model, Options, Prepared, Request, too_wide};
use crate::error::{ErrorKind, Result};
use crate::number::{Exact, Precise, Quantity};
use crate::question::Within;
use crate::question::{ByDeadline, ByTurns, Horizon, Split};

/// A discount from this rate up was likely meant as a percentage or a factor.
const STEEP_DISCOUNT: f64 = 0.5;

impl Prepared<'_> {
    pub(super) fn add_deadline(&self, solution: &mut Solution, options: &Options) -> Result<()> {
        let Some(time) = options.request.within.clone().filter(|_| solution.within.is_none())
        else {
            return Ok(());
        };
        let turns = time.to_count().filter(|_| !self.model().is_continuous());
        let ByDeadline { chance, split } = match turns {
            Some(turns) if options.method == Method::Dp => {
                self.within_by_any_method(turns, options)?.into()
            }
            Some(turns) => {
                let name = format!("chance within {turns} turns");
                or_with_bounds(&name, &mut solution.notes, options, |options| {
                    self.by_deadline(turns, options)
                })?
            }
            None => self.by_time(&time, options)?,
        };
        let mut within = Within::new(time, chance);
        if options.method.proves_bounds() {
            let is_wide = |chance: &Quantity| !chance.meets(options.tolerance);
            let is_split =
                matches!(&split, Split::Found(own) if own.len() >= solution.endings.len());
            let is_known = !solution.finish_probability.is_unknown() || solution.endings.len() == 1;
            if !is_split && !is_known && !within.probability.is_zero() {
                let request = Request::only(&[Key::Endings]);
                solution.endings = self.solve(&options.asking(request))?.endings;
            }
            let mut chances = by_ending(&within.probability, split, &solution.endings);
            if turns.is_some() && chances.iter().any(is_wide) {
                chances = self.rare_endings(&within.time, options).unwrap_or(chances);
            }
            if chances.iter().any(is_wide) {
                let note = "the chance of some ending within the deadline is not proven to the \
                            tolerance; its bounds say what is";
                solution.notes.push(note.to_owned());
            }
            let names = solution.endings.iter().map(|(name, _)| name.clone());
            within.endings = names.zip(chances).collect();
        }
        solution.within = Some(within);
        Ok(())
    }

    /// The chance of each ending by `time`, however rare it is, if a second walk is cheap.
    fn rare_endings(&self, time: &Exact, options: &Options) -> Option<Vec<Quantity>> {
        let budget = options.budget.allowing(costs::SPARE_WALK);
        let options = &options.with_method(Method::Auto).within_budget(budget);
        let (states, transitions) = self.model().size();
        if self.plain_board().is_some() && costs::matrix(states, transitions) > costs::SPARE_WALK {
            return None;
        }
        self.each_ending_by(time, options).ok()
    }

    /// The figures within the deadline and the optimum, where the play depends on the turns left.
    pub(super) fn add_timed_play(&self, solution: &mut Solution, options: &Options) -> Result<()> {
        let Some(time) = &options.request.within else { return Ok(()) };
        let method = if options.method.proves_bounds() { options.method } else { Method::Auto };
        let start = self.whole(0.0, &options.budget)?.chain.start();
        let options = &options.with_method(method);
        let mut found = or_with_bounds("optimum", &mut solution.notes, options, |options| {
            self.by_turns(&[start], time, options)
        })?;
        let ByTurns { within, optimum } = found.remove(0);
        for (name, figure) in
            [("optimum", &optimum), ("reward within the deadline", &within.reward)]
        {
            solution
                .notes
                .extend(figure.as_ref().and_then(|own| too_wide(name, own, options.tolerance)));
        }
        solution.within = Some(within);
        solution.optimum = optimum.filter(|optimum| !optimum.is_unknown());
        Ok(())
    }

    /// The reward under a discount, and within the deadline.
    pub(super) fn add_timed_rewards(
        &self,
        solution: &mut Solution,
        options: &Options,
    ) -> Result<()> {
        let rate = options.request.discount.as_ref().map(Exact::to_f64);
        if let Some(rate) = rate.filter(|&rate| rate >= STEEP_DISCOUNT) {
            solution.notes.push(format!(
                "the discount is {}% for each turn; 3% is written 0.03, and a factor f is a \
                 discount of 1/f - 1",
                (100.0 * rate) as f32
            ));
        }
        let Some(reward) = self.reward(options)? else { return Ok(()) };
        if rate.is_some() && options.request.wants(&Key::Reward) {
            solution.reward = self.discounted_total(reward, &mut solution.notes, options)?;
        }
        if let Some(within) = solution.within.as_mut().filter(|within| within.reward.is_none()) {
            within.reward =
                Some(self.total_within(reward, &within.time, &mut solution.notes, options)?);
        }
        Ok(())
    }

    /// The total of a reward under the discount of the request, if it has one.
    pub(super) fn discounted_total(
        &self,
        reward: usize,
        notes: &mut Vec<String>,
        options: &Options,
    ) -> Result<Option<Quantity>> {
        let Some(model) = self.discounted(reward, options)? else { return Ok(None) };
        let discounted = Prepared::new(&model);
        if !discounted.explicit(0.0, options)?.qualitative().is_certain() {
            let note = "the reward has no total, because the walk may never end and the discount \
                        does not make up for that";
            notes.push(note.to_owned());
            return Ok(None);
        }
        // In continuous time the discount has a logarithm, so the total is no fraction.
        let is_rounded = model.is_continuous() && options.request.discount != Some(Exact::ZERO);
        let method = match options.method {
            Method::Exact if is_rounded => Method::Direct,
            method if method.proves_bounds() => method,
            _ => Method::Auto,
        };
        let mut total = discounted.total(0, &options.with_method(method))?;
        if let Some(rate) = &options.request.discount {
            let chain = discounted.explicit(0.0, options)?.chain;
            chain.allow_for_logarithm(rate, std::slice::from_mut(&mut total));
        }
        notes.extend(too_wide("reward", &total, options.tolerance));
        Ok(Some(total))
    }

    /// The total of a reward within `time`, under any discount.
    pub(super) fn total_within(
        &self,
        reward: usize,
        time: &Exact,
        notes: &mut Vec<String>,
        options: &Options,
    ) -> Result<Quantity> {
        const NAME: &str = "reward within the deadline";
        let method = if options.method.proves_bounds() { options.method } else { Method::Auto };
        let chain = self.explicit(0.0, options)?.chain;
        let total = or_with_bounds(NAME, notes, &options.with_method(method), |options| {
            Horizon { chain, options }.earned(reward, time)
        })?;
        notes.extend(too_wide(NAME, &total, options.tolerance));
        Ok(total)
    }

    /// The chain whose first reward is this one under the discount, if there is a discount.
    pub(super) fn discounted(&self, reward: usize, options: &Options) -> Result<Option<Model>> {
        let Some(rate) = &options.request.discount else { return Ok(None) };
        Ok(Some(self.explicit(0.0, options)?.chain.discounted(reward, rate)?.into()))
    }
}

/// Finds the figure of this `name`; with bounds and a note, if its fraction would be too long.
fn or_with_bounds<T>(
    name: &str,
    notes: &mut Vec<String>,
    options: &Options,
    find: impl Fn(&Options) -> Result<T>,
) -> Result<T> {
    match find(options) {
        Err(error) if error.kind() == ErrorKind::Limit && options.method == Method::Exact => {
            notes.push(format!("the {name} is too long a fraction; it has bounds instead"));
            find(&options.with_method(Method::Direct))
        }
        found => found,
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
