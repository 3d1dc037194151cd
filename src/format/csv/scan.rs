//! Splitting a piece of text into rows and cells, on any thread.

use std::ops::Range;

use wide::u8x32;

use crate::error::{Error, Result};
use crate::format::fields::not_utf8;

/// The most bytes of a row whose quote is still open at the end of a piece.
const LONGEST_QUOTE: usize = 1 << 20;
/// What follows the cells, so that they can be read in blocks.
const PADDING: &str = "................................";

/// Where a cell is in its text, without quotes and without the space around it.
#[derive(Clone, Copy)]
struct Span(u32, u32);

/// Where a row is: its first byte, its line counted from 0, and its cells.
#[derive(Clone, Copy)]
struct Place {
    start: u32,
    line: u32,
    cells: Span,
}

/// The rows of a text that are not blank. They mean nothing if the text begins within quotes.
#[derive(Default)]
pub(super) struct Rows {
    /// The text, and then a copy of each cell that had doubled quotes.
    text: String,
    cells: Vec<Span>,
    places: Vec<Place>,
    /// The number of the first line in the file.
    pub first_line: usize,
    /// The lines and the bytes of whole rows. Any further bytes are a row whose quote is still open.
    pub lines: usize,
    pub len: usize,
    /// The most cells of any row.
    pub widest: usize,
    /// What is wrong with the line after those.
    fault: Option<Error>,
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    text: &'a str,
    cells: &'a [Span],
    pub start: usize,
    pub line: usize,
}

impl<'a> Row<'a> {
    #[inline(always)]
    fn at(text: &'a str, cells: &'a [Span], place: Place, first_line: usize) -> Self {
        let cells = &cells[place.cells.0 as usize..place.cells.1 as usize];
        Self { text, cells, start: place.start as usize, line: first_line + place.line as usize }
    }

    /// Empty if the row is too short.
    #[inline(always)]
    pub fn cell(self, column: usize) -> &'a str {
        self.cells
            .get(column)
            .map_or("", |&Span(start, end)| &self.text[start as usize..end as usize])
    }

    /// At least 32 bytes from the start of a cell on, and the length of the cell.
    #[inline(always)]
    pub fn padded(self, column: usize) -> (&'a [u8], usize) {
        let Span(start, end) = self.cells.get(column).copied().unwrap_or(Span(0, 0));
        (&self.text.as_bytes()[start as usize..], (end - start) as usize)
    }

    pub fn cells(self) -> impl DoubleEndedIterator<Item = &'a str> + Clone {
        (0..self.len()).map(move |column| self.cell(column))
    }

    /// The number of cells, empty ones too.
    pub fn len(self) -> usize {
        self.cells.len()
    }

    /// The number of cells up to the last that is not empty.
    #[inline(always)]
    pub fn width(self) -> usize {
        self.cells.iter().rposition(|cell| cell.0 < cell.1).map_or(0, |last| last + 1)
    }
}

impl Rows {
    #[inline(always)]
    pub fn get(&self, index: usize) -> Row<'_> {
        Row::at(&self.text, &self.cells, self.places[index], self.first_line)
    }

    #[inline(always)]
    pub fn line(&self, index: usize) -> usize {
        self.first_line + self.places[index].line as usize
    }

    pub fn truncate(&mut self, len: usize) {
        self.places.truncate(len);
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        (0..self.places.len()).map(|index| self.get(index))
    }

    /// Fails if the last row of the `scanned` bytes is faulty, or leaves a quote open that cannot be closed.
    pub fn require_sound(&mut self, scanned: usize, is_last: bool) -> Result<()> {
        let fault = match (self.fault.take(), scanned - self.len) {
            (Some(fault), _) => fault,
            (None, 1..) if is_last => never_closed(),
            (None, ..=LONGEST_QUOTE) => return Ok(()),
            (None, _) => Error::limit("a quoted cell is past the limit of 1 MB")
                .hint("if its quote is a stray one, remove it"),
        };
        Err(fault.at_line(self.first_line + self.lines))
    }

    /// Finds the rows that are `kept` in `bytes`, which are whole lines.
    pub fn scan(&mut self, bytes: &[u8], delimiter: u8, is_kept: impl Fn(Row) -> bool) {
        let Self { text, cells, places, .. } = self;
        let (valid, fault) = match str::from_utf8(bytes) {
            _ if bytes.len() > 1 << 30 => {
                ("", Some(Error::limit("a line is past the limit of 1 GB")))
            }
            Ok(valid) => (valid, None),
            Err(_) => {
                let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
                (&valid[..valid.rfind(['\n', '\r']).map_or(0, |last| last + 1)], Some(not_utf8()))
            }
        };
        valid.clone_into(text);
        text.push_str(PADDING);
        cells.clear();
        places.clear();
        let mut stops = Stops::new(text.as_bytes(), 0, delimiter);
        let mut quoting = Quoting { text, copies: String::new(), breaks: 0, is_stray: false };
        let mut at = 0;
        let mut place = Place { start: 0, line: 0, cells: Span(0, 0) };
        while at < valid.len() {
            let bytes = stops.text;
            let mut stop = stops.next();
            let is_plain = matches!(bytes[at], b'#'..=b'~')
                && (stop == at || matches!(bytes[stop - 1], b'!'..=b'~'));
            if is_plain {
                cells.push(Span(at as u32, stop as u32));
            } else if let Some(end) = quoting.add_cell(at..stop, delimiter, cells) {
                if end > stop {
                    stop = end;
                    stops = Stops::new(bytes, end + 1, delimiter);
                }
            } else {
                break;
            }
            at = stop + 1;
            if bytes[stop] != delimiter {
                if bytes[stop] == b'\r' && bytes[at] == b'\n' {
                    at = stops.next() + 1;
                }
                let first = place.cells.0;
                let end = cells.len() as u32;
                places.push(Place { cells: Span(first, end), ..place });
                let line = place.line + 1 + std::mem::take(&mut quoting.breaks);
                place = Place { start: at as u32, line, cells: Span(end, end) };
            }
        }
        let Quoting { copies, is_stray, .. } = quoting;
        text.extend([&copies, PADDING]);
        // Rows that all begin with a digit are neither blank nor remarks.
        let is_other = |place: &Place| !text.as_bytes()[place.start as usize].is_ascii_digit();
        let is_dropped = |place: &Place| {
            let row = Row::at(text, cells, *place, 0);
            // A single column has `""` for a missing value.
            let is_missing = || row.len() == 1 && text[row.start..].starts_with('"');
            row.width() == 0 && !is_missing() || !is_kept(row)
        };
        if places.iter().any(is_other) {
            places.retain(|place| !is_dropped(place));
        }
        self.widest =
            places.iter().map(|row| row.cells.1 - row.cells.0).max().unwrap_or(0) as usize;
        self.lines = place.line as usize;
        self.len = place.start as usize;
        self.fault = is_stray.then(never_closed).or(fault);
    }
}

