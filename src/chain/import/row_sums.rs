//! Whether the rows of a matrix are probabilities, and what to say if they are not.

use super::edges::Rows;
use super::setup::Setup;
use crate::advice::Advice;
use crate::chain::names::{Names, list_ranges};
use crate::chain::values::{ValueId, ValueTable};
use crate::error::{Error, Result, quoted};
use crate::number::{Exact, Quantity};

/// A sum this near to 1 is taken for the rounding of doubles.
const SILENT: f64 = 1e-9;
/// A sum this near to 1 is taken for the rounding of a printed table. The margin admits 0.98.
const TOLERATED: f64 = 0.02 + 1e-12;

pub(super) struct RowSums<'a> {
    pub rows: &'a Rows,
    pub values: &'a ValueTable,
    pub names: &'a Names,
    pub setup: &'a Setup,
    /// What else the format suggests for a wrong sum.
    pub other_advice: &'a [Advice],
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
            let weights = self.rows.row(state).map(|(_, weight)| self.values.get(weight).to_f64());
            let gap = (weights.sum::<f64>() - 1.0).abs();
            if gap > TOLERATED {
                return Err(self.refusal(state));
            }
            rescaled += usize::from(gap > SILENT);
            if gap > worst.0 {
                worst = (gap, state);
            }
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
        self.rows.row(state).fold(Exact::ZERO, |sum, (_, id)| sum.plus(self.values.get(id)))
    }

    /// As in `the row of state "a" sums to 1.1`.
    fn describe(&self, state: usize) -> String {
        let line = if self.setup.transpose { "column" } else { "row" };
        let name = match self.names {
            Names::Listed(names) => quoted(&names[state]),
            names => names.state(state),
        };
        let sum = Quantity::unproven(self.sum(state).to_precise());
        format!("the {line} of state {name} sums to {sum:.12}")
    }

    /// Advice to read the matrix the other way, if then all sums are within `gap` of 1.
    fn other_way(&self, gap: f64) -> Option<Advice> {
        let mut sums = vec![0.0; self.rows.states()];
        for (target, weight) in (0..sums.len()).flat_map(|state| self.rows.row(state)) {
            sums[target as usize] += self.values.get(weight).to_f64();
        }
        let advice = match self.setup.transpose {
            true => Advice::option("the rows sum to 1, so leave out {}", "transpose"),
            false => Advice::option("the columns sum to 1, so try {}", "transpose"),
        };
        sums.iter().all(|&sum| sum == 0.0 || (sum - 1.0).abs() <= gap).then_some(advice)
    }

    fn refusal(&self, state: usize) -> Error {
        let error = Error::input(format!("{}, not 1", self.describe(state)))
            .advise(self.other_way(TOLERATED).as_slice())
            .advise(&[Advice::option("for counts or percentages, use {}", "normalize")])
            .advise(self.other_advice);
        self.rows.line(state).into_iter().fold(error, Error::at_line)
    }

    fn rescaling(&self, count: usize, worst: usize) -> String {
        let line = self.rows.line(worst).map(|line| format!(" (line {line})")).unwrap_or_default();
        let advice = self.other_way(SILENT).map(|advice| format!("; {advice}")).unwrap_or_default();
        let worst = self.describe(worst) + &line;
        match count {
            1 => format!("{worst}, and was rescaled to sum to 1{advice}"),
            _ => format!("{count} rows were rescaled to sum to 1; at worst, {worst}{advice}"),
        }
    }
}
