//! Work that takes several questions, methods or variants of a model.

mod agreement;
mod check;
mod compare;
mod deadline;
mod findings;
mod objective;
mod residues;
mod solution;
mod solve;
mod sweep;
mod tactics;

pub(crate) use agreement::allowed_error;
pub use agreement::{Check, Difference};
pub use compare::{Comparison, Status, Trial, compare};
pub(crate) use findings::MOST_DOTS;
pub(crate) use findings::Measure;
pub(crate) use findings::Pattern;
pub(crate) use findings::Place;
pub(crate) use findings::Places;
pub use findings::Report;
pub use solution::{Seconds, Solution, Within};
pub use solve::solve;
pub use sweep::{
    AnswerNames, Change, Effects, Grid, Removal, Sweep, Variant, Variation, each_effect, sweep,
};
pub(crate) use tactics::Shape;
pub(crate) use tactics::Tactic;
