//! The search for the best policy, one strongly connected component after another. It proves nothing.
//!
//! A single state takes one comparison. In a cycle, each policy is solved and then improved by a few
//! Gauss-Seidel sweeps, which carry news much further than one greedy step does. Sweeps also come first, and
//! where they settle by themselves, nothing is solved.

use super::problem::{Problem, check_sizes};
use super::process::Process;
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::Result;
use crate::graph::{Block, Components, NONE, Qualitative};
use crate::number::{Real, Slack};

/// The most sweeps between two solves. They stop sooner once a few in a row have changed no action.
const MOST_SWEEPS: usize = 40;
const CALM_SWEEPS: usize = 4;

/// Replaces each right side by its totals over the live states of these rows.
pub(crate) type Evaluate<'a, S> =
    &'a dyn Fn(&Weighted<'_, S>, &Components, &mut [Vec<S>]) -> Result<Slack>;

pub(crate) struct Search<'a, S> {
    pub problem: &'a Problem<'a>,
    /// Those of the actions.
    pub rows: Weighted<'a, S>,
    pub chances: &'a [S],
    pub rewards: &'a [S],
    /// For each state, a gain that is not worth a switch; or empty.
    pub leeway: &'a [S],
    pub evaluate: Evaluate<'a, S>,
    pub budget: &'a Budget,
}

/// Totals, the sums of the sizes of their terms, and the slack of those.
type Signed<S> = (Vec<S>, Vec<S>, Slack);

/// The totals of `costs` of either sign.
/// Gains and losses are totalled apart by `solve`, so that only the last step subtracts.
pub(super) fn signed_totals<S: Real>(
    costs: &[S],
    solve: impl FnOnce(&mut [Vec<S>]) -> Result<Slack>,
) -> Result<Signed<S>> {
    let is_gain = |cost: &S| *cost > S::zero();
    let has = |gains: &bool| costs.iter().any(|cost| !cost.is_zero() && is_gain(cost) == *gains);
    let signs = Vec::from_iter([true, false].into_iter().filter(has));
    let part = |&gains: &bool| {
        costs
            .iter()
            .map(|cost| if is_gain(cost) == gains { cost.size() } else { S::zero() })
            .collect()
    };
    let mut sides = Vec::from_iter(signs.iter().map(part));
    let slack = if sides.is_empty() { Slack::NONE } else { solve(&mut sides)? };
    let (mut values, mut sizes) = (vec![S::zero(); costs.len()], vec![S::zero(); costs.len()]);
    for (side, gains) in sides.iter().zip(signs) {
        for ((value, size), total) in values.iter_mut().zip(&mut sizes).zip(side) {
            *value = if gains { value.plus(total) } else { value.minus(total) };
            size.add(total);
        }
    }
    Ok((values, sizes, slack + Slack::roundings::<S>(2)))
}

