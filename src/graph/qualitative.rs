//! Qualitative analysis: what the graph alone decides. Which chances are exactly 0 or 1, and which
//! times are infinite?

use super::adjacency::Graph;
use super::components::Components;
use super::reach::reachable;

/// The states that a walk can visit, sorted by what can become of it there.
#[derive(Default)]
pub(crate) struct Qualitative {
    /// The states, other than endings, from which an ending can be reached.
    pub live: Components,
    /// The states from which no ending can be reached, in increasing order.
    pub doomed: Vec<u32>,
    /// The bottom components that are no endings: a walk that enters one stays in it for ever.
    pub bottom: Components,
    /// Set if the walk only moves forward: the most states that one transition advances by.
    pub forward_reach: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Unknown,
    Live,
    Doomed,
    Bottom,
}

impl Qualitative {
    /// The analysis of a graph in which every state from `start` on, but for the `endings`, advances
    /// by at most `reach`. All those count as live: solving them costs no more than finding which
    /// are reached.
    pub fn forward(
        start: usize,
        states: usize,
        endings: impl DoubleEndedIterator<Item = u32>,
        reach: usize,
    ) -> Self {
        let live = Components::forward(start, states, endings);
        Self { live, forward_reach: Some(reach), ..Self::default() }
    }

    /// The analysis of the states that can be reached from `start`, which may be known to be all.
    pub fn from_start(graph: Graph<'_>, start: usize, reaches_all: bool) -> Self {
        let reached = if reaches_all { vec![true; graph.len()] } else { reachable(graph, start) };
        Self::rooted(graph, &reached, Some(start))
    }

    /// The analysis of the states that are `included`. Any other state counts as an ending.
    pub fn among(graph: Graph<'_>, included: impl Fn(usize) -> bool) -> Self {
        Self::rooted(graph, &Vec::from_iter((0..graph.len()).map(included)), None)
    }

    fn rooted(graph: Graph<'_>, included: &[bool], root: Option<usize>) -> Self {
        let components = Components::rooted(graph, included, root);
        if !components.may_trap() {
            return Self { live: components, ..Self::default() };
        }
        let is_exit = |state| graph.is_ending(state) || !included[state];
        let mut classes: Vec<_> = (0..graph.len())
            .map(|state| if is_exit(state) { Class::Live } else { Class::Unknown })
            .collect();
        components.for_each(|members| settle(graph, members, &mut classes));
        let doomed =
            (0..).zip(&classes).filter(|(_, fate)| matches!(fate, Class::Doomed | Class::Bottom));
        Self {
            doomed: doomed.map(|(state, _)| state).collect(),
            live: components.filtered(|state| classes[state] == Class::Live),
            bottom: components.filtered(|state| classes[state] == Class::Bottom),
            forward_reach: None,
        }
    }

    /// Whether a walk from any of the states ends with probability 1.
    pub fn is_certain(&self) -> bool {
        self.doomed.is_empty()
    }

    /// The states of all bottom components, in increasing order.
    pub fn bottom_states(&self) -> Vec<u32> {
        let mut states = Vec::new();
        self.bottom.for_each_state(|state| states.push(state as u32));
        states.sort_unstable();
        states
    }
}

/// Decides one component. Its successors are decided already, except for its own members.
fn settle(graph: Graph<'_>, members: &[u32], classes: &mut [Class]) {
    let mut fate = Class::Bottom;
    // Nothing leaves a component of all states.
    let sources = if members.len() < graph.len() { members } else { &[] };
    for &target in sources.iter().flat_map(|&state| graph.successors(state as usize)) {
        match classes[target as usize] {
            Class::Live => {
                fate = Class::Live;
                break;
            }
            Class::Doomed | Class::Bottom => fate = Class::Doomed,
            Class::Unknown => {}
        }
    }
    for &state in members {
        classes[state as usize] = fate;
    }
}
