//! Keeping a spreadsheet from running a name as a formula.

use std::borrow::Cow;

/// Whether `name`, less any apostrophes and space before it, begins as a formula does.
fn is_live(name: &str) -> bool {
    let name = name.trim_start_matches(|first: char| first == '\'' || first.is_whitespace());
    name.starts_with(['=', '+', '-', '@'])
}

/// `name` for a cell of a CSV file: behind an apostrophe if it could be taken for a formula.
pub(crate) fn defused(name: &str) -> Cow<'_, str> {
    let is_negative_integer = name.starts_with('-') && name.parse::<i64>().is_ok();
    if is_live(name) && !is_negative_integer { format!("'{name}").into() } else { name.into() }
}

/// The inverse of [`defused`].
pub(super) fn restored(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|name| is_live(name)).unwrap_or(cell)
}
