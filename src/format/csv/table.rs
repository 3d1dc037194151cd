//! The rows of a CSV file, without its titles, comments, empty rows and empty margin.

use std::collections::VecDeque;
use std::io::{Cursor, Read};

use csv::{ReaderBuilder, StringRecord, Terminator};

use super::headings::{ends, paired_ends};
use super::row::{END, Row};
use super::values::Kind;
use crate::advice::Advice;
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::format::Source;
use crate::format::lines::{Words, not_utf8};
use crate::format::pieces::has_room_for_threads;

/// This many rows are read ahead, to tell how the file is laid out.
const HEAD_ROWS: usize = 80;
/// The delimiter is told from this many lines.
const SAMPLE_LINES: usize = 24;
/// The bytes of rows that are split into cells while as many others are read.
const BATCH_BYTES: usize = 1 << 18;

/// Records with their line numbers.
struct Records<R> {
    reader: csv::Reader<R>,
    delimiter: u8,
    line_break: u8,
    count: usize,
    /// Takes turns with the record of a row, so that dropping cells allocates nothing.
    spare: StringRecord,
}

impl<R: Read> Records<R> {
    fn new(input: R, delimiter: u8, line_break: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true).buffer_capacity(1 << 16);
        builder.delimiter(delimiter).terminator(Terminator::Any(line_break));
        let (reader, spare) = (builder.from_reader(input), StringRecord::new());
        Self { reader, delimiter, line_break, count: 0, spare }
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
                self.spare.clear();
                self.spare.extend(row.record.iter().filter(|cell| !cell.trim().is_empty()));
                std::mem::swap(&mut row.record, &mut self.spare);
            }
            row.margin = 0;
            let (is_blank, is_outside) =
                (row.is_blank(), row.cells().take(margin).any(|cell| !cell.is_empty()));
            row.margin = margin;
            match (is_blank, is_outside) {
                (true, _) => {}
                (false, true) if row.is_marked() => {}
                (false, true) => {
                    return Err(
                        Error::input("a cell lies to the left of the table").at_line(row.line)
                    );
                }
                (false, false) => return Ok(true),
            }
        }
    }

    /// Whether a `row` is a comment in a table with `len` cells to a row.
    #[inline]
    fn is_comment(&self, row: &Row, len: usize) -> bool {
        match self.delimiter {
            // Words are not told from cells.
            b' ' => row.is_marked() || row.record.as_slice().starts_with('#'),
            _ => row.is_marked() && !row.fits(len),
        }
    }

    /// The first rows, and whether the first is a header that was written as a comment.
    fn head(&mut self) -> Result<(Vec<Row>, bool)> {
        let (mut rows, mut row, mut above) = (Vec::<Row>::new(), Row::default(), VecDeque::new());
        while rows.len() < HEAD_ROWS && self.read(&mut row)? {
            match rows.last() {
                None if self.is_comment(&row, 0) => {
                    above.truncate(HEAD_ROWS);
                    above.push_front(row.clone());
                }
                // R's header lacks a cell.
                Some(last)
                    if self.is_comment(&row, last.record.len())
                        && (rows.len() > 1 || self.is_comment(&row, last.record.len() + 1)) => {}
                _ => rows.push(row.clone()),
            }
        }
        let Some(first) = rows.first().cloned() else { return Ok((rows, false)) };
        if let Some(header) = above.front().and_then(|last| self.as_header(last, &first)) {
            rows.insert(0, header);
            return Ok((rows, true));
        }
        // What is like the rows below it is one of them.
        let kinds = |row: &Row| Vec::from_iter(row.cells().map(|cell| Kind::of(cell).is_numeric()));
        let is_row = |row: &Row| {
            let (own, below) = (kinds(row), kinds(&first));
            let is_alike = own == below || (own.len() == 3 && row.cell(1).starts_with('#'));
            !self.is_comment(row, first.len()) && is_alike && own.contains(&true)
        };
        above.into_iter().take_while(is_row).for_each(|row| rows.insert(0, row));
        Ok((rows, false))
    }

    /// The `comment` without its mark, if it heads the columns of the `first` row, as NumPy writes.
    fn as_header(&self, comment: &Row, first: &Row) -> Option<Row> {
        let is_spaced = self.delimiter == b' ';
        let unmarked = comment.cell(0).trim_start_matches(['#', '%', '/']).trim();
        let cells = [unmarked].into_iter().chain(comment.cells().skip(1));
        let record = cells.filter(|cell| !is_spaced || !cell.is_empty()).collect();
        let header = Row { record, ..*comment };
        let are_all =
            |row: &Row, kind| row.cells().all(|cell| [kind, Kind::Empty].contains(&Kind::of(cell)));
        let is_list = ends(&header).or_else(|| paired_ends(&header)).is_some();
        let is_names = !is_spaced
            && comment.fits(first.len())
            && (are_all(&header, Kind::Text) || are_all(&header, Kind::Integer));
        let has_own = ends(first).is_some()
            || first.kind(0) == Kind::Empty
            || (!is_list && are_all(first, Kind::Text));
        (header.len() == first.len() && (is_list || is_names) && !has_own).then_some(header)
    }
}

