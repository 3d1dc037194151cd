//! Reading the words on a line of a chain file: counts, states and weights.

use rustc_hash::FxHashMap;

use super::recurring;
use crate::chain::{Triplets, ValueId};
use crate::error::{Error, Result, quoted};

/// The words of a line.
#[derive(Clone)]
pub(super) struct Words<'a>(pub &'a [u8]);

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        let text = self.0.trim_ascii_start();
        let end = text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len());
        self.0 = &text[end..];
        (end > 0).then_some(&text[..end])
    }
}

impl<'a> Words<'a> {
    /// All the words, which must be as many as those of `shape`.
    #[inline(always)]
    pub fn exactly<const N: usize>(mut self, shape: &str) -> Result<[&'a [u8]; N]> {
        let line = self.0;
        let words = std::array::from_fn(|_| self.next().unwrap_or_default());
        let is_whole = words.last().is_none_or(|last: &&[u8]| !last.is_empty());
        if is_whole && self.next().is_none() { Ok(words) } else { Err(expected(shape, line)) }
    }
}

#[cold]
pub(super) fn expected(what: &str, found: &[u8]) -> Error {
    Error::input(format!("expected {what}, found {}", shown(found)))
}

/// A piece of a line for a message.
pub(super) fn shown(text: &[u8]) -> String {
    quoted(&String::from_utf8_lossy(text.trim_ascii()))
}

pub(super) fn text(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| not_utf8())
}

pub(super) fn not_utf8() -> Error {
    Error::input("the text is not UTF-8; save the file as UTF-8")
}

/// A whole number; one past the range of `u64` is taken as the largest.
#[inline(always)]
pub(super) fn count(word: &[u8]) -> Result<u64> {
    let add = |sum: u64, byte: &u8| {
        byte.is_ascii_digit().then(|| sum.saturating_mul(10).saturating_add((byte - b'0').into()))
    };
    let count = word.iter().try_fold(0, add).filter(|_| !word.is_empty());
    count.ok_or_else(|| expected("a whole number", word))
}

/// Holds a file to the number of entries that its header gives.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    noun: &'static str,
    /// None if it gives none.
    claimed: Option<u64>,
    pub seen: u64,
}

impl Tally {
    pub fn new(noun: &'static str, claimed: Option<u64>) -> Self {
        Self { noun, claimed, seen: 0 }
    }

    pub fn is_claimed(self) -> bool {
        self.claimed.is_some()
    }

    #[inline(always)]
    pub fn add(&mut self) -> Result<()> {
        self.seen += 1;
        let Some(claimed) = self.claimed.filter(|&claimed| self.seen > claimed) else {
            return Ok(());
        };
        let noun = self.noun;
        Err(Error::input(format!("there are more {noun} than the {claimed} that the header gives")))
    }

    pub fn finish(self) -> Result<()> {
        let Some(claimed) = self.claimed.filter(|&claimed| self.seen < claimed) else {
            return Ok(());
        };
        Err(truncated(&format!("after {} of its {claimed} {}", self.seen, self.noun)))
    }
}

pub(super) fn truncated(place: &str) -> Error {
    Error::input(format!("the file is truncated: it ends {place}"))
}

/// The numbers that a file may give its states.
#[derive(Clone, Copy)]
pub(super) struct Numbering {
    pub first: u64,
    /// None if the file does not say.
    pub states: Option<usize>,
}

impl Numbering {
    /// The state that `word` names, counted from 0.
    #[inline(always)]
    pub fn state(self, word: &[u8]) -> Result<u32> {
        self.known(Some(count(word)?)).ok_or_else(|| self.unknown(word))
    }

    /// The state of this `number`, counted from 0, if there is one.
    #[inline(always)]
    pub fn known(self, number: Option<impl Into<u64>>) -> Option<u32> {
        let state = number?.into().wrapping_sub(self.first);
        (state < self.states.map_or(u32::MAX.into(), |states| states as u64))
            .then_some(state as u32)
    }

    /// The two states of a step, if both are there.
    #[inline(always)]
    pub fn step(self, from: Option<u32>, to: Option<u32>) -> Option<(u32, u32)> {
        self.known(from).zip(self.known(to))
    }

    #[cold]
    fn unknown(self, word: &[u8]) -> Error {
        let state = shown(word);
        match self.states {
            Some(states) => Error::input(format!(
                "there is no state {state}: the model has {states} states, counted from {}",
                self.first
            )),
            None => Error::limit(format!("state {state} is past the limit of {} states", u32::MAX)),
        }
    }
}

/// Reads weights. Files repeat a few of them very often, so those are known by their text.
#[derive(Default)]
pub(super) struct Weights(FxHashMap<Box<[u8]>, ValueId>);

impl Weights {
    const MOST_KNOWN: usize = 1 << 10;

    #[inline(always)]
    pub fn read(&mut self, text: &[u8], triplets: &mut Triplets) -> Result<ValueId> {
        if let Some(&weight) = self.0.get(text) {
            return Ok(weight);
        }
        let weight = triplets.weight(&recurring::read(text)?)?;
        if self.0.len() < Self::MOST_KNOWN {
            self.0.insert(text.into(), weight);
        }
        Ok(weight)
    }
}
