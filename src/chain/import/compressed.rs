//! A chain from compressed sparse rows.

use super::setup::Setup;
use super::triplets::Triplets;
use crate::budget::Budget;
use crate::chain::Chain;
use crate::chain::names::Names;
use crate::chain::values::{ValueId, ValueTable};
use crate::error::{Error, Result, quoted};
use crate::graph::SparseRows;
use crate::number::Exact;
use crate::pages::with_room;

/// Compressed sparse rows, with their numbers in a table. It is public for the Python package alone.
pub struct Compressed {
    starts: Vec<usize>,
    pub(super) columns: Vec<u32>,
    pub(super) ids: Vec<ValueId>,
    pub(super) values: ValueTable,
    /// The first entry that is no number.
    pub(super) fault: Option<(usize, Error)>,
    /// Whether all entries so far are above zero.
    is_positive: bool,
}

impl Compressed {
    /// The `starts` rise from 0 to the number of `columns`, none of which is past the last state.
    pub fn new(starts: Vec<usize>, columns: Vec<u32>) -> Self {
        let ids = with_room(columns.len());
        Self { starts, columns, ids, values: ValueTable::default(), fault: None, is_positive: true }
    }

    /// No rows yet, with room for so many `entries`.
    pub fn with_capacity(entries: usize) -> Self {
        Self { ids: with_room(entries), ..Self::new(vec![0], with_room(entries)) }
    }

    /// Adds whole rows of a dense matrix with so many `columns`.
    pub fn extend_dense(&mut self, cells: &[f64], columns: usize) {
        let is_full = |cells: &[f64]| cells.iter().fold(true, |all, &cell| all & (cell != 0.0));
        let are_all_kept = is_full(cells);
        let mut doubles = Vec::with_capacity(if are_all_kept { 0 } else { cells.len() });
        for row in cells.chunks(columns.max(1)) {
            if are_all_kept {
                self.columns.extend(0..columns as u32);
            } else if is_full(row) {
                self.columns.extend(0..columns as u32);
                doubles.extend_from_slice(row);
            } else {
                for (column, &cell) in (0..).zip(row).filter(|entry| *entry.1 != 0.0) {
                    self.columns.push(column);
                    doubles.push(cell);
                }
            }
            self.starts.push(self.columns.len());
        }
        self.extend_doubles(if are_all_kept { cells } else { &doubles });
    }

    /// Adds the next `values`. In the end there must be one for each column.
    #[inline]
    pub fn extend(&mut self, values: impl Iterator<Item = Result<Exact>>) {
        let first = self.ids.len();
        self.ids.extend(values.enumerate().map(|(at, value)| {
            let value = value.unwrap_or_else(|error| {
                self.fault.get_or_insert((first + at, error));
                Exact::ZERO
            });
            self.is_positive &= value.to_f64() > 0.0;
            self.values.add(&value)
        }));
    }

    /// The same, for `doubles`.
    pub fn extend_doubles(&mut self, doubles: &[f64]) {
        // No early exit, so that the loops are vectorized.
        let are_from = |least: f64| {
            doubles.iter().fold(true, |all, &double| all & (double >= least) & (double <= f64::MAX))
        };
        self.is_positive = self.is_positive && are_from(0.0_f64.next_up());
        if self.is_positive || are_from(f64::MIN) {
            self.values.add_doubles(doubles, &mut self.ids);
        } else {
            self.extend(doubles.iter().map(|&double| double.try_into()));
        }
    }

    /// The column and the value of each entry in a `row`.
    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> impl ExactSizeIterator<Item = (u32, ValueId)> {
        let span = self.starts[row]..self.starts[row + 1];
        self.columns[span.clone()].iter().copied().zip(self.ids[span].iter().copied())
    }

    pub(super) fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The numbers, and the rows without their zeros, with increasing columns. Repeats add up.
    pub(super) fn tidied(mut self) -> (ValueTable, SparseRows<ValueId>) {
        let is_ordered = |span: &[usize]| self.columns[span[0]..span[1]].is_sorted_by(|a, b| a < b);
        if self.is_positive && self.starts.windows(2).all(is_ordered) {
            let Self { starts, columns: targets, ids: weights, values, .. } = self;
            return (values, SparseRows { starts, targets, weights });
        }
        let mut rows = SparseRows::with_capacity(self.count(), self.columns.len());
        let mut entries = Vec::new();
        for row in 0..self.count() {
            entries.extend(self.row(row).filter(|entry| entry.1 != ValueId::ZERO));
            self.values.sort(&mut entries);
            rows.push_row(entries.drain(..));
        }
        (self.values, rows)
    }

    /// The row and the column of the first entry that is no number, and what is wrong with it.
    pub(super) fn first_fault(&self) -> Option<(u32, u32, Error)> {
        let (at, error) = self.fault.as_ref()?;
        let row = self.starts.partition_point(|start| start <= at) - 1;
        Some((row as u32, self.columns[*at], error.clone()))
    }

    /// The row, the column and the value of each entry.
    pub fn entries(&self) -> impl Iterator<Item = (u32, u32, Result<Exact>)> {
        let value = |at: usize| match &self.fault {
            Some((place, error)) if *place == at => Err(error.clone()),
            _ => Ok(self.values.get(self.ids[at])),
        };
        (0..).zip(self.starts.windows(2)).flat_map(move |(row, span)| {
            (span[0]..span[1]).map(move |at| (row, self.columns[at], value(at)))
        })
    }

    /// The chain with these transitions and `rewards`.
    pub fn into_chain(
        self,
        names: Option<Vec<String>>,
        rewards: Vec<Amounts>,
        setup: &Setup,
        budget: &Budget,
    ) -> Result<Chain> {
        let names = names.map_or(Names::Numbered { first: 0 }, Names::listed);
        let mut triplets = Triplets::new(names, setup, budget);
        if let Some(last) = Triplets::check_count(self.count() as u64)?.checked_sub(1) {
            triplets.mention(last as u32);
        }
        if !self.is_positive {
            self.entries().try_for_each(|(from, to, value)| {
                let weight = value.and_then(|value| triplets.weight(&value)).map_err(|error| {
                    let [from, to] = [from, to].map(|state| triplets.names.state(state as usize));
                    error.while_in(format_args!("entry ({from}, {to})"))
                })?;
                triplets.push(from, to, weight, 0)
            })?;
        } else {
            triplets.take_rows(self.values, (self.starts, self.columns, self.ids));
        }
        triplets.add_rewards(rewards)?;
        triplets.finish(setup)
    }
}

/// The name of a reward, and each amount with the state that earns it, or the transition from there.
pub type Amounts = (String, Vec<(u32, Option<u32>, Exact)>);

impl Triplets {
    /// Adds rewards that were given apart from the transitions.
    pub fn add_rewards(&mut self, rewards: Vec<Amounts>) -> Result<()> {
        for (name, amounts) in rewards {
            let refusal =
                |fault| Err(Error::input(format!("the reward {} {fault}", quoted(&name))));
            let on_states = amounts.iter().all(|(_, to, _)| to.is_none());
            if self.rewards.iter().any(|reward| reward.name == name) {
                return refusal("is there already");
            } else if !on_states && !self.actions.all.is_empty() {
                return refusal("of a decision process cannot be a matrix");
            }
            let reward = self.declare_reward(&name, on_states);
            for (from, to, amount) in amounts {
                self.earn(reward, from, to, amount)?;
            }
        }
        Ok(())
    }
}
