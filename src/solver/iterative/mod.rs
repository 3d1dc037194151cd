//! Method `iterative`: Krylov iteration for each cyclic component, stopped by a proven bound.
//!
//! Rounds of BiCGSTAB, preconditioned by Gauss-Seidel, alternate with the residual certificate.
//! Later rounds divide each unknown by its estimate, so that small entries converge like large ones.

mod certificate;
mod krylov;
mod operator;
pub(crate) mod sound_value_iteration;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use operator::Operator;

use super::equations::Goal;
use super::system::System;
use super::{BlockSolver, Effort, Kernel};
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::{Error, ErrorKind, Result};
use crate::graph::Components;
use crate::number::{Real, Slack, check_range};

const MOST_ROUNDS: usize = 12;
/// The vectors that a solve holds at once.
const VECTORS: usize = 12;

/// Prepares to iterate on every cyclic component of the `live` states.
pub(crate) fn prepare<S: Real>(
    rows: &Weighted<'_, S>,
    live: &Components,
    budget: &Budget,
) -> Result<BlockSolver<S>> {
    BlockSolver::new(rows, live, false, budget, &|system, budget| {
        let share = system.len() as f64 / live.cyclic_len() as f64;
        Ok(Box::new(Iteration::new(system, share, budget)?))
    })
}

/// The component as `x = c + P x`, with `P` in doubles whatever the arithmetic outside.
pub(crate) struct Iteration<S> {
    /// The inverse of each row's weight of leaving its state.
    inverse_pivots: Vec<S>,
    forward: Operator,
    transposed: OnceLock<Operator>,
    /// The component's share of all cyclic states, and so of the error that is allowed.
    share: f64,
    sweeps: AtomicUsize,
    /// The total cost and the solution of the first plain solve. A slowly leaking cycle has all others nearly in
    /// proportion to it, so it gives them a start.
    first_solution: OnceLock<(f64, Vec<f64>)>,
}

impl<S: Real> Iteration<S> {
    pub fn new(system: System<S>, share: f64, budget: &Budget) -> Result<Self> {
        let bytes = 3.0 * System::<f64>::bytes(system.len(), system.entries())
            + (VECTORS * 8 * system.len()) as f64;
        let work = format_args!("iterating on a cycle of {} states", system.len());
        budget.require(bytes, work, &[Advice::MORE_MEMORY])?;
        let (forward, inverse_pivots) = Operator::normalized(system);
        Ok(Self {
            inverse_pivots,
            forward,
            transposed: OnceLock::new(),
            share,
            sweeps: AtomicUsize::new(0),
            first_solution: OnceLock::new(),
        })
    }

    /// Replaces `c` by the solution of `x = c + P x`, which is found for `c` scaled to at most 1.
    fn iterate(&self, operator: &Operator, c: &mut [S], goal: &Goal) -> Result<Slack> {
        check_range(c)?;
        let scale = S::largest(c);
        if scale.is_zero() {
            return Ok(Slack::NONE);
        }
        let inverse = scale.inverse();
        let scaled = Vec::from_iter(
            c.iter().map(|entry| operator::flushed(entry.times(&inverse).to_double())),
        );
        let cost: f64 = scaled.iter().sum();
        let is_plain = std::ptr::eq(operator, &self.forward);
        let start = match self.first_solution.get().filter(|_| is_plain) {
            Some((first_cost, first)) => {
                first.iter().map(|value| value * (cost / first_cost)).collect()
            }
            None => vec![0.0; c.len()],
        };
        let (x, slack) = self.converge(operator, &scaled, start, goal)?;
        c.iter_mut()
            .zip(&x)
            .for_each(|(entry, &value)| *entry = S::from_double(value).times(&scale));
        if is_plain {
            self.first_solution.get_or_init(|| (cost, x));
        }
        check_range(c)?;
        Ok(slack + Slack::roundings::<f64>(operator.longest_row + 8))
    }

    fn converge(
        &self,
        operator: &Operator,
        c: &[f64],
        mut x: Vec<f64>,
        goal: &Goal,
    ) -> Result<(Vec<f64>, Slack)> {
        // An answer takes up to three solves, and its bounds reach to both sides.
        let (aim, tolerance) = (goal.aim * self.share / 8.0, goal.tolerance / 2.0);
        let most_sweeps = (2_000_000_000 / operator.entries()).clamp(2_000, 20_000);
        let mut allowance = krylov::Allowance { sweeps: most_sweeps, budget: &goal.budget };
        let (mut best, mut stalls, mut reduction) = ((Vec::new(), f64::INFINITY), 0, aim);
        for round in 0..MOST_ROUNDS {
            if round == 0 {
                krylov::improve(operator, c, &mut x, reduction, &mut allowance)?;
            } else {
                x = krylov::solve_relative(operator, c, &x, reduction, &mut allowance)?;
            }
            // A sweep makes the estimate positive, and evens out its residual.
            x.iter_mut()
                .for_each(|value| *value = if value.is_finite() { value.abs() } else { 0.0 });
            operator.sweep(&mut x, |state, onward| c[state] + onward);
            let error = certificate::relative_error(operator, c, &x, aim, &mut allowance)?;
            stalls = if error.is_finite() && error > best.1 / 2.0 { stalls + 1 } else { 0 };
            let is_done = error <= aim || stalls == 2 || allowance.sweeps == 0;
            if error < best.1 {
                best = (if is_done { std::mem::take(&mut x) } else { x.clone() }, error);
            }
            if is_done {
                break;
            }
            reduction *= (aim / error).max(1e-3) / 2.0;
        }
        let sweeps = most_sweeps - allowance.sweeps;
        self.sweeps.fetch_add(sweeps, Relaxed);
        let (x, error) = best;
        if error > tolerance {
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
        Ok((x, Slack(-(-error).ln_1p() * 1.001)))
    }

    fn divide_by_pivots(&self, values: &mut [S]) {
        values
            .iter_mut()
            .zip(&self.inverse_pivots)
            .for_each(|(value, inverse)| *value = value.times(inverse));
    }
}

impl<S: Real> Kernel<S> for Iteration<S> {
    fn solve(&self, b: &mut [S], goal: &Goal) -> Result<Slack> {
        self.divide_by_pivots(b);
        self.iterate(&self.forward, b, goal)
    }

    fn solve_transposed(&self, b: &mut [S], goal: &Goal) -> Result<Slack> {
        let slack =
            self.iterate(self.transposed.get_or_init(|| self.forward.transposed()), b, goal)?;
        self.divide_by_pivots(b);
        check_range(b)?;
        Ok(slack)
    }

    fn effort(&self) -> Effort {
        Effort { iterated: 1, iterations: self.sweeps.load(Relaxed), ..Effort::default() }
    }
}
