//! Reading the lines of a file of transitions on all threads.
//!
//! The threads only take apart the lines that plainly are entries. A format's reader then gets every
//! line in order, so its checks and messages are those of reading one line after another.

use super::pieces::{Piece, Pieces};
use super::spellings::{ABSENT, Found, Spellings};
use super::{Source, recurring};
use crate::budget::Budget;
use crate::chain::{Triplets, ValueId};
use crate::error::Result;
use crate::number::leading_digits;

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
    weight: &'a mut Found,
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
    let scan = |piece: &Piece, scan: &mut Scan| scan.scan(piece, shape);
    pieces
        .read_all(Piece::default(), scan, |piece, scan| scan.hand_to(piece, reader, &mut number))?;
    pieces.finish(number)
}

/// What was found on a line. Any part may be [`ABSENT`]; without a weight it is no entry.
struct Line {
    end: usize,
    from: u32,
    to: u32,
    weight: u32,
}

#[derive(Default)]
struct Scan {
    lines: Vec<Line>,
    weights: Vec<Found>,
}

impl Scan {
    fn scan(&mut self, piece: &Piece, shape: Shape) {
        let (text, mut start) = (&piece.padded[..], 0);
        self.lines.clear();
        let mut weights = Spellings::new(&mut self.weights);
        for end in memchr::memchr_iter(b'\n', &text[..piece.len]) {
            let (mut from, mut to, mut weight) = (ABSENT, ABSENT, ABSENT);
            if let Some((first, second, at)) = states(text, start, shape)
                && matches!(text[at], b'0'..=b'9' | b'.')
            {
                let len = text[at..end].trim_ascii_end().len();
                (from, to, weight) =
                    (first, second, weights.index(&text[at..], len, recurring::read));
            }
            self.lines.push(Line { end, from, to, weight });
            start = end + 1;
        }
    }

    /// Gives `reader` the lines, which follow the one of this `number`.
    fn hand_to(
        &mut self,
        piece: &Piece,
        reader: &mut impl Reader,
        number: &mut usize,
    ) -> Result<()> {
        let (mut start, given) = (0, |state| (state != ABSENT).then_some(state));
        for (line, number) in self.lines.iter().zip(*number + 1..) {
            let is_taken = match self.weights.get_mut(line.weight as usize) {
                Some(weight) => reader
                    .take(Entry { from: given(line.from), to: given(line.to), weight }, number),
                None => Ok(false),
            };
            if !is_taken.map_err(|error| error.at_line(number))? {
                let text = &piece.padded[start..line.end];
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
