//! `firstpass policy`

use crate::report::write_policy_csv;

use super::arguments::{Detail, Query};
use super::output::{Failure, Outcome, message, print_table};

/// The best choice at each decision, and by how much
#[derive(clap::Args)]
#[command(after_help = "Example:\n  firstpass policy examples/optional-ladders.toml")]
pub struct Arguments {
    #[command(flatten)]
    query: Query,
}

pub fn run(Arguments { query }: &Arguments) -> Result<Outcome, Failure> {
    let (model, policy) = query.ask(&Detail::default(), crate::policy)?;
    policy.notes.iter().for_each(|note| message("note", note));
    print_table(&model, &policy, query.json, |out| write_policy_csv(&policy, out))
}
