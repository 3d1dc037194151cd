//! Which columns of an edge list hold what, and whether the list bears that out.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use crate::advice::{Advice, Flags};
use crate::chain::{TURNS, Totals, Triplets, listed};
use crate::error::{Error, Result, quoted};
use crate::format::csv::column::{Column, are_distinct};
use crate::format::csv::headings::{self, Vocabulary};
use crate::format::csv::observed;
use crate::format::csv::plan::{are_shares, sums_by};
use crate::format::csv::states::States;
use crate::format::csv::table::{RewardColumn, Table};
use crate::format::csv::values::{is_number, number};

pub(super) struct Roles<'a> {
    table: &'a Table<'a>,
    pub from: &'a Column<'a>,
    pub to: &'a Column<'a>,
    /// Without one, each row counts once.
    pub weight: Option<&'a Column<'a>>,
    pub rewards: Vec<RewardColumn<'a>>,
    /// Of a decision process: the actions, and whether a row ends the episode.
    pub action: Option<&'a Column<'a>>,
    pub done: Option<&'a Column<'a>>,
    /// Whether the user, the headings or custom say which way the edges go.
    is_directed: bool,
    /// Those that have no role and are no IDs, unless the user has picked the others.
    unused: Vec<&'a Column<'a>>,
}

impl<'a> Roles<'a> {
    /// The columns that the user names, or else those that the first rows suggest.
    pub fn choose(table: &'a Table<'a>) -> Result<Self> {
        let options = table.options;
        let has_header = table.has_header == Some(true);
        let mut given = table.given()?;
        let named = headings::ends(&table.first()).filter(|_| has_header);
        let mut data = table.select(|column| table.columns.len() < 3 || !column.is_index());
        let action = if given.is_empty() {
            find_action(table, &data, named.as_ref().map(|ends| ends[0]))
        } else {
            take_action(&mut given)
        };
        data.retain(|&column| Some(column) != action);
        let texts = table.select(|column| column.is_text && action.is_none_or(|one| one != column));
        let (from, to) = match (&given[..], &named, &texts[..], &data[..]) {
            (&[Some(from), Some(to)] | &[Some(from), Some(to), Some(_)], ..) => (from, to),
            ([_, ..], ..) => {
                let cause = "takes two or three columns, FROM,TO[,WEIGHT], or four: STATE,ACTION,NEXT,PROBABILITY";
                return Err(Error::input(cause).of_option("columns"));
            }
            (_, Some(ends), ..) => (&table.columns[ends[0].0], &table.columns[ends[0].1]),
            (_, _, &[from, to, ..], _) | (.., &[from, to, ..]) => (from, to),
            _ => {
                let error = Error::input("an edge list needs two columns");
                return Err(error.offer(("layout", "paths"), "the rows are observed"));
            }
        };
        if named.is_none() && (given.is_empty() || options.layout.is_none()) {
            observed::refuse_as_ends(table, from, to)?;
        }
        let weight = given.get(2).copied().flatten();
        let is_free = |column: &Column| column != from && column != to && action != Some(column);
        let is_done = |column: &&Column| is_free(column) && Vocabulary::DONE.has(column.heading);
        let done = table.columns.iter().find(is_done).filter(|_| action.is_some());
        let aim = options.aim().filter(|name| table.headed(name).is_some_and(is_free));
        let rewards = table.rewards(options.rewards().chain(aim).filter(|_| has_header));
        let unused = Vec::new();
        let mut roles =
            Self { table, from, to, weight, rewards, action, done, is_directed: true, unused };
        if !given.is_empty() {
            return Ok(roles.with_spare_rewards());
        } else if !has_header && (data.len() > 3 || from != data[0]) {
            let advice = Advice::option("say which are FROM,TO[,WEIGHT] or STATE,ACTION,NEXT,PROBABILITY with {}", "columns");
            let error = Error::input("no headings give the roles of these columns");
            return Err(error.advise(&[advice]));
        }

        let is_unused =
            |one: &&Column| *one != from && *one != to && !headings::is_subject(one.heading);
        roles.unused = data.into_iter().filter(is_unused).collect();
        roles.unused.retain(|&column| Some(column) != done);
        roles.weight = match action {
            Some(action) => roles.find_chances(action),
            None => roles.find_weight()?,
        };
        // A reward that is headed as a weight may still be that of a decision process.
        let is_settled = |column: &Column| {
            let may_weigh = action.is_some() && Vocabulary::WEIGHT.has(column.heading);
            roles.weight == Some(column) || roles.is_reward(column) && !may_weigh
        };
        roles.unused = roles.unused.iter().copied().filter(|column| !is_settled(column)).collect();
        match named {
            Some(ends) => roles.is_directed = ends.len() == 1,
            None if has_header => roles.direct(texts.len()),
            None => {}
        }
        Ok(roles.with_spare_rewards())
    }

