//! Solvers for the equations of a chain. They know nothing of boards.
//!
//! With weights `w`, row totals `R` and a cost `c` per visit, the expected total cost `x` until the
//! walk leaves the live states satisfies
//!
//! ```text
//! (sum of w[i][j], j != i) x[i] = R[i] c[i] + (sum of w[i][j] x[j], j != i)
//! ```
//!
//! The left side is a sum of weights and never `1 - p`, so method `direct` needs no subtraction. The
//! methods that do subtract bound their errors in other ways.

mod answers;
mod baseline;
pub(crate) mod direct;
mod effort;
mod equations;
mod exact;
pub(crate) mod iterative;
mod kernel;
mod multigrid;
pub(crate) mod poisson;
mod policy;
mod renumbered;
mod system;
mod transient;

pub(crate) use answers::Answers;
pub(crate) use baseline::{Baseline, BaselineSolver};
pub(crate) use direct::{Analysis, BlockSolver, Moments, Refined, Tear};
pub use effort::Effort;
pub(crate) use equations::{Equations, Solver};
pub(crate) use exact::Lifting;
use kernel::{Direction, Kernel, Task};
pub(crate) use kernel::{FEW_TRANSITIONS, Goal};
pub(crate) use policy::interval;
pub(crate) use policy::{
    Certificate, Evaluate, Finding, GainFinding, GainRound, Maximand, Optima, Payoff,
    PolicyIteration, Problem, Process, Reduction, Verdict, advantage, screen,
};
pub(crate) use system::System;
pub(crate) use transient::{Bounded, Curve, Flow, Squaring, Stepper, Tally, TurnWalk, extrapolate};
