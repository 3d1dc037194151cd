//! Reading the lines of a file of transitions on all threads.
//!
//! The threads only take apart the lines that plainly are entries. A format's reader then gets every
//! line in order, so its checks and messages are those of reading one line after another.

use rayon::prelude::*;

use super::pieces::{Piece, Pieces, has_room_for_threads};
use super::{Source, recurring};
use crate::budget::Budget;
use crate::chain::{Triplets, ValueId};
use crate::error::Result;
use crate::number::{Exact, leading_digits};

/// The pieces that are scanned while as many others are handed to the reader.
const BATCH: usize = 8;
const ABSENT: u32 = u32::MAX;
const CACHE_BITS: u32 = 8;

/// The lines that are entries.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// `FROM TO WEIGHT`, or a weight alone.
    Words,
    /// `TO : WEIGHT`.
    Colon,
}

/// A line that holds a weight, after states as they were written.
pub(super) struct Entry<'a> {
    pub from: Option<u32>,
    pub to: Option<u32>,
    weight: &'a mut (Exact, Option<ValueId>),
}

impl Entry<'_> {
    #[inline(always)]
    pub fn weight(self, triplets: &mut Triplets) -> Result<ValueId> {
        match self.weight {
            (_, Some(known)) => Ok(*known),
            (number, id) => Ok(*id.insert(triplets.weight(number)?)),
        }
    }
}

/// What reads the lines of a format.
pub(super) trait Reader: Send {
    /// Takes the entry on the line of this `number`, or says that it needs the text.
    fn take(&mut self, entry: Entry, number: usize) -> Result<bool>;

    /// Reads any other line, less its line break.
    fn read(&mut self, line: &[u8], number: usize) -> Result<()>;
}

/// Gives `reader` each line, and returns the number of the last. An error is placed at its line.
pub(super) fn read_all(
    source: &Source,
    shape: Shape,
    budget: &Budget,
    reader: &mut impl Reader,
) -> Result<usize> {
    let (mut pieces, mut number) = (Pieces::new(source.open()?, budget), 0);
    let [mut ready, mut next] =
        [(); 2].map(|()| Vec::from_iter([(); BATCH].map(|()| Scan::default())));
    next.iter_mut().for_each(|scan| pieces.fill(&mut scan.piece));
    // A short file starts no threads.
    if pieces.is_done || !has_room_for_threads(budget) {
        next.iter_mut().try_for_each(|scan| scan.scan(shape).hand_to(reader, &mut number))?;
        while !pieces.is_done {
            budget.check_time()?;
            pieces.fill(&mut next[0].piece);
            next[0].scan(shape).hand_to(reader, &mut number)?;
        }
        return pieces.finish(number);
    }
    rayon::scope(|_| {
        while ready.iter().chain(&next).any(|scan| scan.piece.len > 0) {
            let hand_over = || {
                ready.iter_mut().try_for_each(|scan| {
                    scan.hand_to(reader, &mut number).map(|()| pieces.fill(&mut scan.piece))
                })
            };
            let scan = || next.par_iter_mut().with_max_len(1).for_each(|it| _ = it.scan(shape));
            rayon::join(hand_over, scan).0?;
            budget.check_time()?;
            std::mem::swap(&mut ready, &mut next);
        }
        pieces.finish(number)
    })
}

/// What was found on a line. Any part may be [`ABSENT`]; without a weight it is no entry.
struct Line {
    end: usize,
    from: u32,
    to: u32,
    weight: u32,
}

/// The text of a weight, filled up with zeros.
type Spelling = [u64; 4];

#[derive(Default)]
struct Scan {
    piece: Piece,
    lines: Vec<Line>,
    weights: Vec<(Exact, Option<ValueId>)>,
}

