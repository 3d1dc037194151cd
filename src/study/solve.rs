//! The main job: how long a game lasts, and how it ends.

use std::cell::LazyCell;
use std::time::Instant;

use super::solution::{Solution, Within};
use super::{check, dp, sampling};
use crate::board::{Contracted, ContractionPlan};
use crate::chain::Chain;
use crate::engine::{Answered, Method, Model, Options, VECTORS, ask, ask_contracted};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::Qualitative;
use crate::number::{Quantity, Slack};
use crate::question::{Answers, Hitting, mixing, within};
use crate::solver::Effort;

/// A contracted chain is small, so it is always solved at least this accurately.
const TRANSFER_TOLERANCE: f64 = 5e-13;

/// Finds the expected length of the game, its spread, and the chance of each ending.
///
/// A game that may never end is no error: its expected length is infinite.
///
/// ```
/// use firstpass::{Board, Options, solve};
///
/// let board: Board = "goal = 4\ndie = \"coin\"".parse()?;
/// let mut options = Options::default();
/// options.within = Some(3);
/// let within = solve(&board.into(), &options)?.within.unwrap();
/// assert_eq!(within.probability.value(), 0.875);
/// # Ok::<(), firstpass::Error>(())
/// ```
pub fn solve(model: &Model, options: &Options) -> Result<Solution> {
    let began = Instant::now();
    let mut solution = match contraction_plan(model, options)? {
        Some(plan) => {
            let contracted = plan.contract(options.tolerance, &options.budget)?;
            Job { model, chain: &contracted.chain, contracted: Some(&contracted), options, began }
                .run()?
        }
        None => Job {
            model,
            chain: &*model
                .chain_with_room(bytes_per_state(model, options.method), &options.budget)?,
            contracted: None,
            options,
            began,
        }
        .run()?,
    };
    if options.check {
        solution.check = Some(check::against_dp(model, &solution, options)?);
        solution.seconds.solve = began.elapsed().as_secs_f64() - solution.seconds.compile;
    }
    Ok(solution)
}

/// The plan of method `transfer`, if that is asked for or is the better choice.
fn contraction_plan<'a>(
    model: &'a Model,
    options: &Options,
) -> Result<Option<ContractionPlan<'a>>> {
    Ok(match (model, options.method) {
        (Model::Board(board), Method::Transfer) => Some(ContractionPlan::new(board)),
        (Model::Board(board), Method::Auto) => {
            Some(ContractionPlan::new(board)).filter(|plan| plan.pays(&options.budget))
        }
        (_, Method::Transfer) => {
            return Err(Error::unsupported(
                "method transfer needs the rules of a board; try --method auto",
            ));
        }
        _ => None,
    })
}

/// The least memory that `method` needs for each state of a board, beside the matrix.
fn bytes_per_state(model: &Model, method: Method) -> f64 {
    let doubles = match (model, method) {
        // A short board may have far fewer states than cells, and is quick to compile and see.
        (Model::Board(board), Method::Dense) if board.cells() > 1_000_000 => board.cells() as f64,
        _ => VECTORS as f64,
    };
    8.0 * doubles
}

/// A model whose matrix stands.
struct Job<'a> {
    model: &'a Model,
    chain: &'a Chain,
    contracted: Option<&'a Contracted>,
    options: &'a Options,
    began: Instant,
}

