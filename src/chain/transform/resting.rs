//! Endings that go on paying.
//!
//! A walk that reaches an absorbing state stays there, and what that state earns counts under a
//! deadline, a discount and in the long run. Only a target stops it for good.

use crate::chain::boundary::Boundary;
use crate::chain::model::Absorbing;
use crate::chain::reward::Reward;

impl Absorbing<'_> {
    /// Whether a walk that ends in `state` stays there, and does not stop.
    pub fn rests_at(self, state: usize) -> bool {
        !self.boundary.is_targeted && self.chain.matrix.graph().is_ending(state)
    }

    /// The boundary in which each ending state that pays one of the `rewards` is no ending, but
    /// leads to itself; `None` if none does.
    pub fn resting(self, rewards: impl IntoIterator<Item = usize>) -> Option<Boundary> {
        let mut pays = vec![false; self.states()];
        let mut option_pays = vec![false; self.choices().map_or(0, |choices| choices.len())];
        for index in rewards {
            mark_earners(&self.rewards()[index], &mut pays);
            if let Some(choices) = self.choices() {
                mark_earners(&choices.rewards[index], &mut option_pays);
            }
        }
        let options = |state| self.choices().map_or(0..0, |choices| choices.of(state));
        let mut endings = self.endings().clone();
        endings.states.retain(|&(state, _)| {
            let state = state as usize;
            !(self.rests_at(state) && (pays[state] || option_pays[options(state)].contains(&true)))
        });
        if endings.states.len() == self.endings().states.len() {
            return None;
        }
        let stopped = self.chain.matrix.stopped_at(endings.states.iter().map(|&(state, _)| state));
        Some(Boundary { stopped, ..Boundary::new(self.start(), endings) })
    }

    /// The same chain with the boundary that [`Self::resting`] gave, if any.
    pub fn or_at<'b>(self, boundary: &'b Option<Boundary>) -> Absorbing<'b>
    where
        Self: 'b,
    {
        boundary.as_ref().map_or(self, |boundary| self.chain.absorbing_at(boundary))
    }
}

fn mark_earners(reward: &Reward, earns: &mut [bool]) {
    let on_states = reward.on_states.iter().map(|(row, amount)| (row, amount));
    let on_transitions = reward.on_transitions.iter().map(|(row, _, amount)| (row, amount));
    for (&row, amount) in on_states.chain(on_transitions) {
        earns[row as usize] |= !amount.is_zero();
    }
}
