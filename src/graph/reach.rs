//! The states that one state leads to.

use std::ops::Range;

use super::adjacency::{BATCH, Graph};

/// A breadth-first search.
pub(super) struct Breadth<'a> {
    graph: Graph<'a>,
    /// Whether each state has been met, or is barred.
    is_seen: Vec<bool>,
    /// The states that have been met.
    pub order: Vec<u32>,
}

impl<'a> Breadth<'a> {
    pub fn new(graph: Graph<'a>, root: usize, mut is_barred: Vec<bool>) -> Self {
        is_barred[root] = true;
        Self { graph, is_seen: is_barred, order: vec![root as u32] }
    }

    /// Meets the successors of a batch of the states at these `positions` of the order, and takes it off them.
    pub fn advance(&mut self, positions: &mut Range<usize>) {
        let Self { graph, is_seen, order } = self;
        let batch = positions.start..positions.end.min(positions.start + BATCH);
        positions.start = batch.end;
        let mut len = order.len();
        let most = graph.fetch(&order[batch.clone()]).min(is_seen.len());
        order.resize(len + most + 1, 0);
        for at in batch {
            // Whether a state is new cannot be predicted, so no branch depends on it.
            for &target in graph.successors(order[at] as usize) {
                order[len] = target;
                len += usize::from(!std::mem::replace(&mut is_seen[target as usize], true));
            }
        }
        order.truncate(len);
    }

    fn finished(mut self) -> Self {
        let mut waiting = 0..1;
        while !waiting.is_empty() {
            self.advance(&mut waiting);
            waiting.end = self.order.len();
        }
        self
    }
}

/// Which states can be reached from `start`.
pub(crate) fn reachable(graph: Graph<'_>, start: usize) -> Vec<bool> {
    let neighbours = graph.successors(start).iter().filter(|&&to| to as usize != start);
    if neighbours.count() + 1 == graph.len() {
        vec![true; graph.len()]
    } else if graph.is_shuffled() {
        Breadth::new(graph, start, vec![false; graph.len()]).finished().is_seen
    } else {
        by_sweep(graph, start, |_| true)
    }
}

/// The states that can be reached from `start` through those `inside`, each near or after its neighbours.
pub(super) fn reached(graph: Graph<'_>, start: usize, inside: impl Fn(usize) -> bool) -> Vec<u32> {
    let states = 0..graph.len();
    if graph.is_shuffled() {
        return Breadth::new(graph, start, states.map(|state| !inside(state)).collect())
            .finished()
            .order;
    }
    let marks = by_sweep(graph, start, &inside);
    states.filter(|&state| marks[state] && inside(state)).map(|state| state as u32).collect()
}

/// Goes through the rows towards the farther end, and keeps a stack only for states that it finds behind
/// the sweep. Only states `inside` lead on.
fn by_sweep(graph: Graph<'_>, start: usize, inside: impl Fn(usize) -> bool) -> Vec<bool> {
    if start < graph.len() / 2 {
        sweep(graph, start, start..graph.len(), usize::lt, inside)
    } else {
        sweep(graph, start, (0..=start).rev(), usize::gt, inside)
    }
}

#[inline(always)]
fn sweep(
    graph: Graph<'_>,
    start: usize,
    states: impl Iterator<Item = usize>,
    is_behind: impl Fn(&usize, &usize) -> bool,
    inside: impl Fn(usize) -> bool,
) -> Vec<bool> {
    let mut reached = vec![false; graph.len()];
    reached[start] = true;
    let mut behind = Vec::new();
    for sweep in states {
        let mut next = reached[sweep].then_some(sweep);
        while let Some(state) = next {
            for &target in if inside(state) { graph.successors(state) } else { &[] } {
                let target = target as usize;
                if is_behind(&target, &sweep) && !reached[target] {
                    behind.push(target);
                }
                reached[target] = true;
            }
            next = behind.pop();
        }
    }
    reached
}
