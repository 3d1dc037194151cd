//! Whether the rows of a matrix are probabilities, and what to say if they are not.

use super::edges::Rows;
use super::setup::Setup;
use crate::advice::Advice;
use crate::chain::names::{Names, list_ranges};
use crate::chain::values::{ValueId, ValueTable};
use crate::error::{Error, Result, quoted};
use crate::number::{Exact, Quantity};

/// A sum this near to 1 is taken for the rounding of doubles.
pub(super) const SILENT: f64 = 1e-9;
/// A sum this near to 1 is taken for the rounding of a printed table. The margin admits 0.98.
pub(super) const TOLERATED: f64 = 0.02 + 1e-12;

pub(super) const RATES: Advice =
    Advice::option("if the numbers are rates in continuous time, use {}", "rates");
pub(super) const NORMALIZE: Advice =
    Advice::option("for counts or percentages, use {}", "normalize");
const ROUNDED: Advice = Advice::option("if that is only rounding, use {}", "normalize");
const SURVIVAL: Advice = Advice::option(
    "if what a state lacks of 1 is lost, as in a survival matrix, name that ending with {}",
    "rest",
);
const POPULATION: Advice = Advice::plain(
    "if this is a population matrix, leave out the births and name an ending for what is lost",
);
const POOLED: Advice = Advice::plain(
    "if the file holds several chains, keep only one; a choice of actions, as in an MDP, needs a .drn or .tra file",
);

pub(super) struct RowSums<'a> {
    pub rows: &'a Rows,
    /// The last rows are those of these actions.
    pub actions: &'a [super::actions::Action],
    pub values: &'a ValueTable,
    pub names: &'a Names,
    pub setup: &'a Setup,
    /// What else the format suggests for a wrong sum.
    pub other_advice: &'a [Advice],
    /// What the file suggests, in place of what the numbers do.
    pub sum_advice: Option<&'a [Advice]>,
}

