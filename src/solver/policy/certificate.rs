//! The proof that no policy is much better than the one at hand.
//!
//! Let `x` be near that policy's values, and `g[a] = r[a] + (P[a] x) - x[s]` what action `a` of state `s`
//! gains over them. If `y[s] >= g[a] + (P[a] y)` for every action, no policy that finishes is worth more
//! than `x + y`. Such a `y` is the optimum of the same process with rewards a little above `g`: the
//! search finds it, and the inequalities are then checked with their rounding counted. With `|g|` for the
//! policy's own actions, they also show that it is worth at least `x - y`.

use std::sync::OnceLock;

use super::problem::Problem;
use super::process::{advantage, mean};
use super::search::{Evaluate, PolicyIteration, signed_totals};
use crate::chain::{Absorbing, Rounded, Weighted};
use crate::error::{Error, Result};
use crate::number::{Precise, Rational, Real, Slack};
use crate::parallel::{by_rows, tabulated};
use crate::solver::{Equations, Goal};

/// The policy is solved this much more narrowly than an answer, since its errors add up along a play.
const FINER: f64 = 1e-3;

/// Bounds on the optimum of every open state.
#[derive(Default)]
pub(crate) struct Optima {
    /// The values, and how far each optimum may be from its value. Where doubles found them, they are
    /// kept in those until more digits are needed.
    doubles: [Vec<f64>; 2],
    precise: OnceLock<[Vec<Precise>; 2]>,
    /// Empty unless they were found in fractions.
    pub exact: Vec<Rational>,
}

pub(crate) enum Finding {
    /// A policy that is proven to be better, and the policies that it took to find it.
    Better(Vec<u32>, usize),
    Optimal(Optima),
}

pub(crate) struct Certificate<'a> {
    pub problem: &'a Problem<'a>,
    pub policy: &'a [u32],
    /// The actions that may be optimal; empty for all.
    pub contenders: &'a [bool],
    /// Whether a better policy is improved further without proof.
    pub may_search: bool,
    /// The widest that the bounds may be, relative to the gains and the losses together. Without it no bounds
    /// are found, and only the policy is judged, with more digits than doubles have.
    pub tolerance: Option<f64>,
}