/// The delimiter that gives a known header, or else the most numbers, or else splits the most rows.
/// A decimal comma splits a number in two, so the comma loses a tie. A space counts only where
/// nothing else gives a number.
fn delimiter(sample: &[u8], line_break: u8) -> u8 {
    let score = |delimiter| {
        let (mut records, mut row) = (Records::new(sample, delimiter, line_break), Row::default());
        let (mut has_header, mut numbers, mut split, mut lines) = (false, 0, 0, 0);
        while lines < SAMPLE_LINES
            && records.count < 2 * HEAD_ROWS
            && records.read(&mut row) != Ok(false)
        {
            if records.is_comment(&row, 0) {
                continue;
            }
            lines += 1;
            if row.len() > 1 {
                has_header |= ends(&row).is_some();
                numbers += row.cells().filter(|cell| Kind::of(cell).is_numeric()).count();
                split += 1;
            }
        }
        (has_header, numbers, split, 2 * split > lines)
    };
    let scores = [b'|', b',', b'\t', b';'].map(|delimiter| (score(delimiter), delimiter));
    let best = scores.into_iter().max_by_key(|&(score, _)| (score.0, score.1, score.3));
    let is_printed_by_r = Words(sample).any(|word| word == b"[,1]" || word == b"[1,]");
    match best {
        _ if is_printed_by_r => b' ',
        Some(((true, ..) | (_, 1.., ..) | (.., true), delimiter)) => delimiter,
        _ if score(b' ').2 > 0 => b' ',
        _ => b',',
    }
}

/// A stream of rows, the first of which can be looked at beforehand.
pub(super) struct Table {
    records: Records<Box<dyn Read + Send>>,
    head: VecDeque<Row>,
    is_all_in_head: bool,
    /// Whether the first row was written as a comment, and so is a header.
    pub is_commented: bool,
    /// The cells of a row, by which a comment is told from one.
    cells: usize,
    /// See [`Self::arrange`].
    arrangements: Vec<(Vec<usize>, usize)>,
    margin: usize,
    may_use_threads: bool,
}

impl Table {
    /// Fails unless there is a row. A header may be known by its `headings`.
    pub fn open(source: &Source, headings: &[String], budget: &Budget) -> Result<Self> {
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
        let input: Box<dyn Read + Send> = Box::new(Cursor::new(sample).chain(input).chain(end));
        let mut records = Records::new(input, delimiter, line_break);

        let (mut head, is_commented) = records.head()?;
        let is_all_in_head = head.len() < HEAD_ROWS;
        let is_header = |row: &Row| {
            let is_heading = |name: &String| {
                Kind::of(name) == Kind::Text && row.cells().any(|cell| cell == name)
            };
            ends(row).is_some() || headings.iter().any(is_heading)
        };
        let titles = (0..head.len())
            .take_while(|&at| !is_commented && head[at].is_title(&head[at + 1..], is_header))
            .count();
        head.drain(..titles);
        let indent = |row: &Row| row.cells().take_while(|cell| cell.is_empty()).count();
        let margin =
            head.iter().map(indent).min().ok_or_else(|| Error::input("the file has no rows"))?;
        head.iter_mut().for_each(|row| row.margin = margin);
        Ok(Self {
            records,
            cells: head.last().map_or(0, |row| row.record.len()),
            head: head.into(),
            is_all_in_head,
            is_commented,
            arrangements: Vec::new(),
            margin,
            may_use_threads: has_room_for_threads(budget),
        })
    }

