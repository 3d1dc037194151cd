//! Reading models from files, and the inputs of two contest problems.

mod action;
mod board;
pub mod judge;
mod source;

pub use board::{Setting, parse_board};
pub use source::Source;
