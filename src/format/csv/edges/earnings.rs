//! What the rows of an edge list earn.

use crate::chain::{Triplets, ValueId, ValueTable};
use crate::error::Result;
use crate::format::csv::marks::Marks;
use crate::format::csv::scan::Row;
use crate::format::csv::table::RewardColumn;
use crate::format::spellings::Found;

/// A column of a piece: its different numbers, and the index of each row's among them.
#[derive(Default)]
pub(super) struct Parsed {
    pub found: Vec<Found>,
    pub indices: Vec<u32>,
}

/// A row with a positive weight.
struct Outcome {
    /// The state that it leaves, or in a decision process the action.
    source: u32,
    target: u32,
    weight: ValueId,
    /// Its position among the amounts of each reward.
    position: u32,
}

struct Reward<'a> {
    name: &'a str,
    /// Where the file has it.
    column: usize,
    marks: Marks,
    amounts: Vec<ValueId>,
}

pub(super) struct Earnings<'a> {
    rewards: Vec<Reward<'a>>,
    outcomes: Vec<Outcome>,
    values: ValueTable,
}

impl<'a> Earnings<'a> {
    pub fn new(columns: &[RewardColumn<'a>], marks: &Marks) -> Self {
        let reward = |&RewardColumn { name, column }| Reward {
            name,
            column: column.source,
            marks: marks.clone(),
            amounts: Vec::new(),
        };
        let rewards = columns.iter().map(reward).collect();
        Self { rewards, outcomes: Vec::new(), values: ValueTable::default() }
    }

    /// Whether no column is read as a reward.
    pub fn is_unused(&self) -> bool {
        self.rewards.is_empty()
    }

    /// Takes the rewards of a `row`, which has this `index` in the `parsed` columns of its piece.
    #[inline(always)]
    pub fn take(
        &mut self,
        row: Row,
        [source, target]: [u32; 2],
        weight: ValueId,
        index: usize,
        parsed: &mut [Parsed],
    ) -> Result<()> {
        if self.is_unused() {
            return Ok(());
        }
        for (reward, parsed) in self.rewards.iter_mut().zip(parsed) {
            let cell = || row.cell(reward.column);
            let amount = match parsed.found.get_mut(parsed.indices[index] as usize) {
                Some(Found { id: Some(known), .. }) => *known,
                Some(Found { number, id }) => {
                    reward.marks.note(cell(), row.line)?;
                    *id.insert(self.values.add(number))
                }
                None => self.values.add(&reward.marks.reward(cell(), row.line)?),
            };
            reward.amounts.push(amount);
        }
        let position = self.outcomes.len() as u32;
        self.outcomes.push(Outcome { source, target, weight, position });
        Ok(())
    }

    /// The source of each row that earns anything.
    pub fn earners(&self) -> impl Iterator<Item = u32> {
        let earns = |outcome: &&Outcome| {
            let mut amounts = self.rewards.iter().map(|one| one.amounts[outcome.position as usize]);
            amounts.any(|amount| !self.values.get(amount).is_zero())
        };
        self.outcomes.iter().filter(earns).map(|outcome| outcome.source)
    }

    /// Refuses an amount that was read as a decimal and may not be one.
    pub fn require_clear(&self) -> Result<()> {
        self.rewards.iter().try_for_each(|reward| reward.marks.require_clear())
    }

    /// Gives state `s` the number `numbers[s]`. The sources stay as they are if they `are_actions`.
    pub fn renumber(&mut self, numbers: &[u32], are_actions: bool) {
        for outcome in &mut self.outcomes {
            outcome.target = numbers[outcome.target as usize];
            if !are_actions {
                outcome.source = numbers[outcome.source as usize];
            }
        }
    }

    /// Hands over the rewards. The sources are states, unless they `are_actions`.
    pub fn finish(mut self, triplets: &mut Triplets, are_actions: bool) -> Result<()> {
        let edge = |one: &Outcome| u64::from(one.source) << 32 | u64::from(one.target);
        self.outcomes.sort_by_key(edge);
        let earn = if are_actions { Triplets::earn_by } else { Triplets::earn };
        for Reward { name, amounts, .. } in &self.rewards {
            let reward = triplets.declare_reward(name, false);
            let amount_of = |row: &Outcome| amounts[row.position as usize];
            let shared_amount = |rows: &[Outcome]| {
                let first = amount_of(&rows[0]);
                rows.iter().all(|row| amount_of(row) == first).then(|| self.values.get(first))
            };
            for own in self.outcomes.chunk_by(|a, b| a.source == b.source) {
                let source = own[0].source;
                if are_actions && let Some(amount) = shared_amount(own) {
                    earn(triplets, reward, source, None, amount)?;
                    continue;
                }
                // Rows that repeat an edge are outcomes of their own, so the edge earns their weighted mean.
                for rows in own.chunk_by(|a, b| a.target == b.target) {
                    let amount = shared_amount(rows).unwrap_or_else(|| {
                        let amounts = rows.iter().map(|row| self.values.get(amount_of(row)));
                        triplets.mean(rows.iter().map(|row| row.weight), amounts)
                    });
                    earn(triplets, reward, source, Some(rows[0].target), amount)?;
                }
            }
        }
        Ok(())
    }
}
