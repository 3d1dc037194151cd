//! Writing the cells of a CSV file, so that a spreadsheet runs no name as a formula.

use std::borrow::Cow;
use std::io;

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

/// The error of the stream behind a CSV writer, so that a closed pipe is still known as one.
pub(crate) fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
