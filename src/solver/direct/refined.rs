//! Twice the digits at the cost of doubles: elimination in doubles, and residuals in double-double.
//!
//! The error of `x` is `A^-1 r` for its residual `r`. The factors give that to within their own slack
//! for the positive and the negative part of `r`, which both corrects `x` and bounds what is left.
//! An ill-conditioned component gets wide bounds this way, and is then eliminated with more digits.

use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::number::{Precise, Real, Scalar, Slack, check_range};
use crate::solver::{Effort, Kernel, System};

const CORRECTIONS: usize = 2;
/// A bound that is not worth another correction.
const AMPLE: f64 = 1e-19;

pub(super) struct Refined {
    system: System<Precise>,
    diagonal: Vec<Precise>,
    kernel: Box<dyn Kernel<f64>>,
}

/// Fails unless every value keeps its size as a double.
fn rounded(values: &[Precise]) -> Result<Vec<f64>> {
    let doubles: Vec<f64> = values.iter().map(Real::to_double).collect();
    check_range(&doubles)?;
    let vanished =
        values.iter().zip(&doubles).any(|(value, double)| double.is_zero() && !value.is_zero());
    if vanished { Err(Error::range()) } else { Ok(doubles) }
}

impl Refined {
    pub fn factor(system: System<Precise>, budget: &Budget) -> Result<Self> {
        let (weights, exits) = (rounded(&system.weights)?, rounded(&system.exits)?);
        if !weights.iter().chain(&exits).all(f64::is_safe_weight) {
            return Err(Error::range());
        }
        let kernel = super::kernel(
            System {
                starts: system.starts.clone(),
                columns: system.columns.clone(),
                weights,
                exits,
            },
            budget,
        )?;
        let leaving =
            |state| system.row(state).fold(system.exits[state], |sum, (_, &weight)| sum + weight);
        Ok(Self { diagonal: (0..system.len()).map(leaving).collect(), system, kernel })
    }

    /// `A^-1 b` for a non-negative `b`, and a bound on its relative error.
    fn roughly(&self, b: &[Precise], transposed: bool) -> Result<(Vec<Precise>, Precise)> {
        let mut x = rounded(b)?;
        let slack = if transposed {
            self.kernel.solve_transposed(&mut x)
        } else {
            self.kernel.solve(&mut x)
        }?;
        // Rounding to doubles has changed every row, and the right side.
        let slack = slack + Slack::roundings::<f64>(2 * b.len() + 2);
        Ok((
            x.into_iter().map(Precise::from_f64).collect(),
            Precise::from_f64(slack.0.exp_m1() * 1.001),
        ))
    }

    /// The positive and negative parts of `b - A x`, and a bound on its rounding.
    fn residual(&self, b: &[Precise], x: &[Precise], transposed: bool) -> [Vec<Precise>; 3] {
        let (mut gains, mut terms) = (b.to_vec(), vec![4_u64; b.len()]);
        for state in 0..b.len() {
            for (target, weight) in self.system.row(state) {
                let (row, column) = if transposed { (target, state) } else { (state, target) };
                gains[row].add_product(weight, &x[column]);
                (terms[state], terms[target]) = (terms[state] + 1, terms[target] + 1);
            }
        }
        let mut parts: [Vec<_>; 3] = Default::default();
        for (state, gain) in gains.into_iter().enumerate() {
            let loss = self.diagonal[state] * x[state];
            parts[0].push((gain - loss).max(Precise::zero()));
            parts[1].push((loss - gain).max(Precise::zero()));
            parts[2].push(
                (gain + loss) * Precise::from_f64(terms[state] as f64 * 1.001 * Precise::UNIT),
            );
        }
        parts
    }

    fn refine(&self, b: &mut [Precise], transposed: bool) -> Result<Slack> {
        let (mut x, _) = self.roughly(b, transposed)?;
        if x.iter().all(Precise::is_zero) {
            return Ok(Slack::NONE);
        }
        let mut worst = 0.0_f64;
        for _ in 0..CORRECTIONS {
            let [more, less, doubt] =
                self.residual(b, &x, transposed).map(|part| self.roughly(&part, transposed));
            let ((more, error), (less, _), (doubt, _)) = (more?, less?, doubt?);
            worst = 0.0;
            for (state, value) in x.iter_mut().enumerate() {
                *value = *value + more[state] - less[state];
                let left = (more[state] + less[state] + doubt[state]) * error + doubt[state];
                let share =
                    if *value > left + left { (left / *value).to_f64() } else { f64::INFINITY };
                worst = worst.max(share);
            }
            if worst < AMPLE {
                break;
            }
            if worst.is_infinite() {
                return Err(Error::accuracy("a cycle is too ill-conditioned to refine"));
            }
        }
        b.copy_from_slice(&x);
        Ok(Slack(2.0 * worst) + Slack::roundings::<Precise>(8))
    }
}

impl Kernel<Precise> for Refined {
    fn solve(&self, b: &mut [Precise]) -> Result<Slack> {
        self.refine(b, false)
    }

    fn solve_transposed(&self, b: &mut [Precise]) -> Result<Slack> {
        self.refine(b, true)
    }

    fn effort(&self) -> Effort {
        self.kernel.effort()
    }
}
