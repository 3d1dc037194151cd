//! The options of a decision process.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::matrix::Matrix;
use super::reward::Reward;
use super::values::ValueId;
use crate::graph::{NONE, SparseRows, positions_in};

/// Rows that a player picks among. A state that has options keeps, in the chain's own matrix, a row
/// to all their successors: its graph is right, and its weights mean nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Choices {
    /// State `s` has the options `firsts[s]..firsts[s + 1]`. Later states have none.
    firsts: Vec<u32>,
    rows: SparseRows<ValueId>,
    /// The row of each option; empty if each has the one of its own number. Where the action decides
    /// what comes next, as an order decides the stock, many options share a row.
    row_of: Vec<u32>,
    transitions: usize,
    /// What each option takes, beside the duration of its state.
    durations: Vec<ValueId>,
    /// The index of each option's name among the spellings, if it has one.
    names: Vec<u32>,
    spellings: Vec<String>,
    indices: FxHashMap<String, u32>,
    /// What the options earn, as if they were states, in the order of the chain's rewards.
    pub rewards: Vec<Reward>,
}

impl Choices {
    /// Options that take no time of their own. The arguments are as the fields of those names.
    pub(super) fn sharing(
        firsts: Vec<u32>,
        (rows, row_of): (SparseRows<ValueId>, Vec<u32>),
        (spellings, names): (Vec<String>, Vec<u32>),
    ) -> Self {
        let transitions = rows.graph().transitions_of(&row_of);
        let durations = vec![ValueId::ZERO; names.len()];
        Self { firsts, rows, row_of, transitions, durations, names, spellings, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.durations.len()
    }

    pub fn transitions(&self) -> usize {
        self.transitions
    }

    /// The different rows, and which each option has; none if that goes by its number.
    pub fn rows(&self) -> (&SparseRows<ValueId>, &[u32]) {
        (&self.rows, &self.row_of)
    }

    /// Whether no option takes any time of its own.
    pub fn are_instant(&self) -> bool {
        self.durations.iter().fold(true, |all, &turns| all & (turns == ValueId::ZERO))
    }

    /// Adds an option to `state`; no later state has one yet. The targets increase.
    pub(super) fn push(
        &mut self,
        state: usize,
        name: &str,
        entries: &[(u32, ValueId)],
        duration: ValueId,
    ) {
        self.firsts.resize(state + 2, self.len() as u32);
        self.firsts[state + 1] += 1;
        self.rows.push_row(entries.iter().copied());
        self.transitions += entries.len();
        self.durations.push(duration);
        let known = if name.is_empty() { Some(NONE) } else { self.indices.get(name).copied() };
        self.names.push(known.unwrap_or_else(|| {
            self.indices.insert(name.to_owned(), self.spellings.len() as u32);
            self.spellings.push(name.to_owned());
            self.spellings.len() as u32 - 1
        }));
    }

    /// Makes state `i` the old state `order[i]`, and gives the new number of each option. `numbers` has
    /// the new number of each state. No options share a row.
    pub(super) fn sort(&mut self, order: &[u32], numbers: &[u32]) -> Vec<u32> {
        let mut chosen = Vec::with_capacity(self.len());
        let mut firsts = vec![0];
        for &state in order.iter().take_while(|_| self.len() > 0) {
            chosen.extend(self.of(state as usize).map(|option| option as u32));
            firsts.push(chosen.len() as u32);
        }
        self.firsts = firsts;
        let number = |state: u32| numbers[state as usize];
        self.rows = SparseRows::renumbered(self.rows.graph(), &self.rows.weights, &chosen, number);
        self.durations = chosen.iter().map(|&old| self.durations[old as usize]).collect();
        self.names = chosen.iter().map(|&old| self.names[old as usize]).collect();
        positions_in(&chosen)
    }

    #[inline(always)]
    pub fn of(&self, state: usize) -> Range<usize> {
        match self.firsts.get(state..state + 2) {
            Some(&[first, end]) => first as usize..end as usize,
            _ => 0..0,
        }
    }

    /// Whether any state has two options.
    pub(super) fn has_decision(&self) -> bool {
        self.firsts.windows(2).any(|pair| pair[1] - pair[0] > 1)
    }

    /// The successors of an option, and their weights.
    #[inline(always)]
    pub fn row(&self, option: usize) -> (&[u32], &[ValueId]) {
        self.rows.slices(self.row_of.get(option).map_or(option, |&row| row as usize))
    }

    pub fn duration(&self, option: usize) -> ValueId {
        self.durations[option]
    }

    /// Empty if it has none.
    pub fn name(&self, option: usize) -> &str {
        self.spellings.get(self.names[option] as usize).map_or("", String::as_str)
    }

    /// The name of the option at `index` of `state`, if no other there has it; else its position from 1.
    pub fn label(&self, state: usize, index: usize) -> String {
        let options = self.of(state);
        let name = self.name(self.of(state).start + index);
        let is_own =
            !name.is_empty() && options.filter(|&other| self.name(other) == name).count() == 1;
        if is_own { name.to_owned() } else { (index + 1).to_string() }
    }

    pub fn bytes(&self) -> f64 {
        Matrix::bytes((self.len() + self.firsts.len() / 4) as f64, self.rows.entries() as f64)
    }
}
