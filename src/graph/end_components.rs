//! Maximal end components (de Alfaro 1997): the sets of states in which a player can stay for ever,
//! and get from each to each.
//!
//! Actions that leave their strongly connected component are dropped until none does. Between two
//! such passes, short searches split off what has just come loose, so that a long row of small
//! components does not take a pass each.

use super::actions::{ActionGraph, NONE, Unavoidable, union};
use super::components::{Block, Components};
use crate::budget::Budget;
use crate::error::Result;

#[derive(Default)]
pub(crate) struct EndComponents {
    /// Whether each action belongs to a component, and so stays in it. By default it is empty.
    pub stays: Vec<bool>,
    /// For each state, the first and the next of its component. Both are empty if there is no component.
    leaders: Vec<u32>,
    next: Vec<u32>,
}

impl EndComponents {
    /// The end components that the `allowed` actions make.
    pub fn new(
        graph: &ActionGraph<'_>,
        allowed: impl Fn(usize) -> bool,
        budget: &Budget,
    ) -> Result<Self> {
        let states = graph.states();
        let stays = Vec::from_iter((0..graph.rows.len()).map(allowed));
        let mut due = Vec::from_iter(
            (0..states).filter(|&state| !graph.actions(state).any(|action| stays[action])),
        );
        let mut own = Self { stays, leaders: Vec::new(), next: Vec::new() };
        if own.is_empty() {
            return Ok(own);
        }
        let mut reach = 0_usize;
        loop {
            budget.check_time()?;
            own.split_off(graph, &mut due, reach);
            own.group(graph);
            for action in 0..graph.rows.len() {
                let leaves =
                    |&target: &u32| own.leader(target as usize) != own.leader(graph.owner(action));
                if own.stays[action] && graph.rows.successors(action).iter().any(leaves) {
                    own.stays[action] = false;
                    due.push(graph.owner(action));
                }
            }
            if due.is_empty() {
                return Ok(own);
            }
            reach = reach.max(2).saturating_mul(4);
        }
    }

    pub fn is_empty(&self) -> bool {
        !self.stays.contains(&true)
    }

    /// The first state of the component of `state`, or the state itself if it is in none.
    #[inline]
    pub fn leader(&self, state: usize) -> usize {
        self.leaders.get(state).map_or(state, |&leader| leader as usize)
    }

    /// The states of the component that `leader` leads, or the state alone.
    pub fn members(&self, leader: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(leader), |&member| self.after(member))
    }

    fn after(&self, member: usize) -> Option<usize> {
        self.next.get(member).filter(|&&next| next != NONE).map(|&next| next as usize)
    }

    /// Takes the strongly connected components of the actions that are left.
    fn group(&mut self, graph: &ActionGraph<'_>) {
        let states = if self.is_empty() { 0 } else { graph.states() };
        self.leaders = (0..states as u32).collect();
        self.next = vec![NONE; states];
        if states == 0 {
            return;
        }
        let union = union(graph.firsts, graph.rows, |action| self.stays[action]);
        for block in Components::of(union.graph(), |_| true).blocks() {
            let Block::Cycle(members) = block else { continue };
            for pair in members.windows(2) {
                (self.next[pair[0] as usize], self.leaders[pair[1] as usize]) =
                    (pair[1], members[0]);
            }
        }
    }

    /// Where all that a `due` state leads to has at most `reach` transitions, nothing returns from there:
    /// drops the actions that enter it.
    fn split_off(&mut self, graph: &ActionGraph<'_>, due: &mut Vec<usize>, reach: usize) {
        let mut is_closed = vec![false; graph.states()];
        let mut set = Vec::new();
        // Searches that fail may cost as much as one pass.
        let mut allowance = graph.rows.targets.len();
        'search: while let Some(state) = due.pop() {
            if std::mem::replace(&mut is_closed[state], true) {
                continue;
            }
            set.clear();
            set.push(state);
            let mut done = 0;
            let mut work = 0;
            while let Some(&member) = set.get(done) {
                done += 1;
                for action in graph.actions(member).filter(|&action| self.stays[action]) {
                    work += graph.rows.successors(action).len();
                    if work > reach.min(allowance) {
                        allowance = allowance.saturating_sub(work);
                        for &member in &set {
                            is_closed[member] = false;
                        }
                        continue 'search;
                    }
                    for &target in graph.rows.successors(action) {
                        if !std::mem::replace(&mut is_closed[target as usize], true) {
                            set.push(target as usize);
                        }
                    }
                }
            }
            for action in set.iter().flat_map(|&member| graph.entering(member)) {
                if !is_closed[graph.owner(action)] && std::mem::take(&mut self.stays[action]) {
                    due.push(graph.owner(action));
                }
            }
        }
    }

    /// From where no policy over the `allowed` actions, whose components these are, reaches one of the
    /// `goals` for certain. The goals are endings.
    pub fn risk(
        &self,
        graph: &ActionGraph<'_>,
        allowed: impl Fn(usize) -> bool,
        goals: &[bool],
    ) -> Unavoidable {
        let leaves = |action: usize| allowed(action) && !self.stays[action];
        let leader = |state: usize| self.leader(state);
        let mut has_way_out = goals.to_vec();
        for action in (0..graph.rows.len()).filter(|&action| leaves(action)) {
            has_way_out[leader(graph.owner(action))] = true;
        }
        let traps = (0..graph.states()).map(|state| !has_way_out[leader(state)]).collect();
        graph.spread(traps, leaves, leader, |member| self.after(member))
    }
}
