//! The first rows of a table, without its titles, comments and empty columns.

use super::column::{Column, are_distinct, counts_from};
use super::header::{self, position};
use super::headings::{self, plain};
use super::remarks::{Filter, is_title, uncommented};
use super::sample::Sample;
use super::scan::Row;
use super::values::{is_fraction, is_number, is_word};
use crate::advice::Flags;
use crate::chain::listed;
use crate::error::{Error, Result, quoted};
use crate::format::ReadOptions;
use crate::format::cells::identity;

pub(super) struct Table<'a> {
    /// Never empty.
    pub columns: Vec<Column<'a>>,
    /// The cells of the last line of text above the table.
    pub title: Vec<&'a str>,
    /// Whether the first row is a header; none if it may be one or data.
    pub has_header: Option<bool>,
    /// The cells of the first row in the file, but for empty ones that head nothing.
    pub file_width: usize,
    /// The names that `--ignore` has taken for headings.
    pub ignored: Vec<&'a String>,
    /// Where the file has names of rows that go by their order instead, and should not contradict it.
    pub row_labels: Option<usize>,
    /// What stands to the left of the names of a matrix's rows, such as "From".
    pub side_label: Option<&'a str>,
    pub filter: Filter<'a>,
    pub sample: &'a Sample,
    pub options: &'a ReadOptions,
    pub rows: Vec<Row<'a>>,
}

/// A column that is read as a reward. The name is the user's spelling of its heading.
#[derive(Clone, Copy)]
pub(super) struct RewardColumn<'a> {
    pub name: &'a str,
    pub column: &'a Column<'a>,
}

impl<'a> Table<'a> {
    pub fn new(sample: &'a Sample, options: &'a ReadOptions) -> Result<Self> {
        let mut filter = Filter::new(sample);
        let mut rows = Vec::from_iter(sample.rows.iter().filter(|&row| filter.is_data(row)));
        let mut cells = Vec::from_iter(rows.iter().map(|row| Vec::from_iter(row.cells())));
        let titles = (0..cells.len()).take_while(|&at| is_title(&cells[at..], options)).count();
        let title = cells.drain(..titles).next_back().unwrap_or_default();
        rows.drain(..titles);
        let no_rows = || Error::input("the file has no rows");
        let first = *rows.first().ok_or_else(no_rows)?;

        // The header may be a comment, and may come again where files were joined.
        let above = sample.rows.iter().take_while(|row| row.line < first.line).last();
        let comment = above.filter(|_| titles == 0).unwrap_or(first);
        let header = uncommented(comment, &cells, sample.delimiter);
        let is_marked = header.is_some();
        if let Some(header) = header {
            let replaced = usize::from(comment.line == first.line);
            cells.splice(..replaced, [header]);
            rows.splice(..replaced, [comment]);
        }
        if headings::is_header(&cells[0]) && (first.width() > 2 || cells[0][0] == "from") {
            filter.header = Some(rows[0]);
            let kept = rows.into_iter().zip(cells).enumerate();
            let kept = kept.filter(|(at, (row, _))| *at == 0 || filter.is_data(*row));
            (rows, cells) = kept.map(|(_, row)| row).unzip();
        }
        if lacks_corner(&cells, sample.delimiter) {
            cells[0].insert(0, "");
        }

        let width = |row: &Vec<&str>| row.iter().rposition(|cell| !cell.is_empty());
        let width = cells.iter().filter_map(width).max().ok_or_else(no_rows)? + 1;
        let columns = columns_of(&cells, width);
        let file_width = width.min(cells[0].len());
        let has_header = if is_marked { Some(true) } else { header::is_there(&columns, options) };
        let ignored = Vec::new();
        let mut table = Self {
            columns,
            title,
            has_header,
            file_width,
            ignored,
            row_labels: None,
            side_label: None,
            filter,
            sample,
            options,
            rows,
        };
        table.set_header_rows((has_header == Some(true)).into());
        table.ignore().map(|()| table)
    }

