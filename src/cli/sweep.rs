//! `firstpass sweep`

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::sync::{Mutex, PoisonError};

use crate::format::{Setting, Source, parse_board, read_board_text};
use crate::report::{SweepColumns, SweepWriter, write_effects_csv, write_removals_csv};
use crate::{Budget, Error, ErrorKind, Grid, Solution, Variant, Variation};
use clap::ArgGroup;

use super::arguments::{Input, Solving};
use super::output::{Failure, Outcome, message, print_json, print_table, print_with, warn};
use super::progress;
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
        let key = if matches!(objective, crate::Objective::Minimize(_)) {
            "minimize"
        } else {
            "maximize"
        };
        format!("{key}={}", serde_json::json!(objective.name())).parse::<Setting>()
    });
    let source = arguments.input.source();
    if arguments.each_state {
        let model = arguments.input.read(&options.budget)?;
        let removals = crate::each_state(&model, &options).map_err(|error| source.blame(error))?;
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
            .and_then(|board| crate::each_effect(&board, &options))
            .map_err(|error| source.blame(error))?;
        if effects.variants.is_empty() {
            message("note", "the board has no jumps or effects to remove");
        }
        let mut tally = Tally::default();
        for removal in &effects.variants {
            tally.add(|| format!("without {}", removal.cells), &removal.result);
        }
        if let Some(fault) = shared_fault(effects.variants.iter().map(|one| &one.result)) {
            return Err(source.blame(fault.clone()).into());
        }
        if arguments.json {
            print_json(&effects)?;
        } else {
            print_with(|out| write_effects_csv(&effects, out))?;
        }
        return tally.outcome(&source);
    }

    let grid = Grid::new(&arguments.vary, build, &options)?;
    let mut batches = grid.batches();
    let first = batches.next().transpose()?.unwrap_or_default();
    if let Some(fault) = shared_fault(results(&first))
        && batches.clone().flatten().all(|batch| shared_fault(results(&batch)) == Some(fault))
    {
        return Err(source.blame(fault.clone()).into());
    }
    let mut tally = Tally::default();
    tally.add_variants(&first);
    let rest = batches.map(|batch| batch.inspect(|batch| tally.add_variants(batch)));
    if arguments.json {
        print_json_batches([Ok(first)].into_iter().chain(rest))?;
    } else {
        // The heading must name the answers of the variants that are still to come.
        let mut columns = SweepColumns::of(results(&first));
        grid.preview(|names| columns.expect(names, &options))?;
        let mut writer = without_bar(|| SweepWriter::start(columns, &first, io::stdout()))?;
        for batch in rest {
            let batch = batch?;
            without_bar(|| writer.write(&batch))?;
        }
    }
    tally.outcome(&source)
}

fn results(variants: &[Variant]) -> impl Iterator<Item = &Result<Solution, Error>> {
    variants.iter().map(|variant| &variant.result)
}

/// The fault of all `results`, if they have the same. It lies in what the variants share.
fn shared_fault<'a>(
    mut results: impl Iterator<Item = &'a Result<Solution, Error>>,
) -> Option<&'a Error> {
    let first = results.next()?.as_ref().err()?;
    results.all(|result| result.as_ref().err() == Some(first)).then_some(first)
}

fn without_bar<T>(print: impl FnOnce() -> T) -> T {
    let _pause = progress::pause();
    print()
}

/// Prints the JSON of a [`crate::Sweep`] while its variants are being solved.
fn print_json_batches(
    batches: impl Iterator<Item = Result<Vec<Variant>, Error>>,
) -> Result<(), Failure> {
    const OPENING: &str = "{\n  \"variants\": [";
    const CLOSING: &str = "\n  ]\n}";
    let mut before = OPENING;
    for batch in batches {
        // Each batch is written as a sweep of its own, which gives its variants their indentation.
        let sweep = BTreeMap::from([("variants", batch?)]);
        let json = serde_json::to_string_pretty(&sweep).map_err(io::Error::from)?;
        let variants = &json[OPENING.len()..json.len() - CLOSING.len()];
        print_with(|out| write!(out, "{before}{variants}"))?;
        before = ",";
    }
    Ok(print_with(|out| writeln!(out, "{CLOSING}"))?)
}

/// How the variants have fared so far.
#[derive(Default)]
struct Tally {
    all: usize,
    failed: usize,
    /// The first variant that failed, in words, and why.
    first_failure: Option<(String, Error)>,
}

impl Tally {
    /// Counts a `result`, and prints its notes.
    fn add(&mut self, variant: impl Fn() -> String, result: &Result<Solution, Error>) {
        self.all += 1;
        match result {
            Ok(solution) => {
                for note in &solution.notes {
                    message("note", format_args!("{}: {note}", variant()));
                }
            }
            Err(error) => {
                self.failed += 1;
                self.first_failure.get_or_insert_with(|| (variant(), error.clone()));
            }
        }
    }

    fn add_variants(&mut self, variants: &[Variant]) {
        for Variant { settings, result, .. } in variants {
            let settings = || settings.iter().map(|(key, value)| format!("{key}={value:.40}"));
            self.add(|| format!("with {}", Vec::from_iter(settings()).join(" ")), result);
        }
    }

    /// Fails if any variant did.
    fn outcome(self, source: &Source) -> Result<Outcome, Failure> {
        let Self { all, failed, first_failure } = self;
        let Some((variant, first)) = first_failure else { return Ok(Outcome::Answered) };
        let summary = format!("{failed} of {all} variants failed; the first, {variant}: {first}");
        Err(source.blame(Error::new(first.kind(), summary)).into())
    }
}
