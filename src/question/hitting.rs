//! How long a walk takes to reach an ending, and which it reaches.

use super::{reward, variance};
use crate::board::Contracted;
use crate::chain::{Reward, Weighted};
use crate::engine::{Question, require_accuracy};
use crate::error::{Error, Result};
use crate::graph::Qualitative;
use crate::number::{Quantity, Real, Slack};
use crate::parallel::{PARALLEL_STATES, tabulated};
use crate::solver::Solver;

/// The answers that every method gives.
pub(crate) struct Answers {
    pub expected_turns: Quantity,
    pub std_dev: Quantity,
    pub finish: Quantity,
    pub never: Quantity,
    pub turns_if_finished: Option<Quantity>,
    /// In the order of the chain's endings.
    pub endings: Vec<Quantity>,
    pub reward: Option<Quantity>,
}

/// The part of [`Answers`] that does not come from the transposed solve.
struct Times {
    expected_turns: Quantity,
    std_dev: Quantity,
    turns_if_finished: Option<Quantity>,
    reward: Option<Quantity>,
}

#[derive(Clone, Copy)]
pub(crate) struct Hitting<'a> {
    pub qualitative: &'a Qualitative,
    pub reward: Option<&'a Reward>,
    /// The contraction that the chain comes from, if it does.
    pub contracted: Option<&'a Contracted>,
    /// Whether to find the standard deviation; if not, it is left infinite.
    pub spread: bool,
    pub tolerance: f64,
}

impl Question for Hitting<'_> {
    type Answer = Answers;

    fn answer<S: Real>(&self, rows: &Weighted<'_, S>, solver: &dyn Solver<S>) -> Result<Answers> {
        // The chances and the times need different solves, which can run side by side.
        let (chances, times) = (|| self.chances(rows, solver), || self.times(rows, solver));
        let is_worth_a_thread =
            rows.graph.len() > PARALLEL_STATES && self.sole_ending(rows).is_none();
        let (answers, times) =
            if is_worth_a_thread { rayon::join(chances, times) } else { (chances(), times()) };
        let Times { expected_turns, std_dev, turns_if_finished, reward } = times?;
        Ok(Answers { expected_turns, std_dev, turns_if_finished, reward, ..answers? })
    }
}

/// The cost of a visit that makes the totals the expected turns.
pub(crate) fn durations<S: Real>(rows: &Weighted<'_, S>) -> Vec<S> {
    let mut costs = tabulated(rows.graph.len(), |state| rows.duration(state).clone());
    rows.chain.endings().states.iter().for_each(|&(state, _)| costs[state as usize] = S::zero());
    costs
}

