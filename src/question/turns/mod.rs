//! What the questions about particular turns share.

mod decay;
mod horizon;
mod late;
mod play;
mod shortest;

pub(crate) use decay::Decay;
pub(crate) use horizon::{Horizon, Occupancy, Span};
pub(crate) use play::{Play, Played};
pub(crate) use shortest::{first_exit, longest_game};