impl Job<'_> {
    fn run(&self) -> Result<Solution> {
        let Self { model, chain, options, .. } = *self;
        let compile = self.began.elapsed().as_secs_f64();
        let qualitative = LazyCell::new(|| chain.qualitative_for_solving());
        let reward = options.reward.as_deref().map(|name| chain.reward(name)).transpose()?;
        if reward.is_some() && matches!(options.method, Method::Dp | Method::Simulate) {
            return Err(Error::unsupported(format!(
                "method {} counts turns, not rewards; try --method auto",
                options.method
            )));
        }
        let sample = (options.method == Method::Simulate)
            .then(|| sampling::sample(model, options))
            .transpose()?;
        let shortcut = match self.contracted {
            None => mixing::answers(chain, options)?,
            Some(_) => None,
        };
        let bottom_states =
            if shortcut.is_some() { Vec::new() } else { qualitative.bottom_states() };
        let Answered { answer, method, effort } = match (shortcut, &sample) {
            (Some(answered), _) => answered,
            (None, Some(sample)) => Answered {
                answer: sampling::answers(sample, chain.endings().names.len()),
                method: Method::Simulate,
                effort: Effort { iterations: sample.plays.len(), ..Effort::default() },
            },
            (None, None) => self.answers(Hitting {
                qualitative: &qualitative,
                reward,
                contracted: self.contracted,
                spread: options.std_dev,
                tolerance: options.tolerance,
            })?,
        };
        let mut solution = Solution::new(chain, &bottom_states, answer, method, effort);
        if reward.is_some() && !qualitative.is_certain() {
            solution.notes.push(
                "the reward has no total, because the walk may never reach an ending".to_owned(),
            );
        }
        if !method.proves_bounds() && !matches!(method, Method::Dp | Method::Simulate) {
            solution.notes.push(format!("method {method} proves nothing and can be far off; `firstpass compare` shows whether it is"));
        }
        if let Some(turns) = options.within {
            let probability = match &sample {
                Some(sample) => sampling::within(sample, turns),
                None => self.within(&qualitative, turns, &mut solution.notes)?,
            };
            solution.within = Some(Within { turns, probability });
        }
        solution.seconds.compile = compile;
        solution.seconds.solve = self.began.elapsed().as_secs_f64() - compile;
        Ok(solution)
    }

    fn answers(&self, question: Hitting<'_>) -> Result<Answered<Answers>> {
        let (chain, live, options) = (self.chain, &question.qualitative.live, self.options);
        if let Some(contracted) = self.contracted {
            let question =
                Hitting { tolerance: options.tolerance.min(TRANSFER_TOLERANCE), ..question };
            return ask_contracted(
                chain,
                live,
                &question,
                contracted.slack != Slack::NONE,
                options,
            );
        }
        match options.method {
            Method::Dp => Ok(Answered {
                answer: dp::answers(self.model, &options.budget)?,
                method: Method::Dp,
                effort: Effort::default(),
            }),
            // A square root is no fraction, so the spread is not worth finding exactly.
            Method::Exact if question.spread && question.qualitative.is_certain() => {
                let mut exact = ask(chain, live, &Hitting { spread: false, ..question }, options)?;
                let rounded = Hitting { reward: None, tolerance: 1.0, ..question };
                exact.answer.std_dev =
                    ask(chain, live, &rounded, &options.with_method(Method::Direct))?
                        .answer
                        .std_dev;
                Ok(exact)
            }
            _ => ask(chain, live, &question, options),
        }
    }

    fn within(
        &self,
        qualitative: &Qualitative,
        turns: u64,
        notes: &mut Vec<String>,
    ) -> Result<Quantity> {
        let chance = |options: &Options| match self.contracted {
            None if options.method != Method::Dp => {
                within::probability(self.chain, qualitative, turns, options)
            }
            _ => chance_within(self.model, turns, options),
        };
        match chance(self.options) {
            Err(error)
                if error.kind() == ErrorKind::Limit && self.options.method == Method::Exact =>
            {
                notes.push(format!(
                    "the chance within {turns} turns is too long a fraction; it has bounds instead"
                ));
                chance(&self.options.with_method(Method::Direct))
            }
            result => result,
        }
    }
}

/// The chance of finishing within `turns` and nothing else, by the method of `options`.
pub(crate) fn chance_within(model: &Model, turns: u64, options: &Options) -> Result<Quantity> {
    match options.method {
        Method::Dp => dp::within(model, turns, &options.budget),
        Method::Simulate => Ok(sampling::within(&sampling::sample(model, options)?, turns)),
        _ => within::of_model(model, turns, options),
    }
}