impl Hitting<'_> {
    /// How far the chain itself may be from the model.
    fn model_slack(&self) -> Slack {
        self.contracted.map_or(Slack::NONE, |contracted| contracted.slack)
    }

    /// The ending that every walk reaches, where the graph alone shows that.
    fn sole_ending<S>(&self, rows: &Weighted<'_, S>) -> Option<usize> {
        rows.chain.endings().sole().filter(|_| self.qualitative.is_certain())
    }

    fn times<S: Real>(&self, rows: &Weighted<'_, S>, solver: &dyn Solver<S>) -> Result<Times> {
        let mut times = Times {
            expected_turns: Quantity::infinite(),
            std_dev: Quantity::infinite(),
            turns_if_finished: None,
            reward: None,
        };
        if !self.qualitative.is_certain() {
            let may_finish = self.qualitative.live.len() > 0;
            times.turns_if_finished =
                may_finish.then(|| self.turns_if_finished(rows, solver)).transpose()?;
            return Ok(times);
        }
        (times.expected_turns, times.std_dev) = match self.in_one_pass(rows, solver)? {
            Some(both) => both,
            None => self.in_two_solves(rows, solver)?,
        };
        times.reward = self
            .reward
            .map(|reward| reward::total(rows, solver, reward, self.tolerance))
            .transpose()?;
        Ok(times)
    }

    fn mean<S: Real>(&self, mean: &S, slack: Slack) -> Result<Quantity> {
        let mean = Quantity::new(mean, slack + Slack::roundings::<S>(1) + self.model_slack());
        require_accuracy(&mean, self.tolerance).map(|()| mean)
    }

    /// The mean and the standard deviation of a forward chain, if one pass gives them well enough.
    fn in_one_pass<S: Real>(
        &self,
        rows: &Weighted<'_, S>,
        solver: &dyn Solver<S>,
    ) -> Result<Option<(Quantity, Quantity)>> {
        let reach = self
            .qualitative
            .forward_reach
            .filter(|_| !self.spread || rows.chain.has_unit_durations());
        let Some(moments) =
            reach.and_then(|reach| solver.forward_moments(reach, self.spread)).transpose()?
        else {
            return Ok(None);
        };
        let mean = self.mean(&moments.mean, moments.slack)?;
        let std_dev = if self.spread {
            variance::of_moments(&moments).map(Quantity::unproven)
        } else {
            Some(Quantity::infinite())
        };
        Ok(std_dev.map(|std_dev| (mean, std_dev)))
    }

    fn in_two_solves<S: Real>(
        &self,
        rows: &Weighted<'_, S>,
        solver: &dyn Solver<S>,
    ) -> Result<(Quantity, Quantity)> {
        let mut means = durations(rows);
        let slack = solver.totals(&mut means)?;
        let mean = self.mean(&means[rows.chain.start()], slack)?;
        let std_dev = self
            .spread
            .then(|| {
                variance::std_dev(
                    rows,
                    solver,
                    self.contracted.map_or(&[], |contracted| &contracted.variances),
                    self.tolerance,
                    &means,
                    slack + self.model_slack(),
                )
            })
            .transpose()?;
        Ok((mean, std_dev.map_or_else(Quantity::infinite, Quantity::unproven)))
    }

    /// The chances of the endings and of none, all from one transposed solve.
    fn chances<S: Real>(&self, rows: &Weighted<'_, S>, solver: &dyn Solver<S>) -> Result<Answers> {
        let endings = rows.chain.endings();
        let mut sums = vec![S::zero(); endings.names.len()];
        let (mut never, mut slack) = (S::zero(), Slack::NONE);
        match self.sole_ending(rows) {
            Some(ending) => sums[ending] = S::one(),
            None => {
                let mut mass = rows.zeros();
                mass[rows.chain.start()] = S::one();
                slack = solver.visits(&mut mass)?
                    + self.model_slack()
                    + Slack::roundings::<S>(
                        2 * endings.states.len() + self.qualitative.doomed.len(),
                    );
                endings
                    .states
                    .iter()
                    .for_each(|&(state, ending)| sums[ending as usize].add(&mass[state as usize]));
                self.qualitative.doomed.iter().for_each(|&state| never.add(&mass[state as usize]));
            }
        }
        // Under proven bounds a zero is a true zero, so the only outcome left is certain.
        let finish = sums.iter().fold(S::zero(), |total, sum| total.plus(sum));
        let outcomes = sums.iter().chain([&never]).filter(|sum| !sum.is_zero()).count();
        let certainly =
            |holds: bool| Quantity::new(&if holds { S::one() } else { S::zero() }, Slack::NONE);
        let bounded = Quantity::all_within(slack);
        let chance = |sum: &S| match outcomes {
            1 if slack.is_proven() => certainly(!sum.is_zero()),
            _ => bounded(sum).at_most_one(),
        };
        if outcomes > 1 {
            require_accuracy(&bounded(&S::one()), self.tolerance)?;
        }
        let decided = self.qualitative.is_certain() || self.qualitative.live.len() == 0;
        Ok(Answers {
            expected_turns: Quantity::infinite(),
            std_dev: Quantity::infinite(),
            finish: if decided {
                certainly(self.qualitative.is_certain())
            } else {
                chance(&finish)
            },
            never: if decided { certainly(!self.qualitative.is_certain()) } else { chance(&never) },
            turns_if_finished: None,
            endings: sums.iter().map(chance).collect(),
            reward: None,
        })
    }

    /// With `h` the chance of finishing from each state, `E[T; finished]` is the total of `duration * h`.
    fn turns_if_finished<S: Real>(
        &self,
        rows: &Weighted<'_, S>,
        solver: &dyn Solver<S>,
    ) -> Result<Quantity> {
        let (start, endings) = (rows.chain.start(), &rows.chain.endings().states);
        let mut values = rows.zeros();
        endings.iter().for_each(|&(state, _)| values[state as usize] = S::one());
        let chance_slack = solver.totals(&mut values)? + self.model_slack();
        let chance = values[start].clone();
        if chance.is_zero() {
            return Err(Error::range());
        }
        endings.iter().for_each(|&(state, _)| values[state as usize] = S::zero());
        self.qualitative
            .live
            .for_each_state(|state| values[state] = values[state].times(rows.duration(state)));
        let slack = solver.totals(&mut values)?
            + self.model_slack()
            + chance_slack
            + chance_slack
            + Slack::roundings::<S>(3);
        let turns = Quantity::new(&values[start].over(&chance), slack);
        require_accuracy(&turns, self.tolerance).map(|()| turns)
    }
}
