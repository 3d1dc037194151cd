//! Which states of a cycle to keep, and where to cut it into segments.

use std::ops::Range;

use crate::graph::Graph;

/// Tearing pays only if it keeps at most one state in this many.
const LEAST_SHRINKAGE: usize = 3;
/// A die that reaches over more states than this is wide.
const WIDE: usize = 56;
/// The most ports that a segment may be planned to have under a wide die.
const MOST_PORTS: usize = 1500;

pub(super) struct Segment {
    /// Positions among the component's members.
    pub members: Range<usize>,
    /// The kept states outside the segment that it leads to.
    pub far_ports: Vec<u32>,
}

/// Marks the states to keep, and cuts the segments; `None` if too many states would be kept.
/// Only the `members` have `slots` that are not 0.
pub(super) fn segments(
    graph: Graph<'_>,
    members: &[u32],
    transitions: usize,
    slots: &[u32],
    is_kept: &mut [bool],
) -> Option<Vec<Segment>> {
    let is_member = |state: u32| slots[state as usize] != 0;
    let mut room = members.len() / LEAST_SHRINKAGE;
    let mut keep = |state: u32| {
        let new = !std::mem::replace(&mut is_kept[state as usize], true);
        room = room.checked_sub(usize::from(new))?;
        Some(usize::from(new))
    };
    let mut shape = Shape::sampled(graph, members, transitions, is_member);
    let is_member = |state: &&u32| is_member(**state);
    for &state in members {
        let successors = graph.successors(state as usize);
        for &target in successors.iter().take_while(|&&target| target < state).filter(is_member) {
            shape.returns += keep(target)?;
        }
        let far = state as usize + shape.near();
        let beyond = successors.iter().rev().take_while(|&&target| target as usize > far);
        for &target in beyond.filter(is_member) {
            shape.far += 1;
            shape.beyond_reach += usize::from((target - state) as usize > 2 * shape.reach);
        }
    }
    let length = shape.segment_length();
    let mut segments = Vec::new();
    for (index, segment) in members.chunks(length).enumerate() {
        let (first, last) = (segment[0], segment[segment.len() - 1]);
        let mut far_ports = Vec::new();
        if segment.len() < members.len() {
            for &state in segment {
                let successors = graph.successors(state as usize);
                let before = successors.iter().take_while(|&&target| target < first);
                let after = successors.iter().rev().take_while(|&&target| target > last);
                for &target in before.chain(after).filter(is_member) {
                    keep(target)?;
                    far_ports.push(target);
                }
            }
        }
        let members = index * length..index * length + segment.len();
        segments.push(Segment { members, far_ports });
    }
    Some(segments)
}

/// What decides the length of the segments.
#[derive(Default)]
struct Shape {
    states: usize,
    /// The mean number of transitions in a row.
    width: usize,
    /// How far a quarter of the rows lead forward. Under a wide die, that is far beyond their width.
    reach: usize,
    /// The targets of backward transitions.
    returns: usize,
    /// The forward transitions that are not near, and those of them that go beyond twice the reach.
    far: usize,
    beyond_reach: usize,
}

impl Shape {
    fn sampled(
        graph: Graph<'_>,
        members: &[u32],
        transitions: usize,
        is_member: impl Fn(u32) -> bool,
    ) -> Self {
        let advance = |&state: &u32| {
            let farthest = graph.successors(state as usize).iter().rfind(|&&to| is_member(to));
            farthest.map_or(0, |target| target.saturating_sub(state) as usize)
        };
        // Neighbours are taken together, since a board gives each cell a few states in turn.
        let sample = members.chunks(6).step_by(members.len() / 120 + 1).flatten();
        let mut advances = Vec::from_iter(sample.map(advance));
        advances.sort_unstable();
        Self {
            states: members.len(),
            width: transitions.div_ceil(members.len()),
            reach: advances[advances.len() * 3 / 4],
            ..Self::default()
        }
    }

    fn near(&self) -> usize {
        8 * self.width + 32
    }

    /// Long segments need more sweeps for their ports; short ones keep more states at their cuts.
    fn segment_length(&self) -> usize {
        let Self { states, width, reach, returns, .. } = *self;
        // Under a wide die, each cut keeps up to `reach` states.
        if reach > WIDE && returns <= (2 * reach).min(MOST_PORTS) {
            return states;
        }
        if reach > self.near() {
            let irregular = returns + self.beyond_reach;
            let length = scaled(reach, states, irregular).max(reach.saturating_mul(16));
            if scaled(length, 2 * irregular, states).saturating_add(reach) <= MOST_PORTS {
                return length;
            }
        }
        let length = scaled(2 * width, states, (returns + self.far).max(1));
        length.clamp(width.saturating_mul(64), width.saturating_mul(2048))
    }
}

/// `count * above / below`, without overflow.
fn scaled(count: usize, above: usize, below: usize) -> usize {
    (count as u128 * above as u128 / below as u128).try_into().unwrap_or(usize::MAX)
}
