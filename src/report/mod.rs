//! Answers as text for people.

mod solution;
mod table;

pub use solution::{check_text, solution_text};
