//! What stands beside the numbers of a matrix: remarks, totals, rewards and other measures of its states.

use rustc_hash::FxHashSet;

use crate::format::csv::column::Column;
use crate::format::csv::headings::{Vocabulary, bare};
use crate::format::csv::layout::Layout;
use crate::format::csv::loose::{loose, spellings};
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
    // Digits without letters, as in `<5`, are numbers that cannot be read.
    let is_figure = |cell: &&str| {
        is_number(cell) || cell.contains(char::is_numeric) && !cell.contains(char::is_alphabetic)
    };
    let is_remark =
        |one: &&Column| one.is_text && (!one.below().iter().any(is_figure) || one.holds_dates());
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
