//! What every method finds out about a walk from the start.

use crate::number::Quantity;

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
