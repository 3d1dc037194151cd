//! Named rewards that a walk collects.

use super::values::ValueId;
use crate::error::{Error, Result, quoted};
use crate::number::{Exact, ExactList, Rational};

/// The state reward of this name gives the durations of a file's states.
pub(crate) const TURNS: &str = "turns";

/// Amounts of either sign, earned on each visit to a state and each use of a transition. Repeated
/// entries add up. An ending earns only where it is resting.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reward {
    pub name: String,
    pub on_states: Vec<(u32, Exact)>,
    /// From, to, amount.
    pub on_transitions: Vec<(u32, u32, Exact)>,
}

impl Reward {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    #[inline]
    pub(super) fn add(&mut self, from: u32, to: Option<u32>, amount: Exact) -> Result<()> {
        match to {
            _ if amount.is_zero() => {}
            None if amount.is_negative() && self.name == TURNS => {
                return Err(Error::input(format!(
                    "the reward {TURNS:?} gives the duration of a state, which cannot be {amount}"
                )));
            }
            None => self.on_states.push((from, amount)),
            Some(to) => self.on_transitions.push((from, to, amount)),
        }
        Ok(())
    }

    /// What each of so many `rows` earns on average. `row` gives the targets of one, and its weights
    /// as positions among the `values`.
    pub(super) fn per_row<'a>(
        &self,
        rows: usize,
        row: impl Fn(usize) -> (&'a [u32], &'a [ValueId]),
        values: &ExactList,
    ) -> ExactList {
        let mut amounts = ExactList::zeros(rows);
        self.for_each_mean(row, values, |from, amount| amounts.increase(from, amount));
        amounts
    }

    /// Calls `earn` with a row and a part of what it earns on average, for each part.
    pub(super) fn for_each_mean<'a>(
        &self,
        row: impl Fn(usize) -> (&'a [u32], &'a [ValueId]),
        values: &ExactList,
        mut earn: impl FnMut(usize, &Exact),
    ) {
        for (state, amount) in &self.on_states {
            earn(*state as usize, amount);
        }
        for entries in self.on_transitions.chunk_by(|a, b| a.0 == b.0) {
            let (targets, weights) = row(entries[0].0 as usize);
            let weights =
                Vec::from_iter(weights.iter().map(|id| values.get(id.index()).to_rational()));
            let total = weights.iter().fold(Rational::ZERO, |total, weight| total + weight);
            for (from, to, amount) in entries {
                if let Ok(at) = targets.binary_search(to) {
                    let mean = amount.to_rational() * &weights[at] / &total;
                    earn(*from as usize, &Exact::from_rational(mean));
                }
            }
        }
    }

    /// The index of the one of `names` that is this `name`, or is it with underscores as in an export.
    pub fn find(name: &str, names: &[&str]) -> Result<usize> {
        let joined = |name: &str| name.replace(|letter: char| !letter.is_alphanumeric(), "_");
        let found = names.iter().position(|known| *known == name);
        found.or_else(|| names.iter().position(|known| joined(known) == name)).ok_or_else(|| {
            let known = Vec::from_iter(names.iter().map(|name| quoted(name))).join(", ");
            let known = if names.is_empty() { "none" } else { &known };
            let name = quoted(name);
            Error::input(format!("there is no reward named {name}; the model has {known}"))
        })
    }
}
