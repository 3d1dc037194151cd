//! `firstpass generate`

use std::path::PathBuf;

use crate::format::save_text;
use crate::format::{Export, Format};
use crate::{Error, ErrorKind, Family};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::arguments::formats;
use super::output::{Failure, Outcome, message, print_text, print_with};
use super::resources::Resources;
use super::values::count;

const AFTER_HELP: &str = "\
Families:
  forward        d6 board with N/100 forward jumps of up to 50 cells
  local          d6 board with N/50 jumps of up to 50 cells either way, and an exact finish
  long           d6 board with 1,000 jumps to anywhere (N/5 if fewer), and an exact finish
  ruin           fair gambler's ruin between 0 and N, from N/2
  grid           walk from the middle of a square to its border; 250000 is 500 x 500
  expander       states with 5 random successors and an exit chance of up to 0.002
  rare           the same with an exit chance of up to 2e-8
  clusters       4 random clusters in a ring, coupled by about 1e-6, one with an exit
  drift          grid with a drift of 3 to 1 and two endings
  cube           walk from the middle of a cube to its border
  hypercube      flips of one of log2 N bits, until all are set
  series         30 random components in series, each left with chance 0.05
  dense          random chances between all N states
  wright-fisher  genetic drift among N genes, with chances down to 1e-300
  queues         two queues in series at load 0.3; it has no ending

Example:
  firstpass generate long --size 1e6 -o long.toml";

/// Write a seeded board or chain for benchmarks
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// One of the families below
    #[arg(value_parser = families(), hide_possible_values = true)]
    family: Family,

    /// Roughly the number of states: a board's goal, or the area of a grid
    #[arg(long, value_name = "N", value_parser = count)]
    size: u64,

    /// Chooses the member of the family
    #[arg(long, value_name = "S", default_value = "1")]
    seed: u64,

    /// Renumber the states at random
    #[arg(long)]
    shuffle: bool,

    /// Give each state a random reward of 1 to 100, named reward; .tra and .drn hold it
    #[arg(long)]
    reward: bool,

    /// Divert a random part of each step into an ending to a new ending, named second
    #[arg(long)]
    second_ending: bool,

    /// The file to write: .toml for a board, or .mtx, .csv, .tra, .drn or .dot; or - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// The format to write [default: by the extension of OUT; toml on standard output]
    #[arg(long, value_name = "FORMAT", value_parser = formats(&[&[Format::Board], Format::WRITTEN].concat()))]
    to: Option<Format>,

    #[command(flatten)]
    resources: Resources,
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Failure> {
    let &Arguments { family, size, seed, ref output, to, ref resources, .. } = arguments;
    let mut member = family.member(size, seed);
    member.shuffle = arguments.shuffle;
    member.reward = arguments.reward;
    member.second_ending = arguments.second_ending;
    let is_piped = output.as_os_str() == "-";
    let refusal = |cause| Err(Error::new(ErrorKind::Input, cause).into());
    let budget = resources.budget();
    match to.or(if is_piped { Some(Format::Board) } else { Format::of(output) }) {
        None => {
            return refusal("the name of OUT must end in .toml, .mtx, .csv, .tra, .drn or .dot");
        }
        Some(Format::Tra) if is_piped => return refusal("tra takes several files; give -o a name"),
        Some(Format::Board) if member.is_modified() => {
            return refusal(
                "--shuffle, --reward and --second-ending give a chain; write it as mtx, csv, tra or drn",
            );
        }
        Some(Format::Board) => {
            let text = family.board_file(size, seed, &budget)?;
            if is_piped { print_text(&text)? } else { save_text(output, &text)? }
        }
        Some(format) => {
            let model = member.model(&budget)?;
            let chain = model.chain(&budget)?;
            let export = Export::new(&chain, format, &budget)?;
            for warning in export.warnings().iter() {
                message("warning", warning);
            }
            if is_piped { print_with(|out| export.write(out))? } else { export.save(output)? }
        }
    }
    Ok(Outcome::Answered)
}

pub fn families() -> impl TypedValueParser<Value = Family> {
    PossibleValuesParser::new(Family::ALL.iter().chain(Family::SHAPES).map(|family| family.name()))
        .try_map(|name| name.parse::<Family>())
}