    pub fn set_header_rows(&mut self, count: usize) {
        for column in &mut self.columns {
            column.header_rows = count;
            column.heading = if count > 0 { column.first } else { "" };
        }
    }

    /// Leaves out the columns whose headings the user ignores.
    fn ignore(&mut self) -> Result<()> {
        let is_kept =
            |name: &&String| self.options.keep.iter().any(|kept| identity(kept) == identity(name));
        if let Some(name) = self.options.ignore.iter().find(is_kept) {
            let cause = format!("leaves out {}, which is also to be kept", quoted(name));
            return Err(Error::input(cause).of_option("ignore"));
        }
        let first = self.first();
        // The first row of an edge list may begin with a word, too.
        let is_edge = first.len() <= 3 && is_number(first[first.len() - 1]);
        let heads_numbers = self.columns.iter().any(|one| is_word(one.first) && one.is_numeric);
        let heads_matrix = heads_numbers && !is_edge && !first.iter().any(|cell| is_fraction(cell));
        if self.has_header == Some(true) || first[0].is_empty() || heads_matrix {
            for name in self.options.ignore.iter().filter(|name| !name.is_empty()) {
                if let Some(source) = self.headed(name).map(|column| column.source) {
                    self.columns.retain(|column| column.source != source);
                    self.ignored.push(name);
                }
            }
        }
        if self.columns.is_empty() {
            return Err(Error::input("leaves no column").of_option("ignore"));
        }
        Ok(())
    }

    /// The first row of data.
    pub fn start(&self) -> Result<Row<'a>> {
        let start = self.rows.get(self.columns[0].header_rows).copied();
        start.ok_or_else(|| Error::input("the file has a header and no rows").at_line(self.line()))
    }

    /// The line of the first row.
    pub fn line(&self) -> usize {
        self.rows[0].line
    }

    pub fn first(&self) -> Vec<&'a str> {
        self.columns.iter().map(|column| column.first).collect()
    }

    /// Whether it is known to have exactly so many rows, the first included.
    pub fn has_rows(&self, count: usize) -> bool {
        self.sample.is_complete && self.rows.len() == count
    }

    pub fn select(&self, is_wanted: impl Fn(&Column) -> bool) -> Vec<&Column<'a>> {
        self.columns.iter().filter(|column| is_wanted(column)).collect()
    }

    /// Refuses a `row` with more cells than the first, since one of them was split.
    #[inline(always)]
    pub fn require_width(&self, row: Row) -> Result<()> {
        let width = self.file_width;
        if row.len() > width && row.width() > width {
            let cause = format!("this row has {} cells, and the first has {width}", row.width());
            return Err(Error::input(cause).hint(match self.sample.delimiter {
                b',' => "put quotes around a cell that holds a comma",
                b'\t' => "clear the cells beside the table",
                _ => "put quotes around a cell that holds the delimiter",
            }));
        }
        Ok(())
    }

    /// The column with this heading, or else with one that differs only in letter case and marks.
    pub fn headed(&self, name: &str) -> Option<&Column<'a>> {
        let letters = Some(plain(name)).filter(|letters| !letters.is_empty());
        let near = || self.columns.iter().find(|column| Some(plain(column.first)) == letters);
        self.columns.iter().find(|column| column.first == name).or_else(near)
    }

    /// The columns that these `names` head, each name once.
    pub fn rewards<'t>(&'t self, names: impl Iterator<Item = &'t str>) -> Vec<RewardColumn<'t>> {
        let mut rewards = Vec::<RewardColumn>::new();
        for name in names {
            let is_new = rewards.iter().all(|known| known.name != name);
            let column = self.headed(name).filter(|_| is_new);
            rewards.extend(column.map(|column| RewardColumn { name, column }));
        }
        rewards
    }

    /// The columns that the user gives, by heading or by position; none for each `-`.
    pub fn given(&self) -> Result<Vec<Option<&Column<'a>>>> {
        let names = &self.options.columns;
        let by_heading = header::is_named(&self.columns, self.options);
        let find = |name: &String| {
            let at = || self.columns.iter().find(|column| Some(column.source) == position(name));
            let column = self.headed(name).filter(|_| by_heading).or_else(at);
            let cause = || format!("{} matches no column; {}", quoted(name), self.choices());
            column.ok_or_else(|| Error::input(cause()).of_option("columns"))
        };
        let columns = names.iter().map(|name| (name != "-").then(|| find(name)).transpose());
        let columns = columns.collect::<Result<Vec<_>>>()?;
        if !are_distinct(columns.iter().flatten().map(|column| column.source)) {
            return Err(Error::input("takes different columns").of_option("columns"));
        }
        Ok(columns)
    }

    /// The refusal of a first row that may be a header or data.
    pub fn header_in_doubt(&self) -> Error {
        let first = self.columns[0].first;
        let words = self.first().join(",");
        let error = Error::input(format!("{} may be a header or data", quoted(&words)));
        let error = if position(first).is_none() {
            error
                .offer(("columns", &*words), "it is the header, and these are the columns in order")
        } else {
            error.hint("if it is a header, remove it")
        };
        error.offer(("keep", first), "it is data").at_line(self.line())
    }

    /// As in `the columns are "from", "to"`.
    pub fn choices(&self) -> String {
        format!("the columns are {}", listed(self.first()))
    }

    /// The flag that picks these `columns`: by their headings, if it can hold those.
    pub fn picking<'c>(&self, columns: &[impl Into<Option<&'c Column<'c>>> + Copy]) -> Flags {
        let word = |column: &Column| {
            let has_marks = column.heading.contains(|mark: char| mark == ',' || mark.is_control());
            let is_found = self.headed(column.heading).is_some_and(|found| found == column);
            let is_usable = is_word(column.heading) && is_found && !has_marks;
            if is_usable { column.heading.to_owned() } else { (column.source + 1).to_string() }
        };
        let words = columns.iter().map(|&column| column.into().map_or("-".to_owned(), word));
        ("columns", &*Vec::from_iter(words).join(",")).into()
    }
}

