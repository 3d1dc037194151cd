//! The text of a table: its delimiter, its first rows, and then all rows on all threads.

use std::io::Read;

use super::scan::{Row, Rows, never_closed};
use super::table::Table;
use crate::budget::Budget;
use crate::error::Result;
use crate::format::Source;
use crate::format::pieces::{Piece, Pieces};

/// The layout is told from this many rows, comments included.
const SAMPLE_ROWS: usize = 100;
/// However long its lines are, it takes so many.
const FEWEST_ROWS: usize = 8;
/// A quote that stays open for this many bytes is taken for a stray one.
const LONGEST_QUOTE: usize = 1 << 20;

pub(super) struct Stream {
    pieces: Pieces<Box<dyn Read + Send>>,
    /// What has been read ahead.
    text: Vec<u8>,
}

/// The first rows of a table.
pub(super) struct Sample {
    pub rows: Rows,
    pub delimiter: u8,
    /// Whether there are no others.
    pub is_complete: bool,
}

impl Stream {
    /// The delimiter is told from the text, unless it is `known`.
    pub fn open(source: &Source, known: Option<u8>, budget: &Budget) -> Result<(Self, Sample)> {
        let mut pieces = Pieces::new(Box::new(source.open()?) as Box<dyn Read + Send>, budget);
        let (mut text, mut piece, mut lines) = (Vec::new(), Piece::default(), 0);
        while !pieces.is_done
            && (lines < 4 * SAMPLE_ROWS && text.len() < LONGEST_QUOTE || lines < FEWEST_ROWS)
        {
            pieces.fill(&mut piece);
            lines += memchr::memchr2_iter(b'\n', b'\r', piece.text()).count();
            text.extend(piece.text());
            // Each byte may be a cell, which is held in several forms.
            budget.require(32.0 * text.len() as f64, "the first lines", &[])?;
        }
        let delimiter = known.unwrap_or_else(|| delimiter(&text));
        let mut rows = Rows::default();
        rows.scan(&text, delimiter, |_| true);
        rows.first_line = 1;
        let is_complete =
            pieces.is_done && rows.len == text.len() && rows.iter().len() <= SAMPLE_ROWS;
        rows.truncate(SAMPLE_ROWS);
        if pieces.is_done {
            pieces.finish(lines)?;
        }
        if rows.iter().len() < SAMPLE_ROWS && rows.len < text.len() {
            let is_stray = pieces.is_done || rows.iter().len() < FEWEST_ROWS;
            let fault = rows.fault.take().or_else(|| is_stray.then(never_closed));
            fault.map_or(Ok(()), |fault| Err(fault.at_line(rows.lines + 1)))?;
        }
        Ok((Self { pieces, text }, Sample { rows, delimiter, is_complete }))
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
            line += rows.lines;
            open = bytes[rows.len..].to_vec();
            let fault =
                rows.fault.take().or_else(|| (open.len() > LONGEST_QUOTE).then(never_closed));
            fault.map_or(Ok(()), |fault| Err(fault.at_line(line)))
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

/// The delimiter that splits the most rows in succession. A comma loses a tie, since it may be a decimal mark.
fn delimiter(text: &[u8]) -> u8 {
    /// So many bytes are enough, if they hold a few lines.
    const ENOUGH: usize = 1 << 14;
    let ends = memchr::memchr2_iter(b'\n', b'\r', text).skip(FEWEST_ROWS).find(|&end| end > ENOUGH);
    let text = &text[..ends.map_or(text.len(), |end| end + 1)];
    let mut rows = Rows::default();
    let mut splits = |delimiter| {
        let is_comment = |row: Row| row.cell(0).starts_with("# ") || row.cell(0) == "#";
        rows.scan(text, delimiter, |row| !is_comment(row));
        let is_split = Vec::from_iter(rows.iter().take(SAMPLE_ROWS).map(|row| row.len() > 1));
        let runs = is_split.split(|is_split| !is_split).map(<[_]>::len);
        (runs.max().unwrap_or(0), is_split.len())
    };
    let has = |part: &str| memchr::memmem::find(text, part.as_bytes()).is_some();
    let marks = b"\t;,|".map(|mark| (splits(mark), mark));
    let ((run, rows), mark) =
        marks.into_iter().rev().max_by_key(|mark| mark.0.0).unwrap_or_default();
    let (spaced, _) = splits(b' ');
    // R prints a matrix so.
    if has("[,1]") || has("\n[1,]") {
        b' '
    } else if run > 1 || run == 1 && (rows < 3 || spaced < 2) {
        mark
    } else if 2 * spaced >= rows.min(FEWEST_ROWS) && ![">", "→", "»", " / "].into_iter().any(has)
    {
        b' '
    } else {
        b','
    }
}
