//! The options of a decision process.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::matrix::Matrix;
use super::model::{Absorbing, Chain};
use super::reward::Reward;
use super::values::ValueId;
use crate::number::Exact;

/// Rows that a player picks among. A state that has options keeps, in the chain's own matrix, a row
/// to all their successors: its graph is right, and its weights mean nothing.
#[derive(Clone, Debug)]
pub(crate) struct Choices {
    /// State `s` has the options `firsts[s]..firsts[s + 1]`. Later states have none.
    firsts: Vec<u32>,
    starts: Vec<usize>,
    targets: Vec<u32>,
    weights: Vec<ValueId>,
    /// What each option takes, beside the duration of its state.
    durations: Vec<ValueId>,
    names: Vec<u32>,
    spellings: Vec<String>,
    indices: FxHashMap<String, u32>,
    /// What the options earn, as if they were states, in the order of the chain's rewards.
    pub rewards: Vec<Reward>,
}

impl Default for Choices {
    fn default() -> Self {
        let (targets, weights, durations, names, indices, rewards) = Default::default();
        Self {
            firsts: vec![0],
            starts: vec![0],
            targets,
            weights,
            durations,
            names,
            spellings: vec![String::new()],
            indices,
            rewards,
        }
    }
}

impl Choices {
    pub fn len(&self) -> usize {
        self.durations.len()
    }

    /// Adds an option to `state`; no later state has one yet. The targets increase.
    pub(super) fn push(
        &mut self,
        state: usize,
        name: &str,
        entries: &[(u32, ValueId)],
        duration: ValueId,
    ) {
        self.firsts.resize(state + 2, self.len() as u32);
        self.firsts[state + 1] += 1;
        self.targets.extend(entries.iter().map(|entry| entry.0));
        self.weights.extend(entries.iter().map(|entry| entry.1));
        self.starts.push(self.targets.len());
        self.durations.push(duration);
        self.names.push(
            if name.is_empty() { Some(0) } else { self.indices.get(name).copied() }
                .unwrap_or(self.spellings.len() as u32),
        );
        if self.names.last() == Some(&(self.spellings.len() as u32)) {
            self.indices.insert(name.to_owned(), self.spellings.len() as u32);
            self.spellings.push(name.to_owned());
        }
    }

    #[inline]
    pub fn of(&self, state: usize) -> Range<usize> {
        match self.firsts.get(state..state + 2) {
            Some(&[first, end]) => first as usize..end as usize,
            _ => 0..0,
        }
    }

    /// Whether any state has two options.
    pub(super) fn has_decision(&self) -> bool {
        self.firsts.windows(2).any(|pair| pair[1] - pair[0] > 1)
    }

    /// The successors of an option, and their weights.
    #[inline]
    pub fn row(&self, option: usize) -> (&[u32], &[ValueId]) {
        let span = self.starts[option]..self.starts[option + 1];
        (&self.targets[span.clone()], &self.weights[span])
    }

    pub fn duration(&self, option: usize) -> ValueId {
        self.durations[option]
    }

    /// Empty if it has none.
    pub fn name(&self, option: usize) -> &str {
        &self.spellings[self.names[option] as usize]
    }

    /// The name of the option at `index` of `state`, if no other there has it; else its position from 1.
    pub fn label(&self, state: usize, index: usize) -> String {
        let (options, name) = (self.of(state), self.name(self.of(state).start + index));
        let is_own =
            !name.is_empty() && options.filter(|&other| self.name(other) == name).count() == 1;
        if is_own { name.to_owned() } else { (index + 1).to_string() }
    }

    pub fn bytes(&self) -> f64 {
        Matrix::bytes((self.len() + self.firsts.len() / 4) as f64, self.targets.len() as f64)
    }
}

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
    #[inline]
    pub fn ways(self, state: usize) -> impl ExactSizeIterator<Item = Way<'a>> + Clone {
        let (graph, options) =
            (self.graph(), self.choices().map_or(0..0, |choices| choices.of(state)));
        let count = if graph.is_ending(state) { 0 } else { options.len().max(1) };
        (0..count).map(move |index| match self.choices().filter(|_| !options.is_empty()) {
            Some(choices) => {
                let (targets, weights) = choices.row(options.start + index);
                Way { targets, weights, option: Some(options.start + index) }
            }
            None => Way {
                targets: graph.successors(state),
                weights: self.weight_ids(state),
                option: None,
            },
        })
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
                    (Some((option, _)), Some(amounts)) => own.plus(&amounts[option]),
                    (Some((option, choices)), None) => {
                        own.plus(&self.value(choices.duration(option)))
                    }
                }
            }));
        }
        amounts
    }

    /// States with the parts of what a visit earns on average. A state may come twice, or not at all.
    pub fn earnings(self, reward: &Reward) -> Vec<(usize, Exact)> {
        let mut earnings = Vec::new();
        let row = |state| (self.graph().successors(state), self.weight_ids(state));
        reward.for_each_mean(row, &self.chain.values, |state, amount| {
            earnings.extend((!self.graph().is_ending(state)).then(|| (state, amount.clone())))
        });
        earnings
    }

    /// What each option earns on average of the reward with this index.
    pub fn reward_per_option(self, reward: usize) -> Vec<Exact> {
        let Some(choices) = self.choices() else { return Vec::new() };
        choices.rewards[reward].per_row(
            choices.len(),
            |option| choices.row(option),
            &self.chain.values,
        )
    }

    /// The chain in which each state takes the way with the index that `policy` gives it.
    pub fn under(self, policy: &[u32]) -> Chain {
        let (whole, mut entries) = (self.chain, Vec::new());
        let mut builder = Builder::new(self.value_table(), self.states(), self.transitions());
        let mut owners = vec![None; self.choices().map_or(0, Choices::len)];
        for (state, &index) in policy.iter().enumerate() {
            let Some(way) = self.ways(state).nth(index as usize) else {
                builder.push_ending(self.endings().of(state).unwrap_or_default());
                continue;
            };
            let mut duration = self.matrix.duration(state);
            if let Some((option, choices)) = way.option.zip(self.choices()) {
                duration = builder.values.sum(duration, choices.duration(option));
                owners[option] = Some(state as u32);
            }
            entries.extend(way.targets.iter().copied().zip(way.weights.iter().copied()));
            builder.push_row(&mut entries, duration);
        }
        let mut rewards = whole.rewards.clone();
        for (reward, own) in
            rewards.iter_mut().zip(self.choices().into_iter().flat_map(|choices| &choices.rewards))
        {
            let owner = |option: u32| owners[option as usize];
            reward.on_states.extend(
                own.on_states
                    .iter()
                    .filter_map(|(option, amount)| Some((owner(*option)?, amount.clone()))),
            );
            reward.on_transitions.extend(
                own.on_transitions.iter().filter_map(|(option, to, amount)| {
                    Some((owner(*option)?, *to, amount.clone()))
                }),
            );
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
