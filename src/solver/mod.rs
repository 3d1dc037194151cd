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

mod answers;
mod baseline;
pub(crate) mod direct;
mod effort;
mod equations;
mod exact;
pub(crate) mod iterative;
pub(crate) mod poisson;
mod policy;
mod reordered;
mod system;
mod transient;

pub(crate) use baseline::Baseline;
pub(crate) use baseline::BaselineSolver;
pub(crate) use direct::BlockSolver;
pub(crate) use direct::Moments;
pub(crate) use direct::Refined;
pub(crate) use exact::Lifting;
pub(crate) use transient::Squaring;
pub(crate) use transient::TurnWalk;

pub(crate) use answers::Answers;
pub(crate) use direct::Analysis;
pub(crate) use direct::Tear;
pub use effort::Effort;
pub(crate) use equations::Equations;
pub(crate) use equations::Kernel;
pub(crate) use equations::Solver;
pub(crate) use equations::{FEW_TRANSITIONS, Goal};
pub(crate) use policy::Certificate;
pub(crate) use policy::Evaluate;
pub(crate) use policy::Finding;
pub(crate) use policy::Optima;
pub(crate) use policy::Prize;
pub(crate) use policy::Problem;
pub(crate) use policy::Process;
pub(crate) use policy::Reduction;
pub(crate) use policy::Search;
pub(crate) use policy::Stake;
pub(crate) use policy::Verdict;
pub(crate) use policy::advantage;
pub(crate) use system::System;
pub(crate) use transient::Doubted;
pub(crate) use transient::Flow;
pub(crate) use transient::Stepper;
pub(crate) use transient::extrapolate;
