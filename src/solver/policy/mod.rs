//! Policy iteration (Howard 1960), and a proof that its result is the optimum.
//!
//! Everything here maximizes: what is to be minimized is negated. The graph first settles what is 0,
//! 1 or infinite (`reduction`). What is left is searched (`search`), and then proven (`certificate`).
//! A game for two is first tried by `interval`, and a discount lets `screen` rule out most actions.

mod certificate;
mod gain;
pub(crate) mod interval;
mod problem;
mod process;
mod reduction;
mod screen;
mod search;

pub(crate) use certificate::{Certificate, Finding, Optima};
pub(crate) use gain::{GainFinding, GainRound};
pub(crate) use problem::{Maximand, Payoff, Problem, Verdict};
pub(crate) use process::{Process, advantage};
pub(crate) use reduction::Reduction;
pub(crate) use screen::screen;
pub(crate) use search::{Evaluate, PolicyIteration};
