//! The spellings of a name that may all mean one state.

use unicode_normalization::UnicodeNormalization;

use crate::format::cells::{identity, restored};

/// A name without what programs and typists change: its letter case and accents, the marks between
/// its words, and what stands before a number: zeros, or R's `X`.
pub(super) fn loose(cell: &str) -> String {
    let name = identity(restored(cell)).to_lowercase();
    let numbered = name.strip_prefix('x').filter(|rest| rest.starts_with(char::is_numeric));
    let name = numbered.unwrap_or(&name).trim_end_matches('.');
    if name.bytes().all(|byte| byte.is_ascii_digit()) {
        return name.parse::<u64>().map_or(name.to_owned(), |number| number.to_string());
    }
    let letters = Vec::from_iter(name.nfd().filter(|mark| !('\u{300}'..='\u{36f}').contains(mark)));
    let is_gap = |mark: &char| matches!(mark, '_' | '.' | '-') || mark.is_whitespace();
    let runs = Vec::from_iter(letters.chunk_by(|a, b| is_gap(a) && is_gap(b)));
    // A mark between digits or at an end tells names apart, as in `1-2` and `A-`.
    let is_kept = |&at: &usize| match runs.get(at.wrapping_sub(1)..at + 2) {
        // A space beside another mark does not, as in `(0, 1)`.
        Some([[a], [' '], [b]]) if !a.is_alphanumeric() || !b.is_alphanumeric() => false,
        Some([[a], [mark, ..], [b]]) if is_gap(mark) => !a.is_alphabetic() && !b.is_alphabetic(),
        _ => true,
    };
    (0..runs.len()).filter(is_kept).flat_map(|at| runs[at]).collect()
}

/// A name as R's `make.names` writes it over a column.
pub(super) fn mangled(name: &str) -> String {
    let dotted = name.replace(|mark: char| !mark.is_alphanumeric() && mark != '_', ".");
    if name.starts_with(char::is_alphabetic) { dotted } else { format!("X{dotted}") }
}

/// The loose names of the columns that a row of this name may stand for.
pub(super) fn spellings(name: &str) -> [String; 2] {
    [loose(name), loose(&mangled(name))]
}
