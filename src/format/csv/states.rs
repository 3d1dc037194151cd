//! Numbering the states of a table by their names.

use std::borrow::Cow;

use compact_str::CompactString;
use rustc_hash::FxHashMap;

use super::layout::Matching;
use super::loose::loose;
use crate::chain::{Names, Triplets};
use crate::format::ReadOptions;
use crate::format::cells::{MISSING, defused, identity, numeral, restored};
use crate::number::leading_digits;

/// Names that are whole numbers below this are found without hashing.
const SMALL: u32 = 1 << 22;

/// In place of a state, for a name that is left out, and for one that is missing.
pub(super) const IGNORED: u32 = u32::MAX - 2;
pub(super) const ABSENT: u32 = u32::MAX - 1;
const UNKNOWN: u32 = u32::MAX;

/// A name in a form that is found without following a pointer.
#[derive(Clone, Copy)]
pub(super) enum Key {
    Small(u32),
    /// Up to 11 bytes, and their number.
    Short(u64, u32),
    Long,
}

impl Key {
    /// The key of the first `len` bytes of `text`, which has at least 16.
    #[inline(always)]
    pub fn of((text, len): (&[u8], usize)) -> Self {
        let Some(&bytes) = text.first_chunk().filter(|_| len < 12) else { return Self::Long };
        let bits = u128::from_le_bytes(bytes);
        if bytes[0].is_ascii_digit() {
            let (number, digits) = leading_digits((bits as u64).to_le_bytes());
            let is_whole = digits == len || (digits + 2 == len && bytes[digits..len] == *b".0");
            if is_whole && number < SMALL && (bytes[0] != b'0' || digits == 1) {
                return Self::Small(number);
            }
        }
        let bits = (bits & ((1 << (8 * len)) - 1)) | (len as u128) << 88;
        Self::Short(bits as u64, (bits >> 64) as u32)
    }

    fn of_name(name: &str) -> Self {
        let bits = name.bytes().take(16).rfold(0, |bits, byte| bits << 8 | u128::from(byte));
        Self::of((&bits.to_le_bytes(), name.len()))
    }
}

/// A short key without padding, so that it takes 16 bytes with its state.
#[inline(always)]
fn packed(low: u64, high: u32) -> [u32; 3] {
    [low as u32, (low >> 32) as u32, high]
}

/// The state of each spelling that has been met, and of the standard spelling of each.
#[derive(Default)]
struct Index {
    small: Vec<u32>,
    short: FxHashMap<[u32; 3], u32>,
    long: FxHashMap<CompactString, u32>,
}

impl Index {
    #[inline(always)]
    fn get<'c>(&self, key: Key, name: impl FnOnce() -> &'c str) -> Option<u32> {
        match key {
            Key::Small(number) => self.small.get(number as usize).filter(|&&id| id != UNKNOWN),
            Key::Short(low, high) => self.short.get(&packed(low, high)),
            Key::Long => self.long.get(name()),
        }
        .copied()
    }

    fn insert(&mut self, key: Key, name: &str, state: u32) {
        match key {
            Key::Small(number) => {
                self.small.resize(self.small.len().max(number as usize + 1), UNKNOWN);
                self.small[number as usize] = state;
            }
            Key::Short(low, high) => _ = self.short.insert(packed(low, high), state),
            Key::Long => _ = self.long.insert(name.into(), state),
        }
    }
}

pub(super) struct States<'a> {
    index: Index,
    pub names: Vec<CompactString>,
    /// Further words for a missing state.
    gaps: &'static [&'static str],
    /// Whether names are told apart even if they are equal after Unicode normalization.
    pub is_verbatim: bool,
    pub options: &'a ReadOptions,
}

