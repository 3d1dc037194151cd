//! `firstpass policy`

use firstpass::report::write_policy_csv;

use crate::arguments::Query;
use crate::output::{Failure, Outcome, message, note_reading, print_answer_json, print_with};

/// The best choice at each decision, and by how much
#[derive(clap::Args)]
#[command(after_help = "Example:\n  firstpass policy examples/optional-ladders.toml")]
pub struct Arguments {
    #[command(flatten)]
    query: Query,
}

pub fn run(Arguments { query }: &Arguments) -> Result<Outcome, Failure> {
    let (model, policy) = query.ask(false, firstpass::policy)?;
    policy.notes.iter().for_each(|note| message("note", note));
    if query.json {
        print_answer_json(&model, &policy)?;
    } else {
        note_reading(&model);
        print_with(|out| write_policy_csv(&policy, out))?;
    }
    Ok(Outcome::Answered)
}
