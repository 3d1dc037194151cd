//! Whether the first row of an edge list, of paths or of a log is a header.

use rustc_hash::FxHashSet;

use super::column::{Column, counts_from};
use super::dates;
use super::headings::{self, Vocabulary, series};
use super::layout::Layout;
use super::values::{is_fraction, is_word};

use crate::format::ReadOptions;

/// The position that a word of `--columns` gives, counted from 0.
pub(super) fn position(word: &str) -> Option<usize> {
    word.parse::<usize>().ok()?.checked_sub(1)
}

/// Whether the user names any of the `columns` by its heading.
pub(super) fn is_named(columns: &[Column], options: &ReadOptions) -> bool {
    let last = columns[columns.len() - 1].source;
    options.columns.iter().any(|word| word != "-" && position(word).is_none_or(|at| at > last))
}

/// Whether the `columns` begin with a header; none if their first row may be one or data.
pub(super) fn is_there(columns: &[Column], options: &ReadOptions) -> Option<bool> {
    let first = Vec::from_iter(columns.iter().map(|column| column.first));
    let has_index = columns.len() > 1 && columns[0].is_index();
    let has_ends = headings::ends(&first).is_some_and(|ends| {
        let (from, to) = (&columns[ends[0].0], &columns[ends[0].1]);
        first.len() > 2 || from.first == "from" || !from.below().contains(&to.first)
    });
    // A month such as `12/2022` is also a fraction.
    let is_month = |column: &&Column| column.holds_names && dates::is_month(column.first);
    let has_months = columns.iter().filter(is_month).count() > 1
        && (columns[0].is_text || first.iter().any(|cell| is_word(cell)));
    if options.is_frame || is_named(columns, options) || has_index || has_ends || has_months {
        return Some(true);
    } else if first.iter().any(|cell| is_fraction(cell)) {
        return Some(false);
    } else if columns[0].below().is_empty() {
        return Some(first[0].eq_ignore_ascii_case("id") || Vocabulary::PATH.has(first[0]));
    }

    // Most words of a header are nowhere in the data, and something marks it as one.
    let cells = columns.iter().flat_map(|column| column.below());
    let names = cells.flat_map(|cell| cell.split(['>', '→', '⇒', '»', ',']));
    let names = FxHashSet::from_iter(names.map(|name| name.trim_matches([' ', '-', '='])));
    let is_new = |cell: &str| !names.contains(cell) && !cell.contains(['>', '→', '⇒', '»', '[']);
    let filled = Vec::from_iter(columns.iter().filter(|column| !column.first.is_empty()));
    let new = Vec::from_iter(filled.iter().copied().filter(|column| is_new(column.first)));
    let stems = FxHashSet::from_iter(names.iter().map(|name| series(name).0));
    let steps = new.iter().filter(|column| is_step(column, &stems)).count();
    let is_marked = first[0].is_empty() || steps > 1 || new.iter().any(|column| is_heading(column));

    // pandas heads values that have no name with 0, and columns with `0,1,2`. No probability is 2.
    let is_unnamed = |end: &str| end.is_empty() || is_word(end) && is_new(end);
    let is_series = matches!(first[..], [from, to, "0"] if is_unnamed(from) && is_unnamed(to));
    let has_text = columns.iter().any(|column| column.is_text);
    let is_numbered = counts_from(0, &first) && (has_text || first.len() > 2);
    let is_observed = matches!(options.layout, Some(Layout::Paths | Layout::Log));
    let are_chances = !is_observed && !options.setup.normalizes() && !options.setup.rates;
    if is_marked && 2 * new.len() > filled.len()
        || is_observed && first[0].eq_ignore_ascii_case("id") && is_new(first[0])
        || is_series
        || is_numbered && (has_text || are_chances)
    {
        return Some(true);
    }
    let are_words = new.len() == filled.len() && new.iter().all(|column| is_word(column.first));
    let are_steps = is_observed && first.len() > 2 && counts_from(1, &first) && !new.is_empty();
    let is_kept = options.keep.iter().any(|kept| first.contains(&kept.as_str()));
    (is_kept || !(are_words || is_numbered || are_steps)).then_some(false)
}

/// Whether the first cell of a `column` is a date, a month, a year, or numbered unlike any state with these `stems`.
fn is_step(column: &Column, stems: &FxHashSet<String>) -> bool {
    let (stem, numbers) = series(column.first);
    let is_year = matches!(numbers[..], [1900..2100]) && column.numbers().all(|cell| cell < 1e3);
    let is_numbered = !numbers.is_empty() && !stems.contains(&stem) && !column.is_numeric;
    let is_date = dates::is_date(column.first) && !column.holds_dates() && !column.is_numeric;
    is_year || is_numbered || is_date || dates::is_name(column.first)
}

/// Whether the first cell of a `column` is a word over numbers or dates, or a heading that is known.
fn is_heading(column: &Column) -> bool {
    let word = column.first;
    let is_known = [Vocabulary::TIME, Vocabulary::STATE, Vocabulary::PATH]
        .iter()
        .any(|words| words.is_in(word));
    let is_known = (is_known || headings::is_subject(word)) && !word.contains(char::is_numeric);
    is_known
        || is_word(word) && !dates::is_date(word) && (column.is_numeric || column.holds_dates())
}
