//! Answers as text for people.

mod benchmark;
mod comparison;
mod distribution;
mod page;
mod plot;
mod solution;
mod states;
mod steady;
mod sweep;
mod table;

pub use benchmark::*;
pub use comparison::comparison_text;
pub use distribution::*;
pub use page::*;
pub use solution::{check_text, solution_text};
pub use states::*;
pub use steady::*;
pub use sweep::*;
