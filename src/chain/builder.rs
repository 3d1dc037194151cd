//! Assembling a chain row by row.

use super::boundary::{Boundary, Endings};
use super::choices::Choices;
use super::matrix::{Matrix, Profile};
use super::model::Chain;
use super::names::Names;
use super::values::{ValueId, ValueTable};
use crate::advice::Advice;
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::graph::{SparseRows, pairs, positions_in, sort_by_target};
use crate::parallel::both;

/// Collects the rows of a chain in order of state.
pub(crate) struct Builder {
    pub values: ValueTable,
    rows: SparseRows<ValueId>,
    /// Stays empty while every duration is one turn.
    durations: Vec<ValueId>,
    ending_states: Vec<(u32, u32)>,
    profile: Profile,
    choices: Choices,
}

impl Builder {
    /// The most states that a chain can have.
    pub const MOST_STATES: usize = u32::MAX as usize;

    /// Refuses a chain that is too large to store, and says what to try `instead`.
    pub fn check_size(
        states: f64,
        transitions: f64,
        budget: &Budget,
        instead: &[Advice],
    ) -> Result<()> {
        let work = format!("a matrix of {states:.0} states");
        budget.require(Matrix::bytes(states, transitions), &work, instead)?;
        if states > Self::MOST_STATES as f64 {
            let most = Self::MOST_STATES;
            return Err(Error::limit(format!("{work} is past the limit of {most}")).advise(instead));
        }
        Ok(())
    }

    /// A builder with room for this many states and transitions; it grows past them if need be.
    pub fn new(values: ValueTable, states: usize, transitions: usize) -> Self {
        Self {
            values,
            rows: SparseRows::with_capacity(states, transitions),
            durations: Vec::new(),
            ending_states: Vec::new(),
            profile: Profile::default(),
            choices: Choices::default(),
        }
    }

    /// Takes over all rows without a copy. Their weights are positive, and their targets are as for
    /// [`Self::push_row`]. A state that leads to no other belongs to the first ending.
    pub(super) fn from_rows(
        values: ValueTable,
        (mut starts, mut targets, mut weights): (Vec<usize>, Vec<u32>, Vec<ValueId>),
        mut durations: Vec<ValueId>,
    ) -> Self {
        let mut builder = Self::new(values, 0, 0);
        let mut entries = Vec::new();
        let mut next = 0;
        for state in 0..starts.len() - 1 {
            // Rows only shrink, so each moves to where earlier ones were.
            let row = next..starts[state + 1];
            let start = starts[state];
            let mut end = start;
            next = row.end;
            if targets[row.clone()].iter().all(|&target| target as usize == state) {
                builder.ending_states.push((state as u32, 0));
                if let Some(turns) = durations.get_mut(state) {
                    *turns = ValueId::ONE;
                }
            } else if ordered(&mut targets[row.clone()], &mut weights[row.clone()]) {
                end += row.len();
                if start < row.start {
                    targets.copy_within(row.clone(), start);
                    weights.copy_within(row, start);
                }
            } else {
                entries.extend(row.map(|at| (targets[at], weights[at])));
                builder.values.sort(&mut entries);
                for entry in entries.drain(..) {
                    (targets[end], weights[end]) = entry;
                    end += 1;
                }
            }
            builder.profile.note(state, &targets[start..end]);
            starts[state + 1] = end;
        }
        targets.truncate(starts[starts.len() - 1]);
        weights.truncate(targets.len());
        if durations.iter().all(|&turns| turns == ValueId::ONE) {
            durations = Vec::new();
        }
        Self { rows: SparseRows { starts, targets, weights }, durations, ..builder }
    }

    /// The number of rows so far, which is the state of the next one.
    pub fn states(&self) -> usize {
        self.rows.len()
    }

    /// Whether every row so far leads on to a later state, and to no earlier one.
    pub fn is_forward(&self) -> bool {
        self.profile.forward_from == 0
    }

    /// The ending of each state that is one.
    pub fn endings(&self) -> impl Iterator<Item = usize> {
        self.ending_states.iter().map(|&(_, ending)| ending as usize)
    }

    pub fn options(&self) -> usize {
        self.choices.len()
    }

    /// The transitions so far, with the options counted by the room that they take.
    pub fn transitions(&self) -> usize {
        self.rows.entries() + self.choices.bytes() as usize / 8
    }

    /// Adds a row from pairs of a target and a non-negative weight, in any order. Repeated targets
    /// add up. A row without any weight loops on its state for ever. Leaves `entries` empty.
    pub fn push_row(&mut self, entries: &mut Vec<(u32, ValueId)>, duration: ValueId) {
        self.tidy(entries);
        let first = self.rows.entries();
        self.rows.targets.extend(entries.iter().map(|entry| entry.0));
        self.rows.weights.extend(entries.drain(..).map(|entry| entry.1));
        self.profile.note(self.states(), &self.rows.targets[first..]);
        self.end_row(duration);
    }

    /// Adds a row of another chain, whose `targets` increase and whose `weights` are positive.
    #[inline(always)]
    pub(super) fn push_copy(&mut self, targets: &[u32], weights: &[ValueId], duration: ValueId) {
        self.profile.note(self.states(), targets);
        for (target, weight) in pairs((targets, weights)) {
            self.rows.push(target, weight);
        }
        self.end_row(duration);
    }

