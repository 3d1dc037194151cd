//! Input as tokens separated by white space, read as they are needed.

use std::io::{BufRead, BufReader, Read};

use crate::board::LARGEST;
use crate::error::{Error, Result, quoted};
use crate::format::words;

pub(super) struct Tokens<R> {
    input: BufReader<R>,
    /// The current line, and how much of it has been used.
    text: String,
    used: usize,
    lines_read: usize,
    /// The line of the latest token.
    line: usize,
}

impl<R: Read> Tokens<R> {
    pub fn new(input: R) -> Self {
        Self {
            input: BufReader::with_capacity(1 << 16, input),
            text: String::new(),
            used: 0,
            lines_read: 0,
            line: 1,
        }
    }

    pub fn line(&self) -> usize {
        self.line
    }

    /// Moves to the next token; false at the end of the input.
    pub fn has_more(&mut self) -> Result<bool> {
        loop {
            let rest = self.text[self.used..].trim_start();
            self.used = self.text.len() - rest.len();
            if !rest.is_empty() {
                self.line = self.lines_read;
                return Ok(true);
            }
            self.text.clear();
            (self.used, self.lines_read) = (0, self.lines_read + 1);
            if self
                .input
                .read_line(&mut self.text)
                .map_err(|error| Error::from(error).at_line(self.lines_read))?
                == 0
            {
                return Ok(false);
            }
        }
    }

    /// The next token, which should be `what`.
    pub fn token(&mut self, what: &str) -> Result<&str> {
        if !self.has_more()? {
            return Err(Error::input(format!("the input ends where {what} should be")));
        }
        let rest = &self.text[self.used..];
        let token = &rest[..rest.find(char::is_whitespace).unwrap_or(rest.len())];
        self.used += token.len();
        Ok(token)
    }

    /// The next token as a whole number of at most 10^18.
    pub fn number(&mut self, what: &str) -> Result<u64> {
        let token = self.token(what)?;
        match words::digits(token) {
            Some(number @ ..=LARGEST) => Ok(number),
            Some(number) => words::within_limit(number, token),
            None => {
                Err(Error::input(format!("{what} should be a whole number, not {}", quoted(token))))
            }
        }
    }

    /// Fails if anything follows `last`.
    pub fn end(&mut self, last: &str) -> Result<()> {
        if self.has_more()? {
            return Err(Error::input(format!("{} follows {last}", quoted(self.token("")?))));
        }
        Ok(())
    }
}
