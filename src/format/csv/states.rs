//! Numbering the states of a table by their names.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::layout::Matching;
use super::names::loose;
use crate::chain::{Names, Triplets};
use crate::error::Result;
use crate::format::ReadOptions;
use crate::format::cells::{MISSING, defused, identity, restored};
use crate::number::leading_digits;

/// What a name costs beside its text, which is held twice.
const NAME_BYTES: usize = 120;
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
    Short([u32; 3]),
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

/// The state of each spelling that has been met, and of the standard spelling of each.
pub(super) struct States<'a> {
    small: Vec<u32>,
    short: FxHashMap<[u32; 3], u32>,
    long: FxHashMap<Box<str>, u32>,
    pub names: Vec<String>,
    /// Further words for a missing state.
    pub gaps: &'static [&'static str],
    options: &'a ReadOptions,
}

impl<'a> States<'a> {
    pub fn new(options: &'a ReadOptions) -> Self {
        Self {
            small: Vec::new(),
            short: FxHashMap::default(),
            long: FxHashMap::default(),
            names: Vec::new(),
            gaps: &[],
            options,
        }
    }

    /// The spelling that all cells for one state share.
    fn standard<'c>(&self, cell: &'c str) -> Cow<'c, str> {
        let name = match self.options.matching {
            Some(Matching::Loose) => loose(cell).into(),
            _ => identity(restored(cell)),
        };
        if defused(&name).len() == name.len() { name } else { defused(&name).into_owned().into() }
    }

    /// The state of a `cell`, if it is known. It may be [`IGNORED`] or [`ABSENT`].
    pub fn find(&self, cell: &str) -> Option<u32> {
        let name = self.standard(cell);
        self.get(Key::of_name(&name), || &name)
    }

    #[inline(always)]
    pub fn get<'c>(&self, key: Key, name: impl FnOnce() -> &'c str) -> Option<u32> {
        match key {
            Key::Small(number) => {
                self.small.get(number as usize).copied().filter(|&state| state != UNKNOWN)
            }
            Key::Short(key) => self.short.get(&key).copied(),
            Key::Long => self.long.get(name()).copied(),
        }
    }

    fn insert(&mut self, key: Key, name: &str, state: u32) {
        match key {
            Key::Small(number) => {
                self.small.resize(self.small.len().max(number as usize + 1), UNKNOWN);
                self.small[number as usize] = state;
            }
            Key::Short(key) => _ = self.short.insert(key, state),
            Key::Long => _ = self.long.insert(name.into(), state),
        }
    }

    /// Brings the state of a small number into the cache.
    #[inline(always)]
    pub fn prefetch(&self, key: Key) {
        if let Key::Small(number) = key {
            std::hint::black_box(self.small.get(number as usize).copied());
        }
    }

    /// The state that `cell` names, which is added if it is new; or [`IGNORED`] or [`ABSENT`].
    pub fn state(&mut self, cell: &str, triplets: &mut Triplets) -> Result<u32> {
        self.keyed(Key::of_name(cell), || cell, triplets)
    }

    /// The same, given the `key` of the cell.
    #[inline(always)]
    pub fn keyed<'c>(
        &mut self,
        key: Key,
        cell: impl Fn() -> &'c str,
        triplets: &mut Triplets,
    ) -> Result<u32> {
        match (self.get(key, &cell), key) {
            (Some(state), _) => Ok(state),
            (None, Key::Small(number)) if self.options.ignore.is_empty() => {
                let mut digits = itoa::Buffer::new();
                let state = self.add(digits.format(number), triplets)?;
                self.insert(key, "", state);
                Ok(state)
            }
            (None, _) => self.respell(key, cell(), triplets),
        }
    }

    fn is_ignored(&self, cell: &str) -> bool {
        self.options.ignore.iter().any(|name| self.standard(name) == self.standard(cell))
    }

    /// Whether the user leaves out the state of this `cell`, which is then noted as met.
    pub fn ignores(&mut self, cell: &str) -> bool {
        let is_ignored = self.is_ignored(cell);
        if is_ignored {
            let standard = self.standard(cell);
            self.insert(Key::of_name(&standard), &standard, IGNORED);
        }
        is_ignored
    }

    /// The state of a spelling that has not been met.
    fn respell(&mut self, key: Key, cell: &str, triplets: &mut Triplets) -> Result<u32> {
        let standard = self.standard(cell);
        let is_standard = standard == cell;
        let known = if is_standard { None } else { self.find(cell) };
        let state = match known {
            Some(state) => state,
            None if self.is_ignored(cell) => IGNORED,
            None if cell.is_empty()
                || (MISSING.contains(&cell) || self.gaps.contains(&cell))
                    && !self.options.keeps(cell) =>
            {
                ABSENT
            }
            // A space that does not break is shown as any other, so that the name can be typed.
            None if !cell.is_ascii() => {
                self.add(&restored(cell).replace(['\u{a0}', '\u{202f}'], " "), triplets)?
            }
            None => self.add(restored(cell), triplets)?,
        };
        self.insert(key, cell, state);
        if !is_standard {
            self.insert(Key::of_name(&standard), &standard, state);
            triplets.charge(NAME_BYTES + 2 * cell.len())?;
        }
        Ok(state)
    }

    #[inline]
    fn add(&mut self, name: &str, triplets: &mut Triplets) -> Result<u32> {
        triplets.charge(NAME_BYTES + 2 * name.len())?;
        Triplets::check_count(self.names.len() as u64 + 4)?;
        self.names.push(name.to_owned());
        Ok(self.names.len() as u32 - 1)
    }

    pub fn are_small_numbers(&self) -> bool {
        self.short.is_empty() && self.long.is_empty()
    }

    /// Hands over the names, and gives the new number of each state. Names that are all whole numbers go in the
    /// order of those, and others as they came.
    pub fn finish(self, triplets: &mut Triplets) -> Vec<u32> {
        let integer = |name: &String| {
            let name = identity(name);
            name.parse::<i64>().ok().filter(|&number| itoa::Buffer::new().format(number) == name)
        };
        let order: Option<Vec<(i64, u32)>> = if self.are_small_numbers() {
            Some((0..).zip(self.small).filter(|&(_, state)| state < IGNORED).collect())
        } else {
            self.names.iter().zip(0..).map(|(name, state)| Some((integer(name)?, state))).collect()
        };
        let mut names = self.names;
        let mut numbers = Vec::from_iter(0..names.len() as u32);
        numbers.last().into_iter().for_each(|&last| triplets.mention(last));
        if let Some(mut order) = order {
            order.sort_unstable();
            for (number, (name, (value, state))) in (0..).zip(names.iter_mut().zip(order)) {
                numbers[state as usize] = number;
                itoa::Buffer::new().format(value).clone_into(name);
            }
            triplets.renumber(&numbers);
        }
        triplets.names = Names::Listed(names);
        numbers
    }
}
