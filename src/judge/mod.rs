//! Two contest problems, from judge input to judge output.
//!
//! Each case becomes a [`Board`](crate::Board), which is solved like any other.
//!
//! ```
//! use firstpass::Options;
//! use firstpass::judge::{Judge, Problem};
//!
//! let options = Options::default();
//! let mut judge = Judge::new(Problem::Aeroplane, "2 0\n0 0".as_bytes(), &options);
//! assert_eq!(judge.next().unwrap()?.line, "1.1667");
//! assert!(judge.next().is_none());
//! # Ok::<(), firstpass::Error>(())
//! ```

mod aeroplane;
mod bet;
mod ruling;
mod tokens;
mod verdict;

use std::cell::RefCell;
use std::io::Read;

use tokens::Tokens;
pub use verdict::Verdict;

use crate::board::Leaps;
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
    leaps: RefCell<Leaps>,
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
            leaps: RefCell::default(),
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
            Problem::Aeroplane => aeroplane::answer(&mut self.tokens, &self.leaps, self.options),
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
