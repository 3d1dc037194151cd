//! `firstpass compare`

use std::time::Duration;

use crate::Options;
use crate::report::comparison_text;

use super::arguments::Input;
use super::output::{Failure, Outcome, print_answer_json, print_answer_text};
use super::resources::Resources;
use super::values::{seconds, time, tolerance};

/// Run every method side by side, and say which are right
#[derive(clap::Args)]
#[command(after_help = "Example:\n  firstpass compare examples/back-to-start.toml")]
pub struct Arguments {
    #[command(flatten)]
    input: Input,

    /// Also compare the chance to finish within T turns
    #[arg(long, value_name = "T", value_parser = time)]
    within: Option<crate::Exact>,

    /// Also compare the expected total of this reward of a chain, or total of a board
    #[arg(long, value_name = "NAME")]
    reward: Option<String>,

    /// The time allowed to each method
    #[arg(long, default_value = "2", value_parser = seconds)]
    seconds: Duration,

    /// The accuracy that each method is asked for
    #[arg(long, default_value = "1e-6", value_parser = tolerance)]
    tolerance: f64,

    /// Seeds the simulation
    #[arg(long, default_value = "1")]
    seed: u64,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    resources: Resources,
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Failure> {
    let mut options = Options::default();
    options.set_deadline(arguments.within.clone());
    options.reward.clone_from(&arguments.reward);
    options.tolerance = arguments.tolerance;
    options.seed = arguments.seed;
    options.budget = arguments.resources.budget();
    let model = arguments.input.read_with_reward(arguments.reward.as_deref(), &options.budget)?;
    let comparison = crate::compare(&model, &options, arguments.seconds)
        .map_err(|error| arguments.input.source().blame(error))?;
    if arguments.json {
        print_answer_json(&model, &comparison)?;
    } else {
        print_answer_text(&model, &comparison_text(&model, &comparison))?;
    }
    Ok(Outcome::Answered)
}
