//! What every method finds out about a walk from the start.

use crate::number::{Ball, Quantity};

pub(crate) struct Answers {
    pub expected_turns: Quantity,
    pub std_dev: Quantity,
    pub finish: Quantity,
    pub never: Quantity,
    pub turns_if_finished: Option<Quantity>,
    /// In the order of the chain's endings.
    pub endings: Vec<Quantity>,
    pub reward: Option<Quantity>,
}

impl Answers {
    /// For a walk that is sure to reach one of the `endings`. A deviation that is not wanted is infinite.
    pub fn certain(mean: Ball, std_dev: Option<Ball>, endings: Vec<Quantity>) -> Self {
        Self {
            expected_turns: mean.to_quantity(),
            std_dev: std_dev.map_or_else(Quantity::infinite, Ball::to_quantity),
            finish: Quantity::certainly(true),
            never: Quantity::certainly(false),
            turns_if_finished: None,
            endings,
            reward: None,
        }
    }
}
