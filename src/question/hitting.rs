//! How long a walk takes to reach an ending, and which it reaches.

use super::{reward, variance};
use crate::chain::{Reward, Weighted};
use crate::engine::{Answered, Instance, Method, Options, Question, require_accuracy};
use crate::error::{Error, Result};
use crate::number::{Quantity, Real, Slack};
use crate::parallel::{PARALLEL_STATES, tabulated};
use crate::solver::direct::forward;
use crate::solver::{Answers, Equations};

/// A contracted chain is small, so it is always solved at least this accurately.
const TRANSFER_TOLERANCE: f64 = 5e-13;

/// The part of [`Answers`] that does not come from the transposed solve.
struct Times {
    expected_turns: Quantity,
    std_dev: Quantity,
    turns_if_finished: Option<Quantity>,
    reward: Option<Quantity>,
}

#[derive(Clone, Copy)]
pub(crate) struct Hitting<'a> {
    pub instance: Instance<'a>,
    pub reward: Option<&'a Reward>,

    /// Whether to find the standard deviation; if not, it is left infinite.
    pub std_dev: bool,
    pub tolerance: f64,
}

impl Question for Hitting<'_> {
    type Answer = Answers;

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Answers> {
        let rows = &equations.rows;
        // The chances and the times need different solves, which can run side by side.
        let (chances, times) = (|| self.chances(equations), || self.times(equations));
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
    /// The answers by the method of `options`.
    pub fn ask(self, options: &Options) -> Result<Answered<Answers>> {
        let (instance, qualitative) = (self.instance, self.instance.qualitative());
        let ask =
            |question: Self, options: &Options| instance.ask(&qualitative.live, &question, options);
        if instance.contracted.is_some() {
            return ask(
                Self { tolerance: self.tolerance.min(TRANSFER_TOLERANCE), ..self },
                options,
            );
        }
        if options.method != Method::Exact || !self.std_dev || !qualitative.is_certain() {
            return ask(self, options);
        }
        // A square root is no fraction, so the deviation is not worth finding exactly.
        let mut exact = ask(Self { std_dev: false, ..self }, options)?;
        let rounded = Self { reward: None, tolerance: 1.0, ..self };
        exact.answer.std_dev = ask(rounded, &options.with_method(Method::Direct))?.answer.std_dev;
        Ok(exact)
    }

    /// The ending that every walk reaches, where the graph alone shows that.
    fn sole_ending<S>(&self, rows: &Weighted<'_, S>) -> Option<usize> {
        rows.chain.endings().sole().filter(|_| self.instance.qualitative().is_certain())
    }

    fn times<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Times> {
        let mut times = Times {
            expected_turns: Quantity::infinite(),
            std_dev: Quantity::infinite(),
            turns_if_finished: None,
            reward: None,
        };
        if !self.instance.qualitative().is_certain() {
            let may_finish = self.instance.qualitative().live.len() > 0;
            times.turns_if_finished =
                may_finish.then(|| self.turns_if_finished(equations)).transpose()?;
            return Ok(times);
        }
        (times.expected_turns, times.std_dev) = match self.in_one_pass(equations)? {
            Some(both) => both,
            None => self.in_two_solves(equations)?,
        };
        times.reward = self
            .reward
            .map(|reward| reward::total(equations, reward, self.tolerance))
            .transpose()?;
        Ok(times)
    }

    fn mean<S: Real>(&self, mean: &S, slack: Slack) -> Result<Quantity> {
        let mean = Quantity::new(mean, slack + Slack::roundings::<S>(1) + self.instance.slack());
        require_accuracy(&mean, self.tolerance).map(|()| mean)
    }

    /// The mean and the standard deviation of a forward chain, if one pass gives them well enough.
    fn in_one_pass<S: Real>(
        &self,
        equations: &Equations<'_, S>,
    ) -> Result<Option<(Quantity, Quantity)>> {
        let rows = &equations.rows;
        let reach = self
            .instance
            .qualitative()
            .forward_reach
            .filter(|_| !self.std_dev || rows.chain.has_unit_durations());
        let Some(reach) = reach.filter(|_| equations.solver.substitutes()) else { return Ok(None) };
        let pass =
            if self.std_dev { forward::moments::<S, true> } else { forward::moments::<S, false> };
        let moments = pass(rows, reach)?;
        let mean = self.mean(&moments.mean, moments.slack)?;
        let std_dev = if self.std_dev {
            variance::of_moments(&moments).map(Quantity::unproven)
        } else {
            Some(Quantity::infinite())
        };
        Ok(std_dev.map(|std_dev| (mean, std_dev)))
    }

    fn in_two_solves<S: Real>(&self, equations: &Equations<'_, S>) -> Result<(Quantity, Quantity)> {
        let rows = &equations.rows;
        let mut means = durations(rows);
        let slack = equations.totals(&mut means)?;
        let mean = self.mean(&means[rows.chain.start()], slack)?;
        let std_dev = self
            .std_dev
            .then(|| {
                variance::std_dev(
                    equations,
                    self.instance.contracted.map_or(&[], |contracted| &contracted.variances),
                    self.tolerance,
                    &means,
                    slack + self.instance.slack(),
                )
            })
            .transpose()?;
        Ok((mean, std_dev.map_or_else(Quantity::infinite, Quantity::unproven)))
    }

    /// The chances of the endings and of none, all from one transposed solve.
    fn chances<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Answers> {
        let rows = &equations.rows;
        let endings = rows.chain.endings();
        let mut sums = vec![S::zero(); endings.names.len()];
        let (mut never, mut slack) = (S::zero(), Slack::NONE);
        match self.sole_ending(rows) {
            Some(ending) => sums[ending] = S::one(),
            None => {
                let mut mass = rows.zeros();
                mass[rows.chain.start()] = S::one();
                slack = equations.visits(&mut mass)?
                    + self.instance.slack()
                    + Slack::roundings::<S>(
                        2 * endings.states.len() + self.instance.qualitative().doomed.len(),
                    );
                endings
                    .states
                    .iter()
                    .for_each(|&(state, ending)| sums[ending as usize].add(&mass[state as usize]));
                self.instance
                    .qualitative()
                    .doomed
                    .iter()
                    .for_each(|&state| never.add(&mass[state as usize]));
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
        let decided =
            self.instance.qualitative().is_certain() || self.instance.qualitative().live.len() == 0;
        Ok(Answers {
            expected_turns: Quantity::infinite(),
            std_dev: Quantity::infinite(),
            finish: if decided {
                certainly(self.instance.qualitative().is_certain())
            } else {
                chance(&finish)
            },
            never: if decided {
                certainly(!self.instance.qualitative().is_certain())
            } else {
                chance(&never)
            },
            turns_if_finished: None,
            endings: sums.iter().map(chance).collect(),
            reward: None,
        })
    }

    /// With `h` the chance of finishing from each state, `E[T; finished]` is the total of `duration * h`.
    fn turns_if_finished<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Quantity> {
        let rows = &equations.rows;
        let (start, endings) = (rows.chain.start(), &rows.chain.endings().states);
        let mut values = rows.zeros();
        endings.iter().for_each(|&(state, _)| values[state as usize] = S::one());
        let chance_slack = equations.totals(&mut values)? + self.instance.slack();
        let chance = values[start].clone();
        if chance.is_zero() {
            return Err(Error::range());
        }
        endings.iter().for_each(|&(state, _)| values[state as usize] = S::zero());
        self.instance
            .qualitative()
            .live
            .for_each_state(|state| values[state] = values[state].times(rows.duration(state)));
        let slack = equations.totals(&mut values)?
            + self.instance.slack()
            + chance_slack
            + chance_slack
            + Slack::roundings::<S>(3);
        let turns = Quantity::new(&values[start].over(&chance), slack);
        require_accuracy(&turns, self.tolerance).map(|()| turns)
    }
}
