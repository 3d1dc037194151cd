//! The sparse matrix of a chain.

use super::values::ValueId;
use crate::graph::{Graph, SparseRows, pairs};

/// The weights and durations, as positions in the chain's value table.
#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    /// Every weight is positive. A walk stops at a state whose row is empty.
    pub(super) rows: SparseRows<ValueId>,
    /// `None` if every state lasts one turn, or in continuous time one stay.
    pub(super) durations: Option<Vec<ValueId>>,
    pub(super) profile: Profile,
}

impl Matrix {
    /// The memory that a matrix of this size occupies.
    pub fn bytes(states: f64, transitions: f64) -> f64 {
        16.0 * states + 8.0 * transitions
    }

    pub(super) fn graph(&self) -> Graph<'_> {
        self.rows.graph()
    }

    #[inline(always)]
    pub(super) fn duration(&self, state: usize) -> ValueId {
        self.durations.as_ref().map_or(ValueId::ONE, |durations| durations[state])
    }

    /// The matrix whose empty rows are exactly those of the `stops`, which increase; `None` if this
    /// is it. Any other state without a row loops for ever.
    pub(super) fn stopped_at(&self, stops: impl Iterator<Item = u32> + Clone) -> Option<Self> {
        let graph = self.graph();
        let states = self.rows.len();
        if stops.clone().eq((0..states as u32).filter(|&state| graph.is_ending(state as usize))) {
            return None;
        }
        let mut rows = SparseRows::with_capacity(states, self.rows.entries());
        let mut durations = self.durations.clone();
        let mut stops = stops.peekable();
        for state in 0..states {
            if stops.next_if_eq(&(state as u32)).is_some() {
                rows.end_row();
                if let Some(durations) = &mut durations {
                    durations[state] = ValueId::ONE;
                }
            } else if graph.is_ending(state) {
                rows.push_row([(state as u32, ValueId::ONE)]);
            } else {
                rows.push_row(pairs(self.rows.slices(state)));
            }
        }
        Some(Self { profile: Profile::of(rows.graph()), rows, durations })
    }
}

/// The triangular part of a matrix, noted while its rows are at hand.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Profile {
    /// From this state on, each that is no ending leads to a later one, and to no earlier one.
    pub forward_from: usize,
    /// The most states that one of their transitions advances by.
    pub reach: usize,
}

impl Profile {
    pub fn of(graph: Graph<'_>) -> Self {
        let mut profile = Self::default();
        for state in 0..graph.len() {
            profile.note(state, graph.successors(state));
        }
        profile
    }

    /// Notes the latest row, whose `targets` increase.
    #[inline(always)]
    pub fn note(&mut self, state: usize, targets: &[u32]) {
        let Some((&first, &last)) = targets.first().zip(targets.last()) else { return };
        if (first as usize) < state || last as usize == state {
            *self = Self { forward_from: state + 1, reach: 0 };
        } else {
            self.reach = self.reach.max(last as usize - state);
        }
    }
}
