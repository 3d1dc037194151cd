//! Matching transition rewards with the lines of a `.tra` file.
//!
//! Two actions with one target keep a line each, and a reward counts by the chance of its own line.
//! A reward file has its entries in the order of those lines, but leaves out zeros.

use crate::chain::{Triplets, ValueId};
use crate::error::Result;
use crate::number::{Exact, Rational};

/// From, to.
pub(super) type Step = (u32, u32);

/// The lines of a `.tra` file with their weights, by step and then in the order of the file.
pub(super) struct Steps(Vec<(Step, ValueId)>);

impl Steps {
    pub fn new(mut lines: Vec<(Step, ValueId)>) -> Self {
        lines.sort_by_key(|line| line.0);
        Self(lines)
    }

    fn between(&self, first: Step, last: Step) -> &[(Step, ValueId)] {
        let rest = &self.0[self.0.partition_point(|line| line.0 < first)..];
        &rest[..rest.partition_point(|line| line.0 <= last)]
    }

    /// The mean of what a step earns, given all its `entries`; or else why that is not known.
    pub fn mean(&self, entries: &[(Step, Exact)], triplets: &Triplets) -> Result<Exact, String> {
        let step @ (from, to) = entries[0].0;
        let lines = self.between(step, step);
        let amounts = entries.iter().map(|entry| &entry.1);
        let row = || self.between((from, 0), (from, u32::MAX));
        let weight = |line: &(Step, ValueId)| triplets.values.get(line.1);
        match lines {
            [_] => Ok(amounts.fold(Exact::ZERO, |sum, amount| sum.plus(amount))),
            _ if amounts.clone().all(Exact::is_zero) => Ok(Exact::ZERO),
            // An absorbing state earns nothing.
            _ if from == to && row().len() == lines.len() => Ok(Exact::ZERO),
            [] => Err(format!("it pays for a step from {from} to {to}, which the model lacks")),
            [first, ..]
                if entries.len() == lines.len()
                    || entries.len() < lines.len()
                        && lines.iter().all(|line| weight(line) == weight(first)) =>
            {
                let weights = lines.iter().map(|line| weight(line).to_rational());
                let total = weights.clone().fold(Rational::ZERO, |sum, weight| sum + weight);
                let earned = weights.zip(amounts).map(|(weight, of)| weight * of.to_rational());
                let earned = earned.fold(Rational::ZERO, |sum, part| sum + part);
                Ok(Exact::from_rational(if total.is_zero() { total } else { earned / total }))
            }
            _ => Err(format!(
                "{} lines lead from {from} to {to} and it has rewards for {}, so it does not say which line earns; give each line a reward, in their order, zeros too",
                lines.len(),
                entries.len()
            )),
        }
    }
}
