//! The actions of a decision process, as they come from a file.

use super::edges::{Edges, Rows};
use crate::chain::builder::Builder;
use crate::chain::reward::Reward;
use crate::chain::values::{ValueId, ValueTable};
use crate::error::{Error, Result, quoted};
use rustc_hash::FxHashMap;

pub(super) struct Action {
    pub state: u32,
    /// Its place among those of its state, as the file numbers them.
    pub index: u32,
    name: Box<str>,
}

/// Actions in any order, each known by a number of its own.
#[derive(Default)]
pub(crate) struct Actions {
    pub(super) all: Vec<Action>,
    numbers: FxHashMap<(u32, u32), u32>,
    pub(super) edges: Edges,
    /// In the order of the rewards of the states, with actions in their place.
    pub(super) rewards: Vec<Reward>,
}

impl Actions {
    /// What an action costs beside its transitions.
    pub(super) const BYTES: usize = 100;

    /// The number of the action at `index` of `state`, if there is one.
    pub fn find(&self, state: u32, index: u32) -> Option<u32> {
        match self.all.last() {
            Some(last) if (last.state, last.index) == (state, index) => {
                Some(self.all.len() as u32 - 1)
            }
            _ => self.numbers.get(&(state, index)).copied(),
        }
    }

    pub(super) fn add(&mut self, state: u32, index: u32, name: &str) -> u32 {
        self.numbers.insert((state, index), self.all.len() as u32);
        self.all.push(Action { state, index, name: name.into() });
        self.all.len() as u32 - 1
    }

    /// Takes what each action adds to the turns out of the reward with this index. An amount that all
    /// its transitions earn counts too. `rows` has one for each state, and then one for each action.
    pub(super) fn durations(
        &mut self,
        turns: usize,
        rows: &Rows,
        values: &mut ValueTable,
    ) -> Vec<ValueId> {
        let (reward, states) = (&mut self.rewards[turns], rows.states() - self.all.len());
        reward.on_transitions.sort_by_key(|entry| (entry.0, entry.1));
        for own in std::mem::take(&mut reward.on_transitions).chunk_by(|a, b| a.0 == b.0) {
            match own.len() == rows.row(states + own[0].0 as usize).len()
                && own.iter().all(|entry| entry.2 == own[0].2 && !entry.2.is_negative())
            {
                true => reward.on_states.push((own[0].0, own[0].2.clone())),
                false => reward.on_transitions.extend_from_slice(own),
            }
        }
        values.sums_by_row(&reward.on_states, self.all.len())
    }

    /// Adds the states to `builder`, and gives the rewards by the index of each option. A state whose
    /// actions all stay on it belongs to the first ending.
    pub(super) fn build(
        mut self,
        rows: &Rows,
        durations: [&[ValueId]; 2],
        builder: &mut Builder,
    ) -> Result<Vec<Reward>> {
        let (states, mut entries) = (rows.states() - self.all.len(), Vec::new());
        let mut order = Vec::from_iter(0..self.all.len());
        order.sort_by_key(|&action| (self.all[action].state, self.all[action].index));
        let (mut options, mut rest) = (vec![None; order.len()], &order[..]);
        for state in 0..states {
            let own = rest
                .split_off(
                    ..rest
                        .iter()
                        .take_while(|&&action| self.all[action].state as usize == state)
                        .count(),
                )
                .unwrap_or_default();
            if let Some(&empty) = own.iter().find(|&&action| rows.row(states + action).len() == 0) {
                return Err(Error::input(format!(
                    "action {} of state {state} has no transition",
                    self.all[empty].index
                )));
            }
            if own
                .iter()
                .flat_map(|&action| rows.row(states + action))
                .all(|(target, _)| target as usize == state)
            {
                builder.push_ending(0);
                continue;
            }
            for &action in own {
                entries.extend(rows.row(states + action));
                let duration = durations[1].get(action).copied().unwrap_or(ValueId::ZERO);
                options[action] =
                    Some(builder.push_option(&self.all[action].name, &mut entries, duration));
            }
            builder.push_choice(
                &mut entries,
                durations[0].get(state).copied().unwrap_or(ValueId::ONE),
            );
        }
        for reward in &mut self.rewards {
            if let Some((action, to, _)) = reward
                .on_transitions
                .iter()
                .find(|entry| rows.row(states + entry.0 as usize).all(|own| own.0 != entry.1))
            {
                let (Action { state, index, .. }, name) =
                    (&self.all[*action as usize], quoted(&reward.name));
                return Err(Error::input(format!(
                    "the reward {name} pays for a step from {state} to {to} by action {index}, which the model lacks"
                )));
            }
            reward.on_states.retain_mut(|entry| {
                options[entry.0 as usize].map(|option| entry.0 = option).is_some()
            });
            reward.on_transitions.retain_mut(|entry| {
                options[entry.0 as usize].map(|option| entry.0 = option).is_some()
            });
        }
        Ok(self.rewards)
    }
}
