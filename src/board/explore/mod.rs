//! From a board with a program to a chain, by a search from the start.

mod play;
mod rows;

use std::sync::Arc;

use super::Board;
use super::program::Program;
use crate::advice::Advice;
use crate::budget::{Budget, size};
use crate::chain::{Builder, Chain, Matrix, Names, StateSpace, explore};
use crate::error::{Error, Result};
use play::Play;

impl Board {
    /// The states are numbered by cell, counters and phase, so that a forward game is triangular.
    pub(super) fn explore(&self, program: &Program, budget: &Budget) -> Result<Chain> {
        let mut play = Play::new(self, program, budget)?;
        let builder = explore(&mut play, budget)?;
        let (mut positions, rows) = play.finish();
        let (builder, numbers) = builder.sorted(&positions.sort());
        let names = Names::Positions(Arc::new(positions));
        let chain =
            builder.finish_reachable(numbers[0][0] as usize, self.ending_names.clone(), names);
        let mut chain = chain.earning(rows.into_rewards(&numbers));
        chain.objective.clone_from(&self.objective);
        self.check_turns_end(chain.absorbing())?;
        Ok(chain)
    }
}

impl StateSpace for Play<'_> {
    fn met(&self) -> usize {
        self.positions.len()
    }

    fn expand(&mut self, state: usize, builder: &mut Builder) -> Result<()> {
        self.play(state, builder)
    }

    fn check_size(&self, builder: &Builder, budget: &Budget) -> Result<()> {
        let positions = &self.positions;
        let states = positions.len() as f64;
        let transitions = builder.transitions() as f64;
        let matrix = Matrix::bytes(builder.states() as f64, transitions) + self.rows.bytes();
        // Growing lists hold up to twice their contents, and all are copied to put them in order.
        let bytes = 3.0 * (matrix + positions.bytes() + builder.values.bytes()) + 40.0 * states;
        budget.report("exploring the states", builder.states() as f64 / states);
        let rows = states.max(builder.options() as f64);
        if budget.affords(bytes) && rows < Builder::MOST_STATES as f64 / 2.0 {
            return Ok(());
        }
        let range = |(field, name): (usize, &str)| {
            let values = || (0..positions.len()).map(|state| positions.get(state, field));
            format!("{name} {} to {}", values().min().unwrap_or(0), values().max().unwrap_or(0))
        };
        let names = ["cell"].into_iter().chain(positions.counters.iter().map(String::as_str));
        let cause = format!(
            "the game outgrows the {} of memory that is available: it has {states} states so far, with {}",
            size(budget.memory() as f64),
            Vec::from_iter(names.enumerate().map(range)).join(", ")
        );
        let remedy = if positions.counters.is_empty() {
            "give the board a goal, or a nearer one"
        } else {
            "lower a counter's max, or make it a total if no rule reads it"
        };
        Err(Error::limit(cause).advise(&[Advice::plain(remedy), Advice::MORE_MEMORY]))
    }
}
