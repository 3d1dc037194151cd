//! A chain rearranged so that a file of it keeps its answers.
//!
//! Whoever reads a file starts on its first state, and takes every absorbing state for an ending.
//! So the start goes first, every ending gets a state, and a state where the walk is stuck without
//! ending alternates with a twin. An ending that goes on paying keeps its options.

use std::borrow::Cow;

use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::Chain;
use crate::chain::builder::Builder;
use crate::chain::model::Absorbing;
use crate::chain::names::Names;
use crate::chain::reward::TURNS;
use crate::chain::values::ValueId;
use crate::error::{Error, Result};

impl Chain {
    /// The indices of the rewards, but for one that only repeats the durations.
    pub(crate) fn own_rewards(&self) -> impl Iterator<Item = usize> {
        let is_own = move |&index: &usize| {
            let reward = &self.rewards[index];
            let by_option = self.choices.as_ref().map(|choices| &choices.rewards[index]);
            let is_time =
                |(state, amount): &(u32, _)| self.absorbing().duration(*state as usize) == *amount;
            reward.name != TURNS
                || !reward.on_transitions.is_empty()
                || by_option.is_some_and(|own| !own.on_transitions.is_empty())
                || self.is_continuous && !reward.on_states.iter().all(is_time)
        };
        (0..self.rewards.len()).filter(is_own)
    }

    /// Refuses a chain with choices, for `work` that has no room for them.
    pub(crate) fn require_no_choices(&self, work: &str) -> Result<()> {
        if !self.has_choices() {
            return Ok(());
        }
        let instead = Advice::plain("take the chain of the best play from `Prepared::chain`");
        Err(Error::unsupported(format!("{work} cannot hold choices")).advise(&[instead]))
    }
}

/// A chain whose start is state 0, and whose absorbing states are exactly its endings.
pub(crate) struct Portable<'a> {
    chain: Chain,
    /// The chain that holds the names and the rewards.
    source: Cow<'a, Chain>,
    /// The state of the source behind each state, but for the added endings, which come last.
    origins: Vec<u32>,
    /// The states from here to the added endings are twins.
    first_twin: usize,
}

impl<'a> Portable<'a> {
    /// For a format that has durations and labels.
    pub fn labelled(source: &'a Chain, budget: &Budget) -> Result<Self> {
        Self::new(Cow::Borrowed(source), false, budget)
    }

    /// For a format that has only a matrix: every state lasts one turn, and each ending is one state.
    pub fn bare(source: &'a Chain, budget: &Budget) -> Result<Self> {
        let chain = source.absorbing();
        if chain.has_unit_durations() || chain.is_continuous() {
            return Self::new(Cow::Borrowed(source), true, budget);
        }
        Self::new(Cow::Owned(chain.in_whole_turns(&budget.less(chain.bytes()))?), true, budget)
    }

    fn new(held: Cow<'a, Chain>, bare: bool, budget: &Budget) -> Result<Self> {
        let source = held.absorbing();
        if source.is_continuous() && source.own_states() < source.states() {
            let instead = Advice::option("give one state to {}", "from");
            let cause = "a file in continuous time cannot hold a start distribution";
            return Err(Error::unsupported(cause).advise(&[instead]));
        }
        let bytes = 2.0 * source.bytes() + 8.0 * source.states() as f64;
        budget.require(bytes, "the export", &[Advice::MORE_MEMORY])?;
        // A file would lose the length of a step in an ending that pays.
        source.resting(held.own_rewards())?;
        let graph = source.graph();
        let start = source.start();
        let ending_of =
            |state| graph.is_ending(state).then(|| source.endings().of(state)).flatten();

        let mut numbers = vec![0; source.states()];
        let mut origins = Vec::new();
        let mut ending_states = vec![None; source.endings().names.len()];
        for state in [start].into_iter().chain((0..source.states()).filter(|&state| state != start))
        {
            let next = origins.len() as u32;
            let shared = ending_of(state).map(|ending| *ending_states[ending].get_or_insert(next));
            numbers[state] = shared.filter(|_| bare).unwrap_or(next);
            origins.extend((numbers[state] == next).then_some(state as u32));
        }

        let values = source.value_table();
        let mut builder = Builder::new(values, origins.len(), source.transitions());
        let first_twin = origins.len();
        let mut entries = Vec::new();
        for number in 0..first_twin {
            let state = origins[number] as usize;
            if let Some(ending) = ending_of(state) {
                if let Some(choices) = source.choices().filter(|_| source.rests_at(state)) {
                    for option in choices.of(state) {
                        entries.push((number as u32, ValueId::ONE));
                        builder.push_option(choices.name(option), &mut entries, ValueId::ZERO);
                    }
                }
                builder.push_ending(ending);
                continue;
            }
            let twin = (graph.successors(state) == [state as u32]).then_some(origins.len() as u32);
            origins.extend(twin.map(|_| state as u32));
            for way in source.ways(state) {
                if let Some(twin) = twin {
                    entries.push((twin, ValueId::ONE));
                } else {
                    let targets = way.targets.iter().map(|&to| numbers[to as usize]);
                    entries.extend(targets.zip(way.weights.iter().copied()));
                    // A loop changes nothing in continuous time, and a table of rates cannot hold one.
                    entries.retain(|entry| !source.is_continuous() || entry.0 as usize != number);
                }
                if let Some((option, choices)) = way.option.zip(source.choices()) {
                    let duration = choices.duration(option);
                    builder.push_option(choices.name(option), &mut entries, duration);
                }
            }
            let push = if entries.is_empty() { Builder::push_choice } else { Builder::push_row };
            push(&mut builder, &mut entries, source.matrix.duration(state));
        }
        for &state in &origins[first_twin..] {
            entries.push((numbers[state as usize], ValueId::ONE));
            builder.push_row(&mut entries, if bare { ValueId::ONE } else { ValueId::ZERO });
        }
        let stateless = (0..).zip(ending_states).filter(|(_, state)| state.is_none());
        for (ending, _) in stateless {
            builder.push_ending(ending);
        }
        let chain = builder.finish(0, source.endings().names.clone(), Names::Numbered { first: 0 });
        let chain = Chain { is_continuous: source.is_continuous(), ..chain };
        Ok(Self { chain, source: held, origins, first_twin })
    }

    pub fn chain(&self) -> Absorbing<'_> {
        self.chain.absorbing()
    }

    pub fn source(&self) -> Absorbing<'_> {
        self.source.absorbing()
    }

    /// The state of the source that `state` is, unless it was added.
    pub fn origin(&self, state: usize) -> Option<usize> {
        (state < self.first_twin).then(|| self.origins[state] as usize)
    }

    /// The state of the source whose rewards `state` earns, if any. A target earns nothing, and a
    /// twin earns only in continuous time, where it takes time.
    pub fn earner(&self, state: usize) -> Option<usize> {
        let source = self.source();
        let origin = *self.origins.get(state)? as usize;
        let is_stopped = source.graph().is_ending(origin) && !source.rests_at(origin);
        let is_instant = state >= self.first_twin && !source.is_continuous();
        (!is_stopped && !is_instant).then_some(origin)
    }

    /// The name that the source has for `state` or for its twin; none for an added ending.
    pub fn name(&self, state: usize) -> Option<String> {
        let name = self.source.state_name(*self.origins.get(state)? as usize);
        Some(if state < self.first_twin { name } else { name + "'" })
    }

    /// The index of the ending that `state` belongs to.
    pub fn ending(&self, state: usize) -> Option<usize> {
        self.chain().graph().is_ending(state).then(|| self.chain().endings().of(state))?
    }
}