impl Scan {
    fn scan(&mut self, shape: Shape) -> &mut Self {
        let (text, mut start) = (&self.piece.padded[..], 0);
        self.lines.clear();
        self.weights.clear();
        // Files repeat a few weights very often, so recent ones are known by their text.
        let mut recent = [(Spelling::default(), 0, ABSENT); 1 << CACHE_BITS];
        for end in memchr::memchr_iter(b'\n', &text[..self.piece.len]) {
            let (mut from, mut to, mut weight) = (ABSENT, ABSENT, ABSENT);
            if let Some((first, second, at)) = states(text, start, shape)
                && let word = text[at..end].trim_ascii_end()
                && let Some(spelling) = spelling(&text[at..], word.len())
            {
                let (known, len, index) = &mut recent[slot(spelling)];
                let difference = (0..4).fold(0, |bits, at| bits | (known[at] ^ spelling[at]));
                if difference != 0 || *len != word.len() as u32 {
                    (*known, *len, *index) = (spelling, word.len() as u32, ABSENT);
                    if is_one_word(spelling)
                        && let Ok(number) = recurring::read(word)
                    {
                        *index = self.weights.len() as u32;
                        self.weights.push((number, None));
                    }
                }
                (from, to, weight) = (first, second, *index);
            }
            self.lines.push(Line { end, from, to, weight });
            start = end + 1;
        }
        self
    }

    /// Gives `reader` the lines, which follow the one of this `number`.
    fn hand_to(&mut self, reader: &mut impl Reader, number: &mut usize) -> Result<()> {
        let (mut start, given) = (0, |state| (state != ABSENT).then_some(state));
        for (line, number) in self.lines.iter().zip(*number + 1..) {
            let is_taken = match self.weights.get_mut(line.weight as usize) {
                Some(weight) => reader
                    .take(Entry { from: given(line.from), to: given(line.to), weight }, number),
                None => Ok(false),
            };
            if !is_taken.map_err(|error| error.at_line(number))? {
                let text = &self.piece.padded[start..line.end];
                let text = text.strip_suffix(b"\r").unwrap_or(text);
                reader.read(text, number).map_err(|error| error.at_line(number))?;
            }
            start = line.end + 1;
        }
        *number += self.lines.len();
        Ok(())
    }
}

#[inline(always)]
fn skip_spaces(text: &[u8], mut at: usize) -> usize {
    while matches!(text[at], b' ' | b'\t') {
        at += 1;
    }
    at
}

/// The states on the line at `start`, and where its weight begins.
#[inline(always)]
fn states(text: &[u8], start: usize, shape: Shape) -> Option<(u32, u32, usize)> {
    let start = skip_spaces(text, start);
    match (shape, state(text, start)) {
        (Shape::Words, None) => Some((ABSENT, ABSENT, start)),
        (Shape::Words, Some((from, at))) => state(text, at).map(|(to, at)| (from, to, at)),
        (Shape::Colon, Some((to, at))) if text[at] == b':' => {
            Some((ABSENT, to, skip_spaces(text, at + 1)))
        }
        (Shape::Colon, _) => None,
    }
}

/// A number of at most eight digits that a space follows, and where the next word begins.
#[inline(always)]
fn state(text: &[u8], at: usize) -> Option<(u32, usize)> {
    let (state, len) = leading_digits(*text[at..].first_chunk()?);
    matches!(text[at + len], b' ' | b'\t').then(|| (state, skip_spaces(text, at + len + 1)))
}

/// The first `len` bytes of `text`, if they are few enough and may be a number.
#[inline(always)]
fn spelling(text: &[u8], len: usize) -> Option<Spelling> {
    const MASKS: &[u8] = [[0xff; 32], [0; 32]].as_flattened();
    let mask: &[u8; 32] = MASKS[32_usize.checked_sub(len)?..].first_chunk()?;
    let text: &[u8; 32] = text.first_chunk()?;
    let part = |bytes: &[u8; 32], at: usize| u64::from_le_bytes(bytes.as_chunks().0[at]);
    let spelling = std::array::from_fn(|at| part(text, at) & part(mask, at));
    matches!(text[0], b'0'..=b'9' | b'.').then_some(spelling)
}

/// Whether no byte lies between the zeros that fill up and the first printed character.
#[inline(always)]
fn is_one_word(spelling: Spelling) -> bool {
    const ONES: u64 = u64::MAX / 255;
    let at_least = |part: u64, least: u64| (part | (0x80 * ONES)) - least * ONES;
    let spaces = |bits, part| bits | (at_least(part, 1) & !at_least(part, 0x21));
    spelling.into_iter().fold(0, spaces) & (0x80 * ONES) == 0
}

#[inline(always)]
fn slot([a, b, c, d]: Spelling) -> usize {
    let hash = a ^ b.rotate_left(13) ^ c.rotate_left(29) ^ d.rotate_left(47);
    (hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CACHE_BITS)) as usize
}
