//! Making one chain from another.

mod portable;
mod unroll;
mod whole_turns;

pub(crate) use portable::Portable;
