//! Which state leads to which, and what follows from that alone.

mod actions;
mod adjacency;
mod components;
mod end_components;
mod feedback;
mod levels;
mod outlook;
mod qualitative;

pub(crate) use adjacency::Graph;
pub(crate) use components::Block;
pub(crate) use components::Components;
pub(crate) use outlook::Outlook;
pub(crate) use outlook::Outlooks;

pub(crate) use actions::ActionGraph;
pub(crate) use actions::NONE;
pub(crate) use actions::Unavoidable;
pub(crate) use actions::union;
pub(crate) use end_components::EndComponents;
pub(crate) use feedback::nearly_topological;
pub(crate) use levels::Levels;
pub(crate) use qualitative::Qualitative;
pub(crate) use qualitative::reachable;
