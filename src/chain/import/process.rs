//! A decision process from compressed sparse rows, which its actions may share.

use std::cell::LazyCell;

use super::compressed::{Amounts, Compressed};
use super::rounding::{Rounding, WIDEST_GAP};
use super::row_sums::{NORMALIZE, SILENT, SILENT_LOOP};
use super::setup::Setup;
use super::triplets::ROUND_OFF;
use crate::budget::Budget;
use crate::chain::Chain;
use crate::chain::builder::Builder;
use crate::chain::choices::Choices;
use crate::chain::names::Names;
use crate::chain::reward::{Reward, TURNS};
use crate::chain::values::ValueId;
use crate::error::{Error, Result, quoted};
use crate::graph::{Graph, SparseRows, union_by};
use crate::number::{Exact, Quantity};
use crate::parallel::{both, tabulated};

/// A decision process as arrays. It is public for the Python package alone.
pub struct ActionRows {
    /// Rows of chances, each of which some action has.
    pub rows: Compressed,
    /// The row of each action, in order of state.
    pub row_of: Vec<u32>,
    /// State `s` has the actions `firsts[s]..firsts[s + 1]`.
    pub firsts: Vec<u32>,
    /// For each action, the position of its name among the `action_names`.
    pub actions: Vec<u32>,
    /// The different names of the actions.
    pub action_names: Vec<String>,
    /// The names of the states, unless they are numbered.
    pub state_names: Option<Vec<String>>,
    /// The name of each reward of the actions, its amounts, and whether those have a row for each action
    /// and are earned on the way to their columns. If not, their columns are the actions.
    pub rewards: Vec<(String, Compressed, bool)>,
}

impl ActionRows {
    /// The process, with these rewards `of_states` too. Of the `setup` it takes only `normalize`.
    pub fn into_chain(
        mut self,
        of_states: Vec<Amounts>,
        setup: &Setup,
        budget: &Budget,
    ) -> Result<Chain> {
        let states = self.firsts.len() - 1;
        let rows = (states + self.actions.len()) as f64;
        // The chain has the rows, and for each state the targets of all its actions.
        let transitions: usize = (0..self.actions.len()).map(|own| self.row(own).len()).sum();
        let entries = self.rows.columns.len() + transitions;
        Builder::check_size(rows, entries as f64, budget, &[])?;
        let mut warnings = Vec::from_iter(self.check_entries()?);
        if !setup.normalizes() {
            warnings.extend(self.check_sums()?);
        } else if let Some(action) = (0..self.actions.len()).find(|&own| self.is_empty(own)) {
            return Err(Error::input(format!("the row of {}, sums to 0", self.describe(action))));
        }
        let (values, rows) =
            std::mem::replace(&mut self.rows, Compressed::with_capacity(0)).tidied();
        budget.check_time()?;
        let successors = |action: usize| rows.graph().successors(self.row_of[action] as usize);
        let build = || {
            let SparseRows { starts, targets, .. } = union_by(&self.firsts, successors);
            let weights = vec![ValueId::ONE; targets.len()];
            Builder::from_rows(values, (starts, targets, weights), Vec::new())
        };
        let (builder, rewards) = both(self.actions.len(), build, || self.all_rewards(of_states));
        let (of_states, mut of_actions) = rewards?;
        let names = self.state_names.take().map_or(Names::Numbered { first: 0 }, Names::listed);
        let mut chain = builder.finish(0, vec![String::new()], names);
        self.drop_idle_actions(chain.matrix.graph(), &mut of_actions);
        let names = (self.action_names, self.actions);
        let choices = Choices::sharing(self.firsts, (rows, self.row_of), names);
        chain.choices = (choices.len() > 0).then(|| Box::new(choices));
        let mut chain = chain.earning((of_states, of_actions));
        chain.boundary.endings = chain.absorbing_endings();
        chain.warnings = warnings;
        Ok(chain)
    }

