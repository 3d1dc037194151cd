//! `firstpass states`

use firstpass::Model;
use firstpass::report::write_states_csv;

use crate::arguments::Query;
use crate::output::{Failure, Outcome, message, print_json, print_with};

/// For each cell or state: the turns left, the turns spent there, and the chance of each ending
#[derive(clap::Args)]
#[command(after_help = "Example:\n  firstpass states examples/chutes-and-ladders.toml > cells.csv")]
pub struct Arguments {
    #[command(flatten)]
    query: Query,
}

pub fn run(Arguments { query }: &Arguments) -> Result<Outcome, Failure> {
    let (model, states) = query.ask(firstpass::states)?;
    if query.json {
        print_json(&states)?;
        return Ok(Outcome::Answered);
    }
    if matches!(model, Model::Chain(_)) {
        message(
            "note",
            format_args!("turns_spent counts from state {}", states.start.escape_debug()),
        );
    }
    print_with(|out| write_states_csv(&states, out))?;
    Ok(Outcome::Answered)
}
