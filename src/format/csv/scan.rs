//! Taking apart the lines of an edge list that plainly are edges, on any thread.

use std::ops::Range;

use super::states::Key;
use crate::error::Result;
use crate::format::pieces::Piece;
use crate::format::recurring;
use crate::format::spellings::{ABSENT, Found, Spellings};
use crate::number::Exact;

/// What a cell of a plain line holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    From,
    To,
    Weight,
    Reward,
    Unused,
    Empty,
}

/// Where a cell is in its piece, without quotes.
#[derive(Clone, Copy, Default)]
pub(super) struct Span(u32, u32);

impl Span {
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

#[derive(Default)]
pub(super) struct Line {
    pub end: usize,
    /// Nothing below has a meaning otherwise.
    pub is_plain: bool,
    /// From, to, weight and reward.
    pub cells: [Span; 4],
    pub keys: [Key; 2],
    /// The indices of the weight and the reward among those found.
    pub numbers: [u32; 2],
}

#[derive(Default)]
pub(super) struct Scan {
    pub lines: Vec<Line>,
    /// Weights and rewards.
    pub found: [Vec<Found>; 2],
}

impl Scan {
    /// No line is plain if there are no `roles`.
    pub fn scan(&mut self, piece: &Piece, delimiter: u8, roles: &[Role]) {
        let (text, mut start) = (&piece.padded[..], 0);
        let [mut weights, mut rewards] = self.found.each_mut().map(Spellings::new);
        let [has_weight, has_reward] =
            [Role::Weight, Role::Reward].map(|role| roles.contains(&role));
        let may_be_plain = !roles.is_empty() && u32::try_from(piece.len).is_ok();
        self.lines.clear();
        for end in memchr::memchr_iter(b'\n', &text[..piece.len]) {
            self.lines.push(Line { end, ..Line::default() });
            let Some(line) = self.lines.last_mut() else { return };
            let last = end - usize::from(end > start && text[end - 1] == b'\r');
            if may_be_plain && split(text, start..last, delimiter, roles, &mut line.cells) {
                let cell =
                    |at: usize| (&text[line.cells[at].0 as usize..], line.cells[at].range().len());
                for at in 0..2 {
                    line.keys[at] = Key::of(cell(at).0, cell(at).1);
                }
                if has_weight {
                    line.numbers[0] =
                        weights.index(cell(2).0, cell(2).1, |word| parse(word, recurring::read));
                }
                if has_reward {
                    line.numbers[1] =
                        rewards.index(cell(3).0, cell(3).1, |word| parse(word, Exact::from_bytes));
                }
                line.is_plain = !line.numbers.contains(&ABSENT);
            }
            start = end + 1;
        }
    }
}

/// Reads a `word` of at most 32 bytes, with either decimal mark.
fn parse(word: &[u8], read: impl Fn(&[u8]) -> Result<Exact>) -> Result<Exact> {
    let mut copy = [0; 32];
    copy[..word.len()].copy_from_slice(word);
    copy.iter_mut().find(|byte| **byte == b',').into_iter().for_each(|comma| *comma = b'.');
    read(&copy[..word.len()])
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
        match cells.get_mut(role as usize) {
            Some(cell) => *cell = Span(start as u32, stop as u32),
            None if role == Role::Empty && start < stop => return false,
            None => {}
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
