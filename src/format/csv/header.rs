//! Whether the first row of an edge list, of paths or of a log is a header.

use rustc_hash::FxHashSet;

use super::column::{Column, counts_from};
use super::headings::{self, Vocabulary, series};
use super::layout::Layout;
use super::observed::dates;
use super::table::Table;
use super::values::{is_fraction, is_number, is_word};
use crate::error::{Error, quoted};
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
    if is_named(columns, options) || has_index || has_ends {
        return Some(true);
    }
    let is_kept = first.iter().any(|cell| options.keep.iter().any(|kept| kept == cell));
    let is_doubt = |is_doubt: bool| (is_kept || !is_doubt).then_some(false);

    // pandas heads columns without names `0,1,2`, and no probability is 2.
    let is_observed = matches!(options.layout, Some(Layout::Paths | Layout::Log));
    let is_free = options.setup.normalizes() || options.setup.rates || is_observed;
    let has_text = columns.iter().any(|column| column.is_text);
    if counts_from(0, &first) && (has_text || first.len() > 2) {
        return if has_text || !is_free { Some(true) } else { is_doubt(true) };
    }

    // Most words of a header are nowhere in the data, and something marks one of them as a heading.
    let cells = columns.iter().flat_map(|column| column.below());
    let names = cells.flat_map(|cell| cell.split(['>', '→', ',']));
    let names = FxHashSet::from_iter(names.map(|name| name.trim_matches([' ', '-', '='])));
    let filled = Vec::from_iter(columns.iter().filter(|column| !column.first.is_empty()));
    let is_new = |column: &&&Column| !names.contains(column.first) && !column.first.contains('>');
    let new = Vec::from_iter(filled.iter().filter(is_new).copied());
    let has_chance = first.iter().any(|cell| is_fraction(cell));
    let stems = FxHashSet::from_iter(names.iter().map(|name| series(name).0));
    let is_step = |column: &&&Column| {
        let (stem, numbers) = series(column.first);
        let is_numbered = !numbers.is_empty() && !stems.contains(&stem);
        !column.is_numeric && is_numbered
            || is_year_over_states(column)
            || dates::is_name(column.first)
    };
    let is_marked = first[0].is_empty()
        || first.len() > 2 && first[first.len() - 1] == "0" && columns[0].is_text
        || new.iter().filter(is_step).count() > 1
        || new.iter().any(|column| is_heading(column));
    if has_chance || columns[0].below().is_empty() {
        Some(false)
    } else if 2 * new.len() > filled.len() && is_marked {
        Some(true)
    } else {
        let are_words = new.len() == filled.len() && new.iter().all(|column| is_word(column.first));
        is_doubt(
            are_words
                || is_observed && first.len() > 2 && counts_from(1, &first) && !new.is_empty(),
        )
    }
}

fn is_year_over_states(column: &Column) -> bool {
    column.first.len() == 4 && is_number(column.first) && column.numbers().all(|cell| cell < 1e3)
}

/// Whether the first cell of a `column` is a word over numbers or dates, or a heading that is known.
fn is_heading(column: &Column) -> bool {
    let word = column.first;
    let is_known = [Vocabulary::TIME, Vocabulary::STATE, Vocabulary::PATH]
        .iter()
        .any(|words| words.is_in(word));
    let is_known = (is_known || headings::is_subject(word)) && !word.contains(char::is_numeric);
    is_known || is_word(word) && !dates::is_date(word) && (column.is_numeric || dates::fill(column))
}

/// The refusal of a first row that may be a header or data.
pub(super) fn in_doubt(table: &Table) -> Error {
    let (first, words) = (table.columns[0].first, table.first().join(","));
    let error = Error::input(format!("{} may be a header or data", quoted(&words)));
    let error = if position(first).is_none() {
        error.offer(("columns", &*words), "it is the header, and these are the columns in order")
    } else {
        error.hint("if it is a header, remove it")
    };
    error.offer(("keep", first), "it is data").at_line(table.line())
}
