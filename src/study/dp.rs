//! Method `dp`: the answers of the direct DP.

use crate::budget::Budget;
use crate::engine::Model;
use crate::error::{Error, ErrorKind, Result};
use crate::number::{Quantity, Real, Wide};
use crate::question::Answers;
use crate::reference::{Tally, direct_dp, first_turns};

/// The moves that the DP may follow when it is the method asked for: some seconds' worth.
const MOST_WORK: u64 = 400_000_000;

pub(crate) fn answers(model: &Model, budget: &Budget) -> Result<Answers> {
    direct_dp(&*model.game(), MOST_WORK, budget)?
        .map(|tally| from_tally(&tally))
        .ok_or_else(too_slow)
}

pub(crate) fn within(model: &Model, turns: u64, budget: &Budget) -> Result<Quantity> {
    match first_turns(&*model.game(), turns, MOST_WORK, budget)? {
        (covered, chance, _) if covered == turns => Ok(unproven(chance)),
        _ => Err(too_slow()),
    }
}

fn too_slow() -> Error {
    Error::new(
        ErrorKind::Convergence,
        "the direct DP does not converge in reasonable time on this model; try --method direct",
    )
}

pub(crate) fn unproven(value: Wide) -> Quantity {
    Quantity::unproven(value.to_precise())
}

pub(crate) fn from_tally(tally: &Tally) -> Answers {
    // The masses add up to 1 but for rounding; dividing by their sum makes a certain outcome 1.
    let finish = tally.endings.iter().fold(Wide::zero(), |sum, &chance| sum + chance);
    let chance = |mass: Wide| unproven(mass / (finish + tally.never));
    let sometimes = !tally.never.is_zero() && !finish.is_zero();
    Answers {
        expected_turns: if tally.never.is_zero() {
            unproven(tally.finished_turns)
        } else {
            Quantity::infinite()
        },
        std_dev: tally
            .variance
            .map_or_else(Quantity::infinite, |variance| unproven(variance.sqrt())),
        finish: chance(finish),
        never: chance(tally.never),
        turns_if_finished: sometimes.then(|| unproven(tally.finished_turns / finish)),
        endings: tally.endings.iter().copied().map(chance).collect(),
        reward: None,
    }
}