    /// Refuses an entry that is no chance. Gives a warning if any is negative by round-off.
    fn check_entries(&mut self) -> Result<Option<String>> {
        if self.rows.fault.is_none() && !self.rows.values.has_negative() {
            return Ok(None);
        }
        let mut warning = None;
        for (row, to, chance) in self.rows.entries() {
            let action = || self.row_of.iter().position(|&own| own == row).unwrap_or_default();
            let place = || format!("{}, to state {}", self.describe(action()), self.state(to));
            let chance = chance.map_err(|error| error.while_in(place()))?.to_f64();
            if chance < -ROUND_OFF {
                let error = Error::input(format!("the probability {chance} is negative"));
                return Err(error.while_in(place()));
            } else if chance < 0.0 && warning.is_none() {
                warning = Some(format!(
                    "{}: the negative probability {chance:e} is taken for round-off and read as 0, as is any other down to -{ROUND_OFF:e}",
                    place()
                ));
            }
        }
        let Compressed { ids, values, .. } = &mut self.rows;
        for id in ids.iter_mut().filter(|id| values.nearest(**id) < 0.0) {
            *id = ValueId::ZERO;
        }
        values.forget_negatives();
        Ok(warning)
    }

    /// Refuses a row whose sum is further from 1 than rounding explains. Gives a warning if any is rescaled.
    fn check_sums(&self) -> Result<Option<String>> {
        let rounding = LazyCell::new(|| Rounding::of(&self.rows.values, 0));
        let mut rescaled = 0;
        // The widest gap, and its action.
        let mut worst = (0.0, 0);
        let describe = |action| {
            let chances = self.row(action).map(|(_, id)| self.rows.values.get(id));
            let sum = chances.fold(Exact::ZERO, |sum, chance| sum.plus(&chance));
            let sum = Quantity::unproven(sum.to_precise());
            format!("the row of {}, sums to {sum:.12}", self.describe(action))
        };
        let chances = |row| self.rows.row(row).map(|(_, id)| self.rows.values.nearest(id));
        let gaps = tabulated(self.rows.count(), |row| (chances(row).sum::<f64>() - 1.0).abs());
        for (action, row) in self.row_of.iter().map(|&row| row as usize).enumerate() {
            let gap = gaps[row];
            if gap <= SILENT_LOOP {
                continue;
            }
            let stays = self.stays(action);
            if gap <= SILENT && !stays {
                continue;
            }
            if gap > WIDEST_GAP || stays || !rounding.explains(gap, chances(row)) {
                let error = Error::input(format!("{}, not 1", describe(action)));
                return Err(error.advise(&[NORMALIZE]));
            }
            rescaled += 1;
            if gap > worst.0 {
                worst = (gap, action);
            }
        }
        let worst = || describe(worst.1);
        Ok(match rescaled {
            0 => None,
            1 => Some(format!("{}, and was rescaled to sum to 1", worst())),
            _ => Some(format!("{rescaled} rows were rescaled to sum to 1; at worst, {}", worst())),
        })
    }

