//! The rows of one component, copied in another order.

use super::pivot::require_memory;
use crate::budget::Budget;
use crate::chain::{Matrix, ValueId, Weighted};
use crate::error::Result;
use crate::graph::Graph;
use crate::number::Scalar;

const BATCH: usize = 256;

pub(super) struct Renumbered {
    /// The old number of each state: the members, and then the states that they leave for.
    pub states: Vec<u32>,
    starts: Vec<usize>,
    targets: Vec<u32>,
    weights: Vec<ValueId>,
}

impl Renumbered {
    pub fn new<S: Scalar>(
        rows: &Weighted<'_, S>,
        mut states: Vec<u32>,
        budget: &Budget,
    ) -> Result<Self> {
        let transitions = rows.graph.transitions_of(&states);
        require_memory(
            budget,
            Matrix::bytes(states.len() as f64, transitions as f64),
            states.len(),
        )?;
        let mut numbers = vec![u32::MAX; rows.graph.len()];
        (0..).zip(&states).for_each(|(number, &state)| numbers[state as usize] = number);
        let (mut starts, mut targets, mut weights) =
            (vec![0], Vec::with_capacity(transitions), Vec::with_capacity(transitions));
        // The rows lie all over memory. Each step is taken for a batch of them, so that many loads are
        // under way at once.
        let (members, mut entries) = (states.len(), Vec::new());
        for first in (0..members).step_by(BATCH) {
            let (batch, offset) = (&states[first..members.min(first + BATCH)], targets.len());
            for &state in batch {
                starts.push(starts[starts.len() - 1] + rows.graph.span(state as usize).len());
            }
            batch.iter().for_each(|&state| entries.extend(rows.ids(state as usize)));
            for (target, _) in &mut entries {
                if numbers[*target as usize] == u32::MAX {
                    numbers[*target as usize] = states.len() as u32;
                    states.push(*target);
                }
                *target = numbers[*target as usize];
            }
            for span in starts[first..].windows(2) {
                entries[span[0] - offset..span[1] - offset].sort_unstable_by_key(|entry| entry.0);
            }
            targets.extend(entries.iter().map(|entry| entry.0));
            weights.extend(entries.drain(..).map(|entry| entry.1));
        }
        starts.resize(states.len() + 1, targets.len());
        Ok(Self { states, starts, targets, weights })
    }

    pub fn bytes(&self) -> f64 {
        Matrix::bytes(self.states.len() as f64, self.targets.len() as f64)
    }

    /// These rows, with the values of the `whole` chain.
    pub fn rows<'a, S: Scalar>(&'a self, whole: &Weighted<'a, S>) -> Weighted<'a, S> {
        whole.with_rows(Graph::new(&self.starts, &self.targets), &self.weights)
    }
}
