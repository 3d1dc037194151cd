//! Reading models from files and writing chains to them, and the inputs of two contest problems.

mod action;
mod board;
mod export;
mod formula;
pub mod judge;
mod kind;
mod siblings;
mod source;

pub use board::{Setting, parse_board};
pub use export::{Export, export};
pub use kind::Format;
pub use source::Source;
