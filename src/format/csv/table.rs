//! The rows of a CSV file, without its titles, comments, empty rows and empty margin.

use std::collections::VecDeque;
use std::io::{Cursor, Read};

use super::headings::{ends, paired_ends};
use super::numbered::Numbered;
use super::row::Row;
use super::scan::{BATCH, Reader, Role, scan};
use super::split::{Returns, Splitter};
use super::values::Kind;
use crate::advice::Advice;
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::format::Source;
use crate::format::lines::Words;
use crate::format::pieces::{Piece, Pieces};

/// This many rows are read ahead, to tell how the file is laid out.
const HEAD_ROWS: usize = 80;
/// The delimiter is told from this many lines.
const SAMPLE_LINES: usize = 24;

/// Rows, one after another.
struct Records<R> {
    pieces: Pieces<R>,
    piece: Piece,
    /// The bytes of the piece, and the lines of the file, that have been read.
    start: usize,
    count: usize,
    splitter: Splitter,
}

impl<R: Read> Records<R> {
    fn new(input: R, delimiter: u8, budget: &Budget) -> Self {
        let (pieces, splitter) = (Pieces::new(input, budget), Splitter::new(delimiter));
        Self { pieces, piece: Piece::default(), start: 0, count: 0, splitter }
    }

    /// Reads the next row that is not blank into `row`, if there is one.
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        loop {
            let rest = &self.piece.padded[self.start..self.piece.len];
            if let Some(len) = memchr::memchr(b'\n', rest) {
                (self.start, self.count) = (self.start + len + 1, self.count + 1);
                if self.splitter.read(&rest[..len], self.count, row)? {
                    return Ok(true);
                }
            } else if self.pieces.is_done {
                return self.pieces.finish(self.count).and(self.splitter.finish()).map(|()| false);
            } else {
                self.pieces.fill(&mut self.piece);
                self.start = 0;
            }
        }
    }

    /// The first rows, and whether the first is a header that was written as a comment.
    fn head(&mut self) -> Result<(Vec<Row>, bool)> {
        let (mut rows, mut row, mut above) = (Vec::<Row>::new(), Row::default(), VecDeque::new());
        while rows.len() < HEAD_ROWS && self.read(&mut row)? {
            match rows.last() {
                None if self.splitter.is_comment(&row, 0) => {
                    above.truncate(HEAD_ROWS);
                    above.push_front(row.clone());
                }
                // R's header lacks a cell.
                Some(last)
                    if self.splitter.is_comment(&row, last.record.len())
                        && (rows.len() > 1
                            || self.splitter.is_comment(&row, last.record.len() + 1)) => {}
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
            !self.splitter.is_comment(row, first.len()) && is_alike && own.contains(&true)
        };
        above.into_iter().take_while(is_row).for_each(|row| rows.insert(0, row));
        Ok((rows, false))
    }

    /// The `comment` without its mark, if it heads the columns of the `first` row, as NumPy writes.
    fn as_header(&self, comment: &Row, first: &Row) -> Option<Row> {
        let is_spaced = self.splitter.delimiter == b' ';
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
fn delimiter(sample: &[u8], budget: &Budget) -> u8 {
    let score = |delimiter| {
        let (mut records, mut row) = (Records::new(sample, delimiter, budget), Row::default());
        let (mut has_header, mut numbers, mut split, mut lines) = (false, 0, 0, 0);
        while lines < SAMPLE_LINES
            && records.count < 2 * HEAD_ROWS
            && records.read(&mut row) != Ok(false)
        {
            if records.splitter.is_comment(&row, 0) {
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
        let mut input: Box<dyn Read + Send> = Box::new(input);
        if sample.contains(&b'\r') && !sample.contains(&b'\n') {
            sample.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
            input = Box::new(Returns(input));
        }
        let delimiter = delimiter(&sample, budget);
        let input: Box<dyn Read + Send> = Box::new(Cursor::new(sample).chain(input));
        let mut records = Records::new(input, delimiter, budget);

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
        })
    }

    pub fn delimiter(&self) -> u8 {
        self.records.splitter.delimiter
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

    /// Calls `read` with each row. An error is placed at its row.
    pub fn each_row(&mut self, mut read: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let mut read = |row: &Row| read(row).map_err(|error| error.at_line(row.line));
        std::mem::take(&mut self.head).iter().try_for_each(&mut read)?;
        let mut row = Row { margin: self.margin, ..Row::default() };
        while self.records.read(&mut row)? {
            if !self.records.splitter.is_comment(&row, self.cells) {
                self.arrangements.iter().for_each(|arrangement| row.arrange(arrangement));
                read(&row)?;
            }
        }
        Ok(())
    }

    /// The role of each cell in the file, given the `columns` that a reader uses and the
    /// `width` past which cells are empty. There are none unless each has a cell of its own.
    fn roles(&self, columns: [Option<usize>; 4], width: usize) -> Option<Vec<Role>> {
        let mut sources = Vec::from_iter(self.margin..self.cells);
        let mut roles = vec![Role::Empty; self.margin];
        roles.resize(self.cells, Role::Unused);
        for (order, width) in &self.arrangements {
            let rest = sources.get(*width..)?.iter().copied();
            sources = order.iter().map(|&at| sources[at]).chain(rest).collect();
        }
        sources.iter().skip(width).for_each(|&at| roles[at] = Role::Empty);
        for (column, role) in columns.into_iter().zip((0..).map(Role::Used)) {
            if let Some(column) = column {
                let old = std::mem::replace(&mut roles[*sources.get(column)?], role);
                (old == Role::Unused).then_some(())?;
            }
        }
        Some(roles)
    }

    /// As [`Self::each_row`], with the plain lines taken apart on all threads; see [`Self::roles`].
    pub fn each_line<R: Reader>(
        &mut self,
        columns: [Option<usize>; 4],
        width: usize,
        reader: &mut R,
    ) -> Result<()> {
        for row in std::mem::take(&mut self.head) {
            reader.read(&row).map_err(|error| error.at_line(row.line))?;
        }
        let (roles, delimiter) = (self.roles(columns, width).unwrap_or_default(), self.delimiter());
        let mut row = Row { margin: self.margin, ..Row::default() };
        let Records { pieces, piece, start, count, splitter } = &mut self.records;
        let first = Piece { padded: piece.padded.split_off(*start), len: piece.len - *start };
        let width = Numbered::width(&roles).filter(|_| reader.takes_numbered());
        let scan_lines = |piece: &Piece, found: &mut _| scan::<R>(piece, delimiter, &roles, found);
        let scan = |piece: &Piece, (numbered, found): &mut (Numbered, _)| {
            if !width.is_some_and(|width| numbered.scan(piece, delimiter, width)) {
                scan_lines(piece, found);
            }
        };
        pieces.read_all(first, scan, |piece, (numbered, found)| {
            let (text, mut start) = (str::from_utf8(&piece.padded[..piece.len]), 0);
            match (text, numbered.edges.len()) {
                (_, 0) => {}
                (Ok(text), lines) if splitter.open.is_none() => {
                    *count += lines;
                    return reader.take_numbered(text, numbered, *count - lines + 1);
                }
                _ => scan_lines(piece, found),
            }
            let (lines, shared) = found;
            for (at, line) in lines.iter().enumerate() {
                if at.is_multiple_of(BATCH) {
                    let batch = lines[at..].iter().take(BATCH);
                    batch.flat_map(|line| &line.parsed).for_each(|parsed| reader.foresee(parsed));
                }
                let number = *count + 1 + at;
                let place = |error: Error| error.at_line(number);
                let is_taken = match (text, &line.parsed) {
                    (Ok(text), Some(parsed)) if splitter.open.is_none() => {
                        reader.take(text, (&line.cells, parsed), shared, number).map_err(place)?
                    }
                    _ => false,
                };
                if !is_taken
                    && splitter.read(&piece.padded[start..line.end], number, &mut row)?
                    && !splitter.is_comment(&row, self.cells)
                {
                    self.arrangements.iter().for_each(|arrangement| row.arrange(arrangement));
                    reader.read(&row).map_err(place)?;
                }
                start = line.end + 1;
            }
            *count += lines.len();
            Ok(())
        })?;
        pieces.finish(*count).and(splitter.finish())
    }
}
