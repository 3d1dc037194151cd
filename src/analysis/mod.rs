//! Questions put to a model.

mod ask;
mod benchmark;
mod check;
mod distribution;
mod dp;
mod family;
mod hitting;
mod model;
mod options;
mod reward;
mod solution;
mod solve;
mod spread;
mod states;
mod steady;
mod sweep;
mod verdict;
mod within;

pub use benchmark::*;
pub use check::{Check, Difference};
pub use distribution::*;
pub use family::*;
pub use model::Model;
pub use options::{Method, Options};
pub use solution::{Seconds, Solution, Within};
pub use solve::solve;
pub use states::*;
pub use steady::*;
pub use sweep::*;
pub(crate) use verdict::{chance_within, mean_turns};
