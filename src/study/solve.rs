//! The main job: how long a game lasts, and how it ends.

use std::time::Instant;

use super::check;
use super::solution::{Outline, Solution, Within};
use crate::advice::Advice;
use crate::board::{Board, Leaps};
use crate::chain::{Reward, list_ranges};
use crate::engine::{Answered, Instance, Method, Model, Options, Prepared, too_wide};
use crate::error::{Error, Result, quoted};
use crate::number::{Prime, Quantity};
use crate::question::{Hitting, Tabulation, mixing};
use crate::reference::{dp, sampling, simulate};
use crate::solver::{Answers, Effort};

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
    Prepared::new(model).solve(options)
}

impl Prepared<'_> {
    /// The answers of [`solve`].
    pub fn solve(&self, options: &Options) -> Result<Solution> {
        let options = &self.begin(options);
        options.budget.check_cancelled()?;
        if options.tolerance.is_nan() {
            return Err(Error::input("is not a number").of_option("tolerance"));
        }
        let (reward, prime) = (self.reward(options)?, options.modulus.map(Prime::new).transpose()?);
        let leapt = self.by_leaps(options)?;
        if options.method == Method::Transfer && leapt.is_none() {
            self.smallest(options)?;
        }
        let optimal = self.optimal(options)?;
        if optimal.is_some_and(|(optimal, _)| !optimal.serves(options)) {
            return self.afresh().solve(options);
        }
        let instance = match options.method {
            method @ (Method::Dp | Method::Simulate)
                if reward.is_some() && self.board().is_none() =>
            {
                let error =
                    Error::unsupported(format!("method {method} counts turns, not rewards"));
                return Err(error.advise(&[Advice::AUTO]));
            }
            Method::Dp | Method::Simulate => None,
            _ if leapt.is_some() => None,
            _ => Some(self.smallest(options)?),
        };
        let began = Instant::now();
        let mut solution = match instance {
            Some(instance) => by_matrix(
                instance,
                reward
                    .filter(|_| options.discount.is_none())
                    .map(|reward| &instance.chain.rewards()[reward]),
                options,
            )?,
            None => leapt.map_or_else(|| self.by_rules(options), Ok)?,
        };
        self.add_totals(&mut solution, reward, options)?;
        self.add_optimum(&mut solution, options)?;
        self.add_deadline(&mut solution, options)?;
        self.add_timed_rewards(&mut solution, reward, options)?;
        if options.players.is_some() {
            let wanted = Tabulation { turns: None, players: options.players };
            solution.players =
                self.distribution(&wanted, &options.with_method(Method::Auto))?.players;
        }
        solution.notes.extend(self.remark(&solution, options)?);
        if let Some(prime) = prime {
            solution.modulus = options.modulus;
            self.add_residues(&mut solution, prime, options)?;
        }
        if options.check {
            solution.check = Some(check::against_dp(self, &mut solution, options)?);
        }
        solution.seconds.compile = instance.map_or(0.0, |instance| instance.seconds);
        solution.seconds.solve +=
            began.elapsed().as_secs_f64() + optimal.map_or(0.0, |(_, seconds)| seconds);
        Ok(solution)
    }

    /// A note on a question that was likely not the one meant.
    fn remark(&self, solution: &Solution, options: &Options) -> Result<Option<String>> {
        let starts_on_ending = match self.plain_board() {
            Some(board) => board.endings.get(board.start).is_some(),
            None => self
                .explicit(0.0, options)
                .map(|whole| whole.chain.graph().is_ending(whole.chain.start()))?,
        };
        Ok(if starts_on_ending {
            let advice = Advice::option("choose another start with {}", "from");
            Some(format!(
                "the start, {}, is an ending, so the game is over at once; {advice}",
                quoted(&solution.start)
            ))
        } else {
            solution
                .endings
                .is_empty()
                .then(|| "there is no ending; steady gives the long-run share of turns".to_owned())
        })
    }

    /// The answers for a forward board with so many special cells that its contraction is large too.
    fn by_leaps(&self, options: &Options) -> Result<Option<Solution>> {
        let is_crowded = |board: &&Board| {
            let special = board.effects.rules().len() as u64;
            special >= 1000.max(board.cells() / 1000) && 20 * special <= board.cells()
        };
        let (began, may_leap) =
            (Instant::now(), matches!(options.method, Method::Auto | Method::Transfer));
        let Some(board) = self.plain_board().filter(is_crowded).filter(|_| may_leap) else {
            return Ok(None);
        };
        let Some(leapt) = Leaps::default().solve(board, &options.budget)? else { return Ok(None) };
        if ![leapt.mean, leapt.std_dev]
            .iter()
            .all(|answer| answer.relative_width() <= 0.999 * options.tolerance)
        {
            return Ok(None);
        }
        let std_dev = options.std_dev.then_some(leapt.std_dev);
        let answer = Answers::certain(leapt.mean, std_dev, vec![Quantity::certainly(true)]);
        let outline = Outline {
            size: (leapt.states, leapt.transitions),
            start: board.start.to_string(),
            endings: &board.ending_names,
            is_continuous: false,
            stuck: String::new(),
        };
        let mut solution = Solution::new(
            outline,
            Answered { answer, method: Method::Transfer, effort: Effort::default() },
        );
        solution.seconds.solve = began.elapsed().as_secs_f64();
        Ok(Some(solution))
    }

    /// The answers of the reference methods.
    fn by_rules(&self, options: &Options) -> Result<Solution> {
        if self.model().is_continuous() {
            return Err(Error::unsupported(format!(
                "method {} plays turn by turn, and the chain runs in continuous time",
                options.method
            ))
            .advise(&[Advice::AUTO]));
        }
        let (game, method, budget) = (self.game(options)?, options.method, &options.budget);
        let (mut effort, mut within) = (Effort::default(), None);
        let (answer, stuck) = if method == Method::Dp {
            dp::answers(&*game, budget)?
        } else {
            let sample = simulate(&*game, None, options.seed, budget)?;
            effort.iterations = sample.plays.len();
            within = options
                .within
                .map(|turns| Within::new(turns.into(), sampling::within(&sample, turns)));
            (sampling::answers(&sample, game.endings()), sample.stuck)
        };
        let cells = || list_ranges(stuck.iter().map(u64::to_string));
        let outline = match (self.plain_board(), self.board()) {
            (Some(board), _) => Outline {
                size: board.census(budget)?,
                start: board.start.to_string(),
                endings: &board.ending_names,
                is_continuous: false,
                stuck: cells(),
            },
            (_, Some(_)) => {
                Outline { stuck: cells(), ..Outline::of(self.explicit(0.0, options)?.chain, &[]) }
            }
            _ => {
                let states = Vec::from_iter(stuck.into_iter().map(|state| state as u32));
                Outline::of(self.explicit(0.0, options)?.chain, &states)
            }
        };
        Ok(Solution { within, ..Solution::new(outline, Answered { answer, method, effort }) })
    }

    /// The chance of finishing within `turns` and nothing else, also by the reference methods.
    pub(crate) fn within_by_any_method(&self, turns: u64, options: &Options) -> Result<Quantity> {
        let Options { seed, ref budget, .. } = *options;
        match options.method {
            Method::Dp => dp::within(&*self.game(options)?, turns, budget),
            Method::Simulate => {
                Ok(sampling::within(&simulate(&*self.game(options)?, None, seed, budget)?, turns))
            }
            _ => self.within(turns, options),
        }
    }
}

