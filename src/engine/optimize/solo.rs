//! The best play of one player, for one criterion.

use std::ops::Range;

use super::solved::{Choice, Solved, Task};
use super::{Criterion, criteria};
use crate::advice::Advice;
use crate::chain::{Absorbing, Aim, Objective};
use crate::engine::narrow::too_wide;
use crate::engine::options::{Method, Options};
use crate::engine::plan::{TAKEN, costs};
use crate::error::{Error, Result, quoted};
use crate::number::{Exact, Precise, Quantity};
use crate::solver::{Maximand, Payoff, Process, Verdict, screen};

/// What a state and a transition cost beside the chain.
const STATE_BYTES: f64 = 250.0;
const TRANSITION_BYTES: f64 = 40.0;

/// Refuses a `chain` unless so many `copies` of its search fit in memory.
pub(super) fn require_room(chain: Absorbing<'_>, copies: f64, options: &Options) -> Result<()> {
    let transitions = chain.way_transitions() as f64;
    let search = STATE_BYTES * chain.states() as f64 + TRANSITION_BYTES * transitions;
    let work = format_args!("the best play over {} states", chain.states());
    options.budget.require(chain.bytes() + copies * search, work, &[Advice::MORE_MEMORY])?;
    options.plan.record("policy iteration", copies * costs::CYCLES_TRANSITION * transitions, TAKEN);
    Ok(())
}

pub(super) struct Solo {
    /// For each state, an index among its ways.
    pub policy: Vec<u32>,
    pub notes: Vec<String>,
    pub policies: usize,
    aim: Aim,
    solved: Solved,
    /// The play that is likeliest to finish, if some state has none that is sure to.
    finishing: Option<Solved>,
    /// For each state, how far the amounts that its optimum is made of may be off; or empty.
    errors: Vec<Precise>,
    /// The reward, the rate of discount and whether to minimize, if only the contenders were solved.
    screened: Option<(usize, Exact, bool)>,
}

impl Solo {
    /// A walk that enters one of the `lost` states stays there, and so does not finish.
    pub fn new(
        chain: Absorbing<'_>,
        objective: &Objective,
        criterion: &Criterion,
        lost: Range<usize>,
        options: &Options,
    ) -> Result<Self> {
        require_room(chain, 1.0, options)?;
        let aim = objective.aim(&chain.reward_names(), &chain.endings().names)?;
        let is_negated = !objective.is_maximum();
        let mut own = match (aim, criterion) {
            (Aim::Total(reward), Criterion::Discounted(_) | Criterion::LongRun) => {
                let resting = chain.resting([reward])?;
                Self::without_end(chain.or_at(&resting), reward, criterion, is_negated, options)?
            }
            _ => Self::until_ending(chain, aim, is_negated, lost, options)?,
        };
        own.notes.extend(match own.solved.verdicts[chain.start()] {
            Verdict::Endless => {
                let fate = if aim == Aim::Turns { "the turns are infinite" } else { "the total has no value" };
                Some(format!(
                    "no play finishes for certain, so {fate}; the answers are for the play that is \
                     likeliest to finish"
                ))
            }
            Verdict::Unbounded => Some(format!(
                "there is no limit to {}, since a loop can be repeated at will; the answers are for \
                 play that never leaves it",
                quoted(objective.name())
            )),
            _ => too_wide("optimum", &own.value(chain.start()), options.tolerance),
        });
        Ok(own)
    }

    fn of(solved: Solved, chain: Absorbing<'_>, aim: Aim) -> Self {
        Self {
            policy: solved.policy[..chain.states()].to_vec(),
            notes: Vec::new(),
            policies: solved.policies,
            aim,
            solved,
            finishing: None,
            errors: Vec::new(),
            screened: None,
        }
    }

    fn until_ending(
        chain: Absorbing<'_>,
        aim: Aim,
        is_negated: bool,
        lost: Range<usize>,
        options: &Options,
    ) -> Result<Self> {
        let chance = |wanted: Option<usize>| {
            let mut goals = vec![false; chain.states()];
            for &(state, ending) in &chain.endings().states {
                goals[state as usize] = wanted.is_none_or(|wanted| wanted == ending as usize)
                    && !lost.contains(&(state as usize));
            }
            Payoff::Chance(goals)
        };
        let solve = |payoff, is_negated| {
            let process = Process::trapped(chain, lost.clone());
            Task { process, maximand: Maximand { payoff, is_negated }, numbers: None }
                .solve(chain, options)
        };
        let payoff = match aim {
            Aim::Turns => Payoff::total(chain.amounts(None)),
            Aim::Total(reward) => Payoff::total(chain.amounts(Some(reward))),
            Aim::Ending(ending) => chance(Some(ending)),
        };
        let mut own = Self::of(solve(payoff, is_negated)?, chain, aim);
        let verdicts = &own.solved.verdicts;
        if verdicts.contains(&Verdict::Endless) {
            let finishing = solve(chance(None), false)?;
            // A play that is to finish cannot stay in a loop that pays.
            let is_left = |verdict| {
                verdict == Verdict::Endless
                    || (verdict == Verdict::Unbounded
                        && verdicts[chain.start()] == Verdict::Endless)
            };
            for state in (0..chain.states()).filter(|&state| is_left(verdicts[state])) {
                own.policy[state] = finishing.policy[state];
            }
            own.finishing = Some(finishing);
        }
        Ok(own)
    }

