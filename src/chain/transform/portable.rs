//! A chain rearranged so that a file of it keeps its answers.
//!
//! Whoever reads a file starts on its first state, and takes every absorbing state for an ending.
//! So the start goes first, every ending gets a state, and a state where the walk is stuck without
//! ending alternates with a twin.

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
        let by_option = |index: usize| {
            self.choices
                .as_ref()
                .is_some_and(|choices| !choices.rewards[index].on_transitions.is_empty())
        };
        let is_time = |index: usize| {
            !self.is_continuous
                || self.rewards[index]
                    .on_states
                    .iter()
                    .all(|(state, amount)| *amount == self.absorbing().duration(*state as usize))
        };
        (0..self.rewards.len()).filter(move |&index| {
            self.rewards[index].name != TURNS
                || !self.rewards[index].on_transitions.is_empty()
                || by_option(index)
                || !is_time(index)
        })
    }

    /// Refuses a chain with choices, for `work` that has no room for them.
    pub(crate) fn require_no_choices(&self, work: &str) -> Result<()> {
        match self.has_choices() {
            true => Err(Error::unsupported(format!("{work} cannot hold choices")).advise(&[
                Advice::plain("take the chain of the best play from `Prepared::chain`"),
            ])),
            false => Ok(()),
        }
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
        let source = match chain.has_unit_durations() || chain.is_continuous() {
            true => Cow::Borrowed(source),
            false => Cow::Owned(chain.in_whole_turns(&budget.less(chain.bytes()))?),
        };
        Self::new(source, true, budget)
    }

    fn new(held: Cow<'a, Chain>, bare: bool, budget: &Budget) -> Result<Self> {
        let source = held.absorbing();
        if source.is_continuous() && source.own_states() < source.states() {
            return Err(Error::unsupported(
                "a file in continuous time cannot hold a start distribution",
            )
            .advise(&[Advice::option("give one state to {}", "from")]));
        }
        let bytes = 2.0 * source.bytes() + 8.0 * source.states() as f64;
        budget.require(bytes, "the export", &[Advice::MORE_MEMORY])?;
        let (graph, start) = (source.graph(), source.start());
        let ending_of =
            |state| graph.is_ending(state).then(|| source.endings().of(state)).flatten();

        let (mut numbers, mut origins) = (vec![0; source.states()], Vec::new());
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
        let (first_twin, mut entries) = (origins.len(), Vec::new());
        for number in 0..first_twin {
            let state = origins[number] as usize;
            if let Some(ending) = ending_of(state) {
                builder.push_ending(ending);
                continue;
            }
            if graph.successors(state) == [state as u32] {
                entries.push((origins.len() as u32, ValueId::ONE));
                origins.push(state as u32);
            } else {
                for way in source.ways(state) {
                    entries.extend(
                        way.targets
                            .iter()
                            .map(|&to| numbers[to as usize])
                            .zip(way.weights.iter().copied()),
                    );
                    // A loop changes nothing in continuous time, and a table of rates cannot hold one.
                    entries.retain(|entry| !source.is_continuous() || entry.0 as usize != number);
                    if let Some((option, choices)) = way.option.zip(source.choices()) {
                        builder.push_option(
                            choices.name(option),
                            &mut entries,
                            choices.duration(option),
                        );
                    }
                }
            }
            match entries.is_empty() {
                true => builder.push_choice(&mut entries, source.matrix.duration(state)),
                false => builder.push_row(&mut entries, source.matrix.duration(state)),
            }
        }
        for &state in &origins[first_twin..] {
            entries.push((numbers[state as usize], ValueId::ONE));
            builder.push_row(&mut entries, if bare { ValueId::ONE } else { ValueId::ZERO });
        }
        let stateless = (0..).zip(ending_states).filter(|(_, state)| state.is_none());
        stateless.for_each(|(ending, _)| builder.push_ending(ending));
        let chain = builder.finish(0, source.endings().names.clone(), Names::Numbered { first: 0 });
        Ok(Self {
            chain: Chain { is_continuous: source.is_continuous(), ..chain },
            source: held,
            origins,
            first_twin,
        })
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
