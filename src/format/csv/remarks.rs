//! The lines around a table that are no part of it: titles, comments, footnotes and rules.

use super::headings::{self, Vocabulary};
use super::layout::Layout;
use super::sample::Sample;
use super::scan::Row;
use super::values::{is_fraction, is_number, is_word};
use crate::format::ReadOptions;

/// Tells rows of data from comments, footnotes, rules and repeats of the header.
#[derive(Default)]
pub(super) struct Filter<'a> {
    /// The cells of a row of data. A line with as many is one, though a name begins with `#`.
    cells: usize,
    /// Whether the header is that of an export, in which every name is meant as it is written.
    pub is_export: bool,
    pub header: Option<Row<'a>>,
}

impl Filter<'_> {
    pub fn new(sample: &Sample) -> Self {
        let rows = || sample.rows.iter();
        let data = rows().filter(|&row| Self::default().is_data(row));
        let cells = data.map(Row::len).max().or_else(|| rows().map(Row::len).max());
        let cells = cells.filter(|_| sample.delimiter != b' ').unwrap_or(0);
        let first = Vec::from_iter(rows().take(1).flat_map(Row::cells));
        let is_export = matches!(first[..], ["from", "to", "probability" | "rate"]);
        Self { cells, is_export, header: None }
    }

    #[inline(always)]
    pub fn is_data(&self, row: Row) -> bool {
        let (text, len) = row.padded(0);
        let is_name = len > 0 && text[0].is_ascii_alphanumeric() && text[len - 1] != b':';
        let is_plain = is_name && row.width() >= self.cells.max(2);
        let is_repeat =
            |first: Row| first.padded(0).0[0] == text[0] && first.cells().eq(row.cells());
        (is_plain || !self.is_remark(row)) && !self.header.is_some_and(is_repeat)
    }

    fn is_remark(&self, row: Row) -> bool {
        let mut filled = row.cells().filter(|cell| !cell.is_empty());
        let is_long = filled.clone().any(|cell| cell.len() > 2);
        let is_line = |cell: &str| is_long && cell.chars().all(|mark| "-=:+".contains(mark));
        if filled.clone().all(|cell| is_line(cell) || cell.starts_with("```") || cell == "\u{1a}") {
            // A single column has `""` for a missing value.
            return row.width() > 0 || self.cells > 1;
        }
        let is_alone = filled.nth(1).is_none();
        let fits = row.len() == self.cells && !is_alone;
        let is_prose = || row.cell(0).split(' ').count() > 2 || row.cell(0).ends_with(':');
        let label = || row.cell(0).split_once(':').map(|(label, _)| label);
        match row.cell(0).as_bytes() {
            [b'#' | b'%', b' ' | b'#' | b'%', ..] | [b'/', b'/', ..] => !(fits && self.is_export),
            [b'#' | b'%'] => !fits,
            [b'#', ..] => !fits && !row.cell(1).starts_with('#'),
            _ if is_alone && self.cells > 1 && is_footer(row.cell(0)) => true,
            _ => {
                (is_alone || !fits && is_prose())
                    && label().is_some_and(|label| Vocabulary::FOOTNOTE.has(label))
            }
        }
    }
}

/// Whether a `line` is a footnote with a sign, or a database's count such as `(2 rows affected)`.
fn is_footer(line: &str) -> bool {
    let mut words = line.trim_start_matches(['(', '[']).split([' ', ')']);
    let is_count =
        words.next().is_some_and(is_number) && matches!(words.next(), Some("row" | "rows"));
    is_count || line.starts_with(['*', '†']) && line.contains(' ')
}

/// The cells of a `comment` without its mark, if it is the header of these `rows`, as NumPy writes it.
/// The comment is the first of them if it has their shape.
pub(super) fn uncommented<'a>(
    comment: Row<'a>,
    rows: &[Vec<&str>],
    delimiter: u8,
) -> Option<Vec<&'a str>> {
    let mut header = Vec::from_iter(comment.cells());
    let rows = &rows[usize::from(rows[0] == header)..];
    header[0] = header[0].strip_prefix(['#', '%', '/'])?.trim_start_matches(['#', '%', '/', ' ']);
    header.retain(|cell| delimiter != b' ' || !cell.is_empty());
    let first = rows.first().filter(|first| first.len() == header.len())?;

    let is_list = headings::ends(&header).is_some();
    let are_names = header.iter().all(|cell| !cell.contains(' ') && !is_fraction(cell));
    let are_alike = header.iter().all(|cell| is_word(cell) == is_word(header[0]));
    let has_own = headings::ends(first).is_some() || first[0].is_empty();
    let is_over_numbers = delimiter != b' ' && first.iter().any(|cell| is_number(cell));
    let has_tags = rows.iter().flatten().any(|cell| cell.starts_with('#'));
    (!has_own && !has_tags && (is_list || are_names && are_alike && is_over_numbers))
        .then_some(header)
}

/// Whether the first of these `rows` is a line of text above the table.
pub(super) fn is_title(rows: &[Vec<&str>], options: &ReadOptions) -> bool {
    let filled = |row: &[&str]| row.iter().filter(|cell| !cell.is_empty()).count();
    let is_given = |cell: &&str| is_word(cell) && options.columns.iter().any(|name| name == cell);
    let is_header = |row: &Vec<&str>| headings::is_header(row) || row.iter().any(is_given);
    let row = &rows[0];
    let below = &rows[1..];
    let words = row.iter().find(|cell| !cell.is_empty()).copied().unwrap_or_default();
    if options.is_frame || is_fraction(words) || is_header(row) {
        return false;
    } else if below.iter().take(8).any(is_header) {
        return true;
    } else if !is_word(words) || words.contains('>') {
        return false;
    }
    let Some(next) = below.iter().find(|row| filled(row) > 1) else {
        let is_heading = |cell: &&str| Vocabulary::STATE.has(cell) || Vocabulary::PATH.has(cell);
        return words.contains(' ') && below.iter().take(3).flatten().any(is_heading);
    };
    // A header has a word that begins the row below it, and a walk has a state of another.
    let is_state = !row[0].is_empty() && below.iter().any(|other| other[1..].contains(&row[0]));
    let is_heading = |cell: &&str| !cell.is_empty() && row[1..].contains(cell);
    if is_state || is_heading(&next[0]) || row.starts_with(&["", ""]) && is_heading(&next[1]) {
        return false;
    }
    let has_numbers = |row: &[&str]| row.iter().any(|cell| is_number(cell));
    let is_short = filled(row) + 1 < filled(next) && !(has_numbers(row) && has_numbers(next));
    let is_over_header = filled(row) < filled(next) && !has_numbers(next) && !row[0].is_empty();
    // pandas repeats the name of the values over each column of a pivot.
    let is_spanning = matches!(row[..], ["", .., one, other] if one == other && !one.is_empty());
    let is_narrow = (is_short || is_over_header) && options.layout != Some(Layout::Paths);
    // `,a` heads a matrix of one column.
    let is_single = filled(row) == 1 && (!row[0].is_empty() || next.len() > 2);
    is_single || is_narrow || is_spanning || words.ends_with(':')
}
