//! `firstpass states`

use firstpass::{Error, ErrorKind};

use crate::output::{Failure, Outcome};

/// Not available yet
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: &Arguments) -> Result<Outcome, Failure> {
    Err(Error::new(ErrorKind::Unsupported, "`states` is not available yet").into())
}
