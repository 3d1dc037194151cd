//! `firstpass solve`

use std::time::Instant;

use crate::report::solution_text;

use super::arguments::{Input, Solving};
use super::output::{Failure, Outcome, message, print_answer_json, print_answer_text};
use super::values::{sum, time};

/// How long the game lasts, and how it ends
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  firstpass solve examples/chutes-and-ladders.toml --within 30 --check"
)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,

    /// Also give the chance to finish within T turns, by ending, and the reward by then
    #[arg(long, value_name = "T", value_parser = time)]
    within: Option<crate::Exact>,

    /// Also give the expected total of this reward of a chain, or total of a board
    #[arg(long, value_name = "NAME")]
    reward: Option<String>,

    /// Count what the reward earns in turn t, from 0, as (1 + R)^-t; R is such as 0.03 or 3%
    #[arg(long, value_name = "R", requires = "reward")]
    discount: Option<crate::Exact>,

    /// Also give each rational answer modulo the prime P
    #[arg(long = "mod", value_name = "P", value_parser = sum)]
    modulus: Option<u64>,

    /// Also run the direct DP and compare; the status is 1 if they disagree
    #[arg(long)]
    check: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    solving: Solving,
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Failure> {
    let mut options = arguments.solving.options();
    options.set_deadline(arguments.within.clone());
    (options.reward, options.discount) = (arguments.reward.clone(), arguments.discount.clone());
    (options.check, options.modulus) = (arguments.check, arguments.modulus);

    let began = Instant::now();
    let model = arguments.input.read_with_reward(options.reward.as_deref(), &options.budget)?;
    let read = began.elapsed().as_secs_f64();
    let mut solution =
        crate::solve(&model, &options).map_err(|error| arguments.input.source().blame(error))?;
    solution.seconds.read = read;

    solution.notes.iter().for_each(|note| message("note", note));
    if let crate::Model::Board(board) = &model {
        solution.notes.splice(..0, board.notes().iter().cloned());
    }
    if arguments.json {
        print_answer_json(&model, &solution)?;
    } else {
        print_answer_text(&model, &solution_text(&model, &solution))?;
    }
    let agrees = solution.check.is_none_or(|check| check.agrees);
    Ok(if agrees { Outcome::Answered } else { Outcome::MethodsDisagree })
}
