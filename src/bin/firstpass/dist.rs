//! `firstpass dist`

use firstpass::report::{distribution_text, write_distribution_csv};
use firstpass::{Options, Tabulation};

use crate::arguments::{Input, count, tolerance};
use crate::output::{
    Failure, Outcome, message, note_reading, print_answer_json, print_answer_text, print_with,
};
use crate::resources::Resources;

/// The distribution of the game's length, and each seat's chance in a race
#[derive(clap::Args)]
#[command(after_help = "Example:\n  firstpass dist examples/chutes-and-ladders.toml --players 2")]
pub struct Arguments {
    #[command(flatten)]
    input: Input,

    /// Stop after turn T [default: when less than 1e-12 can still finish]
    #[arg(long, value_name = "T", value_parser = count)]
    turns: Option<u64>,

    /// Also race K tokens that take turns and never meet
    #[arg(long, value_name = "K", value_parser = count)]
    players: Option<u64>,

    /// The largest relative error that the chances may have
    #[arg(long, default_value = "1e-6", value_parser = tolerance)]
    tolerance: f64,

    /// Print CSV, a row a turn
    #[arg(long, conflicts_with = "json")]
    csv: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    resources: Resources,
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Failure> {
    let mut options = Options::default();
    options.tolerance = arguments.tolerance;
    options.budget = arguments.resources.budget();
    let mut wanted = Tabulation::default();
    (wanted.turns, wanted.players) = (arguments.turns, arguments.players);

    let model = arguments.input.read(&options.budget)?;
    let distribution = firstpass::distribution(&model, &wanted, &options)
        .map_err(|error| arguments.input.source().blame(error))?;

    distribution.notes.iter().for_each(|note| message("note", note));
    if arguments.json {
        print_answer_json(&model, &distribution)?;
    } else if arguments.csv {
        note_reading(&model);
        print_with(|out| write_distribution_csv(&distribution, out))?;
    } else {
        print_answer_text(&model, &distribution_text(&model, &distribution))?;
    }
    Ok(Outcome::Answered)
}
