//! Elimination in the given order, for a matrix whose entries lie near the diagonal.

use super::pivot::{add_multiple, step_slack};
use crate::budget::Budget;
use crate::error::Result;
use crate::number::{Scalar, Slack, check_range, dot, sum_pairwise};
use crate::solver::equations::Goal;
use crate::solver::system::System;
use crate::solver::{Effort, Kernel};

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
            system
                .row(state)
                .for_each(|(column, weight)| row[column + below - state] = weight.clone());
            let mut exit = system.exits[state].clone();
            for pivot in state.saturating_sub(below)..state {
                let at = pivot + below - state;
                let weight = row[at].clone();
                if !weight.is_zero() {
                    add_multiple(
                        &mut row[at + 1..],
                        &weight,
                        &done[pivot * width + below + 1..][..above],
                    );
                    exit.add_product(&weight, &exits[pivot]);
                }
            }
            // What has gathered on the diagonal is a loop, which the pivot leaves out.
            let inverse = sum_pairwise(&row[below + 1..]).plus(&exit).inverse();
            row[below + 1..].iter_mut().for_each(|weight| *weight = weight.times(&inverse));
            exits.push(exit.times(&inverse));
            row[below] = inverse;
        }
        check_range(&values)?;
        check_range(&exits)?;
        let slack = Slack(system.len() as f64 * step_slack::<S>(below, above + 1).0);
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
}

impl<S: Scalar> Kernel<S> for Band<S> {
    fn solve(&self, b: &mut [S], _: &Goal) -> Result<Slack> {
        for state in 0..b.len() {
            let (earlier, inverse, _) = self.row(state, b.len());
            b[state] = b[state].plus(&dot(earlier, &b[state - earlier.len()..])).times(inverse);
        }
        check_range(b)?;
        for state in (0..b.len()).rev() {
            let (_, _, later) = self.row(state, b.len());
            b[state] = b[state].plus(&dot(later, &b[state + 1..]));
        }
        check_range(b)?;
        Ok(self.slack)
    }

    fn solve_transposed(&self, b: &mut [S], _: &Goal) -> Result<Slack> {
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
        check_range(b)?;
        Ok(self.slack)
    }

    fn effort(&self) -> Effort {
        Effort { eliminated: 1, fill: self.values.len(), ..Effort::default() }
    }
}
