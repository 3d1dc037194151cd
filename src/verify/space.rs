//! A built model as the checker sees it: every state has an action or more, and every action a row.

use std::ops::Range;

use crate::chain::explore::{Earnings, Role, Sink};
use crate::chain::{Absorbing, ActionAmounts, Labels, ValueId, ValueTable};
use crate::graph::{ActionGraph, SparseRows, pairs, sort_by_target};
use crate::number::Exact;

pub(super) struct Space {
    /// State `s` has the actions `firsts[s]..firsts[s + 1]`.
    pub firsts: Vec<u32>,
    /// Weights, or in continuous time rates. An absorbing state leads to itself.
    pub rows: SparseRows<ValueId>,
    pub values: ValueTable,
    pub is_continuous: bool,
}

/// The options that `state` keeps in a space. A target has none, and only leads to itself.
fn options(chain: Absorbing<'_>, state: usize) -> Range<usize> {
    let is_target = chain.graph().is_ending(state) && !chain.rests_at(state);
    chain.choices().filter(|_| !is_target).map_or(0..0, |choices| choices.of(state))
}

impl Space {
    pub fn new(chain: Absorbing<'_>) -> Self {
        let states = chain.states();
        let (actions, entries) =
            chain.choices().map_or((0, 0), |own| (own.len(), own.transitions()));
        let mut rows = SparseRows::with_capacity(states + actions, chain.transitions() + entries);
        let mut firsts = Vec::with_capacity(states + 1);
        firsts.push(0);
        for state in 0..states {
            let options = options(chain, state);
            if let Some(choices) = chain.choices().filter(|_| !options.is_empty()) {
                options.for_each(|option| rows.push_row(pairs(choices.row(option))));
            } else if chain.graph().is_ending(state) {
                rows.push_row([(state as u32, ValueId::ONE)]);
            } else {
                rows.targets.extend_from_slice(chain.graph().successors(state));
                rows.weights.extend_from_slice(chain.weight_ids(state));
                rows.end_row();
            }
            firsts.push(rows.len() as u32);
        }
        Self { firsts, rows, values: chain.value_table(), is_continuous: chain.is_continuous() }
    }

    pub fn states(&self) -> usize {
        self.firsts.len() - 1
    }

    #[inline(always)]
    pub fn actions(&self, state: usize) -> Range<usize> {
        self.firsts[state] as usize..self.firsts[state + 1] as usize
    }

    /// The targets of all actions of `state`.
    #[inline(always)]
    pub fn successors(&self, state: usize) -> &[u32] {
        let actions = self.actions(state);
        &self.rows.targets[self.rows.starts[actions.start]..self.rows.starts[actions.end]]
    }

    pub fn has_choices(&self) -> bool {
        self.rows.len() > self.states()
    }

