//! Whether the rows of a matrix are probabilities, and what to say if they are not.

use std::cell::LazyCell;

use super::actions::Action;
use super::edges::Rows;
use super::rounding::{Rounding, WIDEST_GAP};
use super::setup::Setup;
use super::totals::{Meaning, Totals, are_near};
use crate::advice::Advice;
use crate::chain::names::Names;
use crate::chain::values::ValueTable;
use crate::error::{Error, Result, quoted};
use crate::number::{Exact, Quantity};
use crate::parallel::map_pieces;

/// A sum this near to 1 is taken for the rounding of doubles.
pub(crate) const SILENT: f64 = 1e-9;
/// The same for a state that only loops, where any real gap decides whether the walk ends.
pub(crate) const SILENT_LOOP: f64 = 1e-14;

pub(super) const RATES: Advice =
    Advice::option("if the numbers are rates in continuous time, use {}", "rates");
pub(super) const NORMALIZE: Advice =
    Advice::option("for counts or percentages, use {}", "normalize");
const COUNTS: Advice = Advice::option("if the numbers are counts, use {}", "normalize");
const ROUNDED: Advice = Advice::option("if that is only rounding, use {}", "normalize");
const BY_ROWS: Advice = Advice::option("the rows sum to 1 or 100, so leave out {}", "transpose");
const BY_COLUMNS: Advice = Advice::option("the columns sum to 1 or 100, so try {}", "transpose");
const ALSO_BY_COLUMNS: Advice =
    Advice::option("if each column holds a state's chances, check {} as well", "transpose");
const WEIGHTS: Advice =
    Advice::option("to divide each row by its sum all the same, use {}", "weights");
const SURVIVAL: Advice =
    Advice::option("if what a row lacks is lost, as in a survival matrix, use {}", "rest")
        .set_to("lost");
const POPULATION: Advice = Advice::plain(
    "if this is a population matrix, leave out the births and name an ending for what is lost",
);
const POOLED: Advice = Advice::plain(
    "if the file holds several chains, keep only one; a decision process needs a column headed \"action\"",
);

/// What the source of a matrix says about its numbers.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hints {
    /// The most decimal places that were seen written.
    pub places: u8,
    /// Whether they come from a table, and so may be anything that people keep in one.
    pub may_be_anything: bool,
    /// Whether they are headed as counts, and so are no percentages.
    pub are_counts: bool,
    /// Whether they are headed as chances, and so are no rates.
    pub are_chances: bool,
    /// Whether the user has left out columns, which explains what rows lack.
    pub lacks_columns: bool,
    /// Whether a row of their table has no number at all.
    pub has_empty_row: bool,
    /// Whether their format holds rates as well as chances, without saying which.
    pub may_be_rates: bool,
    /// Whether they come from a DataFrame, which has no lines.
    pub is_frame: bool,
}

pub(super) struct RowSums<'a> {
    pub rows: &'a Rows,
    /// The last rows are those of these actions.
    pub actions: &'a [Action],
    pub values: &'a ValueTable,
    pub names: &'a Names,
    pub setup: &'a Setup,
    pub hints: Hints,
}

