//! Where a walk is after a number of turns.

mod clock;
mod flow;
mod gather;
mod power;
mod recurrence;
mod squaring;
mod stepper;
mod tiles;
mod walk;

pub(crate) use flow::Doubted;
pub(crate) use flow::Flow;
pub(crate) use recurrence::extrapolate;
pub(crate) use squaring::Squaring;
pub(crate) use stepper::Stepper;
pub(crate) use walk::TurnWalk;
