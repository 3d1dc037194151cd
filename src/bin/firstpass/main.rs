//! The `firstpass` command. The Python package builds the same module into its own.

mod cli;

use std::env;
use std::process::ExitCode;

fn main() -> ExitCode {
    let program = env::current_exe().into_iter().map(Into::into).collect();
    cli::run(program, env::args_os().skip(1).collect()).into()
}
