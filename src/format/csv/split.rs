//! Splitting any line into cells. A quoted cell may go on over several lines.

use std::io::{self, Read};

use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};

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

pub(super) struct Splitter {
    pub delimiter: u8,
    /// The first line of a row in which a quote is open.
    pub open: Option<usize>,
    reader: csv_core::Reader,
    /// Room for a cell, and its length so far.
    cell: (Vec<u8>, usize),
}

impl Splitter {
    pub fn new(delimiter: u8) -> Self {
        let reader =
            ReaderBuilder::new().delimiter(delimiter).terminator(Terminator::Any(b'\n')).build();
        Self { delimiter, open: None, reader, cell: (Vec::new(), 0) }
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

    fn split(&mut self, line: &str, number: usize, row: &mut Row) {
        if self.open.is_none() {
            row.record.clear();
            self.open = (!line.is_empty()).then_some(number);
        }
        let (room, len) = &mut self.cell;
        room.resize(room.len().max(*len + line.len() + 2), 0);
        for mut rest in [line.as_bytes(), b"\n"] {
            while !rest.is_empty() {
                let (result, read, written) = self.reader.read_field(rest, &mut room[*len..]);
                (rest, *len) = (&rest[read..], *len + written);
                let ReadFieldResult::Field { record_end } = result else { continue };
                let cell =
                    str::from_utf8(&room[..std::mem::take(len)]).expect("text is cut at ASCII");
                if self.delimiter != b' ' || !cell.trim().is_empty() {
                    row.record.push_field(cell);
                }
                self.open.take_if(|_| record_end);
            }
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
