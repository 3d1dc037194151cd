//! Solving many variants of a board, side by side.

mod effects;
mod grid;
mod variants;
mod variation;

pub(crate) use effects::rank_effects;
pub use effects::{Change, Effects, Removal, each_effect};
#[cfg(feature = "cli")]
pub use grid::Grid;
pub use grid::{AnswerNames, Sweep, Variant, sweep};
pub use variation::Variation;
