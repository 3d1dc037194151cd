//! What the graph alone decides: which chances are exactly 0 or 1, and which times are infinite.

use super::{Block, Chain, Components, Graph};

/// The states that a walk can visit, sorted by what can become of it there.
pub(crate) struct Fates {
    /// The states, other than endings, from which an ending can be reached.
    pub live: Components,
    /// The states from which no ending can be reached, in increasing order.
    pub doomed: Vec<u32>,
    /// The closed classes among the doomed states: a walk that enters one stays in it for ever.
    pub traps: Components,
    /// Set if the walk only moves forward: the most states that one transition advances by.
    pub forward_reach: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Unknown,
    Live,
    Doomed,
    Trapped,
}

impl Fates {
    /// Like [`Self::from_start`], but in a forward chain all states after the start count as live:
    /// solving them costs no more than finding which are reached.
    pub fn for_solving(chain: &Chain) -> Self {
        let Some(reach) = chain.forward_reach() else {
            return Self::from_start(chain);
        };
        let endings = chain.endings.states.iter().map(|&(state, _)| state);
        let live = Components::forward(chain.start(), chain.states(), endings);
        Self { live, doomed: Vec::new(), traps: Components::default(), forward_reach: Some(reach) }
    }

    /// The fates of the states that can be reached from the start.
    pub fn from_start(chain: &Chain) -> Self {
        if chain.all_reachable {
            return Self::rooted(chain.graph(), |_| true, Some(chain.start()));
        }
        let reached = reachable(chain.graph(), chain.start());
        Self::rooted(chain.graph(), |state| reached[state], Some(chain.start()))
    }

    /// The fates of the states that are `included`. Any other state counts as an ending.
    pub fn among(graph: Graph<'_>, included: impl Fn(usize) -> bool) -> Self {
        Self::rooted(graph, included, None)
    }

    fn rooted(graph: Graph<'_>, included: impl Fn(usize) -> bool, root: Option<usize>) -> Self {
        let components = Components::rooted(graph, &included, root);
        if !components.may_trap() {
            return Self {
                live: components,
                doomed: Vec::new(),
                traps: Components::default(),
                forward_reach: None,
            };
        }
        let is_exit = |state| graph.is_ending(state) || !included(state);
        let mut fates: Vec<_> = (0..graph.len())
            .map(|state| if is_exit(state) { Fate::Live } else { Fate::Unknown })
            .collect();
        for block in components.blocks() {
            match block {
                Block::Run(run) => {
                    run.rev().for_each(|state| settle(graph, &[state as u32], &mut fates))
                }
                Block::Cycle(members) => settle(graph, members, &mut fates),
            }
        }
        let doomed =
            (0..).zip(&fates).filter(|(_, fate)| matches!(fate, Fate::Doomed | Fate::Trapped));
        Self {
            doomed: doomed.map(|(state, _)| state).collect(),
            live: components.filtered(|state| fates[state] == Fate::Live),
            traps: components.filtered(|state| fates[state] == Fate::Trapped),
            forward_reach: None,
        }
    }

    /// Whether a walk from any of the states ends with probability 1.
    pub fn is_certain(&self) -> bool {
        self.doomed.is_empty()
    }

    /// The states of all traps, in increasing order.
    pub fn trapped(&self) -> Vec<u32> {
        let mut states = Vec::new();
        self.traps.for_each_state(|state| states.push(state as u32));
        states.sort_unstable();
        states
    }
}

/// Decides one component. Its successors are decided already, except for its own members.
fn settle(graph: Graph<'_>, members: &[u32], fates: &mut [Fate]) {
    let mut fate = Fate::Trapped;
    for &target in members.iter().flat_map(|&state| graph.successors(state as usize)) {
        match fates[target as usize] {
            Fate::Live => {
                fate = Fate::Live;
                break;
            }
            Fate::Doomed | Fate::Trapped => fate = Fate::Doomed,
            Fate::Unknown => {}
        }
    }
    members.iter().for_each(|&state| fates[state as usize] = fate);
}

/// Which states can be reached from `start`. The search sweeps upward through the rows, and keeps
/// a stack only for states that it finds behind the sweep.
fn reachable(graph: Graph<'_>, start: usize) -> Vec<bool> {
    let mut reached = vec![false; graph.len()];
    reached[start] = true;
    let mut behind = Vec::new();
    for sweep in start..graph.len() {
        let mut next = reached[sweep].then_some(sweep);
        while let Some(state) = next {
            for &target in graph.successors(state) {
                let target = target as usize;
                if target < sweep && !reached[target] {
                    behind.push(target);
                }
                reached[target] = true;
            }
            next = behind.pop();
        }
    }
    reached
}
