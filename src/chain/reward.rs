//! Named rewards that a walk collects.

use crate::error::{Error, Result, quoted};
use crate::number::Exact;

/// The state reward of this name gives the durations of a file's states.
pub(crate) const TURNS: &str = "turns";

/// Amounts of either sign, earned on each visit to a state and each use of a transition. Repeated
/// entries add up; endings earn nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reward {
    pub name: String,
    pub on_states: Vec<(u32, Exact)>,
    /// From, to, amount.
    pub on_transitions: Vec<(u32, u32, Exact)>,
}

impl Reward {
    /// The one of `rewards` that has this name, or has it with underscores as an export does.
    pub fn named<'a>(name: &str, rewards: &'a [Self]) -> Result<&'a Self> {
        let joined = |name: &str| name.replace(|letter: char| !letter.is_alphanumeric(), "_");
        let found = rewards.iter().find(|reward| reward.name == name);
        found.or_else(|| rewards.iter().find(|reward| joined(&reward.name) == name)).ok_or_else(
            || {
                let known: Vec<_> = rewards.iter().map(|reward| quoted(&reward.name)).collect();
                let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
                Error::input(format!(
                    "there is no reward named {}; the model has {known}",
                    quoted(name)
                ))
            },
        )
    }
}
