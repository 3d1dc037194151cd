//! Numbering the states of a chain as they are discovered from a start.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::values::ValueId;
use super::{Builder, ValueTable};
use crate::advice::Advice;
use crate::budget::Budget;
use crate::error::Result;
use crate::number::Exact;

/// A breadth-first search that builds a chain. The caller takes states from [`Self::next`] and adds
/// one row to [`Self::builder`] for each. The start is state 0.
pub(crate) struct Explorer<K> {
    pub builder: Builder,
    numbers: FxHashMap<K, u32>,
    found: Vec<K>,
}

impl<K: Hash + Eq + Clone> Explorer<K> {
    pub fn new(start: K, values: ValueTable) -> Self {
        let mut explorer = Self {
            builder: Builder::new(values, 0, 0),
            numbers: FxHashMap::default(),
            found: Vec::new(),
        };
        explorer.state(start);
        explorer
    }

    /// The number of `key`, which is queued if it is new.
    pub fn state(&mut self, key: K) -> u32 {
        *self.numbers.entry(key).or_insert_with_key(|key| {
            self.found.push(key.clone());
            self.found.len() as u32 - 1
        })
    }

    /// Turns `successors` with their weights into the `entries` of a row, and records its `duration`.
    pub fn prepare(
        &mut self,
        successors: Vec<(K, Exact)>,
        duration: &Exact,
        entries: &mut Vec<(u32, ValueId)>,
    ) -> ValueId {
        for (next, weight) in successors.into_iter().filter(|next| !next.1.is_zero()) {
            entries.push((self.state(next), self.builder.values.add(&weight)));
        }
        self.builder.values.add(duration)
    }

    /// The state whose row is due, or `None` when all have theirs. Fails, with advice on what to
    /// try `instead`, when the search outgrows the budget.
    pub fn next(&self, budget: &Budget, instead: &[Advice]) -> Result<Option<K>> {
        let due = self.builder.states();
        if due.is_multiple_of(1 << 10) {
            budget.check_time()?;
            // Growing tables hold up to three times their contents; each key is stored twice.
            let states = self.found.len() as f64;
            let keys = 3.0 * states * (2 * size_of::<K>() + 8) as f64;
            Builder::check_size(
                states,
                3.0 * self.builder.transitions() as f64,
                &budget.less(keys + 3.0 * self.builder.values.bytes()),
                instead,
            )?;
        }
        Ok(self.found.get(due).cloned())
    }

    /// The rows, and the key of each state.
    pub fn finish(self) -> (Builder, Vec<K>) {
        (self.builder, self.found)
    }
}
