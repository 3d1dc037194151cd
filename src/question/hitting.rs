//! How long a walk takes to reach an ending, and which it reaches.

use super::reward::Total;
use super::variance::StdDev;
use crate::chain::{Reward, Weighted};
use crate::engine::{Answered, Instance, Method, Options, Question, require_accuracy};
use crate::error::{Error, ErrorKind, Result};
use crate::number::{Quantity, Real, Slack};
use crate::parallel::PARALLEL_STATES;
use crate::solver::{Answers, Equations};

const FEW_ENDINGS: usize = 2;
const MANY_ENDINGS: usize = 100;
/// A chain that is contracted to a small one is always solved at least this accurately.
const TRANSFER_TOLERANCE: f64 = 5e-13;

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
        let (rows, qualitative) = (&equations.rows, self.instance.qualitative());
        if !qualitative.is_certain() {
            let turns_if_finished = (qualitative.live.len() > 0)
                .then(|| self.turns_if_finished(equations))
                .transpose()?;
            return Ok(Answers { turns_if_finished, ..self.chances(equations)? });
        }
        let question = StdDev { instance: self.instance, tolerance: equations.goal.tolerance };
        // Iteration starts later solves from the first. Otherwise all can run side by side.
        let means = || {
            let mut means = rows.durations();
            equations.totals(&mut means).map(|slack| (means, slack + Slack::roundings::<S>(1)))
        };
        let first = (equations.solver.effort().iterated > 0).then(means).transpose()?;
        let length = || {
            if first.is_none()
                && let Some(both) = question.in_one_pass(equations, self.std_dev)?
            {
                return require_accuracy(&both.0, self.tolerance).map(|()| both);
            }
            let (means, slack) = first.map_or_else(means, Ok)?;
            let mean = Quantity::new(&means[rows.chain.start()], slack + self.instance.slack());
            require_accuracy(&mean, self.tolerance)?;
            Ok((
                mean,
                if self.std_dev {
                    question.given(equations, &means, slack)?
                } else {
                    Quantity::infinite()
                },
            ))
        };
        let total = |reward| Total { reward, tolerance: self.tolerance }.answer(equations);
        let others = || {
            Ok::<_, Error>(Answers {
                reward: self.reward.map(total).transpose()?,
                ..self.chances(equations)?
            })
        };
        let is_worth_a_thread = rows.chain.transitions() > PARALLEL_STATES / 2
            && (self.reward.is_some() || self.sole_ending(rows).is_none());
        let (length, others) =
            if is_worth_a_thread { rayon::join(length, others) } else { (length(), others()) };
        let (expected_turns, std_dev) = length?;
        Ok(Answers { expected_turns, std_dev, ..others? })
    }
}

