//! The best average for each turn, in end components: one round of policy iteration, and its proof.
//!
//! The policy has one closed class in each component, with an *anchor* in it. With `R` the total and
//! `T` the turns until the anchor, the policy's *gain* `g` is `R / T` for a round trip, and its *bias*
//! is `h = R - g T`. If `r[a] - (g + d) t[a] + (P[a] h) <= h[s]` for every action, then summing along
//! any walk shows that no policy gains more than `g + d`, whatever `h` is (Puterman 1994, 8.4.1).

use super::process::{Process, advantage, mean};
use super::search::signed_totals;
use crate::chain::Weighted;
use crate::error::{Error, Result};
use crate::graph::{EndComponents, NONE};
use crate::number::{Exact, Precise, Quantity, Real, Slack, check_range};
use crate::solver::Equations;

/// The roundings by which a bias is taken to be off while the search need not prove its switches.
const SEARCH_NOISE: f64 = 256.0;
/// The most sweeps that may raise the bias over the actions that take no time.
const MOST_LIFTS: usize = 10_000;

pub(crate) struct GainRound<'a> {
    pub process: &'a Process,
    pub components: &'a EndComponents,
    /// What each action earns, with the sign that is to be maximized, and the turns that it takes.
    pub amounts: &'a [Exact],
    pub turns: &'a [Exact],
    /// An action for each state of the components that have anchors, and none for the others.
    pub policy: &'a [u32],
    pub anchors: &'a [usize],
    pub may_search: bool,
    /// The widest that the bounds may be, relative to the gains and the losses together.
    pub tolerance: f64,
}

pub(crate) enum GainFinding {
    Better(Vec<u32>),
    /// The best gain of each anchor's component.
    Optimal(Vec<Quantity>),
}

/// A policy's figures. Those of a component are at its leader.
struct Evaluation<S> {
    gains: Vec<S>,
    /// The gains and the losses of a turn together.
    turnovers: Vec<S>,
    bias: Vec<S>,
    /// The sum of the sizes of the terms of each bias.
    sizes: Vec<S>,
    slack: Slack,
}

impl GainRound<'_> {
    /// `equations` are those of the policy, stopped at the anchors.
    pub fn find<S: Real>(&self, equations: &Equations<'_, S>) -> Result<GainFinding> {
        let rows = self.process.rows(&equations.rows);
        let amounts = Vec::from_iter(self.amounts.iter().map(S::from_exact));
        let turns = Vec::from_iter(self.turns.iter().map(S::from_exact));
        let round = Round { of: self, rows, amounts, turns };
        let found = round.evaluate(equations)?;
        let is_guessed = self.may_search && equations.solver.effort().iterated == 0;
        let noise = if is_guessed { SEARCH_NOISE * S::UNIT } else { 2.0 * found.slack.0.exp_m1() };
        let better = round.improve(&found, &S::from_double(noise));
        if better != self.policy {
            return Ok(GainFinding::Better(better));
        }
        round.bound(found).map(GainFinding::Optimal)
    }

    fn states(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.policy.len()).filter(|&state| self.policy[state] != NONE)
    }

    fn actions(&self, state: usize) -> impl Iterator<Item = usize> {
        self.process.actions(state).filter(|&action| self.components.stays[action])
    }
}

/// A round in one arithmetic.
struct Round<'a, S> {
    of: &'a GainRound<'a>,
    rows: Weighted<'a, S>,
    amounts: Vec<S>,
    turns: Vec<S>,
}

