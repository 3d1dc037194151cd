//! Taking apart the lines that plainly are rows of a long table, on any thread.

use std::ops::Range;

use super::numbered::Numbered;
use super::row::Row;
use crate::error::Result;
use crate::format::pieces::Piece;

/// The lines whose loads are started together.
pub(super) const BATCH: usize = 64;

/// What reads up to four columns of a long table.
pub(super) trait Reader: Send {
    /// What the cells of a line say by themselves.
    type Parsed: Send;
    /// What the lines of a piece share.
    type Shared: Default + Send;

    /// Parses the cells of the columns that it `has` in a padded text, or leaves them to [`Self::read`].
    fn parser(
        shared: &mut Self::Shared,
        has: [bool; 4],
    ) -> impl FnMut(&[u8], &[Span; 4]) -> Option<Self::Parsed>;

    /// Loads what taking a line will need. For a batch of lines, those loads overlap.
    fn foresee(&self, _: &Self::Parsed) {}

    /// Takes the parsed line of this `number` in `text`, or says that it needs the row.
    fn take(
        &mut self,
        text: &str,
        line: (&[Span; 4], &Self::Parsed),
        shared: &mut Self::Shared,
        number: usize,
    ) -> Result<bool>;

    fn read(&mut self, row: &Row) -> Result<()>;

    /// Whether it takes [`Numbered`] pieces whole.
    fn takes_numbered(&self) -> bool {
        false
    }

    /// Takes such a piece of `text`, whose first line has this `number`.
    fn take_numbered(&mut self, _text: &str, _piece: &mut Numbered, _number: usize) -> Result<()> {
        Ok(())
    }
}

/// What a cell of a plain line holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// The reader's column with this index.
    Used(u8),
    Unused,
    Empty,
}

/// Where a cell is in its piece, without quotes.
#[derive(Clone, Copy, Default)]
pub(super) struct Span(pub u32, pub u32);

impl Span {
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }

    /// The padded `text` from this cell on, and the cell's length.
    #[inline(always)]
    pub fn onward(self, text: &[u8]) -> (&[u8], usize) {
        (&text[self.0 as usize..], (self.1 - self.0) as usize)
    }
}

pub(super) struct Line<T> {
    pub end: usize,
    pub cells: [Span; 4],
    pub parsed: Option<T>,
}

/// Finds the `lines` of a `piece`. None is parsed if there are no `roles`.
pub(super) fn scan<R: Reader>(
    piece: &Piece,
    delimiter: u8,
    roles: &[Role],
    (lines, shared): &mut (Vec<Line<R::Parsed>>, R::Shared),
) {
    let (text, mut start) = (&piece.padded[..], 0);
    let mut parse = R::parser(shared, [0, 1, 2, 3].map(|at| roles.contains(&Role::Used(at))));
    let may_be_plain = !roles.is_empty() && u32::try_from(piece.len).is_ok();
    lines.clear();
    for end in memchr::memchr_iter(b'\n', &text[..piece.len]) {
        let last = end - usize::from(end > start && text[end - 1] == b'\r');
        let mut cells = Default::default();
        let is_plain = may_be_plain && split(text, start..last, delimiter, roles, &mut cells);
        let parsed = if is_plain { parse(text, &cells) } else { None };
        lines.push(Line { end, cells, parsed });
        start = end + 1;
    }
}

/// Finds the `cells` of a `line`, if it has one for each role, no comment mark, and only simple quotes.
#[inline(always)]
fn split(
    text: &[u8],
    line: Range<usize>,
    delimiter: u8,
    roles: &[Role],
    cells: &mut [Span; 4],
) -> bool {
    let (mut at, end) = (line.start, line.end);
    if matches!(text[at + usize::from(text[at] == b'"')], b'#' | b'%' | b'/') {
        return false;
    }
    for &role in roles {
        if at > end {
            return false;
        }
        let (mut start, stop);
        if text[at] == b'"' {
            (start, stop) = (at + 1, find(text, at + 1, end, b'"'));
            if stop + 1 != end && (stop == end || text[stop + 1] != delimiter) {
                return false;
            }
            at = stop + 2;
        } else {
            (start, stop) = (at, find(text, at, end, delimiter));
            while start < stop && text[start] == b' ' {
                start += 1;
            }
            at = stop + 1;
        }
        // Between spaces, a blank cell is none.
        if text[start] == b'"' && start < stop
            || delimiter == b' ' && (start == stop || text[start] <= b' ')
        {
            return false;
        }
        match role {
            Role::Used(at) => cells[usize::from(at & 3)] = Span(start as u32, stop as u32),
            Role::Empty if start < stop => return false,
            _ => {}
        }
    }
    at > end
}

/// Where `byte` is next in a padded `text`, or else `end`.
#[inline(always)]
fn find(text: &[u8], mut at: usize, end: usize, byte: u8) -> usize {
    const ONES: u64 = u64::MAX / 255;
    while at < end
        && let Some(bytes) = text[at..].first_chunk()
    {
        let others = u64::from_le_bytes(*bytes) ^ (u64::from(byte) * ONES);
        let same = others.wrapping_sub(ONES) & !others & (0x80 * ONES);
        if same != 0 {
            return end.min(at + same.trailing_zeros() as usize / 8);
        }
        at += 8;
    }
    end
}
