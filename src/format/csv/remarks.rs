//! The lines around a table that are no part of it: titles, comments, footnotes and rules.

use super::headings::{self, Vocabulary};
use super::layout::Layout;
use super::scan::Row;
use super::values::Kind;
use crate::format::ReadOptions;

/// Whether a `row` is a comment, a footnote or a rule. A name may begin with the mark of a comment, in a
/// row of so many `cells`; but only in an export with a space after that.
pub(super) fn is_remark(row: Row, cells: usize, is_export: bool) -> bool {
    let mut filled = row.cells().filter(|cell| !cell.is_empty());
    let is_rule = |cell: &str| {
        cell.len() > 2 && cell.chars().all(|mark| "-=:+".contains(mark))
            || cell.starts_with("```")
            || cell == "\u{1a}"
    };
    if filled.clone().all(is_rule) {
        return row.width() > 0 || cells > 1;
    }
    let is_alone = filled.nth(1).is_none();
    let fits = row.len() == cells && !is_alone;
    match row.cell(0).as_bytes() {
        [b'#' | b'%'] => !fits,
        [b'#' | b'%', b' ' | b'#' | b'%', ..] | [b'/', b'/', ..] => !(fits && is_export),
        [b'#', ..] => !fits && (is_alone || !row.cell(1).starts_with('#')),
        _ => {
            is_alone
                && row
                    .cell(0)
                    .split_once(':')
                    .is_some_and(|(word, _)| Vocabulary::FOOTNOTE.has(word))
        }
    }
}

/// Whether the first of these `rows` is a line of text above the table.
pub(super) fn is_title(rows: &[Vec<&str>], options: &ReadOptions) -> bool {
    let filled = |row: &[&str]| row.iter().filter(|cell| !cell.is_empty()).count();
    let is_text = |cell: &&str| cell.is_empty() || Kind::of(cell) == Kind::Text;
    let is_given =
        |name: &String, row: &[&str]| Kind::of(name) == Kind::Text && row.contains(&name.as_str());
    let is_header = |row: &Vec<&str>| {
        headings::is_header(row) || options.columns.iter().any(|name| is_given(name, row))
    };
    let (row, below) = (&rows[0], &rows[1..]);
    let words = row.iter().find(|cell| !cell.is_empty()).copied().unwrap_or_default();
    if Kind::of(words) == Kind::Number || is_header(row) {
        return false;
    } else if below.iter().take(8).any(is_header) {
        return true;
    }
    let Some(next) = below.iter().find(|row| filled(row) > 1) else {
        let is_heading = |row: &Vec<&str>| {
            row.iter().any(|cell| Vocabulary::STATE.has(cell) || Vocabulary::PATH.has(cell))
        };
        return words.contains(' ') && !words.contains('>') && below.iter().take(3).any(is_heading);
    };
    // A header has a word that begins a row below it, and a walk has a state of another.
    let is_named = |other: &Vec<&str>| !other[0].is_empty() && row[1..].contains(&other[0]);
    if Kind::of(words) != Kind::Text
        || words.contains('>')
        || below.iter().any(|other| other[1..].contains(&row[0]) && !row[0].is_empty())
        || filled(row) > 1 && is_named(next)
    {
        return false;
    }
    // pandas repeats the name of the values over each column of a pivot.
    let is_spanning = row[0].is_empty()
        && matches!(row[..], [_, .., a, b] if a == b)
        && next.iter().all(|cell| Kind::of(cell) != Kind::Number);
    let is_above_header = next.iter().all(is_text)
        && filled(row) < next.len()
        && row.len() >= next.len()
        && !row[0].is_empty()
        && options.layout != Some(Layout::Paths);
    // `,a` heads a matrix of one column.
    (filled(row) == 1 && (!row[0].is_empty() || next.len() > 2))
        || is_spanning
        || is_above_header
        || (filled(row) + 1 < filled(next)
            && (words.ends_with(':')
                || options.layout != Some(Layout::Paths)
                    && (row.iter().all(is_text) || next.iter().all(is_text))))
}
