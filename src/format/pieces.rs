//! Cutting a stream of text into pieces of whole lines.

use std::io::{self, Read};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::source::Source;
use crate::advice::Advice;
use crate::budget::Budget;
use crate::error::{Error, ErrorKind, Result};
use crate::parallel::map_pieces;

const PIECE_BYTES: usize = 1 << 17;
/// So many pieces are read before any thread is started.
const FEW_PIECES: usize = 8;
/// Further threads would only wait for their turn.
const MOST_THREADS: usize = 4;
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

/// The turn once a thread has failed.
const STOPPED: usize = usize::MAX;

/// Hands the turn on when it is dropped, so that no thread waits for one that has failed.
struct Ticket<'a> {
    turn: &'a AtomicUsize,
    next: usize,
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.turn.fetch_max(self.next, Release);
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

    /// Calls `scan` and then `read` with `first` and each piece to come; `read` in their order.
    ///
    /// A piece stays on one thread, and so in its cache. Neither call may share out work of its own, since a
    /// thread that waits for that could take up a later piece, and then wait for itself.
    pub fn read_all<S: Default>(
        &mut self,
        first: Piece,
        scan: impl Fn(&Piece, &mut S) + Sync,
        read: impl FnMut(&Piece, &mut S) -> Result<()> + Send,
    ) -> Result<()> {
        let budget = self.budget;
        let input = Mutex::new((self, Some(first), 0..));
        let read = Mutex::new(read);
        let turn = AtomicUsize::new(0);
        // Fills a piece and gives its number, unless the text has ended.
        let fetch = |piece: &mut Piece| {
            let (pieces, first, numbers) = &mut *input.lock().ok()?;
            match first.take() {
                Some(first) => *piece = first,
                None if pieces.is_done => return None,
                None => pieces.fill(piece),
            }
            numbers.next()
        };
        // Takes up to so many pieces, and tells whether more may be left.
        let work = |most: usize| {
            let mut piece = Piece::default();
            let mut found = S::default();
            for _ in 0..most {
                let Some(number) = fetch(&mut piece) else { return Ok(false) };
                let mut ticket = Ticket { turn: &turn, next: STOPPED };
                scan(&piece, &mut found);
                while turn.load(Acquire) < number {
                    std::thread::yield_now();
                }
                if turn.load(Acquire) == STOPPED {
                    return Ok(false);
                }
                read.lock().expect("a panic stops the turns")(&piece, &mut found)?;
                budget.check_time()?;
                ticket.next = number + 1;
            }
            Ok(true)
        };
        if !work(if has_room_for_threads(&budget) { FEW_PIECES } else { usize::MAX })? {
            return Ok(());
        }
        let threads = rayon::current_num_threads().min(MOST_THREADS);
        map_pieces(0..threads, |_| work(usize::MAX).map(drop)).into_iter().collect()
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
