//! Numbering the states of a CSV file by their names.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::headings::is_total;
use crate::advice::Advice;
use crate::chain::Triplets;
use crate::error::{Error, Result, quoted};
use crate::format::cells::{MISSING, identity, restored};

/// What a name costs beside its text, which is held twice.
const NAME_BYTES: usize = 120;

const LEAVE_OUT: Advice = Advice::option("to leave out its rows, name it in {}", "ignore");

#[derive(Default)]
pub(super) struct States {
    /// The states whose keys are [`packed`], which are found without following a pointer.
    short: FxHashMap<[u32; 3], u32>,
    long: FxHashMap<Box<str>, u32>,
    pub names: Vec<String>,
}

impl States {
    #[inline]
    pub fn find(&self, cell: &str) -> Option<u32> {
        let key = key(cell);
        packed(&key).map_or_else(|| self.long.get(&*key), |key| self.short.get(&key)).copied()
    }

    /// The state that `cell` names, which is added if it is new.
    #[inline]
    pub fn state(&mut self, cell: &str, triplets: &mut Triplets) -> Result<u32> {
        // Most cells are spelled as their keys are.
        let plain = packed(cell).filter(|_| !cell.starts_with('\''));
        match plain.and_then(|key| self.short.get(&key)) {
            Some(&state) => Ok(state),
            None => self.find_or_add(cell, triplets),
        }
    }

    fn find_or_add(&mut self, cell: &str, triplets: &mut Triplets) -> Result<u32> {
        if let Some(state) = self.find(cell) {
            return Ok(state);
        }
        if cell.is_empty() {
            return Err(Error::input("the name of a state is missing")
                .advise(&[Advice::option("leave out such rows with {} \"\"", "ignore")]));
        }
        if MISSING.contains(&cell) {
            return Err(Error::input(format!(
                "the name of a state is missing: the cell says {cell}"
            ))
            .advise(&[LEAVE_OUT]));
        }
        triplets.charge(NAME_BYTES + 2 * cell.len())?;
        let state = Triplets::check_count(self.names.len() as u64 + 1)? as u32 - 1;
        triplets.mention(state);
        let key = key(cell);
        match packed(&key) {
            Some(key) => self.short.insert(key, state),
            None => self.long.insert(key.into(), state),
        };
        self.names.push(restored(cell).to_owned());
        Ok(state)
    }

    /// A warning about a name that is more likely a gap, a path, a comment or totals than a state. Totals
    /// would fail the sums, if those `are_checked`.
    pub fn doubt(&self, are_checked: bool) -> Option<String> {
        self.names.iter().find_map(|name| {
            let is_comment = |rest: &str| rest.starts_with(' ') || self.find(rest).is_some();
            let other = match name.as_str() {
                "NA" | "<NA>" | "N/A" | "NULL" => "marks a missing value",
                _ if name.contains(" > ") => "is a whole path",
                _ if name.strip_prefix('#').is_some_and(is_comment) => "begins a comment",
                _ if !are_checked && name.starts_with(char::is_alphabetic) && is_total(name) => {
                    "stands for totals"
                }
                _ => return None,
            };
            Some(format!(
                "{} is read as one state, which is wrong if it {other}; {LEAVE_OUT}",
                quoted(name)
            ))
        })
    }
}

/// The length and the bytes of a `key`, if they fit.
#[inline]
fn packed(key: &str) -> Option<[u32; 3]> {
    let pack = || key.bytes().fold(key.len() as u128, |bits, byte| bits << 8 | u128::from(byte));
    (key.len() < 12).then(pack).map(|bits| [0, 32, 64].map(|shift| (bits >> shift) as u32))
}

#[inline]
fn key(cell: &str) -> Cow<'_, str> {
    identity(restored(cell))
}

/// A name without what programs and typists change: its letter case, the marks between its words,
/// and zeros or R's `X` before a number.
pub(super) fn loose(cell: &str) -> String {
    let name = key(cell).to_lowercase();
    match name.strip_prefix('x').unwrap_or(&name).parse::<u64>() {
        Ok(number) => number.to_string(),
        Err(_) => name.replace(|mark: char| mark == '.' || mark.is_whitespace(), "_"),
    }
}

/// A name as R's `make.names` writes it over a column.
pub(super) fn mangled(name: &str) -> String {
    let dotted = name.replace(|mark: char| !mark.is_alphanumeric() && mark != '_', ".");
    if name.starts_with(char::is_alphabetic) { dotted } else { format!("X{dotted}") }
}

/// The loose names of the columns that a row of this name may stand for. R puts a point after a
/// word of its own, such as `break`.
pub(super) fn spellings(name: &str) -> [String; 3] {
    [loose(name), loose(&mangled(name)), loose(name) + "_"]
}

/// A loose name without marks that cannot be seen, and with `?` for each accented letter, whether
/// that is one character or a letter and an accent.
fn outline(name: &str) -> String {
    let mut outline = String::new();
    for letter in loose(name).trim_end_matches('_').chars() {
        match letter {
            '\u{300}'..='\u{36f}' => outline.pop().into_iter().for_each(|_| outline.push('?')),
            '\u{e0}'..='\u{24f}' | '\u{1e00}'..='\u{1eff}' => outline.push('?'),
            '\0'..='\u{1f}' | '\u{200b}'..='\u{200f}' | '\u{feff}' => {}
            _ => outline.push(letter),
        }
    }
    outline
}

/// A warning about a state that may be two because its name is spelled in two ways. If the sums
/// `are_checked`, they show that unless one of the two has no row.
pub(super) fn misspelling(names: &[String], has_row: &[bool], are_checked: bool) -> Option<String> {
    let is_suspect = |at: usize| !are_checked || has_row.get(at) != Some(&true);
    let suspects = || names.iter().enumerate().filter(|name| is_suspect(name.0)).map(|name| name.1);
    let outlines: FxHashMap<_, _> = suspects().map(|name| (outline(name), name)).collect();
    let by_r: FxHashMap<_, _> =
        suspects().filter(|name| name.contains(['.', 'X'])).map(|name| (&**name, name)).collect();
    let (name, other) = names.iter().take_while(|_| !outlines.is_empty()).find_map(|other| {
        let by_r = (!by_r.is_empty()).then(|| by_r.get(&*mangled(other))).flatten();
        let mut near = outlines.get(&outline(other)).into_iter().chain(by_r);
        Some((*near.find(|name| **name != other)?, other))
    })?;
    let (name, other) = (quoted(name), quoted(other));
    Some(format!("{name} and {other} are read as two states; if they are one, spell them alike"))
}
