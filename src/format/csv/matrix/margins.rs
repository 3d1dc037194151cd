//! What stands beside the numbers of a matrix: remarks, totals, rewards and other measures of its states.

use rustc_hash::FxHashSet;

use crate::chain::{Totals, Triplets};
use crate::error::Result;
use crate::format::csv::column::Column;
use crate::format::csv::headings::{Vocabulary, bare};
use crate::format::csv::layout::Layout;
use crate::format::csv::loose::{loose, spellings};
use crate::format::csv::names::in_doubt;
use crate::format::csv::states::States;
use crate::format::csv::table::{RewardColumn, Table};
use crate::format::csv::values::is_number;

/// Where the file has the columns that the first rows show to be no states.
#[derive(Default)]
pub(super) struct Margins {
    /// Each with the name of its reward.
    pub rewards: Vec<(String, usize)>,
    pub others: Vec<usize>,
}

impl Margins {
    pub fn is_reward(&self, column: &Column) -> bool {
        self.rewards.iter().any(|&(_, source)| source == column.source)
    }
}

pub(super) fn find(table: &Table, layout: Layout) -> Margins {
    let options = table.options;
    let setup = &table.options.setup;
    let left = &table.columns[0];
    let columns = &table.columns[layout.names_rows().into()..];
    // The first row is the start, even if it is called "All".
    let is_total = |at: usize| at > 0 && Vocabulary::TOTAL.has(left.below()[at]);
    let is_ignored = |at: usize| options.ignore.iter().any(|name| name == left.below()[at]);
    let rows =
        Vec::from_iter((0..left.below().len()).filter(|&at| !is_total(at) && !is_ignored(at)));
    let names = FxHashSet::from_iter(rows.iter().flat_map(|&at| spellings(bare(left.below()[at]))));
    let has_row = |column: &Column| match layout {
        Layout::Named => names.contains(&loose(bare(column.first))),
        _ => table.has_rows(columns.len() + 1) && !Vocabulary::TOTAL.has(column.first),
    };
    // Only a column without a row can be a margin.
    let rowless =
        Vec::from_iter(columns.iter().filter(|one| !has_row(one) && !options.keeps(one.first)));
    let sums = |without: &[&Column]| {
        let mut sums = vec![0.0; left.below().len()];
        for column in columns.iter().filter(|column| !without.contains(column)) {
            for (sum, number) in sums.iter_mut().zip(column.numbers()) {
                *sum += number;
            }
        }
        Vec::from_iter(rows.iter().map(|&at| sums[at]))
    };
    let are_ones = |without: &[&Column], gap: f64| {
        let sums = sums(without);
        sums.iter().any(|&sum| sum > 0.5)
            && sums.iter().all(|sum| sum.abs() < 1e-9 || (sum - 1.0).abs() <= gap)
    };
    let is_remark = |one: &&Column| one.is_text && !one.below().iter().any(|cell| is_number(cell));
    let mut others = Vec::from_iter(rowless.iter().copied().filter(is_remark));
    let is_complete = rowless.is_empty() || are_ones(&[], 1e-9);

    // The row of a state may lie past the first rows, but a reward stands at the edge of the table.
    let is_measure = |column: &Column| Vocabulary::MEASURE.is_in(column.first);
    let mut rewards = table.rewards(options.rewards());
    let is_asked = |column: &Column| rewards.iter().any(|reward| reward.column == column);
    let is_at_edge = |one: &Column| {
        let mut edges = columns
            .iter()
            .take_while(|column| is_asked(column))
            .chain(columns.iter().rev().take_while(|column| is_asked(column)));
        edges.any(|column| column == one) || is_measure(one)
    };
    let is_reward = |one: &Column| table.sample.is_complete || !is_complete && is_at_edge(one);
    let fitting =
        rewards.iter().filter(|one| rowless.contains(&one.column) && is_reward(one.column));
    rewards = fitting.copied().collect();
    others.extend(rewards.iter().map(|reward| reward.column));
    if let Some(&total) =
        rowless.iter().find(|one| Vocabulary::TOTAL.has(one.first) && !is_complete)
    {
        let totals = Vec::from_iter(total.numbers());
        let sums = sums(&[&others[..], &[total]].concat());
        // A total may include columns that are ignored.
        let most = if table.ignored.is_empty() { 1.022 } else { f64::INFINITY };
        let adds_up =
            |(sum, &at): (&f64, &usize)| (0.978 * sum..=most * (sum + 1e-9)).contains(&totals[at]);
        others.extend(sums.iter().zip(&rows).all(adds_up).then_some(total));
    }
    // Only probabilities show by their sums that a column is none of them.
    let are_chances = !setup.normalizes() && !setup.rates && setup.rest.is_none();
    if are_chances && !is_complete && !are_ones(&others, 1e-9) {
        let is_large = |one: &Column| one.numbers().any(|number| !(0.0..=1.0).contains(&number));
        let rest = rowless.iter().filter(|one| !others.contains(one));
        let measures = rest.filter(|one| is_measure(one) || is_large(one));
        let all = Vec::from_iter(others.iter().chain(measures).copied());
        if are_ones(&all, 0.02) && columns.iter().any(|one| !all.contains(&one) && !one.holds_names)
        {
            others = all;
        }
    }
    // An objective may name the column of an ending, so only the sums show that it means a reward.
    let is_new = |name: &&str| rewards.iter().all(|reward| reward.name != *name);
    if let [aim @ RewardColumn { column, .. }] =
        table.rewards(options.aim().filter(is_new).into_iter())[..]
    {
        let is_excess = || {
            let without = [&others[..], &[column]].concat();
            rowless.contains(&column) && !are_ones(&others, 1e-9) && are_ones(&without, 1e-9)
        };
        if others.contains(&column) || are_chances && is_excess() {
            rewards.push(aim);
        }
    }
    Margins {
        rewards: rewards.iter().map(|one| (one.name.to_owned(), one.column.source)).collect(),
        others: others.iter().map(|column| column.source).collect(),
    }
}

