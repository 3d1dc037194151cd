//! Questions put to a model.

mod ask;
mod benchmark;
mod check;
mod compare;
mod distribution;
mod dp;
mod family;
mod hitting;
mod mixing;
mod model;
mod options;
mod reward;
mod sampling;
mod solution;
mod solve;
mod spread;
mod states;
mod steady;
mod sweep;
mod verdict;
mod within;

pub use benchmark::{Benchmark, BenchmarkRow, BenchmarkRun, Measurement, RunEnd};
pub use check::{Check, Difference};
pub use compare::{Comparison, Status, Trial, compare};
pub use distribution::{Distribution, Quantiles, Race, Tabulation, distribution};
pub use family::Family;
pub use model::Model;
pub use options::{Method, Options};
pub use solution::{Seconds, Solution, Within};
pub use solve::solve;
pub use states::{StateRow, States, states};
pub use steady::{Steady, steady};
pub use sweep::{Change, Effects, Removal, Sweep, Variant, Variation, each_effect, sweep};
pub(crate) use verdict::{MeanTurns, chance_within};
