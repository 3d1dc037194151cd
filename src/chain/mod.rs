//! The sparse Markov chain: the model that every question is put to.

mod boundary;
mod builder;
mod delay;
mod explore;
mod import;
mod labels;
mod matrix;
mod model;
mod names;
mod query;
mod reward;
mod transform;
mod values;
mod weighted;

pub(crate) use boundary::Boundary;
pub(crate) use builder::Builder;
pub(crate) use delay::Delay;
pub(crate) use import::Triplets;
pub use import::{Setup, Step};
pub(crate) use labels::Labels;
pub(crate) use matrix::Matrix;
pub(crate) use model::Absorbing;
pub use model::Chain;
pub(crate) use model::listed;
pub(crate) use names::Names;
pub(crate) use names::list_ranges;
pub use query::Query;
pub(crate) use reward::Reward;
pub(crate) use reward::TURNS;
pub(crate) use transform::Portable;
pub(crate) use values::ValueId;
pub(crate) use values::ValueTable;
pub(crate) use weighted::Rounded;
pub(crate) use weighted::Weighted;
