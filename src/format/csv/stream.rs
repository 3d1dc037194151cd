//! Going through all rows of a table, on all threads.

use super::sample::Sample;
use super::scan::{Row, Rows, never_closed};
use super::table::Table;
use crate::budget::Budget;
use crate::error::Result;
use crate::format::Source;
use crate::format::pieces::{Piece, Pieces};

pub(super) struct Stream {
    pieces: Pieces,
    /// What has been read ahead.
    text: Vec<u8>,
    /// About how many lines there are, going by the size of the file; 0 if it has none.
    pub expected_lines: usize,
}

impl Stream {
    /// The delimiter is told from the text, unless it is `known`.
    pub fn open(source: &Source, known: Option<u8>, budget: &Budget) -> Result<(Self, Sample)> {
        let mut pieces = Pieces::open(source, budget)?;
        let mut text = Vec::new();
        let sample = Sample::read(&mut pieces, &mut text, known, budget)?;
        let lines_per_byte = sample.rows.lines as f64 / text.len() as f64;
        let expected_lines = (source.size() as f64 * lines_per_byte) as usize;
        Ok((Self { pieces, text, expected_lines }, sample))
    }

    /// Goes through the rows of a `table` piece by piece: `parse` on any thread, and then `take` in order.
    pub fn read<P: Default + Send>(
        mut self,
        table: &Table,
        parse: impl Fn(&Rows, &mut P) + Sync,
        mut take: impl FnMut(&Rows, &mut P) -> Result<()> + Send,
    ) -> Result<()> {
        let Row { start, mut line, .. } = table.start()?;
        let scan = |bytes: &[u8], (rows, parsed): &mut (Rows, P)| {
            rows.scan(bytes, table.sample.delimiter, |row| table.filter.is_data(row));
            parse(rows, parsed);
        };
        // The start of a row whose quote runs into the next piece.
        let mut open = Vec::new();
        let first = Piece { len: self.text.len() - start, padded: self.text.split_off(start) };
        let scan_piece = |piece: &Piece, found: &mut (Rows, P)| scan(piece.text(), found);
        self.pieces.read_all(first, scan_piece, |piece, found| {
            let mut bytes = piece.text();
            if !open.is_empty() {
                open.extend(bytes);
                bytes = &open;
                scan(bytes, found);
            }
            let (rows, parsed) = found;
            rows.first_line = line;
            take(rows, parsed)?;
            rows.require_sound(bytes.len(), false)?;
            line += rows.lines;
            open = bytes[rows.len..].to_vec();
            Ok(())
        })?;
        self.pieces.finish(line - 1)?;
        if open.is_empty() { Ok(()) } else { Err(never_closed().at_line(line)) }
    }

    /// Calls `take` with each row of a `table`. An error is placed at its row.
    pub fn each_row(
        self,
        table: &Table,
        mut take: impl FnMut(Row) -> Result<()> + Send,
    ) -> Result<()> {
        let take = |rows: &Rows, (): &mut ()| {
            rows.iter().try_for_each(|row| take(row).map_err(|error| error.at_line(row.line)))
        };
        self.read(table, |_, ()| {}, take)
    }
}
