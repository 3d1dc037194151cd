//! Names that may not be the states that they seem: near misses, missing values and totals.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::headings::Vocabulary;
use super::states::States;
use super::table::Table;
use crate::advice::Flags;
use crate::error::{Error, Result, quoted};
use crate::format::ReadOptions;
use crate::format::cells::{identity, restored};

/// A name without what programs and typists change: its letter case and accents, the marks between
/// its words, and zeros or R's `X` before a number.
pub(super) fn loose(cell: &str) -> String {
    let mut name = identity(restored(cell)).to_lowercase();
    if !name.is_ascii() {
        name = name.nfd().filter(|mark| !('\u{300}'..='\u{36f}').contains(mark)).collect();
    }
    if let Ok(number) = name.strip_prefix('x').unwrap_or(&name).parse::<u64>()
        && !name.contains('+')
    {
        return number.to_string();
    }
    // A mark between digits or at an end tells names apart, as in `1-2` and `A-`.
    let is_gap = |mark: char| matches!(mark, '_' | '.' | '-') || mark.is_whitespace();
    let (mut loose, mut rest) = (String::with_capacity(name.len()), &*name);
    while let Some(start) = rest.find(is_gap) {
        let after = rest[start..].trim_start_matches(is_gap);
        let sides = [rest[..start].chars().next_back(), after.chars().next()];
        let is_between_words = sides.iter().all(|side| side.is_some_and(char::is_alphanumeric))
            && sides.iter().flatten().any(|side| side.is_alphabetic());
        loose += &rest[..if is_between_words { start } else { rest.len() - after.len() }];
        rest = after;
    }
    loose + rest
}

/// A name as R's `make.names` writes it over a column.
pub(super) fn mangled(name: &str) -> String {
    let dotted = name.replace(|mark: char| !mark.is_alphanumeric() && mark != '_', ".");
    if name.starts_with(char::is_alphabetic) { dotted } else { format!("X{dotted}") }
}

/// The loose names of the columns that a row of this name may stand for. R puts a point after a
/// word of its own, such as `break`.
pub(super) fn spellings(name: &str) -> [String; 3] {
    [loose(name), loose(&mangled(name)), loose(name) + "."]
}

/// What is known of the states of a table, once it is read.
pub(super) struct Evidence<'a> {
    pub has_row: &'a [bool],
    /// Whether the sums of the rows are checked. A name that has a row is then a whole state.
    pub is_checked: bool,
}

/// Refuses two names that may be one state.
pub(super) fn require_apart(
    states: &States,
    evidence: &Evidence,
    options: &ReadOptions,
) -> Result<()> {
    if states.are_small_numbers() || options.matching.is_some() {
        return Ok(());
    }
    let names = &states.names;
    let is_suspect = |state: usize| !evidence.is_checked || !evidence.has_row[state];
    // Two spellings have the same digits but for zeros in front, which spares most names of a large file the rest.
    let digits = |name: &String| {
        let digits = name.bytes().filter(u8::is_ascii_digit);
        digits.fold(0_u64, |sum, digit| sum.wrapping_mul(10).wrapping_add((digit - b'0').into()))
    };
    let digits = Vec::from_iter(names.iter().map(digits));
    let mut counts: FxHashMap<u64, usize> = (0..names.len())
        .filter(|&state| is_suspect(state))
        .map(|state| (digits[state], 0))
        .collect();
    for digits in &digits {
        counts.entry(*digits).and_modify(|count| *count += 1);
    }
    let shared =
        Vec::from_iter((0..names.len()).filter(|&state| counts.get(&digits[state]) > Some(&1)));
    let keys: Vec<_> =
        shared.par_iter().with_min_len(1 << 12).map(|&state| loose(&names[state])).collect();
    let mut suspects = FxHashMap::default();
    suspects.extend(keys.iter().zip(&shared).filter(|(_, state)| is_suspect(**state)));
    for (key, &state) in keys.iter().zip(&shared) {
        // Melted by R, the targets are spelled as its columns were.
        let is_odd = names[state].contains(|mark: char| !mark.is_alphanumeric())
            || !names[state].starts_with(char::is_alphabetic);
        let by_r = || {
            states
                .find(&mangled(&names[state]))
                .map(|other| other as usize)
                .filter(|&other| evidence.has_row.get(other) == Some(&false))
        };
        let near = suspects.get(key).map(|other| **other).filter(|&other| other != state);
        let Some(other) =
            near.or_else(|| is_odd.then(by_r).flatten().filter(|&other| other != state))
        else {
            continue;
        };
        let mut error = Error::input(format!(
            "{} and {} may be one state or two",
            quoted(&names[state]),
            quoted(&names[other])
        ));
        if near.is_some() {
            error = error.offer(
                Flags::with("match", "loose"),
                "letter case, accents and spacing do not count",
            );
        }
        return Err(
            error.offer(Flags::with("match", "exact"), "each spelling is a state of its own")
        );
    }
    Ok(())
}

/// Refuses a name that is more likely a missing value, a total, a path or a comment than a state.
/// `is_left` tells whether a state leads to another.
pub(super) fn require_states(
    states: &States,
    evidence: &Evidence,
    is_left: impl Fn(usize) -> bool,
    options: &ReadOptions,
) -> Result<()> {
    for (state, name) in states.names.iter().enumerate().take_while(|_| !states.are_small_numbers())
    {
        let is_comment = |rest: &str| rest.starts_with(' ') || states.find(rest).is_some();
        let other = match name.as_str() {
            "NA" | "<NA>" | "N/A" | "n/a" | "NULL" => "a missing value",
            _ if name.strip_prefix(['#', '%']).is_some_and(is_comment) => "the start of a comment",
            _ if evidence.is_checked => continue,
            "None" | "null" | "-" | "." | "?" if !is_left(state) => "a missing value",
            _ if name.contains('>') && name.contains(" > ") => {
                "a whole path, as in the layout paths"
            }
            _ if state > 0
                && name.len() < 16
                && !name.ends_with(char::is_numeric)
                && name.starts_with(char::is_alphabetic)
                && Vocabulary::TOTAL.has(name) =>
            {
                "a total"
            }
            _ => continue,
        };
        if !options.keeps(name) {
            return Err(in_doubt(name, other));
        }
    }
    Ok(())
}

/// The refusal of a `name` that may be a state or some `other` thing.
pub(super) fn in_doubt(name: &str, other: &str) -> Error {
    Error::input(format!("{} may be a state or {other}", quoted(name)))
        .offer(Flags::with("ignore", name), "leave it out")
        .offer(Flags::with("keep", name), "it is a state")
}

/// Fails if a name that is to be left out is no heading and no state.
pub(super) fn require_met(states: &States, table: &Table, options: &ReadOptions) -> Result<()> {
    match options
        .ignore
        .iter()
        .find(|name| !table.ignored.contains(name) && states.find(name).is_none())
    {
        Some(name) => Err(Error::input(format!(
            "{} matches no row or column; {}",
            quoted(name),
            table.choices()
        ))
        .of_option("ignore")),
        None => Ok(()),
    }
}
