//! Numbering the states of a CSV file by their names.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::headings::is_total;
use crate::advice::Advice;
use crate::chain::{Names, Triplets};
use crate::error::{Error, Result, quoted};
use crate::format::cells::{MISSING, identity, restored};
use crate::number::leading_digits;

/// What a name costs beside its text, which is held twice.
const NAME_BYTES: usize = 120;

const LEAVE_OUT: Advice = Advice::option("to leave out its rows, name it in {}", "ignore");

/// Names that are whole numbers below this are found without hashing.
pub(super) const SMALL: u32 = 1 << 22;

/// A name in a form that is found without following a pointer.
#[derive(Clone, Copy, Default)]
pub(super) enum Key {
    Small(u32),
    /// Up to 11 bytes, and their number.
    Short([u32; 3]),
    #[default]
    Long,
}

impl Key {
    /// The key of the first `len` bytes of `text`, which has at least 16.
    #[inline(always)]
    pub fn of((text, len): (&[u8], usize)) -> Self {
        let Some(&bytes) = text.first_chunk().filter(|_| len < 12) else { return Self::Long };
        let bits = u128::from_le_bytes(bytes);
        let (number, digits) = leading_digits((bits as u64).to_le_bytes());
        let is_whole = digits == len || (digits + 2 == len && bytes[digits..len] == *b".0");
        if is_whole && number < SMALL && (digits == 1 || (digits > 1 && bytes[0] != b'0')) {
            return Self::Small(number);
        }
        let bits = (bits & ((1 << (8 * len)) - 1)) | (len as u128) << 88;
        Self::Short([bits as u32, (bits >> 32) as u32, (bits >> 64) as u32])
    }

    fn of_name(name: &str) -> Self {
        let bits =
            name.bytes().take(16).rev().fold(0_u128, |bits, byte| bits << 8 | u128::from(byte));
        Self::of((&bits.to_le_bytes(), name.len()))
    }
}

#[derive(Default)]
pub(super) struct States {
    /// One more than the state of each small number, or 0.
    small: Vec<u32>,
    short: FxHashMap<[u32; 3], u32>,
    long: FxHashMap<Box<str>, u32>,
    pub names: Vec<String>,
}

impl States {
    pub fn find(&self, cell: &str) -> Option<u32> {
        let name = key(cell);
        self.get(Key::of_name(&name), || &name)
    }