impl Certificate<'_> {
    /// `equations` are those of the policy. Fails with an error of accuracy if `S` can show neither.
    pub fn find<S: Real>(
        &self,
        equations: &Equations<'_, S>,
        evaluate: Evaluate<'_, S>,
    ) -> Result<Finding> {
        if S::HAS_DOUBLE_DIGITS && self.tolerance.is_none() {
            return Err(unproven());
        }
        let problem = self.problem;
        let process = &self.problem.process;
        let rows = process.rows(&equations.rows);
        let budget = &equations.goal.budget;
        let rewards = problem.rewards(&rows)?;
        let mut costs = problem.stops::<S>();
        problem.components.for_each_state(|state| {
            costs[state] = rewards[self.policy[state] as usize].clone();
        });
        let goal = Goal { aim: equations.goal.aim * FINER, ..equations.goal };
        let sharp = Equations { goal, ..*equations };
        let solve = |sides: &mut [Vec<S>]| {
            sides.iter_mut().try_fold(Slack::NONE, |slack, side| Ok(slack + sharp.totals(side)?))
        };
        let (values, sizes, slack) = signed_totals(&costs, &solve)?;
        let slack = slack + Slack::roundings::<S>(process.graph().longest_row() + 6);
        if self.tolerance.is_none() && S::UNIT > 0.0 && slack.0 > equations.goal.tolerance {
            return Err(unproven());
        }
        let error = S::from_double(1.01 * slack.0.exp_m1());

        // A switch needs a gain that the errors of the values cannot explain.
        let mut better = self.policy.to_vec();
        problem.components.for_each_state(|state| {
            let mut best = S::zero();
            let is_open = |&action: &usize| {
                action != self.policy[state] as usize && self.contenders.get(action) != Some(&false)
            };
            for action in process.actions(state).filter(is_open) {
                let (gain, rounding) = advantage(&rows, state, action, &rewards[action], &values);
                let size = || sizes[state].plus(&mean(&rows, action, &sizes));
                if gain > best && gain > rounding.plus(&size().times(&error)) {
                    (better[state], best) = (action as u32, gain);
                }
            }
        });
        let chances = &if S::UNIT > 0.0 { process.chances(&rows) } else { Vec::new() };
        let search = PolicyIteration {
            problem,
            rows,
            chances,
            rewards: &rewards,
            thresholds: &[],
            evaluate,
            budget,
        };
        if better != self.policy {
            let policies = if const { S::UNIT > 0.0 } && self.may_search {
                search.run(&mut better, &mut problem.stops(), false)?
            } else {
                1
            };
            return Ok(Finding::Better(better, policies));
        }

        self.bound(search, &values, &sizes, false).map(Finding::Optimal)
    }

    /// Bounds around `values`, which are near those of the policy, and in fractions are the optima. `sizes` are its
    /// gains and losses together, whatever their sign.
    pub fn bound<S: Real>(
        &self,
        search: PolicyIteration<'_, S>,
        values: &[S],
        sizes: &[S],
        may_guess: bool,
    ) -> Result<Optima> {
        let Some(tolerance) = self.tolerance else { return Ok(Optima::default()) };
        let radii = if const { S::UNIT > 0.0 } {
            self.excess(search, values, sizes, may_guess)?
        } else {
            vec![S::zero(); values.len()]
        };
        let widest = S::from_double(tolerance / 2.01);
        if radii.iter().zip(sizes).any(|(radius, size)| *radius > size.size().times(&widest)) {
            return Err(unproven());
        }
        let exact = values.iter().map_while(S::to_exact).collect();
        let both = [values, &radii];
        Ok(if const { S::IS_DOUBLE } {
            let doubles = both.map(|own| own.iter().map(S::to_double).collect());
            Optima { doubles, precise: OnceLock::new(), exact }
        } else {
            Optima { doubles: Default::default(), precise: both.map(in_precise).into(), exact }
        })
    }

    /// The vector `y`.
    fn excess<S: Real>(
        &self,
        search: PolicyIteration<'_, S>,
        values: &[S],
        sizes: &[S],
        may_guess: bool,
    ) -> Result<Vec<S>> {
        let process = &self.problem.process;
        let PolicyIteration { ref rows, rewards, .. } = search;
        let gain = |state: usize, action: usize| {
            let (gain, rounding) = advantage(rows, state, action, &rewards[action], values);
            rounding.plus(&if action == self.policy[state] as usize { gain.size() } else { gain })
        };
        // The search may leave half of what is added unclaimed, and the other half covers its rounding.
        let thresholds = tabulated(sizes.len(), |state| {
            if process.actions(state).is_empty() {
                return S::zero();
            }
            let own = gain(state, self.policy[state] as usize);
            sizes[state].size().times(&S::from_double(S::UNIT)).plus(&own)
        });
        let mut raised = Vec::with_capacity(rewards.len());
        for (state, threshold) in thresholds.iter().enumerate() {
            let added = threshold.plus(threshold);
            raised.extend(process.actions(state).map(|action| gain(state, action).plus(&added)));
        }
        let mut excess = vec![S::zero(); sizes.len()];
        let search = PolicyIteration { rewards: &raised, thresholds: &thresholds, ..search };
        search.run(&mut self.policy.to_vec(), &mut excess, may_guess)?;
        let holds = |state: usize| {
            process.actions(state).all(|action| {
                let (left, rounding) =
                    advantage(rows, state, action, &gain(state, action), &excess);
                left.plus(&rounding) <= S::zero()
            })
        };
        if by_rows(sizes.len(), rows.graph.targets.len(), holds).contains(&false) {
            Err(unproven())
        } else {
            Ok(excess)
        }
    }
}

fn unproven() -> Error {
    Error::accuracy("the best play cannot be told from others to the tolerance")
}

fn in_precise<S: Real>(values: &[S]) -> Vec<Precise> {
    values.iter().map(S::to_precise).collect()
}

impl Optima {
    /// The value of `state`, and how far its optimum may be from that.
    pub fn at(&self, state: usize) -> [Precise; 2] {
        match self.precise.get() {
            Some(both) => both.each_ref().map(|own| own[state]),
            None => self.doubles.each_ref().map(|own| Precise::from_f64(own[state])),
        }
    }

    /// How far an action of `state` is below its optimum, and the most that this can be off.
    pub fn shortfall(
        &self,
        rows: &Weighted<'_, Precise>,
        state: usize,
        action: usize,
        reward: &Precise,
    ) -> (Precise, Precise) {
        let [values, radii] =
            self.precise.get_or_init(|| self.doubles.each_ref().map(|own| in_precise(own)));
        let (gain, rounding) = advantage(rows, state, action, reward, values);
        let error = rounding + radii[state] + mean(rows, action, radii);
        (Precise::zero() - gain, error * Precise::from_f64(1.01))
    }

    /// Which actions of `problem` may be optimal. `chain` has its numbers.
    pub fn contenders(&self, problem: &Problem<'_>, chain: Absorbing<'_>) -> Result<Vec<bool>> {
        let numbers = Rounded::new(chain)?;
        let rows = problem.process.rows(&numbers.rows(chain));
        let rewards = problem.rewards(&rows)?;
        let mut contenders = Vec::with_capacity(rewards.len());
        for state in 0..problem.process.states() {
            for action in problem.process.actions(state) {
                let (gap, radius) = self.shortfall(&rows, state, action, &rewards[action]);
                contenders.push(gap <= radius);
            }
        }
        Ok(contenders)
    }
}
