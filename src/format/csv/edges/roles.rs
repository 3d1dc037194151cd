//! Which columns of an edge list hold what.

use rustc_hash::FxHashMap;

use crate::advice::{Advice, Flags};
use crate::chain::{TURNS, Totals, listed};
use crate::error::{Error, Result};
use crate::format::csv::chronology::comes_before;
use crate::format::csv::column::Column;
use crate::format::csv::headings::{self, Vocabulary};
use crate::format::csv::observed;
use crate::format::csv::plan::{are_shares, sums_by};
use crate::format::csv::table::{RewardColumn, Table};
use crate::format::csv::values::{is_number, number};

pub(super) struct Roles<'a> {
    pub table: &'a Table<'a>,
    pub from: &'a Column<'a>,
    pub to: &'a Column<'a>,
    /// Without one, each row counts once.
    pub weight: Option<&'a Column<'a>>,
    pub rewards: Vec<RewardColumn<'a>>,
    /// Of a decision process: the actions, and whether a row ends the episode.
    pub action: Option<&'a Column<'a>>,
    pub done: Option<&'a Column<'a>>,
    /// Whether the user, the headings or custom say which way the edges go.
    pub is_directed: bool,
    /// Those that have no role and are no IDs, unless the user has picked the others.
    pub unused: Vec<&'a Column<'a>>,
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
            let advice = Advice::option(
                "say which are FROM,TO[,WEIGHT] or STATE,ACTION,NEXT,PROBABILITY with {}",
                "columns",
            );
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

    pub fn is_reward(&self, column: &Column) -> bool {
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
    pub fn are_shares_by(&self, action: &Column, weights: &Column) -> bool {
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
        let is_forward = comes_before(from.heading, to.heading).filter(|_| is_only_pair);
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
    pub fn flags(&self, from: &Column, to: &Column, weight: Option<&Column>) -> Flags {
        self.flags_with(self.action, [from, to], weight)
    }

    pub fn flags_with(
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

    pub fn offer_weights(&self, cause: String, weights: &[&Column]) -> Error {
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
        format!(
            "a decision process (from column {from}, action {action}, to {to}, {weight}{rewards})"
        )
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
