//! A game designer's questions: deadlines, distributions, variants and the report.

mod deadlines;
mod distributions;
mod pages;
mod sweeps;
