//! The command line: it parses arguments, calls the library and prints.

mod arguments;
mod bench;
mod classes;
mod compare;
mod completions;
mod dist;
mod example;
pub mod export;
mod generate;
mod help;
mod judge;
mod matrix;
pub mod output;
mod policy;
mod progress;
mod report;
mod resources;
mod solve;
mod states;
mod steady;
mod sweep;
mod trace;
pub mod values;
mod watchdog;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use crate::format::Format;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use output::{Failure, Outcome};

/// Solves dice boards and Markov chains, with proven bounds.
#[derive(Parser)]
#[command(
    name = "firstpass",
    version,
    after_help = "Example:\n  firstpass example chutes-and-ladders > board.toml\n  firstpass solve board.toml"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Solve(solve::Arguments),
    Judge(judge::Arguments),
    Compare(compare::Arguments),
    Dist(dist::Arguments),
    States(states::Arguments),
    Steady(steady::Arguments),
    Trace(trace::Arguments),
    Matrix(matrix::Arguments),
    Classes(classes::Arguments),
    Policy(policy::Arguments),
    Sweep(sweep::Arguments),
    Report(report::Arguments),
    Export(export::Arguments),
    Generate(generate::Arguments),
    Bench(bench::Arguments),
    Example(example::Arguments),
    Completions(completions::Arguments),
}

fn dispatch(
    command: Command,
    matches: &ArgMatches,
    again: [&[OsString]; 2],
) -> Result<Outcome, Failure> {
    match command {
        Command::Solve(arguments) => solve::run(&arguments),
        Command::Judge(arguments) => judge::run(&arguments),
        Command::Compare(arguments) => compare::run(&arguments),
        Command::Dist(arguments) => dist::run(&arguments),
        Command::States(arguments) => states::run(&arguments),
        Command::Steady(arguments) => steady::run(&arguments),
        Command::Trace(arguments) => trace::run(&arguments),
        Command::Matrix(arguments) => matrix::run(&arguments),
        Command::Classes(arguments) => classes::run(&arguments),
        Command::Policy(arguments) => policy::run(&arguments),
        Command::Sweep(arguments) => sweep::run(&arguments),
        Command::Report(arguments) => report::run(&arguments, input(matches)),
        Command::Export(arguments) => export::run(&arguments, input(matches)),
        Command::Generate(arguments) => generate::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments, again),
        Command::Example(arguments) => example::run(&arguments),
        Command::Completions(arguments) => completions::run(&arguments, Cli::command()),
    }
}

/// The file that a command reads a model from, and the format that was asked for.
fn input(arguments: &ArgMatches) -> (&Path, Option<Format>) {
    let file = arguments.get_one::<PathBuf>("file").expect("clap requires a file");
    (file, arguments.get_one("format").copied())
}

/// Whether the user will type the input, which a progress bar would run into.
fn reads_the_terminal(arguments: &ArgMatches) -> bool {
    let file = arguments.try_get_one::<PathBuf>("file").ok().flatten();
    file.is_some_and(|file| file.as_os_str() == "-") && io::stdin().is_terminal()
}

/// Does what the `words` say, and gives the exit status. `program` is how to start another such process.
/// `tune_allocator` hears of `--max-memory` before any work is done.
pub fn run(program: Vec<OsString>, words: Vec<OsString>, tune_allocator: fn(Option<u64>)) -> u8 {
    let named = [OsString::from("firstpass")].into_iter().chain(words.clone());
    let matches = help::grouped(Cli::command()).get_matches_from(named);
    let Cli { command } = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let (_, arguments) = matches.subcommand().expect("clap requires a command");
    tune_allocator(resources::max_memory(arguments));
    if !reads_the_terminal(arguments) {
        progress::start();
    }
    let result = resources::start_threads(arguments)
        .map_err(Failure::from)
        .and_then(|()| dispatch(command, arguments, [&program, &words]));
    let _pause = progress::pause();
    output::exit_status(result)
}
