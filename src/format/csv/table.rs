//! The first rows of a table, without its titles, comments and empty columns.

use std::hash::Hash;

use rustc_hash::FxHashSet;

use super::headings::{self, Vocabulary};
use super::remarks::{is_remark, is_title};
use super::scan::Row;
use super::stream::Sample;
use super::values::{Kind, rough};
use crate::advice::Flags;
use crate::chain::listed;
use crate::error::{Error, Result, quoted};
use crate::format::ReadOptions;

pub(super) struct Table<'a> {
    /// The cells of the first rows, all filled up to one width.
    pub rows: Vec<Vec<&'a str>>,
    /// The first byte and the line of each.
    places: Vec<(usize, usize)>,
    /// For each column, its position in the file.
    pub sources: Vec<usize>,
    /// The cells of the lines of text above them.
    pub titles: Vec<Vec<&'a str>>,
    /// The rows that are no data. It is the first of them that names the columns.
    pub header_rows: usize,
    pub delimiter: u8,
    /// Whether there are no other rows.
    pub is_complete: bool,
    /// Whether the header is that of an export, in which every name is meant as it is written.
    pub is_export: bool,
    /// The cells of a row in the file, by which a comment is told from one.
    cells: usize,
    /// The cells of the first row in the file, but for empty ones that head nothing.
    pub file_width: usize,
    /// The names that `--ignore` has taken for headings.
    pub ignored: Vec<String>,
    /// The first line, if a later one like it can only be the header again.
    repeated: Option<Row<'a>>,
}

impl<'a> Table<'a> {
    /// Fails unless there is a row.
    pub fn new(sample: &'a Sample, options: &ReadOptions) -> Result<Self> {
        let all = Vec::from_iter(sample.rows.iter());
        let last = all.iter().rev().find(|row| !is_remark(**row, 0, false) && row.width() > 1);
        let is_export = all.first().is_some_and(|first| {
            ["probability", "rate"].iter().any(|&weight| first.cells().eq(["from", "to", weight]))
        });
        let mut table = Self {
            rows: Vec::new(),
            places: Vec::new(),
            sources: Vec::new(),
            titles: Vec::new(),
            header_rows: 0,
            delimiter: sample.delimiter,
            is_complete: sample.is_complete,
            is_export,
            cells: last.or(all.last()).map_or(0, |row| row.len()),
            file_width: 0,
            ignored: Vec::new(),
            repeated: None,
        };
        let mut data = Vec::from_iter(all.iter().copied().filter(|&row| table.is_data(row)));
        table.rows = data.iter().map(|row| row.cells().collect()).collect();
        let titles = (0..data.len()).take_while(|&at| is_title(&table.rows[at..], options)).count();
        table.titles = table.rows.drain(..titles).collect();
        data.drain(..titles);
        let first = *data.first().ok_or_else(|| Error::input("the file has no rows"))?;

        let above = all.iter().rev().find(|row| row.line < first.line).filter(|_| titles == 0);
        if let Some((&comment, header)) =
            above.and_then(|row| Some((row, table.uncommented(*row)?)))
        {
            data.insert(0, comment);
            table.rows.insert(0, header);
            table.header_rows = 1;
        } else if let Some(header) = table.unmarked_first() {
            table.rows[0] = header;
            table.header_rows = 1;
        }
        let is_apart = |row: &Vec<&str>| {
            *row == table.rows[0]
                || !row.iter().any(|cell| !cell.is_empty() && table.rows[0].contains(cell))
        };
        if first.width() > 1
            && first.cells().any(|cell| Kind::of(cell) == Kind::Text)
            && table.rows.iter().all(is_apart)
        {
            table.repeated = Some(first).filter(|_| headings::is_header(&table.rows[0]));
        }
        table.places = data.iter().map(|row| (row.start, row.line)).collect();
        for at in (1..data.len())
            .rev()
            .filter(|&at| table.repeated.is_some_and(|first| first.cells().eq(data[at].cells())))
        {
            table.rows.remove(at);
            table.places.remove(at);
        }
        table.add_corner();
        table.fill_up();
        Ok(table)
    }

    /// Whether a row is no comment, no rule and no repeat of the header.
    #[inline(always)]
    pub fn is_data(&self, row: Row) -> bool {
        let (text, len) = row.padded(0);
        let is_header = |first: Row| {
            first.padded(0).1 == len
                && first.padded(0).0[0] == text[0]
                && first.cells().eq(row.cells())
        };
        let is_plain = len > 0 && text[0].is_ascii_alphanumeric() && row.width() > 1;
        (is_plain
            || !is_remark(row, if self.delimiter == b' ' { 0 } else { self.cells }, self.is_export))
            && !self.repeated.is_some_and(is_header)
    }

