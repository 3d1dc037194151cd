//! The lines that files of transitions and files of their rewards share.
//!
//! A line is `FROM [CHOICE] TO NUMBER [ACTION]`, or in PRISM's row form `FROM NUMBER:TO ... [ACTION]`.
//! The row form of a decision process has a line for each choice of a state, in their order.

use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::format::fields::{Numbering, Tally, Words, count, expected};

#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub from: u32,
    /// Its index among those of its state; 0 unless the model has choices.
    pub choice: u32,
    pub to: u32,
    pub number: &'a [u8],
    /// Empty if it has no name.
    pub action: &'a [u8],
}

pub(super) struct Entries {
    pub numbering: Numbering,
    pub has_choices: bool,
    /// Only PRISM gives their number, and only it has a row form.
    pub tally: Tally,
    /// What the numbers are, in capitals.
    noun: &'static str,
    /// The lines in row form that each state of a decision process has had.
    pub rows: FxHashMap<u32, u32>,
    pub is_row_form: bool,
}

impl Entries {
    pub fn new(noun: &'static str, states: Option<usize>, has_choices: bool, tally: Tally) -> Self {
        let numbering = Numbering { first: 0, states };
        Self { numbering, has_choices, tally, noun, rows: FxHashMap::default(), is_row_form: false }
    }

    /// Calls `take` with each entry on a `line`.
    #[inline]
    pub fn read(&mut self, line: &[u8], mut take: impl FnMut(Entry) -> Result<()>) -> Result<()> {
        let mut words = Words(line);
        let from = self.numbering.state(words.next().unwrap_or_default())?;
        let is_state = |word: &[u8]| !is_name(word) && !word.contains(&b':');
        self.is_row_form = self.tally.is_claimed() && !words.clone().next().is_some_and(is_state);
        if !self.is_row_form {
            let choice = if self.has_choices { words.next() } else { None };
            let (Some(to), Some(number), action, None) =
                (words.next(), words.next(), words.next(), words.next())
            else {
                return Err(self.misshapen(line));
            };
            if action.is_some_and(|word| !is_name(word)) {
                return Err(self.misshapen(line));
            }
            let choice = choice.map_or(Ok(0), count)?.min(u32::MAX.into()) as u32;
            let to = self.numbering.state(to)?;
            self.tally.add()?;
            return take(Entry { from, choice, to, number, action: action.unwrap_or_default() });
        }

        let mut choice = 0;
        if self.has_choices {
            choice = *self.rows.entry(from).and_modify(|rows| *rows += 1).or_insert(1) - 1;
        }
        let last = line.rsplit(u8::is_ascii_whitespace).next();
        let action = last.filter(|word| is_name(word)).unwrap_or_default();
        for word in words.filter(|word| !is_name(word)) {
            let mut parts = word.splitn(3, |&byte| byte == b':');
            let (Some(number), Some(to)) = (parts.next(), parts.next()) else {
                return Err(expected(&format!("{}:TO", self.noun), word));
            };
            self.tally.add()?;
            take(Entry { from, choice, to: self.numbering.state(to)?, number, action })?;
        }
        Ok(())
    }

    fn misshapen(&self, line: &[u8]) -> Error {
        let choice = if self.has_choices { "CHOICE " } else { "" };
        expected(&format!("FROM {choice}TO {}", self.noun), line)
    }
}

/// Whether a `word` can name an action.
fn is_name(word: &[u8]) -> bool {
    !matches!(word, [b'0'..=b'9' | b'.', ..] | [b'-' | b'+', _, ..]) && !word.contains(&b':')
}