    fn is_reward(&self, column: &Column) -> bool {
        self.rewards.iter().any(|reward| reward.column == column)
    }

    /// A decision process that is read without an objective keeps each further column of numbers as
    /// a reward, so that an export has them all and a later question may name any.
    fn with_spare_rewards(mut self) -> Self {
        let table = self.table;
        if self.action.is_none() || table.options.setup.objective.is_some() {
            return self;
        }
        let taken = [Some(self.from), Some(self.to), self.weight, self.action, self.done];
        for column in &table.columns {
            let name = column.heading;
            let is_free = !taken.contains(&Some(column)) && !self.is_reward(column);
            let is_key = column.is_index() || headings::is_subject(name);
            let is_named = !name.is_empty() && name != TURNS && table.headed(name) == Some(column);
            if is_free && is_named && !is_key && column.data().iter().all(|cell| is_number(cell)) {
                self.rewards.push(RewardColumn { name, column });
            }
        }
        self
    }

    /// Whether the first `weights` sum to 1 or 100 for each pair of a state and an `action`.
    fn are_shares_by(&self, action: &Column, weights: &Column) -> bool {
        let pairs = Vec::from_iter(self.from.data().iter().zip(action.data()));
        let mut sums = FxHashMap::<_, f64>::default();
        for (pair, weight) in pairs.iter().zip(weights.data()) {
            *sums.entry(pair).or_default() += number(weight).unwrap_or(0.0);
        }
        // The last action may have further rows.
        if let Some(last) = pairs.last().filter(|_| !self.table.sample.is_complete) {
            sums.remove(last);
        }
        let sums = Vec::from_iter(sums.into_values());
        !sums.contains(&0.0) && Totals::are_shares(&sums)
    }

    /// The column of a decision process that is headed as its weights, or sums to 1 for each `action`.
    fn find_chances(&self, action: &Column) -> Option<&'a Column<'a>> {
        let mut spare = self.unused.clone();
        spare.retain(|column| !column.is_text && !self.is_reward(column));
        let headings = Vec::from_iter(spare.iter().map(|column| column.heading));
        let headed = Vocabulary::WEIGHT.find(&headings).map(|at| spare[at]);
        let sole = |is_wanted: &dyn Fn(&Column) -> bool| {
            let mut wanted = spare.iter().copied().filter(|column| is_wanted(column));
            wanted.next().filter(|_| wanted.next().is_none())
        };
        let are_chances = |one: &Column| !one.holds_names && self.are_shares_by(action, one);
        headed
            .or_else(|| sole(&|one| Vocabulary::CHANCE.is_in(one.heading)))
            .or_else(|| sole(&|one| are_chances(one) && !Vocabulary::MEASURE.is_in(one.heading)))
    }

    /// Turns the edges round if words in the headings, or else the sums, say so.
    fn direct(&mut self, text_columns: usize) {
        let Self { table, from, to, weight, .. } = *self;
        let is_only_pair = text_columns == 2 || text_columns < 2 && self.unused.is_empty();
        let is_forward = headings::comes_before(from.heading, to.heading).filter(|_| is_only_pair);
        let is_backward = |weight| are_shares(to, weight) && !are_shares(from, weight);
        let by_sums = table.sample.is_complete
            && self.action.is_none()
            && !table.options.setup.transpose
            && weight.is_some_and(is_backward);
        self.is_directed = is_forward.is_some();
        if !is_forward.unwrap_or(!by_sums) {
            (self.from, self.to) = (to, from);
        }
    }

