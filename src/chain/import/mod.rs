//! Making a chain from entries, a matrix or a rule.

mod actions;
mod edges;
mod matrix;
mod rates;
mod row_sums;
mod rules;
mod setup;
mod triplets;

pub use rules::Step;
pub use setup::Setup;
pub(crate) use triplets::Triplets;
