//! Checking a solution against the direct DP.

use super::agreement::{Check, Difference};
use super::solution::Solution;
use crate::chain::{Aim, Objective};
use crate::engine::{Method, Options, Prepared};
use crate::error::{Error, Result};
use crate::number::{Precise, Quantity, Real, Scalar, Wide};
use crate::reference::{NEGLIGIBLE, dp, first_turns};

/// The moves that the DP may follow for a check: a second or two.
const MOST_WORK: u64 = 100_000_000;
/// The DP's standard deviation is a difference, and loses digits.
const SPREAD_ALLOWANCE: f64 = 1e-6;

/// The relative error allowed to a DP that followed `work` moves, when `solution` is its rival.
fn allowance(work: u64, solution: &Solution, options: &Options) -> f64 {
    let rounding = 1e-12 + 4.0 * work as f64 * f64::UNIT;
    if solution.method.proves_bounds() { rounding } else { rounding + options.tolerance }
}

/// Compares `solution` with the DP. Where the DP cannot converge, it plays the first turns, and
/// so does the (turn, cell) matrix.
pub(crate) fn against_dp(
    prepared: &Prepared<'_>,
    solution: &mut Solution,
    options: &Options,
) -> Result<Check> {
    if prepared.model().is_continuous() {
        return Err(Error::unsupported(
            "plays turn by turn, and the chain runs in continuous time",
        )
        .of_option("check"));
    }
    let (game, budget) = (prepared.game(options)?, &options.budget);
    let tally = dp::direct_dp(&*game, MOST_WORK, budget)?;
    let mut differences = by_value_iteration(prepared, solution, options)?;
    let solution = &*solution;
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
            // It also leaves a share of the games unplayed, which may hold all of a tiny variance.
            let (mean, sum) =
                (dp.expected_turns.precise(), solution.std_dev.precise() + dp.std_dev.precise());
            spread.agrees = gap <= mean * Precise::from_f64(allowance)
                || gap * sum <= mean * mean * Precise::from_f64(4.0 * NEGLIGIBLE);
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
        None => prepared.within(covered, &options.with_method(Method::Direct))?,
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

/// The optimum and the totals against value iteration. What that cannot settle gets a note.
fn by_value_iteration(
    prepared: &Prepared<'_>,
    solution: &mut Solution,
    options: &Options,
) -> Result<Vec<Difference>> {
    let (mut differences, mut unsettled, budget) = (Vec::new(), Vec::new(), &options.budget);
    let allowance = allowance(MOST_WORK, solution, options);
    let mut turnover = Precise::zero();
    let compare = |name: String, solved: &Quantity, dp: Wide, turnover: Precise| {
        let mut difference = Difference::new(name, solved, &dp::unproven(dp), allowance);
        // Where gains and losses cancel, their roundings do not.
        difference.agrees |=
            (solved.precise() - dp.to_precise()).abs() <= turnover * Precise::from_f64(allowance);
        difference
    };
    for (index, (name, solved)) in solution.totals.iter().flatten().enumerate() {
        match prepared.tableau(options)?.total(index, MOST_WORK, budget)? {
            Some([gains, losses]) => {
                turnover = if solution.objective.as_ref().is_some_and(|own| own.name() == name) {
                    (gains + losses).to_precise()
                } else {
                    turnover
                };
                differences.push(compare(
                    format!("total {name}"),
                    solved,
                    gains - losses,
                    (gains + losses).to_precise(),
                ));
            }
            None => unsettled.push(format!("the total {name}")),
        }
    }
    let optimum = solution.optimum.as_ref().filter(|optimum| !optimum.is_infinite());
    if let (Some(optimum), Some(aim), Some(_)) =
        (optimum, prepared.aim(solution)?, prepared.optimal(options)?)
    {
        let (tableau, is_maximum) =
            (prepared.tableau(options)?, prepared.objective().is_some_and(Objective::is_maximum));
        if let (Aim::Total(index), None) = (aim, &solution.totals) {
            turnover = tableau
                .total(index, MOST_WORK, budget)?
                .map_or(turnover, |[gains, losses]| (gains + losses).to_precise());
        }
        let found = tableau
            .optimum(aim, is_maximum, MOST_WORK, budget)?
            .map(|(dp, _)| compare("optimum".to_owned(), optimum, dp, turnover));
        // The play found is checked by the other answers, so a worse result only shows that the sweeps stalled.
        match found
            .filter(|found| found.agrees || (found.dp.precise() > optimum.precise()) == is_maximum)
        {
            Some(difference) => differences.push(difference),
            None => unsettled.push("the optimum".to_owned()),
        }
    }
    let note = |name| {
        format!("value iteration does not converge in reasonable time, so {name} was not compared")
    };
    solution.notes.extend(unsettled.into_iter().map(note));
    Ok(differences)
}
