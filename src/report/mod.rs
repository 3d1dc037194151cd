//! Answers as text, tables and pages.

mod benchmark;
mod comparison;
mod distribution;
mod lifetime;
mod page;
mod plot;
mod policy;
mod solution;
mod states;
mod steady;
mod sweep;
mod table;
mod tables;

#[doc(hidden)]
pub use benchmark::{benchmark_svg, benchmark_text, write_benchmark_csv};
pub use comparison::comparison_text;
pub use distribution::{distribution_text, write_distribution_csv};

pub use policy::write_policy_csv;
pub use solution::{check_text, solution_text};
pub use states::write_states_csv;
pub use steady::steady_text;
#[doc(hidden)]
pub use sweep::{SweepColumns, SweepWriter};
pub use sweep::{write_effects_csv, write_sweep_csv};
#[doc(hidden)]
pub use table::printable;

pub use crate::study::Report;

pub use lifetime::{lifetime_text, write_lifetime_csv};
pub use tables::{
    classes_text, square_latex, write_removals_csv, write_square_csv, write_trace_csv,
};
