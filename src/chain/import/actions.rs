//! The actions of a decision process, as they come from a file.

use rustc_hash::FxHashMap;

use super::edges::{Edges, Rows};
use crate::chain::builder::Builder;
use crate::chain::names::Names;
use crate::chain::reward::{Reward, TURNS};
use crate::chain::values::{ValueId, ValueTable};
use crate::error::{Error, Result, quoted};

pub(super) struct Action {
    pub state: u32,
    /// Its place among those of its state, as the file numbers them.
    pub index: u32,
    name: Box<str>,
}

impl Action {
    /// As in `state "low", action "wait"`: both as the file has them.
    pub fn describe(&self, names: &Names) -> String {
        let state = match names {
            Names::Listed(names) => quoted(&names[self.state as usize]),
            _ => names.state(self.state as usize),
        };
        let action = if self.name.is_empty() { self.index.to_string() } else { quoted(&self.name) };
        format!("state {state}, action {action}")
    }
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

    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// Gives state `s` the number `numbers[s]`. The actions keep theirs.
    pub(super) fn renumber(&mut self, numbers: &[u32]) {
        self.edges.renumber_targets(numbers);
        self.numbers.clear();
        for (number, action) in (0..).zip(&mut self.all) {
            action.state = numbers[action.state as usize];
            self.numbers.insert((action.state, action.index), number);
        }
    }

    /// Whether each action earns anything but turns.
    fn earners(&self) -> Vec<bool> {
        let mut earns = vec![false; self.all.len()];
        for reward in self.rewards.iter().filter(|reward| reward.name != TURNS) {
            let on_transitions = reward.on_transitions.iter().map(|entry| entry.0);
            for action in reward.on_states.iter().map(|entry| entry.0).chain(on_transitions) {
                earns[action as usize] = true;
            }
        }
        earns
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
        let reward = &mut self.rewards[turns];
        let states = rows.states() - self.all.len();
        reward.on_transitions.sort_by_key(|entry| (entry.0, entry.1));
        for own in std::mem::take(&mut reward.on_transitions).chunk_by(|a, b| a.0 == b.0) {
            let (action, _, amount) = &own[0];
            let is_on_all = own.len() == rows.row(states + *action as usize).len();
            if is_on_all && own.iter().all(|entry| entry.2 == *amount) && !amount.is_negative() {
                reward.on_states.push((*action, amount.clone()));
            } else {
                reward.on_transitions.extend_from_slice(own);
            }
        }
        values.sums_by_row(&reward.on_states, self.all.len())
    }

    /// Adds the states to `builder`, and gives the rewards by the index of each option. A state whose
    /// actions all stay on it belongs to the first ending, and keeps them only if one earns anything.
    pub(super) fn build(
        mut self,
        rows: &Rows,
        [of_states, of_actions]: [&[ValueId]; 2],
        builder: &mut Builder,
    ) -> Result<Vec<Reward>> {
        let states = rows.states() - self.all.len();
        let row = |action: usize| rows.row(states + action);
        let mut order = Vec::from_iter(0..self.all.len());
        order.sort_by_key(|&action| (self.all[action].state, self.all[action].index));
        if let Some(&empty) = order.iter().find(|&&action| row(action).len() == 0) {
            let Action { state, index, .. } = self.all[empty];
            return Err(Error::input(format!("action {index} of state {state} has no transition")));
        }
        let mut by_state =
            order.chunk_by(|&a, &b| self.all[a].state == self.all[b].state).peekable();
        let mut options = vec![None; order.len()];
        let mut entries = Vec::new();
        let earns = self.earners();
        for state in 0..states {
            let own =
                by_state.next_if(|own| self.all[own[0]].state as usize == state).unwrap_or(&[]);
            let is_absorbing =
                own.iter().flat_map(|&action| row(action)).all(|(to, _)| to as usize == state);
            let keeps_actions = !is_absorbing || own.iter().any(|&action| earns[action]);
            for &action in own.iter().filter(|_| keeps_actions) {
                entries.extend(row(action));
                // A step in an ending takes the one turn of its state.
                let duration = of_actions.get(action).filter(|_| !is_absorbing);
                let duration = duration.copied().unwrap_or(ValueId::ZERO);
                let option = builder.push_option(&self.all[action].name, &mut entries, duration);
                options[action] = Some(option);
            }
            if is_absorbing {
                builder.push_ending(0);
            } else {
                let duration = of_states.get(state).copied().unwrap_or(ValueId::ONE);
                builder.push_choice(&mut entries, duration);
            }
        }
        let renumber = |action: &mut u32| options[*action as usize].map(|option| *action = option);
        for reward in &mut self.rewards {
            let mut steps = reward.on_transitions.iter().map(|step| (step.0 as usize, step.1));
            if let Some((action, to)) = steps.find(|&(by, to)| row(by).all(|own| own.0 != to)) {
                let Action { state, index, .. } = self.all[action];
                let name = quoted(&reward.name);
                return Err(Error::input(format!(
                    "the reward {name} pays for a step from {state} to {to} by action {index}, which the model lacks"
                )));
            }
            reward.on_states.retain_mut(|entry| renumber(&mut entry.0).is_some());
            reward.on_transitions.retain_mut(|entry| renumber(&mut entry.0).is_some());
        }
        Ok(self.rewards)
    }
}
