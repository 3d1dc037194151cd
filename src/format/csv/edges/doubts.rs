//! Whether the whole of an edge list bears out the roles that its first rows suggest.

use std::cell::LazyCell;

use super::roles::Roles;
use crate::chain::{TURNS, Totals, Triplets};
use crate::error::{Error, Result, quoted};
use crate::format::csv::column::{Column, are_distinct};
use crate::format::csv::headings::{self, Vocabulary};
use crate::format::csv::states::States;

impl Roles<'_> {
    /// Refuses roles that neither the headings nor the sums of the `triplets` bear out.
    pub fn confirm(&self, triplets: &Triplets, states: usize) -> Result<()> {
        let Self { table, from, to, weight, .. } = *self;
        let setup = &table.options.setup;
        let totals = LazyCell::new(|| Totals::of(states, triplets.entries(setup.transpose)));
        let are_shares = || weight.is_some() && !setup.rates && Totals::are_shares(&totals.rows);
        let is_one_way =
            || self.action.is_none() && are_shares() && !Totals::are_shares(&totals.columns);
        if !self.is_directed && !setup.transpose && !is_one_way() {
            let way = |from: &Column, to: &Column| format!("from {} to {}", from.name(), to.name());
            let cause = format!("the headings do not say whether the walk goes {}", way(from, to));
            let error = Error::input(cause).offer(self.flags(from, to, weight), way(from, to));
            return Err(error.offer(self.flags(to, from, weight), way(to, from)));
        }
        if let Some(action) = self.action {
            return self.confirm_process(action, triplets, states);
        }
        self.require_no_actions(are_shares)?;
        // A list that repeats an edge holds observations, or several chains. The triplets lack weights of 0.
        let edges = || triplets.entries(false).map(|(from, to, _)| (from as u32, to as u32));
        let is_listed_once = LazyCell::new(|| {
            are_distinct(from.data().iter().zip(to.data())) && are_distinct(edges())
        });
        let is_given = !table.options.columns.is_empty();
        let Some(weight) = weight else {
            // pandas heads a count with the name of what it counted, such as an ID.
            let last = &table.columns[table.columns.len() - 1];
            let has_role = last == from || last == to || self.is_reward(last);
            if last.is_numeric && !has_role && !is_given && (setup.rates || *is_listed_once) {
                let cause = format!("the column {} may hold the weights", last.name());
                return Err(self.offer_weights(cause, &[last]));
            }
            return Ok(());
        };
        self.require_unit(weight, are_shares, || totals.rows.iter().all(|&sum| sum <= 2.0))?;
        if !is_given && !self.is_headed(weight, || *is_listed_once) && !are_shares() {
            let name = weight.name();
            let cause = format!("no heading or sum shows that the column {name} holds the weights");
            return Err(self.offer_weights(cause, &[weight]));
        }
        let group = self.unused.iter().find(|column| column.holds_names).or(self.unused.first());
        let Some(group) = group.filter(|_| !are_shares() && !*is_listed_once) else {
            return Ok(());
        };
        let cause =
            format!("the file may hold a chain for each value of the column {}", group.name());
        let mut error = Error::input(cause).hint("keep the rows of one");
        if totals.are_whole || setup.rates {
            error = error.offer(self.flags(from, to, Some(weight)), "the rows of an edge add up");
        }
        Err(error)
    }

    /// Refuses a reward or an objective that is no column and none of the `states`, and an objective
    /// that may be either.
    pub fn confirm_rewards(&self, states: &States) -> Result<()> {
        let table = self.table;
        let options = table.options;
        let is_column = |name: &str| self.rewards.iter().any(|reward| reward.name == name);
        let is_unknown = |name: &&str| !is_column(name) && states.find(name).is_none();
        if let Some(name) = options.rewards().find(is_unknown) {
            let cause = format!("there is no reward named {}; {}", quoted(name), table.choices());
            return Err(Error::input(cause));
        }
        let Some(objective) = &options.setup.objective else { return Ok(()) };
        let name = objective.name();
        let refusal = |cause: &str| Error::input(format!("cannot {objective}: {cause}"));
        if name == TURNS {
            let column = table.headed(name).filter(|one| one.is_numeric && self.action.is_some());
            let Some(column) = column else { return Ok(()) };
            return Err(refusal("that counts the steps, and is also a column")
                .hint("to total the column, rename it")
                .offer(("ignore", column.heading), "count the steps"));
        }
        if is_column(name) && states.find(name).is_some() {
            return Err(refusal("both a column and a state have that name").hint("rename one"));
        }
        if is_unknown(&name) && options.setup.rest.is_none() && self.action.is_some() {
            return Err(refusal(&format!("no state or reward has that name; {}", table.choices())));
        }
        Ok(())
    }

    /// Refuses a decision process whose rows may have other weights, or may be those of a chain.
    fn confirm_process(&self, action: &Column, triplets: &Triplets, states: usize) -> Result<()> {
        let Self { table, from, to, weight, .. } = *self;
        let is_action = |one: &&&Column| headings::is_action(one.heading, from.heading);
        if let Some(&other) = self.unused.iter().find(is_action) {
            let cause =
                format!("either {} or {} may hold the actions", action.name(), other.name());
            return Err(self.offer_actions(self.offer_actions(Error::input(cause), action), other));
        }
        let Some(weight) = weight else {
            let may_be_chances = |one: &Column| {
                let is_measure = Vocabulary::MEASURE.is_in(one.heading) || one.heading == "r";
                let are_small = one.numbers().all(|number| number > 0.0 && number <= 1.0);
                Vocabulary::RATE.is_in(one.heading) || are_small && !one.holds_names && !is_measure
            };
            let is_certain = are_distinct(triplets.action_entries().map(|(action, ..)| action));
            let mut doubtful = self.unused.clone();
            doubtful.retain(|column| !is_certain || may_be_chances(column));
            let Some(first) = doubtful.first() else { return Ok(()) };
            let cause =
                format!("the column {} may weigh the rows or tell them apart", first.name());
            doubtful.retain(|column| column.is_numeric);
            return Err(self.offer_weights(cause, &doubtful));
        };
        let actions = triplets.action_entries().map(|(action, _, weight)| (action, action, weight));
        let sums = Totals::of(triplets.actions.count(), actions).rows;
        if Totals::are_shares(&sums) || !table.options.columns.is_empty() {
            return Ok(());
        } else if Totals::are_shares(&Totals::of(states, triplets.entries(false)).rows) {
            let cause = format!(
                "the column {} sums to 1 for each state, not for each action",
                weight.name()
            );
            let chain = self.flags_with(None, [from, to], Some(weight));
            let is_divided = table.options.setup.normalizes() || weight.holds_names;
            let process = self.flags(from, to, Some(weight));
            let process = process.and((!is_divided).then(|| "normalize".into()));
            return Err(Error::input(cause)
                .offer(chain, "chance picks the action, so this is a chain")
                .offer(process, "a player picks it"));
        }
        if let Some(&other) = self.unused.iter().find(|one| Vocabulary::WEIGHT.has(one.heading)) {
            let cause =
                format!("either {} or {} may hold the weights", weight.name(), other.name());
            return Err(self.offer_weights(cause, &[weight, other]));
        }
        let is_listed_once = || are_distinct(triplets.action_entries().map(|(by, to, _)| (by, to)));
        let Some(group) = self.unused.first().filter(|_| !is_listed_once()) else { return Ok(()) };
        let cause =
            format!("the file may hold a process for each value of the column {}", group.name());
        let error = Error::input(cause).hint("keep the rows of one");
        Err(error.offer(self.flags(from, to, Some(weight)), "the rows of a transition add up"))
    }

    fn offer_actions(&self, error: Error, action: &Column) -> Error {
        let flags = self.flags_with(Some(action), [self.from, self.to], self.weight);
        error.offer(flags, format!("{} holds the actions", action.name()))
    }

    /// Refuses a chain if a column may hold actions under another heading, unless the weights
    /// `are_shares` of each state.
    fn require_no_actions(&self, are_shares: impl Fn() -> bool) -> Result<()> {
        let Self { table, from, to, weight, .. } = *self;
        let setup = &table.options.setup;
        if setup.rates || setup.transpose || setup.rest.is_some() {
            return Ok(());
        }
        // Actions that are numbered 0 and 1 sum to 1 as well.
        let has_objective = setup.objective.is_some();
        let may_number = |one: &&Column| one.holds_names && !self.is_headed(one, || true);
        let is_guessed = table.options.columns.is_empty();
        if let Some(column) = weight.filter(|one| has_objective && is_guessed && may_number(one)) {
            let cause = format!("the column {} may hold actions or weights", column.name());
            return Err(Error::input(cause)
                .offer(self.flags_with(Some(column), [from, to], None), "it holds the actions")
                .offer(self.flags(from, to, weight), "it holds the weights"));
        }
        let chances = weight.filter(|column| !column.holds_names);
        let splits_chances = |one: &Column| chances.is_some_and(|all| self.are_shares_by(one, all));
        let is_suspect = |one: &&&Column| one.holds_names && (has_objective || splits_chances(one));
        let Some(column) = self.unused.iter().find(is_suspect).filter(|_| !are_shares()) else {
            return Ok(());
        };
        let cause = format!(
            "the file may hold actions, or a chain for each value of the column {}",
            column.name()
        );
        let error = self.offer_actions(Error::input(cause), column);
        if chances.is_some() && !setup.normalizes() {
            return Err(error.hint("for a chain, keep the rows of one"));
        }
        Err(error.offer(self.flags(from, to, weight), "all rows are of one chain"))
    }

    /// Whether its heading shows that a column holds the `weight`. No flag that only says what to do with it does.
    fn is_headed(&self, weight: &Column, is_listed_once: impl Fn() -> bool) -> bool {
        let setup = &self.table.options.setup;
        let heading = weight.heading;
        // Beside a count, a weight may be that of a survey.
        let has_counts = self.unused.iter().any(|column| Vocabulary::COUNT.has(column.heading));
        if has_counts && headings::plain(heading) == "weight" {
            return false;
        }
        let is_rate = setup.rates || setup.weights && Vocabulary::RATE.is_in(heading);
        let is_known = Vocabulary::WEIGHT.has(heading) || Vocabulary::CHANCE.is_in(heading);
        let is_amount = || Vocabulary::AMOUNT.is_in(heading) && is_listed_once();
        is_rate || is_known || headings::is_placeholder(heading) || is_amount()
    }

    /// Refuses a `weight` whose heading speaks of another unit than the flags do.
    fn require_unit(
        &self,
        weight: &Column,
        are_shares: impl Fn() -> bool,
        are_small: impl Fn() -> bool,
    ) -> Result<()> {
        let setup = &self.table.options.setup;
        let is_given = !self.table.options.columns.is_empty();
        let says = |words: Vocabulary| words.is_in(weight.heading);
        let doubt = |cause| Error::input(format!("the column {} {cause}", weight.name()));
        let picking = || self.flags(self.from, self.to, Some(weight));
        let is_settled = setup.rates || setup.weights || is_given && setup.rest.is_some();
        if says(Vocabulary::RATE) && !is_settled && !are_shares() {
            let instead = if setup.normalize { ", in place of normalizing" } else { "" };
            let error = doubt("may hold rates")
                .offer("rates", format!("rates in continuous time{instead}"));
            return Err(match setup.rest {
                Some(_) => error.offer(picking(), "it holds chances"),
                None => error.offer("weights", "weights, each divided by the sum of its state"),
            });
        }
        let is_measure = says(Vocabulary::COUNT) || says(Vocabulary::DURATION);
        if !is_given && setup.rates && is_measure && !says(Vocabulary::RATE) {
            return Err(doubt("seems to hold counts or times")
                .hint("a rate is a count over the time spent, or 1 over a mean time")
                .offer(picking(), "it holds rates"));
        }
        let lacks_sign = || says(Vocabulary::PERCENT) && !weight.data()[0].ends_with('%');
        if !is_given && setup.rest.is_some() && lacks_sign() && are_small() {
            let error = doubt("may hold percentages or chances");
            return Err(error
                .hint("write % after each percentage")
                .offer(picking(), "it holds chances"));
        }
        Ok(())
    }
}
