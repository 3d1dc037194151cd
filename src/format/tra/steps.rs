//! Matching transition rewards with the lines of a `.tra` file.
//!
//! Two actions with one target keep a line each, and a reward counts by the chance of its own line.
//! A reward file has its entries in the order of those lines, but leaves out zeros.

use crate::chain::{Triplets, ValueId};
use crate::error::Result;
use crate::number::Exact;

/// From, to.
pub(super) type Step = (u32, u32);

/// The lines of a `.tra` file with their weights. Once sorted, they go by step and then in the order of the file.
#[derive(Default)]
pub(super) struct Steps(Vec<(Step, ValueId)>);

impl Steps {
    #[inline]
    pub fn push(&mut self, step: Step, weight: ValueId, triplets: &mut Triplets) -> Result<()> {
        self.0.push((step, weight));
        triplets.charge(size_of::<(Step, ValueId)>())
    }

    pub fn sorted(mut self) -> Self {
        self.0.sort_by_key(|line| line.0);
        self
    }

    fn between(&self, first: Step, last: Step) -> &[(Step, ValueId)] {
        let rest = &self.0[self.0.partition_point(|line| line.0 < first)..];
        &rest[..rest.partition_point(|line| line.0 <= last)]
    }

    /// The mean of what each step earns, given the `entries` of a reward; or else why that is not known.
    pub fn means(
        &self,
        mut entries: Vec<(Step, Exact)>,
        triplets: &Triplets,
    ) -> Result<Vec<(Step, Exact)>, String> {
        entries.sort_by_key(|entry| entry.0);
        let by_step = entries.chunk_by(|a, b| a.0 == b.0);
        by_step.map(|same| Ok((same[0].0, self.mean(same, triplets)?))).collect()
    }

    fn mean(&self, entries: &[(Step, Exact)], triplets: &Triplets) -> Result<Exact, String> {
        let step @ (from, to) = entries[0].0;
        let lines = self.between(step, step);
        let amounts = entries.iter().map(|entry| &entry.1);
        let row = || self.between((from, 0), (from, u32::MAX));
        let weight = |line: &(Step, ValueId)| triplets.values.get(line.1);
        let are_alike = || lines.iter().all(|line| weight(line) == weight(&lines[0]));
        match lines {
            [_] => Ok(amounts.fold(Exact::ZERO, |sum, amount| sum.plus(amount))),
            _ if amounts.clone().all(Exact::is_zero) => Ok(Exact::ZERO),
            // An absorbing state earns nothing.
            _ if from == to && row().len() == lines.len() => Ok(Exact::ZERO),
            [] => Err(format!("it pays for a step from {from} to {to}, which the model lacks")),
            _ if entries.len() == lines.len() || entries.len() < lines.len() && are_alike() => {
                Ok(triplets.mean(lines.iter().map(|line| line.1), amounts.cloned()))
            }
            _ => Err(format!(
                "{} lines lead from {from} to {to} and it has rewards for {}, so it does not say which line earns; give each line a reward, in their order, zeros too",
                lines.len(),
                entries.len()
            )),
        }
    }
}
