//! The families of boards: the lines of each board file that follow its goal.

use std::collections::BTreeMap;

use super::random::Random;
use crate::advice::Advice;
use crate::budget::Budget;
use crate::error::Result;

const SIDES: u64 = 6;
const LONGEST_SHORT_JUMP: u64 = 50;
const EXACT_FINISH: &str = "overshoot = \"stay\"\n";
/// The memory that a jump takes to draw, write and parse again.
const BYTES_PER_JUMP: f64 = 500.0;

pub(crate) fn forward(goal: u64, random: Random, budget: &Budget) -> Result<String> {
    jumps(goal, goal / 100, random, budget, |from, random| {
        random.within(from + 1..goal.min(from + LONGEST_SHORT_JUMP) + 1)
    })
}

pub(crate) fn local(goal: u64, random: Random, budget: &Budget) -> Result<String> {
    let jumps = jumps(goal, goal / 50, random, budget, |from, random| {
        let near = from.saturating_sub(LONGEST_SHORT_JUMP)..goal.min(from + LONGEST_SHORT_JUMP + 1);
        random.other_than(from, near)
    })?;
    Ok(format!("{EXACT_FINISH}{jumps}"))
}

pub(crate) fn long(goal: u64, random: Random, budget: &Budget) -> Result<String> {
    let count = (goal / 5).min(1000);
    let jumps =
        jumps(goal, count, random, budget, |from, random| random.other_than(from, 0..goal))?;
    Ok(format!("{EXACT_FINISH}{jumps}"))
}

pub(crate) fn ruin(goal: u64) -> String {
    format!("start = {}\ndie = [-1, 1]\n\n[endings]\n0 = \"ruin\"\n", goal / 2)
}

/// The table of `count` jumps from random cells. No six cells in a row all have one, so from any
/// cell some roll of the d6 leads on to a plain cell or the goal, and the game is sure to finish.
fn jumps(
    goal: u64,
    count: u64,
    mut random: Random,
    budget: &Budget,
    target: impl Fn(u64, &mut Random) -> u64,
) -> Result<String> {
    let work = format!("a board with {count} jumps");
    budget.require(count as f64 * BYTES_PER_JUMP, &work, &[Advice::plain("try a smaller size")])?;
    let mut jumps = BTreeMap::new();
    while (jumps.len() as u64) < count {
        let from = random.within(1..goal);
        // Cell 0 has no jump, so the search downwards stops there.
        let below = (1..).take_while(|step| jumps.contains_key(&(from - step))).count() as u64;
        let above = (1..).take_while(|step| jumps.contains_key(&(from + step))).count() as u64;
        if below + 1 + above < SIDES {
            jumps.entry(from).or_insert_with(|| target(from, &mut random));
        }
    }
    let lines = jumps.iter().map(|(from, to)| format!("{from} = {to}\n"));
    Ok(["\n[jumps]\n".to_owned()].into_iter().chain(lines).collect())
}
