//! Which columns of an edge list hold what, and whether the list bears that out.

use std::cell::LazyCell;

use crate::advice::{Advice, Flags};
use crate::chain::{Totals, Triplets};
use crate::error::{Error, Result};
use crate::format::csv::column::{Column, are_distinct};
use crate::format::csv::headings::{self, Vocabulary};
use crate::format::csv::observed;
use crate::format::csv::plan::{are_shares, sums_by};
use crate::format::csv::table::Table;

pub(super) struct Roles<'a> {
    table: &'a Table<'a>,
    pub from: &'a Column<'a>,
    pub to: &'a Column<'a>,
    /// Without one, each row counts once.
    pub weight: Option<&'a Column<'a>>,
    pub reward: Option<&'a Column<'a>>,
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
        let given = table.given()?;
        let named = headings::ends(&table.first()).filter(|_| has_header);
        let data = table.select(|column| table.columns.len() < 3 || !column.is_index());
        let texts = table.select(|column| column.is_text);
        let (from, to) = match (&given[..], &named, &texts[..], &data[..]) {
            (&[Some(from), Some(to)] | &[Some(from), Some(to), Some(_)], ..) => (from, to),
            ([_, ..], ..) => {
                let cause = "takes two or three columns: FROM,TO[,WEIGHT]";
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
        let reward =
            options.reward.as_ref().filter(|_| has_header).and_then(|name| table.headed(name));
        let mut roles =
            Self { table, from, to, weight, reward, is_directed: true, unused: Vec::new() };
        if !given.is_empty() {
            return Ok(roles);
        } else if !has_header && (data.len() > 3 || from != data[0]) {
            let advice = Advice::option("say which are FROM,TO[,WEIGHT] with {}", "columns");
            let error = Error::input("no headings give the roles of these columns");
            return Err(error.advise(&[advice]));
        }

        let is_unused =
            |one: &&Column| *one != from && *one != to && !headings::is_subject(one.heading);
        roles.unused = data.into_iter().filter(is_unused).collect();
        roles.weight = roles.find_weight()?;
        roles.unused.retain(|&column| Some(column) != roles.weight && Some(column) != reward);
        if let Some(column) = roles.unused.iter().find(|one| Vocabulary::ACTION.has(one.heading)) {
            let cause = format!("the column {} holds choices, as in an MDP", column.name());
            return Err(Error::input(cause).hint("a decision process needs a .drn or .tra file"));
        }
        match named {
            Some(ends) => roles.is_directed = ends.len() == 1,
            None if has_header => roles.direct(texts.len()),
            None => {}
        }
        Ok(roles)
    }

    /// Turns the edges round if words in the headings, or else the sums, say so.
    fn direct(&mut self, text_columns: usize) {
        let Self { table, from, to, weight, .. } = *self;
        let is_only_pair = text_columns == 2 || text_columns < 2 && self.unused.is_empty();
        let is_forward = headings::comes_before(from.heading, to.heading).filter(|_| is_only_pair);
        let is_backward = |weight| are_shares(to, weight) && !are_shares(from, weight);
        let by_sums = table.sample.is_complete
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
        let is_spare = |one: &Column| self.reward.is_none_or(|reward| reward != one);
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

    /// The flags that read the table by these columns.
    fn flags(&self, from: &Column, to: &Column, weight: Option<&Column>) -> Flags {
        let setup = &self.table.options.setup;
        let is_settled = setup.normalizes() || setup.rates || setup.rest.is_some();
        let are_counts = weight.is_some_and(|column| column.holds_names);
        let columns = Vec::from_iter([from, to].into_iter().chain(weight));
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

    /// Refuses roles that neither the headings nor the sums of the `triplets` bear out.
    pub fn confirm(&self, triplets: &Triplets, states: usize) -> Result<()> {
        let Self { table, from, to, weight, .. } = *self;
        let setup = &table.options.setup;
        let totals = LazyCell::new(|| Totals::of(states, triplets.entries(setup.transpose)));
        let are_shares = || weight.is_some() && !setup.rates && Totals::are_shares(&totals.rows);
        let is_one_way = || are_shares() && !Totals::are_shares(&totals.columns);
        if !self.is_directed && !setup.transpose && !is_one_way() {
            let way = |from: &Column, to: &Column| format!("from {} to {}", from.name(), to.name());
            let cause = format!("the headings do not say whether the walk goes {}", way(from, to));
            let error = Error::input(cause).offer(self.flags(from, to, weight), way(from, to));
            return Err(error.offer(self.flags(to, from, weight), way(to, from)));
        }
        // A list that repeats an edge holds observations, or several chains. The triplets lack weights of 0.
        let edges = || triplets.entries(false).map(|(from, to, _)| (from as u32, to as u32));
        let is_listed_once = LazyCell::new(|| {
            are_distinct(from.data().iter().zip(to.data())) && are_distinct(edges())
        });
        let is_given = !table.options.columns.is_empty();
        let Some(weight) = weight else {
            // pandas heads a count with the name of what it counted, such as an ID.
            let last = &table.columns[table.columns.len() - 1];
            let has_role = [Some(from), Some(to), self.reward].contains(&Some(last));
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
        let reward = self.reward.map(|one| format!(", reward {}", one.name())).unwrap_or_default();
        format!("an edge list (from column {from}, to {to}, {weight}{reward})")
    }
}
