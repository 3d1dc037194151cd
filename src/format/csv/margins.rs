//! What stands beside the numbers of a matrix: remarks, totals, rewards and other measures of its states.

use rustc_hash::FxHashSet;

use super::headings::{Vocabulary, directed};
use super::layout::Layout;
use super::names::{in_doubt, loose, spellings};
use super::table::Table;
use super::values::Kind;
use crate::advice::Flags;
use crate::chain::{Totals, Triplets};
use crate::error::Result;
use crate::format::ReadOptions;

/// The columns that have been taken out of a table.
#[derive(Default)]
pub(super) struct Margins<'a> {
    /// Where the file has the reward.
    pub reward: Option<usize>,
    /// The headings of the others.
    pub left_out: Vec<&'a str>,
}

impl<'a> Margins<'a> {
    /// Takes out the columns that the first rows show to be no states.
    pub fn take_from(table: &mut Table<'a>, layout: Layout, options: &ReadOptions) -> Self {
        let (header, setup) = (table.first().to_vec(), &options.setup);
        let by_name = layout == Layout::Named;
        // The first row is the start, even if it is called "All".
        let is_state = |(at, name): (usize, &str)| {
            !by_name
                || !options.ignore.iter().any(|ignored| ignored == name)
                    && (at == 0 || !Vocabulary::TOTAL.has(name))
        };
        let are_states = Vec::from_iter(table.column(0).enumerate().map(is_state));
        let names = table.column(0).zip(&are_states).filter(|name| *name.1).map(|name| name.0);
        let names: FxHashSet<_> = names
            .flat_map(|name| {
                spellings(directed(name).map_or(name, |bare| bare.0))
                    .into_iter()
                    .chain([loose(name)])
            })
            .collect();
        let has_row = |at: usize| match directed(header[at]) {
            _ if !by_name => table.has_rows(table.header_rows + table.width()),
            Some((bare, _)) if names.contains(&loose(bare)) => true,
            _ => names.contains(&loose(header[at])),
        };
        let columns = usize::from(by_name)..table.width();
        let mut rowless = Vec::from_iter(columns.clone().filter(|&at| {
            !options.keeps(header[at])
                && (!has_row(at) || !by_name && Vocabulary::TOTAL.has(header[at]))
        }));

        let numbers = |at: usize| {
            Vec::from_iter(
                table.numbers(at).zip(&are_states).filter(|cell| *cell.1).map(|cell| cell.0),
            )
        };
        let less = |sums: &[f64], at: usize| {
            Vec::from_iter(sums.iter().zip(numbers(at)).map(|(sum, number)| sum - number))
        };
        let are_ones = |sums: &[f64], gap: f64| {
            sums.iter().any(|&sum| sum > 0.5)
                && sums.iter().all(|sum| sum.abs() < 1e-9 || (sum - 1.0).abs() <= gap)
        };
        let mut sums = columns
            .map(numbers)
            .reduce(|sums, column| {
                sums.iter().zip(column).map(|(sum, number)| sum + number).collect()
            })
            .unwrap_or_default();
        let is_complete = are_ones(&sums, 1e-9);

        // The row of a state may lie past the first rows, but a reward stands at the edge of the table.
        let is_at_edge =
            |at: usize| at < 2 || at + 1 == header.len() || Vocabulary::MEASURE.is_in(header[at]);
        let reward = options.reward.as_deref().and_then(|name| table.headed(name));
        let reward = reward.filter(|&at| {
            rowless.contains(&at) && (table.is_complete || !is_complete && is_at_edge(at))
        });
        if let Some(at) = reward {
            sums = less(&sums, at);
            rowless.retain(|&other| other != at);
        }
        let mut left_out = Vec::from_iter(rowless.extract_if(.., |&mut at| {
            table.column(at).any(|cell| Kind::of(cell) == Kind::Text)
                && !table.column(at).any(|cell| Kind::of(cell).is_numeric())
        }));
        let adds_up = |at: usize| {
            sums.iter()
                .zip(numbers(at))
                .all(|(sum, total)| (sum - 2.0 * total).abs() <= 0.011 * sum.abs() + 1e-9)
        };
        if let Some(&at) = rowless
            .iter()
            .find(|&&at| Vocabulary::TOTAL.has(header[at]) && adds_up(at) && !is_complete)
        {
            sums = less(&sums, at);
            rowless.retain(|&other| other != at);
            left_out.push(at);
        }
        // Only probabilities show by their sums that a column is none of them.
        if !are_ones(&sums, 1e-9) && !setup.normalizes() && !setup.rates && setup.rest.is_none() {
            rowless.retain(|&at| {
                Vocabulary::MEASURE.is_in(header[at])
                    || numbers(at).iter().any(|number| !(0.0..=1.0).contains(number))
            });
            let rest = rowless.iter().fold(sums, |sums, &at| less(&sums, at));
            let are_chances = (usize::from(by_name)..table.width())
                .any(|at| !rowless.contains(&at) && !table.holds_names(at));
            left_out.extend(rowless.iter().filter(|_| are_chances && are_ones(&rest, 0.02)));
        }

        let margins = Self {
            reward: reward.map(|at| table.sources[at]),
            left_out: left_out.iter().map(|&at| header[at]).collect(),
        };
        left_out.extend(reward);
        left_out.sort_unstable();
        table.drop_columns(&left_out);
        margins
    }
}