    /// The column that is headed as the weights, or sums to 1, or is the only one that can hold them.
    fn find_weight(&self) -> Result<Option<&'a Column<'a>>> {
        let table = self.table;
        let setup = &self.table.options.setup;
        let mut numeric = self.unused.clone();
        numeric.retain(|one| {
            one.header_rows == 0 || !one.is_text && !Vocabulary::TIME.has(one.heading)
        });
        let sole = |is_wanted: &dyn Fn(&Column) -> bool| {
            let mut wanted = numeric.iter().copied().filter(|column| is_wanted(column));
            wanted.next().filter(|_| wanted.next().is_none())
        };
        // The sums of the first rows may still grow to 1.
        let are_short = |one: &Column| sums_by(self.from, one).iter().all(|&sum| sum < 1.021);
        let may_grow =
            |one: &Column| !table.sample.is_complete && !one.holds_names && are_short(one);
        let is_chance = |one: &Column| {
            are_shares(self.from, one) || may_grow(one) || Vocabulary::CHANCE.is_in(one.heading)
        };
        let is_spare = |one: &Column| !self.is_reward(one);
        let is_amount = |one: &Column| {
            numeric.len() == 1 || is_spare(one) && Vocabulary::AMOUNT.is_in(one.heading)
        };
        let headed = Vocabulary::WEIGHT.find(&table.first()).map(|at| &table.columns[at]);
        let found = sole(&|one| setup.rates && Vocabulary::RATE.is_in(one.heading))
            .or(headed.filter(|column| self.unused.contains(column)))
            .or_else(|| sole(&is_chance))
            .or_else(|| sole(&is_spare))
            .or_else(|| sole(&|one| (setup.normalizes() || setup.rates) && is_amount(one)));
        if let ([one, other, ..], None) = (&numeric[..], found) {
            let cause = format!("either {} or {} may hold the weights", one.name(), other.name());
            return Err(self.offer_weights(cause, &numeric));
        }
        Ok(found)
    }

    /// The flags that read the table by these columns, and by its actions if it has any.
    fn flags(&self, from: &Column, to: &Column, weight: Option<&Column>) -> Flags {
        self.flags_with(self.action, [from, to], weight)
    }

    fn flags_with(
        &self,
        action: Option<&Column>,
        [from, to]: [&Column; 2],
        weight: Option<&Column>,
    ) -> Flags {
        let setup = &self.table.options.setup;
        let is_settled = setup.normalizes() || setup.rates || setup.rest.is_some();
        let are_counts = weight.is_some_and(|column| column.holds_names);
        let columns = match action {
            Some(action) => vec![Some(from), Some(action), Some(to), weight],
            None => [from, to].into_iter().chain(weight).map(Some).collect(),
        };
        self.table.picking(&columns).and((are_counts && !is_settled).then(|| "normalize".into()))
    }

