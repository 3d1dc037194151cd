//! Columns of counts that may be no states, but totals or measures of the others.

use super::headings::Vocabulary;
use super::names::in_doubt;
use super::states::States;
use crate::chain::{Totals, Triplets};
use crate::error::Result;

/// In how many rows a column is the sum of the others, is that without the diagonal, is at least their sum,
/// and is all that keeps the row from summing to 1 or 100; and its largest number.
#[derive(Clone, Copy, Default)]
struct Evidence {
    sums: usize,
    departures: usize,
    majorities: usize,
    excesses: usize,
    largest: f64,
}

/// What the numbers of a matrix show of its columns, where its rows do not sum to 1 or 100.
pub(super) struct Suspects<'a> {
    states: &'a States<'a>,
    totals: &'a Totals,
    columns: Vec<Evidence>,
    /// The rows that have any number, and those of them that sum to neither 1 nor 100.
    rows: usize,
    odd_rows: usize,
    /// The share by which rounding may have changed a sum.
    gap: f64,
}

impl<'a> Suspects<'a> {
    pub fn new(states: &'a States, totals: &'a Totals, triplets: &Triplets) -> Self {
        let entries = || triplets.entries(states.options.setup.transpose);
        let gap = if totals.are_whole { 0.0 } else { 0.01 };
        let is_whole = |sum: f64| (sum - 100.0).abs() <= 1.0 || (sum - 1.0).abs() < gap;
        let mut diagonal = vec![0.0; totals.rows.len()];
        for (state, _, number) in entries().filter(|entry| entry.0 == entry.1) {
            diagonal[state] = number;
        }
        let mut columns = vec![Evidence::default(); totals.rows.len()];
        for (from, to, number) in entries() {
            let others = totals.rows[from] - number;
            let equals = |sum: f64| usize::from((number - sum).abs() <= gap * number);
            let column = &mut columns[to];
            column.sums += equals(others);
            column.departures += equals(others - diagonal[from]);
            column.majorities += usize::from(number >= others);
            column.excesses += usize::from(is_whole(others) && !is_whole(totals.rows[from]));
            column.largest = column.largest.max(number);
        }
        let filled = || totals.rows.iter().filter(|&&sum| sum > 0.0);
        let odd_rows = filled().filter(|&&sum| !is_whole(sum)).count();
        Self { states, totals, columns, rows: filled().count(), odd_rows, gap }
    }

    /// Whether the column of a `state` is the sum of the others, and so is its row if it has one.
    pub fn is_total(&self, state: usize) -> bool {
        let sums = &self.totals.rows;
        let is_sum_of_rows = || {
            let all: f64 = sums.iter().sum();
            sums[state] == 0.0 || (2.0 * sums[state] - all).abs() <= self.gap * all
        };
        let may_be = self.rows > 0 && sums.len() > 2 && !self.states.options.setup.rates;
        may_be && self.columns[state].sums == self.rows && is_sum_of_rows()
    }

    fn unkept(&self) -> impl Iterator<Item = (usize, &str)> {
        let names = self.states.names.iter().map(|name| name.as_str()).enumerate();
        names.filter(|(_, name)| self.rows > 0 && !self.states.options.keeps(name))
    }

    /// Refuses a total that has an entry of at least this `size`.
    pub fn require_no_total(&self, size: f64) -> Result<()> {
        let is_total = |state: usize| self.is_total(state) && self.columns[state].largest >= size;
        let Some((_, name)) = self.unkept().find(|state| is_total(state.0)) else { return Ok(()) };
        Err(in_doubt(name, "a total, since it is the sum of the others"))
    }

    /// Refuses a column that may be a measure. A state `is_ending` if it has only a column, or in a
    /// transposed matrix only a row; and `is_apart` if an empty column stands before it.
    pub fn require_no_measure(
        &self,
        is_ending: impl Fn(usize) -> bool,
        is_apart: impl Fn(usize) -> bool,
    ) -> Result<()> {
        let Self { states, ref columns, rows, odd_rows, .. } = *self;
        let setup = &states.options.setup;
        let are_small =
            (0..states.names.len()).all(|at| is_ending(at) || columns[at].largest <= 1.0);
        let are_chances = are_small && !self.totals.are_whole && !setup.rates;
        for (state, name) in self.unkept().filter(|state| is_ending(state.0)) {
            let Evidence { departures, majorities, excesses, largest, .. } = columns[state];
            // A table of counts has its columns in order, or its endings last.
            let is_leading = state == 0 && majorities == rows && !states.names.is_sorted();
            let is_excess = rows > 1 && excesses == odd_rows.max(1) || are_chances && largest > 1.0;
            let is_loss = rows > 1 && departures == rows && largest > 2.0;
            let is_named = || Vocabulary::MEASURE.is_in(name) || Vocabulary::TOTAL.has(name);
            if is_leading || is_excess || is_loss || is_named() || is_apart(state) {
                let mut error = in_doubt(name, "a measure of the others, since it has no row");
                if states.options.rewards().all(|reward| reward != name) && !setup.transpose {
                    error = error.offer(("reward", name), "it is what a turn in each state earns");
                }
                return Err(error);
            }
        }
        Ok(())
    }
}
