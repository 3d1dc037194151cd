//! Method `iterative`: Krylov iteration for each cyclic component, stopped by a proven bound.
//!
//! Rounds of preconditioned BiCGSTAB alternate with the residual certificate. Later rounds weigh each
//! unknown by its estimate, so that small entries converge like large ones.

mod certificate;
mod clusters;
mod krylov;
mod operator;
mod schedule;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::direct::{BlockSolver, Tear};
use super::effort::Effort;
use super::equations::{Goal, Kernel};
use super::reordered::Reordered;
use super::system::System;
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::{Error, ErrorKind, Result};
use crate::graph::{Components, Levels};
use crate::number::{Real, Slack, check_range};
use crate::parallel::in_pool;
use certificate::{Gauge, Residual};
use clusters::Clusters;
use krylov::{Allowance, Estimate, Side};
use operator::{Operator, flushed};

const MOST_ROUNDS: usize = 12;
/// The vectors that a solve holds at once.
const VECTORS: usize = 20;
/// One round reduces a residual by no more than this.
const FINEST_REDUCTION: f64 = 1e-13;

/// Prepares to iterate on every cyclic component of the `live` states.
pub(crate) fn prepare<S: Real>(
    rows: &Weighted<'_, S>,
    live: &Components,
    budget: &Budget,
) -> Result<BlockSolver<S>> {
    BlockSolver::new(rows, live, Tear::Never, budget, &|system, states, budget| {
        let levels = Levels::of(system.graph());
        kernel(system, levels, states as f64 / live.cyclic_len() as f64, usize::MAX, budget)
    })
}

/// Iterates on a component that holds `share` of all cyclic states, and so may have that share of the
/// error. A solve gives up after `most_sweeps`.
pub(crate) fn kernel<S: Real>(
    system: System<S>,
    levels: Levels,
    share: f64,
    most_sweeps: usize,
    budget: &Budget,
) -> Result<Box<dyn Kernel<S>>> {
    let bytes = 4.0 * System::<f64>::bytes(system.len(), system.entries())
        + (VECTORS * 8 * system.len()) as f64;
    let work = format_args!("iterating on a cycle of {} states", system.len());
    budget.require(bytes, work, &[Advice::MORE_MEMORY])?;
    // On a mesh the errors that last are smooth, and sweeps should follow its levels.
    let is_mesh = levels.depth > 24;
    let modification = if is_mesh { 1.0 - 4.0 / levels.depth as f64 } else { 0.0 };
    let order = levels.order.filter(|_| is_mesh && system.graph().is_scattered());
    let system = order.as_ref().map(|order| system.permuted(order)).unwrap_or(system);
    let most_sweeps = (2_000_000_000 / system.entries()).clamp(2_000, 20_000).min(most_sweeps);
    let (forward, inverse_pivots) = Operator::normalized(system, modification);
    let kernel = Box::new(Iteration {
        inverse_pivots,
        clusters: Clusters::new(&forward.matrix, budget)?,
        forward,
        transposed: OnceLock::new(),
        share,
        most_sweeps,
        sweeps: AtomicUsize::new(0),
        first: OnceLock::new(),
    });
    Ok(match order {
        Some(order) => Box::new(Reordered { order, kernel }),
        None => kernel,
    })
}

/// The component as `x = c + P x`, with `P` in doubles whatever the arithmetic outside.
struct Iteration<S> {
    /// The inverse of each row's weight of leaving its state.
    inverse_pivots: Vec<S>,
    forward: Operator,
    transposed: OnceLock<Operator>,
    clusters: Option<Clusters>,
    share: f64,
    most_sweeps: usize,
    sweeps: AtomicUsize,
    /// The first plain solve, with the sum of its costs. A slowly leaking cycle has all others nearly in
    /// proportion to it, so it gives them a start, and often a gauge.
    first: OnceLock<(f64, Estimate, Option<Gauge>)>,
}

