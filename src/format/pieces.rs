//! Cutting a stream of text into pieces of whole lines.

use std::io::{ErrorKind, Read};

use rayon::prelude::*;

use crate::advice::Advice;
use crate::budget::Budget;
use crate::error::{Error, Result};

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
pub(super) struct Pieces<R> {
    input: R,
    budget: Budget,
    /// The start of the line that the last piece had no room for.
    rest: Vec<u8>,
    /// Held back so that a fault in an earlier line is reported first.
    fault: Option<Fault>,
    pub is_done: bool,
}

enum Fault {
    Stream(Error),
    LongLine(Error),
}

impl<R: Read> Pieces<R> {
    pub fn new(input: R, budget: &Budget) -> Self {
        Self { input, budget: *budget, rest: Vec::new(), fault: None, is_done: false }
    }

    /// Makes `piece` the next one, which is empty if there is none.
    pub fn fill(&mut self, piece: &mut Piece) {
        piece.len = 0;
        if self.is_done {
            return;
        }
        let (text, mut len) = (&mut piece.padded, self.rest.len());
        let mut room = PIECE_BYTES.max(2 * len);
        text.resize(room + PADDING, 0);
        text[..len].copy_from_slice(&self.rest);
        while !self.is_done {
            match self.input.read(&mut text[len..room]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => self.fail(Fault::Stream(error.into())),
                Ok(0) => {
                    self.is_done = true;
                    if text[..len].last().is_some_and(|&last| last != b'\n') {
                        (text[len], len) = (b'\n', len + 1);
                    }
                }
                Ok(count) => len += count,
            }
            if len < room {
                continue;
            }
            if memchr::memrchr(b'\n', &text[..len]).is_some() {
                break;
            }
            let advice = [Advice::plain("check the file's format")];
            match self.budget.require(4.0 * room as f64, "this line", &advice) {
                Ok(()) => room *= 2,
                Err(error) => self.fail(Fault::LongLine(error)),
            }
            text.resize(room + PADDING, 0);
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
    ) -> Result<()>
    where
        R: Send,
    {
        let [mut ready, mut next] = <[[(Piece, S); BATCH]; 2]>::default().map(Vec::from);
        next[0].0 = first;
        next[1..].iter_mut().for_each(|(piece, _)| self.fill(piece));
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
                let read = || {
                    ready.iter_mut().try_for_each(|(piece, found)| {
                        read(piece, found).map(|()| self.fill(piece))
                    })
                };
                let scan = || {
                    next.par_iter_mut()
                        .with_max_len(1)
                        .for_each(|(piece, found)| scan(piece, found))
                };
                rayon::join(read, scan).0?;
                self.budget.check_time()?;
                std::mem::swap(&mut ready, &mut next);
            }
            Ok(())
        })
    }

    fn fail(&mut self, fault: Fault) {
        (self.fault, self.is_done) = (Some(fault), true);
    }

    /// The number of the last line, given the `lines` of all pieces; or what cut the text short.
    pub fn finish(&mut self, lines: usize) -> Result<usize> {
        match self.fault.take() {
            None => Ok(lines.max(1)),
            Some(Fault::Stream(error)) => Err(error),
            Some(Fault::LongLine(error)) => Err(error.at_line(lines + 1)),
        }
    }
}