impl Hitting<'_> {
    /// The answers by the method of `options`. The standard deviation and a reward of both signs may be
    /// left wider than the tolerance.
    pub fn ask(self, options: &Options) -> Result<Answered<Answers>> {
        let (instance, qualitative) = (self.instance, self.instance.qualitative());
        let tolerance = if instance.is_small_contraction() {
            self.tolerance.min(TRANSFER_TOLERANCE)
        } else {
            self.tolerance
        };
        // A square root is no fraction, so the deviation is not worth finding exactly.
        let (is_exact, wanted) =
            (options.method == Method::Exact, self.std_dev && qualitative.is_certain());
        let question = Self { tolerance, std_dev: wanted && !is_exact, ..self };
        let mut answered = instance.ask(&qualitative.live, &question, options)?;
        let answers = &mut answered.answer;
        if wanted {
            let (question, options) = (
                StdDev { instance, tolerance: options.tolerance },
                options.with_method(if is_exact { Method::Direct } else { options.method }),
            );
            let first = match is_exact {
                true => instance.ask(&qualitative.live, &question, &options)?.answer,
                false => answers.std_dev.clone(),
            };
            answers.std_dev = question.sharpened(first, &options)?;
        }
        if let Some((reward, first)) = self.reward.zip(answers.reward.take()) {
            answers.reward =
                Some(instance.sharpen(&Total { reward, tolerance }, first, options)?);
        }
        Ok(answered)
    }

    /// The ending that every walk reaches, where the graph alone shows that.
    fn sole_ending<S>(&self, rows: &Weighted<'_, S>) -> Option<usize> {
        rows.chain.endings().sole().filter(|_| self.instance.qualitative().is_certain())
    }

    /// The chance of each ending and then of none, with their slack, all from one transposed solve.
    /// Iteration proves a plain solve more easily, so it takes one for each of a few endings, or of many
    /// if the transposed one fails.
    fn outcomes<S: Real>(&self, equations: &Equations<'_, S>) -> Result<(Vec<S>, Slack)> {
        let (rows, doomed) = (&equations.rows, &self.instance.qualitative().doomed);
        let (start, endings) = (rows.chain.start(), rows.chain.endings());
        let count = endings.names.len();
        let mut sums = vec![S::zero(); count + 1];
        if let Some(ending) = self.sole_ending(rows) {
            sums[ending] = S::one();
            return Ok((sums, Slack::NONE));
        }
        // The states where a walk stops, each with its outcome.
        let stops = || {
            let stuck = doomed.iter().map(|&state| (state, count as u32));
            let stops = endings.states.iter().copied().chain(stuck);
            stops.map(|(state, outcome)| (state as usize, outcome as usize))
        };
        if equations.solver.effort().iterated == 0 || count > FEW_ENDINGS {
            let mut mass = rows.zeros();
            mass[start] = S::one();
            match equations.visits(&mut mass) {
                Ok(slack) => {
                    stops().for_each(|(state, outcome)| sums[outcome].add(&mass[state]));
                    let rounding = Slack::roundings::<S>(2 * endings.states.len() + doomed.len());
                    return Ok((sums, slack + self.instance.slack() + rounding));
                }
                Err(error) if error.kind() == ErrorKind::Convergence && count <= MANY_ENDINGS => {}
                Err(error) => return Err(error),
            }
        }
        let mut slack = Slack::NONE;
        for (outcome, sum) in sums.iter_mut().enumerate() {
            let mut own = stops().filter(|stop| stop.1 == outcome).peekable();
            if own.peek().is_some() {
                let mut values = rows.zeros();
                own.for_each(|(state, _)| values[state] = S::one());
                slack = Slack(slack.0.max(equations.totals(&mut values)?.0));
                *sum = values[start].take();
            }
        }
        Ok((sums, slack + (self.instance.slack() + Slack::roundings::<S>(count))))
    }

    /// The answers about how the walk ends.
    pub(super) fn chances<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Answers> {
        let (all, slack) = self.outcomes(equations)?;
        let (never, sums) = all.split_last().expect("none is an outcome");
        // Under proven bounds a zero is a true zero, so the only outcome left is certain.
        let finish = sums.iter().fold(S::zero(), |total, sum| total.plus(sum));
        let outcomes = all.iter().filter(|sum| !sum.is_zero()).count();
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
        let qualitative = self.instance.qualitative();
        let is_certain = qualitative.is_certain();
        let (finish, never) = match is_certain || qualitative.live.len() == 0 {
            true => (certainly(is_certain), certainly(!is_certain)),
            false => (chance(&finish), chance(never)),
        };
        Ok(Answers {
            expected_turns: Quantity::infinite(),
            std_dev: Quantity::infinite(),
            finish,
            never,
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
        let mut costs = rows.zeros();
        self.instance.qualitative().live.for_each_state(|state| {
            costs[state] = match rows.has_delays() {
                false => values[state].times(rows.duration(state)),
                true => {
                    let timed = rows
                        .timed_row(state)
                        .map(|(to, weight, turns, _)| weight.times(turns).times(&values[to]));
                    timed.fold(S::zero(), |sum, term| sum.plus(&term)).over(&rows.total(state))
                }
            }
        });
        let roundings = if rows.has_delays() { 2 * rows.graph.longest_row() + 8 } else { 3 };
        let slack = equations.totals(&mut costs)?
            + chance_slack
            + chance_slack
            + Slack(2.0 * self.instance.slack().0)
            + Slack::roundings::<S>(roundings);
        let turns = Quantity::new(&costs[start].over(&chance), slack);
        require_accuracy(&turns, self.tolerance).map(|()| turns)
    }
}
