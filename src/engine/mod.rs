//! [`Prepared`]: what the questions to one model share, and the choice of method and arithmetic.

mod ask;
mod auto;
mod factors;
mod instance;
pub(crate) mod ladder;
mod model;
mod optimize;
mod options;
mod prepared;
mod sharpen;

pub(crate) use ask::{Answered, Question};
pub(crate) use instance::Instance;
pub(crate) use ladder::Precision;
pub(crate) use ladder::require_accuracy;
pub use model::Model;
pub(crate) use optimize::Optimal;
pub use options::{Method, Options};
pub use prepared::Prepared;
pub(crate) use sharpen::too_wide;
