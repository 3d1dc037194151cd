//! Columns of text in a matrix: names that do not come first, and remarks.

use rustc_hash::FxHashSet;

use super::columns::Columns;
use super::layout::Head;
use super::table::Table;
use super::values::Kind;
use crate::error::quoted;

/// If the table is a matrix in which one column repeats the headings, puts that column first, and
/// leaves out any other that holds no number and is no state.
pub(super) fn tidy(table: &mut Table, warnings: &mut Vec<String>) {
    let (width, (header, body)) = (Head::of(table).width, (&table.head()[0], &table.head()[1..]));
    if width < 4 || header.width() != width || Columns::named(header).is_some() {
        return;
    }
    let is_text = |&column: &usize| {
        body.iter().all(|row| !row.kind(column).is_numeric())
            && body.iter().any(|row| row.kind(column) == Kind::Text)
    };
    let texts: Vec<_> = (0..width).filter(is_text).collect();
    let headings: FxHashSet<_> = header.cells().filter(|cell| !cell.is_empty()).collect();
    let mut repeating =
        texts.iter().filter(|&&at| body.iter().any(|row| headings.contains(row.cell(at))));
    let (Some(&names), None) = (repeating.next(), repeating.next()) else { return };

    let is_state = |column| body.iter().any(|row| row.cell(names) == header.cell(column));
    let remarks: Vec<_> =
        texts.iter().copied().filter(|&at| at != names && !is_state(at)).collect();
    if names == 0 && remarks.is_empty() {
        return;
    }
    for heading in remarks.iter().map(|&column| quoted(header.cell(column))) {
        warnings.push(format!("the column {heading} holds no numbers, and is left out"));
    }
    let others = (0..width).filter(|column| *column != names && !remarks.contains(column));
    table.arrange([names].into_iter().chain(others).collect(), width);
}