impl<S: Real> Search<'_, S> {
    /// Improves a `policy` that finishes, and fills in the `values` of the open states. Gives the most
    /// policies that any component took. If it `may_guess`, it begins with sweeps from zero.
    pub fn run(&self, policy: &mut [u32], values: &mut [S], may_guess: bool) -> Result<usize> {
        let (mut policies, mut numbers, mut done) = (1, vec![NONE; policy.len()], 0);
        for block in self.problem.components.blocks() {
            match block {
                Block::Run(run) => run.rev().for_each(|state| {
                    self.improve(state, policy, values, &S::from_double(32.0 * S::UNIT));
                }),
                Block::Cycle(members) => {
                    self.budget.report(
                        "searching for the best play",
                        done as f64 / self.problem.components.cyclic_len() as f64,
                    );
                    policies = policies.max(self.iterate(
                        members,
                        policy,
                        values,
                        &mut numbers,
                        may_guess,
                    )?);
                    done += members.len();
                }
            }
        }
        check_sizes(values).map(|()| policies)
    }

    #[inline(always)]
    fn worth(&self, action: usize, values: &[S]) -> S {
        let entries = self
            .rows
            .graph
            .successors(action)
            .iter()
            .zip(&self.chances[self.rows.graph.span(action)]);
        entries.fold(self.rewards[action].clone(), |sum, (&target, chance)| {
            sum.plus(&chance.times(&values[target as usize]))
        })
    }

    /// Gives `state` its best action and that one's value, and tells whether it is a new one. The old one
    /// stays unless it is worse by more than the share `noise`.
    #[inline(always)]
    fn improve(&self, state: usize, policy: &mut [u32], values: &mut [S], noise: &S) -> bool {
        let (own, actions) = (policy[state] as usize, self.problem.process.actions(state));
        let mut value = self.worth(own, values);
        if actions.len() == 1 {
            values[state] = value;
            return false;
        }
        let mut to_beat = value
            .plus(&value.size().times(noise))
            .plus(self.leeway.get(state).unwrap_or(&S::zero()));
        for action in actions.filter(|&action| action != own) {
            let other = self.worth(action, values);
            if other > to_beat {
                (policy[state], to_beat, value) =
                    (action as u32, other.plus(&other.size().times(noise)), other);
            }
        }
        values[state] = value;
        policy[state] as usize != own
    }

    /// Sweeps down, and now and then up, until no action has changed in `calm` sweeps. Tells whether any did, and whether
    /// the values have settled.
    fn sweep(
        &self,
        members: &[u32],
        policy: &mut [u32],
        values: &mut [S],
        noise: f64,
        mut calm: usize,
    ) -> (bool, bool) {
        let (noise, rounding, mut has_changed) =
            (S::from_double(noise), S::from_double(8.0 * S::UNIT), false);
        let (eighth, mut restless_before) = (S::from_double(0.125), usize::MAX);
        for sweep in 0..MOST_SWEEPS {
            let (mut changed, mut restless) = (false, 0);
            for at in 0..members.len() {
                let state =
                    members[if sweep % 4 == 1 { at } else { members.len() - 1 - at }] as usize;
                let before = values[state].clone();
                changed |= self.improve(state, policy, values, &noise);
                let allowed = self
                    .leeway
                    .get(state)
                    .map_or_else(|| before.size().times(&rounding), |leeway| leeway.times(&eighth));
                restless += usize::from(values[state].minus(&before).size() > allowed);
            }
            has_changed |= changed;
            // Values that are coming to rest are worth waiting for.
            let is_settling = restless < members.len() / 2 && restless < restless_before;
            (calm, restless_before) =
                (if changed { CALM_SWEEPS } else { calm.saturating_sub(1) }, restless);
            if restless == 0 || (calm == 0 && !is_settling) {
                return (has_changed, restless == 0);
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
            && self.sweep(members, policy, values, 32.0 * S::UNIT, 2 * CALM_SWEEPS).1
            && !(self.problem.has_loops && self.leeway.is_empty())
        {
            return Ok(1);
        }
        let mut last: Option<Vec<S>> = None;
        for policies in 1.. {
            self.budget.check_time()?;
            let Some((found, sizes, slack)) = self.solve(members, policy, values, numbers)? else {
                // A guess, or rounding, has closed a trap.
                states().zip(&sound).for_each(|(state, &action)| policy[state] = action);
                let Some(last) = &last else { continue };
                states().zip(last).for_each(|(state, value)| values[state] = value.clone());
                return Ok(policies);
            };
            states().zip(&found).for_each(|(state, value)| values[state] = value.clone());
            let doubt = S::from_double(4.0 * slack.0);
            let has_gained = |last: &Vec<S>| {
                (0..members.len()).any(|at| found[at].minus(&last[at]) > sizes[at].times(&doubt))
            };
            sound = states().map(|state| policy[state]).collect();
            // The slack of an elimination is far above its error, and that of an iteration is not.
            let noise = if slack.0 < 1e4 * members.len() as f64 * S::UNIT {
                256.0 * S::UNIT
            } else {
                slack.0
            };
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
        // The members are numbered first, and then the states that they lead to.
        let (mut states, mut own, mut row) =
            (members.to_vec(), Process::with_capacity(0), Vec::new());
        (0..).zip(members).for_each(|(number, &state)| numbers[state as usize] = number);
        for &state in members {
            for (target, weight) in self.problem.process.entries(policy[state as usize] as usize) {
                if numbers[target as usize] == NONE {
                    numbers[target as usize] = states.len() as u32;
                    states.push(target);
                }
                row.push((numbers[target as usize], weight));
            }
            row.sort_unstable_by_key(|entry| entry.0);
            own.push(row.drain(..));
        }
        (members.len()..states.len()).for_each(|_| own.push(row.drain(..)));
        states.iter().for_each(|&state| numbers[state as usize] = NONE);
        let Qualitative { live, doomed, .. } = Qualitative::among(own.graph(), |_| true);
        if !doomed.is_empty() {
            return Ok(None);
        }
        let rewards = members.iter().map(|&state| &self.rewards[policy[state as usize] as usize]);
        let costs = Vec::from_iter(
            rewards
                .chain(states[members.len()..].iter().map(|&state| &values[state as usize]))
                .cloned(),
        );
        signed_totals(&costs, |sides| (self.evaluate)(&own.rows(&self.rows), &live, sides))
            .map(Some)
    }
}
