//! Reading a model of any format.

use std::path::Path;

use super::options::ReadOptions;
use super::{Format, Source, csv, drn, mtx, parse_board, tra};
use crate::advice::Advice;
use crate::board::Board;
use crate::engine::Model;
use crate::error::{Error, Result};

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
    let triplets = match format {
        Format::Board => return read_board(source, options).map(Model::from),
        Format::Csv => csv::read(source, options)?,
        Format::Mtx => mtx::read(source, budget)?,
        Format::Tra => tra::read(source, setup, budget)?,
        Format::Drn => drn::read(source, budget)?,
        Format::Dot => return Err(Error::unsupported("a .dot file is only written, not read")),
    };
    triplets.finish(setup).map(Model::from)
}

fn refuse_unused(format: Format, options: &ReadOptions) -> Result<()> {
    let (is_board, setup) = (format == Format::Board, &options.setup);
    let unused = [
        (!is_board && !options.settings.is_empty(), "applies only to boards", "set"),
        (format != Format::Csv && options.layout.is_some(), "applies only to CSV files", "layout"),
        (is_board && setup.normalize, "applies only to chain files", "normalize"),
        (is_board && setup.transpose, "applies only to chain files", "transpose"),
        (
            is_board && !setup.targets.is_empty(),
            "applies only to chain files; a board has [endings]",
            "target",
        ),
    ];
    let Some((_, words, name)) = unused.into_iter().find(|option| option.0) else { return Ok(()) };
    let other_format = [Advice::option("if this is no board, use {}", "format")];
    Err(Error::input(words).of_option(name).advise(if is_board { &other_format } else { &[] }))
}

fn read_board(source: &Source, options: &ReadOptions) -> Result<Board> {
    let board = parse_board(&source.text()?, &options.settings, &options.budget)?;
    match &options.setup.from {
        Some(cell) => board.starting_on(cell),
        None => Ok(board),
    }
}
