//! Names that may not be the states that they seem: near misses, missing values and totals.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;

use super::headings::Vocabulary;
use super::states::States;
use super::table::Table;
use crate::error::{Error, Result, quoted};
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

/// Refuses two names that may be one state. If the sums of the rows `are_checked`, a name that has a
/// row is a whole state.
pub(super) fn require_apart(states: &States, has_row: &[bool], are_checked: bool) -> Result<()> {
    if states.are_small_numbers() || states.options.matching.is_some() {
        return Ok(());
    }
    // Two spellings share this hash of their ASCII letters and digits, which spares most names the rest.
    let trace = |name: &str| {
        let name = if name.is_ascii() { Cow::from(name) } else { loose(name).into() };
        let letters =
            name.bytes().filter(|byte| byte.is_ascii_alphanumeric() && !b"xX".contains(byte));
        let letters = letters.skip_while(|&byte| byte == b'0');
        letters.fold(0_u64, |hash, letter| hash.wrapping_mul(131) ^ u64::from(letter | 0x20))
    };
    let is_suspect = |state: usize| !are_checked || !has_row[state];
    let mut order = Vec::from_iter(states.names.iter().map(|name| trace(name)).zip(0_usize..));
    let suspects =
        FxHashSet::from_iter(order.iter().filter(|one| !has_row[one.1]).map(|one| one.0));
    order.retain(|one| !are_checked || suspects.contains(&one.0));
    order.sort_unstable();
    for group in order.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1) {
        let mut seen = FxHashMap::default();
        for &(_, state) in group {
            let name = &states.names[state];
            let near = seen.insert(loose(name), state);
            let near = near.filter(|&other| is_suspect(state) || is_suspect(other));
            // Melted by R, the targets are spelled as its columns were.
            let by_r = states.find(&mangled(name)).map(|other| other as usize);
            let by_r = by_r.filter(|&other| other != state && has_row.get(other) == Some(&false));
            let Some(other) = near.or(by_r) else { continue };
            let [name, other] = [name, &states.names[other]].map(|name| quoted(name));
            let mut error = Error::input(format!("{name} and {other} may be one state or two"));
            if near.is_some() {
                error = error.offer(("match", "loose"), "case, accents and spacing do not count");
            }
            return Err(error.offer(("match", "exact"), "each spelling is a state of its own"));
        }
    }
    Ok(())
}

/// Refuses a name that is more likely a missing value, a total, a path or a comment than a state. No
/// sums vouch for a state that `is_unchecked`, and it is an ending unless it `is_left`.
pub(super) fn require_states(
    states: &States,
    is_unchecked: bool,
    is_left: impl Fn(usize) -> bool,
) -> Result<()> {
    let is_comment = |rest: &str| rest.starts_with(' ') || states.find(rest).is_some();
    let may_be_total = |name: &str| name.len() < 16 && !name.contains(char::is_numeric);
    let names = if states.are_small_numbers() { &[] } else { &states.names[..] };
    for (state, name) in names.iter().enumerate() {
        let other = match name.as_str() {
            "NA" | "<NA>" | "N/A" | "n/a" | "NULL" | "\\N" | "(blank)" => "a missing value",
            _ if name.strip_prefix(['#', '%']).is_some_and(is_comment) => "the start of a comment",
            _ if !is_unchecked => continue,
            "None" | "null" | "-" | "." | "?" if !is_left(state) => "a missing value",
            _ if name.contains('>') && name.contains(" > ") => "a path, as in the layout paths",
            _ if state > 0 && may_be_total(name) && Vocabulary::TOTAL.has(name) => "a total",
            _ => continue,
        };
        if !states.options.keeps(name) {
            return Err(in_doubt(name, other));
        }
    }
    Ok(())
}

/// The refusal of a `name` that may be a state or some `other` thing.
pub(super) fn in_doubt(name: &str, other: &str) -> Error {
    let error = Error::input(format!("{} may be a state or {other}", quoted(name)));
    error.offer(("ignore", name), "leave it out").offer(("keep", name), "it is a state")
}

/// Fails if a name that is to be left out is no heading and no state.
pub(super) fn require_met(states: &States, table: &Table) -> Result<()> {
    let is_unmet = |name: &&String| !table.ignored.contains(name) && states.find(name).is_none();
    let Some(name) = table.options.ignore.iter().find(is_unmet) else { return Ok(()) };
    let cause = format!("{} matches no row or column; {}", quoted(name), table.choices());
    Err(Error::input(cause).of_option("ignore"))
}