impl RowSums<'_> {
    /// Refuses a row whose sum is further from the `whole` than rounding explains. Gives a warning if
    /// any is rescaled.
    pub fn check(&self, whole: f64) -> Result<Option<String>> {
        let rounding = LazyCell::new(|| Rounding::of(self.values, self.hints.places));
        let mut rescaled = 0;
        // Whether the row is refused, its gap, and its state.
        let mut worst = (false, 0.0, 0);
        let gap = |state: usize| {
            let gap = (self.numbers(state).sum::<f64>() / whole - 1.0).abs();
            let is_silent = gap <= SILENT_LOOP || (gap <= SILENT && !self.only_loops(state));
            (!is_silent && self.rows.row(state).len() > 0).then_some((state, gap))
        };
        let gaps = map_pieces(self.rows.pieces(), |states| Vec::from_iter(states.filter_map(gap)));
        for (state, gap) in gaps.into_iter().flatten() {
            let is_refused = gap > WIDEST_GAP
                || self.only_loops(state)
                || !rounding.explains(gap * whole, self.numbers(state));
            rescaled += 1;
            if (is_refused, gap) > (worst.0, worst.1) {
                worst = (is_refused, gap, state);
            }
        }
        let (is_refused, _, state) = worst;
        if is_refused || rescaled > 0 && self.are_exact_the_other_way() {
            return Err(self.refusal(state, whole));
        } else if rescaled == 0 {
            return Ok(None);
        }
        let line = self.rows.line(state).filter(|_| !self.hints.is_frame);
        let line = line.map(|line| format!(" (line {line})")).unwrap_or_default();
        let worst = self.describe(state) + &line;
        Ok(Some(match rescaled {
            1 => format!("{worst}, and was rescaled to sum to {whole}"),
            _ => format!("{rescaled} rows were rescaled to sum to {whole}; at worst, {worst}"),
        }))
    }

    /// Refuses numbers that are to be divided by their sums, if they look like something else than weights.
    pub fn check_weights(&self) -> Result<()> {
        if self.setup.weights || !self.actions.is_empty() {
            return Ok(());
        }
        let totals = self.rows.totals(self.values);
        let meanings = totals.meanings();
        let is_doubt = match meanings.first() {
            None | Some(Meaning::Weights | Meaning::Rounded) => false,
            Some(Meaning::Transposed) => true,
            Some(Meaning::Rates) if self.hints.are_chances => false,
            Some(Meaning::Survival) if self.hints.lacks_columns => false,
            Some(_) => self.hints.may_be_anything,
        };
        let is_off = |&sum: &f64| !Totals::are_shares(&[sum]);
        let Some(state) = totals.rows.iter().position(is_off).filter(|_| is_doubt) else {
            return Ok(());
        };
        let cause = format!("may not suit these numbers: {}", self.describe(state));
        let error = Error::input(cause).of_option("normalize");
        Err(self.rows.place(error, state).advise(&self.advice(&meanings)).advise(&[WEIGHTS]))
    }

    fn are_exact_the_other_way(&self) -> bool {
        self.actions.is_empty() && are_near(&self.rows.totals(self.values).columns, 1.0, SILENT)
    }

    /// The action whose `row` this is, if any.
    fn action(&self, row: usize) -> Option<&Action> {
        self.actions.get((row + self.actions.len()).checked_sub(self.rows.states())?)
    }

    /// Whether a `row` leads only to its own state.
    fn only_loops(&self, row: usize) -> bool {
        let state = self.action(row).map_or(row, |action| action.state as usize);
        self.rows.row(row).all(|(to, _)| to as usize == state)
    }

    fn numbers(&self, state: usize) -> impl Iterator<Item = f64> {
        self.rows.row(state).map(|(_, id)| self.values.nearest(id))
    }

    /// As in `the row of state "a" sums to 1.1`.
    fn describe(&self, state: usize) -> String {
        let line = if self.setup.transpose { "column" } else { "row" };
        let name = match (self.action(state), self.names) {
            (Some(action), names) => action.describe(names) + ",",
            (_, Names::Listed(names)) => format!("state {}", quoted(&names[state])),
            (_, names) => format!("state {}", names.state(state)),
        };
        let sum =
            self.rows.row(state).fold(Exact::ZERO, |sum, (_, id)| sum.plus(&self.values.get(id)));
        format!("the {line} of {name} sums to {:.12}", Quantity::unproven(sum.to_precise()))
    }

    fn advice(&self, meanings: &[Meaning]) -> Vec<Advice> {
        let advice = |meaning: &Meaning| match meaning {
            Meaning::Weights if meanings.contains(&Meaning::Survival) => COUNTS,
            Meaning::Weights => NORMALIZE,
            Meaning::Rounded => ROUNDED,
            Meaning::Transposed if self.setup.transpose => BY_ROWS,
            Meaning::Transposed => BY_COLUMNS,
            Meaning::Pooled => POOLED,
            Meaning::Rates => RATES,
            Meaning::Survival => SURVIVAL,
            Meaning::SurvivalByColumn => ALSO_BY_COLUMNS,
            Meaning::Population => POPULATION,
        };
        let is_taken =
            |meaning: &&Meaning| **meaning == Meaning::Survival && self.setup.rest.is_some();
        meanings.iter().filter(|meaning| !is_taken(meaning)).map(advice).collect()
    }

    fn refusal(&self, state: usize, whole: f64) -> Error {
        let mut meanings = match self.actions {
            [] => self.rows.totals(self.values).meanings(),
            _ => vec![Meaning::Weights],
        };
        if meanings == [Meaning::Rounded] && self.are_exact_the_other_way() {
            meanings = vec![Meaning::Transposed];
        } else if meanings == [Meaning::Rounded] && self.numbers(state).sum::<f64>() < 1.0 {
            meanings.insert(0, Meaning::Survival);
        }
        if self.hints.may_be_rates && !meanings.contains(&Meaning::Rates) {
            meanings.push(Meaning::Rates);
        }
        let error = Error::input(format!("{}, not {whole}", self.describe(state)));
        self.rows.place(error, state).advise(&self.advice(&meanings))
    }
}
