//! The questions that are put to a chain, one to a file.

mod classes;
mod distribution;
mod fixed_length;
mod hitting;
mod json;
mod lifetime;
mod matrix;
pub(crate) mod mixing;
mod places;
mod policy;
mod removal;
mod residues;
mod reward;
mod states;
mod steady;
mod trace;
mod turns;
mod variance;
mod within;

pub use distribution::{Distribution, Quantiles, Race, Tabulation, distribution};
pub(crate) use hitting::Hitting;
pub(crate) use json::{as_map, as_time};
pub use policy::{Decision, Policy, policy};
pub use states::{StateRow, States, states};
pub use steady::{Steady, steady};

pub(crate) use places::places;
pub(crate) use residues::Residues;
pub(crate) use states::rows_at;

pub use classes::{Class, Classes, classes};
pub(crate) use distribution::MOST_PLAYERS;
pub use lifetime::Lifetime;
pub use matrix::{MatrixKind, Square, matrix};
pub use removal::{StateRemovals, each_state};
pub(crate) use states::Chances;
pub use trace::{Times, Trace, trace};
pub(crate) use turns::Horizon;
pub(crate) use turns::check_time;
pub(crate) use within::Split;
pub(crate) use within::Timely;
