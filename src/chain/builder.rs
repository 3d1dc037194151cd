//! Assembling a chain row by row.

use sprs::CsMatI;

use super::boundary::{Boundary, Endings};
use super::choices::Choices;
use super::matrix::{Matrix, Profile};
use super::{Chain, Names, ValueId, ValueTable};
use crate::advice::Advice;
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::number::ExactList;

/// Collects the rows of a chain in order of state.
pub(crate) struct Builder {
    pub values: ValueTable,
    starts: Vec<usize>,
    targets: Vec<u32>,
    weights: Vec<ValueId>,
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
        let mut starts = Vec::with_capacity(states + 1);
        starts.push(0);
        Self {
            values,
            starts,
            targets: Vec::with_capacity(transitions),
            weights: Vec::with_capacity(transitions),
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
        let (mut entries, mut next) = (Vec::new(), 0);
        for state in 0..starts.len() - 1 {
            // Rows only shrink, so each moves to where earlier ones were.
            let (row, start) = (next..starts[state + 1], starts[state]);
            let mut end = start;
            next = row.end;
            if targets[row.clone()].iter().all(|&target| target as usize == state) {
                builder.ending_states.push((state as u32, 0));
                durations.get_mut(state).into_iter().for_each(|turns| *turns = ValueId::ONE);
            } else if ordered(&mut targets[row.clone()], &mut weights[row.clone()]) {
                end += row.len();
                if start < row.start {
                    targets.copy_within(row.clone(), start);
                    weights.copy_within(row, start);
                }
            } else {
                entries.extend(row.map(|at| (targets[at], weights[at])));
                builder.sort(&mut entries);
                for entry in entries.drain(..) {
                    (targets[end], weights[end]) = entry;
                    end += 1;
                }
            }
            if end > start {
                let advance = |at: usize| i64::from(targets[at]) - state as i64;
                builder.profile.note(state, advance(start), advance(end - 1));
            }
            starts[state + 1] = end;
        }
        targets.truncate(starts[starts.len() - 1]);
        weights.truncate(targets.len());
        if durations.iter().all(|&turns| turns == ValueId::ONE) {
            durations = Vec::new();
        }
        Self { starts, targets, weights, durations, ..builder }
    }

    /// The number of rows so far, which is the state of the next one.
    pub fn states(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn transitions(&self) -> usize {
        self.targets.len() + self.choices.bytes() as usize / 8
    }

    /// Adds a row from pairs of a target and a non-negative weight, in any order. Repeated targets
    /// add up. A row without any weight loops on its state for ever. Leaves `entries` empty.
    pub fn push_row(&mut self, entries: &mut Vec<(u32, ValueId)>, duration: ValueId) {
        self.tidy(entries);
        let state = self.states();
        let advance = |at: usize| i64::from(entries[at].0) - state as i64;
        self.profile.note(state, advance(0), advance(entries.len() - 1));
        self.targets.extend(entries.iter().map(|entry| entry.0));
        self.weights.extend(entries.iter().map(|entry| entry.1));
        entries.clear();
        self.end_row(duration);
    }

    /// Adds such a row as an option of the next state, and gives its index among all options.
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
        entries.sort_unstable_by_key(|entry| entry.0);
        entries.dedup();
        self.push_row(entries, duration);
    }

    #[inline]
    fn tidy(&mut self, entries: &mut Vec<(u32, ValueId)>) {
        entries.retain(|&(_, weight)| weight != ValueId::ZERO);
        if entries.is_empty() {
            entries.push((self.states() as u32, ValueId::ONE));
        }
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            self.sort(entries);
        }
    }

    /// Sorts `entries` by target, and adds up those that share one.
    fn sort(&mut self, entries: &mut Vec<(u32, ValueId)>) {
        entries.sort_unstable_by_key(|&(target, _)| target);
        entries.dedup_by(|later, first| {
            let repeated = later.0 == first.0;
            if repeated {
                first.1 = self.values.sum(first.1, later.1);
            }
            repeated
        });
    }

    /// Adds `count` rows of one turn each, in which state `i` leads to `i + offsets[k]` with the
    /// positive `weights[k]`. The offsets increase.
    pub fn push_shifted_rows(&mut self, count: usize, offsets: &[i64], weights: &[ValueId]) {
        let (first, entries, width) = (self.states(), self.targets.len(), offsets.len());
        if count > 0 {
            self.profile.note(first + count - 1, offsets[0], offsets[width - 1]);
        }
        self.starts.extend((1..=count).map(|row| entries + row * width));
        // Rows are added in doubling batches: each is a copy of earlier ones, shifted.
        self.targets.extend(
            offsets.iter().map(|offset| (first as i64 + offset) as u32).take(count * width),
        );
        self.weights.extend(weights.iter().take(count * width));
        let mut done = count.min(1);
        while done < count {
            let batch = done.min(count - done).min(256);
            let (source, end) = (entries..entries + batch * width, self.targets.len());
            self.targets.extend_from_within(source.clone());
            self.targets[end..].iter_mut().for_each(|target| *target += done as u32);
            self.weights.extend_from_within(source);
            done += batch;
        }
    }

    /// Adds a state that belongs to the ending with this index.
    pub fn push_ending(&mut self, ending: usize) {
        self.ending_states.push((self.states() as u32, ending as u32));
        self.end_row(ValueId::ONE);
    }

    fn end_row(&mut self, duration: ValueId) {
        if duration != ValueId::ONE {
            self.durations.resize(self.states(), ValueId::ONE);
            self.durations.push(duration);
        }
        self.starts.push(self.targets.len());
    }

    /// The chain. Every target and `start` must be a state whose row was added.
    pub fn finish(mut self, start: usize, ending_names: Vec<String>, names: Names) -> Chain {
        let endings =
            Endings { names: ending_names, states: std::mem::take(&mut self.ending_states) };
        let choices = (self.choices.len() > 0).then(|| Box::new(std::mem::take(&mut self.choices)));
        let (matrix, values) = self.into_matrix();
        Chain { choices, ..Chain::new(matrix, values, names, Boundary::new(start, endings)) }
    }

    /// Like [`Self::finish`], for a chain whose states can all be reached from `start`.
    pub fn finish_reachable(self, start: usize, ending_names: Vec<String>, names: Names) -> Chain {
        let mut chain = self.finish(start, ending_names, names);
        chain.boundary.reaches_all = true;
        chain
    }

    fn into_matrix(mut self) -> (Matrix, ExactList) {
        let states = self.states();
        let durations = (!self.durations.is_empty()).then(|| {
            self.durations.resize(states, ValueId::ONE);
            self.durations
        });
        let weights = CsMatI::new((states, states), self.starts, self.targets, self.weights);
        (Matrix { weights, durations, profile: self.profile }, self.values.into_values())
    }
}

/// Whether the `targets` of a row increase, once it is turned round if they fell. Sparse products list them so.
#[inline(always)]
fn ordered(targets: &mut [u32], weights: &mut [ValueId]) -> bool {
    if targets.first() > targets.last() {
        targets.reverse();
        weights.reverse();
    }
    targets.is_sorted_by(|a, b| a < b)
}