fn by_matrix(
    instance: Instance<'_>,
    reward: Option<&Reward>,
    options: &Options,
) -> Result<Solution> {
    let (chain, Options { std_dev, tolerance, method, .. }) = (instance.chain, options.clone());
    if instance.contracted.is_none()
        && let Some(answered) = mixing::answers(chain, reward, options)?
    {
        return Ok(Solution::new(Outline::of(chain, &[]), answered));
    }
    let answered = Hitting { instance, reward, std_dev, tolerance }.ask(options)?;
    let stuck = instance.qualitative().bottom_states();
    let mut outline = Outline::of(chain, &stuck);
    if let Some(contracted) = instance.contracted {
        outline.stuck = contracted.cells_of(&stuck);
    }
    let mut solution = Solution::new(outline, answered);
    for (name, answer) in
        [("standard deviation", Some(&solution.std_dev)), ("reward", solution.reward.as_ref())]
    {
        solution.notes.extend(answer.and_then(|answer| too_wide(name, answer, tolerance)));
    }
    if reward.is_some() && solution.reward.is_none() && options.deadline().is_none() {
        solution.notes.push(format!(
            "the reward has no total, because the walk may never reach an ending; {}",
            Advice::option("{} or a discount gives it one", "within")
        ));
    }
    if !method.proves_bounds() {
        solution.notes.push(format!(
            "method {method} proves nothing and can be far off; compare shows whether it is"
        ));
    }
    Ok(solution)
}
