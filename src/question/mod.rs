//! The questions that are put to a chain, one to a file.

mod distribution;
mod fixed_length;
mod hitting;
pub(crate) mod mixing;
mod reward;
mod states;
mod steady;
mod turns;
mod variance;
mod within;

pub use distribution::{Distribution, Quantiles, Race, Tabulation, distribution};
pub(crate) use hitting::Hitting;
pub use states::{StateRow, States, states};
pub(crate) use steady::as_map;
pub use steady::{Steady, steady};

pub(crate) use states::places;
pub(crate) use states::rows_at;
