//! What the questions about particular turns share.

mod decay;
mod horizon;
mod play;
mod shortest;

pub(crate) use decay::Decay;
pub(crate) use horizon::Horizon;
pub(crate) use horizon::Occupancy;
pub(crate) use horizon::check_time;
pub(crate) use play::MOST_NANOSECONDS;
pub(crate) use play::Play;
pub(crate) use play::Played;
pub(crate) use play::QUICK_NANOSECONDS;
pub(crate) use shortest::first_exit;
