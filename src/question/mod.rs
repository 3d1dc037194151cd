//! The questions that are put to a chain, one to a file.

mod distribution;
mod fixed_length;
mod hitting;
mod json;
pub(crate) mod mixing;
mod policy;
mod residues;
mod reward;
mod states;
mod steady;
mod turns;
mod variance;
mod within;

pub use distribution::{Distribution, Quantiles, Race, Tabulation, distribution};
pub(crate) use hitting::Hitting;
pub(crate) use json::as_map;
pub use policy::{Decision, Policy, policy};
pub use states::{StateRow, States, states};
pub use steady::{Steady, steady};

pub(crate) use residues::Residues;
pub(crate) use states::places;
pub(crate) use states::rows_at;