/// What reading cells in quotes leaves behind.
struct Quoting<'a> {
    text: &'a str,
    /// The cells that had doubled quotes, which will follow the text.
    copies: String,
    /// The line breaks within the cells of this row.
    breaks: u32,
    /// Whether a quote closes in the middle of a cell on a later line.
    is_stray: bool,
}

impl Quoting<'_> {
    /// Adds to the `cells` one that has space or quotes around it, and would take this `range` without
    /// quotes. Gives its end, unless its quote stays open.
    fn add_cell(
        &mut self,
        range: Range<usize>,
        delimiter: u8,
        cells: &mut Vec<Span>,
    ) -> Option<usize> {
        let text = self.text;
        let bytes = self.text.as_bytes();
        let opening = range.end - text[range.clone()].trim_start_matches(' ').len();
        let mut inside = range.clone();
        let mut stop = range.end;
        let mut has_quotes = false;
        if bytes[opening] == b'"' {
            let mut closing = opening + 1 + memchr::memchr(b'"', &bytes[opening + 1..])?;
            while bytes[closing + 1] == b'"' {
                has_quotes = true;
                closing += 2 + memchr::memchr(b'"', &bytes[closing + 2..])?;
            }
            let after = Stops::new(bytes, closing + 1, delimiter).next();
            let breaks = bytes[opening..closing].iter().filter(|&&byte| byte == b'\n').count();
            if bytes[closing + 1..after].trim_ascii().is_empty() {
                inside = opening + 1..closing;
                stop = after;
                self.breaks += breaks as u32;
            } else if breaks > 0 {
                self.is_stray = true;
                return None;
            }
        }
        let cell = text[inside.clone()].trim_start();
        let mut start = inside.end - cell.len();
        let mut len = cell.trim_end().len();
        if has_quotes {
            let copy = cell[..len].replace("\"\"", "\"");
            (start, len) = (text.len() + self.copies.len(), copy.len());
            self.copies += &copy;
        }
        // A run of spaces is one delimiter.
        if delimiter != b' ' || len > 0 || inside != range {
            cells.push(Span(start as u32, (start + len) as u32));
        }
        Some(stop)
    }
}

pub(super) fn never_closed() -> Error {
    Error::input("a quote is never closed")
}

/// Where the delimiters and line breaks of a padded text are, found 32 bytes at a time.
struct Stops<'a> {
    text: &'a [u8],
    delimiter: u8,
    /// The end of the block that was last looked at, and a bit for each stop in it that is still to come.
    end: usize,
    mask: u32,
}

impl<'a> Stops<'a> {
    fn new(text: &'a [u8], start: usize, delimiter: u8) -> Self {
        Self { text, delimiter, end: start, mask: 0 }
    }

    #[inline(always)]
    fn next(&mut self) -> usize {
        while self.mask == 0 {
            let block =
                self.text[self.end..].first_chunk().expect("a line break precedes the padding");
            let is = |byte| u8x32::from_array(*block).simd_eq(u8x32::splat(byte));
            self.mask = (is(self.delimiter) | is(b'\n') | is(b'\r')).to_bitmask();
            self.end += block.len();
        }
        let stop = self.end - 32 + self.mask.trailing_zeros() as usize;
        self.mask &= self.mask - 1;
        stop
    }
}