    fn offer_weights(&self, cause: String, weights: &[&Column]) -> Error {
        let flags = |weight| self.flags(self.from, self.to, weight);
        let mut error = Error::input(cause);
        for &column in weights.iter().take(8) {
            error =
                error.offer(flags(Some(column)), format!("{} holds the weights", column.name()));
        }
        let setup = &self.table.options.setup;
        let may_count = !setup.rates && setup.rest.is_none();
        if may_count { error.offer(flags(None), "each row counts once") } else { error }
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
        } else if is_column(name) && states.find(name).is_some() {
            return Err(refusal("both a column and a state have that name").hint("rename one"));
        } else if is_unknown(&name) && options.setup.rest.is_none() && self.action.is_some() {
            return Err(refusal(&format!("no state or reward has that name; {}", table.choices())));
        }
        Ok(())
    }

    /// Refuses a decision process whose rows may have other weights, or may be those of a chain.
    fn confirm_process(&self, action: &Column, triplets: &Triplets, states: usize) -> Result<()> {
        let Self { table, from, to, weight, .. } = *self;
        let is_action = |one: &&&Column| headings::is_action(one.heading, from.heading);
        if let Some(&other) = self.unused.iter().find(is_action) {
            let cause = format!("either {} or {} may hold the actions", action.name(), other.name());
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
            let cause = format!("the column {} may weigh the rows or tell them apart", first.name());
            doubtful.retain(|column| column.is_numeric);
            return Err(self.offer_weights(cause, &doubtful));
        };
        let actions = triplets.action_entries().map(|(action, _, weight)| (action, action, weight));
        let sums = Totals::of(triplets.actions.count(), actions).rows;
        if Totals::are_shares(&sums) || !table.options.columns.is_empty() {
            return Ok(());
        } else if Totals::are_shares(&Totals::of(states, triplets.entries(false)).rows) {
            let cause = format!("the column {} sums to 1 for each state, not for each action", weight.name());
            let chain = self.flags_with(None, [from, to], Some(weight));
            let is_divided = table.options.setup.normalizes() || weight.holds_names;
            let process = self.flags(from, to, Some(weight));
            let process = process.and((!is_divided).then(|| "normalize".into()));
            return Err(Error::input(cause)
                .offer(chain, "chance picks the action, so this is a chain")
                .offer(process, "a player picks it"));
        }
        let is_listed_once = || are_distinct(triplets.action_entries().map(|(by, to, _)| (by, to)));
        let Some(group) = self.unused.first().filter(|_| !is_listed_once()) else { return Ok(()) };
        let cause = format!("the file may hold a process for each value of the column {}", group.name());
        let error = Error::input(cause).hint("keep the rows of one");
        Err(error.offer(self.flags(from, to, Some(weight)), "the rows of a transition add up"))
    }

    fn offer_actions(&self, error: Error, action: &Column) -> Error {
        let flags = self.flags_with(Some(action), [self.from, self.to], self.weight);
        error.offer(flags, format!("{} holds the actions", action.name()))
    }

    /// Refuses a chain whose sums do not vouch for it, if a column may hold actions under another heading.
    fn require_no_actions(&self, are_shares: impl Fn() -> bool) -> Result<()> {
        let setup = &self.table.options.setup;
        let is_suspect = |column: &&&Column| {
            let splits_chances = |weight: &Column| {
                !weight.holds_names && self.are_shares_by(column, weight)
            };
            column.holds_names && (setup.objective.is_some() || self.weight.is_some_and(splits_chances))
        };
        let suspect = self.unused.iter().find(is_suspect);
        let may_be_process = !setup.rates && !setup.transpose && setup.rest.is_none();
        let Some(column) = suspect.filter(|_| may_be_process && !are_shares()) else { return Ok(()) };
        let cause = format!("the column {} may hold actions, or the file a chain for each value of it", column.name());
        let error = self.offer_actions(Error::input(cause), column);
        if self.weight.is_some_and(|weight| !weight.holds_names) && !setup.normalizes() {
            return Err(error.hint("for a chain, keep the rows of one"));
        }
        Err(error.offer(self.flags(self.from, self.to, self.weight), "all rows are of one chain"))
    }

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

    pub fn describe(&self) -> String {
        let (from, to) = (self.from.name(), self.to.name());
        let weight =
            self.weight.map_or("each row once".into(), |one| format!("weight {}", one.name()));
        let rewards = listed(self.rewards.iter().map(|reward| reward.column.heading));
        let rewards = match self.rewards.len() {
            0 => String::new(),
            1 => format!(", reward {rewards}"),
            _ => format!(", rewards {rewards}"),
        };
        let Some(action) = self.action.map(Column::name) else {
            return format!("an edge list (from column {from}, to {to}, {weight}{rewards})");
        };
        format!("a decision process (from column {from}, action {action}, to {to}, {weight}{rewards})")
    }
}

/// The column among the `data` that is headed as the actions. The headings may have `named` the two
/// states; if not, two other columns must be able to hold them.
fn find_action<'a>(
    table: &Table,
    data: &[&'a Column<'a>],
    named: Option<(usize, usize)>,
) -> Option<&'a Column<'a>> {
    let mut columns = data.iter().copied();
    let Some((from, to)) = named else {
        let may_name = |one: &&&Column| one.holds_names && !Vocabulary::WEIGHT.has(one.heading);
        let action = columns.find(|column| headings::is_action(column.heading, ""));
        return action.filter(|_| data.iter().filter(may_name).count() > 2);
    };
    let [from, to] = [from, to].map(|at| &table.columns[at]);
    columns.find(|&one| one != from && one != to && headings::is_action(one.heading, from.heading))
}

/// Takes the actions out of the columns that are `given` for a decision process, which leaves those of an edge list.
fn take_action<'a>(given: &mut Vec<Option<&'a Column<'a>>>) -> Option<&'a Column<'a>> {
    let is_process = match given[..] {
        [Some(_), Some(_), Some(_), _] => true,
        [Some(state), Some(action), Some(next)] => {
            let is_weight = Vocabulary::WEIGHT.has(next.heading) || !next.holds_names;
            headings::is_action(action.heading, state.heading) && !is_weight
        }
        _ => false,
    };
    if !is_process {
        return None;
    }
    given.retain(Option::is_some);
    given.remove(1)
}
