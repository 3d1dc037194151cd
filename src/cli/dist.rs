//! `firstpass dist`

use crate::report::{distribution_text, lifetime_text, write_distribution_csv, write_lifetime_csv};
use crate::{Error, ErrorKind, Exact, Options, Prepared, Tabulation};

use super::arguments::Input;
use super::output::{Failure, Outcome, message, print_answer_text, print_table};
use super::resources::Resources;
use super::values::{count, time, tolerance};

/// The distribution of the game's length, and each seat's chance in a race
#[derive(clap::Args)]
#[command(after_help = "Example:\n  firstpass dist examples/chutes-and-ladders.toml --players 2")]
pub struct Arguments {
    #[command(flatten)]
    input: Input,

    /// Stop after turn T [default: when less than 1e-12 can still finish]
    #[arg(long, value_name = "T", value_parser = time)]
    turns: Option<Exact>,

    /// In continuous time, the distance between two rows [default: about a hundredth of T]
    #[arg(long, value_name = "K", value_parser = time, conflicts_with = "players")]
    every: Option<Exact>,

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
    let model = arguments.input.read(&options.budget)?;
    if (model.is_continuous() && arguments.players.is_none()) || arguments.every.is_some() {
        let lifetime = Prepared::new(&model).lifetime(
            arguments.turns.clone(),
            arguments.every.clone(),
            &options,
        );
        let lifetime = lifetime.map_err(|error| arguments.input.source().blame(error))?;
        if arguments.json || arguments.csv {
            return print_table(&model, &lifetime, arguments.json, |out| {
                write_lifetime_csv(&lifetime, out)
            });
        }
        print_answer_text(&model, &lifetime_text(&lifetime))?;
        return Ok(Outcome::Answered);
    }
    let whole = |turns: &Exact| {
        turns.to_count().ok_or_else(|| {
            Error::new(ErrorKind::Input, "--turns needs a whole number from 0 to 1.8e19")
        })
    };
    let mut wanted = Tabulation::default();
    (wanted.turns, wanted.players) =
        (arguments.turns.as_ref().map(whole).transpose()?, arguments.players);
    let distribution = crate::distribution(&model, &wanted, &options)
        .map_err(|error| arguments.input.source().blame(error))?;

    distribution.notes.iter().for_each(|note| message("note", note));
    if arguments.json || arguments.csv {
        return print_table(&model, &distribution, arguments.json, |out| {
            write_distribution_csv(&distribution, out)
        });
    }
    print_answer_text(&model, &distribution_text(&model, &distribution))?;
    Ok(Outcome::Answered)
}