impl<S: Real> Round<'_, S> {
    fn evaluate(&self, equations: &Equations<'_, S>) -> Result<Evaluation<S>> {
        let GainRound { policy, anchors, .. } = *self.of;
        let mut costs = vec![S::zero(); policy.len()];
        let mut times = costs.clone();
        for state in self.of.states().filter(|&state| !equations.rows.graph.is_ending(state)) {
            costs[state] = self.amounts[policy[state] as usize].clone();
            times[state] = self.turns[policy[state] as usize].clone();
        }
        let solve = |sides: &mut [Vec<S>]| {
            sides
                .iter_mut()
                .try_fold(Slack::NONE, |slack, side| Ok(slack + equations.totals(side)?))
        };
        let (totals, sizes, slack) = signed_totals(&costs, &solve)?;
        let round_trip = Slack::roundings::<S>(6 * self.rows.graph.longest_row() + 24);
        let slack = slack + equations.totals(&mut times)? + round_trip;

        let mut gains = vec![S::zero(); policy.len()];
        let mut turnovers = gains.clone();
        for &anchor in anchors {
            let action = policy[anchor] as usize;
            let time = self.turns[action].plus(&mean(&self.rows, action, &times));
            if time.is_zero() {
                let cause = "a player can earn without end within one turn, so there is no average";
                return Err(Error::unsupported(cause));
            }
            let total = self.amounts[action].plus(&mean(&self.rows, action, &totals));
            let size = self.amounts[action].size().plus(&mean(&self.rows, action, &sizes));
            gains[self.of.components.leader(anchor)] = total.over(&time);
            turnovers[self.of.components.leader(anchor)] = size.over(&time);
        }
        let mut found = Evaluation { gains, turnovers, bias: totals, sizes, slack };
        for state in self.of.states() {
            let leader = self.of.components.leader(state);
            found.bias[state] = found.bias[state].minus(&found.gains[leader].times(&times[state]));
            found.sizes[state].add_product(&found.turnovers[leader], &times[state]);
        }
        check_range(&found.turnovers).and(check_range(&found.sizes))?;
        Ok(found)
    }

    /// `r - g t + P h - h` for an action, and a bound on its rounding.
    fn advantage(&self, state: usize, action: usize, found: &Evaluation<S>) -> (S, S) {
        let due = found.gains[self.of.components.leader(state)].times(&self.turns[action]);
        let net = self.amounts[action].minus(&due);
        let (gain, rounding) = advantage(&self.rows, state, action, &net, &found.bias);
        let cancelled = self.amounts[action].size().plus(&due.size());
        (gain, rounding.plus(&cancelled.times(&S::from_double(4.0 * S::UNIT))))
    }

    /// Switches wherever an action gains more than the share `noise` of the sizes can explain.
    fn improve(&self, found: &Evaluation<S>, noise: &S) -> Vec<u32> {
        let mut better = self.of.policy.to_vec();
        for state in self.of.states() {
            let turnover = &found.turnovers[self.of.components.leader(state)];
            let mut best = S::zero();
            for action in self.of.actions(state).filter(|&own| own as u32 != self.of.policy[state])
            {
                let (gain, rounding) = self.advantage(state, action, found);
                let size = || {
                    let onward = mean(&self.rows, action, &found.sizes);
                    found.sizes[state].plus(&onward).plus(&turnover.times(&self.turns[action]))
                };
                if gain > best && gain > rounding.plus(&size().times(noise)) {
                    better[state] = action as u32;
                    best = gain;
                }
            }
        }
        better
    }

    /// No `d` makes up for the rounding of an action that takes no time, so the bias is raised until
    /// none of those gains anything.
    fn lift(&self, found: &mut Evaluation<S>) -> Result<()> {
        let margin = S::from_double(4.0 * S::UNIT);
        for _ in 0..MOST_LIFTS {
            let mut is_settled = true;
            for state in self.of.states().rev() {
                for action in self.of.actions(state).filter(|&own| self.turns[own].is_zero()) {
                    let (gain, rounding) = self.advantage(state, action, found);
                    let excess = gain.plus(&rounding);
                    if excess > S::zero() {
                        let spare = rounding.plus(&found.sizes[state].times(&margin));
                        found.bias[state].add(&excess.plus(&spare));
                        is_settled = false;
                    }
                }
            }
            if is_settled {
                return Ok(());
            }
        }
        Err(unproven())
    }

    fn bound(&self, mut found: Evaluation<S>) -> Result<Vec<Quantity>> {
        self.lift(&mut found)?;
        // For each component: `d`, and whether any action earns at all.
        let mut excess = vec![S::zero(); found.gains.len()];
        let mut may_earn = vec![false; found.gains.len()];
        for state in self.of.states() {
            let leader = self.of.components.leader(state);
            for action in self.of.actions(state) {
                may_earn[leader] |= self.amounts[action] > S::zero();
                if !self.turns[action].is_zero() {
                    let (gain, rounding) = self.advantage(state, action, &found);
                    let own = gain.plus(&rounding).over(&self.turns[action]);
                    if own > excess[leader] {
                        excess[leader] = own;
                    }
                }
            }
        }
        let gain = |&anchor: &usize| {
            let leader = self.of.components.leader(anchor);
            let turnover = found.turnovers[leader].to_precise();
            if let Some(exact) = found.gains[leader].to_exact() {
                return Ok(Quantity::from_rational(exact));
            } else if turnover.is_zero() && !may_earn[leader] {
                return Ok(Quantity::certainly(false));
            }
            let own = turnover * Precise::from_f64(found.slack.0.exp_m1());
            let radius = own.max(excess[leader].to_precise()) * Precise::from_f64(1.01);
            if radius > turnover * Precise::from_f64(self.of.tolerance / 2.01) {
                return Err(unproven());
            }
            Ok(Quantity::around(found.gains[leader].to_precise(), radius))
        };
        self.of.anchors.iter().map(gain).collect()
    }
}

fn unproven() -> Error {
    Error::accuracy("the best long-run play cannot be told from others to the tolerance")
}