impl<S: Real> Iteration<S> {
    /// Replaces `c` by the solution of `x = c + P x`, which is found for `c` scaled to at most 1.
    fn iterate(&self, side: Side<'_>, c: &mut [S], goal: &Goal) -> Result<Slack> {
        check_range(c)?;
        let scale = S::largest(c);
        if scale.is_zero() {
            return Ok(Slack::NONE);
        }
        let inverse = scale.inverse();
        let scaled =
            Vec::from_iter(c.iter().map(|entry| flushed(entry.times(&inverse).to_double())));
        let mut allowance = Allowance { sweeps: self.most_sweeps, goal };
        let (x, error) = in_pool(side.operator.matrix.entries(), || {
            self.converge(side, &scaled, &mut allowance)
        })?;
        let sweeps = self.most_sweeps - allowance.sweeps;
        self.sweeps.fetch_add(sweeps, Relaxed);
        if error > goal.tolerance / 2.0 {
            let proven = if error < 1.0 {
                format!("only a relative {error:.1e}")
            } else {
                "no bound".to_owned()
            };
            let cause = format!(
                "after {sweeps} sweeps of a cycle of {} states, iteration has proven {proven}",
                c.len()
            );
            return Err(Error::new(ErrorKind::Convergence, cause).advise(&[Advice::DIRECT]));
        }
        c.iter_mut().zip(x).for_each(|(entry, value)| *entry = S::from_double(value).times(&scale));
        check_range(c)?;
        Ok(Slack(-(-error).ln_1p() * 1.001) + Slack::roundings::<f64>(side.operator.division + 10))
    }

    /// The best solution that is found, and the bound on its relative error.
    fn converge(
        &self,
        mut side: Side<'_>,
        c: &[f64],
        allowance: &mut Allowance<'_>,
    ) -> Result<(Vec<f64>, f64)> {
        // An answer takes up to three solves, and its bounds reach to both sides.
        let (aim, cost) = (allowance.goal.aim * self.share / 8.0, c.iter().sum::<f64>());
        let first = self.first.get().filter(|_| !side.is_transposed);
        let mut x = side.zero();
        let mut residual = c.to_vec();
        let is_even = c.iter().all(|&entry| entry * c.len() as f64 > 0.01 * cost);
        if let Some((first_cost, first, _)) =
            first.filter(|first| is_even && first.1.levels.len() == x.levels.len())
        {
            let scaled =
                |values: &[f64]| values.iter().map(|value| value * (cost / first_cost)).collect();
            x = Estimate { levels: scaled(&first.levels), offsets: scaled(&first.offsets) };
            residual = Residual::of(side, c, &x).signed;
        }
        let largest = residual.iter().fold(0.0, |size: f64, entry| size.max(entry.abs()));
        let mut reduction = 0.3 * aim * cost / c.len() as f64 / largest;
        let (mut best, mut stalls, mut scales, mut own_gauge) =
            ((Vec::new(), f64::INFINITY), 0, None, None);
        for _ in 0..MOST_ROUNDS {
            if reduction < 1.0 {
                side.correct(
                    &mut x,
                    &residual,
                    scales.as_deref(),
                    reduction.max(FINEST_REDUCTION),
                    allowance,
                )?;
            }
            if let Some(clusters) = side.clusters.filter(|_| x.levels.len() > 1) {
                clusters.centre(&mut x.levels, &mut x.offsets);
            }
            let found = Residual::of(side, c, &x);
            let known = first.and_then(|first| first.2.as_ref()).into_iter();
            let mut error = known
                .chain(&own_gauge)
                .map(|gauge| found.error_by(gauge))
                .fold(found.error_by_costs(c), f64::min);
            let grade = found.values.iter().fold(f64::INFINITY, |least, &value| least.min(value))
                / f64::largest(&found.values);
            let is_graded = grade < 1e-4;
            // A level would swamp the small entries. A transposed solve only shifts its residual.
            let plain = Side {
                clusters: side
                    .clusters
                    .filter(|_| !is_graded || side.is_transposed && grade > 1e-12),
                ..side
            };
            let has_gauge = is_even
                || own_gauge.is_some() && error.is_finite()
                || !is_graded && first.is_some_and(|first| first.2.is_some());
            if error > aim && !has_gauge && found.is_in_range() {
                own_gauge = gauge(plain, &found.values, allowance)?;
                error = own_gauge.iter().map(|gauge| found.error_by(gauge)).fold(error, f64::min);
            }
            stalls = if error.is_finite() && error > best.1 / 2.0 { stalls + 1 } else { 0 };
            let is_done = error <= aim || stalls == 2 || allowance.sweeps == 0;
            if is_done
                && error.min(best.1) > aim.max(allowance.goal.tolerance / 8.0)
                && found.is_in_range()
            {
                // Large residuals may lie in rows that are seldom visited.
                let fitted = gauge(side, &found.sizes, allowance)?;
                error = fitted.iter().map(|gauge| found.error_by(gauge)).fold(error, f64::min);
            }
            if is_done && !side.is_transposed && error.is_finite() {
                self.first.get_or_init(|| (cost, x.clone(), found.gauge(c)));
            }
            if error < best.1 {
                best = (found.values.clone(), error);
            }
            if is_done {
                break;
            }
            reduction = if error.is_finite() { 0.2 * aim / error } else { 1e-8 }.max(1e-8);
            residual = found.signed;
            if is_graded && !is_even {
                (side, x) = (plain, Estimate { levels: Vec::new(), offsets: found.values });
                scales = Some(inverses(&x.offsets));
                residual = Residual::of(side, c, &x).signed;
            }
        }
        Ok(best)
    }

