//! The methods that people would otherwise use, as textbooks give them, for comparison.
//!
//! They work on `I - Q` over all live states at once, in doubles, and prove nothing. They do get the
//! graph analysis for free, so that their matrix is never singular in exact arithmetic.

mod bicgstab;
mod dense;
mod stationary;
mod stopping;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use sprs::CsMat;

use super::{Direction, Effort, Goal, Solver, Task};
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::Result;
use crate::graph::Components;
use crate::number::Slack;
use stopping::{Stopping, gave_up};

/// The transitions that one iterative solve may follow: some seconds' worth.
const MOST_WORK: usize = 4_000_000_000;
const LEAST_ITERATIONS: usize = 1000;
const MOST_ITERATIONS: usize = 10_000_000;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Baseline {
    Dense,
    Jacobi,
    GaussSeidel,
    Bicgstab,
}

pub(crate) struct BaselineSolver {
    method: Baseline,
    /// The live states, in increasing order; the matrix is indexed alike.
    states: Vec<usize>,
    /// `I - Q`
    matrix: CsMat<f64>,
    transposed: OnceLock<CsMat<f64>>,
    /// Transitions out of the live states: an index, a state and a chance.
    exits: Vec<(usize, usize, f64)>,
    factors: Option<dense::Factors>,
    iterations: AtomicUsize,
}

impl BaselineSolver {
    pub fn new(
        method: Baseline,
        rows: &Weighted<'_, f64>,
        live: &Components,
        budget: &Budget,
    ) -> Result<Self> {
        if method == Baseline::Dense {
            dense::afford(live.len(), budget)?;
        }
        let bytes = 32.0 * rows.graph.targets.len() as f64 + 150.0 * rows.graph.len() as f64;
        budget.require(bytes, "the matrix I - Q", &[Advice::DIRECT])?;
        let (states, indices) = live.numbered(rows.graph.len());
        let mut starts = vec![0];
        let mut columns = Vec::new();
        let mut values = Vec::new();
        let mut exits = Vec::new();
        for (index, &state) in states.iter().enumerate() {
            let first = columns.len();
            let total = rows.total(state);
            for (target, weight) in rows.row(state) {
                match indices[target] {
                    Some(column) => {
                        columns.push(column as usize);
                        values.push(-weight / total);
                    }
                    None => exits.push((index, target, weight / total)),
                }
            }
            match columns[first..].binary_search(&index) {
                Ok(at) => values[first + at] += 1.0,
                Err(at) => {
                    columns.insert(first + at, index);
                    values.insert(first + at, 1.0);
                }
            }
            starts.push(columns.len());
        }
        let matrix = CsMat::new((states.len(), states.len()), starts, columns, values);
        let factors = (method == Baseline::Dense)
            .then(|| dense::Factors::new(&matrix, budget))
            .transpose()?;
        let iterations = AtomicUsize::new(0);
        Ok(Self { method, states, matrix, transposed: OnceLock::new(), exits, factors, iterations })
    }
}

impl Solver<f64> for BaselineSolver {
    fn solve(&self, task: &Task<'_, f64>, values: &mut [f64]) -> Result<Slack> {
        let transposed = task.direction == Direction::Visits;
        let most_iterations =
            (MOST_WORK / (self.matrix.nnz() + 1)).clamp(LEAST_ITERATIONS, MOST_ITERATIONS);
        let Goal { tolerance, ref budget, .. } = *task.goal;
        let stopping =
            Stopping { tolerance, most_iterations, budget, iterations: &self.iterations };
        let mut b: Vec<f64> = self.states.iter().map(|&state| values[state]).collect();
        for &(index, target, chance) in self.exits.iter().filter(|_| !transposed) {
            b[index] += chance * values[target];
        }
        let matrix = || {
            if transposed {
                self.transposed.get_or_init(|| self.matrix.transpose_view().to_csr())
            } else {
                &self.matrix
            }
        };
        let x = match (&self.factors, self.method) {
            _ if b.iter().all(|&entry| entry == 0.0) => b,
            (Some(factors), _) => factors.solve(b, transposed)?,
            (None, Baseline::Jacobi) => stationary::jacobi(matrix(), &b, &stopping)?,
            (None, Baseline::GaussSeidel) => {
                stationary::gauss_seidel(matrix(), &b, !transposed, &stopping)?
            }
            (None, _) => bicgstab::solve(matrix(), &b, &stopping)?,
        };
        if !x.iter().all(|value| value.is_finite()) {
            return Err(gave_up("the result is infinite or not a number"));
        }
        for (&state, &value) in self.states.iter().zip(&x) {
            values[state] = value;
        }
        for &(index, target, chance) in self.exits.iter().filter(|_| transposed) {
            values[target] += x[index] * chance;
        }
        Ok(Slack::UNKNOWN)
    }

    fn effort(&self) -> Effort {
        let fill = if self.factors.is_some() { self.states.len().pow(2) } else { 0 };
        Effort { fill, iterations: self.iterations.load(Relaxed), ..Effort::default() }
    }
}