impl RowSums<'_> {
    /// Refuses a row that is far from summing to 1, and warns of those that are rescaled.
    pub fn check(&self, warnings: &mut Vec<String>) -> Result<()> {
        let (mut rescaled, mut worst, mut made_absorbing) = (0, (0.0, 0), Vec::new());
        for state in (0..self.rows.states()).filter(|&state| self.rows.row(state).len() > 0) {
            if self.rows.is_absorbing(state) && !self.is_exactly_one(state) {
                made_absorbing.push(state as u32);
            }
            if self.setup.normalize {
                continue;
            }
            let weights = self.rows.row(state).map(|(_, weight)| self.values.nearest(weight));
            let gap = (weights.sum::<f64>() - 1.0).abs();
            if gap > TOLERATED {
                return Err(self.refusal(state));
            }
            rescaled += usize::from(gap > SILENT);
            if gap > worst.0 {
                worst = (gap, state);
            }
        }
        if self.setup.normalize && self.sum_advice.is_none() {
            warnings.extend(self.doubt());
        }
        if rescaled > 0 {
            warnings.push(self.rescaling(rescaled, worst.1));
        }
        if !made_absorbing.is_empty() {
            warnings.push(format!(
                "rescaling makes state {} absorbing: the only entry of the row is a loop, and it is not 1",
                list_ranges(self.names.places(&made_absorbing)).escape_debug()
            ));
        }
        Ok(())
    }

    fn is_exactly_one(&self, state: usize) -> bool {
        self.rows.row(state).map(|(_, weight)| weight).eq([ValueId::ONE])
            || self.sum(state) == Exact::ONE
    }

    fn sum(&self, state: usize) -> Exact {
        self.rows.row(state).fold(Exact::ZERO, |sum, (_, id)| sum.plus(&self.values.get(id)))
    }

    /// As in `the row of state "a" sums to 1.1`.
    fn describe(&self, state: usize) -> String {
        let line = if self.setup.transpose { "column" } else { "row" };
        let action = (state + self.actions.len())
            .checked_sub(self.rows.states())
            .map(|action| &self.actions[action]);
        let name = match (action, self.names) {
            (Some(action), _) => format!("{}, action {},", action.state, action.index),
            (_, Names::Listed(names)) => quoted(&names[state]),
            (_, names) => names.state(state),
        };
        let sum = Quantity::unproven(self.sum(state).to_precise());
        format!("the {line} of state {name} sums to {sum:.12}")
    }

    fn weights(&self, state: usize) -> impl Iterator<Item = (usize, f64)> {
        self.rows.row(state).map(|(target, id)| (target as usize, self.values.nearest(id)))
    }

    fn entries(&self) -> impl Iterator<Item = (usize, (usize, f64))> {
        (0..self.rows.states()).flat_map(|from| self.weights(from).map(move |entry| (from, entry)))
    }

    /// The sums of the rows, and those of the columns.
    fn sums(&self) -> [Vec<f64>; 2] {
        let [mut rows, mut columns] = [(); 2].map(|()| vec![0.0; self.rows.states()]);
        for (from, (to, weight)) in self.entries() {
            rows[from] += weight;
            columns[to] += weight;
        }
        [rows, columns]
    }

    fn other_way(&self) -> Advice {
        match self.setup.transpose {
            true => Advice::option("the rows sum to 1, so leave out {}", "transpose"),
            false => Advice::option("the columns sum to 1, so try {}", "transpose"),
        }
    }

    /// What numbers that are not probabilities look like. Dividing by the sums would give a wrong
    /// answer for all but counts, percentages and shares of a grand total.
    fn diagnosis(&self) -> Vec<Advice> {
        let [rows, columns] = self.sums();
        let are_whole = self.entries().all(|(_, (_, weight))| weight.fract() == 0.0);
        let is_joint = are_near(&[rows.iter().sum()], &[1.0], TOLERATED);
        let are_short = |sums: &[f64]| sums.iter().all(|&sum| sum <= 1.0 + TOLERATED);
        let has_loop =
            self.entries().any(|(from, (to, _))| from == to && !self.rows.is_absorbing(from));
        if are_near(&rows, &[1.0, 100.0], TOLERATED) {
            vec![NORMALIZE]
        } else if are_near(&columns, &[1.0], TOLERATED) {
            [self.other_way()].into_iter().chain(are_whole.then_some(NORMALIZE)).collect()
        } else if are_near(&columns, &[100.0], TOLERATED / 2.0) && rows.len() > 2 {
            vec![Advice::option("the sums are 100 the other way, so check {}", "transpose")]
        } else if are_near(&rows, &[1.0], if are_short(&rows) { 0.03 } else { 0.09 }) {
            vec![ROUNDED]
        } else if are_whole || (has_loop && is_joint) {
            vec![NORMALIZE]
        } else if rows
            .iter()
            .all(|sum| (sum - sum.round()).abs() < 1e-3 && (*sum == 0.0 || *sum > 0.5))
            && self.entries().all(|(_, (_, weight))| weight <= 1.0)
        {
            vec![POOLED]
        } else {
            let is_survival = are_short(&rows) || (has_loop && are_short(&columns));
            let has_births = self.entries().any(|(_, (_, weight))| weight > 1.0)
                && rows.iter().any(|&sum| sum > 0.0 && sum < 1.0 - TOLERATED);
            let count =
                |wholes| rows.iter().filter(|&&sum| are_near(&[sum], wholes, TOLERATED)).count();
            // Where most rows sum to 1, the others have slips.
            let are_slips = 2 * (count(&[1.0]) - count(&[])) > rows.len();
            let are_weights = has_loop && !is_survival && !has_births && !are_slips;
            let kinds = [
                (!has_loop && !are_slips, RATES),
                (is_survival, SURVIVAL),
                (has_births && !are_slips, POPULATION),
                (are_weights && rows.iter().any(|&sum| sum > 2.0), NORMALIZE),
            ];
            kinds.into_iter().filter_map(|(fits, advice)| fits.then_some(advice)).collect()
        }
    }

    /// A warning, if the numbers do not look like weights.
    fn doubt(&self) -> Option<String> {
        let advice = self.diagnosis();
        if advice.is_empty() || advice.iter().any(|advice| advice.name() == NORMALIZE.name()) {
            return None;
        }
        let is_off = |&state: &usize| {
            !are_near(&[self.weights(state).map(|at| at.1).sum()], &[1.0], TOLERATED)
        };
        let state = (0..self.rows.states()).find(is_off)?;
        let advice: Vec<_> = advice.iter().map(Advice::to_string).collect();
        Some(format!("{}, and was divided by that; {}", self.describe(state), advice.join("; or ")))
    }

    fn refusal(&self, state: usize) -> Error {
        let mut advice = self.sum_advice.map_or_else(|| self.diagnosis(), <[_]>::to_vec);
        if self.setup.rest.is_some() {
            let other_way =
                Advice::option("if each column holds a state's chances, check {}", "transpose");
            advice
                .iter_mut()
                .filter(|advice| **advice == SURVIVAL)
                .for_each(|advice| *advice = other_way);
        }
        // A format that has advice of its own knows whether it can hold rates.
        advice.retain(|advice| *advice != RATES || self.other_advice.is_empty());
        let error = Error::input(format!("{}, not 1", self.describe(state)))
            .advise(&advice)
            .advise(self.other_advice);
        self.rows.line(state).into_iter().fold(error, Error::at_line)
    }

    fn rescaling(&self, count: usize, worst: usize) -> String {
        let line = self.rows.line(worst).map(|line| format!(" (line {line})")).unwrap_or_default();
        let advice = match are_near(&self.sums()[1], &[1.0], SILENT) {
            true => format!("; {}", self.other_way()),
            false => String::new(),
        };
        let worst = self.describe(worst) + &line;
        match count {
            1 => format!("{worst}, and was rescaled to sum to 1{advice}"),
            _ => format!("{count} rows were rescaled to sum to 1; at worst, {worst}{advice}"),
        }
    }
}

/// Whether each of the `sums` is 0, or within a relative `gap` of one of the `wholes`.
fn are_near(sums: &[f64], wholes: &[f64], gap: f64) -> bool {
    sums.iter()
        .all(|&sum| sum == 0.0 || wholes.iter().any(|whole| (sum / whole - 1.0).abs() <= gap))
}
