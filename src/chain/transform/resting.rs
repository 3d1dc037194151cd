//! Endings that go on paying.
//!
//! A walk that reaches an absorbing state stays there, and what that state earns counts under a
//! deadline, a discount and in the long run. Only a target stops it for good.

use crate::chain::boundary::Boundary;
use crate::chain::model::Absorbing;
use crate::chain::reward::{Reward, TURNS};
use crate::error::{Error, Result};
use crate::number::Exact;

impl Absorbing<'_> {
    /// Whether a walk that ends in `state` stays there, and does not stop.
    pub fn rests_at(self, state: usize) -> bool {
        !self.boundary.is_targeted && self.chain.matrix.graph().is_ending(state)
    }

    /// Whether the objective alone has made an ending of states that lead on.
    pub fn ends_at_objective(self) -> bool {
        self.boundary.ends_at_objective
    }

    /// The boundary in which each ending state that pays one of the `rewards` is no ending, but
    /// leads to itself; `None` if none does.
    pub fn resting(self, rewards: impl IntoIterator<Item = usize>) -> Result<Option<Boundary>> {
        if self.endings().states.is_empty() {
            return Ok(None);
        }
        let mut pays = vec![false; self.states()];
        let mut option_pays = vec![false; self.choices().map_or(0, |choices| choices.len())];
        for index in rewards {
            mark_earners(&self.rewards()[index], &mut pays);
            if let Some(choices) = self.choices() {
                mark_earners(&choices.rewards[index], &mut option_pays);
            }
        }
        let goes_on = |state: usize| {
            self.rests_at(state)
                && (pays[state] || option_pays[self.options(state)].contains(&true))
        };
        let mut endings = self.endings().clone();
        endings.states.retain(|&(state, _)| !goes_on(state as usize));
        if endings.states.len() == self.endings().states.len() {
            return Ok(None);
        }
        self.require_unit_steps(goes_on)?;
        let stopped = self.chain.matrix.stopped_at(endings.states.iter().map(|&(state, _)| state));
        Ok(Some(Boundary { stopped, ..Boundary::new(self.start(), endings) }))
    }

    /// A step in an absorbing state takes one turn. Fails if the reward `turns` says otherwise of a
    /// state that `goes_on` paying; 0 is what files give an ending.
    fn require_unit_steps(self, goes_on: impl Fn(usize) -> bool) -> Result<()> {
        let index = self.rewards().iter().position(|reward| reward.name == TURNS);
        let Some(index) = index.filter(|_| !self.is_continuous()) else { return Ok(()) };
        let of_states = turns_by_row(&self.rewards()[index], self.states());
        let choices = self.choices();
        let of_options = choices.map(|own| turns_by_row(&own.rewards[index], own.len()));
        let of_options = of_options.unwrap_or_default();
        for state in (0..self.states()).filter(|&state| goes_on(state)) {
            let options = &of_options[self.options(state)];
            let options = if options.is_empty() { &[Exact::ZERO] } else { options };
            let mut steps = options.iter().map(|turns| turns.plus(&of_states[state]));
            if let Some(turns) = steps.find(|turns| !turns.is_zero() && *turns != Exact::ONE) {
                let state = self.state_name(state);
                let cause = format!("the absorbing state {state} pays in steps of {turns} turns");
                let hint =
                    "give it one turn and the pay of one turn, or a second state to alternate with";
                return Err(Error::unsupported(cause).hint(hint));
            }
        }
        Ok(())
    }

    /// The same chain with the boundary that [`Self::resting`] gave, if any.
    pub fn or_at<'b>(self, boundary: &'b Option<Boundary>) -> Absorbing<'b>
    where
        Self: 'b,
    {
        boundary.as_ref().map_or(self, |boundary| self.chain.absorbing_at(boundary))
    }
}

fn turns_by_row(turns: &Reward, rows: usize) -> Vec<Exact> {
    let mut sums = vec![Exact::ZERO; rows];
    for (row, amount) in &turns.on_states {
        sums[*row as usize] = sums[*row as usize].plus(amount);
    }
    sums
}

fn mark_earners(reward: &Reward, earns: &mut [bool]) {
    let on_states = reward.on_states.iter().map(|(row, amount)| (row, amount));
    let on_transitions = reward.on_transitions.iter().map(|(row, _, amount)| (row, amount));
    for (&row, amount) in on_states.chain(on_transitions) {
        earns[row as usize] |= !amount.is_zero();
    }
}
