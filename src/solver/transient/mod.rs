//! Where a walk is after a number of turns.

mod squaring;
mod tiles;
mod walk;

pub(crate) use squaring::Squaring;
pub(crate) use walk::TurnWalk;