    /// Adds a row, given as for [`Self::push_row`], as an option of the next state. Gives its index among all options.
    pub fn push_option(
        &mut self,
        name: &str,
        entries: &mut Vec<(u32, ValueId)>,
        duration: ValueId,
    ) -> u32 {
        self.tidy(entries);
        self.choices.push(self.states(), name, entries, duration);
        entries.clear();
        self.choices.len() as u32 - 1
    }

    /// Adds the state whose options were added last. `entries` is empty, and stays so.
    pub fn push_choice(&mut self, entries: &mut Vec<(u32, ValueId)>, duration: ValueId) {
        let targets = self.choices.of(self.states()).flat_map(|option| self.choices.row(option).0);
        entries.extend(targets.map(|&target| (target, ValueId::ONE)));
        sort_by_target(entries);
        entries.dedup();
        self.push_row(entries, duration);
    }

    #[inline]
    fn tidy(&mut self, entries: &mut Vec<(u32, ValueId)>) {
        entries.retain(|&(_, weight)| weight != ValueId::ZERO);
        if entries.is_empty() {
            entries.push((self.states() as u32, ValueId::ONE));
        }
        self.values.sort(entries);
    }

    /// Adds `count` rows of one turn each, in which state `i` leads to `i + offsets[k]` with the
    /// positive `weights[k]`. The offsets increase.
    pub fn push_shifted_rows(&mut self, count: usize, offsets: &[i64], weights: &[ValueId]) {
        const BATCH: usize = 256;
        if count == 0 {
            return;
        }
        let first = self.states();
        let offset = self.rows.entries();
        let width = offsets.len();
        let rows = &mut self.rows;
        rows.starts.extend((1..=count).map(|row| offset + row * width));
        rows.targets.extend(offsets.iter().map(|step| (first as i64 + step) as u32));
        rows.weights.extend(weights);
        // Rows are added in doubling batches: each is a copy of earlier ones, shifted.
        let mut done = 1;
        while done < count {
            let batch = done.min(count - done).min(BATCH);
            let source = offset..offset + batch * width;
            let end = rows.entries();
            rows.targets.extend_from_within(source.clone());
            for target in &mut rows.targets[end..] {
                *target += done as u32;
            }
            rows.weights.extend_from_within(source);
            done += batch;
        }
        self.profile.note(first + count - 1, rows.slices(first + count - 1).0);
    }

    /// Adds a state that belongs to the ending with this index.
    pub fn push_ending(&mut self, ending: usize) {
        self.ending_states.push((self.states() as u32, ending as u32));
        self.end_row(ValueId::ONE);
    }

    #[inline(always)]
    fn end_row(&mut self, duration: ValueId) {
        if duration != ValueId::ONE {
            self.durations.resize(self.states(), ValueId::ONE);
            self.durations.push(duration);
        }
        self.rows.end_row();
    }

    /// The same rows, in which state `i` is the old state `order[i]`; and the new number of each state and
    /// of each option.
    pub fn sorted(mut self, order: &[u32]) -> (Self, [Vec<u32>; 2]) {
        let numbers = positions_in(order);
        let number = |state: u32| numbers[state as usize];
        let rows = || SparseRows::renumbered(self.rows.graph(), &self.rows.weights, order, number);
        let options;
        (self.rows, options) =
            both(self.rows.entries(), rows, || self.choices.sort(order, &numbers));
        self.profile = Profile::of(self.rows.graph());
        if !self.durations.is_empty() {
            let duration = |&old: &u32| *self.durations.get(old as usize).unwrap_or(&ValueId::ONE);
            self.durations = order.iter().map(duration).collect();
        }
        for (state, _) in &mut self.ending_states {
            *state = number(*state);
        }
        self.ending_states.sort_unstable();
        (self, [numbers, options])
    }

    /// The chain. Every target and `start` must be a state whose row was added.
    pub fn finish(mut self, start: usize, ending_names: Vec<String>, names: Names) -> Chain {
        let durations = (!self.durations.is_empty()).then(|| {
            self.durations.resize(self.rows.len(), ValueId::ONE);
            self.durations
        });
        let matrix = Matrix { rows: self.rows, durations, profile: self.profile };
        let boundary =
            Boundary::new(start, Endings { names: ending_names, states: self.ending_states });
        let choices = (self.choices.len() > 0).then(|| Box::new(self.choices));
        Chain { choices, ..Chain::new(matrix, self.values.into_values(), names, boundary) }
    }

    /// Like [`Self::finish`], for a chain whose states can all be reached from `start`.
    pub fn finish_reachable(self, start: usize, ending_names: Vec<String>, names: Names) -> Chain {
        let mut chain = self.finish(start, ending_names, names);
        chain.boundary.reaches_all = true;
        chain
    }
}

/// Whether the `targets` of a row increase, once it is turned round if they fell. Sparse products list them so.
#[inline(always)]
fn ordered(targets: &mut [u32], weights: &mut [ValueId]) -> bool {
    if targets.first() > targets.last() {
        targets.reverse();
        weights.reverse();
    }
    // No early exit, so that the loop is vectorized.
    targets.windows(2).fold(true, |rise, pair| rise & (pair[0] < pair[1]))
}
