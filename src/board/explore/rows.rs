//! The row that is being multiplied out, and what the rows add to the totals.

use crate::chain::{Builder, Reward, ValueId};
use crate::error::Result;
use crate::expression::{Operator, Value};
use crate::graph::sort_by_target;
use crate::number::Exact;

#[derive(Default)]
pub(super) struct Rows {
    /// The successors so far, with their weights.
    pub row: Vec<(u32, Value)>,
    entries: Vec<(u32, ValueId)>,
    /// For each total, the sum over this row of weight times amount.
    sums: Vec<Value>,
    /// Lists every total whose sum is not zero, so that a row pays nothing for the others.
    touched: Vec<usize>,
    /// What the states earn, and what the options do.
    rewards: [Vec<Reward>; 2],
    earnings: usize,
}

impl Rows {
    pub fn new(totals: &[String]) -> Self {
        let rewards = [(); 2].map(|()| totals.iter().map(|name| Reward::new(name)).collect());
        Self { sums: vec![Value::ZERO; totals.len()], rewards, ..Self::default() }
    }

    pub fn earn(&mut self, total: usize, amount: &Value) -> Result<()> {
        if self.sums[total].is_zero() {
            self.touched.push(total);
        }
        self.sums[total] = self.sums[total].apply(Operator::Plus, amount)?;
        Ok(())
    }

    /// Adds the row to the `builder`: as the `option` of this name, or else as a state of so many `turns`.
    pub fn end_row(
        &mut self,
        builder: &mut Builder,
        option: Option<&str>,
        turns: u64,
    ) -> Result<()> {
        merge(&mut self.row)?;
        for (target, weight) in &self.row {
            self.entries.push((*target, builder.values.add(&weight.to_exact())));
        }
        let duration = builder.values.add(&turns.into());
        let earner = if let Some(name) = option {
            builder.push_option(name, &mut self.entries, duration)
        } else {
            builder.push_row(&mut self.entries, duration);
            builder.states() as u32 - 1
        };
        if !self.touched.is_empty() {
            let mut weights = self.row.iter().map(|entry| &entry.1);
            let weight =
                weights.try_fold(Value::ZERO, |sum, weight| sum.apply(Operator::Plus, weight))?;
            for total in self.touched.drain(..) {
                let sum = std::mem::replace(&mut self.sums[total], Value::ZERO);
                if !sum.is_zero() {
                    let mean = sum.apply(Operator::Over, &weight)?.to_exact();
                    self.rewards[usize::from(option.is_some())][total]
                        .on_states
                        .push((earner, mean));
                    self.earnings += 1;
                }
            }
        }
        self.row.clear();
        Ok(())
    }

    /// Adds the state whose options were added last.
    pub fn end_choice(&mut self, builder: &mut Builder) {
        builder.push_choice(&mut self.entries, ValueId::ZERO);
    }

    pub fn bytes(&self) -> f64 {
        self.earnings as f64 * size_of::<(u32, Exact)>() as f64
    }

    /// The rewards of the states and of the options, once those have their new `numbers`.
    pub fn into_rewards(mut self, numbers: &[Vec<u32>; 2]) -> (Vec<Reward>, Vec<Reward>) {
        for (rewards, numbers) in self.rewards.iter_mut().zip(numbers) {
            for Reward { on_states, .. } in rewards {
                for (earner, _) in on_states.iter_mut() {
                    *earner = numbers[*earner as usize];
                }
                sort_by_target(on_states);
            }
        }
        self.rewards.into()
    }
}

/// Adds up the entries that share a target.
pub(super) fn merge(row: &mut Vec<(u32, Value)>) -> Result<()> {
    let mut result = Ok(());
    sort_by_target(row);
    row.dedup_by(|later, first| {
        if later.0 == first.0 {
            result = result.and(first.1.apply(Operator::Plus, &later.1).map(|sum| first.1 = sum));
        }
        later.0 == first.0
    });
    Ok(result?)
}