impl<'a> States<'a> {
    pub fn new(options: &'a ReadOptions, gaps: &'static [&'static str]) -> Self {
        Self { index: Index::default(), names: Vec::new(), gaps, is_verbatim: false, options }
    }

    /// These `states` alone, as if their names were read anew in this order; and the new number of each.
    pub fn read_anew(&self, states: impl Iterator<Item = u32>) -> (Self, Vec<u32>) {
        let mut new = Self::new(self.options, &[]);
        let mut numbers = vec![0; self.names.len()];
        for state in states {
            numbers[state as usize] = new.state(&defused(&self.names[state as usize]));
        }
        (new, numbers)
    }

    fn identity<'c>(&self, name: &'c str) -> Cow<'c, str> {
        if self.is_verbatim { numeral(name) } else { identity(name) }
    }

    /// The spelling that all cells for one state share.
    fn standard<'c>(&self, cell: &'c str) -> Cow<'c, str> {
        let is_loose = self.options.matching == Some(Matching::Loose);
        let name = if is_loose { loose(cell).into() } else { self.identity(restored(cell)) };
        if defused(&name).len() == name.len() { name } else { defused(&name).into_owned().into() }
    }

    /// The state of a `cell`, if it is known. It may be [`IGNORED`] or [`ABSENT`].
    pub fn find(&self, cell: &str) -> Option<u32> {
        let name = self.standard(cell);
        self.index.get(Key::of_name(&name), || &name)
    }

    /// The state of a cell with this `key`, if that spelling has been met.
    #[inline(always)]
    pub fn get<'c>(&self, key: Key, cell: impl FnOnce() -> &'c str) -> Option<u32> {
        self.index.get(key, cell)
    }

    /// The state of a small number that has been met, and is not left out.
    #[inline(always)]
    pub fn small(&self, key: Key) -> Option<u32> {
        let Key::Small(number) = key else { return None };
        self.index.small.get(number as usize).copied().filter(|&state| state < IGNORED)
    }

    /// The state that `cell` names, which is added if it is new; or [`IGNORED`] or [`ABSENT`].
    pub fn state(&mut self, cell: &str) -> u32 {
        self.keyed(Key::of_name(cell), || cell)
    }

    /// [`Self::state`], given the `key` of the cell.
    #[inline(always)]
    pub fn keyed<'c>(&mut self, key: Key, cell: impl Fn() -> &'c str) -> u32 {
        self.index.get(key, &cell).unwrap_or_else(|| self.learn(key, cell()))
    }

    /// Whether the user leaves out the state of this `cell`, which is then noted as met.
    #[inline]
    pub fn ignores(&mut self, cell: &str) -> bool {
        !self.options.ignore.is_empty() && self.is_ignored(cell) && self.state(cell) == IGNORED
    }

    fn is_ignored(&self, cell: &str) -> bool {
        self.options.ignore.iter().any(|name| self.standard(name) == self.standard(cell))
    }

    /// The state of a spelling that has not been met.
    fn learn(&mut self, key: Key, cell: &str) -> u32 {
        if matches!(key, Key::Small(_)) && self.options.ignore.is_empty() {
            self.index.insert(key, cell, self.names.len() as u32);
            self.names.push(cell.into());
            return self.names.len() as u32 - 1;
        }
        let standard = self.standard(cell);
        let is_gap = MISSING.contains(&cell) || self.gaps.contains(&cell);
        let state = match (standard != cell).then(|| self.find(cell)).flatten() {
            Some(state) => state,
            None if self.is_ignored(cell) => IGNORED,
            None if cell.is_empty() || is_gap && !self.options.keeps(cell) => ABSENT,
            None => {
                // A space that does not break is shown as any other, so that the name can be typed.
                let name = restored(cell);
                let shown = || name.replace(['\u{a0}', '\u{202f}'], " ");
                self.names.push(if name.is_ascii() || self.is_verbatim {
                    name.into()
                } else {
                    shown().into()
                });
                self.names.len() as u32 - 1
            }
        };
        self.index.insert(key, cell, state);
        if standard != cell {
            self.index.insert(Key::of_name(&standard), &standard, state);
        }
        state
    }

    pub fn are_small_numbers(&self) -> bool {
        self.index.short.is_empty() && self.index.long.is_empty()
    }

    /// Hands over the names, and gives the new number of each state. Names that are all whole numbers go in the
    /// order of those, and others as they came.
    pub fn finish(mut self, triplets: &mut Triplets) -> Vec<u32> {
        let integer = |(name, state): (&CompactString, u32)| {
            let name = self.identity(name);
            let number = name.parse::<i64>().ok()?;
            (itoa::Buffer::new().format(number) == name).then_some((number, state))
        };
        let order: Option<Vec<(i64, u32)>> = if self.are_small_numbers() {
            Some((0..).zip(self.index.small).filter(|&(_, state)| state < IGNORED).collect())
        } else {
            self.names.iter().zip(0..).map(integer).collect()
        };
        let mut numbers = Vec::from_iter(0..self.names.len() as u32);
        triplets.mention(self.names.len() as u32 - 1);
        if let Some(mut order) = order {
            order.sort_unstable();
            for (number, (name, (value, state))) in (0..).zip(self.names.iter_mut().zip(order)) {
                numbers[state as usize] = number;
                *name = itoa::Buffer::new().format(value).into();
            }
            triplets.renumber(&numbers);
        }
        triplets.names = Names::Listed(self.names);
        numbers
    }
}
