//! Twice the digits at the cost of doubles: elimination in doubles, and residuals in double-double.
//!
//! The error of `x` is `A^-1 r` for its residual `r`. The factors give that to within their own slack
//! for the positive and the negative part of `r`, which both corrects `x` and bounds what is left.
//! An ill-conditioned chain gets wide bounds this way, and is then eliminated with more digits.

use super::substitution::{Balance, send};
use crate::chain::{Absorbing, Weighted};
use crate::error::{Error, Result};
use crate::graph::Components;
use crate::number::{Precise, Real, Scalar, Slack, check_range, require_safe};
use crate::parallel::tabulated;
use crate::solver::{Direction, Effort, Equations, Solver, Task};

const CORRECTIONS: usize = 2;
/// A bound of this share of the tolerance is not worth another correction.
const AMPLE: f64 = 1e-6;

pub(crate) struct Refined<'a> {
    is_live: Vec<bool>,
    longest_row: usize,
    rough: &'a Equations<'a, f64>,
}

/// The two sides of a state's equation, and the terms of the first beyond those of one row.
struct Sides {
    gain: Precise,
    loss: Precise,
    terms: usize,
}

/// Fails unless the value keeps its size as a double.
fn rounded(value: Precise) -> Result<f64> {
    let double = value.to_double();
    require_safe(double.in_range() && double.is_zero() == value.is_zero()).map(|()| double)
}

impl<'a> Refined<'a> {
    /// The memory that a solve takes: the sides, two vectors, and three more in doubles.
    pub fn bytes(chain: Absorbing<'_>) -> f64 {
        chain.states() as f64 * (size_of::<Sides>() + 2 * size_of::<Precise>() + 3 * 8) as f64
    }

    /// `rough` are the equations over the `live` states in doubles.
    pub fn new(live: &Components, rough: &'a Equations<'a, f64>) -> Self {
        let graph = rough.rows.graph;
        Self { is_live: live.marks(graph.len()), longest_row: graph.longest_row(), rough }
    }

    /// The solution for a non-negative right side, and a bound on its relative error.
    fn roughly(
        &self,
        direction: Direction,
        b: impl Iterator<Item = Precise>,
    ) -> Result<(Vec<f64>, f64)> {
        let mut x = b.map(rounded).collect::<Result<Vec<_>>>()?;
        let slack = self.rough.solve(direction, &mut x)?;
        check_range(&x)?;
        Ok((x, (slack + Slack::roundings::<f64>(2)).0.exp_m1() * 1.001))
    }

    /// The equations of the totals at `x`, each divided by its row's total.
    fn sides_of_totals(
        &self,
        rows: &Weighted<'_, Precise>,
        costs: &[Precise],
        x: &[Precise],
    ) -> Vec<Sides> {
        tabulated(x.len(), |state| {
            if !self.is_live[state] {
                return Sides { gain: costs[state], loss: x[state], terms: 0 };
            }
            let Balance { onward, leaving, total } = Balance::of(rows, state, x);
            let gain = costs[state] + onward / total;
            Sides { gain, loss: x[state] * leaving / total, terms: 0 }
        })
    }

    /// The equations of the visits at `x`: the mass that enters a state, and that it uses up.
    fn sides_of_visits(
        &self,
        rows: &Weighted<'_, Precise>,
        mass: &[Precise],
        x: &[Precise],
    ) -> Vec<Sides> {
        let mut gains = mass.to_vec();
        let mut sides =
            Vec::from_iter(x.iter().map(|&loss| Sides { gain: Precise::zero(), loss, terms: 0 }));
        for state in (0..x.len()).filter(|&state| self.is_live[state]) {
            let flow = x[state] / rows.total(state);
            let mut leaving = Precise::zero();
            send(rows, state, &flow, &mut gains);
            for (target, weight) in rows.row(state).filter(|entry| entry.0 != state) {
                leaving.add(weight);
                sides[target].terms += 1;
            }
            sides[state].loss = flow * leaving;
        }
        for (sides, gain) in sides.iter_mut().zip(gains) {
            sides.gain = gain;
        }
        sides
    }
}

impl Solver<Precise> for Refined<'_> {
    fn solve(&self, task: &Task<'_, Precise>, b: &mut [Precise]) -> Result<Slack> {
        let Task { direction, rows, .. } = *task;
        let (x, _) = self.roughly(direction, b.iter().copied())?;
        let mut x = Vec::from_iter(x.into_iter().map(Precise::from_f64));
        let mut worst = 0.0_f64;
        for _ in 0..CORRECTIONS {
            let sides = match direction {
                Direction::Totals => self.sides_of_totals(rows, b, &x),
                Direction::Visits => self.sides_of_visits(rows, b, &x),
            };
            let solved = |part: &dyn Fn(&Sides) -> Precise| {
                self.roughly(direction, sides.iter().map(|sides| part(sides).max(Precise::zero())))
            };
            let (more, error) = solved(&|sides| sides.gain - sides.loss)?;
            let (less, _) = solved(&|sides| sides.loss - sides.gain)?;
            let (rounding, _) = solved(&|sides| {
                let roundings = Slack::roundings::<Precise>(sides.terms + 2 * self.longest_row + 8);
                (sides.gain + sides.loss) * Precise::from_f64(roundings.0)
            })?;
            worst = 0.0;
            for (state, value) in x.iter_mut().enumerate() {
                *value = *value + Precise::from_f64(more[state]) - Precise::from_f64(less[state]);
                let left = (more[state] + less[state] + rounding[state]) * error + rounding[state];
                // Where nothing is left, the value is a true zero.
                if left > 0.0 {
                    let size = value.to_double();
                    worst = worst.max(if size > 4.0 * left { left / size } else { f64::INFINITY });
                }
            }
            if worst < AMPLE * self.rough.goal.tolerance {
                break;
            }
            if worst.is_infinite() {
                return Err(Error::accuracy("the chain is too ill-conditioned to refine"));
            }
        }
        b.copy_from_slice(&x);
        Ok(Slack(2.0 * worst) + Slack::roundings::<Precise>(8))
    }

    fn effort(&self) -> Effort {
        self.rough.solver.effort()
    }
}
