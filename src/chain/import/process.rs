//! A decision process from compressed sparse rows, one for each action.

use std::cell::LazyCell;

use super::compressed::{Amounts, Compressed};
use super::rounding::{Rounding, WIDEST_GAP};
use super::row_sums::{NORMALIZE, SILENT, SILENT_LOOP};
use super::setup::Setup;
use super::triplets::ROUND_OFF;
use crate::budget::Budget;
use crate::chain::Chain;
use crate::chain::builder::Builder;
use crate::chain::names::Names;
use crate::chain::reward::{Reward, TURNS};
use crate::chain::values::ValueId;
use crate::error::{Error, Result, quoted};
use crate::number::{Exact, Quantity};

/// A decision process as arrays. It is public for the Python package alone.
pub struct ActionRows {
    /// The chances of each action, in order of state.
    pub rows: Compressed,
    /// State `s` has the rows `firsts[s]..firsts[s + 1]`.
    pub firsts: Vec<usize>,
    /// For each row, the position of its name among the `action_names`.
    pub actions: Vec<u32>,
    /// The different names of the actions.
    pub action_names: Vec<String>,
    /// The names of the states, unless they are numbered.
    pub state_names: Option<Vec<String>>,
    /// The name of each reward of the actions, a row of amounts for each action, and whether those
    /// are earned on the way to their columns.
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
        Builder::check_size(rows, 2.0 * self.rows.columns.len() as f64, budget, &[])?;
        let mut warnings = Vec::from_iter(self.check_entries()?);
        if !setup.normalizes() {
            warnings.extend(self.check_sums()?);
        } else if let Some(row) = (0..self.actions.len()).find(|&row| self.is_empty(row)) {
            return Err(Error::input(format!("the row of {}, sums to 0", self.describe(row))));
        }
        let (of_states, mut of_actions) = self.all_rewards(of_states)?;
        let builder = self.build(&mut of_actions, budget)?;
        let names = self.state_names.map_or(Names::Numbered { first: 0 }, Names::listed);
        let mut chain =
            builder.finish(0, vec![String::new()], names).earning((of_states, of_actions));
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
            let place = || format!("{}, to state {}", self.describe(row as usize), self.state(to));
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
        // The widest gap, and its row.
        let mut worst = (0.0, 0);
        let describe = |row| {
            let chances = self.rows.row(row).map(|(_, id)| self.rows.values.get(id));
            let sum = chances.fold(Exact::ZERO, |sum, chance| sum.plus(&chance));
            let sum = Quantity::unproven(sum.to_precise());
            format!("the row of {}, sums to {sum:.12}", self.describe(row))
        };
        for row in 0..self.actions.len() {
            let chances = || self.rows.row(row).map(|(_, id)| self.rows.values.nearest(id));
            let gap = (chances().sum::<f64>() - 1.0).abs();
            if gap <= SILENT_LOOP {
                continue;
            }
            let stays = self.stays(row, self.owner(row));
            if gap <= SILENT && !stays {
                continue;
            }
            if gap > WIDEST_GAP || stays || !rounding.explains(gap, chances()) {
                let error = Error::input(format!("{}, not 1", describe(row)));
                return Err(error.advise(&[NORMALIZE]));
            }
            rescaled += 1;
            if gap > worst.0 {
                worst = (gap, row);
            }
        }
        let worst = || describe(worst.1);
        Ok(match rescaled {
            0 => None,
            1 => Some(format!("{}, and was rescaled to sum to 1", worst())),
            _ => Some(format!("{rescaled} rows were rescaled to sum to 1; at worst, {}", worst())),
        })
    }

    /// What the states and what the rows earn of each reward.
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
            let (of_states, mut of_rows) = declare(name, &rewards)?;
            for (row, to, amount) in amounts.entries() {
                let amount = amount.map_err(|error| {
                    let place = self.describe(row as usize);
                    error.while_in(format_args!("the reward {} of {place}", quoted(name)))
                })?;
                of_rows.add(row, is_on_transitions.then_some(to), amount)?;
            }
            rewards.push((of_states, of_rows));
        }
        for (name, amounts) in given {
            let (mut of_states, of_rows) = declare(&name, &rewards)?;
            for (state, to, amount) in amounts {
                if to.is_some() {
                    let name = quoted(&name);
                    let cause = format!("the reward {name} needs a matrix for each action");
                    return Err(Error::input(cause));
                }
                of_states.add(state, None, amount)?;
            }
            rewards.push((of_states, of_rows));
        }
        Ok(rewards.into_iter().unzip())
    }

    /// Adds the states, and renumbers the `rewards` from rows to options. A state whose actions all
    /// stay on it is an ending, which keeps them only if any earns.
    fn build(&mut self, rewards: &mut [Reward], budget: &Budget) -> Result<Builder> {
        let mut earns = vec![false; self.actions.len()];
        for row in rewards.iter_mut().flat_map(earners) {
            earns[*row as usize] = true;
        }
        let values = std::mem::take(&mut self.rows.values);
        let mut builder = Builder::new(values, self.firsts.len() - 1, 0);
        let mut options = vec![0; self.actions.len()];
        let mut entries = Vec::new();
        for (state, span) in self.firsts.windows(2).enumerate() {
            if state.is_multiple_of(1 << 10) {
                budget.check_time()?;
            }
            let rows = span[0]..span[1];
            let is_ending = rows.clone().all(|row| self.stays(row, state));
            if !is_ending || earns[rows.clone()].contains(&true) {
                for row in rows {
                    entries.extend(self.rows.row(row));
                    let name = &self.action_names[self.actions[row] as usize];
                    options[row] = builder.push_option(name, &mut entries, ValueId::ZERO);
                }
            }
            if is_ending {
                builder.push_ending(0);
            } else {
                builder.push_choice(&mut entries, ValueId::ONE);
            }
        }
        for row in rewards.iter_mut().flat_map(earners) {
            *row = options[*row as usize];
        }
        Ok(builder)
    }

    fn is_empty(&self, row: usize) -> bool {
        self.rows.row(row).all(|(_, chance)| chance == ValueId::ZERO)
    }

    /// Whether a `row` leads only to this `state`.
    fn stays(&self, row: usize, state: usize) -> bool {
        self.rows.row(row).all(|(to, chance)| to as usize == state || chance == ValueId::ZERO)
    }

    /// The state of a `row`.
    fn owner(&self, row: usize) -> usize {
        self.firsts.partition_point(|&first| first <= row) - 1
    }

    fn state(&self, state: u32) -> String {
        let names = self.state_names.as_ref();
        names.map_or_else(|| state.to_string(), |names| quoted(&names[state as usize]))
    }

    /// As in `state "worn", action "keep"`.
    fn describe(&self, row: usize) -> String {
        let action = quoted(&self.action_names[self.actions[row] as usize]);
        format!("state {}, action {action}", self.state(self.owner(row) as u32))
    }
}

/// The row of each amount of a `reward`.
fn earners(reward: &mut Reward) -> impl Iterator<Item = &mut u32> {
    let on_transitions = reward.on_transitions.iter_mut().map(|entry| &mut entry.0);
    reward.on_states.iter_mut().map(|entry| &mut entry.0).chain(on_transitions)
}
