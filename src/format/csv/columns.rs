//! Which columns of an edge list hold what, and whether the list bears that out.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use super::headings::{self, Vocabulary};
use super::observed;
use super::table::{Table, are_distinct};
use super::values::{Kind, rough};
use crate::advice::{Advice, Flags};
use crate::chain::{Totals, Triplets};
use crate::error::{Error, Result, quoted};
use crate::format::ReadOptions;

pub(super) struct Columns {
    pub from: usize,
    pub to: usize,
    /// Without one, each row counts once.
    pub weight: Option<usize>,
    pub reward: Option<usize>,
    /// Whether the user, the headings or custom say which way the edges go.
    is_directed: bool,
    /// Those that have no role and are no IDs, unless the user has picked the others.
    unused: Vec<usize>,
}

impl Columns {
    /// The columns that the user names, or else those that the first rows suggest.
    pub fn choose(table: &mut Table, options: &ReadOptions) -> Result<Self> {
        let given = table.given(&options.columns)?;
        if given.len() == 1 || given.len() > 3 {
            return Err(
                Error::input("takes two or three columns: FROM,TO[,WEIGHT]").of_option("columns")
            );
        } else if table.width() < 2 {
            return Err(Error::input("an edge list needs two columns")
                .offer(Flags::with("layout", "paths"), "the rows are observed"));
        }
        let named = headings::ends(table.first()).filter(|ends| {
            table.column(ends[0].0).all(|cell| cell != table.first()[ends[0].1])
                || Vocabulary::WEIGHT.find(table.first()).is_some()
                || table.first()[ends[0].0] == "from"
        });
        let data = Vec::from_iter(
            (0..table.width()).filter(|&at| table.width() < 3 || !table.is_index(at)),
        );
        let texts = Vec::from_iter(data.iter().copied().filter(|&at| table.is_text(at)));
        let (from, to) = match (&given[..], &named, &texts[..], &data[..]) {
            ([from, to, ..], ..) => (*from, *to),
            (_, Some(ends), ..) => ends[0],
            (_, _, [from, to, ..], _) | (.., [from, to, ..]) => (*from, *to),
            _ => (0, 1),
        };
        let weight = given.get(2).copied();
        let mut columns =
            Self { from, to, weight, reward: None, is_directed: true, unused: Vec::new() };
        if named.is_some() || data.len() < table.width() || columns.shows_header(table, options) {
            table.header_rows = 1;
        }
        if named.is_none() && (given.is_empty() || options.layout.is_none()) {
            observed::refuse_as_ends(table, [from, to])?;
        }
        columns.reward = options
            .reward
            .as_deref()
            .filter(|_| table.header_rows > 0)
            .and_then(|name| table.headed(name));
        if !given.is_empty() {
            return Ok(columns);
        }

        let header = table.first();
        let is_unused = |&at: &usize| {
            at != from && at != to && !(table.header_rows > 0 && headings::is_subject(header[at]))
        };
        columns.unused = data.iter().copied().filter(is_unused).collect();
        if table.header_rows == 0 && (data.len() > 3 || from > 0) {
            let error = Error::input(
                "this looks like an edge list, and no headings give the roles of its columns",
            );
            return Err(error
                .advise(&[Advice::option("say which are FROM,TO[,WEIGHT] with {}", "columns")]));
        }
        columns.weight = columns.find_weight(table, options)?;
        columns.unused.retain(|&at| Some(at) != columns.weight && Some(at) != columns.reward);
        if let Some(&at) = columns.unused.iter().find(|&&at| Vocabulary::ACTION.has(header[at])) {
            let cause = format!("the column {} holds choices, as in an MDP", table.name(at));
            return Err(Error::input(cause)
                .advise(&[Advice::plain("a decision process needs a .drn or .tra file")]));
        }
        columns.is_directed = named.as_ref().is_none_or(|ends| ends.len() == 1);
        if named.is_none() && table.header_rows > 0 {
            let is_only_pair = texts.len() == 2 || texts.len() < 2 && columns.unused.is_empty();
            let by_words =
                headings::comes_before(header[from], header[to]).filter(|_| is_only_pair);
            let is_reversed = || {
                table.is_complete
                    && columns
                        .weight
                        .is_some_and(|at| are_shares(table, to, at) && !are_shares(table, from, at))
            };
            columns.is_directed = by_words.is_some();
            if by_words
                .map_or_else(|| !options.setup.transpose && is_reversed(), |is_before| !is_before)
            {
                (columns.from, columns.to) = (to, from);
            }
        }
        Ok(columns)
    }