/// In how many rows a column is the sum of the others, is at least that, and is all that keeps the row
/// from summing to 1 or 100; and its largest number.
#[derive(Clone, Copy, Default)]
struct Evidence {
    sums: usize,
    majorities: usize,
    excesses: usize,
    largest: f64,
}

/// Refuses a column of the matrix in `triplets` that may be a total or a measure, where the rows do not sum
/// to 1 or 100. A state `is_ending` if it has only a column, or in a transposed matrix only a row.
pub(super) fn require_no_measures(
    states: &States,
    is_ending: impl Fn(usize) -> bool,
    totals: &Totals,
    triplets: &Triplets,
) -> Result<()> {
    let names = &states.names;
    let options = states.options;
    let setup = &states.options.setup;
    let gap = if totals.are_whole { 0.0 } else { 0.01 };
    let is_whole = |sum: f64| (sum - 100.0).abs() <= 1.0 || (sum - 1.0).abs() < gap;
    let mut columns = vec![Evidence::default(); names.len()];
    for (from, to, number) in triplets.entries(setup.transpose) {
        let others = totals.rows[from] - number;
        let column = &mut columns[to];
        column.sums += usize::from((number - others).abs() <= gap * number);
        column.majorities += usize::from(number >= others);
        column.excesses += usize::from(is_whole(others) && !is_whole(totals.rows[from]));
        column.largest = column.largest.max(number);
    }
    let rows = totals.rows.iter().filter(|&&sum| sum > 0.0).count();
    let odd_rows = totals.rows.iter().filter(|&&sum| sum > 0.0 && !is_whole(sum)).count();
    let grand_total: f64 = totals.rows.iter().sum();
    let are_small = (0..names.len()).all(|state| is_ending(state) || columns[state].largest <= 1.0);
    let are_chances = are_small && !totals.are_whole && !setup.rates;
    for (state, name) in
        names.iter().enumerate().filter(|(_, name)| rows > 0 && !options.keeps(name))
    {
        let Evidence { sums, majorities, excesses, largest } = columns[state];
        let has_total_row = (2.0 * totals.rows[state] - grand_total).abs() <= gap * grand_total;
        if sums == rows && names.len() > 2 && !setup.rates && (is_ending(state) || has_total_row) {
            return Err(in_doubt(name, "a total, since it is the sum of the other columns"));
        }
        // A table of counts has its columns in order, or its endings last.
        let is_leading = state == 0 && majorities == rows && !names.is_sorted();
        let is_excess = rows > 1 && excesses == odd_rows.max(1) || are_chances && largest > 1.0;
        let is_named = || Vocabulary::MEASURE.is_in(name) || Vocabulary::TOTAL.has(name);
        if is_ending(state) && (is_leading || is_excess || is_named()) {
            let mut error = in_doubt(name, "a measure of the others, since it has no row");
            if options.rewards().all(|reward| reward != name) && !setup.transpose {
                error = error.offer(("reward", &**name), "it is what a turn in each state earns");
            }
            return Err(error);
        }
    }
    Ok(())
}
