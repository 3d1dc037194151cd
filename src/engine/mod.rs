//! The choice of method and of arithmetic.

mod ask;
mod model;
mod options;

pub(crate) use ask::Answered;
pub(crate) use ask::Question;
pub(crate) use ask::VECTORS;
pub(crate) use ask::ask_contracted;
pub(crate) use ask::require_accuracy;
pub(crate) use ask::retry;
pub use model::Model;
pub use options::{Method, Options};

pub(crate) use ask::ask;
