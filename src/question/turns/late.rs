//! A deadline so late that all but a negligible share of walks are decided by then.

use super::decay::Decay;
use super::horizon::{Horizon, whole};
use crate::engine::plan::{Forecast, Route, costs};
use crate::engine::{Instance, Method, Model, Options, Prepared, Question, require_accuracy};
use crate::error::{Error, ErrorKind, Result};
use crate::number::{Exact, Precise, Quantity, Real, Slack, check_range};
use crate::solver::{Equations, Tally};

/// What a chain does in the end, as the answer for a deadline. Each figure is `None` if the walks
/// that are still undecided could matter to it.
pub(crate) struct Late<'a> {
    instance: Instance<'a>,
    options: &'a Options,
    /// At least the chance that a walk is undecided at the deadline.
    undecided: Precise,
}

impl Late<'_> {
    /// The chance of each ending.
    pub fn endings(&self) -> Result<Option<Vec<Quantity>>> {
        let chances = self.ask(&Endings(self.options.tolerance))?;
        Ok(chances.into_iter().map(|chance| less_at_most(chance, self.undecided)).collect())
    }

    /// The total of non-negative `amounts`, one for each visit to a state.
    pub fn total(&self, amounts: &[Exact]) -> Result<Option<Quantity>> {
        let doomed = &self.instance.qualitative().doomed;
        if doomed.iter().any(|&state| !amounts[state as usize].is_zero()) {
            return Ok(None);
        }
        let (total, largest) = self.ask(&Totals { amounts, tolerance: self.options.tolerance })?;
        Ok(less_at_most(total, self.undecided * largest))
    }

    fn ask<Q: Question>(&self, question: &Q) -> Result<Q::Answer> {
        Ok(self.instance.ask(&self.instance.qualitative().live, question, self.options)?.answer)
    }
}

/// What is left of `figure` without up to `late` of it, if that is less than a rounding.
fn less_at_most(figure: Quantity, late: Precise) -> Option<Quantity> {
    if figure.is_zero() {
        return Some(figure.without_fraction());
    }
    let is_negligible = late <= figure.precise() * Precise::from_f64(1e-30);
    is_negligible.then(|| figure.without_fraction().widened(late))
}

/// The chance of each ending, to this tolerance.
struct Endings(f64);

impl Question for Endings {
    type Answer = Vec<Quantity>;

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Vec<Quantity>> {
        let chain = equations.rows.chain;
        let endings = chain.endings();
        let mut visits = equations.rows.zeros();
        visits[chain.start()] = S::one();
        let slack = equations.visits(&mut visits)? + Slack::roundings::<S>(endings.states.len());
        check_range(&visits)?;
        require_accuracy(&Quantity::new(&1.0, slack * 2.0), self.0)?;
        let mut chances = vec![S::zero(); endings.names.len()];
        for &(state, ending) in &endings.states {
            chances[ending as usize].add(&visits[state as usize]);
        }
        Ok(chances.iter().map(Quantity::all_within(slack)).collect())
    }
}

/// The total of the `amounts` from the start, and at least that from any state.
struct Totals<'a> {
    amounts: &'a [Exact],
    tolerance: f64,
}

impl Question for Totals<'_> {
    type Answer = (Quantity, Precise);

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Self::Answer> {
        let mut totals = Vec::from_iter(self.amounts.iter().map(S::from_exact));
        check_range(&totals)?;
        let slack = equations.totals(&mut totals)? + Slack::roundings::<S>(1);
        require_accuracy(&Quantity::new(&1.0, slack * 2.0), self.tolerance)?;
        let largest = S::largest(&totals).to_precise() * Precise::from_f64(slack.0.exp() * 1.01);
        Ok((Quantity::new(&totals[equations.rows.chain.start()], slack), largest))
    }
}

/// A route whose forecast is known beforehand.
struct Foreseen<'a, T> {
    name: &'static str,
    forecast: Forecast,
    run: &'a dyn Fn() -> Result<Option<T>>,
}

impl<T> Route<T> for Foreseen<'_, T> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn forecast(&self, _: f64) -> Forecast {
        self.forecast
    }

    fn run(&self) -> Result<Option<T>> {
        (self.run)()
    }
}

impl Horizon<'_> {
    /// A figure at this `time`: by `follow`, which follows the chain, or where that would take long and
    /// the time is late enough, by `settle`. A quick walk comes first, and stands if it `is_enough`.
    pub fn unless_settled<T>(
        self,
        time: &Exact,
        settle: &dyn Fn(&Late<'_>) -> Result<Option<T>>,
        follow: &dyn Fn(Horizon<'_>) -> Result<T>,
        is_enough: &dyn Fn(&T) -> bool,
    ) -> Result<T> {
        let walk_cost = self.walk_cost(time.to_f64());
        let is_near =
            walk_cost < costs::LONG_WALK && self.squaring(whole(time), 1, Tally::Endings).is_none();
        if is_near || self.wants_fractions() {
            return follow(self);
        }
        let give_up = |error: Error| match error.kind() {
            ErrorKind::Cancelled => Err(error),
            _ => self.options.budget.check_time().map(|()| None),
        };
        let setup = costs::CYCLES_TRANSITION * self.chain.transitions() as f64;
        let quick_walk = Foreseen {
            name: "quick walk",
            forecast: if setup < costs::QUICK_WALK {
                Forecast::Costs(costs::QUICK_WALK)
            } else {
                Forecast::Inapplicable("the chain is large")
            },
            run: &|| match self.allowing(costs::QUICK_WALK, follow) {
                Ok(found) => Ok(is_enough(&found).then_some(found)),
                Err(error) => give_up(error),
            },
        };
        let decay = Foreseen {
            name: "decay",
            forecast: Forecast::Costs(costs::QUICK_WALK),
            run: &|| {
                self.allowing(walk_cost / 4.0, |own| own.settled(time, settle)).or_else(give_up)
            },
        };
        let walk = Foreseen {
            name: "walk",
            forecast: Forecast::Costs(walk_cost.min(costs::LONGEST_WALK)),
            run: &|| follow(self).map(Some),
        };
        self.options.plan.follow(&[&quick_walk, &decay, &walk])
    }

    fn settled<T>(
        self,
        time: &Exact,
        settle: &dyn Fn(&Late<'_>) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let options = &self.options.with_method(Method::Auto);
        let model = Model::from(self.chain.to_chain().into_owned());
        let prepared = Prepared::new(&model);
        let instance = prepared.whole(0.0, &options.budget)?;
        let Some(decay) = Decay::of(instance, options)? else { return Ok(None) };
        let undecided = decay.undecided(time.to_precise());
        if undecided.to_f64() > 1e-30 {
            return Ok(None);
        }
        settle(&Late { instance, options, undecided })
    }
}
