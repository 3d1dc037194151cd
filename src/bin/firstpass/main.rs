//! The command line: it parses arguments, calls the library and prints.

mod arguments;
mod bench;
mod dist;
mod export;
mod generate;
mod judge;
mod report;
mod states;
mod steady;
mod sweep;

mod output;
mod resources;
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
    Dist(dist::Arguments),
    States(states::Arguments),
    Steady(steady::Arguments),
    Sweep(sweep::Arguments),
    Report(report::Arguments),
    Export(export::Arguments),
    Generate(generate::Arguments),
    Bench(bench::Arguments),
}

fn run(command: Command) -> Result<Outcome, Failure> {
    match command {
        Command::Solve(arguments) => solve::run(&arguments),
        Command::Judge(arguments) => judge::run(&arguments),
        Command::Dist(arguments) => dist::run(&arguments),
        Command::States(arguments) => states::run(&arguments),
        Command::Steady(arguments) => steady::run(&arguments),
        Command::Sweep(arguments) => sweep::run(&arguments),
        Command::Report(arguments) => report::run(&arguments),
        Command::Export(arguments) => export::run(&arguments),
        Command::Generate(arguments) => generate::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments),
    }
}

fn main() -> ExitCode {
    output::exit_status(run(Cli::parse().command))
}
