//! A chain from a function that gives the row of each state.

use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::{Builder, Chain, Matrix, Names, ValueId, ValueTable};
use crate::error::Result;
use crate::number::Exact;

const INSTEAD: &[Advice] = &[Advice::plain("try a smaller size")];

/// What is known of a chain before its rows.
pub(crate) struct Outline {
    /// The states that have a row. The endings follow them.
    pub states: u64,
    pub start: u64,
    pub endings: &'static [&'static str],
    /// The most entries of a row.
    pub width: u64,
    /// How many weights a row has that no other row shares.
    pub own_weights: u64,
}

impl Outline {
    /// `row` adds the successors of a state with their weights. Repeated successors add up.
    pub fn fill<W: Into<Exact>>(
        self,
        budget: &Budget,
        mut row: impl FnMut(u64, &mut Vec<(u64, W)>),
    ) -> Result<Chain> {
        let all = self.states + self.endings.len() as u64;
        let transitions = self.states as f64 * self.width as f64;
        // The table of weights doubles as it grows.
        let weights = 2.0 * size_of::<Exact>() as f64 * self.own_weights as f64 * all as f64;
        let bytes = Matrix::bytes(all as f64, transitions) + weights;
        budget.require(bytes, format_args!("a matrix of {all} states"), INSTEAD)?;
        Builder::check_size(all as f64, transitions, budget, INSTEAD)?;

        let mut builder = Builder::new(ValueTable::default(), all as usize, transitions as usize);
        let mut successors = Vec::new();
        let mut entries = Vec::new();
        for state in 0..self.states {
            if state % 256 == 0 {
                budget.report("generating", state as f64 / all as f64);
            }
            row(state, &mut successors);
            for (target, weight) in successors.drain(..) {
                entries.push((target as u32, builder.values.add(&weight.into())));
            }
            builder.push_row(&mut entries, ValueId::ONE);
        }
        for ending in 0..self.endings.len() {
            builder.push_ending(ending);
        }
        let endings = self.endings.iter().map(|&name| name.to_owned()).collect();
        Ok(builder.finish(self.start as usize, endings, Names::Numbered { first: 0 }))
    }
}
