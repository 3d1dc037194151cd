//! `firstpass matrix`

use crate::MatrixKind;
use crate::report::{square_latex, write_square_csv};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::arguments::{Detail, Query};
use super::output::{Failure, Outcome, print_table};

/// The transition matrix, the fundamental matrix or the first-passage times, with names
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  firstpass matrix examples/weather.csv --of passage --exact --latex"
)]
pub struct Arguments {
    #[command(flatten)]
    query: Query,

    /// Which table
    #[arg(long, default_value = "transition")]
    #[arg(value_parser = PossibleValuesParser::new(["transition", "fundamental", "passage"]).try_map(|name| name.parse::<MatrixKind>()))]
    of: MatrixKind,

    /// Print a LaTeX array instead of CSV
    #[arg(long, conflicts_with = "json")]
    latex: bool,
}

pub fn run(Arguments { query, of, latex }: &Arguments) -> Result<Outcome, Failure> {
    let (model, square) =
        query.ask(&Detail::default(), |model, options| crate::matrix(model, *of, options))?;
    print_table(&model, &square, query.json, |out| {
        if *latex {
            out.write_all(square_latex(&square).as_bytes())
        } else {
            write_square_csv(&square, out)
        }
    })
}
