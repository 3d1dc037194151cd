//! The main job: how long a game lasts, and how it ends.

use std::time::Instant;

use super::ask::{Answered, ask};
use super::hitting::{Answers, Hitting};
use super::{Method, Model, Options, Solution, Within, check, dp, within};
use crate::chain::{Chain, Fates};
use crate::error::{Error, ErrorKind, Result};
use crate::number::Quantity;
use crate::solver::Effort;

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
    solve_for(model, options, true)
}

/// [`solve`], with the standard deviation only if `spread` is set.
pub(super) fn solve_for(model: &Model, options: &Options, spread: bool) -> Result<Solution> {
    let began = Instant::now();
    let chain = model.chain(&options.budget)?;
    let compile = began.elapsed().as_secs_f64();

    let fates = Fates::from_start(&chain);
    let reward = options.reward.as_deref().map(|name| chain.reward(name)).transpose()?;
    let question = Hitting { fates: &fates, reward, spread, tolerance: options.tolerance };
    let Answered { answer, method, effort } = answers(model, &chain, question, options)?;
    let mut solution = Solution::new(&chain, &fates.trapped(), answer, method, effort);
    if reward.is_some() && !fates.is_certain() {
        solution
            .notes
            .push("the reward has no total, because the walk may never reach an ending".to_owned());
    }
    if let Some(turns) = options.within {
        let chance = |options: &Options| chance_within(model, &chain, &fates, turns, options);
        let probability = match chance(options) {
            Err(error) if error.kind() == ErrorKind::Limit && options.method == Method::Exact => {
                solution.notes.push(format!(
                    "the chance within {turns} turns is too long a fraction; it has bounds instead"
                ));
                chance(&options.with_method(Method::Direct))?
            }
            result => result?,
        };
        solution.within = Some(Within { turns, probability });
    }
    drop(fates);
    drop(chain);
    if options.check {
        solution.check = Some(check::against_dp(model, &solution, options)?);
    }
    (solution.seconds.compile, solution.seconds.solve) =
        (compile, began.elapsed().as_secs_f64() - compile);
    Ok(solution)
}

fn answers(
    model: &Model,
    chain: &Chain,
    question: Hitting<'_>,
    options: &Options,
) -> Result<Answered<Answers>> {
    let live = &question.fates.live;
    match options.method {
        Method::Dp if question.reward.is_some() => {
            Err(Error::unsupported("method dp counts turns, not rewards; try --method direct"))
        }
        Method::Dp => Ok(Answered {
            answer: dp::answers(model, &options.budget)?,
            method: Method::Dp,
            effort: Effort::default(),
        }),
        // A square root is no fraction, so the spread is not worth finding exactly.
        Method::Exact if question.spread && question.fates.is_certain() => {
            let mut exact = ask(chain, live, &Hitting { spread: false, ..question }, options)?;
            let rounded = Hitting { reward: None, tolerance: 1.0, ..question };
            exact.answer.std_dev =
                ask(chain, live, &rounded, &options.with_method(Method::Direct))?.answer.std_dev;
            Ok(exact)
        }
        _ => ask(chain, live, &question, options),
    }
}

/// The chance of finishing within `turns`, by the method of `options`.
pub(super) fn chance_within(
    model: &Model,
    chain: &Chain,
    fates: &Fates,
    turns: u64,
    options: &Options,
) -> Result<Quantity> {
    match options.method {
        Method::Dp => dp::within(model, turns, &options.budget),
        _ => within::probability(chain, fates, turns, options),
    }
}
