//! Arguments that several commands share.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use firstpass::format::{Format, Setting, Source, parse_board};
use firstpass::{Budget, Error, Exact, Method, Model, Options};

use crate::resources::Resources;

/// The model to read.
#[derive(Args)]
pub struct Input {
    /// A board file, or - for standard input
    #[arg(value_name = "FILE")]
    file: PathBuf,

    /// Replace a top-level key of the board, as in --set die=d8; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    settings: Vec<Setting>,
}

impl Input {
    pub fn source(&self) -> Source {
        Source::new(&self.file)
    }

    pub fn read(&self, budget: &Budget) -> Result<Model, Error> {
        let source = self.source();
        let board = parse_board(&source.text()?, &self.settings, budget);
        board.map(Model::from).map_err(|error| source.blame(error))
    }
}

/// How to compute.
#[derive(Args)]
pub struct Solving {
    /// How to compute the answers
    #[arg(long, default_value = "auto", value_parser = methods())]
    method: Method,

    /// Give reduced fractions; short for --method exact
    #[arg(long, conflicts_with = "method")]
    exact: bool,

    /// The widest that proven bounds may be, relative to their value
    #[arg(long, default_value = "1e-6", value_parser = tolerance)]
    tolerance: f64,

    /// Seeds --method simulate
    #[arg(long, default_value = "1")]
    seed: u64,

    #[command(flatten)]
    resources: Resources,
}

impl Solving {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.method = if self.exact { Method::Exact } else { self.method };
        options.tolerance = self.tolerance;
        options.seed = self.seed;
        options.budget = self.resources.budget();
        options
    }
}

pub fn methods() -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new(Method::ALL.iter().map(|method| method.name()))
        .try_map(|name| name.parse::<Method>())
}

pub fn formats(formats: &[Format]) -> impl TypedValueParser<Value = Format> + use<> {
    PossibleValuesParser::new(formats.iter().map(|format| format.name()))
        .try_map(|name| name.parse::<Format>())
}

/// A whole number, which may be written like `1e18` or `1_000_000`.
pub fn count(text: &str) -> Result<u64, String> {
    let number = text.replace('_', "").parse::<Exact>().ok();
    number
        .and_then(|number| number.to_count())
        .ok_or_else(|| "expected a whole number from 0 to 1.8e19".to_owned())
}

fn tolerance(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|&tolerance| 0.0 < tolerance && tolerance < 1.0)
        .ok_or_else(|| "expected a number between 0 and 1, such as 1e-9".to_owned())
}
