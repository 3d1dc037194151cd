//! The actions of an edge list that is a decision process, and the rows that end an episode.

use std::collections::BTreeMap;

use compact_str::CompactString;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::advice::Flags;
use crate::chain::{Triplets, ValueId};
use crate::error::{Error, Result, quoted};
use crate::format::ReadOptions;
use crate::format::cells::{MISSING, identity, restored};
use crate::format::csv::column::Column;
use crate::format::csv::layout::Matching;
use crate::format::csv::names::states_left;
use crate::format::csv::scan::Row;
use crate::format::csv::states::States;

/// A refusal offers no more targets than these.
const MOST_TARGETS: usize = 50;

struct Action {
    state: u32,
    /// Empty if its cell is.
    name: CompactString,
    /// That of its first row.
    line: usize,
}

pub(super) struct Process<'a> {
    options: &'a ReadOptions,
    column: &'a Column<'a>,
    done: Option<&'a Column<'a>>,
    /// By their numbers in the triplets.
    actions: Vec<Action>,
    numbers: FxHashMap<(u32, CompactString), u32>,
    /// How many actions each state has.
    counts: Vec<u32>,
    /// The states in which an episode is done, each with the first line that says so.
    done_at: BTreeMap<u32, usize>,
    /// The states that another leads to in a row that is not done.
    passed: FxHashSet<u32>,
}

impl<'a> Process<'a> {
    pub fn new(options: &'a ReadOptions, column: &'a Column, done: Option<&'a Column>) -> Self {
        Self {
            options,
            column,
            done,
            actions: Vec::new(),
            numbers: FxHashMap::default(),
            counts: Vec::new(),
            done_at: BTreeMap::new(),
            passed: FxHashSet::default(),
        }
    }

    /// Adds the transition in a `row` to its action, and gives the number of that.
    pub fn take(
        &mut self,
        row: Row,
        [from, to]: [u32; 2],
        weight: ValueId,
        triplets: &mut Triplets,
    ) -> Result<u32> {
        if let Some(done) = self.done {
            if is_true(row.cell(done.source), done)? {
                self.done_at.entry(to).or_insert(row.line);
            } else if from != to {
                self.passed.insert(to);
            }
        }
        let action = self.action(row, from, triplets)?;
        triplets.push_by(action, to, weight, row.line).map(|()| action)
    }

    /// The number of the action that a `row` of this `state` names, which is added if it is new.
    fn action(&mut self, row: Row, state: u32, triplets: &mut Triplets) -> Result<u32> {
        let cell = restored(row.cell(self.column.source));
        let name = identity(if MISSING.contains(&cell) { "" } else { cell });
        let is_loose = self.options.matching == Some(Matching::Loose);
        let key = (state, if is_loose { name.to_lowercase().into() } else { (*name).into() });
        if let Some(&known) = self.numbers.get(&key) {
            return Ok(known);
        }
        self.counts.resize(self.counts.len().max(state as usize + 1), 0);
        let action = triplets.add_action(state, self.counts[state as usize], &name)?;
        triplets.charge(2 * size_of::<Action>())?;
        self.counts[state as usize] += 1;
        self.numbers.insert(key, action);
        self.actions.push(Action { state, name: name.into(), line: row.line });
        Ok(action)
    }

    /// Refuses an action without a name beside others, and two that may be one. If their sums
    /// `are_checked`, each action is whole.
    pub fn require_clear_actions(&self, states: &States, are_checked: bool) -> Result<()> {
        let may_be_split = !are_checked && self.options.matching.is_none();
        let mut seen = FxHashMap::default();
        for Action { state, name, line } in &self.actions {
            let state_name = || quoted(&states.names[*state as usize]);
            if name.is_empty() && self.counts[*state as usize] > 1 {
                let cause = format!("an action of state {} has no name", state_name());
                return Err(Error::input(cause).hint("name it in every row").at_line(*line));
            }
            if may_be_split && let Some(other) = seen.insert((state, name.to_lowercase()), name) {
                let names = format!("{} and {}", quoted(name), quoted(other));
                let cause = format!("in state {}, {names} may be one action or two", state_name());
                return Err(Error::input(cause)
                    .offer(("match", "loose"), "letter case does not count")
                    .offer(("match", "exact"), "each spelling is an action of its own")
                    .at_line(*line));
            }
        }
        Ok(())
    }

    /// Refuses a row that is done, if the walk would go on from its next state or be paid there.
    /// The `earners` are the actions that earn anything.
    pub fn require_ended(
        &self,
        states: &States,
        triplets: &Triplets,
        earners: impl Iterator<Item = u32>,
    ) -> Result<()> {
        let Some(done) = self.done else { return Ok(()) };
        let steps = triplets.entries(false).map(|(from, to, _)| (from, to));
        let mut goes_on = states_left(states.names.len(), steps);
        for action in earners {
            goes_on[self.actions[action as usize].state as usize] = true;
        }
        let targets = self.options.setup.targets.iter().filter_map(|name| states.find(name));
        let targets = FxHashSet::from_iter(targets);
        let untargeted = Vec::from_iter(self.done_at.keys().filter(|one| !targets.contains(one)));
        let open = Vec::from_iter(untargeted.iter().filter(|&&&state| goes_on[state as usize]));
        let Some(&&first) = open.first() else { return Ok(()) };

        let name = |state: u32| states.names[state as usize].as_str();
        let cause = format!(
            "the column {} ends the episode in state {}, whose own rows go on or pay",
            done.name(),
            quoted(name(*first))
        );
        let mut error =
            Error::input(cause).hint("give the rows that end it a next state of their own");
        let are_final = open.iter().all(|state| !self.passed.contains(state));
        if are_final && untargeted.len() <= MOST_TARGETS {
            let target = |state: &&u32| Flags::from(("target", name(**state)));
            let flags = target(&untargeted[0]).and(untargeted[1..].iter().map(target));
            error = error.offer(flags, "the walk stops there");
        }
        Err(error.offer(("ignore", done.heading), "the walk goes on").at_line(self.done_at[first]))
    }
}

/// What a `cell` of a `column` of truth values says.
fn is_true(cell: &str, column: &Column) -> Result<bool> {
    let is_among = |words: &str| words.split(' ').any(|word| cell.eq_ignore_ascii_case(word));
    if is_among("true t yes y 1 1.0") {
        Ok(true)
    } else if cell.is_empty() || is_among("false f no n 0 0.0") {
        Ok(false)
    } else {
        let cause =
            format!("{} in the column {} is neither true nor false", quoted(cell), column.name());
        Err(Error::input(cause).offer(("ignore", column.heading), "it does not end episodes"))
    }
}
