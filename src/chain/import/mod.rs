//! Making a chain from entries, a matrix or a rule.

mod actions;
mod compressed;
mod edges;
mod matrix;
mod rates;
mod row_sums;
mod rules;
mod setup;
mod triplets;

pub use compressed::Compressed;
pub use rules::Step;
pub use setup::Setup;
pub(crate) use triplets::Triplets;
