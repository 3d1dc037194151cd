//! The numbers that models are written in, solved in and answered in.

mod ball;
mod decimal;
mod double_double;
mod exact;
mod lanes;
mod long;
mod modular;
mod quantity;
mod residue;
mod scalar;
mod slack;
mod wide;
mod wide_scalar;

pub(crate) use ball::Ball;
pub(crate) use double_double::{DoubleDouble, power_of_two};
pub use exact::Exact;
pub(crate) use exact::{ExactList, leading_digits};
pub(crate) use lanes::{dot_lanes, largest_sizes, sum_interleaved, sum_lanes, weigh_lanes};
pub(crate) use long::Long;
pub(crate) use modular::Modular;
pub use quantity::Quantity;
pub(crate) use residue::Prime;
pub(crate) use residue::Residue;
pub(crate) use scalar::{
    Dense, FLOOR, Real, Scalar, check_range, check_range_of, dot, sum_depth, sum_pairwise, zeros,
};
pub(crate) use slack::Slack;
pub(crate) use wide::{Precise, Wide};

/// A fraction of any size, in lowest terms.
pub(crate) type Rational = dashu_ratio::RBig;
