//! Reference methods that play by a model's own rules.
//!
//! For a board they use neither the compiled matrix nor the compiler's move logic, and they share
//! no algorithm with the solvers, so a mistake in either shows as a disagreement.

mod atlas;
mod game;
mod propagation;
mod recurrence;
mod rules;
mod simulation;
mod tally;

pub(crate) use game::{ChainGame, Game};
pub(crate) use propagation::first_turns;
pub(crate) use rules::BoardGame;
pub(crate) use simulation::{Play, Sample, simulate};

use crate::budget::Budget;
use crate::error::Result;

pub(crate) use tally::Tally;

/// The direct DP: the backward recurrence if the game only moves forward, else turn-by-turn
/// propagation. `None` if that does not converge within `most_work` moves.
pub(crate) fn direct_dp(game: &dyn Game, most_work: u64, budget: &Budget) -> Result<Option<Tally>> {
    match recurrence::solve(game, most_work, budget)? {
        Some(tally) => Ok(Some(tally)),
        None => propagation::solve(game, most_work, budget),
    }
}
