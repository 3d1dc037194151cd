//! `firstpass judge`

use std::path::PathBuf;

use crate::Options;
use crate::format::Source;
use crate::judge::{Judge, Problem};
use crate::report::check_text;

use super::arguments::Solving;
use super::output::{Failure, Outcome, message, print_json, print_text};

/// Answer a contest problem: judge input in, judge output out
#[derive(clap::Args)]
#[command(after_help = "Example:\n  echo \"8 3  2 4  4 5  7 8  0 0\" | firstpass judge aeroplane")]
pub struct Arguments {
    problem: Name,

    /// The judge's input, or - for standard input
    #[arg(value_name = "FILE", default_value = "-")]
    file: PathBuf,

    /// Also run the direct DP on each case; the status is 1 if they disagree
    #[arg(long)]
    check: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    solving: Solving,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Name {
    /// UVa 1541, To Bet or Not To Bet
    Bet,
    /// HDU 4405, Aeroplane chess
    Aeroplane,
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Failure> {
    let options = Options { check: arguments.check, ..arguments.solving.options() };
    let problem = match arguments.problem {
        Name::Bet => Problem::Bet,
        Name::Aeroplane => Problem::Aeroplane,
    };
    let source = Source::new(&arguments.file);
    let mut cases = Vec::new();
    let mut result = Ok(Outcome::Answered);
    for (case, verdict) in (1..).zip(Judge::new(problem, source.open()?, &options)) {
        let verdict = match verdict {
            Ok(verdict) => verdict,
            Err(error) => {
                result = Err(source.blame(error).into());
                break;
            }
        };
        if let Some(check) = &verdict.check {
            message(&format!("case {case}"), check_text(check));
            if !check.agrees {
                result = Ok(Outcome::MethodsDisagree);
            }
        }
        if arguments.json {
            cases.push(verdict);
        } else {
            print_text(&(verdict.line + "\n"))?;
        }
    }
    if arguments.json {
        print_json(None, &serde_json::json!({ "cases": cases }))?;
    }
    result
}
