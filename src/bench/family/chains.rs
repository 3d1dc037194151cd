//! The families that are no boards. Each has one ending, which is its last state.

use super::random::Random;
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::{Builder, Chain, Matrix, Names, ValueId, ValueTable};
use crate::error::Result;
use crate::number::Exact;

const INSTEAD: &[Advice] = &[Advice::plain("try a smaller size")];

/// States are numbered row by row; a step off the square ends the walk.
pub(crate) fn grid(side: u64, budget: &Budget) -> Result<Chain> {
    let border = side * side;
    let mut builder = builder(border, 4, budget)?;
    let mut entries = Vec::new();
    for row in 0..side {
        budget.report("generating", row as f64 / side as f64);
        for column in 0..side {
            let (up, left) = (row.wrapping_sub(1), column.wrapping_sub(1));
            let neighbours = [(up, column), (row, left), (row, column + 1), (row + 1, column)];
            entries.extend(neighbours.map(|(row, column)| {
                let state = if row < side && column < side { row * side + column } else { border };
                (state as u32, ValueId::ONE)
            }));
            builder.push_row(&mut entries, ValueId::ONE);
        }
    }
    Ok(finish(builder, side / 2 * (side + 1), "border"))
}

/// The exit chance is a positive multiple of 10^-9, so that every chance is a short decimal; the
/// successors share the rest equally.
pub(crate) fn expander(states: u64, mut random: Random, budget: &Budget) -> Result<Chain> {
    const SUCCESSORS: u64 = 5;
    const CERTAIN: u64 = 1_000_000_000;
    const LARGEST_EXIT: u64 = CERTAIN / 500;

    // Each row has two weights of its own, and their table doubles as it grows.
    let weights = 4.0 * size_of::<Exact>() as f64 * states as f64;
    let matrix = Matrix::bytes(states as f64, (SUCCESSORS + 1) as f64 * states as f64);
    budget.require(matrix + weights, format_args!("a matrix of {states} states"), INSTEAD)?;
    let mut builder = builder(states, SUCCESSORS + 1, budget)?;
    let mut entries: Vec<(u32, ValueId)> = Vec::new();
    for state in 0..states {
        if state % 4096 == 0 {
            budget.report("generating", state as f64 / states as f64);
        }
        let exit = random.within(1..LARGEST_EXIT + 1);
        let share = builder.values.add(&(CERTAIN - exit).into());
        while (entries.len() as u64) < SUCCESSORS {
            let entry = (random.other_than(state, 0..states) as u32, share);
            if !entries.contains(&entry) {
                entries.push(entry);
            }
        }
        entries.push((states as u32, builder.values.add(&(SUCCESSORS * exit).into())));
        builder.push_row(&mut entries, ValueId::ONE);
    }
    Ok(finish(builder, 0, "exit"))
}

/// Room for `rows` rows of `width` entries and the ending, if the budget allows.
fn builder(rows: u64, width: u64, budget: &Budget) -> Result<Builder> {
    Builder::check_size((rows + 1) as f64, (rows * width) as f64, budget, INSTEAD)?;
    Ok(Builder::new(ValueTable::default(), rows as usize + 1, (rows * width) as usize))
}

fn finish(mut builder: Builder, start: u64, ending: &str) -> Chain {
    builder.push_ending(0);
    builder.finish(start as usize, vec![ending.to_owned()], Names::Numbered { first: 0 })
}
