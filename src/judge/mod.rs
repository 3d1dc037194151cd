//! Two contest problems, from judge input to judge output.

mod aeroplane;
mod bet;
mod ruling;
mod tokens;
mod verdict;

use std::io::Read;

use ruling::MeanTurns;
use tokens::Tokens;
pub use verdict::Verdict;

use crate::engine::Options;
use crate::error::Result;

/// A contest problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Problem {
    /// UVa 1541, "To Bet or Not To Bet": the chance to finish within T turns.
    Bet,
    /// HDU 4405, "Aeroplane chess": the expected number of throws.
    Aeroplane,
}

/// Reads and answers one case at a time. It ends after the first error.
pub struct Judge<'a, R> {
    problem: Problem,
    tokens: Tokens<R>,
    options: &'a Options,
    means: MeanTurns,
    answered: u64,
    /// The number of cases, for a problem whose input begins with it.
    announced: Option<u64>,
    is_over: bool,
}

impl<'a, R: Read> Judge<'a, R> {
    /// A judge for the cases in `input`.
    pub fn new(problem: Problem, input: R, options: &'a Options) -> Self {
        Self {
            problem,
            tokens: Tokens::new(input),
            options,
            means: MeanTurns::default(),
            answered: 0,
            announced: None,
            is_over: false,
        }
    }

    fn next_case(&mut self) -> Result<Option<Verdict>> {
        if self.problem == Problem::Bet && self.announced.is_none() {
            self.announced = Some(self.tokens.number("the number of cases")?);
        }
        if self.announced == Some(self.answered) {
            return self
                .tokens
                .end("the last of the cases that the first line announces")
                .map(|()| None);
        }
        self.answered += 1;
        let verdict = match self.problem {
            Problem::Bet => bet::answer(&mut self.tokens, self.options).map(Some),
            Problem::Aeroplane => {
                aeroplane::answer(&mut self.tokens, &mut self.means, self.options)
            }
        };
        verdict.map_err(|error| error.while_in(format_args!("case {}", self.answered)))
    }
}

impl<R: Read> Iterator for Judge<'_, R> {
    type Item = Result<Verdict>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.is_over {
            return None;
        }
        let verdict =
            self.next_case().map_err(|error| error.at_line(self.tokens.line())).transpose();
        self.is_over = !matches!(verdict, Some(Ok(_)));
        verdict
    }
}
