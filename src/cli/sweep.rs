//! `firstpass sweep`

use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;

use clap::ArgGroup;
use serde::ser::{Error as _, Serialize, SerializeSeq, Serializer};

use super::arguments::Solving;
use super::output::{Failure, Form, Outcome, message, print_json, print_with, stream_json, warn};
use super::progress;
use super::questions::Asking;
use super::values::count;
use crate::format::{Setting, Source, parse_board, read_board_text};
use crate::report::{SweepColumns, SweepWriter, write_effects_csv};
use crate::study::Grid;
use crate::{Board, Budget, Command, Error, Exact, Options, Solution, Variant, Variation};

/// Solve many variants: other dice and rules, or each effect or state removed
#[derive(clap::Args)]
#[command(
    group = ArgGroup::new("variants").required(true),
    after_help = "Examples:\n  \
        firstpass sweep examples/chutes-and-ladders.toml --vary die=d4,d6 --vary overshoot=stay,bounce\n  \
        firstpass sweep examples/chutes-and-ladders.toml --each-effect"
)]
pub struct Arguments {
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

    #[command(flatten)]
    asking: Asking<Solving>,
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Failure> {
    let Asking { input, json, how } = &arguments.asking;
    let mut options = how.options();
    options.request.within = arguments.within.map(Exact::from);
    options.request.players = arguments.players;
    if arguments.each_state {
        return arguments.asking.run(Command::EachState, &options, Form::Csv);
    }
    if input.has_reading_flags() {
        let cause = "only --each-state takes --from, --format and the flags of chain files; a board \
                     takes --set";
        return Err(Error::input(cause).into());
    }
    let mut shared = input.settings.clone();
    if let Some(objective) = input.aim.objective() {
        let key = if objective.is_maximum() { "maximize" } else { "minimize" };
        shared.push(Setting::new(key, &serde_json::json!(objective.name()).to_string()));
    }
    let source = input.source();
    let text = read_board_text(&input.file, &options.budget)?;
    let told = Mutex::new(HashSet::new());
    let is_news = |text: &&String| progress::lock(&told).insert((*text).clone());
    let build = |varied: &[(String, String)], budget: &Budget| {
        let mut settings = shared.clone();
        settings.extend(varied.iter().map(|(key, value)| Setting::new(key, value)));
        let board = parse_board(&text, &settings, budget)?;
        for warning in board.warnings().iter().filter(is_news) {
            warn(&source, warning);
        }
        for note in board.notes().iter().filter(is_news) {
            message("note", note);
        }
        Ok(board)
    };
    if arguments.each_effect {
        let board = build(&[], &options.budget).map_err(|error| source.blame(error))?;
        print_effects(&board, &options, *json, &source)?.outcome(&source)
    } else {
        let grid = Grid::new(&arguments.vary, build, &options)?;
        print_grid(&grid, &options, *json, &source)?.outcome(&source)
    }
}

fn print_effects(
    board: &Board,
    options: &Options,
    json: bool,
    source: &Source,
) -> Result<Tally, Failure> {
    let effects = crate::each_effect(board, options).map_err(|error| source.blame(error))?;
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
    if json {
        print_json(None, &effects)?;
    } else {
        print_with(|out| write_effects_csv(&effects, out))?;
    }
    Ok(tally)
}

/// Prints the variants while they are being solved.
fn print_grid(
    grid: &Grid<'_, impl Fn(&[(String, String)], &Budget) -> Result<Board, Error> + Sync>,
    options: &Options,
    json: bool,
    source: &Source,
) -> Result<Tally, Failure> {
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
    if json {
        let all = Streamed(RefCell::new([Ok(first)].into_iter().chain(rest)));
        stream_json(&BTreeMap::from([("variants", all)]))?;
        return Ok(tally);
    }
    // The heading must name the answers of the variants that are still to come.
    let mut columns = SweepColumns::of(results(&first));
    grid.preview(|names| columns.expect(names, options))?;
    let mut writer = without_bar(|| SweepWriter::start(columns, &first, crate::host::stdout()))?;
    for batch in rest {
        let batch = batch?;
        without_bar(|| writer.write(&batch))?;
    }
    Ok(tally)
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

/// Batches of variants, which serialize as one list without being kept.
struct Streamed<I>(RefCell<I>);

impl<I: Iterator<Item = Result<Vec<Variant>, Error>>> Serialize for Streamed<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        for batch in &mut *self.0.borrow_mut() {
            for variant in batch.map_err(S::Error::custom)? {
                list.serialize_element(&variant)?;
            }
        }
        list.end()
    }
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
