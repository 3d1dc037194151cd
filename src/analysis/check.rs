//! Checking a solution against the direct DP.

use serde::Serialize;

use super::{Method, Model, Options, Solution, dp, within};
use crate::error::Result;
use crate::number::{Precise, Quantity, Scalar};
use crate::reference::{direct_dp, first_turns};

/// The moves that the DP may follow for a check: a second or two.
const MOST_WORK: u64 = 100_000_000;
/// The standard deviation has no proven bounds on either side.
const SPREAD_ALLOWANCE: f64 = 1e-6;

/// How a solution compares with the direct DP.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// Whether every difference is within what the bounds and the DP's rounding allow.
    pub agrees: bool,
    /// Set if the DP could not converge: it compared only the chance of finishing in this many turns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_turns: Option<u64>,
    /// The quantities compared.
    pub differences: Vec<Difference>,
}

/// One quantity, by both methods.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// What is compared.
    pub quantity: String,
    /// The value in the solution.
    pub solved: Quantity,
    /// The value from the DP.
    pub dp: Quantity,
    /// Their difference over the larger of the two.
    pub relative_difference: f64,
    /// Whether that is within what is allowed.
    pub agrees: bool,
}

impl Difference {
    /// `allowance` is the relative error that the DP may have, beyond the bounds of `solved`.
    pub(super) fn new(
        quantity: impl Into<String>,
        solved: &Quantity,
        dp: &Quantity,
        allowance: f64,
    ) -> Self {
        let relative_difference = solved.relative_error(dp).min(dp.relative_error(solved)).min(1.0);
        let is_near = relative_difference <= allowance + solved.relative_width().unwrap_or(0.0);
        let agrees = solved.is_far_from(dp).map_or(is_near, |is_far| !is_far);
        Self {
            quantity: quantity.into(),
            solved: solved.clone(),
            dp: dp.clone(),
            relative_difference,
            agrees,
        }
    }
}

impl Check {
    pub(super) fn new(differences: Vec<Difference>, first_turns: Option<u64>) -> Self {
        Self {
            agrees: differences.iter().all(|difference| difference.agrees),
            first_turns,
            differences,
        }
    }

    /// The difference that matters most: the largest that is not allowed, else the largest.
    pub fn worst(&self) -> Option<&Difference> {
        let rank = |difference: &Difference| {
            (!difference.agrees, difference.relative_difference.to_bits())
        };
        self.differences.iter().max_by_key(|difference| rank(difference))
    }
}

/// The relative error allowed to a DP that followed `work` moves, when `solution` is its rival.
fn allowance(work: u64, solution: &Solution, options: &Options) -> f64 {
    let rounding = 1e-12 + 4.0 * work as f64 * f64::UNIT;
    if solution.method.proves_bounds() { rounding } else { rounding + options.tolerance }
}

/// Compares `solution` with the DP. Where the DP cannot converge, it plays the first turns, and
/// so does the (turn, cell) matrix.
pub(super) fn against_dp(model: &Model, solution: &Solution, options: &Options) -> Result<Check> {
    let (game, budget) = (model.game(), &options.budget);
    let tally = direct_dp(&*game, MOST_WORK, budget)?;
    let mut differences = Vec::new();
    if let Some(tally) = &tally {
        let (dp, allowance) = (dp::from_tally(tally), allowance(tally.work, solution, options));
        let mut compare =
            |name: &str, solved, dp| differences.push(Difference::new(name, solved, dp, allowance));
        compare("expected turns", &solution.expected_turns, &dp.expected_turns);
        compare("chance of never finishing", &solution.never_probability, &dp.never);
        if let (Some(solved), Some(dp)) =
            (&solution.expected_turns_if_finished, &dp.turns_if_finished)
        {
            compare("expected turns if finished", solved, dp);
        }
        for ((name, solved), dp) in solution.endings.iter().zip(&dp.endings) {
            compare(&format!("chance of {name}"), solved, dp);
        }
        let mut spread = Difference::new(
            "standard deviation",
            &solution.std_dev,
            &dp.std_dev,
            allowance + SPREAD_ALLOWANCE.max(options.tolerance),
        );
        // The DP knows the deviations from the mean only as well as it knows the mean.
        if !spread.agrees && !dp.std_dev.is_infinite() && !solution.std_dev.is_infinite() {
            let gap = (solution.std_dev.precise() - dp.std_dev.precise()).abs();
            spread.agrees = gap <= dp.expected_turns.precise() * Precise::from_f64(allowance);
        }
        differences.extend(options.std_dev.then_some(spread));
    }
    let asked = solution.within.as_ref();
    let Some(turns) = asked.map(|within| within.turns).or(tally.is_none().then_some(u64::MAX - 1))
    else {
        return Ok(Check::new(differences, None));
    };
    let (covered, chance, work) = first_turns(&*game, turns, MOST_WORK / 2, budget)?;
    let solved = match asked.filter(|within| within.turns == covered) {
        Some(within) => within.probability.clone(),
        None => within::of_model(model, covered, &options.with_method(Method::Direct))?,
    };
    let name = format!("chance to finish within {covered} turns");
    differences.push(Difference::new(
        name,
        &solved,
        &dp::unproven(chance),
        allowance(work, solution, options),
    ));
    Ok(Check::new(differences, tally.is_none().then_some(covered)))
}
