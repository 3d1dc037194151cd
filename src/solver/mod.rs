//! Solvers for the equations of a chain. They know nothing of boards.
//!
//! With weights `w`, row totals `R` and a cost `c` per visit, the expected total cost `x` until the
//! walk leaves the live states satisfies
//!
//! ```text
//! (sum of w[i][j], j != i) x[i] = R[i] c[i] + (sum of w[i][j] x[j], j != i)
//! ```
//!
//! The left side is a sum of weights and never `1 - p`, so nothing here needs to subtract.

pub(crate) mod auto;
mod baseline;
pub(crate) mod direct;
mod exact;
pub(crate) mod iterative;
mod system;
mod transient;

use crate::error::Result;
use crate::number::{Real, Slack};
pub(crate) use baseline::Baseline;
pub(crate) use baseline::BaselineSolver;
pub(crate) use direct::BlockSolver;
pub(crate) use direct::Moments;
pub(crate) use direct::Refined;
pub(crate) use exact::Lifting;
pub(crate) use iterative::Goal;
pub(crate) use transient::Squaring;
pub(crate) use transient::TurnWalk;

/// A method, prepared for one set of live states. Vectors have an entry for every state of the
/// chain, and none is negative. The slack that is returned holds for every entry.
pub(crate) trait Solver<S>: Sync {
    /// Takes the cost of a visit to each live state, and the value of stopping at any other. Gives
    /// the expected total from each live state: `x = (I - Q)^-1 c`.
    fn totals(&self, values: &mut [S]) -> Result<Slack>;

    /// Takes the mass that starts in each state. Gives the expected visits to each live state, and
    /// the mass that stops at any other: the transposed solve.
    fn visits(&self, mass: &mut [S]) -> Result<Slack>;

    /// The turns from the start of a forward chain whose transitions advance by at most `reach`,
    /// with their variance if `spread` is set; if this method finds them in one pass.
    fn forward_moments(&self, _reach: usize, _spread: bool) -> Option<Result<Moments<S>>>
    where
        S: Real,
    {
        None
    }

    /// Whether solutions are corrected from a coarser arithmetic, and so fall short of this one's digits.
    fn is_refined(&self) -> bool {
        false
    }

    fn effort(&self) -> Effort;
}

/// A method, prepared for the equations of one cyclic component.
pub(crate) trait Kernel<S>: Send + Sync {
    /// Replaces a non-negative `b` by the solution of `A x = b`.
    fn solve(&self, b: &mut [S]) -> Result<Slack>;

    /// Replaces a non-negative `b` by the solution of `A' x = b`.
    fn solve_transposed(&self, b: &mut [S]) -> Result<Slack>;

    fn effort(&self) -> Effort;
}

/// The work that a method did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Effort {
    /// Cyclic components solved by elimination.
    pub eliminated: usize,
    /// Cyclic components solved by iteration.
    pub iterated: usize,
    /// Entries stored in factors.
    pub fill: usize,
    /// Iterations or sweeps, over all solves; or the games that were simulated.
    pub iterations: usize,
}

impl std::iter::Sum for Effort {
    fn sum<I: Iterator<Item = Self>>(efforts: I) -> Self {
        efforts.fold(Self::default(), |a, b| Self {
            eliminated: a.eliminated + b.eliminated,
            iterated: a.iterated + b.iterated,
            fill: a.fill + b.fill,
            iterations: a.iterations + b.iterations,
        })
    }
}