/// The first `width` columns of these `rows`, less the empty ones. In a bare matrix, though, an empty
/// column after the first number holds zeros.
fn columns_of<'a>(rows: &[Vec<&'a str>], width: usize) -> Vec<Column<'a>> {
    let cells = |at| rows.iter().map(|row| row.get(at).copied().unwrap_or("")).collect();
    let is_empty = |column: &Column| column.cells.iter().all(|cell| cell.is_empty());
    let is_bare = !rows[0].iter().any(|cell| is_word(cell));
    let columns = (0..width).map(|at| Column::new(at, cells(at))).skip_while(is_empty);
    columns.filter(|column| is_bare || !is_empty(column)).collect()
}

/// Whether the header begins over the second column, as R's `write.table` has it. Between commas, a
/// further cell is more often a number that was split.
fn lacks_corner(rows: &[Vec<&str>], delimiter: u8) -> bool {
    let header = &rows[0];
    let body = &rows[1..];
    let is_longer = |row: &Vec<&str>| row.len() == header.len() + 1 && row.last() != Some(&"");
    let names = Vec::from_iter(body.iter().map(|row| row[0]));
    let are_labels = delimiter != b',' && are_distinct(&names) && is_word(header[0]);
    let are_states = names.iter().any(|name| header.contains(name));
    let can_be_header = are_distinct(header) && !header.iter().any(|cell| is_fraction(cell));
    let is_short = !body.is_empty() && body.iter().all(is_longer) && !header[0].is_empty();
    is_short && can_be_header && (counts_from(1, &names) || are_labels || are_states)
}
