//! Cutting a stream of text into pieces of whole lines.

use std::io::{self, Read};

use rayon::prelude::*;

use super::source::Source;
use crate::advice::Advice;
use crate::budget::Budget;
use crate::error::{Error, ErrorKind, Result};

const PIECE_BYTES: usize = 1 << 17;
/// The pieces that are scanned while as many others are read.
const BATCH: usize = 8;
/// Bytes of any value follow a piece's text, so that it can be read in blocks.
const PADDING: usize = 32;

/// Whether reading may start threads. The system's allocator reserves many megabytes of addresses
/// for each, which under a tight `ulimit -v` would turn a refusal into an abort.
fn has_room_for_threads(budget: &Budget) -> bool {
    budget.is_memory_given() || budget.affords(1e9)
}

/// Whole lines, each with its line feed.
#[derive(Default)]
pub(super) struct Piece {
    pub padded: Vec<u8>,
    pub len: usize,
}

impl Piece {
    pub fn text(&self) -> &[u8] {
        &self.padded[..self.len]
    }
}

/// The pieces depend on the text alone, not on how the stream delivers it.
pub(super) struct Pieces {
    input: Box<dyn Read + Send>,
    budget: Budget,
    /// The start of the line that the last piece had no room for.
    rest: Vec<u8>,
    /// Held back so that a fault in an earlier line is reported first.
    fault: Option<Error>,
    pub is_done: bool,
    /// Whether the text ended without a line break or a space.
    pub ends_in_word: bool,
}

impl Pieces {
    pub fn open(source: &Source, budget: &Budget) -> Result<Self> {
        let input = Box::new(source.open()?);
        Ok(Self {
            input,
            budget: *budget,
            rest: Vec::new(),
            fault: None,
            is_done: false,
            ends_in_word: false,
        })
    }

    /// Makes `piece` the next one, which is empty if there is none.
    pub fn fill(&mut self, piece: &mut Piece) {
        piece.len = 0;
        if self.is_done {
            return;
        }
        let text = &mut piece.padded;
        let mut len = self.rest.len();
        let mut room = PIECE_BYTES.max(2 * len);
        text.resize(room + PADDING, 0);
        text[..len].copy_from_slice(&self.rest);
        while !self.is_done && (len < room || memchr::memrchr(b'\n', &text[..len]).is_none()) {
            if len == room {
                let advice = [Advice::plain("check the file's format")];
                if let Err(error) = self.budget.require(4.0 * room as f64, "this line", &advice) {
                    self.fail(error);
                    break;
                }
                room *= 2;
                text.resize(room + PADDING, 0);
            }
            match self.input.read(&mut text[len..room]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => self.fail(error.into()),
                Ok(0) => {
                    self.is_done = true;
                    if let Some(last) = text[..len].last().filter(|&&last| last != b'\n') {
                        self.ends_in_word = !last.is_ascii_whitespace();
                        text[len] = b'\n';
                        len += 1;
                    }
                }
                Ok(count) => len += count,
            }
        }
        piece.len = memchr::memrchr(b'\n', &text[..len]).map_or(0, |last| last + 1);
        text[piece.len..len].clone_into(&mut self.rest);
    }

    /// Calls `scan` on any thread, and then `read` in order, with `first` and each piece to come.
    pub fn read_all<S: Default + Send>(
        &mut self,
        first: Piece,
        scan: impl Fn(&Piece, &mut S) + Sync,
        mut read: impl FnMut(&Piece, &mut S) -> Result<()> + Send,
    ) -> Result<()> {
        let [mut ready, mut next] = <[[(Piece, S); BATCH]; 2]>::default().map(Vec::from);
        next[0].0 = first;
        for (piece, _) in &mut next[1..] {
            self.fill(piece);
        }
        // A short file starts no threads.
        if self.is_done || !has_room_for_threads(&self.budget) {
            for at in 0.. {
                let (piece, found) = &mut next[at % BATCH];
                if at > 0 && piece.len == 0 {
                    return Ok(());
                }
                scan(piece, found);
                read(piece, found)?;
                self.budget.check_time()?;
                self.fill(piece);
            }
        }
        rayon::scope(|_| {
            while ready.iter().chain(&next).any(|(piece, _)| piece.len > 0) {
                let read_and_refill =
                    |(piece, found): &mut (Piece, S)| read(piece, found).map(|()| self.fill(piece));
                let read = || ready.iter_mut().try_for_each(read_and_refill);
                let each = next.par_iter_mut().with_max_len(1);
                let scan = || each.for_each(|(piece, found)| scan(piece, found));
                rayon::join(read, scan).0?;
                self.budget.check_time()?;
                std::mem::swap(&mut ready, &mut next);
            }
            Ok(())
        })
    }

    fn fail(&mut self, fault: Error) {
        self.fault = Some(fault);
        self.is_done = true;
    }

    /// Fails if something cut the text short after so many `lines`.
    pub fn finish(&mut self, lines: usize) -> Result<()> {
        match self.fault.take() {
            Some(long_line) if long_line.kind() == ErrorKind::Limit => {
                Err(long_line.at_line(lines + 1))
            }
            fault => fault.map_or(Ok(()), Err),
        }
    }
}
