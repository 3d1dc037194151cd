//! Questions put to a model.

mod ask;
mod check;
mod dp;
mod hitting;
mod model;
mod options;
mod reward;
mod solution;
mod solve;
mod spread;
mod verdict;
mod within;

pub use check::{Check, Difference};
pub use model::Model;
pub use options::{Method, Options};
pub use solution::{Seconds, Solution, Within};
pub use solve::solve;
pub(crate) use verdict::{chance_within, mean_turns};
