//! `firstpass classes`

use crate::Options;
use crate::report::classes_text;

use super::arguments::Input;
use super::output::{Failure, Outcome, print_answer_json, print_answer_text};
use super::resources::Resources;

/// The communicating classes: which are closed, and their periods
#[derive(clap::Args)]
#[command(after_help = "Example:\n  firstpass classes examples/cohort.csv")]
pub struct Arguments {
    #[command(flatten)]
    input: Input,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    resources: Resources,
}

pub fn run(Arguments { input, json, resources }: &Arguments) -> Result<Outcome, Failure> {
    let mut options = Options::default();
    options.budget = resources.budget();
    let model = input.read(&options.budget)?;
    let classes = crate::classes(&model, &options).map_err(|error| input.source().blame(error))?;
    if *json {
        print_answer_json(&model, &classes)?;
    } else {
        print_answer_text(&model, &classes_text(&model, &classes))?;
    }
    Ok(Outcome::Answered)
}
