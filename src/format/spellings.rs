//! The numbers in a piece of text. Files repeat a few very often, so recent ones are known by their text.

use crate::chain::{Triplets, ValueId};
use crate::error::Result;
use crate::number::Exact;

/// The index of no number.
pub(super) const ABSENT: u32 = u32::MAX;
const CACHE_BITS: u32 = 8;

/// A number, and its place in a table once it has one.
pub(super) struct Found {
    pub number: Exact,
    pub id: Option<ValueId>,
}

impl Found {
    #[inline(always)]
    pub fn weight(&mut self, triplets: &mut Triplets) -> Result<ValueId> {
        match self.id {
            Some(known) => Ok(known),
            None => Ok(*self.id.insert(triplets.weight(&self.number)?)),
        }
    }
}

/// The text of a number, filled up with zeros.
type Spelling = [u64; 4];

pub(super) struct Spellings<'a> {
    recent: [(Spelling, u32, u32); 1 << CACHE_BITS],
    found: &'a mut Vec<Found>,
    /// Whether every number that needed `parse` began and ended with a digit.
    pub are_bare: bool,
}

impl<'a> Spellings<'a> {
    pub fn new(found: &'a mut Vec<Found>) -> Self {
        found.clear();
        Self { recent: [(Spelling::default(), 0, ABSENT); _], found, are_bare: true }
    }

    /// The index among those found of the number in the first `len` bytes of a padded `text`.
    /// Any but a plain decimal is left to `parse`.
    #[inline(always)]
    pub fn index(
        &mut self,
        text: &[u8],
        len: usize,
        parse: impl FnOnce(&[u8]) -> Result<Exact>,
    ) -> u32 {
        let Some(text) = text.first_chunk() else { return ABSENT };
        let Some(spelling) = spelling(text, len) else { return ABSENT };
        let slot = slot(spelling);
        let (known, known_len, index) = &self.recent[slot];
        let difference = (0..4).fold(0, |bits, at| bits | (known[at] ^ spelling[at]));
        if difference == 0 && *known_len == len as u32 {
            return *index;
        }
        let index = self.add(text, len, parse);
        self.recent[slot] = (spelling, len as u32, index);
        index
    }

    /// [`Self::index`], for a text that is not among the recent ones.
    #[inline(never)]
    fn add(
        &mut self,
        text: &[u8; 32],
        len: usize,
        parse: impl FnOnce(&[u8]) -> Result<Exact>,
    ) -> u32 {
        let index = self.found.len();
        // Unlike `push`, this makes the number in its place. Copying it from the stack stalls the processor.
        self.found
            .resize_with(index + 1, || Found { number: Exact::from_share(text, len), id: None });
        if self.found[index].number.is_zero() {
            let mut number = Exact::from_plain(&text[..len]);
            if number.is_none() && spelling(text, len).is_some_and(is_one_word) {
                let ends = [text[..len].first(), text[..len].last()];
                self.are_bare &= ends.into_iter().flatten().all(u8::is_ascii_digit);
                number = parse(&text[..len]).ok();
            }
            let Some(number) = number else { return ABSENT };
            self.found[index].number = number;
        }
        index as u32
    }
}

/// The first `len` bytes of `text`, if they are few enough.
#[inline(always)]
fn spelling(text: &[u8; 32], len: usize) -> Option<Spelling> {
    const MASKS: &[u8] = [[0xff; 32], [0; 32]].as_flattened();
    let mask: &[u8; 32] = MASKS[32_usize.checked_sub(len)?..].first_chunk()?;
    let part = |bytes: &[u8; 32], at: usize| u64::from_le_bytes(bytes.as_chunks().0[at]);
    Some(std::array::from_fn(|at| part(text, at) & part(mask, at)))
}

/// Whether no byte lies between the zeros that fill up and the first printed character.
#[inline(always)]
fn is_one_word(spelling: Spelling) -> bool {
    const ONES: u64 = u64::MAX / 255;
    let at_least = |part: u64, least: u64| (part | (0x80 * ONES)) - least * ONES;
    let spaces = |bits, part| bits | (at_least(part, 1) & !at_least(part, 0x21));
    spelling.into_iter().fold(0, spaces) & (0x80 * ONES) == 0
}

#[inline(always)]
fn slot([a, b, c, d]: Spelling) -> usize {
    let hash = a ^ b.rotate_left(13) ^ c.rotate_left(29) ^ d.rotate_left(47);
    (hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CACHE_BITS)) as usize
}
