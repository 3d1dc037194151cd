//! The rows of a table of observations, which may differ in length.

use std::io::{Cursor, Read};

use csv::{ReaderBuilder, StringRecord};

use crate::chain::listed;
use crate::error::{Error, Result, quoted};
use crate::format::cells::io_error;
use crate::format::csv::row::Row;
use crate::format::lines::not_utf8;
use crate::format::source::Source;

pub(super) struct Records {
    reader: csv::Reader<Box<dyn Read>>,
    pub row: Row,
    /// Whether the first lines have the sign `>`.
    pub has_arrows: bool,
}

impl Records {
    /// The delimiter is the one that most of the first lines have; without any, a space unless there are arrows.
    pub fn open(source: &Source) -> Result<Self> {
        let (mut input, mut head) = (source.open()?, Vec::new());
        input.by_ref().take(1 << 16).read_to_end(&mut head)?;
        let lines_with = |delimiter: u8| {
            let unquoted = |line: &[u8]| {
                line.split(|&byte| byte == b'"').step_by(2).any(|part| part.contains(&delimiter))
            };
            head.split(|byte| b"\r\n".contains(byte))
                .filter(|line| !line.starts_with(b"#") && unquoted(line))
                .count()
        };
        let has_arrows = lines_with(b'>') > 0 || head.windows(3).any(|part| part == b" > ");
        let found = b"|,;\t"
            .iter()
            .copied()
            .max_by_key(|&delimiter| lines_with(delimiter))
            .filter(|&delimiter| lines_with(delimiter) > 0);
        let delimiter = found.unwrap_or(if has_arrows { b',' } else { b' ' });
        let reader = ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(1 << 16)
            .from_reader(Box::new(Cursor::new(head).chain(input)) as Box<dyn Read>);
        Ok(Self {
            reader,
            row: Row { line: 0, record: StringRecord::new(), margin: 0 },
            has_arrows,
        })
    }

    /// Goes on to the next row that is neither blank nor a comment, and says whether there is one.
    #[inline]
    pub fn next(&mut self) -> Result<bool> {
        loop {
            let is_read =
                self.reader.read_record(&mut self.row.record).map_err(|error| {
                    match error.kind() {
                        csv::ErrorKind::Utf8 { pos, .. } => {
                            not_utf8().at_line(pos.as_ref().map_or(1, |at| at.line() as usize))
                        }
                        _ => io_error(error).into(),
                    }
                })?;
            self.row.line = self.row.record.position().map_or(0, |at| at.line() as usize);
            let is_plain =
                self.row.record.as_slice().starts_with(|first: char| first.is_ascii_alphanumeric());
            if !is_read
                || is_plain
                || !(self.row.is_blank() || self.row.record.as_slice().starts_with("# "))
            {
                return Ok(is_read);
            }
        }
    }
}

/// The column of the `header` with this `name`, or else at this position from 1.
pub(super) fn column(header: &Row, name: &str) -> Option<usize> {
    let by_heading = header
        .cells()
        .position(|cell| cell == name)
        .or_else(|| header.cells().position(|cell| cell.eq_ignore_ascii_case(name)));
    let by_position =
        name.parse::<usize>().ok().filter(|at| (1..=header.len()).contains(at)).map(|at| at - 1);
    by_position.or(by_heading)
}

pub(super) fn no_column(header: &Row, name: &str) -> Error {
    Error::input(format!(
        "names no column {}; the first row has {}",
        quoted(name),
        listed(header.cells())
    ))
    .of_option("columns")
    .at_line(header.line)
}
