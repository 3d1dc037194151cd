//! The states whose optimum the graph leaves open.

use std::borrow::Cow;

use super::process::Process;
use crate::chain::{Absorbing, ActionAmounts, Chain, ValueId, Weighted};
use crate::error::Result;
use crate::graph::{Components, EndComponents, NONE, pairs, union};
use crate::number::{Exact, Real, require_safe};

/// What to maximize.
pub(crate) struct Maximand {
    pub payoff: Payoff,
    /// Whether its negative is meant.
    pub is_negated: bool,
}

pub(crate) enum Payoff {
    /// The chance to reach one of these endings, over all policies.
    Chance(Vec<bool>),
    /// The total of these amounts, one for each action, over the policies that finish for certain.
    Total(Box<ActionAmounts>),
}

impl Payoff {
    pub fn total(amounts: Vec<Exact>) -> Self {
        Self::Total(Box::new(amounts.into()))
    }
}

impl Maximand {
    pub fn signed<S: Real>(&self, value: S) -> S {
        if self.is_negated { S::zero().minus(&value) } else { value }
    }

    /// What each action earns, with the sign that is to be maximized.
    pub fn signed_amounts(&self) -> Vec<Exact> {
        let Payoff::Total(amounts) = &self.payoff else { return Vec::new() };
        let all = (0..amounts.ids.len()).map(|action| amounts.get(action));
        all.map(|amount| if self.is_negated { amount.negated() } else { amount }).collect()
    }

    #[inline]
    pub fn amount(&self, action: usize) -> Exact {
        match &self.payoff {
            Payoff::Total(amounts) if action < amounts.ids.len() => amounts.get(action),
            _ => Exact::ZERO,
        }
    }
}

/// What the graph says of a state's optimum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    Open,
    Zero,
    /// The chance is 1.
    One,
    /// No policy finishes for certain.
    Endless,
    /// A loop improves the total without end.
    Unbounded,
}

/// A process in which a policy that may not finish has a value of minus infinity. No action leads
/// back to its own state: such a loop is counted in its reward.
///
/// An end component that costs nothing is collapsed: its leader has all actions that leave it, and
/// each other member one that goes to the leader.
pub(crate) struct Problem<'a> {
    pub process: Cow<'a, Process>,
    pub maximand: &'a Maximand,
    pub verdicts: &'a [Verdict],
    /// See [`Self::origin`]. It is empty if the process is the whole.
    pub(super) origins: Vec<u32>,
    /// Pairs of an action and the weight of its loop.
    pub(super) loops: Vec<(usize, ValueId)>,
    pub components: Components,
    /// About the share of its transitions that lead to a later state.
    pub(super) forward_share: f64,
    /// Whether some policy may fail to finish.
    pub(super) has_loops: bool,
}

