//! Rounds of correction, each judged by the certificate, until the bound is narrow enough.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::certificate::{Residual, Supersolution};
use super::clusters::Clusters;
use super::krylov::{Allowance, Estimate, Side};
use super::operator::Operator;
use crate::advice::Advice;
use crate::budget::Budget;
use crate::error::{Error, ErrorKind, Result};
use crate::number::{Real, Slack};
use crate::parallel::in_pool;
use crate::solver::{Direction, Goal, System};

const MOST_ROUNDS: usize = 12;
/// The transitions that a solve may follow, as far as that leaves its sweeps between these two.
const MOST_WORK: usize = 2_000_000_000;
const SWEEPS: [usize; 2] = [2_000, 20_000];
/// The first round reduces a residual by no more than the first, and a later one than the second.
const FINEST_REDUCTION: f64 = 1e-13;
const LATER_REDUCTION: f64 = 1e-8;
/// Costs are even if none is below this share of their mean.
const EVEN: f64 = 0.01;
/// A solution is graded if its least entry is below this share of its largest, and steeply so below the second.
const GRADED: f64 = 1e-4;
const STEEP: f64 = 1e-12;

pub(super) struct Iteration {
    forward: Operator,
    transposed: OnceLock<Operator>,
    clusters: Option<Clusters>,
    share: f64,
    most_sweeps: usize,
    sweeps: AtomicUsize,
    first: OnceLock<FirstSolve>,
}

/// The first solve for totals. A slowly leaking cycle has all others nearly in proportion to it, so it
/// gives them a start, and often a supersolution.
struct FirstSolve {
    /// The sum of its costs.
    cost: f64,
    estimate: Estimate,
    supersolution: Option<Supersolution>,
}

impl Iteration {
    pub fn new(
        chances: System<f64>,
        modification: f64,
        share: f64,
        most_sweeps: usize,
        budget: &Budget,
    ) -> Result<Self> {
        Ok(Self {
            most_sweeps: (MOST_WORK / chances.entries())
                .clamp(SWEEPS[0], SWEEPS[1])
                .min(most_sweeps),
            clusters: Clusters::new(&chances.rows, chances.exits, budget)?,
            forward: Operator::new(chances.rows, modification),
            transposed: OnceLock::new(),
            share,
            sweeps: AtomicUsize::new(0),
            first: OnceLock::new(),
        })
    }

    /// The sweeps of all solves so far.
    pub fn sweeps(&self) -> usize {
        self.sweeps.load(Relaxed)
    }

    /// The solution of `x = c + P x` or of its transpose, where no cost is above 1.
    pub fn solve(&self, direction: Direction, c: &[f64], goal: &Goal) -> Result<(Vec<f64>, Slack)> {
        let is_transposed = direction == Direction::Visits;
        if is_transposed && self.transposed.get().is_none() {
            // It is made outside the cell, since a thread that waits for others takes up their work.
            drop(self.transposed.set(self.forward.transposed()));
        }
        let operator = if is_transposed { self.transposed.wait() } else { &self.forward };
        let side = Side { operator, clusters: self.clusters.as_ref(), is_transposed };
        let mut allowance = Allowance { sweeps: self.most_sweeps, goal };
        let (x, error) =
            in_pool(operator.matrix.entries(), || self.converge(side, c, &mut allowance))?;
        let sweeps = self.most_sweeps - allowance.sweeps;
        self.sweeps.fetch_add(sweeps, Relaxed);
        if error > goal.tolerance / 2.0 {
            let states = c.len();
            let proven =
                if error < 1.0 { &format!("only a relative {error:.1e}") } else { "no bound" };
            let cause = format!(
                "after {sweeps} sweeps of a cycle of {states} states, iteration has proven {proven}"
            );
            return Err(Error::new(ErrorKind::Convergence, cause).advise(&[Advice::DIRECT]));
        }
        Ok((x, Slack(-(-error).ln_1p() * 1.001) + Slack::roundings::<f64>(operator.division + 10)))
    }

