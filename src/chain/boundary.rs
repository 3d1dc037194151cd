//! Where a walk begins and ends.

use super::matrix::Matrix;

/// The start and the targets of a query, as states.
#[derive(Clone, Debug)]
pub(crate) struct Boundary {
    pub(super) start: usize,
    pub(super) endings: Endings,
    /// The chain's matrix without the rows of the endings, where that differs.
    pub(super) stopped: Option<Matrix>,
    /// Whether the start is known to lead to every state, which saves a search.
    pub(super) reaches_all: bool,
    /// Whether the user has named the endings.
    pub(super) is_targeted: bool,
    /// Whether the objective alone has made an ending of states that lead on.
    pub(super) ends_at_objective: bool,
}

impl Boundary {
    /// The `endings` are the states that have no row.
    pub(super) fn new(start: usize, endings: Endings) -> Self {
        Self {
            start,
            endings,
            stopped: None,
            reaches_all: false,
            is_targeted: false,
            ends_at_objective: false,
        }
    }
}

/// The ways a walk can end. Several states may belong to one ending, or none.
#[derive(Clone, Debug, Default)]
pub(crate) struct Endings {
    pub names: Vec<String>,
    /// Pairs of a state and the index of its ending, in increasing order of state.
    pub states: Vec<(u32, u32)>,
}

impl Endings {
    /// The index of the ending that `state` belongs to.
    pub fn of(&self, state: usize) -> Option<usize> {
        let at = self.states.binary_search_by_key(&state, |&(state, _)| state as usize).ok()?;
        Some(self.states[at].1 as usize)
    }

    /// The states of the ending with this name, if there is one.
    pub(super) fn states_named(&self, name: &str) -> Option<Vec<u32>> {
        let ending = self.names.iter().position(|known| known == name)? as u32;
        Some(self.states.iter().filter(|state| state.1 == ending).map(|state| state.0).collect())
    }

    /// These endings, and then those `others` that have states left.
    pub(super) fn followed_by(mut self, others: &Self) -> Self {
        let left = Vec::from_iter(
            others.states.iter().filter(|state| self.of(state.0 as usize).is_none()),
        );
        let mut indices = vec![None; others.names.len()];
        for &(state, old) in left {
            let index = indices[old as usize].get_or_insert_with(|| {
                self.names.push(others.names[old as usize].clone());
                self.names.len() as u32 - 1
            });
            self.states.push((state, *index));
        }
        self.states.sort_unstable();
        self
    }

    /// The index of the only ending that has states.
    pub fn sole(&self) -> Option<usize> {
        let (&(_, first), others) = self.states.split_first()?;
        others.iter().all(|other| other.1 == first).then_some(first as usize)
    }
}
