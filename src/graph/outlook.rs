//! Which endings each state can reach, and whether it can get stuck.

use super::adjacency::Graph;
use super::components::Components;
use super::qualitative::Qualitative;

/// What the graph allows to become of a walk from a state.
#[derive(Clone, Copy, Default)]
pub(crate) struct Outlook {
    endings: Reach,
    pub may_get_stuck: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Reach {
    #[default]
    None,
    Only(u32),
    Several,
}

impl Outlook {
    fn or(self, other: Self) -> Self {
        let endings = match (self.endings, other.endings) {
            (Reach::None, only) | (only, Reach::None) => only,
            (own, other) if own == other => own,
            _ => Reach::Several,
        };
        Self { endings, may_get_stuck: self.may_get_stuck || other.may_get_stuck }
    }

    /// The chance of `ending`, or else of any ending, if the graph decides it: true for 1, and false for 0.
    pub fn decides(self, ending: Option<u32>) -> Option<bool> {
        match (self.endings, ending) {
            (Reach::None, _) => Some(false),
            (Reach::Only(only), Some(ending)) if only != ending => Some(false),
            (Reach::Only(_), _) | (_, None) if !self.may_get_stuck => Some(true),
            _ => None,
        }
    }
}

/// The outlook of every state.
pub(crate) struct Outlooks {
    pub of_states: Vec<Outlook>,
    /// The states that are neither endings nor in a bottom component.
    pub live: Components,
}

impl Outlooks {
    /// `endings` pairs each state without a row with the index of its ending.
    pub fn new(graph: Graph<'_>, endings: &[(u32, u32)]) -> Self {
        let qualitative = Qualitative::among(graph, |_| true);
        let mut outlooks = vec![Outlook::default(); graph.len()];
        for &(state, ending) in endings {
            outlooks[state as usize].endings = Reach::Only(ending);
        }
        qualitative.bottom.for_each_state(|state| outlooks[state].may_get_stuck = true);
        let live = if qualitative.is_certain() {
            qualitative.live
        } else {
            Components::of(graph, |state| !outlooks[state].may_get_stuck)
        };
        live.for_each(|members| {
            let targets = members.iter().flat_map(|&state| graph.successors(state as usize));
            let outlook =
                targets.map(|&to| outlooks[to as usize]).fold(Outlook::default(), Outlook::or);
            for &state in members {
                outlooks[state as usize] = outlook;
            }
        });
        Self { of_states: outlooks, live }
    }
}
