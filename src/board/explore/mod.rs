//! From a board with a program to a chain, by a search from the start.

mod earned;
mod play;

use std::sync::Arc;

use super::Board;
use super::program::Program;
use crate::advice::Advice;
use crate::budget::{Budget, size};
use crate::chain::{Builder, Chain, Matrix, Names, Positions, Reward, ValueId, ValueTable};
use crate::error::{Error, Result};
use crate::expression::{Operator, Value};
use crate::number::Exact;
use earned::Earned;
use play::{Phase, Play};

/// The rows as they were found, before the states are put in order.
struct Found {
    /// State `s` has the rows `firsts[s]..firsts[s + 1]`: none for an ending, and one for each option.
    firsts: Vec<u32>,
    starts: Vec<usize>,
    entries: Vec<(u32, ValueId)>,
    /// A row, a total, and the mean of what the row adds to it, if anything; in the order of the rows.
    earnings: Vec<(u32, u32, Exact)>,
    /// Pairs of a state and its ending.
    endings: Vec<(u32, u32)>,
    values: ValueTable,
}

impl Board {
    pub(super) fn explore(&self, program: &Program, budget: &Budget) -> Result<Chain> {
        let mut play = Play::new(self, program, budget)?;
        let (entries, earnings, endings, values) = Default::default();
        let mut found =
            Found { firsts: vec![0], starts: vec![0], entries, earnings, endings, values };
        let (mut state, mut next_check) = (0, 0);
        while state < play.positions.len() {
            if state + found.entries.len() >= next_check {
                next_check += 1 << 14;
                found.check_size(&play.positions, state, budget)?;
            } else if state.is_multiple_of(16) {
                // A few states may hold long numbers, or many counters.
                budget.check_time()?;
            }
            if let Some(ending) = play.play(state, &mut |row, earned| found.push(row, earned))? {
                found.endings.push((state as u32, ending as u32));
            }
            found.firsts.push(found.starts.len() as u32 - 1);
            state += 1;
        }
        let (positions, phases) = play.finish();
        let mut chain = found.into_chain(self, positions, &phases);
        chain.objective.clone_from(&self.objective);
        self.check_turns_end(chain.absorbing())?;
        Ok(chain)
    }
}

impl Found {
    /// Adds a row whose targets differ, and that has `earned` these sums of weight times amount.
    fn push(&mut self, row: &[(u32, Value)], earned: &mut Earned) -> Result<()> {
        self.entries.extend(
            row.iter().map(|(target, weight)| (*target, self.values.add(&weight.to_exact()))),
        );
        let number = self.starts.len() as u32 - 1;
        self.starts.push(self.entries.len());
        if !earned.is_empty() {
            let weight = row
                .iter()
                .try_fold(Value::ZERO, |sum, entry| sum.apply(Operator::Plus, &entry.1))?;
            for (total, sum) in earned.drain() {
                let mean = sum.apply(Operator::Over, &weight)?.to_exact();
                self.earnings.push((number, total as u32, mean));
            }
        }
        Ok(())
    }

    /// Fails if the search so far, and the chain that would be made of it, are past the budget.
    fn check_size(&self, positions: &Positions, done: usize, budget: &Budget) -> Result<()> {
        let (states, rows) = (positions.len() as f64, self.starts.len() as f64);
        let matrix =
            Matrix::bytes(rows, self.entries.len() as f64) + size_of_val(&self.earnings[..]) as f64;
        // Growing lists hold up to twice their contents, and all are copied to put them in order.
        let bytes = 3.0 * (matrix + positions.bytes() + self.values.bytes()) + 40.0 * states;
        budget.check_time()?;
        budget.report("exploring the states", done as f64 / states);
        if budget.affords(bytes) && states.max(rows) < Builder::MOST_STATES as f64 / 2.0 {
            return Ok(());
        }
        let mut ranges = vec![(u64::MAX, 0); 1 + positions.counters.len()];
        for state in 0..positions.len() {
            for (range, number) in ranges
                .iter_mut()
                .zip([positions.cell(state)].into_iter().chain(positions.values(state)))
            {
                *range = (range.0.min(number), range.1.max(number));
            }
        }
        let names = ["cell"].into_iter().chain(positions.counters.iter().map(String::as_str));
        let ranges = Vec::from_iter(
            names.zip(ranges).map(|(name, (least, most))| format!("{name} {least} to {most}")),
        );
        let cause = format!(
            "the game outgrows the {} of memory that is available: it has {states} states so far, with {}",
            size(budget.memory() as f64),
            ranges.join(", ")
        );
        let remedy = if positions.counters.is_empty() {
            "give the board a goal, or a nearer one"
        } else {
            "lower a counter's max, or make it a total if no rule reads it"
        };
        Err(Error::limit(cause).advise(&[Advice::plain(remedy), Advice::MORE_MEMORY]))
    }

    /// Numbers the states by cell, counters and phase, so that a forward game is triangular.
    fn into_chain(self, board: &Board, mut positions: Positions, phases: &[Phase<'_>]) -> Chain {
        let order = positions.sort();
        let mut numbers = vec![0; order.len()];
        (0..).zip(&order).for_each(|(number, &old)| numbers[old as usize] = number);
        let (mut builder, mut entries) =
            (Builder::new(self.values, order.len(), self.entries.len()), Vec::new());
        let mut of_states = Vec::from_iter(board.totals().iter().map(|name| Reward::new(name)));
        let mut of_options = of_states.clone();
        for (state, &old) in order.iter().enumerate() {
            let rows = self.firsts[old as usize] as usize..self.firsts[old as usize + 1] as usize;
            let phase = phases[positions.phase(state)];
            if rows.is_empty() {
                builder.push_ending(
                    self.endings[self.endings.partition_point(|ending| ending.0 < old)].1 as usize,
                );
            }
            for (index, row) in rows.enumerate() {
                let found = &self.entries[self.starts[row]..self.starts[row + 1]];
                entries.extend(
                    found.iter().map(|&(target, weight)| (numbers[target as usize], weight)),
                );
                let (rewards, earner) = match phase {
                    Phase::Choose(_, options) => (
                        &mut of_options,
                        builder.push_option(&options[index].0, &mut entries, ValueId::ZERO),
                    ),
                    _ => {
                        let duration = builder.values.add(&phase.duration().into());
                        builder.push_row(&mut entries, duration);
                        (&mut of_states, state as u32)
                    }
                };
                let first = self.earnings.partition_point(|earning| (earning.0 as usize) < row);
                let own =
                    self.earnings[first..].iter().take_while(|earning| earning.0 as usize == row);
                for (_, total, amount) in own {
                    rewards[*total as usize].on_states.push((earner, amount.clone()));
                }
            }
            if let Phase::Choose(..) = phase {
                builder.push_choice(&mut entries, ValueId::ZERO);
            }
        }
        let names = Names::Positions(Arc::new(positions));
        builder
            .finish_reachable(numbers[0] as usize, board.ending_names.clone(), names)
            .earning((of_states, of_options))
    }
}
