//! What every method offers to the questions.

use super::direct::BlockSolver;
use super::effort::Effort;
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::Result;
use crate::number::{Scalar, Slack};

pub(crate) const FEW_TRANSITIONS: usize = 60_000;
const FINE_AIM: f64 = 1e-12;

/// How hard a solve should try. Only iteration has a choice.
#[derive(Clone, Copy)]
pub(crate) struct Goal {
    /// Iteration stops once it has proven this relative width; zero means as far as rounding allows.
    pub aim: f64,
    /// Anything wider is a failure.
    pub tolerance: f64,
    pub budget: Budget,
}

impl Goal {
    pub fn new(tolerance: f64, budget: Budget) -> Self {
        Self { aim: tolerance, tolerance, budget }
    }

    /// On a small chain digits cost no time to speak of, so iteration finds as many as elimination would.
    pub fn on_chain(transitions: usize, tolerance: f64, budget: Budget) -> Self {
        let is_small = transitions <= FEW_TRANSITIONS;
        Self { aim: if is_small { tolerance.min(FINE_AIM) } else { tolerance }, tolerance, budget }
    }
}

/// A method, prepared for one set of live states. Each solve is given the rows that it was prepared
/// from; see [`Equations`].
pub(crate) trait Solver<S: Scalar>: Send + Sync {
    fn totals(&self, rows: &Weighted<'_, S>, values: &mut [S], goal: &Goal) -> Result<Slack>;

    fn visits(&self, rows: &Weighted<'_, S>, mass: &mut [S], goal: &Goal) -> Result<Slack>;

    /// Whether states outside cycles are solved by plain substitution in this arithmetic.
    fn substitutes(&self) -> bool {
        false
    }

    /// The same factors for vectors of a wider range, if they need not be made anew.
    fn widened(&self) -> Option<BlockSolver<S::Wider>> {
        None
    }

    fn effort(&self) -> Effort;
}

/// A chain's equations, ready for any right side. Vectors have an entry for every state of the
/// chain, and none is negative. The slack that is returned holds for every entry.
pub(crate) struct Equations<'a, S> {
    pub rows: Weighted<'a, S>,
    pub solver: &'a dyn Solver<S>,
    pub goal: Goal,
}

impl<S: Scalar> Equations<'_, S> {
    /// Takes the cost of a visit to each live state, and the value of stopping at any other. Gives
    /// the expected total from each live state: `x = (I - Q)^-1 c`.
    pub fn totals(&self, values: &mut [S]) -> Result<Slack> {
        self.goal.budget.check_time()?;
        self.solver.totals(&self.rows, values, &self.goal)
    }

    /// Takes the mass that starts in each state. Gives the expected visits to each live state, and
    /// the mass that stops at any other: the transposed solve.
    pub fn visits(&self, mass: &mut [S]) -> Result<Slack> {
        self.goal.budget.check_time()?;
        self.solver.visits(&self.rows, mass, &self.goal)
    }
}

/// A method, prepared for the equations of one cyclic component.
pub(crate) trait Kernel<S: Scalar>: Send + Sync {
    /// Replaces a non-negative `b` by the solution of `A x = b`.
    fn solve(&self, b: &mut [S], goal: &Goal) -> Result<Slack>;

    /// Replaces a non-negative `b` by the solution of `A' x = b`.
    fn solve_transposed(&self, b: &mut [S], goal: &Goal) -> Result<Slack>;

    /// See [`Solver::widened`].
    fn widened(&self) -> Option<Box<dyn Kernel<S::Wider>>> {
        None
    }

    fn effort(&self) -> Effort;
}