    /// What the states and what the actions earn of each reward.
    fn all_rewards(&self, given: Vec<Amounts>) -> Result<(Vec<Reward>, Vec<Reward>)> {
        let mut rewards: Vec<(Reward, Reward)> = Vec::new();
        let declare = |name: &str, rewards: &[(Reward, Reward)]| {
            if name == TURNS {
                Err(Error::input(format!("{TURNS:?} is no name for a reward of a process")))
            } else if rewards.iter().any(|known| known.0.name == name) {
                Err(Error::input(format!("the reward {} is there already", quoted(name))))
            } else {
                Ok((Reward::new(name), Reward::new(name)))
            }
        };
        for (name, amounts, is_on_transitions) in &self.rewards {
            let (of_states, mut of_actions) = declare(name, &rewards)?;
            if let Some((row, column, error)) = amounts.first_fault() {
                let place = self.describe(if *is_on_transitions { row } else { column } as usize);
                return Err(error.while_in(format_args!("the reward {} of {place}", quoted(name))));
            }
            let earned = |row: usize| {
                let entries = amounts.row(row).filter(|entry| entry.1 != ValueId::ZERO);
                entries.map(|(column, id)| (column, amounts.values.get(id)))
            };
            if *is_on_transitions {
                let of_action =
                    |own: usize| earned(own).map(move |(to, pay)| (own as u32, to, pay));
                of_actions.on_transitions.extend((0..amounts.count()).flat_map(of_action));
            } else {
                of_actions.on_states.reserve(self.actions.len());
                of_actions.on_states.extend(earned(0));
            }
            rewards.push((of_states, of_actions));
        }
        for (name, amounts) in given {
            let (mut of_states, of_actions) = declare(&name, &rewards)?;
            for (state, to, amount) in amounts {
                if to.is_some() {
                    let name = quoted(&name);
                    let cause = format!("the reward {name} needs a matrix for each action");
                    return Err(Error::input(cause));
                }
                of_states.add(state, None, amount)?;
            }
            rewards.push((of_states, of_actions));
        }
        Ok(rewards.into_iter().unzip())
    }

    /// An ending of the `graph` keeps its actions only if any earns. Renumbers the `rewards` to match.
    fn drop_idle_actions(&mut self, graph: Graph<'_>, rewards: &mut [Reward]) {
        if !(0..graph.len()).any(|state| graph.is_ending(state)) {
            return;
        }
        let mut earns = vec![false; self.actions.len()];
        for action in rewards.iter_mut().flat_map(earners) {
            earns[*action as usize] = true;
        }
        let mut numbers = vec![0; self.actions.len()];
        let mut count = 0;
        let mut first = 0;
        for (state, end) in self.firsts[1..].iter_mut().enumerate() {
            let actions = first..*end as usize;
            first = actions.end;
            let is_kept = !graph.is_ending(state) || earns[actions.clone()].contains(&true);
            for action in actions.filter(|_| is_kept) {
                self.row_of[count] = self.row_of[action];
                self.actions[count] = self.actions[action];
                numbers[action] = count as u32;
                count += 1;
            }
            *end = count as u32;
        }
        self.row_of.truncate(count);
        self.actions.truncate(count);
        for action in rewards.iter_mut().flat_map(earners) {
            *action = numbers[*action as usize];
        }
    }

    #[inline(always)]
    fn row(&self, action: usize) -> impl ExactSizeIterator<Item = (u32, ValueId)> {
        self.rows.row(self.row_of[action] as usize)
    }

    fn is_empty(&self, action: usize) -> bool {
        self.row(action).all(|(_, chance)| chance == ValueId::ZERO)
    }

    /// Whether an `action` leads only to its own state.
    fn stays(&self, action: usize) -> bool {
        let state = self.owner(action);
        self.row(action).all(|(to, chance)| to as usize == state || chance == ValueId::ZERO)
    }

    fn owner(&self, action: usize) -> usize {
        self.firsts.partition_point(|&first| first as usize <= action) - 1
    }

    fn state(&self, state: u32) -> String {
        let names = self.state_names.as_ref();
        names.map_or_else(|| state.to_string(), |names| quoted(&names[state as usize]))
    }

    /// As in `state "worn", action "keep"`.
    fn describe(&self, action: usize) -> String {
        let name = quoted(&self.action_names[self.actions[action] as usize]);
        format!("state {}, action {name}", self.state(self.owner(action) as u32))
    }
}

/// The action of each amount of a `reward`.
fn earners(reward: &mut Reward) -> impl Iterator<Item = &mut u32> {
    let on_transitions = reward.on_transitions.iter_mut().map(|entry| &mut entry.0);
    reward.on_states.iter_mut().map(|entry| &mut entry.0).chain(on_transitions)
}
