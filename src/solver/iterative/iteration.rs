//! The equations `x = c + P x` of one cycle, and the hierarchies that solve them.

use std::sync::OnceLock;

use super::certificate::{Entry, Operator, excess};
use super::rounds::Rounds;
use super::weights::reversible_measure;
use crate::budget::Budget;
use crate::error::Result;
use crate::graph::SparseRows;
use crate::parallel::{by_rows, map_rows, tabulated};
use crate::solver::Direction;
use crate::solver::multigrid::{Coarsening, Float, LEAKY, Multigrid, Walk, estimate_visits};

/// The most cycles that estimate the visits, and the change at which they have settled: for the first
/// attempt, and for the careful one.
const QUICK_WEIGHING: (usize, f64) = (5, 12.0);
const CAREFUL_WEIGHING: (usize, f64) = (12, 2.0);
/// Weights for the visits from some starts count this share of a start in every state.
const LEAST_START: f64 = 1e-12;

pub(super) struct Iteration {
    chances: SparseRows<f64>,
    exits: Vec<f64>,
    excess: Vec<f64>,
    coarsening: Coarsening,
    transpose: OnceLock<SparseRows<f64>>,
    /// That of a reversible chain.
    measure: OnceLock<Option<Vec<f64>>>,
    /// The weights and the hierarchy for totals. Those for visits depend on the starts.
    totals: OnceLock<(Vec<f64>, Multigrid<f32>)>,
}

/// An attempt at a solution.
pub(super) struct Attempt<const L: usize> {
    pub x: Vec<Entry<L>>,
    /// A bound on the relative error of every entry.
    pub error: f64,
    pub cycles: usize,
}

/// What an attempt aims at, and may take.
#[derive(Clone, Copy)]
pub(super) struct Allowance<'a> {
    pub error: f64,
    /// An error that is not worth another attempt.
    pub tolerable: f64,
    /// Whether the errors are also relative to what each entry lacks of 1.
    pub is_paired: bool,
    pub cycles: usize,
    pub budget: &'a Budget,
}

/// The value of a `cell`. It is made outside the cell, since a thread that waits for others takes up
/// their work, which may need the same value.
fn kept<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    if cell.get().is_none() {
        drop(cell.set(make()));
    }
    cell.wait()
}

impl Iteration {
    pub fn new(chances: SparseRows<f64>, exits: Vec<f64>, coarsening: Coarsening) -> Self {
        let of_row = |state: usize| excess(chances.slices(state).1, exits[state]);
        let excess = by_rows(exits.len(), chances.entries(), of_row);
        let (transpose, measure, totals) = Default::default();
        Self { chances, exits, excess, coarsening, transpose, measure, totals }
    }

    pub fn entries(&self) -> usize {
        self.chances.entries()
    }

    pub fn exits(&self) -> &[f64] {
        &self.exits
    }

    /// First in single precision, with a hierarchy that is kept; and then each side by itself, carefully.
    pub fn solve<const L: usize>(
        &self,
        direction: Direction,
        costs: &[[f64; L]],
        allowance: Allowance<'_>,
    ) -> Result<Attempt<L>> {
        let make = || {
            let weights = self.weights(direction, costs);
            let coarsening = match (self.coarsening, self.measure()) {
                (Coarsening::Pairs, None) => Coarsening::TwoWayPairs,
                (own, _) => own,
            };
            let grid = self.grid(direction, &weights, coarsening);
            (weights, grid)
        };
        let own = (direction == Direction::Visits).then(make);
        let (weights, grid) = own.as_ref().unwrap_or_else(|| kept(&self.totals, make));
        let is_symmetric = self.measure().is_some();
        let mut first = self.rounds(direction, (grid, weights), is_symmetric, costs, allowance)?;
        if first.error <= allowance.error.max(allowance.tolerable)
            || first.cycles >= allowance.cycles
            || allowance.is_paired
        {
            return Ok(first);
        }
        let allowance = Allowance { cycles: allowance.cycles - first.cycles, ..allowance };
        let mut errors = [first.error; L];
        for (lane, error) in errors.iter_mut().enumerate() {
            let costs = Vec::from_iter(costs.iter().map(|costs| [costs[lane]]));
            let second = self.solve_carefully(direction, weights, &costs, allowance)?;
            first.cycles += second.cycles;
            if second.error >= *error {
                break;
            }
            *error = second.error;
            for (all, own) in first.x.iter_mut().zip(second.x) {
                all.high[lane] = own.high[0];
            }
        }
        Ok(Attempt { error: errors.into_iter().fold(0.0, f64::max), ..first })
    }