    /// The state with this `key` of a `name`, if no respelling is needed to find it.
    #[inline(always)]
    pub fn get<'a>(&self, key: Key, name: impl FnOnce() -> &'a str) -> Option<u32> {
        match key {
            Key::Small(number) => self.small.get(number as usize)?.checked_sub(1),
            Key::Short(key) => self.short.get(&key).copied(),
            Key::Long => self.long.get(name()).copied(),
        }
    }

    /// Brings the state of a small number into the cache.
    #[inline(always)]
    pub fn foresee(&self, key: Key) {
        if let Key::Small(number) = key {
            std::hint::black_box(self.small.get(number as usize).copied());
        }
    }

    fn has_only_small(&self) -> bool {
        self.short.is_empty() && self.long.is_empty()
    }

    /// The state that `cell` names, which is added if it is new.
    pub fn state(&mut self, cell: &str, triplets: &mut Triplets) -> Result<u32> {
        let name = key(cell);
        let key = Key::of_name(&name);
        if let Some(state) = self.get(key, || &name) {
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
        let state = self.add(key, restored(cell), triplets)?;
        self.long.extend(matches!(key, Key::Long).then(|| (name.into(), state)));
        Ok(state)
    }

    /// The same, for a cell that is this small `number`.
    #[inline(always)]
    pub fn numbered(&mut self, number: u32, triplets: &mut Triplets) -> Result<u32> {
        match self.get(Key::Small(number), || "") {
            Some(state) => Ok(state),
            None => self.add(Key::Small(number), itoa::Buffer::new().format(number), triplets),
        }
    }

    /// A long name is left to the caller to enter.
    fn add(&mut self, key: Key, name: &str, triplets: &mut Triplets) -> Result<u32> {
        triplets.charge(NAME_BYTES + 2 * name.len())?;
        let state = Triplets::check_count(self.names.len() as u64 + 1)? as u32 - 1;
        triplets.mention(state);
        match key {
            Key::Small(number) => {
                self.small.resize(self.small.len().max(number as usize + 1), 0);
                self.small[number as usize] = state + 1;
            }
            Key::Short(key) => _ = self.short.insert(key, state),
            Key::Long => {}
        }
        self.names.push(name.to_owned());
        Ok(state)
    }

    /// Hands over the names, and gives the new number of each state. Names that are all whole numbers go in the
    /// order of those, and others as they came.
    pub fn finish(self, has_row: &[bool], are_checked: bool, triplets: &mut Triplets) -> Vec<u32> {
        let integer = |name: &String| {
            let name = identity(name);
            name.parse::<i64>().ok().filter(|&number| itoa::Buffer::new().format(number) == name)
        };
        let order = if self.has_only_small() {
            Some(Vec::from_iter(
                (0..)
                    .zip(&self.small)
                    .filter_map(|(value, state)| Some((value, state.checked_sub(1)?))),
            ))
        } else {
            self.names.iter().zip(0..).map(|(name, state)| Some((integer(name)?, state))).collect()
        };
        let (mut numbers, mut names) = (Vec::from_iter(0..self.names.len() as u32), self.names);
        triplets.rowless =
            numbers.iter().copied().filter(|&state| !has_row[state as usize]).collect();
        if let Some(mut order) = order {
            order.sort_unstable();
            for (number, (name, (value, state))) in (0..).zip(names.iter_mut().zip(order)) {
                numbers[state as usize] = number;
                itoa::Buffer::new().format(value).clone_into(name);
            }
            triplets.renumber(&numbers);
        } else {
            triplets.warnings.extend(misspelling(&names, has_row, are_checked));
        }
        triplets.names = Names::Listed(names);
        numbers
    }

    /// A warning about a name that is more likely a gap, a path, a comment or totals than a state. Totals
    /// would fail the sums, if those `are_checked`.
    pub fn doubt(&self, are_checked: bool) -> Option<String> {
        self.names.iter().take_while(|_| !self.has_only_small()).find_map(|name| {
            let is_comment = |rest: &str| rest.starts_with(' ') || self.find(rest).is_some();
            let other = match name.as_str() {
                "NA" | "<NA>" | "N/A" | "NULL" => "marks a missing value",
                _ if name.as_bytes().contains(&b'>') && name.contains(" > ") => {
                    "is a whole path, as under the layout paths"
                }
                _ if name.strip_prefix('#').is_some_and(is_comment) => "begins a comment",
                _ if !are_checked
                    && name.starts_with(char::is_alphabetic)
                    && !name.ends_with(char::is_numeric)
                    && is_total(name) =>
                {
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
    // Two spellings have the same first number, which spares most names of a large file the rest.
    let number = |name: &String| {
        let seen = name.bytes().filter(|byte| (b' '..=b'~').contains(byte));
        let digits = seen.skip_while(|byte| !byte.is_ascii_digit()).take_while(u8::is_ascii_digit);
        digits.fold(0_u32, |sum, digit| sum.wrapping_mul(10).wrapping_add((digit - b'0').into()))
    };
    let numbers: Vec<_> = names.iter().map(number).collect();
    let mut counts: FxHashMap<_, usize> =
        (0..names.len()).filter(|&at| is_suspect(at)).map(|at| (numbers[at], 0)).collect();
    numbers
        .iter()
        .for_each(|number| counts.get_mut(number).into_iter().for_each(|count| *count += 1));
    let shared = Vec::from_iter((0..names.len()).filter(|&at| counts.get(&numbers[at]) > Some(&1)));
    let suspects = || shared.iter().filter(|&&at| is_suspect(at)).map(|&at| &names[at]);
    let outlines: FxHashMap<_, _> = suspects().map(|name| (outline(name), name)).collect();
    let by_r: FxHashMap<_, _> =
        suspects().filter(|name| name.contains(['.', 'X'])).map(|name| (&**name, name)).collect();
    let (name, other) = shared.iter().map(|&at| &names[at]).find_map(|other| {
        let by_r = (!by_r.is_empty()).then(|| by_r.get(&*mangled(other))).flatten();
        let mut near = outlines.get(&outline(other)).into_iter().chain(by_r);
        Some((*near.find(|name| **name != other)?, other))
    })?;
    let (name, other) = (quoted(name), quoted(other));
    Some(format!("{name} and {other} are read as two states; if they are one, spell them alike"))
}
