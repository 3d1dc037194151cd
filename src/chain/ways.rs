//! The ways to go on from each state of a decision process, and the chain that a policy makes of them.

use std::ops::Range;

use super::builder::Builder;
use super::choices::Choices;
use super::model::{Absorbing, Chain};
use super::reward::Reward;
use super::values::ValueId;
use crate::error::{Error, Result};
use crate::graph::NONE;
use crate::number::{Exact, ExactList};

/// One way to go on from a state: an option, or the row of a state without any.
#[derive(Clone, Copy)]
pub(crate) struct Way<'a> {
    pub targets: &'a [u32],
    pub weights: &'a [ValueId],
    pub option: Option<usize>,
}

impl<'a> Absorbing<'a> {
    pub fn choices(self) -> Option<&'a Choices> {
        self.chain.choices.as_deref()
    }

    /// The ways to go on from `state`. An ending has none.
    #[inline(always)]
    pub fn ways(self, state: usize) -> impl ExactSizeIterator<Item = Way<'a>> + Clone {
        let options = self.options(state).len();
        let count = if self.graph().is_ending(state) { 0 } else { options.max(1) };
        (0..count).map(
            #[inline(always)]
            move |index| self.way(state, index),
        )
    }

    /// The one of those with this `index`.
    #[inline(always)]
    pub fn way(self, state: usize, index: usize) -> Way<'a> {
        let option = self.options(state).nth(index);
        let (targets, weights) = match option.zip(self.choices()) {
            Some((option, choices)) => choices.row(option),
            None => self.slices(state),
        };
        Way { targets, weights, option }
    }

    /// The options of `state`, even if it is an ending.
    #[inline(always)]
    pub fn options(self, state: usize) -> Range<usize> {
        self.choices().map_or(0..0, |choices| choices.of(state))
    }

    /// What each of the [`Self::ways`] of each state earns on average of the reward with this index, or
    /// without one its turns.
    pub fn amounts(self, reward: Option<usize>) -> Vec<Exact> {
        let of_states = reward.map(|reward| self.reward_per_visit(&self.rewards()[reward]));
        let of_options = reward.map(|reward| self.reward_per_option(reward));
        let mut amounts = Vec::new();
        for state in 0..self.states() {
            let own =
                of_states.as_ref().map_or(self.duration(state), |amounts| amounts[state].clone());
            amounts.extend(self.ways(state).map(|way| {
                match (way.option.zip(self.choices()), &of_options) {
                    (None, _) => own.clone(),
                    (Some((option, _)), Some(amounts)) => own.plus(&amounts.get(option)),
                    (Some((option, choices)), None) => {
                        own.plus(&self.value(choices.duration(option)))
                    }
                }
            }));
        }
        amounts
    }

    /// Whether no way of `state` takes any time.
    pub fn is_instant(self, state: usize) -> bool {
        let choices = self.choices().into_iter();
        let mut extra = choices.flat_map(|own| own.of(state).map(|option| own.duration(option)));
        !self.takes_time(state) && extra.all(|turns| self.value(turns).is_zero())
    }

    /// The index of each state's first way among all, and then their number.
    pub fn first_ways(self) -> Vec<usize> {
        let mut firsts = vec![0];
        for state in 0..self.states() {
            firsts.push(firsts[state] + self.ways(state).len());
        }
        firsts
    }

    /// About the transitions of all ways.
    pub fn way_transitions(self) -> usize {
        self.transitions().max(self.choices().map_or(0, Choices::transitions))
    }

    /// The turns that each way takes, for questions that count turn by turn.
    pub fn way_turns(self) -> Result<Vec<u64>> {
        let mut all = Vec::new();
        for state in 0..self.states() {
            let own = self.whole_turns(state)?;
            for way in self.ways(state) {
                let extra =
                    way.option.zip(self.choices()).map(|(option, own)| own.duration(option));
                let extra = extra.map_or(Some(0), |extra| self.value(extra).to_count());
                all.push(extra.and_then(|extra| own.checked_add(extra)).ok_or_else(|| {
                    let state = self.state_name(state);
                    Error::unsupported(format!(
                        "an action of state {state} takes no whole number of turns"
                    ))
                })?);
            }
        }
        Ok(all)
    }

    /// States with the parts of what a visit earns on average. A state may come twice, or not at all.
    pub fn earnings(self, reward: &Reward) -> Vec<(usize, Exact)> {
        let mut earnings = Vec::new();
        reward.for_each_mean(
            |state| self.slices(state),
            &self.chain.values,
            |state, amount| {
                earnings.extend((!self.graph().is_ending(state)).then(|| (state, amount.clone())))
            },
        );
        earnings
    }

    /// What each option earns on average of the reward with this index.
    pub fn reward_per_option(self, reward: usize) -> ExactList {
        let Some(choices) = self.choices() else { return ExactList::default() };
        let row = |option| choices.row(option);
        choices.rewards[reward].per_row(choices.len(), row, &self.chain.values)
    }

    /// The chain in which each state takes the way with the index that `policy` gives it.
    pub fn under(self, policy: &[u32]) -> Chain {
        let whole = self.chain;
        let mut builder = Builder::new(self.value_table(), self.states(), self.transitions());
        // The state of each option that is taken, if any option earns.
        let of_options = self.choices().map_or(&[][..], |choices| &choices.rewards);
        let options = self.choices().filter(|_| !of_options.is_empty()).map_or(0, Choices::len);
        let mut owners = vec![NONE; options];
        for (state, &index) in policy.iter().enumerate() {
            let option = self.options(state).nth(index as usize);
            if let Some(owner) = option.and_then(|option| owners.get_mut(option)) {
                *owner = state as u32;
            }
            if index as usize >= self.ways(state).len() {
                builder.push_ending(self.endings().of(state).unwrap_or_default());
                continue;
            }
            let way = self.way(state, index as usize);
            let mut duration = self.matrix.duration(state);
            if let Some((option, choices)) = way.option.zip(self.choices()) {
                duration = builder.values.sum(duration, choices.duration(option));
            }
            builder.push_copy(way.targets, way.weights, duration);
        }
        let mut rewards = whole.rewards.clone();
        let owner = |option: &u32| Some(owners[*option as usize]).filter(|&state| state != NONE);
        for (reward, own) in rewards.iter_mut().zip(of_options) {
            for (option, amount) in &own.on_states {
                reward.on_states.extend(owner(option).map(|state| (state, amount.clone())));
            }
            for (option, to, amount) in &own.on_transitions {
                reward
                    .on_transitions
                    .extend(owner(option).map(|state| (state, *to, amount.clone())));
            }
        }
        // The new chain cannot tell a target from an absorbing state, which would go on paying.
        let earns =
            |state: u32| !self.graph().is_ending(state as usize) || self.rests_at(state as usize);
        for reward in &mut rewards {
            reward.on_states.retain(|entry| earns(entry.0));
            reward.on_transitions.retain(|entry| earns(entry.0));
        }
        let chain = builder.finish(self.start(), self.endings().names.clone(), whole.names.clone());
        Chain { labels: whole.labels.clone(), rewards, ..chain }
    }
}

impl Chain {
    /// Gives the chain its rewards, each for the states and for the options. If no state has two
    /// options, they become plain rows.
    pub(crate) fn earning(mut self, (of_states, of_options): (Vec<Reward>, Vec<Reward>)) -> Self {
        self.rewards = of_states;
        let Some(choices) = &mut self.choices else { return self };
        choices.rewards = of_options;
        if choices.has_decision() { self } else { self.absorbing().under(&vec![0; self.states()]) }
    }
}
