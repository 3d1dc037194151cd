//! Splitting a piece of text into rows and cells, on any thread.

use crate::error::Error;
use crate::format::lines::not_utf8;

/// This many zeros follow the cells, so that they can be read in blocks.
const PADDING: usize = 32;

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
    /// What is wrong with the line after those.
    pub fault: Option<Error>,
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    text: &'a str,
    cells: &'a [Span],
    pub start: usize,
    pub line: usize,
}

impl<'a> Row<'a> {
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
        let Place { start, line, cells } = self.places[index];
        let cells = &self.cells[cells.0 as usize..cells.1 as usize];
        Row {
            text: &self.text,
            cells,
            start: start as usize,
            line: self.first_line + line as usize,
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        (0..self.places.len()).map(|index| self.get(index))
    }

    /// Finds the first `most` rows that are `kept` in `bytes`, which are whole lines.
    pub fn scan(
        &mut self,
        bytes: &[u8],
        delimiter: u8,
        most: usize,
        is_kept: impl Fn(Row) -> bool,
    ) {
        (self.lines, self.len, self.fault) = (0, 0, None);
        self.cells.clear();
        self.places.clear();
        self.text.clear();
        if bytes.len() > u32::MAX as usize / 4 {
            self.fault = Some(Error::limit("a line is past the limit of 1 GB"));
            return;
        }
        let valid = str::from_utf8(bytes).unwrap_or_else(|_| {
            self.fault = Some(not_utf8());
            let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            &valid[..valid.rfind(['\n', '\r']).map_or(0, |last| last + 1)]
        });
        self.text.push_str(valid);
        self.text.extend(['\0'; PADDING]);
        while self.len < valid.len() && self.places.len() < most {
            let first = self.cells.len() as u32;
            let Some((end, lines)) = self.scan_row(valid.len(), delimiter) else { break };
            let cells = Span(first, self.cells.len() as u32);
            self.places.push(Place { start: self.len as u32, line: self.lines as u32, cells });
            let row = self.get(self.places.len() - 1);
            // A single column has `""` for a missing value.
            let is_blank = row.width() == 0 && self.text[self.len..end].trim_end() != "\"\"";
            if is_blank || !is_kept(row) {
                self.places.pop();
            }
            self.len = end;
            self.lines += lines;
        }
    }

    /// Adds the cells of the next row. Gives its end and its number of lines, unless a quote stays open.
    #[inline(always)]
    fn scan_row(&mut self, end: usize, delimiter: u8) -> Option<(usize, usize)> {
        let (mut at, mut lines) = (self.len, 1);
        loop {
            let bytes = self.text.as_bytes();
            let mut stop = cell_end(bytes, at, delimiter);
            if matches!(bytes[at], b'#'..=b'~')
                && (stop == at || matches!(bytes[stop - 1], b'!'..=b'~'))
            {
                self.cells.push(Span(at as u32, stop as u32));
            } else {
                stop = self.scan_odd_cell(at..stop, end, delimiter, &mut lines)?;
            }
            at = stop + 1;
            match self.text.as_bytes()[stop..] {
                [b'\n', ..] => return Some((at, lines)),
                [b'\r', next, ..] => return Some((at + usize::from(next == b'\n'), lines)),
                _ => {}
            }
        }
    }

    /// Adds a cell that has space or quotes around it, and would take this `range` without quotes. Gives its end.
    fn scan_odd_cell(
        &mut self,
        range: std::ops::Range<usize>,
        end: usize,
        delimiter: u8,
        lines: &mut usize,
    ) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let opening =
            range.start + bytes[range.clone()].iter().take_while(|&&byte| byte == b' ').count();
        let (mut inside, mut stop) = (range.clone(), range.end);
        let mut has_quotes = false;
        if bytes[opening] == b'"' {
            let mut closing = opening + 1;
            loop {
                closing += memchr::memchr(b'"', &bytes[closing..end])?;
                if bytes[closing + 1] != b'"' {
                    break;
                }
                has_quotes = true;
                closing += 2;
            }
            let after = cell_end(bytes, closing + 1, delimiter);
            let breaks = bytes[opening..closing].iter().filter(|&&byte| byte == b'\n').count();
            if bytes[closing + 1..after].trim_ascii().is_empty() {
                (inside, stop) = (opening + 1..closing, after);
                *lines += breaks;
            } else if breaks > 0 {
                self.fault = Some(never_closed());
                return None;
            }
        }
        let mut cell = self.text[inside.clone()].trim_start();
        let mut start = inside.end - cell.len();
        cell = cell.trim_end();
        let mut len = cell.len();
        if has_quotes {
            let copy = cell.replace("\"\"", "\"");
            (start, len) = (self.text.len(), copy.len());
            self.text.push_str(&copy);
            self.text.extend(['\0'; PADDING]);
        }
        // A run of spaces is one delimiter.
        if delimiter != b' ' || len > 0 || inside != range {
            self.cells.push(Span(start as u32, (start + len) as u32));
        }
        Some(stop)
    }
}

pub(super) fn never_closed() -> Error {
    Error::input("a quote is never closed")
}

/// Where the next `delimiter` or line break is in a padded `text`, looking at eight bytes at a time.
#[inline(always)]
fn cell_end(text: &[u8], mut at: usize, delimiter: u8) -> usize {
    const ONES: u64 = u64::MAX / 255;
    // The lowest bit that is set lies in the first byte that is less than `bound`.
    let below = |bytes: u64, bound: u8| {
        bytes.wrapping_sub(u64::from(bound) * ONES) & !bytes & (0x80 * ONES)
    };
    loop {
        let bytes = u64::from_le_bytes(
            *text[at..].first_chunk().expect("a line break precedes the padding"),
        );
        let found = below(bytes ^ (u64::from(delimiter) * ONES), 1) | below(bytes, b'\r' + 1);
        at += found.trailing_zeros() as usize / 8;
        if found != 0 {
            if text[at] == delimiter || matches!(text[at], b'\n' | b'\r') {
                return at;
            }
            at += 1;
        }
    }
}