    /// The cells of a `comment` without its mark, if it heads the columns below, as NumPy writes.
    fn uncommented(&self, comment: Row<'a>) -> Option<Vec<&'a str>> {
        let header = self.unmarked(comment.cells().collect())?;
        let are_all = |row: &[&str], kind| {
            row.iter().all(|cell| [kind, Kind::Empty].contains(&Kind::of(cell)))
        };
        let is_prose = header.iter().filter(|cell| cell.contains(' ')).count() * 2 > header.len();
        let are_names = self.delimiter != b' '
            && !is_prose
            && (are_all(&header, Kind::Text) || are_all(&header, Kind::Integer));
        let (first, is_list) = (&self.rows[0], headings::ends(&header).is_some());
        let has_own = headings::ends(first).is_some()
            || first[0].is_empty()
            || (!is_list && are_all(first, Kind::Text));
        (header.len() == first.len() && (is_list || are_names) && !has_own).then_some(header)
    }

    /// The same for a first row such as `#from,to,p`.
    fn unmarked_first(&self) -> Option<Vec<&'a str>> {
        let is_alone = !self.rows[1..].iter().flatten().any(|cell| cell.starts_with('#'));
        let has_words = self.rows[0].iter().all(|cell| Kind::of(cell) == Kind::Text);
        self.unmarked(self.rows[0].clone())
            .filter(|header| is_alone && has_words && !header[0].is_empty())
    }

    fn unmarked(&self, mut cells: Vec<&'a str>) -> Option<Vec<&'a str>> {
        cells[0] = cells[0].strip_prefix(['#', '%', '/'])?.trim_start_matches(['#', '%', '/', ' ']);
        cells.retain(|cell| self.delimiter != b' ' || !cell.is_empty());
        Some(cells)
    }

    /// Gives the names of the rows a heading, if the header begins over the next column, as R's
    /// `write.table` has it. Between commas, a further cell is more often a number that was split.
    fn add_corner(&mut self) {
        let (header, body) = (&self.rows[0], &self.rows[1..]);
        let is_short = !body.is_empty()
            && body.iter().all(|row| {
                row.len() == header.len() + 1 && !row[header.len()].is_empty() || row.len() == 1
            });
        let names = || body.iter().map(|row| row[0]);
        let is_numbered = (1..).zip(names()).all(|(number, name)| name.parse() == Ok(number));
        let is_labelled =
            self.delimiter != b',' && are_distinct(names()) && Kind::of(header[0]) == Kind::Text;
        let is_header =
            are_distinct(header.iter()) && header.iter().all(|cell| Kind::of(cell).is_name());
        if is_short
            && is_header
            && (is_numbered || is_labelled || names().any(|name| header.contains(&name)))
        {
            self.rows[0].insert(0, "");
        }
    }

    /// Gives all rows one width, and leaves out empty columns that cannot be the zeros of a bare matrix.
    fn fill_up(&mut self) {
        let filled = |row: &Vec<&str>| {
            row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
        };
        let width = self.rows.iter().map(filled).max().unwrap_or(0);
        self.file_width = width.min(self.rows[0].len());
        self.rows.iter_mut().for_each(|row| row.resize(width, ""));
        self.sources = Vec::from_iter(0..width);
        let has_text = self.first().iter().any(|cell| Kind::of(cell) == Kind::Text);
        let is_empty = |&at: &usize| self.rows.iter().all(|row| row[at].is_empty());
        let margin = (0..width).take_while(is_empty).count();
        self.drop_columns(&Vec::from_iter(
            (0..if has_text { width } else { margin }).filter(is_empty),
        ));
    }

    /// From now on leaves out these `columns`, which are in increasing order.
    pub fn drop_columns(&mut self, columns: &[usize]) {
        for &column in columns.iter().rev() {
            self.rows.iter_mut().for_each(|row| _ = row.remove(column));
            self.sources.remove(column);
        }
    }

    pub fn move_to_front(&mut self, column: usize) {
        self.rows.iter_mut().for_each(|row| row[..=column].rotate_right(1));
        self.sources[..=column].rotate_right(1);
    }

    /// Leaves out the columns whose headings the user ignores, unless the first row is data.
    pub fn ignore(&mut self, options: &ReadOptions) -> Result<()> {
        let has_words = self.first().iter().all(|cell| Kind::of(cell) != Kind::Number);
        let is_list = |at: usize| {
            self.is_text(at)
                && (0..self.width()).any(|other| {
                    self.is_text(other) && self.column(other).any(|cell| cell == self.first()[at])
                })
        };
        let mut columns = Vec::new();
        for name in options.ignore.iter().filter(|name| has_words && !name.is_empty()) {
            if let Some(at) = self.headed(name).filter(|&at| !is_list(at)) {
                columns.push((at, name.clone()));
            }
        }
        columns.sort_unstable();
        let mut dropped = Vec::from_iter(columns.iter().map(|column| column.0));
        dropped.dedup();
        self.ignored = columns.into_iter().map(|column| column.1).collect();
        if dropped.len() == self.width() {
            return Err(Error::input("leaves no column").of_option("ignore"));
        }
        self.drop_columns(&dropped);
        Ok(())
    }

    /// The first byte and the line of the data.
    pub fn start(&self) -> Result<(usize, usize)> {
        let start = self.places.get(self.header_rows).copied();
        start.ok_or_else(|| Error::input("the file has a header and no rows").at_line(self.line()))
    }

    /// The line of the first row.
    pub fn line(&self) -> usize {
        self.places[0].1
    }

    pub fn first(&self) -> &[&'a str] {
        &self.rows[0]
    }

    pub fn width(&self) -> usize {
        self.sources.len()
    }

    /// Whether it is known to have exactly so many rows, the first included.
    pub fn has_rows(&self, count: usize) -> bool {
        self.is_complete && self.rows.len() == count
    }

    /// The cells of a column below the first row and any other headings.
    pub fn column(&self, column: usize) -> impl Iterator<Item = &'a str> + Clone {
        self.rows[self.header_rows.max(1)..].iter().map(move |row| row[column])
    }

