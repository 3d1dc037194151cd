//! Telling an edge list from a matrix, and names from numbers, by the first rows alone.

use rustc_hash::{FxHashMap, FxHashSet};

use super::chronology::comes_before;
use super::column::{Column, are_distinct};
use super::headings::{self, Vocabulary, bare};
use super::layout::{Layout, Matching};
use super::loose::{loose, spellings};
use super::observed;
use super::table::Table;
use super::values::{is_fraction, is_number, is_whole, is_word, number};
use crate::chain::Totals;
use crate::error::{Error, Result};

/// The layout that the user asks for, or else the only one that fits. It leaves any names of a matrix's
/// rows in the first column.
pub(super) fn choose(table: &mut Table) -> Result<Layout> {
    let options = table.options;
    if options.layout != Some(Layout::Paths) {
        // A row that is longer than the first is a fault of its own.
        let end = table.file_width.max(table.columns[0].source + 1);
        table.columns.retain(|column| column.source < end);
    }
    let has_times = options.step.is_some() || options.dates.is_some();
    let lacks_time = options.columns.iter().rev().skip(1).any(|name| name == "-");
    let layout = match options.layout {
        Some(layout) => layout,
        None if has_times || lacks_time => Layout::Log,
        None if !options.columns.is_empty() => Layout::Edges,
        None => infer(table)?,
    };
    Ok(if layout == Layout::Named { put_names_first(table) } else { layout })
}

/// The column that repeats the headings of the columns of numbers, and so names the rows of a matrix.
fn names_column(table: &Table) -> Option<usize> {
    let forms = |name| [name, bare(name)];
    let headed = table.select(|column| !column.is_text && !column.first.is_empty());
    let headings = FxHashSet::from_iter(headed.iter().flat_map(|one| forms(one.first)).map(loose));
    let is_heading =
        |cell| forms(cell).map(spellings).iter().flatten().any(|name| headings.contains(name));
    let score = |(at, column): (usize, &Column<'_>)| {
        let is_at_edge = at < 2 || at + 1 == table.columns.len();
        (column.is_text || is_at_edge && column.holds_names && !is_number(column.first))
            .then_some(())?;
        let count = table.columns[at].below().iter().filter(|cell| is_heading(cell)).count();
        let is_most = 2 * count > column.below().len();
        let is_key = are_distinct(column.below());
        let fits = if column.is_text { is_most || count > 0 && is_key } else { is_most && is_key };
        fits.then_some((column.is_text, count, at))
    };
    table.columns.iter().enumerate().filter_map(score).max().map(|best| best.2)
}

/// Moves the names of a matrix's rows to the front, and leaves out row numbers. If the rows go by
/// their order, it leaves out their names too.
fn put_names_first(table: &mut Table) -> Layout {
    let found = names_column(table);
    let last = table.columns.len() - 1;
    let is_text = |&at: &usize| at <= last && table.columns[at].is_text;
    let names = table.columns.remove(found.or([0, 1, last].into_iter().find(is_text)).unwrap_or(0));
    let is_id = |column: &Column| headings::is_subject(column.first) && column.counts_rows();
    table.columns.retain(|column| !column.is_index() && !is_id(column));
    if let Some(side) = table.columns.first().filter(|one| one.source < names.source)
        && let [label] = Vec::from_iter(side.cells.iter().filter(|cell| !cell.is_empty()))[..]
        && side.first.is_empty()
        && is_word(label)
    {
        table.side_label = Some(label);
        table.columns.remove(0);
    }

    // pandas gives the heading of the names a row of its own.
    let is_empty = |column: &Column| column.cells.get(1) == Some(&"");
    let is_heading = names.cells.get(1).is_some_and(|cell| !table.first().contains(cell));
    let header_rows = 1 + usize::from(is_heading && table.columns.iter().all(is_empty));
    let has_words = table.first().iter().any(|cell| !is_number(cell));
    let is_numbered = found.is_none() && names.counts_rows() && has_words;
    let is_ordered = is_numbered || table.options.matching == Some(Matching::Order);
    let is_named = !is_ordered || table.columns.is_empty();
    // Rows that are numbered from 0 may stand beside columns that are numbered from 1.
    let headings = table.first().into_iter().filter_map(number);
    let are_shifted = names.is_numeric && names.numbers().is_sorted() && headings.is_sorted();
    table.row_labels = (!is_named && !is_numbered && !are_shifted).then_some(names.source);
    table.columns.splice(..0, is_named.then_some(names));
    table.set_header_rows(header_rows);
    if is_named { Layout::Named } else { Layout::NamedColumns }
}

