//! Policy iteration, one strongly connected component after another. It proves nothing.
//!
//! A single state takes one comparison. In a cycle, each policy is solved and then improved by a few
//! Gauss-Seidel sweeps, which carry news much further than one greedy step does. Sweeps also come first, and
//! where they settle by themselves, nothing is solved. Where states have many actions, cheap sweeps of the
//! policy alone follow each one (modified policy iteration; Puterman and Shin 1978).

use super::problem::{Problem, check_sizes};
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::Result;
use crate::graph::{Block, Components, NONE, Qualitative};
use crate::number::{Real, Slack};
use crate::solver::renumbered::Renumbered;

/// The most sweeps between two solves. They stop sooner once a few in a row have changed no action.
const MOST_SWEEPS: usize = 40;
const CALM_SWEEPS: usize = 4;
/// If this share of the transitions lead one way, all sweeps go against it. Otherwise they go both ways.
const ONE_WAY: f64 = 0.6;
/// The policy alone is swept once for so many actions of an average state, up to a limit.
const ACTIONS_FOR_POLICY_SWEEP: usize = 4;
const MOST_POLICY_SWEEPS: usize = 32;
/// The roundings by which a value is taken to be off: after sweeps alone, and after an elimination.
const SWEEP_NOISE: f64 = 32.0;
const SOLVE_NOISE: f64 = 256.0;
/// A solve that counts fewer roundings than this for each state is taken for an elimination.
const ELIMINATION_ROUNDINGS: f64 = 1e4;

/// Replaces each right side by its totals over the live states of these rows.
pub(crate) type Evaluate<'a, S> =
    &'a dyn Fn(&Weighted<'_, S>, &Components, &mut [Vec<S>]) -> Result<Slack>;

pub(crate) struct PolicyIteration<'a, S> {
    pub problem: &'a Problem<'a>,
    /// The rows of the actions.
    pub rows: Weighted<'a, S>,
    pub chances: &'a [S],
    pub rewards: &'a [S],
    /// For each state, a gain that is not worth a switch; or empty.
    pub thresholds: &'a [S],
    pub evaluate: Evaluate<'a, S>,
    pub budget: &'a Budget,
}

/// Totals, the sums of the sizes of their terms, and the slack of those.
type Signed<S> = (Vec<S>, Vec<S>, Slack);

type Solve<'a, S> = &'a dyn Fn(&mut [Vec<S>]) -> Result<Slack>;

/// The totals of `costs` of either sign.
/// Gains and losses are totalled apart by `solve`, so that only the last step subtracts.
pub(super) fn signed_totals<S: Real>(costs: &[S], solve: Solve<'_, S>) -> Result<Signed<S>> {
    let mut signs = Vec::new();
    let mut sides = Vec::new();
    for gains in [true, false] {
        let counts = |cost: &S| !cost.is_zero() && (*cost > S::zero()) == gains;
        if costs.iter().any(counts) {
            let part = costs.iter().map(|cost| if counts(cost) { cost.size() } else { S::zero() });
            sides.push(Vec::from_iter(part));
            signs.push(gains);
        }
    }
    let slack = if sides.is_empty() { Slack::NONE } else { solve(&mut sides)? };
    let mut values = vec![S::zero(); costs.len()];
    let mut sizes = vec![S::zero(); costs.len()];
    for (side, gains) in sides.iter().zip(signs) {
        for ((value, size), total) in values.iter_mut().zip(&mut sizes).zip(side) {
            *value = if gains { value.plus(total) } else { value.minus(total) };
            size.add(total);
        }
    }
    Ok((values, sizes, slack + Slack::roundings::<S>(2)))
}