    /// The endings of `chain` that pay are states that lead to themselves.
    fn without_end(
        chain: Absorbing<'_>,
        reward: usize,
        criterion: &Criterion,
        is_negated: bool,
        options: &Options,
    ) -> Result<Self> {
        let aim = Aim::Total(reward);
        let own = if let Criterion::Discounted(rate) = criterion {
            let contenders = screen(chain, reward, rate, is_negated, &options.budget)?;
            let ways = contenders.as_ref().map(|own| &own.ways);
            let task = criteria::discounted(chain, reward, rate, is_negated, ways)?;
            let mut own = Self::of(task.solve(chain, options)?, chain, aim);
            if let Some(contenders) = contenders {
                for (state, index) in own.policy.iter_mut().enumerate() {
                    let ways = contenders.ways.graph().successors(state);
                    *index = ways.get(*index as usize).copied().unwrap_or_default();
                }
                own.policies += contenders.rounds - 1;
                own.screened = Some((reward, rate.clone(), is_negated));
            }
            own
        } else {
            let amounts = chain.amounts(Some(reward));
            let method = if options.method.proves_bounds() { options.method } else { Method::Auto };
            let finer = Options { method, tolerance: options.tolerance / 8.0, ..options.clone() };
            let (task, long_run) = criteria::long_run(chain, amounts, is_negated, &finer)?;
            let mut own = Self::of(task.solve(chain, &finer)?, chain, aim);
            long_run.complete(chain, &mut own.policy);
            own.policies += long_run.rounds();
            Self { errors: long_run.errors, ..own }
        };
        if own.solved.verdicts[chain.start()] == Verdict::Endless {
            let cause = match criterion {
                Criterion::LongRun => "no play keeps the turns passing, so there is no long run",
                _ => "no play is sure to end, and the discount does not make up for that",
            };
            return Err(Error::unsupported(cause));
        }
        Ok(own)
    }

    /// The optimum from `state`. A total is unknown where no play finishes for certain.
    pub fn value(&self, state: usize) -> Quantity {
        match self.solved.verdicts[state] {
            Verdict::Endless if self.aim == Aim::Turns => Quantity::infinite(),
            Verdict::Endless => Quantity::unknown(),
            _ => self.solved.value(state).off_by(self.error(state)),
        }
    }

    fn error(&self, state: usize) -> Precise {
        self.errors.get(state).copied().unwrap_or(Precise::zero())
    }

    /// For each of the `states`, how much worse it is to take the next best of its ways in `chain`, once.
    /// Where no play is sure to finish, that is in the chance to.
    pub fn margins(
        &self,
        chain: Absorbing<'_>,
        policy: &[u32],
        states: &[usize],
        options: &Options,
    ) -> Result<Vec<Quantity>> {
        let is_endless = |state: usize| self.solved.verdicts[state] == Verdict::Endless;
        let whole = self.screened.as_ref().map(|(reward, rate, is_negated)| {
            let resting = chain.resting([*reward])?;
            criteria::discounted(chain.or_at(&resting), *reward, rate, *is_negated, None)
        });
        let whole = whole.transpose()?;
        let margins = |solved: &Solved, endless: bool| {
            let own = states.iter().filter(|&&state| is_endless(state) == endless);
            let choice = |&state: &usize| Choice {
                state,
                way: policy[state] as usize,
                ways: chain.ways(state).len(),
            };
            let decisions = Vec::from_iter(own.map(choice));
            solved.margins(chain, whole.as_ref(), &decisions, options).map(Vec::into_iter)
        };
        let mut own = margins(&self.solved, false)?;
        let mut finishing = self.finishing.as_ref().map(|own| margins(own, true)).transpose()?;
        let margin = |&state: &usize| {
            let next = if is_endless(state) {
                finishing.as_mut().and_then(Iterator::next)
            } else {
                own.next()
            };
            next.unwrap_or_else(Quantity::infinite).widened(self.error(state) + self.error(state))
        };
        Ok(states.iter().map(margin).collect())
    }
}
