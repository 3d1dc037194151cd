//! The command line: it parses arguments, calls the library and prints.

mod arguments;
mod judge;
mod output;
mod solve;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use output::{Failure, Outcome};

/// Solves dice boards and Markov chains, with proven bounds.
#[derive(Parser)]
#[command(version, after_help = "Example:\n  firstpass solve examples/chutes-and-ladders.toml")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Solve(solve::Arguments),
    Judge(judge::Arguments),
}

fn run(command: Command) -> Result<Outcome, Failure> {
    match command {
        Command::Solve(arguments) => solve::run(&arguments),
        Command::Judge(arguments) => judge::run(&arguments),
    }
}

fn main() -> ExitCode {
    output::exit_status(run(Cli::parse().command))
}