    /// Whether the first row cannot be an edge. pandas heads columns without names `0`, or `0,1,2`.
    fn shows_header(&self, table: &Table, options: &ReadOptions) -> bool {
        let first = table.first();
        let ends = [first[self.from], first[self.to]];
        let is_apart = table.rows.len() > 1
            && !table
                .column(self.from)
                .chain(table.column(self.to))
                .any(|cell| ends.contains(&cell));
        let is_over_other_kind =
            |at: usize| (Kind::of(first[at]) == Kind::Text) != table.is_text(at);
        let is_unnamed =
            |at: usize| matches!(first[at], "0" | "") && at != self.from && at != self.to;
        let has_word_elsewhere = (0..first.len())
            .any(|at| at != self.from && at != self.to && Kind::of(first[at]) == Kind::Text);
        has_word_elsewhere
            || first == ["0", "1", "2"] && !options.setup.normalizes() && !options.setup.rates
            || is_apart
                && (0..first.len()).any(|at| {
                    is_over_other_kind(at) || is_unnamed(at) && Kind::of(ends[0]) != Kind::Integer
                })
            || is_apart
                && table.is_text(self.from)
                && headings::comes_before(ends[0], ends[1]).is_some()
                && !ends[1].ends_with(char::is_numeric)
    }

    /// The column that is headed as the weights, or sums to 1, or is the only one that can hold them.
    fn find_weight(&self, table: &Table, options: &ReadOptions) -> Result<Option<usize>> {
        let header = table.first();
        let numeric = self.unused.iter().copied().filter(|&at| {
            table.header_rows == 0 || !table.is_text(at) && !Vocabulary::TIME.has(header[at])
        });
        let numeric = Vec::from_iter(numeric);
        let sole = |is_wanted: &dyn Fn(usize) -> bool| match Vec::from_iter(
            numeric.iter().filter(|&&at| is_wanted(at)),
        )[..]
        {
            [&at] => Some(at),
            _ => None,
        };
        let by_heading = sole(&|at| options.setup.rates && Vocabulary::RATE.is_in(header[at]))
            .or(Vocabulary::WEIGHT.find(header).filter(|at| self.unused.contains(at)));
        let is_free = options.setup.normalizes() || options.setup.rates;
        let found = by_heading
            .or_else(|| {
                sole(&|at| are_shares(table, self.from, at) || Vocabulary::CHANCE.is_in(header[at]))
            })
            .or_else(|| sole(&|at| Some(at) != self.reward))
            .or_else(|| {
                sole(&|at| {
                    is_free
                        && (numeric.len() == 1
                            || Some(at) != self.reward && Vocabulary::AMOUNT.is_in(header[at]))
                })
            });
        match numeric[..] {
            [first, second, ..] if found.is_none() => {
                let error = Error::input(format!(
                    "either {} or {} may hold the weights",
                    table.name(first),
                    table.name(second)
                ));
                Err(self.offer_weights(error, table, &numeric, options))
            }
            _ => Ok(found),
        }
    }

    /// The flags that read the table by these `ends` and this `weight`.
    fn flags(
        table: &Table,
        ends: [usize; 2],
        weight: Option<usize>,
        options: &ReadOptions,
    ) -> Flags {
        let setup = &options.setup;
        let is_settled = setup.normalizes() || setup.rates || setup.rest.is_some();
        let are_counts =
            weight.is_some_and(|at| table.column(at).all(|cell| Kind::of(cell) == Kind::Integer));
        table
            .picking(ends.into_iter().chain(weight))
            .and((are_counts && !is_settled).then(|| Flags::switch("normalize")))
    }

    fn offer_weights(
        &self,
        mut error: Error,
        table: &Table,
        weights: &[usize],
        options: &ReadOptions,
    ) -> Error {
        let flags = |weight| Self::flags(table, [self.from, self.to], weight, options);
        for &at in weights.iter().take(8) {
            error =
                error.offer(flags(Some(at)), format_args!("{} holds the weights", table.name(at)));
        }
        error.offer(flags(None), "each row counts once")
    }

