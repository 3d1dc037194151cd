//! Solves dice boards and Markov chains by sparse linear algebra, with proven bounds.
//!
//! ```
//! use firstpass::{Board, Options, solve};
//!
//! let board: Board = "goal = 2".parse()?;
//! let solution = solve(&board.into(), &Options::default())?;
//! assert_eq!(format!("{:.6}", solution.expected_turns), "1.16667");
//! # Ok::<(), firstpass::Error>(())
//! ```
//!
//! A [`Board`] compiles to a sparse [`Chain`]; either is a [`Model`] that [`solve`] answers. Each
//! answer is a [`Quantity`], which carries proven bounds and is not limited to the range of `f64`.
//!
//! | To | Call |
//! |---|---|
//! | read a model | [`format::read_model`], or [`Chain::from_sprs`], [`Chain::from_nalgebra`] and [`Chain::explore`] |
//! | ask about it | [`solve`], [`states`], [`steady`], [`distribution`], [`trace`], [`matrix`], [`classes`], [`policy`], [`compare`] |
//! | check properties in PRISM's language | [`verify()`] |
//! | ask by the name of a command | [`ask`] |
//! | vary it | [`sweep`], [`each_effect`], [`each_state`] |
//! | show or save the result | [`report`], [`format::export`], or `serde` |

// Each module imports only from those below it.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub mod report;

pub mod judge;

mod bench;

mod verify;

pub mod format;

mod study;

mod question;

mod engine;

mod reference;

mod solver;

mod board;

mod prism;

mod expression;

mod chain;

mod graph;

mod number;

mod advice;
mod budget;
mod error;
mod host;
mod meter;
mod pages;
mod parallel;
mod simd;

// The harness of `firstpass bench` serves that command alone, and may change.
#[doc(hidden)]
pub use bench::{Benchmark, BenchmarkRow, BenchmarkRun, Measurement, RunEnd, Subject};

// These serve the Python package alone.
#[doc(hidden)]
pub use {
    chain::{ActionRows, Amounts, Compressed},
    study::solve_stack,
};

// This serves the page in a browser alone.
#[doc(hidden)]
pub use host::{Host, install_host};

pub use advice::{Advice, Flags};
pub use bench::Family;
pub use board::Board;
pub use budget::Budget;
pub use chain::{Chain, Objective, Query, Setup, Step};
pub use engine::{Key, Method, Model, Options, Plan, PlanStep, Prepared, Request};
pub use error::{Error, ErrorKind, Result};
pub use number::{Exact, Quantity};
pub use question::{
    Check, Class, Classes, Decision, Difference, Distribution, Lifetime, MatrixKind, Policy,
    Quantiles, Race, Shares, Square, StateNames, StateRemovals, StateRow, States, Steady, Trace,
    Within, classes, distribution, each_state, matrix, policy, states, steady, trace,
};
pub use report::{Answer, Command, ask};
pub use solver::Effort;
pub use study::{
    Change, Comparison, Effects, Removal, Seconds, Solution, Status, Sweep, Trial, Variant,
    Variation, compare, each_effect, solve, sweep,
};
pub use verify::{Checked, Finding, Properties, Verification, verify, verify_model};

/// Runs the Rust examples of the manual as tests.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
