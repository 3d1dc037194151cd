//! The rows of a CSV file, without its titles, empty rows and empty margin.

use std::collections::VecDeque;
use std::io::{Cursor, Read};

use csv::{ReaderBuilder, Terminator};

use super::columns::Columns;
use super::row::{END, Row};
use super::values::Kind;
use crate::advice::Advice;
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::format::Source;
use crate::format::lines::not_utf8;

/// This many rows are read ahead, to tell how the file is laid out.
const HEAD_ROWS: usize = 80;
/// The delimiter is told from this many lines.
const SAMPLE_LINES: usize = 24;

/// Records with their line numbers.
struct Records<R> {
    reader: csv::Reader<R>,
    delimiter: u8,
    line_break: u8,
    count: usize,
}

impl<R: Read> Records<R> {
    fn new(input: R, delimiter: u8, line_break: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true).buffer_capacity(1 << 16);
        builder.delimiter(delimiter).terminator(Terminator::Any(line_break));
        Self { reader: builder.from_reader(input), delimiter, line_break, count: 0 }
    }

    /// Reads the next row that is not blank into `row`, if there is one.
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        loop {
            let (first_line, margin) = (self.reader.position().line() as usize, row.margin);
            let result = self.reader.read_record(&mut row.record);
            self.count += 1;
            row.line = (self.reader.position().line() as usize - 1).max(self.count);
            match result {
                Ok(true) => {}
                Ok(false) => return Ok(false),
                Err(error) if error.is_io_error() => return Err(Error::input(error.to_string())),
                Err(_) => return Err(not_utf8().at_line(row.line)),
            }
            if row
                .record
                .as_slice()
                .strip_suffix(self.line_break as char)
                .is_some_and(|text| text.ends_with(END))
            {
                return Err(Error::input("a quote is never closed").at_line(first_line));
            }
            if self.delimiter == b' ' {
                if row.record.as_slice().starts_with('#') {
                    continue;
                }
                row.record = row.record.iter().filter(|cell| !cell.trim().is_empty()).collect();
            }
            row.margin = 0;
            let (is_blank, is_outside) =
                (row.is_blank(), row.cells().take(margin).any(|cell| !cell.is_empty()));
            row.margin = margin;
            match (is_blank, is_outside) {
                (true, _) => {}
                (false, true) => {
                    return Err(
                        Error::input("a cell lies to the left of the table").at_line(row.line)
                    );
                }
                (false, false) => return Ok(true),
            }
        }
    }

    fn head(&mut self, most: usize) -> Result<Vec<Row>> {
        let (mut rows, mut row) = (Vec::new(), Row::default());
        while rows.len() < most && self.read(&mut row)? {
            rows.push(row.clone());
        }
        Ok(rows)
    }
}

/// The delimiter that gives a known header, or else the most numbers. A decimal comma splits a
/// number in two, so the comma loses a tie. A space counts only where nothing else does.
fn delimiter(sample: &[u8], line_break: u8) -> u8 {
    let score = |delimiter| {
        let (mut records, mut row) = (Records::new(sample, delimiter, line_break), Row::default());
        let (mut has_header, mut numbers) = (false, 0);
        while records.count < SAMPLE_LINES && records.read(&mut row) != Ok(false) {
            if row.len() > 1 {
                has_header |= Columns::named(&row).is_some();
                numbers += row.cells().filter(|cell| Kind::of(cell).is_numeric()).count();
            }
        }
        (has_header, numbers)
    };
    let scores = [b'|', b',', b'\t', b';'].map(|delimiter| (score(delimiter), delimiter));
    match scores.into_iter().max_by_key(|&(score, _)| score) {
        Some((score, delimiter)) if score != (false, 0) => delimiter,
        _ if score(b' ') != (false, 0) => b' ',
        _ => b',',
    }
}

/// A stream of rows, the first of which can be looked at beforehand.
pub(super) struct Table {
    records: Records<Box<dyn Read>>,
    head: VecDeque<Row>,
    is_all_in_head: bool,
    /// See [`Self::arrange`].
    arrangement: Option<(Vec<usize>, usize)>,
    row: Row,
}

impl Table {
    /// Fails unless there is a row.
    pub fn open(source: &Source, budget: &Budget) -> Result<Self> {
        let (mut input, mut sample, mut breaks) = (source.open()?, Vec::new(), 0);
        while breaks < 2 * SAMPLE_LINES {
            budget.require(
                20.0 * sample.len() as f64,
                "the first lines",
                &[Advice::plain("check the file's format")],
            )?;
            let old = sample.len();
            if input.by_ref().take(1 << 16).read_to_end(&mut sample)? == 0 {
                break;
            }
            breaks += memchr::memchr2_iter(b'\n', b'\r', &sample[old..]).count();
        }
        let line_break =
            if sample.contains(&b'\r') && !sample.contains(&b'\n') { b'\r' } else { b'\n' };
        let delimiter = delimiter(&sample, line_break);
        let end = Cursor::new([&[line_break], END.as_bytes(), &[line_break]].concat());
        let input: Box<dyn Read> = Box::new(Cursor::new(sample).chain(input).chain(end));
        let mut records = Records::new(input, delimiter, line_break);

        let mut head = records.head(HEAD_ROWS)?;
        let is_all_in_head = head.len() < HEAD_ROWS;
        let titles = (0..head.len())
            .take_while(|&at| {
                head[at].is_title(&head[at + 1..], |row| Columns::named(row).is_some())
            })
            .count();
        head.drain(..titles);
        let indent = |row: &Row| row.cells().take_while(|cell| cell.is_empty()).count();
        let margin =
            head.iter().map(indent).min().ok_or_else(|| Error::input("the file has no rows"))?;
        head.iter_mut().for_each(|row| row.margin = margin);
        Ok(Self {
            records,
            head: head.into(),
            is_all_in_head,
            arrangement: None,
            row: Row { margin, ..Row::default() },
        })
    }

    pub fn delimiter(&self) -> u8 {
        self.records.delimiter
    }

    /// The first rows that [`Self::next`] has yet to give.
    pub fn head(&self) -> &[Row] {
        self.head.as_slices().0
    }

    /// The number of rows to come, if it is small.
    pub fn len(&self) -> Option<usize> {
        self.is_all_in_head.then_some(self.head.len())
    }

    /// From now on gives these of the first `width` columns, in this `order`.
    pub fn arrange(&mut self, order: Vec<usize>, width: usize) {
        let arrangement = self.arrangement.insert((order, width));
        self.head.iter_mut().for_each(|row| row.arrange(arrangement));
    }

    pub fn next(&mut self) -> Result<Option<&Row>> {
        let found = match self.head.pop_front() {
            Some(row) => {
                self.row = row;
                true
            }
            None => {
                let found = self.records.read(&mut self.row)?;
                self.arrangement.iter().for_each(|arrangement| self.row.arrange(arrangement));
                found
            }
        };
        Ok(found.then_some(&self.row))
    }
}