    pub fn delimiter(&self) -> u8 {
        self.records.delimiter
    }

    /// The first rows that [`Self::each_row`] has yet to give.
    pub fn head(&self) -> &[Row] {
        self.head.as_slices().0
    }

    /// The number of rows to come, if it is small.
    pub fn len(&self) -> Option<usize> {
        self.is_all_in_head.then_some(self.head.len())
    }

    /// From now on gives these of the first `width` columns, in this `order`.
    pub fn arrange(&mut self, order: Vec<usize>, width: usize) {
        let arrangement = (order, width);
        self.head.iter_mut().for_each(|row| row.arrange(&arrangement));
        self.arrangements.push(arrangement);
    }

    /// From now on leaves out these `columns`.
    pub fn drop_columns(&mut self, columns: &[usize]) {
        if let Some(&last) = columns.iter().max() {
            self.arrange((0..last).filter(|at| !columns.contains(at)).collect(), last + 1);
        }
    }

    /// Puts an empty cell before the first row.
    pub fn add_corner(&mut self) {
        let header = &mut self.head[0];
        header.record = header.record_of([""].into_iter().chain(header.cells()));
    }

    /// Leaves out the first row.
    pub fn skip_header(&mut self) {
        self.head.pop_front();
    }

    /// Calls `read` with each row, while another thread splits the next ones into cells. An error
    /// is placed at its row.
    pub fn each_row(&mut self, mut read: impl FnMut(&Row) -> Result<()> + Send) -> Result<()> {
        let mut read_all = |rows: &[Row]| {
            rows.iter().try_for_each(|row| read(row).map_err(|error| error.at_line(row.line)))
        };
        read_all(std::mem::take(&mut self.head).make_contiguous())?;
        let (mut ready, mut next) = (Vec::new(), Vec::new());
        let mut has_more = self.fill(&mut ready);
        while has_more == Ok(true) && !self.may_use_threads {
            read_all(&ready)?;
            has_more = self.fill(&mut ready);
        }
        // A short file starts no threads.
        if has_more == Ok(true) {
            rayon::scope(|_| -> Result<()> {
                while has_more == Ok(true) {
                    let result;
                    (result, has_more) = rayon::join(|| read_all(&ready), || self.fill(&mut next));
                    result?;
                    std::mem::swap(&mut ready, &mut next);
                }
                Ok(())
            })?;
        }
        // A fault in the text comes after the rows before it.
        read_all(&ready).and(has_more.map(drop))
    }

    /// Replaces `rows` by the next ones, and says whether more may follow.
    fn fill(&mut self, rows: &mut Vec<Row>) -> Result<bool> {
        let (mut count, mut bytes, mut has_more) = (0, 0, Ok(true));
        while bytes < BATCH_BYTES && has_more == Ok(true) {
            if count == rows.len() {
                rows.push(Row { margin: self.margin, ..Row::default() });
            }
            let row = &mut rows[count];
            has_more = self.records.read(row);
            if has_more == Ok(true) && !self.records.is_comment(row, self.cells) {
                self.arrangements.iter().for_each(|arrangement| row.arrange(arrangement));
                bytes += row.record.as_slice().len() + size_of::<usize>() * row.record.len();
                count += 1;
            }
        }
        rows.truncate(count);
        has_more
    }
}