impl<S: Real> PolicyIteration<'_, S> {
    /// Improves a `policy` that finishes, and fills in the `values` of the open states. Gives the most
    /// policies that any component took. If it `may_guess`, it begins with sweeps from zero.
    pub fn run(&self, policy: &mut [u32], values: &mut [S], may_guess: bool) -> Result<usize> {
        let mut policies = 1;
        let mut numbers = vec![NONE; policy.len()];
        let mut done = 0;
        for block in self.problem.components.blocks() {
            match block {
                Block::Run(run) => {
                    for state in run.rev() {
                        self.improve(state, policy, values, &S::from_double(SWEEP_NOISE * S::UNIT));
                    }
                }
                Block::Cycle(members) => {
                    let share = done as f64 / self.problem.components.cyclic_len() as f64;
                    self.budget.report("searching for the best play", share);
                    let own = self.iterate(members, policy, values, &mut numbers, may_guess)?;
                    policies = policies.max(own);
                    done += members.len();
                }
            }
        }
        check_sizes(values).map(|()| policies)
    }

    #[inline(always)]
    fn worth(&self, action: usize, values: &[S]) -> S {
        let graph = self.rows.graph;
        let entries = graph.successors(action).iter().zip(&self.chances[graph.span(action)]);
        entries.fold(self.rewards[action].clone(), |sum, (&target, chance)| {
            sum.plus(&chance.times(&values[target as usize]))
        })
    }

    /// Gives `state` its best action and that one's value, and tells whether it is a new one. The old one
    /// stays unless it is worse by more than the share `noise`.
    #[inline(always)]
    fn improve(&self, state: usize, policy: &mut [u32], values: &mut [S], noise: &S) -> bool {
        let own = policy[state] as usize;
        let actions = self.problem.process.actions(state);
        let mut value = self.worth(own, values);
        if actions.len() == 1 {
            values[state] = value;
            return false;
        }
        let mut to_beat = value
            .plus(&value.size().times(noise))
            .plus(self.thresholds.get(state).unwrap_or(&S::zero()));
        for action in actions.filter(|&action| action != own) {
            let other = self.worth(action, values);
            if other > to_beat {
                policy[state] = action as u32;
                to_beat = other.plus(&other.size().times(noise));
                value = other;
            }
        }
        values[state] = value;
        policy[state] as usize != own
    }

    /// Sweeps until no action has changed in `calm` sweeps. Tells whether any did, and whether
    /// the values have settled.
    fn sweep(
        &self,
        members: &[u32],
        policy: &mut [u32],
        values: &mut [S],
        noise: f64,
        mut calm: usize,
    ) -> (bool, bool) {
        let noise = S::from_double(noise);
        let rounding = S::from_double(8.0 * S::UNIT);
        let mut has_changed = false;
        let eighth = S::from_double(0.125);
        let mut restless_before = usize::MAX;
        let actions =
            members.iter().map(|&state| self.problem.process.actions(state as usize).len());
        let policy_sweeps = actions.sum::<usize>() / (ACTIONS_FOR_POLICY_SWEEP * members.len());
        let policy_sweeps = policy_sweeps.min(MOST_POLICY_SWEEPS);
        for sweep in 0..MOST_SWEEPS {
            let is_upward = match self.problem.forward_share {
                ONE_WAY.. => false,
                share => share < 1.0 - ONE_WAY || sweep % 4 == 1,
            };
            let mut changed = false;
            let mut restless = 0;
            for at in 0..members.len() {
                let state = members[if is_upward { at } else { members.len() - 1 - at }] as usize;
                let before = values[state].clone();
                changed |= self.improve(state, policy, values, &noise);
                let allowed = self.thresholds.get(state).map_or_else(
                    || before.size().times(&rounding),
                    |threshold| threshold.times(&eighth),
                );
                restless += usize::from(values[state].minus(&before).size() > allowed);
            }
            has_changed |= changed;
            // Values that are coming to rest are worth waiting for.
            let is_settling = restless < members.len() / 2 && restless < restless_before;
            calm = if changed { CALM_SWEEPS } else { calm.saturating_sub(1 + policy_sweeps) };
            restless_before = restless;
            if restless == 0 || (calm == 0 && !is_settling) {
                return (has_changed, restless == 0);
            }
            for _ in 0..policy_sweeps {
                for &state in members.iter().rev() {
                    values[state as usize] = self.worth(policy[state as usize] as usize, values);
                }
            }
        }
        (has_changed, false)
    }

    fn iterate(
        &self,
        members: &[u32],
        policy: &mut [u32],
        values: &mut [S],
        numbers: &mut [u32],
        may_guess: bool,
    ) -> Result<usize> {
        let states = || members.iter().map(|&state| state as usize);
        let mut sound = Vec::from_iter(states().map(|state| policy[state]));
        let has_choice = states().any(|state| self.problem.process.actions(state).len() > 1);
        // Only a solve shows that a policy finishes, where not all do. A bound needs no policy.
        if may_guess
            && has_choice
            && self.sweep(members, policy, values, SWEEP_NOISE * S::UNIT, 2 * CALM_SWEEPS).1
            && !(self.problem.has_loops && self.thresholds.is_empty())
        {
            return Ok(1);
        }
        let mut last: Option<Vec<S>> = None;
        for policies in 1.. {
            self.budget.check_time()?;
            let Some((found, sizes, slack)) = self.solve(members, policy, values, numbers)? else {
                // A guess, or rounding, has closed a trap.
                for (state, &action) in states().zip(&sound) {
                    policy[state] = action;
                }
                let Some(last) = &last else { continue };
                for (state, value) in states().zip(last) {
                    values[state] = value.clone();
                }
                return Ok(policies);
            };
            for (state, value) in states().zip(&found) {
                values[state] = value.clone();
            }
            let error = S::from_double(4.0 * slack.0);
            let has_gained = |last: &Vec<S>| {
                (0..members.len()).any(|at| found[at].minus(&last[at]) > sizes[at].times(&error))
            };
            sound = states().map(|state| policy[state]).collect();
            // The slack of an elimination is far above its error, and that of an iteration is not.
            let is_eliminated = slack.0 < ELIMINATION_ROUNDINGS * members.len() as f64 * S::UNIT;
            let noise = if is_eliminated { SOLVE_NOISE * S::UNIT } else { slack.0 };
            if !has_choice
                || !last.as_ref().is_none_or(has_gained)
                || !self.sweep(members, policy, values, noise, 1).0
            {
                return Ok(policies);
            }
            last = Some(found);
        }
        unreachable!("the values cannot grow for ever")
    }

    /// The values of the `members` under `policy`, as [`signed_totals`] gives them; `None` if it may not
    /// finish. `numbers` is scratch space.
    fn solve(
        &self,
        members: &[u32],
        policy: &[u32],
        values: &[S],
        numbers: &mut [u32],
    ) -> Result<Option<Signed<S>>> {
        let actions = Vec::from_iter(members.iter().map(|&state| policy[state as usize]));
        let Renumbered { states, rows } = Renumbered::new(&self.rows, members, &actions, numbers);
        let Qualitative { live, doomed, .. } = Qualitative::among(rows.graph(), |_| true);
        if !doomed.is_empty() {
            return Ok(None);
        }
        let rewards = actions.iter().map(|&action| &self.rewards[action as usize]);
        let stops = states[members.len()..].iter().map(|&state| &values[state as usize]);
        let costs = Vec::from_iter(rewards.chain(stops).cloned());
        let rows = self.rows.with_rows(&rows);
        signed_totals(&costs, &|sides| (self.evaluate)(&rows, &live, sides)).map(Some)
    }
}
