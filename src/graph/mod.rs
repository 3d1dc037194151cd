//! Which state leads to which, and what follows from that alone.

mod adjacency;
mod components;
mod feedback;
mod levels;
mod outlook;
mod qualitative;

pub(crate) use adjacency::Graph;
pub(crate) use components::Block;
pub(crate) use components::Components;
pub(crate) use outlook::Outlook;
pub(crate) use outlook::Outlooks;

pub(crate) use feedback::nearly_topological;
pub(crate) use levels::Levels;
pub(crate) use qualitative::Qualitative;
