//! `firstpass steady`

use crate::report::steady_text;

use super::arguments::{Detail, Query};
use super::output::{Failure, Outcome, message, print_answer_json, print_answer_text};

/// The long-run share of turns begun on each cell or state
#[derive(clap::Args)]
#[command(after_help = "Example:\n  firstpass steady tests/data/chains/periodic.csv --exact")]
pub struct Arguments {
    #[command(flatten)]
    query: Query,

    #[command(flatten)]
    detail: Detail,
}

pub fn run(Arguments { query, detail }: &Arguments) -> Result<Outcome, Failure> {
    let (model, steady) = query.ask(detail, crate::steady)?;
    steady.notes.iter().for_each(|note| message("note", note));
    if query.json {
        print_answer_json(&model, &steady)?;
    } else {
        print_answer_text(&model, &steady_text(&model, &steady))?;
    }
    Ok(Outcome::Answered)
}
