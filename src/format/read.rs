//! Reading a model of any format.

use std::path::Path;

use super::{Format, Layout, Setting, Source, csv, drn, mtx, parse_board, tra};
use crate::board::Board;
use crate::budget::Budget;
use crate::chain::Setup;
use crate::error::{Error, Result, quoted};
use crate::{Exact, Model};

/// How to read a model. Start from the default and change fields; one that does not apply to the
/// file is an error.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// By default the extension names the format, and any other file is a board.
    pub format: Option<Format>,
    /// Values that replace a board's own.
    pub settings: Vec<Setting>,
    /// How to take a chain. Of this, a board takes only the start.
    pub setup: Setup,
    /// How a CSV file is laid out, for one that does not settle it.
    pub layout: Option<Layout>,
    /// A further column of a CSV edge list, to read as the reward of that name. Other formats give
    /// all their rewards.
    pub reward: Option<String>,
    /// Limits on memory and time.
    pub budget: Budget,
}

/// Reads a board or a chain from a file, or from standard input if `path` is `-`.
///
/// What is doubtful but no error is left in [`Chain::warnings`](crate::Chain::warnings).
///
/// ```
/// use firstpass::format::{ReadOptions, read_model};
/// use firstpass::{Options, solve};
///
/// let mut reading = ReadOptions::default();
/// reading.setup.targets = vec!["six".to_owned()];
/// let model = read_model("tests/data/chains/die.drn", &reading)?;
/// let chance = solve(&model, &Options::default())?.finish_probability;
/// assert_eq!(format!("{chance:.6}"), "0.166667");
/// # Ok::<(), firstpass::Error>(())
/// ```
pub fn read_model(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Model> {
    let source = Source::new(path.as_ref());
    read(&source, options).map_err(|error| source.blame(error))
}

fn read(source: &Source, options: &ReadOptions) -> Result<Model> {
    let format = options.format.or_else(|| Format::of(source.path()?)).unwrap_or(Format::Board);
    refuse_unused(format, options)?;
    let ReadOptions { setup, budget, .. } = options;
    let draft = match format {
        Format::Board => return read_board(source, options).map(Model::from),
        Format::Csv => csv::read(source, options)?,
        Format::Mtx => mtx::read(source, budget)?,
        Format::Tra => tra::read(source, setup, budget)?,
        Format::Drn => drn::read(source, budget)?,
        Format::Dot => return Err(Error::unsupported("a .dot file is only written, not read")),
    };
    draft.finish(setup).map(Model::from)
}

fn refuse_unused(format: Format, options: &ReadOptions) -> Result<()> {
    let (is_board, setup) = (format == Format::Board, &options.setup);
    let flags = [
        (!is_board && !options.settings.is_empty(), "--set applies only to boards"),
        (format != Format::Csv && options.layout.is_some(), "--layout applies only to CSV files"),
        (is_board && setup.normalize, "--normalize applies only to chain files"),
        (is_board && setup.transpose, "--transpose applies only to chain files"),
        (
            is_board && !setup.targets.is_empty(),
            "--target applies only to chain files; a board has [endings]",
        ),
    ];
    match flags.into_iter().find(|(is_unused, _)| *is_unused) {
        Some((_, cause)) => Err(Error::input(format!("{cause}{}", format_hint(format)))),
        None => Ok(()),
    }
}

fn format_hint(format: Format) -> &'static str {
    if format == Format::Board { " (this is read as a board; see --format)" } else { "" }
}

fn read_board(source: &Source, options: &ReadOptions) -> Result<Board> {
    let mut board = parse_board(&source.text()?, &options.settings, &options.budget)?;
    if let Some(from) = &options.setup.from {
        let cell = from.parse::<Exact>().ok().and_then(|cell| cell.to_count());
        board.start = cell.filter(|&cell| cell < board.cells()).ok_or_else(|| {
            let (from, last) = (quoted(from), board.cells() - 1);
            Error::input(format!("--from {from} is not a cell; the cells are 0-{last}"))
        })?;
    }
    Ok(board)
}
