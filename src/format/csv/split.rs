//! Splitting any line into cells. A quoted cell may go on over several lines.

use std::io::{self, Read};

use super::row::Row;
use crate::error::{Error, Result};
use crate::format::lines;

/// Turns carriage returns into line feeds, for a file that has only those.
pub(super) struct Returns<R>(pub R);

impl<R: Read> Read for Returns<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(bytes)?;
        bytes[..count].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        Ok(count)
    }
}

#[derive(Default)]
pub(super) struct Splitter {
    pub delimiter: u8,
    /// The first line of a row in which a quote is open.
    pub open: Option<usize>,
    /// The quoted cell so far.
    cell: String,
}

impl Splitter {
    pub fn new(delimiter: u8) -> Self {
        Self { delimiter, ..Self::default() }
    }

    /// Adds the line of this `number` to `row`, and says whether that is complete and not blank.
    pub fn read(&mut self, line: &[u8], number: usize, row: &mut Row) -> Result<bool> {
        self.split(lines::text(line).map_err(|error| error.at_line(number))?, number, row);
        let margin = std::mem::take(&mut row.margin);
        let is_row = self.open.is_none() && !row.is_blank();
        let is_outside = is_row && row.cells().take(margin).any(|cell| !cell.is_empty());
        (row.margin, row.line) = (margin, number);
        if is_outside && !row.is_marked() {
            return Err(Error::input("a cell lies to the left of the table").at_line(number));
        }
        Ok(is_row && !is_outside)
    }

    fn split(&mut self, mut rest: &str, number: usize, row: &mut Row) {
        let (first, mut is_quoted) = (self.open.unwrap_or(number), self.open.take().is_some());
        if !is_quoted {
            row.record.clear();
        }
        loop {
            if !is_quoted && let Some(inner) = rest.strip_prefix('"') {
                (rest, is_quoted) = (inner, true);
            }
            while is_quoted {
                let Some((text, after)) = rest.split_once('"') else {
                    self.cell.extend([rest, "\n"]);
                    return self.open = Some(first);
                };
                // Two quotes stand for one.
                is_quoted = after.starts_with('"');
                self.cell.push_str(&rest[..text.len() + usize::from(is_quoted)]);
                rest = &after[is_quoted.into()..];
            }
            let end = rest.bytes().position(|byte| byte == self.delimiter);
            let mut cell = &rest[..end.unwrap_or(rest.len())];
            if !self.cell.is_empty() {
                self.cell.push_str(cell);
                cell = &self.cell;
            }
            if self.delimiter != b' ' || !cell.trim().is_empty() {
                row.record.push_field(cell);
            }
            self.cell.clear();
            let Some(end) = end else { return };
            rest = &rest[end + 1..];
        }
    }

    /// Whether a `row` is a comment in a table with `len` cells to a row.
    #[inline]
    pub fn is_comment(&self, row: &Row, len: usize) -> bool {
        match self.delimiter {
            // Words are not told from cells.
            b' ' => row.is_marked() || row.record.as_slice().starts_with('#'),
            _ => row.is_marked() && !row.fits(len),
        }
    }

    /// Fails if the text has ended within quotes.
    pub fn finish(&mut self) -> Result<()> {
        self.open
            .take()
            .map_or(Ok(()), |line| Err(Error::input("a quote is never closed").at_line(line)))
    }
}
