//! Transitions in the order that they were given, and their grouping into rows.

use std::ops::Range;

use super::totals::Totals;
use crate::chain::values::{ValueId, ValueTable};
use crate::error::Error;
use crate::pages::reserve;
use crate::parallel::row_pieces;

/// Consecutive edges that leave one state.
struct Run {
    source: u32,
    /// The line of the first; 0 if there is none.
    line: u32,
    first: usize,
}

/// A list of weighted edges. Its size depends on their number, not on the states that they name.
#[derive(Default)]
pub(super) struct Edges {
    /// Where each row starts, in place of the runs, if the edges came as rows.
    starts: Vec<usize>,
    runs: Vec<Run>,
    targets: Vec<u32>,
    weights: Vec<ValueId>,
}

/// Edges grouped by state. Within a row they are in any order, and may repeat.
pub(super) struct Rows {
    starts: Vec<usize>,
    targets: Vec<u32>,
    weights: Vec<ValueId>,
    runs: Vec<Run>,
}

impl Edges {
    pub fn in_rows((starts, targets, weights): (Vec<usize>, Vec<u32>, Vec<ValueId>)) -> Self {
        Self { starts, runs: Vec::new(), targets, weights }
    }

    #[inline(always)]
    pub fn push(&mut self, source: u32, target: u32, weight: ValueId, line: usize) {
        if self.runs.last().is_none_or(|run| run.source != source) {
            self.runs.push(Run { source, line: line.try_into().unwrap_or(0), first: self.len() });
        }
        self.targets.push(target);
        self.weights.push(weight);
    }

    pub fn reserve(&mut self, edges: usize) {
        reserve(&mut self.targets, edges);
        reserve(&mut self.weights, edges);
    }

    pub fn len(&self) -> usize {
        self.targets.len()
    }

    pub fn bytes(&self) -> f64 {
        (size_of_val(&self.runs[..]) + 8 * self.len()) as f64
    }

    /// Gives state `s` the number `numbers[s]`.
    pub fn renumber(&mut self, numbers: &[u32]) {
        for run in &mut self.runs {
            run.source = numbers[run.source as usize];
        }
        self.renumber_targets(numbers);
    }

    /// The same, for edges whose sources are no states.
    pub fn renumber_targets(&mut self, numbers: &[u32]) {
        for state in &mut self.targets {
            *state = numbers[*state as usize];
        }
    }

    /// Adds `offset` to the number of every source.
    pub fn shift_sources(&mut self, offset: u32) {
        for run in &mut self.runs {
            run.source += offset;
        }
    }

    fn spans(&self) -> impl Iterator<Item = (u32, Range<usize>)> {
        let ends = self.runs.iter().skip(1).map(|run| run.first).chain([self.len()]);
        let rows =
            (0..).zip(self.starts.windows(2)).map(|(source, span)| (source, span[0]..span[1]));
        self.runs.iter().zip(ends).map(|(run, end)| (run.source, run.first..end)).chain(rows)
    }

    /// The weights of the edges that leave `state`.
    pub fn leaving(&self, state: u32) -> impl Iterator<Item = ValueId> {
        let spans = self.spans().filter(move |span| span.0 == state);
        spans.flat_map(|span| &self.weights[span.1]).copied()
    }

    /// The source, the target and the weight of each edge; with the first two swapped if they are `reversed`.
    pub fn iter(&self, reversed: bool) -> impl Iterator<Item = (u32, u32, ValueId)> {
        self.spans().flat_map(move |(source, span)| {
            span.map(move |at| {
                let target = self.targets[at];
                let (from, to) = if reversed { (target, source) } else { (source, target) };
                (from, to, self.weights[at])
            })
        })
    }

    /// Groups the edges by their source, or by their target if they are to be `reversed`.
    pub fn into_rows(mut self, states: usize, reversed: bool) -> Rows {
        if !reversed && self.runs.is_sorted_by_key(|run| run.source) {
            let mut starts = std::mem::take(&mut self.starts);
            starts.reserve_exact(states + 1 - starts.len());
            for run in &self.runs {
                starts.resize(run.source as usize + 1, run.first);
            }
            starts.resize(states + 1, self.len());
            return Rows { starts, targets: self.targets, weights: self.weights, runs: self.runs };
        }
        let mut starts = vec![0; states + 2];
        // `for_each` runs the nested iterators as nested loops, which `for` does not.
        for (source, ..) in self.iter(reversed) {
            starts[source as usize + 2] += 1;
        }
        for at in 2..starts.len() {
            starts[at] += starts[at - 1];
        }
        let mut targets = vec![0; self.len()];
        let mut weights = vec![ValueId::ZERO; self.len()];
        for (source, target, weight) in self.iter(reversed) {
            let at = &mut starts[source as usize + 1];
            (targets[*at], weights[*at]) = (target, weight);
            *at += 1;
        }
        starts.pop();
        Rows { starts, targets, weights, runs: if reversed { Vec::new() } else { self.runs } }
    }
}

impl Rows {
    pub fn states(&self) -> usize {
        self.starts.len() - 1
    }

    /// The states, in pieces for threads.
    pub fn pieces(&self) -> impl Iterator<Item = Range<usize>> {
        row_pieces(&self.starts)
    }

    /// Where each row starts, the targets, and the weights.
    pub fn into_parts(self) -> (Vec<usize>, Vec<u32>, Vec<ValueId>) {
        (self.starts, self.targets, self.weights)
    }

    #[inline(always)]
    pub fn row(&self, state: usize) -> impl ExactSizeIterator<Item = (u32, ValueId)> {
        let span = self.starts[state]..self.starts[state + 1];
        self.targets[span.clone()].iter().copied().zip(self.weights[span].iter().copied())
    }

    /// The rows of the `states`, which may be more, each with the entries that are `kept` and then any `added` one.
    pub fn revised(
        self,
        states: usize,
        kept: impl Fn(usize, u32) -> bool,
        mut added: impl FnMut(usize) -> Option<(u32, ValueId)>,
    ) -> Self {
        let mut starts = vec![0];
        let mut entries = (Vec::new(), Vec::new());
        for state in 0..states {
            let own = (state < self.states()).then(|| self.row(state)).into_iter().flatten();
            entries.extend(own.filter(|entry| kept(state, entry.0)).chain(added(state)));
            starts.push(entries.0.len());
        }
        Self { starts, targets: entries.0, weights: entries.1, ..self }
    }

    pub fn totals(&self, values: &ValueTable) -> Totals {
        let row =
            |from| self.row(from).map(move |(to, id)| (from, to as usize, values.nearest(id)));
        Totals::of(self.states(), (0..self.states()).flat_map(row))
    }

    /// Whether no edge leads to another state.
    #[inline(always)]
    pub fn is_absorbing(&self, state: usize) -> bool {
        self.row(state).all(|(target, _)| target as usize == state)
    }

    /// Places an `error` at the row of `state`.
    pub fn place(&self, error: Error, state: usize) -> Error {
        self.line(state).into_iter().fold(error, Error::at_line)
    }

    /// The line where the row of `state` begins.
    pub fn line(&self, state: usize) -> Option<usize> {
        let run = self.runs.iter().find(|run| run.source as usize == state)?;
        (run.line > 0).then_some(run.line as usize)
    }
}
