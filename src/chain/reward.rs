//! Named rewards that a walk collects.

use super::Chain;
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

impl Chain {
    pub(crate) fn rewards(&self) -> &[Reward] {
        &self.rewards
    }

    /// What a visit to each state earns on average, the transition out of it included.
    pub(crate) fn reward_per_visit(&self, reward: &Reward) -> Vec<Exact> {
        let mut amounts = vec![Exact::ZERO; self.states()];
        let mut earn = |state: usize, amount: &Exact| amounts[state] = amounts[state].plus(amount);
        reward.on_states.iter().for_each(|(state, amount)| earn(*state as usize, amount));
        for entries in reward.on_transitions.chunk_by(|a, b| a.0 == b.0) {
            let from = entries[0].0 as usize;
            let chances = self.chances(from);
            for (_, to, amount) in entries {
                if let Ok(at) = self.graph().successors(from).binary_search(to) {
                    earn(from, &Exact::from_rational(amount.to_rational() * &chances[at].1));
                }
            }
        }
        amounts
    }

    pub(crate) fn reward(&self, name: &str) -> Result<&Reward> {
        self.rewards.iter().find(|reward| reward.name == name).ok_or_else(|| {
            let known: Vec<_> = self.rewards.iter().map(|reward| quoted(&reward.name)).collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            Error::input(format!(
                "there is no reward named {}; the model has {known}",
                quoted(name)
            ))
        })
    }
}