    /// Refuses roles that neither the headings nor the sums of the `triplets` bear out.
    pub fn confirm(
        &self,
        table: &Table,
        triplets: &Triplets,
        states: usize,
        options: &ReadOptions,
    ) -> Result<()> {
        let setup = &options.setup;
        let totals = LazyCell::new(|| Totals::of(states, triplets.entries(setup.transpose)));
        let is_vouched =
            || self.weight.is_some() && !setup.rates && Totals::are_shares(&totals.rows);
        let has_repeats = LazyCell::new(|| {
            let mut edges = Vec::from_iter(
                triplets.entries(false).map(|(from, to, _)| (from as u32, to as u32)),
            );
            edges.sort_unstable();
            edges.windows(2).any(|pair| pair[0] == pair[1])
        });
        let [from, to] = [self.from, self.to].map(|at| table.name(at));
        if !self.is_directed
            && !setup.transpose
            && (!is_vouched() || Totals::are_shares(&totals.columns))
        {
            return Err(Error::input(format!(
                "the headings do not say whether the walk goes from {from} to {to}"
            ))
            .offer(
                Self::flags(table, [self.from, self.to], self.weight, options),
                format_args!("from {from} to {to}"),
            )
            .offer(
                Self::flags(table, [self.to, self.from], self.weight, options),
                format_args!("from {to} to {from}"),
            ));
        }
        let Some(weight) = self.weight else {
            return self.require_first_edge(table, triplets, options);
        };
        let (heading, name) = (table.first()[weight], table.name(weight));
        if table.header_rows > 0
            && Vocabulary::RATE.is_in(heading)
            && !setup.rates
            && !setup.weights
            && setup.rest.is_none()
            && !is_vouched()
        {
            let instead = if setup.normalize { ", in place of normalizing" } else { "" };
            return Err(Error::input(format!("the column {name} may hold rates"))
                .offer(Flags::switch("rates"), format_args!("rates in continuous time{instead}"))
                .offer(Flags::switch("weights"), "weights, each divided by the sum of its state"));
        }
        if !options.columns.is_empty() {
            return Ok(());
        } else if table.header_rows == 0 && table.first() == ["0", "1", "2"] {
            return Err(Error::input("this line may be an edge or the header that pandas writes")
                .offer(Flags::with("columns", "1,2,3"), "it is an edge")
                .offer(Flags::with("columns", "0,1,2"), "it is the header"));
        }
        let is_sure = table.header_rows == 0
            || Vocabulary::WEIGHT.has(heading)
            || Vocabulary::CHANCE.is_in(heading)
            || headings::is_placeholder(heading)
            || setup.rates
            || setup.weights
            || setup.rest.is_some();
        let has_rival = headings::plain(heading) == "weight"
            && self.unused.iter().any(|&at| Vocabulary::COUNT.has(table.first()[at]));
        // Rows of zero weight are not among the triplets, but they too show a list of observations.
        let is_listed_once =
            || are_distinct(table.column(self.from).zip(table.column(self.to))) && !*has_repeats;
        if (has_rival || !is_sure && !(Vocabulary::AMOUNT.is_in(heading) && is_listed_once()))
            && !is_vouched()
        {
            let error = Error::input(format!(
                "neither its heading nor its sums show that the column {name} holds the weights"
            ));
            return Err(self.offer_weights(error, table, &[weight], options));
        }
        let is_group = |&&at: &&usize| table.holds_names(at);
        if let Some(&group) = self
            .unused
            .iter()
            .find(is_group)
            .or(self.unused.first())
            .filter(|_| !is_vouched() && *has_repeats)
        {
            let error = Error::input(format!(
                "the file may hold a chain for each value of the column {}",
                table.name(group)
            ))
            .advise(&[Advice::plain("keep the rows of one")]);
            let flags = Self::flags(table, [self.from, self.to], self.weight, options);
            return Err(if totals.are_whole || setup.rates {
                error.offer(flags, "rows with the same two states add up")
            } else {
                error
            });
        }
        Ok(())
    }

    /// Refuses a first row of words whose states no other row has, since it may be a header.
    fn require_first_edge(
        &self,
        table: &Table,
        triplets: &Triplets,
        options: &ReadOptions,
    ) -> Result<()> {
        let ends = [self.from, self.to].map(|at| table.first()[at]);
        let are_words =
            table.header_rows == 0 && table.rows.len() > 1 && Kind::of(ends[0]) == Kind::Text;
        if !are_words
            || options.keeps(ends[0])
            || triplets.entries(false).skip(1).any(|(from, to, _)| from.min(to) < 2)
        {
            return Ok(());
        }
        Err(Error::input(format!("{} may be a header or an edge", quoted(&ends.join(","))))
            .offer(
                Flags::with("columns", &ends.join(",")),
                "it is the header, and the walk goes that way",
            )
            .offer(Flags::with("keep", ends[0]), "it is an edge"))
    }

    pub fn describe(&self, table: &Table) -> String {
        let role = |role, at| format!(", {role} {}", table.name(at));
        let weight = self.weight.map_or(", each row once".to_owned(), |at| role("weight", at));
        let reward = self.reward.map(|at| role("reward", at)).unwrap_or_default();
        format!(
            "an edge list (from column {}, to {}{weight}{reward})",
            table.name(self.from),
            table.name(self.to)
        )
    }
}

/// Whether the first rows' `weights` sum to 1 or 100 for each value of the `key`, or still may.
fn are_shares(table: &Table, key: usize, weights: usize) -> bool {
    let mut sums = FxHashMap::<_, f64>::default();
    for (key, weight) in table.column(key).zip(table.column(weights)) {
        *sums.entry(key).or_default() += rough(weight);
    }
    let sums = Vec::from_iter(sums.into_values());
    let may_grow = !table.is_complete
        && !table.holds_names(weights)
        && sums.iter().all(|sum| (0.0..1.021).contains(sum));
    may_grow || sums.iter().any(|&sum| sum > 0.0) && Totals::are_shares(&sums)
}
