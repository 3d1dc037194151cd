//! The numbers that models are written in, solved in and answered in.

mod ball;
mod decimal;
mod double_double;
mod exact;
mod lanes;
mod long;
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
pub use quantity::Quantity;
pub(crate) use residue::{Prime, Residue};
pub(crate) use scalar::{
    Dense, FLOOR, Real, Scalar, add_multiple, are_in_range, check_range, dot, flush_out_of_range,
    require_safe, sum_depth, sum_pairwise, zeros,
};
pub(crate) use slack::Slack;
pub(crate) use wide::{Precise, Wide};

/// A fraction of any size, in lowest terms.
pub(crate) type Rational = dashu_ratio::RBig;
