//! Reading models from files and writing chains to them, and the inputs of two contest problems.
//!
//! [`read_model`] reads a board or a chain file of any format, and [`export`] writes a chain.

mod action;
mod board;
pub(crate) mod cells;
mod csv;
mod drn;
mod export;
pub mod judge;
mod kind;
mod lines;
mod mtx;
mod read;
mod siblings;
mod source;
mod tra;

pub use self::csv::Layout;
pub use board::{Setting, parse_board};
pub use export::{Export, export, save_text};
pub use kind::Format;
pub use read::{ReadOptions, read_model};
pub use source::Source;

/// The name of a reward that its file gives none.
const UNNAMED_REWARD: &str = "default";