/// Refuses a column of the matrix in `triplets` that may be a total or a measure, where no sums of 1 or 100
/// vouch for it. A state `is_ending` if it has only a column, or in a transposed matrix only a row.
pub(super) fn require_states(
    names: &[String],
    is_ending: impl Fn(usize) -> bool,
    totals: &Totals,
    triplets: &Triplets,
    options: &ReadOptions,
) -> Result<()> {
    if Totals::are_shares(&totals.rows) && !options.setup.rates {
        return Ok(());
    }
    // For each column, the rows in which it is the sum of the others, is at least that, and is too many for shares.
    let mut counts = vec![[0; 3]; names.len()];
    let mut largest = vec![0.0_f64; names.len()];
    let gap = if totals.are_whole { 0.0 } else { 0.01 };
    let is_whole =
        |sum: f64| (sum - 100.0).abs() <= 1.0 || !totals.are_whole && (sum - 1.0).abs() <= 0.01;
    for (from, to, number) in triplets.entries(options.setup.transpose) {
        let others = totals.rows[from] - number;
        let tests = [
            (number - others).abs() <= gap * number,
            number >= others,
            is_whole(others) && !is_whole(totals.rows[from]),
        ];
        counts[to] = std::array::from_fn(|test| counts[to][test] + usize::from(tests[test]));
        largest[to] = largest[to].max(number);
    }
    let rows = totals.rows.iter().filter(|&&sum| sum > 0.0).count();
    let partial_rows = totals.rows.iter().filter(|&&sum| sum > 0.0 && !is_whole(sum)).count();
    let grand_total: f64 = totals.rows.iter().sum();
    let are_chances = !totals.are_whole
        && !options.setup.rates
        && (0..names.len()).all(|state| is_ending(state) || largest[state] <= 1.0);
    for (state, name) in names.iter().enumerate().filter(|(_, name)| !options.keeps(name)) {
        let [is_sum, is_most, is_excess] = [(0, rows), (1, rows), (2, partial_rows)]
            .map(|(test, all)| all > 0 && counts[state][test] == all);
        let has_total_row = (2.0 * totals.rows[state] - grand_total).abs() <= gap * grand_total;
        // A table of counts has its columns in order, or its endings last.
        let stands_in_front = state == 0 && !names.is_sorted();
        if is_sum && names.len() > 2 && !options.setup.rates && (is_ending(state) || has_total_row)
        {
            return Err(in_doubt(name, "a total, since it is the sum of the other columns"));
        } else if is_ending(state)
            && (is_excess && rows > 1
                || is_most && stands_in_front
                || are_chances && largest[state] > 1.0
                || Vocabulary::MEASURE.is_in(name)
                || Vocabulary::TOTAL.has(name))
        {
            let error = in_doubt(name, "a measure of the others, since it has no row");
            return Err(match options.reward {
                None if !options.setup.transpose => error
                    .offer(Flags::with("reward", name), "it is what a turn in each state earns"),
                _ => error,
            });
        }
    }
    Ok(())
}
