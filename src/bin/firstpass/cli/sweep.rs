//! `firstpass sweep`

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use clap::ArgGroup;
use firstpass::format::{Setting, Source, parse_board, read_board_text};
use firstpass::report::{write_effects_csv, write_removals_csv, write_sweep_csv};
use firstpass::{Budget, Error, ErrorKind, Solution, Variation};

use super::arguments::{Input, Solving};
use super::output::{Failure, Outcome, message, print_json, print_table, print_with, warn};
use super::values::count;

/// Solve many variants: other dice and rules, or each effect or state removed
#[derive(clap::Args)]
#[command(
    group = ArgGroup::new("variants").required(true),
    after_help = "Examples:\n  \
        firstpass sweep examples/chutes-and-ladders.toml --vary die=d4,d6 --vary overshoot=stay,bounce\n  \
        firstpass sweep examples/chutes-and-ladders.toml --each-effect"
)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,

    /// Try each of these values of a key, or a range such as 40..100 or d4..d20; repeat it for a grid
    #[arg(long, value_name = "KEY=A,B,C", group = "variants")]
    vary: Vec<Variation>,

    /// Rank the jumps and effects by what removing each does to the expected turns
    #[arg(long, group = "variants")]
    each_effect: bool,

    /// For each state of a chain or cell of a board: the chance of each ending, if walks that enter it are lost
    #[arg(long, group = "variants", conflicts_with_all = ["within", "players"])]
    each_state: bool,

    /// Also give the chance to finish within T turns
    #[arg(long, value_name = "T", value_parser = count)]
    within: Option<u64>,

    /// Also give each seat's chance in a race of K tokens
    #[arg(long, value_name = "K", value_parser = count)]
    players: Option<u64>,

    /// Print JSON, with proven bounds, instead of CSV
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    solving: Solving,
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Failure> {
    let mut options = arguments.solving.options();
    (options.within, options.players) = (arguments.within, arguments.players);
    let objective = arguments.input.aim.objective().map(|objective| {
        let key = if matches!(objective, firstpass::Objective::Minimize(_)) {
            "minimize"
        } else {
            "maximize"
        };
        format!("{key}={}", serde_json::json!(objective.name())).parse::<Setting>()
    });
    let source = arguments.input.source();
    if arguments.each_state {
        let model = arguments.input.read(&options.budget)?;
        let removals =
            firstpass::each_state(&model, &options).map_err(|error| source.blame(error))?;
        return print_table(&model, &removals, arguments.json, |out| {
            write_removals_csv(&removals, out)
        });
    }
    if arguments.input.has_reading_flags() {
        return Err(Error::new(ErrorKind::Input, "only --each-state takes --from, --format and the flags of chain files; a board takes --set").into());
    }
    let text = read_board_text(&arguments.input.file, &options.budget)?;
    let warned = Mutex::new(HashSet::new());
    let build = |varied: &[(String, String)], budget: &Budget| {
        let varied = varied.iter().map(|(key, value)| format!("{key}={value}").parse());
        let settings =
            arguments.input.settings.iter().cloned().map(Ok).chain(objective.clone()).chain(varied);
        let board = parse_board(&text, &settings.collect::<Result<Vec<_>, _>>()?, budget)?;
        let mut warned = warned.lock().unwrap_or_else(PoisonError::into_inner);
        let new = board.warnings().iter().filter(|&warning| warned.insert(warning.clone()));
        new.for_each(|warning| warn(&source, warning));
        board
            .notes()
            .iter()
            .filter(|&note| warned.insert(note.clone()))
            .for_each(|note| message("note", note));
        Ok(board)
    };

    if arguments.each_effect {
        let effects = build(&[], &options.budget)
            .and_then(|board| firstpass::each_effect(&board, &options))
            .map_err(|error| source.blame(error))?;
        if effects.variants.is_empty() {
            message("note", "the board has no jumps or effects to remove");
        }
        let print = || match arguments.json {
            true => print_json(&effects),
            false => print_with(|out| write_effects_csv(&effects, out)),
        };
        let variants = effects.variants.iter();
        let results = variants.map(|one| (format!("without {}", one.cells), &one.result));
        return conclude(&source, results.collect(), print);
    }
    let sweep = firstpass::sweep(&arguments.vary, build, &options)?;
    let print = || match arguments.json {
        true => print_json(&sweep),
        false => print_with(|out| write_sweep_csv(&sweep, out)),
    };
    let results = sweep.variants.iter().map(|variant| {
        let settings = variant.settings.iter().map(|(key, value)| format!("{key}={value:.40}"));
        (format!("with {}", settings.collect::<Vec<_>>().join(" ")), &variant.result)
    });
    conclude(&source, results.collect(), print)
}

/// Prints the results if any variant has one, and then fails if any has none.
fn conclude(
    source: &Source,
    results: Vec<(String, &Result<Solution, Error>)>,
    print: impl FnOnce() -> std::io::Result<()>,
) -> Result<Outcome, Failure> {
    let mut failures = Vec::new();
    for (variant, result) in &results {
        match result {
            Ok(solution) => {
                solution.notes.iter().for_each(|note| message("note", format!("{variant}: {note}")))
            }
            Err(error) => failures.push((variant, error)),
        }
    }
    let Some(&(variant, first)) = failures.first() else {
        print()?;
        return Ok(Outcome::Answered);
    };
    // One fault in all variants lies in what they share.
    if failures.len() == results.len() && failures.iter().all(|failure| failure.1 == first) {
        return Err(source.blame(first.clone()).into());
    }
    print()?;
    let (failed, all) = (failures.len(), results.len());
    let summary = format!("{failed} of {all} variants failed; the first, {variant}: {first}");
    Err(source.blame(Error::new(first.kind(), summary)).into())
}