    pub fn graph(&self) -> ActionGraph<'_> {
        ActionGraph::new(&self.firsts, self.rows.graph())
    }

    pub fn all_states(&self) -> Vec<u32> {
        (0..self.states() as u32).collect()
    }

    /// An amount of 1 in the states for which `holds` is true.
    pub fn indicator(&self, holds: impl Fn(usize) -> bool) -> ActionAmounts {
        let mut ids = Vec::with_capacity(self.rows.len());
        for state in 0..self.states() {
            ids.resize(
                self.actions(state).end,
                if holds(state) { ValueId::ONE } else { ValueId::ZERO },
            );
        }
        ActionAmounts { ids, values: ValueTable::default() }
    }

    /// The amounts of the reward with this `index` among the `earnings` of the search that filled this space.
    pub fn explored_amounts(&self, earnings: &mut Earnings, index: usize) -> ActionAmounts {
        let [earners, _] = earnings.take(index);
        let mut ids = vec![ValueId::ZERO; self.rows.len()];
        for (action, amount) in earners {
            ids[action as usize] = amount;
        }
        ActionAmounts { ids, values: earnings.amounts.clone() }
    }

    /// The state that has this `action`.
    pub fn owner(&self, action: u32) -> u32 {
        self.firsts.partition_point(|&first| first <= action) as u32 - 1
    }

    /// The amounts of the `reward` with this index, or else the turns, of the `chain` that this was made from.
    pub fn chain_amounts(&self, chain: Absorbing<'_>, reward: Option<usize>) -> ActionAmounts {
        let mut values = ValueTable::default();
        let mut ids = Vec::with_capacity(self.rows.len());
        let of_states = reward.map(|reward| chain.reward_per_visit(&chain.rewards()[reward]));
        let of_options = reward.map(|reward| chain.reward_per_option(reward));
        for state in 0..self.states() {
            let mut own =
                of_states.as_ref().map_or_else(|| chain.duration(state), |all| all[state].clone());
            if reward.is_some() && chain.graph().is_ending(state) && !chain.rests_at(state) {
                own = Exact::ZERO;
            }
            if self.is_continuous && chain.takes_time(state) {
                own = Exact::from_rational(own.to_rational() / chain.duration(state).to_rational());
            }
            let extra = |option: usize| match (&of_options, chain.choices()) {
                (Some(amounts), _) => amounts.get(option),
                (None, choices) => {
                    choices.map_or(Exact::ZERO, |own| chain.value(own.duration(option)))
                }
            };
            ids.extend(options(chain, state).map(|option| values.add(&own.plus(&extra(option)))));
            ids.resize(self.actions(state).end, values.add(&own));
        }
        ActionAmounts { ids, values }
    }
}

/// Earnings are listed by action. Durations and the names of options are not kept.
impl Sink for Space {
    fn empty() -> Self {
        Self {
            firsts: vec![0],
            rows: SparseRows::default(),
            values: ValueTable::default(),
            is_continuous: false,
        }
    }

    fn values(&mut self) -> &mut ValueTable {
        &mut self.values
    }

    fn states(&self) -> usize {
        self.states()
    }

    fn size(&self) -> (usize, f64) {
        let bytes = 4 * self.states() + 8 * (self.rows.len() + self.rows.entries());
        (self.rows.len(), bytes as f64 + self.values.bytes())
    }

    #[inline]
    fn push(
        &mut self,
        role: Role,
        _: &str,
        entries: &mut Vec<(u32, ValueId)>,
        _: ValueId,
    ) -> (u32, bool) {
        if !entries.is_empty() {
            sort_by_target(entries);
            self.rows.push_row(entries.drain(..));
        } else if self.firsts.last() == Some(&(self.rows.len() as u32)) {
            self.rows.push_row([(self.states() as u32, ValueId::ONE)]);
        }
        if !matches!(role, Role::Option(_)) {
            self.firsts.push(self.rows.len() as u32);
        }
        (self.rows.len() as u32 - 1, false)
    }
}

/// The `entries` in order of target, with the weights of each target added up among the `values`.
pub(super) fn merged<'a>(
    entries: &'a mut [(u32, ValueId)],
    values: &'a mut ValueTable,
) -> impl Iterator<Item = (u32, ValueId)> {
    sort_by_target(entries);
    let sum = |same: &[(u32, ValueId)]| {
        (same[0].0, same.iter().fold(ValueId::ZERO, |sum, own| values.sum(own.1, sum)))
    };
    entries.chunk_by(|a, b| a.0 == b.0).map(sum)
}

/// The labels of a `chain`, with its start and its endings.
pub(super) fn labels_of(chain: Absorbing<'_>) -> Labels {
    let mut labels = chain.labels().clone();
    let endings = chain.endings();
    let mut members = vec![Vec::new(); endings.names.len()];
    for &(state, ending) in &endings.states {
        members[ending as usize].push(state);
    }
    for (name, states) in endings.names.iter().zip(members) {
        if labels.states(name).is_none() {
            labels.insert(name, states);
        }
    }
    labels.insert(Labels::INIT, vec![chain.start() as u32]);
    labels
}
