//! Strongly connected components, in the order of back-substitution.
//!
//! A scan of each row's first entry cuts the states into intervals that no backward transition
//! leaves. A forward board is all intervals of one state and needs nothing more; longer intervals
//! are searched, unless the whole chain counts down.

mod blocks;
mod giant;
mod search;

use giant::Side;
use search::Tarjan;

use super::adjacency::Graph;
pub(crate) use blocks::{Block, Components, Run};

impl Components {
    /// The components among the states that are `included` and are not endings.
    pub fn of(graph: Graph<'_>, included: impl Fn(usize) -> bool) -> Self {
        Self::rooted(graph, &Vec::from_iter((0..graph.len()).map(included)), None)
    }

    /// Like [`Self::of`], where every included state can be reached from `root`, if there is one.
    pub(super) fn rooted(graph: Graph<'_>, included: &[bool], root: Option<usize>) -> Self {
        let inside = |state: usize| !graph.is_ending(state) && included[state];
        if let Some(components) = Self::counting_down(graph, inside) {
            return components;
        }
        let mut components = Self::default();
        let mut search = Tarjan::default();
        // No state in `state..end` leads below `lowest`.
        let mut end = graph.len();
        let mut lowest = graph.len();
        // Every state in `state..ladder_top` is counted, and each leads to the next.
        let mut ladder_top = graph.len();
        for state in (0..graph.len()).rev() {
            lowest = lowest.min(state);
            let successors = graph.successors(state);
            let counted = !successors.is_empty() && included[state];
            if counted && successors[0] as usize <= state {
                components.has_peak |= successors[successors.len() - 1] as usize <= state;
                components.has_sink |= successors == [state as u32];
                let mut below = successors
                    .iter()
                    .map(|&target| target as usize)
                    .take_while(|&target| target < lowest);
                lowest = below.find(|&target| inside(target)).unwrap_or(lowest);
            }
            // Where each state leads to the next, backward transitions make the interval one cycle.
            if !counted {
                ladder_top = state;
            } else if state + 1 == end || !graph.leads(state, state + 1) {
                ladder_top = state + 1;
            }
            if lowest == state {
                if end - state > 1 && ladder_top == end {
                    components.push_cycle(state as u32..end as u32);
                } else if end - state > 1 {
                    let sides = giant::sides(graph, root, state..end, &inside);
                    let side = |own: usize| sides.as_ref().map_or(Side::Apart, |sides| sides[own]);
                    if sides.is_some() {
                        let is_after = |own| side(own) == Side::After;
                        search.split(graph, state..end, &is_after, &mut components);
                        let members = (state..end).filter(|&own| side(own) == Side::Within);
                        components.members.reserve(end - state);
                        components.push_cycle(members.map(|member| member as u32));
                    }
                    let is_apart = |own| side(own) == Side::Apart && inside(own);
                    search.split(graph, state..end, &is_apart, &mut components);
                } else if counted {
                    components.push_single(state as u32);
                }
                end = state;
            }
        }
        components
    }

    /// The components, if no state that is `inside` leads to a later one.
    fn counting_down(graph: Graph<'_>, inside: impl Fn(usize) -> bool) -> Option<Self> {
        let mut components = Self::default();
        for state in (0..graph.len()).filter(|&state| inside(state)) {
            let targets = graph.successors(state).iter().map(|&target| target as usize);
            if targets.rev().take_while(|&target| target > state).any(&inside) {
                return None;
            }
            components.has_sink |= graph.successors(state) == [state as u32];
            components.push_single(state as u32);
        }
        Some(components)
    }
}