    /// In double precision, by pairs, and with better weights. Conjugate gradients judge a step by its
    /// error, and so can find their way out of a deep well, where residuals mislead.
    fn solve_carefully(
        &self,
        direction: Direction,
        weights: &[f64],
        costs: &[[f64; 1]],
        allowance: Allowance<'_>,
    ) -> Result<Attempt<1>> {
        let weights = self.measure().map(<[f64]>::to_vec).unwrap_or_else(|| {
            let starts = vec![1.0; weights.len()];
            estimate_visits(
                (self.walk(weights), self.transpose()),
                &starts,
                Coarsening::Pairs,
                CAREFUL_WEIGHING,
            )
        });
        let grid = self.grid::<f64>(direction, &weights, Coarsening::Pairs);
        self.rounds(direction, (&grid, &weights), true, costs, allowance)
    }

    fn rounds<F: Float, const L: usize>(
        &self,
        direction: Direction,
        (grid, weights): (&Multigrid<F>, &[f64]),
        is_conjugate: bool,
        costs: &[[f64; L]],
        Allowance { error, is_paired, cycles, budget, .. }: Allowance<'_>,
    ) -> Result<Attempt<L>> {
        let scales = (direction == Direction::Visits).then_some(weights);
        let operator = self.operator(direction);
        let mut rounds = Rounds::new(operator, (grid, scales), is_conjugate, cycles, budget);
        let (x, error) = rounds.solve(costs, error, is_paired)?;
        Ok(Attempt { x, error, cycles: cycles - rounds.cycles })
    }

    fn operator(&self, direction: Direction) -> Operator<'_> {
        let matrix = match direction {
            Direction::Totals => &self.chances,
            Direction::Visits => self.transpose(),
        };
        let longest = matrix.graph().longest_row().max(self.chances.graph().longest_row());
        Operator { matrix, excess: &self.excess, longest }
    }

    fn transpose(&self) -> &SparseRows<f64> {
        kept(&self.transpose, || self.chances.transposed())
    }

    fn walk<'a>(&'a self, weights: &'a [f64]) -> Walk<'a> {
        let Self { chances, exits, .. } = self;
        Walk { graph: chances.graph(), chances: &chances.weights, exits, weights }
    }

    fn measure(&self) -> Option<&[f64]> {
        kept(&self.measure, || reversible_measure(&self.chances)).as_deref()
    }

    /// The weights for a solve with these `costs`.
    fn weights<const L: usize>(&self, direction: Direction, costs: &[[f64; L]]) -> Vec<f64> {
        if let Some(measure) = self.measure() {
            return tabulated(measure.len(), |state| measure[state]);
        }
        let ones = vec![1.0; costs.len()];
        let is_leaky = || self.exits.iter().sum::<f64>() > LEAKY * costs.len() as f64;
        let starts = match (direction, self.coarsening) {
            // Where all paths are short, the mean over a whole part is about right with any weights.
            (Direction::Totals, Coarsening::Parts) => return ones,
            (Direction::Visits, Coarsening::Parts) if is_leaky() => return ones,
            (Direction::Totals, _) => ones.clone(),
            (Direction::Visits, _) => costs.iter().map(|starts| starts[0] + LEAST_START).collect(),
        };
        estimate_visits(
            (self.walk(&ones), self.transpose()),
            &starts,
            self.coarsening,
            QUICK_WEIGHING,
        )
    }

    /// The transposed equations are solved for each entry over its weight, which varies slowly. Their
    /// chances are then those of the walk backward in time.
    fn grid<F: Float>(
        &self,
        direction: Direction,
        weights: &[f64],
        coarsening: Coarsening,
    ) -> Multigrid<F> {
        let walk = self.walk(weights);
        if direction == Direction::Totals {
            return Multigrid::new(walk, coarsening);
        }
        let matrix = self.operator(direction).matrix;
        let mut chances = vec![0.0; matrix.entries()];
        map_rows(&matrix.starts, &mut chances, |states, chances| {
            let mut chances = chances.iter_mut();
            for state in states {
                let inverse = 1.0 / weights[state];
                for ((source, chance), scaled) in matrix.row(state).zip(&mut chances) {
                    *scaled = chance * weights[source] * inverse;
                }
            }
        });
        let x = tabulated(weights.len(), |state| Entry { high: [weights[state]], low: [0.0] });
        let mut flows = vec![[0.0]; x.len()];
        self.operator(direction).residuals(&vec![[0.0]; x.len()], &x, &mut flows);
        let exits = tabulated(x.len(), |state| -flows[state][0] / weights[state]);
        Multigrid::new(
            Walk { graph: matrix.graph(), chances: &chances, exits: &exits, weights },
            coarsening,
        )
    }
}
