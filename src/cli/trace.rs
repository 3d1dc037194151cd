//! `firstpass trace`

use crate::report::write_trace_csv;
use crate::{Exact, Times};

use super::arguments::{Detail, Query};
use super::output::{Failure, Outcome, print_table};
use super::values::time;

/// Where the walk is after each turn
#[derive(clap::Args)]
#[command(after_help = "Example:\n  firstpass trace examples/cohort.csv --turns 10")]
pub struct Arguments {
    #[command(flatten)]
    query: Query,

    /// The last turn, or time
    #[arg(long, value_name = "T", value_parser = time)]
    turns: Exact,

    /// Give a row every K turns [default: 1]
    #[arg(long, value_name = "K", value_parser = time)]
    every: Option<Exact>,

    /// Keep apart the states of a cell that differ in their counters
    #[arg(long)]
    by_state: bool,
}

pub fn run(Arguments { query, turns, every, by_state }: &Arguments) -> Result<Outcome, Failure> {
    let mut times = Times::until(turns.clone());
    times.every.clone_from(every);
    let (model, trace) = query
        .ask(&Detail { reward: None, by_state: *by_state }, |model, options| {
            crate::trace(model, &times, options)
        })?;
    print_table(&model, &trace, query.json, |out| write_trace_csv(&trace, out))
}
