//! Names in the cells of a CSV file: what reading and writing must agree on.

use std::borrow::Cow;
use std::io;

use unicode_normalization::UnicodeNormalization;

use crate::number::Exact;

/// What programs write for a missing value, and so no state may be called.
pub(super) const MISSING: &[&str] = &["NaN", "nan", "#N/A", "#DIV/0!", "#VALUE!", "#REF!"];

/// What makes two names the same: they are equal once they are normalized and trimmed, and have lost
/// any marks that cannot be seen.
#[inline]
pub(super) fn identity(name: &str) -> Cow<'_, str> {
    let is_unseen =
        |mark: &char| matches!(mark, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    if name.is_ascii() {
        return numeral(name);
    }
    let normal = String::from_iter(name.chars().filter(|mark| !is_unseen(mark)).nfkc());
    numeral(normal.trim()).into_owned().into()
}

/// A `name` as it is written, but for a whole number that was saved as `1.0`.
#[inline]
pub(super) fn numeral(name: &str) -> Cow<'_, str> {
    let name = name.trim_matches('\0');
    let is_respelled = name.bytes().skip(1).any(|byte| matches!(byte, b'.' | b'+'));
    let number = is_respelled.then(|| Exact::from_bytes(name.as_bytes()).ok()).flatten();
    match number.filter(|number| number.abs().to_count().is_some() && !name.ends_with('%')) {
        Some(whole) => whole.to_string().into(),
        None => name.into(),
    }
}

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
