//! Method `dp`: the answers of the direct DP.

use super::game::Game;
use super::propagation::first_turns;
use super::tally::Tally;
use super::{propagation, recurrence};
use crate::advice::Advice;
use crate::budget::Budget;
use crate::error::{Error, ErrorKind, Result};
use crate::number::{Quantity, Real, Wide};
use crate::solver::Answers;

/// The moves that the DP may follow when it is the method asked for: some seconds' worth.
pub(crate) const MOST_WORK: u64 = 400_000_000;

/// The answers, and the places where the token can get stuck.
pub(crate) fn answers(game: &dyn Game, budget: &Budget) -> Result<(Answers, Vec<u64>)> {
    let tally = direct_dp(game, MOST_WORK, budget)?.ok_or_else(too_slow)?;
    Ok((from_tally(&tally), tally.stuck))
}

/// The direct DP: the backward recurrence if the game only moves forward, else turn-by-turn
/// propagation. `None` if that does not converge within `most_work` moves.
pub(crate) fn direct_dp(game: &dyn Game, most_work: u64, budget: &Budget) -> Result<Option<Tally>> {
    match recurrence::solve(game, most_work, budget)? {
        Some(tally) => Ok(Some(tally)),
        None => propagation::solve(game, most_work, budget),
    }
}

pub(crate) fn within(game: &dyn Game, turns: u64, budget: &Budget) -> Result<Quantity> {
    match first_turns(game, turns, MOST_WORK, budget)? {
        (covered, chance, _) if covered == turns => Ok(unproven(chance)),
        _ => Err(too_slow()),
    }
}

pub(crate) fn too_slow() -> Error {
    let cause = "the direct DP does not converge in reasonable time on this model";
    Error::new(ErrorKind::Convergence, cause).advise(&[Advice::DIRECT])
}

pub(crate) fn unproven(value: Wide) -> Quantity {
    Quantity::unproven(value.to_precise())
}

pub(crate) fn from_tally(tally: &Tally) -> Answers {
    // The masses add up to 1 but for rounding; dividing by their sum makes a certain outcome 1.
    let finish = tally.endings.iter().fold(Wide::zero(), |sum, &chance| sum + chance);
    let chance = |mass: Wide| unproven(mass / (finish + tally.never));
    let sometimes = !tally.never.is_zero() && !finish.is_zero();
    let turns = tally.never.is_zero().then_some(tally.finished_turns);
    Answers {
        expected_turns: turns.map_or_else(Quantity::infinite, unproven),
        std_dev: tally.variance.map(Wide::sqrt).map_or_else(Quantity::infinite, unproven),
        finish: chance(finish),
        never: chance(tally.never),
        turns_if_finished: sometimes.then(|| unproven(tally.finished_turns / finish)),
        endings: tally.endings.iter().copied().map(chance).collect(),
        reward: None,
    }
}
