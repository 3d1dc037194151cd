//! Splitting an interval of states into its components by Tarjan's algorithm, in Pearce's one-array
//! form with an explicit stack.

use std::ops::Range;

use super::blocks::Components;
use crate::graph::adjacency::Graph;

/// The scratch space of Tarjan's search, reused from one interval to the next.
#[derive(Default)]
pub(super) struct Tarjan {
    /// 0 before a state is seen, then the least rank that it reaches, then its component's label.
    /// Labels count down from the top, so they exceed every rank.
    ranks: Vec<u32>,
    path: Vec<Frame>,
    /// Finished states that wait for the root of their component.
    waiting: Vec<u32>,
}

struct Frame {
    state: u32,
    own_rank: u32,
    successors_seen: u32,
}

impl Tarjan {
    #[inline(never)]
    pub fn split(
        &mut self,
        graph: Graph<'_>,
        interval: Range<usize>,
        inside: &impl Fn(usize) -> bool,
        components: &mut Components,
    ) {
        if !interval.clone().any(inside) {
            return;
        }
        let Self { ranks, path, waiting } = self;
        path.reserve(interval.len());
        ranks.clear();
        ranks.extend(interval.clone().map(|state| if inside(state) { 0 } else { u32::MAX }));
        let first = interval.start;
        let mut rank = 0;
        let mut label = u32::MAX;
        for root in interval.rev() {
            if ranks[root - first] != 0 {
                continue;
            }
            let enter = |state: usize, ranks: &mut [u32], rank: &mut u32| {
                *rank += 1;
                ranks[state - first] = *rank;
                Frame { state: state as u32, own_rank: *rank, successors_seen: 0 }
            };
            let mut frame = enter(root, ranks, &mut rank);
            'descend: loop {
                let state = frame.state as usize;
                let mut least = ranks[state - first];
                let seen = frame.successors_seen as usize;
                for (index, &target) in graph.successors(state).iter().enumerate().skip(seen) {
                    match ranks.get((target as usize).wrapping_sub(first)) {
                        Some(0) => {
                            ranks[state - first] = least;
                            // This successor is read again on return, for the rank that it reached.
                            path.push(Frame { successors_seen: index as u32, ..frame });
                            frame = enter(target as usize, ranks, &mut rank);
                            continue 'descend;
                        }
                        Some(&reached) => least = least.min(reached),
                        None => {}
                    }
                }
                ranks[state - first] = least;
                waiting.push(frame.state);
                if least == frame.own_rank {
                    let size = (rank - least + 1) as usize;
                    (rank, label) = (least - 1, label - 1);
                    let from = waiting.len() - size;
                    emit(&mut waiting[from..], ranks, first, label, components);
                    waiting.truncate(from);
                }
                match path.pop() {
                    Some(parent) => frame = parent,
                    None => break,
                }
            }
        }
    }
}

/// Labels the `members` of a finished component and records them in increasing order.
fn emit(
    members: &mut [u32],
    ranks: &mut [u32],
    first: usize,
    label: u32,
    components: &mut Components,
) {
    for &state in &*members {
        ranks[state as usize - first] = label;
    }
    if let [state] = members {
        components.push_single(*state);
    } else if members.len() * 8 > ranks.len() {
        let labelled = ranks.iter().zip(first as u32..).filter(|(rank, _)| **rank == label);
        components.members.reserve(members.len());
        components.push_cycle(labelled.map(|(_, state)| state));
    } else {
        members.sort_unstable();
        components.push_cycle(members.iter().copied());
    }
}
