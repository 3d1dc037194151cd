//! Elimination in the given order, for a matrix whose entries lie near the diagonal.

use super::pivot::{normalize, step_slack};
use crate::budget::Budget;
use crate::error::Result;
use crate::number::{Scalar, Slack, add_multiple, check_range, dot};
use crate::solver::system::System;
use crate::solver::{Direction, Effort, Goal, Kernel};

/// The states between two looks at the budget.
const STRIDE: usize = 1 << 10;

/// The factors of a band matrix. Row `i` holds columns `i - below ..= i + above`: its weights
/// towards earlier states as they stood when those were eliminated, the inverse of its pivot, and
/// its chances of going to each later state.
pub(super) struct Band<S> {
    below: usize,
    above: usize,
    values: Vec<S>,
    slack: Slack,
}

impl<S: Scalar> Band<S> {
    pub fn factor(system: &System<S>, below: usize, above: usize, budget: &Budget) -> Result<Self> {
        let width = below + above + 1;
        let mut values = vec![S::zero(); system.len() * width];
        let mut exits: Vec<S> = Vec::with_capacity(system.len());
        for state in 0..system.len() {
            if state.is_multiple_of(STRIDE) {
                if system.len() > STRIDE {
                    budget.report("eliminating", state as f64 / system.len() as f64);
                }
                budget.check_time()?;
            }
            let (done, rest) = values.split_at_mut(state * width);
            let row = &mut rest[..width];
            for (column, weight) in system.rows.row(state) {
                row[column + below - state] = weight.clone();
            }
            let mut exit = system.exits[state].clone();
            for pivot in state.saturating_sub(below)..state {
                let at = pivot + below - state;
                let weight = row[at].clone();
                if !weight.is_zero() {
                    let chances = &done[pivot * width + below + 1..][..above];
                    add_multiple(&mut row[at + 1..], &weight, chances);
                    exit.add_product(&weight, &exits[pivot]);
                }
            }
            // What has gathered on the diagonal is a loop, which the pivot leaves out.
            let inverse = normalize(&mut row[below + 1..], Some(&exit));
            exits.push(exit.times(&inverse));
            row[below] = inverse;
        }
        check_range(&values)?;
        check_range(&exits)?;
        let slack = step_slack::<S>(below, above + 1) * system.len() as f64;
        Ok(Self { below, above, values, slack })
    }

    /// The three parts of a row, cut to the columns that exist.
    #[inline(always)]
    fn row(&self, state: usize, states: usize) -> (&[S], &S, &[S]) {
        let diagonal = state * (self.below + self.above + 1) + self.below;
        let earlier = &self.values[diagonal - self.below.min(state)..diagonal];
        let later = &self.values[diagonal + 1..][..self.above.min(states - 1 - state)];
        (earlier, &self.values[diagonal], later)
    }
    fn totals(&self, b: &mut [S]) -> Result<()> {
        for state in 0..b.len() {
            let (earlier, inverse, _) = self.row(state, b.len());
            b[state] = b[state].plus(&dot(earlier, &b[state - earlier.len()..])).times(inverse);
        }
        check_range(b)?;
        for state in (0..b.len()).rev() {
            let (_, _, later) = self.row(state, b.len());
            b[state] = b[state].plus(&dot(later, &b[state + 1..]));
        }
        check_range(b)
    }

    fn visits(&self, b: &mut [S]) -> Result<()> {
        for state in 0..b.len() {
            let (_, _, later) = self.row(state, b.len());
            let mass = b[state].clone();
            add_multiple(&mut b[state + 1..], &mass, later);
        }
        check_range(b)?;
        for state in (0..b.len()).rev() {
            let (earlier, inverse, _) = self.row(state, b.len());
            let flow = b[state].times(inverse);
            add_multiple(&mut b[state - earlier.len()..], &flow, earlier);
            b[state] = flow;
        }
        check_range(b)
    }
}

impl<S: Scalar> Kernel<S> for Band<S> {
    fn solve(&self, direction: Direction, b: &mut [S], _: &Goal) -> Result<Slack> {
        if direction == Direction::Totals { self.totals(b) } else { self.visits(b) }?;
        Ok(self.slack)
    }

    fn effort(&self) -> Effort {
        Effort::eliminated(self.values.len())
    }
}