/// The layout of a table of which the user has said nothing.
fn infer(table: &Table) -> Result<Layout> {
    let first = table.first();
    let columns = &table.columns;
    let width = table.columns.len();
    if table.has_rows(1) && !first.iter().any(|cell| is_number(cell)) {
        return Err(Error::input("the file has a header and no rows"));
    }
    if let Some(ends) = headings::ends(&first) {
        let (from, to) = (&columns[ends[0].0], &columns[ends[0].1]);
        // Words such as "source" and "target" may also be the states of a matrix.
        let is_square = table.has_rows(width + 1) && has_shares(table, Layout::NamedColumns);
        // An action may be called like a heading, as `r` is.
        let is_action = |at: usize| headings::is_action(first[at], from.first);
        let has_names = names_column(table).is_some_and(|at| !is_action(at));
        let is_list = Vocabulary::WEIGHT.find(&first).is_some() || !has_names && !is_square;
        let is_literal = [from, to].map(|end| headings::plain(end.first)) == ["from", "to"];
        if to.is_text || is_literal || from.holds_names && to.holds_names && is_list {
            return Ok(Layout::Edges);
        }
    }
    if names_column(table).is_some() {
        return Ok(Layout::Named);
    }
    observed::refuse_lookalike(table)?;

    let index = usize::from(width > 2 && columns[0].is_index());
    let has_corner = first[0].is_empty() && !first[1.min(width - 1)].is_empty() && index == 0;
    let texts = table.select(|column| column.is_text).len();
    let has_text_targets = columns.get(index + 1).is_some_and(|to| to.is_text) && texts + 3 > width;
    if !has_corner && (texts > 1 && width < 5 + index || has_text_targets) {
        return Ok(Layout::Edges);
    }
    let matrix = matrix_layout(table);
    if matrix == Layout::Bare && may_have_labels(table) {
        return Err(Error::input("the first row and the first column may number the states")
            .offer(("layout", "named"), "they do")
            .offer(("layout", "bare"), "they are entries"));
    }
    let data = &columns[index..];
    let is_end = |column: &Column| {
        column.holds_names && (column.header_rows > 0 || !is_fraction(column.first))
    };
    if has_corner || !matches!(data.len(), 2 | 3) || !data[..2].iter().all(is_end) {
        return Ok(matrix);
    }
    list_or_matrix(table, data, matrix)
}

/// Which sides of a matrix have names, where those of the rows are not those of the columns.
fn matrix_layout(table: &Table) -> Layout {
    let first = table.first();
    let left = &table.columns[0];
    let count = |is_kind: fn(&str) -> bool| first[1..].iter().filter(|cell| is_kind(cell)).count();
    let has_words = count(is_word) > count(is_fraction) * first.len() / 2;
    let has_numbers = count(is_whole) + 1 == first.len() && are_distinct(&first);
    let has_texts = table.columns.iter().any(|column| column.is_text);
    let is_square = !table.sample.is_complete || table.has_rows(first.len() + 1);
    let has_row_names = left.first.is_empty() || has_texts || !is_square && left.counts_rows();
    if has_words && has_row_names
        || has_numbers && left.first.is_empty() && left.holds_names && left.is_distinct()
    {
        Layout::Named
    } else if has_words || has_numbers && is_square && !has_texts && !is_fraction(left.first) {
        Layout::NamedColumns
    } else if left.is_text {
        Layout::NamedRows
    } else {
        Layout::Bare
    }
}

/// Whether a matrix that is not symmetric has the same rising whole numbers in its first row and column.
fn may_have_labels(table: &Table) -> bool {
    let is_mirrored = |at: usize| {
        let row = table.columns.iter().map(|column| column.cells.get(at));
        row.zip(&table.columns[at].cells).all(|(one, other)| one == Some(other))
    };
    let left = &table.columns[0];
    let is_rising = left.holds_names && left.numbers().is_sorted_by(|a, b| a < b);
    table.columns.len() > 3 && is_rising && is_mirrored(0) && !is_mirrored(1)
}

/// Two or three columns of `data` may be either. Their shape may rule out one reading, or else their sums.
fn list_or_matrix(table: &Table, data: &[Column], matrix: Layout) -> Result<Layout> {
    let first = table.first();
    let setup = &table.options.setup;
    let rows = first.len() + usize::from(matrix.names_columns()) - usize::from(matrix.names_rows());
    let is_numbered = table.columns[0].counts_rows() && Vocabulary::WEIGHT.find(&first).is_none();
    let fits = table.has_rows(rows) && (matrix != Layout::Named || is_numbered);
    let is_matrix = has_shares(table, matrix);
    let is_list = data.len() == 3 && are_shares(&data[0], &data[2]);
    let has_words = first.iter().any(|cell| is_word(cell));
    let is_free = setup.normalizes() || setup.rates;
    // Row numbers, or two headings that give no direction, are those of a matrix.
    let is_undirected = has_words && comes_before(first[0], first[1]).is_none();
    let is_headed = data.len() < first.len() || first.len() == 2 && is_undirected;
    match (fits, is_list, is_matrix) {
        (false, ..) => Ok(Layout::Edges),
        (true, true, false) if !is_free => Ok(Layout::Edges),
        (true, false, true) if !is_free || has_words => Ok(matrix),
        (true, false, false) if is_headed => Ok(matrix),
        _ => Err(Error::input("these columns may be an edge list or a matrix")
            .offer(("layout", "edges"), "each row is a transition")
            .offer(("layout", matrix.name()), "each row is a state")),
    }
}

/// Whether the first rows sum to 1 or to 100 in the `layout` of a matrix.
fn has_shares(table: &Table, layout: Layout) -> bool {
    let columns = &table.columns[layout.names_rows().into()..];
    let sum = |row| columns.iter().filter_map(|column| number(column.cells[row])).sum();
    let rows = layout.names_columns().into()..table.columns[0].cells.len();
    Totals::are_shares(&Vec::from_iter(rows.map(sum)))
}

/// The sum of the first `weights` of an edge list for each value of a `key`.
pub(super) fn sums_by(key: &Column, weights: &Column) -> Vec<f64> {
    let mut sums = FxHashMap::<_, f64>::default();
    for (key, weight) in key.data().iter().zip(weights.data()) {
        *sums.entry(key).or_default() += number(weight).unwrap_or(0.0);
    }
    sums.into_values().collect()
}

/// Whether those sums are 1 or 100.
pub(super) fn are_shares(key: &Column, weights: &Column) -> bool {
    let sums = sums_by(key, weights);
    sums.iter().any(|&sum| sum > 0.0) && Totals::are_shares(&sums)
}