    /// The best solution that is found, and the bound on its relative error.
    fn converge(
        &self,
        mut side: Side<'_>,
        c: &[f64],
        allowance: &mut Allowance<'_>,
    ) -> Result<(Vec<f64>, f64)> {
        // An answer takes up to three solves, and its bounds reach to both sides.
        let aim = allowance.goal.aim * self.share / 8.0;
        let tolerable = aim.max(allowance.goal.tolerance / 8.0);
        let cost = c.iter().sum::<f64>();
        let is_even = c.iter().all(|&entry| entry * c.len() as f64 > EVEN * cost);
        let first = self.first.get().filter(|_| !side.is_transposed);
        let inherited = first.and_then(|first| first.supersolution.as_ref());
        let mut x = side.zero();
        let mut residual = c.to_vec();
        if let Some(FirstSolve { cost: earlier, estimate, .. }) = first
            && is_even
            && estimate.levels.len() == x.levels.len()
        {
            let scaled =
                |values: &[f64]| values.iter().map(|value| value * (cost / earlier)).collect();
            x = Estimate { levels: scaled(&estimate.levels), offsets: scaled(&estimate.offsets) };
            residual = Residual::of(side, c, &x).signed;
        }
        let largest = residual.iter().fold(0.0, |size: f64, entry| size.max(entry.abs()));
        let mut reduction =
            (0.3 * aim * cost / c.len() as f64 / largest).clamp(FINEST_REDUCTION, 1.0);
        let mut best = (Vec::new(), f64::INFINITY);
        let mut stalls = 0;
        let mut scales = None;
        let mut own = None;
        for _ in 0..MOST_ROUNDS {
            if reduction < 1.0 {
                side.correct(&mut x, &residual, scales.as_deref(), reduction, allowance)?;
            }
            if let Some(clusters) = side.clusters.filter(|_| x.levels.len() > 1) {
                clusters.centre(&mut x.levels, &mut x.offsets);
            }
            let found = Residual::of(side, c, &x);
            let error_by = |z: Option<&_>| z.map_or(f64::INFINITY, |z| found.error_by(z));
            let mut error =
                found.error_by_costs(c).min(error_by(inherited)).min(error_by(own.as_ref()));
            let least = found.values.iter().copied().fold(f64::INFINITY, f64::min);
            let grade = least / f64::largest(&found.values);
            let is_graded = grade < GRADED;
            // A level would swamp the small entries. A transposed solve only shifts its residual.
            let keeps_levels = !is_graded || side.is_transposed && grade > STEEP;
            let plain = Side { clusters: side.clusters.filter(|_| keeps_levels), ..side };
            let has_supersolution =
                is_even || own.is_some() && error.is_finite() || !is_graded && inherited.is_some();
            if error > aim && !has_supersolution && found.is_in_range() {
                own = supersolution(plain, &found.values, allowance)?;
                error = error.min(error_by(own.as_ref()));
            }
            stalls = if error.is_finite() && error > best.1 / 2.0 { stalls + 1 } else { 0 };
            let is_done = error <= aim || stalls == 2 || allowance.sweeps == 0;
            if is_done && error.min(best.1) > tolerable && found.is_in_range() {
                // Large residuals may lie in rows that are seldom visited.
                error = error.min(error_by(supersolution(side, &found.sizes, allowance)?.as_ref()));
            }
            if is_done && !side.is_transposed && error.is_finite() {
                self.first.get_or_init(|| FirstSolve {
                    cost,
                    estimate: x.clone(),
                    supersolution: found.supersolution(c),
                });
            }
            if error < best.1 {
                best = (found.values.clone(), error);
            }
            if is_done {
                break;
            }
            reduction = (0.2 * aim / error).max(LATER_REDUCTION);
            residual = found.signed;
            if is_graded && !is_even {
                side = plain;
                x = Estimate { levels: Vec::new(), offsets: found.values };
                scales = Some(inverses(&x.offsets));
                residual = Residual::of(side, c, &x).signed;
            }
        }
        Ok(best)
    }
}

/// One over the size of each value. One that is all but zero counts as the least of the others.
fn inverses(values: &[f64]) -> Vec<f64> {
    let least =
        values.iter().map(|value| value.abs()).filter(|&size| size > 1e-100).fold(1.0, f64::min);
    values.iter().map(|value| 1.0 / value.abs().max(least)).collect()
}

/// A rough solution of `z = x + P z`, which is small where `x` is.
fn supersolution(
    side: Side<'_>,
    x: &[f64],
    allowance: &mut Allowance<'_>,
) -> Result<Option<Supersolution>> {
    let mut z = side.zero();
    let mut residual = x.to_vec();
    let scales = inverses(x);
    // The shift of a transposed solve magnifies its right side by as much as the cycle lasts.
    for reduction in [1e-2, 1e-3, 1e-5, 1e-5] {
        side.correct(&mut z, &residual, Some(&scales), reduction, allowance)?;
        let found = Residual::of(side, x, &z);
        match found.supersolution(x) {
            None => residual = found.signed,
            proven => return Ok(proven),
        }
    }
    Ok(None)
}