    pub fn numbers(&self, column: usize) -> impl Iterator<Item = f64> {
        self.column(column).map(rough)
    }

    /// Whether most of a column is text, below the first row if there are more.
    pub fn is_text(&self, column: usize) -> bool {
        let rows = &self.rows[usize::from(self.rows.len() > 1)..];
        let kinds =
            rows.iter().map(|row| Kind::of(row[column])).filter(|kind| *kind != Kind::Empty);
        kinds.map(|kind| if kind == Kind::Text { 1 } else { -1 }).sum::<i32>() > 0
    }

    pub fn holds_names(&self, column: usize) -> bool {
        self.column(column).all(|cell| Kind::of(cell) != Kind::Number)
    }

    /// Whether a column only numbers the rows, as R and pandas do unless told not to.
    pub fn is_index(&self, column: usize) -> bool {
        let heading = self.first()[column];
        (Vocabulary::INDEX.has(heading) || headings::plain(heading).is_empty())
            && self.column(column).all(|cell| Kind::of(cell) == Kind::Integer)
            && are_distinct(self.column(column))
    }

    /// Whether a column counts the rows, from 0 or from 1.
    pub fn counts_rows(&self, column: usize) -> bool {
        (0..2).any(|first: usize| {
            (first..).zip(self.column(column)).all(|(number, cell)| {
                rough(cell) == number as f64 && Kind::of(cell) == Kind::Integer
            })
        })
    }

    /// The column with this heading, or else with one that differs only in letter case and marks.
    pub fn headed(&self, name: &str) -> Option<usize> {
        let plain = headings::plain(name);
        let near = || {
            self.first()
                .iter()
                .position(|heading| !plain.is_empty() && headings::plain(heading) == plain)
        };
        self.first().iter().position(|heading| *heading == name).or_else(near)
    }

    /// The columns that the user `names`, by heading or by position from 1. A heading shows that there is a header.
    pub fn given(&mut self, names: &[impl AsRef<str>]) -> Result<Vec<usize>> {
        let position = |name: &str| name.parse::<usize>().ok()?.checked_sub(1);
        let by_heading = names.iter().any(|name| position(name.as_ref()).is_none());
        self.header_rows = self.header_rows.max(by_heading.into());
        let column = |name: &str| {
            let at = || self.sources.iter().position(|&source| Some(source) == position(name));
            self.headed(name).filter(|_| by_heading).or_else(at).ok_or_else(|| {
                Error::input(format!("{} matches no column; {}", quoted(name), self.choices()))
                    .of_option("columns")
            })
        };
        let columns = names.iter().map(|name| column(name.as_ref())).collect::<Result<Vec<_>>>()?;
        if !are_distinct(columns.iter()) {
            return Err(Error::input("takes different columns").of_option("columns"));
        }
        Ok(columns)
    }

    /// As in `the columns are "from", "to"`.
    pub fn choices(&self) -> String {
        format!("the columns are {}", listed(self.first()))
    }

    /// The heading of a column in quotes, or else its position.
    pub fn name(&self, column: usize) -> String {
        match self.first()[column] {
            heading if self.header_rows > 0 && !heading.is_empty() => quoted(heading),
            _ => (self.sources[column] + 1).to_string(),
        }
    }

    /// The flag that picks these `columns`: by their headings, if it can hold those.
    pub fn picking(&self, columns: impl IntoIterator<Item = impl Into<Option<usize>>>) -> Flags {
        let word = |column: Option<usize>| match column.map(|at| (at, self.first()[at])) {
            None => "-".to_owned(),
            Some((at, heading))
                if self.header_rows > 0
                    && !heading.is_empty()
                    && self.headed(heading) == Some(at)
                    && !heading.contains(|mark: char| mark == ',' || mark.is_control())
                    && heading.parse::<std::num::NonZeroUsize>().is_err() =>
            {
                heading.to_owned()
            }
            Some((at, _)) => (self.sources[at] + 1).to_string(),
        };
        Flags::with(
            "columns",
            &Vec::from_iter(columns.into_iter().map(Into::into).map(word)).join(","),
        )
    }
}

pub(super) fn are_distinct<T: Hash + Eq>(mut items: impl Iterator<Item = T>) -> bool {
    let mut seen = FxHashSet::default();
    items.all(|item| seen.insert(item))
}
