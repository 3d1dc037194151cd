//! Streaming the lines of a large text file.
//!
//! A header is read line by line. For the rest, all threads take apart the lines that plainly are
//! entries. A format's reader still gets every line in order, so its checks and messages are those
//! of reading one line after another.

use super::pieces::{Piece, Pieces};
use super::recurring;
use super::source::Source;
use super::spellings::{ABSENT, Found, Spellings};
use crate::budget::Budget;
use crate::error::Result;
use crate::number::leading_digits;

/// The lines that are entries.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// `FROM TO WEIGHT`, or a weight alone.
    Words,
    /// `TO : WEIGHT`.
    Colon,
}

pub(super) struct Line<'a> {
    pub text: &'a [u8],
    pub number: usize,
    /// The parts of an entry, with its states as they were written. Without a weight it is no entry.
    pub from: Option<u32>,
    pub to: Option<u32>,
    pub weight: Option<&'a mut Found>,
}

pub(super) struct Lines {
    pieces: Pieces,
    piece: Piece,
    /// Where the next line begins in that piece.
    start: usize,
    /// The number of the line that was read last.
    pub number: usize,
}

impl Lines {
    /// Lets `read` go through a `source`. An error is placed at the line that was read last.
    pub fn of<T>(
        source: &Source,
        budget: &Budget,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let pieces = Pieces::open(source, budget)?;
        let mut lines = Self { pieces, piece: Piece::default(), start: 0, number: 0 };
        read(&mut lines).map_err(|error| source.blame(error.at_line(lines.number.max(1))))
    }

    /// The next line, less its line break.
    pub fn next(&mut self) -> Result<Option<&[u8]>> {
        if self.start == self.piece.len {
            self.pieces.fill(&mut self.piece);
            self.start = 0;
        }
        let rest = &self.piece.text()[self.start..];
        let Some(end) = memchr::memchr(b'\n', rest) else {
            return self.pieces.finish(self.number).map(|()| None);
        };
        self.start += end + 1;
        self.number += 1;
        Ok(Some(rest[..end].strip_suffix(b"\r").unwrap_or(&rest[..end])))
    }

    /// Calls `read` with each line that is left.
    pub fn read_rest(
        &mut self,
        shape: Shape,
        mut read: impl FnMut(Line) -> Result<()> + Send,
    ) -> Result<()> {
        let padded = self.piece.padded.split_off(self.start);
        let first = Piece { padded, len: self.piece.len - self.start };
        let scan = |piece: &Piece, scan: &mut Scan| scan.scan(piece, shape);
        self.pieces.read_all(first, scan, |piece, scan| {
            let given = |state| (state != ABSENT).then_some(state);
            let mut start = 0;
            for (&Parts { end, from, to, weight }, number) in
                scan.lines.iter().zip(self.number + 1..)
            {
                let text = &piece.padded[start..end];
                let weight = scan.weights.get_mut(weight as usize);
                let line = Line { text, number, from: given(from), to: given(to), weight };
                read(line).map_err(|error| error.at_line(number))?;
                start = end + 1;
            }
            self.number += scan.lines.len();
            Ok(())
        })?;
        self.pieces.finish(self.number)
    }

    /// Whether nothing follows the last word of the file, so that a part of it may be lost.
    pub fn ends_in_word(&self) -> bool {
        self.pieces.ends_in_word
    }
}

/// Where a line ends, and what was found on it. Any part may be [`ABSENT`].
struct Parts {
    end: usize,
    from: u32,
    to: u32,
    weight: u32,
}

#[derive(Default)]
struct Scan {
    lines: Vec<Parts>,
    weights: Vec<Found>,
}

impl Scan {
    fn scan(&mut self, piece: &Piece, shape: Shape) {
        let text = &piece.padded[..];
        let mut weights = Spellings::new(&mut self.weights);
        let mut start = 0;
        self.lines.clear();
        for end in memchr::memchr_iter(b'\n', piece.text()) {
            self.lines.push(match states(text, start, shape) {
                Some((from, to, at)) if matches!(text[at], b'0'..=b'9' | b'.') => {
                    let len = text[at..end].trim_ascii_end().len();
                    Parts {
                        end,
                        from,
                        to,
                        weight: weights.index(&text[at..], len, recurring::read),
                    }
                }
                _ => Parts { end, from: ABSENT, to: ABSENT, weight: ABSENT },
            });
            start = end + 1;
        }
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