impl<'a> Problem<'a> {
    pub(super) fn new(
        whole: &'a Process,
        maximand: &'a Maximand,
        verdicts: &'a [Verdict],
        allowed: impl Fn(usize) -> bool,
        collapsed: &EndComponents,
    ) -> Self {
        let of = |process: Cow<'a, Process>, origins, loops| {
            let (components, forward_share) = components_of(&process);
            Self {
                process,
                maximand,
                verdicts,
                origins,
                loops,
                components,
                forward_share,
                has_loops: true,
            }
        };
        let is_kept = |state: usize, action: usize| {
            let has_loop = whole.graph().successors(action).contains(&(state as u32));
            verdicts[state] == Verdict::Open && allowed(action) && !has_loop
        };
        if collapsed.is_empty()
            && (0..whole.states()).all(|state| whole.actions(state).all(|own| is_kept(state, own)))
        {
            return of(Cow::Borrowed(whole), Vec::new(), Vec::new());
        }
        let mut process = Process::with_capacity(whole.graph().targets.len());
        let mut origins = Vec::new();
        let mut loops = Vec::new();
        for (state, &verdict) in verdicts.iter().enumerate() {
            let leader = collapsed.leader(state) as u32;
            if verdict == Verdict::Open && leader as usize != state {
                process.matrix.push_row([(leader, ValueId::ONE)]);
                origins.push(NONE);
            } else if verdict == Verdict::Open {
                let actions = collapsed.members(state).flat_map(|member| whole.actions(member));
                let leaves = |action: usize| collapsed.stays.get(action) != Some(&true);
                for action in actions.filter(|&action| allowed(action) && leaves(action)) {
                    if whole.graph().successors(action) == [leader] {
                        continue;
                    }
                    for (target, weight) in pairs(whole.matrix.slices(action)) {
                        if target == leader {
                            loops.push((origins.len(), weight));
                        } else {
                            process.matrix.push(target, weight);
                        }
                    }
                    process.matrix.end_row();
                    origins.push(action as u32);
                }
            }
            process.end_state();
        }
        of(Cow::Owned(process), origins, loops)
    }

    /// The action of the whole process that this one is; none for one that goes to a leader.
    #[inline]
    pub fn origin(&self, action: usize) -> u32 {
        self.origins.get(action).copied().unwrap_or(action as u32)
    }

    /// The part that decides between ties, with the action here that each of its own is. It has the
    /// `contenders` of each state that has several, and of all that those lead to. A copy of the action
    /// that `policy` takes is no contender.
    pub fn among_ties(&self, contenders: &[bool], policy: &[u32]) -> (Self, Vec<u32>) {
        let whole = &self.process;
        let loop_weight = |action: usize| {
            let at = self.loops.binary_search_by_key(&action, |entry| entry.0);
            at.ok().map(|at| self.loops[at].1)
        };
        let content = |action: usize| {
            let amount = self.maximand.amount(self.origin(action) as usize);
            (whole.matrix.slices(action), loop_weight(action), amount)
        };
        let kept = |state: usize| {
            let own = policy[state] as usize;
            whole.actions(state).filter(move |&action| {
                action == own || (contenders[action] && content(action) != content(own))
            })
        };
        let mut is_needed = Vec::from_iter((0..policy.len()).map(|state| kept(state).count() > 1));
        let mut due = Vec::from_iter((0..policy.len()).filter(|&state| is_needed[state]));
        while let Some(state) = due.pop() {
            for &next in kept(state).flat_map(|action| whole.graph().successors(action)) {
                if !std::mem::replace(&mut is_needed[next as usize], true) {
                    due.push(next as usize);
                }
            }
        }
        let mut process = Process::with_capacity(0);
        let mut actions = Vec::new();
        let mut loops = Vec::new();
        for (state, &is_needed) in is_needed.iter().enumerate() {
            for action in kept(state).filter(|_| is_needed) {
                loops.extend(loop_weight(action).map(|weight| (actions.len(), weight)));
                process.push_action(pairs(whole.matrix.slices(action)));
                actions.push(action as u32);
            }
            process.end_state();
        }
        let origins = actions.iter().map(|&action| self.origin(action as usize)).collect();
        let (components, forward_share) = components_of(&process);
        let process = Cow::Owned(process);
        (Self { process, origins, loops, components, forward_share, ..*self }, actions)
    }

    /// What each action earns until it leaves its state. `rows` are those of the actions.
    pub fn rewards<S: Real>(&self, rows: &Weighted<'_, S>) -> Result<Vec<S>> {
        let reward = |action| {
            self.maximand.signed(S::from_exact(&self.maximand.amount(self.origin(action) as usize)))
        };
        let mut rewards = Vec::from_iter((0..rows.graph.len()).map(reward));
        for &(action, weight) in &self.loops {
            rewards[action] = rewards[action]
                .times(&S::one().plus(&rows.value(weight).over(&rows.total(action))));
        }
        check_sizes(&rewards).map(|()| rewards)
    }

    /// The value of each state that is not open, and zero for the others.
    pub fn stops<S: Real>(&self) -> Vec<S> {
        let one = self.maximand.signed(S::one());
        let value = |&verdict| if verdict == Verdict::One { one.clone() } else { S::zero() };
        self.verdicts.iter().map(value).collect()
    }

    /// The chain of the actions that `policy` takes. Its numbers are those of `whole`.
    pub fn chain(&self, whole: Absorbing<'_>, policy: &[u32]) -> Chain {
        let action = |(state, &action): (usize, &u32)| {
            if self.process.actions(state).is_empty() { NONE } else { action }
        };
        self.process.chain(whole, &Vec::from_iter(policy.iter().enumerate().map(action)))
    }
}

/// The components, and [`Problem::forward_share`].
fn components_of(process: &Process) -> (Components, f64) {
    let union = union(&process.firsts, process.graph(), |_| true);
    (Components::of(union.graph(), |_| true), union.graph().share(|from, to| to > from))
}

/// Fails if any of these numbers of either sign is outside the safe range.
pub(super) fn check_sizes<S: Real>(values: &[S]) -> Result<()> {
    require_safe(values.iter().fold(true, |safe, value| safe & value.size().in_range()))
}
