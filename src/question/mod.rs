//! The questions that are put to a chain, one to a file.

mod classes;
mod distribution;
mod fixed_length;
mod hitting;
mod json;
mod lifetime;
mod matrix;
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

pub use classes::{Class, Classes, classes};
pub use distribution::{Distribution, Quantiles, Race, distribution};
pub(crate) use hitting::{Hitting, Wanted};
pub(crate) use json::{as_map, as_time};
pub use lifetime::Lifetime;
pub use matrix::{MatrixKind, Square, matrix};
pub(crate) use places::places;
pub use policy::{Decision, Policy, policy};
pub use removal::{StateRemovals, each_state};
pub(crate) use residues::Residues;
pub(crate) use reward::costs as reward_costs;
pub(crate) use states::{Columns, rows_at};
pub use states::{StateRow, States, states};
pub use steady::{Steady, steady};
pub use trace::{Trace, trace};
pub(crate) use turns::Horizon;
pub(crate) use within::{ByDeadline, Split};
