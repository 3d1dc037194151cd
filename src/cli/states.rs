//! `firstpass states`

use crate::Model;
use crate::report::write_states_csv;

use super::arguments::{Detail, Query};
use super::output::{Failure, Outcome, message, note_reading, print_answer_json, print_with};

/// For each cell or state: the turns left, the turns spent there, and the chance of each ending
#[derive(clap::Args)]
#[command(after_help = "Example:\n  firstpass states examples/chutes-and-ladders.toml > cells.csv")]
pub struct Arguments {
    #[command(flatten)]
    query: Query,

    #[command(flatten)]
    detail: Detail,
}

pub fn run(Arguments { query, detail }: &Arguments) -> Result<Outcome, Failure> {
    let (model, states) = query.ask(detail, crate::states)?;
    states.notes.iter().for_each(|note| message("note", note));
    if query.json {
        print_answer_json(&model, &states)?;
        return Ok(Outcome::Answered);
    }
    note_reading(&model);
    if matches!(model, Model::Chain(_)) {
        message(
            "note",
            format_args!("turns_spent counts from state {}", states.start.escape_debug()),
        );
    }
    print_with(|out| write_states_csv(&states, out))?;
    Ok(Outcome::Answered)
}
