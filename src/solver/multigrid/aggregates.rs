//! Which states become one state of a coarser chain.

use super::walk::Walk;
use crate::graph::{NONE, SparseRows};
use crate::parallel::map_pieces;

/// A partner's link must have this share of the strength of the state's strongest.
const STRONG: f64 = 0.25;
/// A later link wins only if it is this much stronger, so that a regular mesh gets regular aggregates.
const TIE: f64 = 1.5;

pub(super) struct Aggregates {
    pub of_states: Vec<u32>,
    pub count: usize,
}

impl Aggregates {
    /// Pairs each state with its most strongly linked free neighbour. A state that finds none joins
    /// that neighbour's pair. If links count `both_ways`, the flow that returns adds to their strength.
    pub fn pairs(walk: Walk<'_>, both_ways: bool) -> Self {
        let len = walk.block_len();
        let mut leaders = vec![NONE; walk.graph.len()];
        map_pieces(leaders.chunks_mut(len).zip((0..).step_by(len)), |(leaders, first)| {
            let mut is_paired = vec![false; leaders.len()];
            for own in 0..leaders.len() {
                if leaders[own] != NONE {
                    continue;
                }
                // The strength of a link, and its target in this block.
                let mut strongest = (0.0, usize::MAX);
                let mut free = strongest;
                for (target, chance) in walk.row(first + own) {
                    let back = if both_ways { walk.returning(first + own, target) } else { 0.0 };
                    // The flow along the link, as a share of the weight of each end.
                    let strength =
                        (chance + back) * (1.0 + walk.weights[first + own] / walk.weights[target]);
                    let target = target.wrapping_sub(first);
                    if strength > strongest.0 {
                        strongest = (strength, target);
                    }
                    if strength > TIE * free.0 && leaders.get(target) == Some(&NONE) {
                        free = (strength, target);
                    }
                }
                if free.0 > STRONG * strongest.0 {
                    for state in [own, free.1] {
                        leaders[state] = (first + own) as u32;
                        is_paired[state] = true;
                    }
                } else if is_paired.get(strongest.1) == Some(&true) {
                    leaders[own] = leaders[strongest.1];
                }
            }
            for (state, leader) in (first as u32..).zip(leaders).filter(|own| *own.1 == NONE) {
                *leader = state;
            }
        });
        Self::from_leaders(leaders)
    }

    /// The connected parts, if each link is cut that is below the share `weak` of its row's likeliest.
    pub fn parts(walk: Walk<'_>, weak: f64) -> Self {
        // A parent is never a later state.
        let mut parents = Vec::from_iter(0..walk.graph.len() as u32);
        let root = |parents: &mut [u32], mut state: usize| {
            while parents[state] as usize != state {
                parents[state] = parents[parents[state] as usize];
                state = parents[state] as usize;
            }
            state
        };
        for state in 0..parents.len() {
            let least = weak * walk.row(state).fold(0.0, |most: f64, entry| most.max(entry.1));
            let mut own = root(&mut parents, state);
            for (target, _) in walk.row(state).filter(|entry| entry.1 >= least) {
                let other = root(&mut parents, target);
                parents[own.max(other)] = own.min(other) as u32;
                own = own.min(other);
            }
        }
        for state in 0..parents.len() {
            parents[state] = parents[parents[state] as usize];
        }
        Self::from_leaders(parents)
    }

    /// Each aggregate is given by one of its members. They are numbered in the order of their states.
    pub fn from_leaders(mut leaders: Vec<u32>) -> Self {
        let mut numbers = vec![NONE; leaders.len()];
        let mut count = 0;
        for leader in &mut leaders {
            let number = &mut numbers[*leader as usize];
            let is_new = *number == NONE;
            *number = count.min(*number);
            count += u32::from(is_new);
            *leader = *number;
        }
        Self { of_states: leaders, count: count as usize }
    }

    /// The aggregates that `next` makes of these.
    pub fn then(mut self, next: &Self) -> Self {
        for aggregate in &mut self.of_states {
            *aggregate = next.of_states[*aggregate as usize];
        }
        Self { count: next.count, ..self }
    }

    /// A row for each aggregate, with its states.
    pub fn members(&self) -> SparseRows {
        let states = 0..self.of_states.len() as u32;
        SparseRows::grouped(states, self.count, |state| self.of_states[state as usize] as usize)
    }
}
