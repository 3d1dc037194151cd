//! Where a walk is after a number of turns.

mod gather;
mod squaring;
mod tiles;
mod walk;

pub(crate) use squaring::Squaring;
pub(crate) use walk::TurnWalk;
