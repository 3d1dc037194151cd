//! The sums of a matrix by row and by column, and what kind of numbers they suggest.

use super::rounding::WIDEST_GAP;

/// What the entries of a matrix may be, if its rows do not sum to 1.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    /// Counts, percentages or other weights.
    Weights,
    /// Chances that were rounded coarsely.
    Rounded,
    /// Chances or percentages that go by columns.
    Transposed,
    /// The chances of several chains or actions.
    Pooled,
    Rates,
    /// Chances or percentages, without those of one ending.
    Survival,
    /// The same, by columns.
    SurvivalByColumn,
    /// The same, with births.
    Population,
}

pub(crate) struct Totals {
    pub rows: Vec<f64>,
    pub columns: Vec<f64>,
    /// Whether every entry is a whole number.
    pub are_whole: bool,
    largest: f64,
    /// Whether some state may both stay and leave.
    pub has_loop: bool,
}

impl Totals {
    /// Each of the `entries` is a row, a column and a number.
    pub fn of(states: usize, entries: impl Iterator<Item = (usize, usize, f64)>) -> Self {
        let mut rows = vec![0.0; states];
        let mut columns = vec![0.0; states];
        let mut loops = vec![0.0; states];
        let mut are_whole = true;
        let mut largest = 0.0_f64;
        for (from, to, number) in entries {
            rows[from] += number;
            columns[to] += number;
            are_whole &= number as u64 as f64 == number;
            largest = largest.max(number);
            if from == to {
                loops[from] += number;
            }
        }
        let has_loop = loops.iter().zip(&rows).any(|(&own, &all)| own > 0.0 && own < all);
        Self { rows, columns, are_whole, largest, has_loop }
    }

    /// Whether all `sums` that are not 0 are near 1, or all near 100, as those of shares are.
    pub fn are_shares(sums: &[f64]) -> bool {
        [1.0, 100.0].iter().any(|&whole| are_near(sums, whole, WIDEST_GAP))
    }

    /// Whether the numbers are likely to be percentages, of which each row may lack some.
    pub fn may_be_percentages(&self) -> bool {
        let fits = |&sum: &f64| sum == 0.0 || (sum > 2.0 && sum <= 100.0 * (1.0 + WIDEST_GAP));
        self.rows.iter().all(fits) && self.rows.iter().any(|&sum| sum > 50.0)
    }

    /// The likely meanings. Dividing each row by its sum is right only for the first two kinds.
    pub(super) fn meanings(&self) -> Vec<Meaning> {
        let Self { rows, columns, are_whole, has_loop, .. } = self;
        let is_share = |&sum: &f64| Self::are_shares(&[sum]);
        let are_short = |sums: &[f64]| sums.iter().all(|&sum| sum <= 1.0 + WIDEST_GAP);
        let is_joint = are_near(&[rows.iter().sum()], 1.0, WIDEST_GAP);
        let is_count_of_chains =
            |&sum: &f64| (sum - sum.round()).abs() < 1e-3 * sum.min(1.0) + 1e-12;
        let is_survival = are_short(rows) || (*has_loop && are_short(columns));

        if rows.iter().all(is_share) {
            let are_ones = are_near(rows, 1.0, WIDEST_GAP);
            return vec![if are_ones { Meaning::Rounded } else { Meaning::Weights }];
        } else if are_near(columns, 1.0, WIDEST_GAP) && !are_whole
            || are_near(columns, 100.0, WIDEST_GAP / 4.0)
                && columns.iter().filter(|&&sum| sum > 0.0).count() > 1
        {
            return vec![Meaning::Transposed];
        } else if are_near(rows, 1.0, if are_short(rows) { 0.03 } else { 0.09 }) {
            return vec![Meaning::Rounded];
        } else if *has_loop && is_joint {
            return vec![Meaning::Weights];
        } else if !are_whole && self.largest <= 1.0 && rows.iter().all(is_count_of_chains) {
            return vec![Meaning::Pooled];
        }
        // Where most rows sum to 1, the others have slips of the pen.
        let are_slips =
            2 * rows.iter().filter(|sum| **sum > 0.0 && is_share(sum)).count() > rows.len();
        let has_births =
            self.largest > 1.0 && rows.iter().any(|&sum| sum > 0.0 && sum < 1.0 - WIDEST_GAP);
        let lacks_some = is_survival || self.may_be_percentages();
        let is_symmetric =
            rows.iter().zip(columns).all(|(row, column)| (row - column).abs() <= 1e-9 * row);
        let are_large = rows.iter().any(|&sum| sum > 2.0);
        let are_weights = *has_loop && are_large && !lacks_some && !has_births && !are_slips;
        let meanings = [
            (*are_whole || is_symmetric && !lacks_some || are_weights, Meaning::Weights),
            (*are_whole && are_near(columns, 1.0, WIDEST_GAP), Meaning::Transposed),
            (lacks_some, Meaning::Survival),
            (*has_loop && are_short(columns), Meaning::SurvivalByColumn),
            (!has_loop && !are_slips, Meaning::Rates),
            (has_births && !are_slips, Meaning::Population),
        ];
        meanings.into_iter().filter_map(|(fits, meaning)| fits.then_some(meaning)).collect()
    }
}

/// Whether each of the `sums` is 0, or within a relative `gap` of the `whole`.
pub(super) fn are_near(sums: &[f64], whole: f64, gap: f64) -> bool {
    sums.iter().all(|&sum| sum == 0.0 || (sum / whole - 1.0).abs() <= gap)
}
