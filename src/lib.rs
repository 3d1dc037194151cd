//! Solves dice boards and Markov chains by sparse linear algebra that never subtracts.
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

// Each module imports only from those below it.
pub mod report;

pub mod format;

mod analysis;

mod reference;

mod solver;

mod board;

mod chain;

mod number;

mod budget;
mod error;
mod parallel;
mod simd;

pub use analysis::*;
pub use board::Board;
pub use budget::Budget;
pub use chain::*;
pub use error::{Error, ErrorKind, Result};
pub use number::{Exact, Quantity};
pub use solver::Effort;
