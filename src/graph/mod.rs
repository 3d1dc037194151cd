//! Which state leads to which, and what follows from that alone.

mod actions;
mod adjacency;
mod components;
mod end_components;
mod feedback;
mod levels;
mod outlook;
mod qualitative;
mod reach;
mod rows;

pub(crate) use actions::{ActionGraph, NONE, Unavoidable, union, union_by};
pub(crate) use adjacency::Graph;
pub(crate) use components::{Block, Components, Run};
pub(crate) use end_components::EndComponents;
pub(crate) use feedback::nearly_topological;
pub(crate) use levels::Levels;
pub(crate) use outlook::{Outlook, Outlooks};
pub(crate) use qualitative::Qualitative;
pub(crate) use reach::reachable;
pub(crate) use rows::{SparseRows, pairs, positions_in, sort_by_target};
