//! The sparse matrix of a chain.

use sprs::CsMatI;

use super::values::ValueId;
use crate::graph::Graph;

/// The weights and durations, as positions in the chain's value table.
#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    /// Every weight is positive. A walk stops at a state whose row is empty.
    pub(super) weights: CsMatI<ValueId, u32, usize>,
    /// `None` if every state lasts one turn.
    pub(super) durations: Option<Vec<ValueId>>,
    pub(super) profile: Profile,
}

impl Matrix {
    /// The memory that a matrix of this size occupies.
    pub fn bytes(states: f64, transitions: f64) -> f64 {
        16.0 * states + 8.0 * transitions
    }

    pub(super) fn graph(&self) -> Graph<'_> {
        Graph::new(self.weights.indptr().into_raw_storage(), self.weights.indices())
    }

    #[inline(always)]
    pub(super) fn duration(&self, state: usize) -> ValueId {
        self.durations.as_ref().map_or(ValueId::ONE, |durations| durations[state])
    }

    /// The matrix whose empty rows are exactly those of the `stops`, which increase; `None` if this
    /// is it. Any other state without a row loops for ever.
    pub(super) fn stopped_at(&self, stops: impl Iterator<Item = u32> + Clone) -> Option<Self> {
        let (graph, states) = (self.graph(), self.weights.rows());
        if stops.clone().eq((0..states as u32).filter(|&state| graph.is_ending(state as usize))) {
            return None;
        }
        let (mut starts, mut targets, mut weights) = (vec![0], Vec::new(), Vec::new());
        let (mut durations, mut profile) = (self.durations.clone(), Profile::default());
        let mut stops = stops.peekable();
        for state in 0..states {
            if stops.next_if_eq(&(state as u32)).is_some() {
                durations.iter_mut().for_each(|durations| durations[state] = ValueId::ONE);
            } else if graph.is_ending(state) {
                targets.push(state as u32);
                weights.push(ValueId::ONE);
            } else {
                targets.extend(graph.successors(state));
                weights.extend(&self.weights.data()[graph.span(state)]);
            }
            let row = &targets[starts[state]..];
            if let Some((&first, &last)) = row.first().zip(row.last()) {
                let advance = |target| i64::from(target) - state as i64;
                profile.note(state, advance(first), advance(last));
            }
            starts.push(targets.len());
        }
        let weights = CsMatI::new((states, states), starts, targets, weights);
        Some(Self { weights, durations, profile })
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
    /// Notes the latest row, whose transitions advance by `least` to `most` states.
    #[inline(always)]
    pub fn note(&mut self, state: usize, least: i64, most: i64) {
        if least < 0 || most == 0 {
            *self = Self { forward_from: state + 1, reach: 0 };
        } else {
            self.reach = self.reach.max(most as usize);
        }
    }
}
