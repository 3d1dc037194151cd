//! The best average for each turn in each end component, by policy iteration (Howard 1960).

use crate::chain::Absorbing;
use crate::engine::ask::Question;
use crate::engine::instance::{Instance, Memo};
use crate::engine::options::Options;
use crate::error::Result;
use crate::graph::{ActionGraph, Components, EndComponents, NONE, Qualitative};
use crate::number::{Exact, Quantity, Real};
use crate::solver::{Equations, GainFinding, GainRound, Process};

/// After so many rounds, only proven improvements are made, which must come to an end.
const SEARCHING_ROUNDS: usize = 200;

/// The end components of a process, in which a player may stay for ever.
pub(super) struct Staying<'a> {
    /// It has the numbers of the process.
    pub numbers: Absorbing<'a>,
    pub process: &'a Process,
    pub graph: &'a ActionGraph<'a>,
    pub components: &'a EndComponents,
    /// What each action earns, with the sign that is to be maximized, and the turns that it takes.
    pub amounts: &'a [Exact],
    pub turns: &'a [Exact],
}

pub(super) struct Gains {
    /// The leader and the best gain of each component in which time can pass.
    pub by_leader: Vec<(usize, Quantity)>,
    /// For each state of those, an action that attains it.
    pub policy: Vec<u32>,
    pub rounds: usize,
}

impl Staying<'_> {
    pub fn gains(&self, options: &Options) -> Result<Gains> {
        let mut policy = self.greedy();
        let mut before = vec![NONE; policy.len()];
        for rounds in 1.. {
            let anchors = self.make_unichain(&mut policy, &before);
            let mut stopped = policy.clone();
            for &anchor in &anchors {
                stopped[anchor] = NONE;
            }
            let chain = self.process.chain(self.numbers, &stopped);
            let live = Components::of(chain.absorbing().graph(), |_| true);
            let round = GainRound {
                process: self.process,
                components: self.components,
                amounts: self.amounts,
                turns: self.turns,
                policy: &policy,
                anchors: &anchors,
                may_search: rounds < SEARCHING_ROUNDS,
                tolerance: options.tolerance,
            };
            let memo = Memo::default();
            match Instance::new(chain.absorbing(), 0.0, &memo).ask(&live, &round, options)?.answer {
                GainFinding::Better(better) => before = std::mem::replace(&mut policy, better),
                GainFinding::Optimal(gains) => {
                    let leaders = anchors.iter().map(|&anchor| self.components.leader(anchor));
                    return Ok(Gains { by_leader: leaders.zip(gains).collect(), policy, rounds });
                }
            }
        }
        unreachable!("there are only so many policies")
    }

    /// Each state takes the action that earns most for its turns, or else heads for a state that has one.
    fn greedy(&self) -> Vec<u32> {
        let stays = |action: usize| self.components.stays[action];
        let rate = |action: usize| self.amounts[action].to_f64() / self.turns[action].to_f64();
        let best = |state| {
            let timed =
                self.process.actions(state).filter(|&own| stays(own) && !self.turns[own].is_zero());
            timed.max_by(|&a, &b| rate(a).total_cmp(&rate(b))).map_or(NONE, |action| action as u32)
        };
        let mut policy = Vec::from_iter((0..self.process.states()).map(best));
        let mut has_action = Vec::from_iter(policy.iter().map(|&action| action != NONE));
        self.graph.attract(&mut has_action, stays, &mut policy);
        policy
    }

    /// Leaves each component one closed class, and gives an anchor in each. A class that has come
    /// about by a switch from the policy `before` gains more than the old one.
    fn make_unichain(&self, policy: &mut [u32], before: &[u32]) -> Vec<usize> {
        let rows = self.process.rows_of(policy);
        let mut arrivals = vec![0_u32; policy.len()];
        for &target in rows.graph().targets {
            arrivals[target as usize] += 1;
        }
        let closed = Qualitative::among(rows.graph(), |_| true).bottom;
        // For each leader, the anchor of the chosen class. One with many ways in is visited often.
        let mut chosen = vec![None; policy.len()];
        closed.for_each(|members| {
            let states = || members.iter().map(|&state| state as usize);
            let own = &mut chosen[self.components.leader(members[0] as usize)];
            if own.is_none() || states().any(|state| policy[state] != before[state]) {
                *own = states().max_by_key(|&state| arrivals[state]);
            }
        });
        let anchors = Vec::from_iter(chosen.into_iter().flatten());
        let mut reached = vec![false; policy.len()];
        for &anchor in &anchors {
            reached[anchor] = true;
        }
        let kept = policy.to_vec();
        self.graph.attract(&mut reached, |own| kept[self.graph.owner(own)] == own as u32, policy);
        self.graph.attract(&mut reached, |own| self.components.stays[own], policy);
        anchors
    }
}

impl Question for GainRound<'_> {
    type Answer = GainFinding;

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<GainFinding> {
        self.find(equations)
    }
}
