//! `firstpass completions`

use clap_complete::{Shell, generate};

use super::output::{Failure, Outcome, print_with};

/// Print a script that completes commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(firstpass completions bash)")]
pub struct Arguments {
    /// The shell
    shell: Shell,
}

pub fn run(arguments: &Arguments, mut program: clap::Command) -> Result<Outcome, Failure> {
    // The generator panics if a write fails, as it does on a closed pipe.
    let mut script = Vec::new();
    generate(arguments.shell, &mut program, "firstpass", &mut script);
    print_with(|out| out.write_all(&script))?;
    Ok(Outcome::Answered)
}