    fn divide_by_pivots(&self, values: &mut [S]) {
        values
            .iter_mut()
            .zip(&self.inverse_pivots)
            .for_each(|(value, inverse)| *value = value.times(inverse));
    }
}

fn inverses(values: &[f64]) -> Vec<f64> {
    let least =
        values.iter().map(|value| value.abs()).filter(|&size| size > 1e-100).fold(1.0, f64::min);
    values.iter().map(|value| 1.0 / value.abs().max(least)).collect()
}

/// A rough solution of `z = x + P z`, which is small where `x` is.
fn gauge(side: Side<'_>, x: &[f64], allowance: &mut Allowance<'_>) -> Result<Option<Gauge>> {
    let (mut z, mut residual, scales) = (side.zero(), x.to_vec(), inverses(x));
    // The shift of a transposed solve magnifies its right side by as much as the cycle lasts.
    for reduction in [1e-2, 1e-3, 1e-5, 1e-5] {
        side.correct(&mut z, &residual, Some(&scales), reduction, allowance)?;
        let found = Residual::of(side, x, &z);
        match found.gauge(x) {
            None => residual = found.signed,
            gauge => return Ok(gauge),
        }
    }
    Ok(None)
}

impl<S: Real> Kernel<S> for Iteration<S> {
    fn solve(&self, b: &mut [S], goal: &Goal) -> Result<Slack> {
        self.divide_by_pivots(b);
        self.iterate(
            Side {
                operator: &self.forward,
                clusters: self.clusters.as_ref(),
                is_transposed: false,
            },
            b,
            goal,
        )
    }

    fn solve_transposed(&self, b: &mut [S], goal: &Goal) -> Result<Slack> {
        if self.transposed.get().is_none() {
            // It is made outside the cell, since a thread that waits for others takes up their work.
            drop(self.transposed.set(self.forward.transposed()));
        }
        let operator = self.transposed.wait();
        let slack = self.iterate(
            Side { operator, clusters: self.clusters.as_ref(), is_transposed: true },
            b,
            goal,
        )?;
        self.divide_by_pivots(b);
        check_range(b)?;
        Ok(slack)
    }

    fn effort(&self) -> Effort {
        Effort { iterated: 1, iterations: self.sweeps.load(Relaxed), ..Effort::default() }
    }
}
