//! `firstpass steady`

use firstpass::report::steady_text;

use crate::arguments::{Input, Solving};
use crate::output::{Failure, Outcome, print_json, print_text};

/// The long-run share of turns begun on each cell or state
#[derive(clap::Args)]
#[command(after_help = "Example:\n  firstpass steady tests/data/chains/periodic.csv --exact")]
pub struct Arguments {
    #[command(flatten)]
    input: Input,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    solving: Solving,
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Failure> {
    let options = arguments.solving.options();
    let model = arguments.input.read(&options.budget)?;
    let steady = firstpass::steady(&model, &options)
        .map_err(|error| arguments.input.source().blame(error))?;
    if arguments.json {
        print_json(&steady)?;
    } else {
        print_text(&steady_text(&model, &steady))?;
    }
    Ok(Outcome::Answered)
}
