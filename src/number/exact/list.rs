//! Many exact numbers, with their doubles side by side.

use super::parse::FIVES;
use super::{Exact, Form};
use crate::pages::reserve;

/// The tag of a number that is its double. A tag from [`OTHER`] up is that and an index among the other forms.
/// Any between is a decimal: its places, and then the last 16 bits of its digits, of which its double has the rest.
const DOUBLE: u32 = 0;
const OTHER: u32 = 1 << 31;

/// A list whose doubles serve a solver as they stand. Plain doubles take no more room, and decimals little.
#[derive(Clone, Debug, Default)]
pub(crate) struct ExactList {
    nearest: Vec<f64>,
    /// Any number past these is a double.
    tags: Vec<u32>,
    others: Vec<Form>,
}

/// The decimal that has this `nearest` double and this `tag`.
fn decimal(nearest: f64, tag: u32) -> Form {
    let places = tag >> 16;
    let bits = nearest.abs().to_bits();
    let mantissa = bits & ((1 << 52) - 1) | 1 << 52;
    let shift = (bits >> 52) as i32 - 1075 + places as i32;
    let scaled = u128::from(mantissa) * u128::from(FIVES[places as usize]);
    // The double is off by a relative 2^-53 at most, so this is within 2^12 of the digits.
    let rough = if shift < 0 { scaled >> -shift } else { scaled << shift } as u64;
    let rest = (tag as u16).wrapping_sub(rough as u16) as i16;
    Form::Decimal { digits: rough.wrapping_add_signed(rest.into()), exponent: -(places as i32) }
}

impl ExactList {
    pub fn zeros(len: usize) -> Self {
        Self { nearest: vec![0.0; len], ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.nearest.len()
    }

    pub fn reserve(&mut self, numbers: usize) {
        reserve(&mut self.nearest, numbers);
        reserve(&mut self.tags, numbers);
    }

    #[inline(always)]
    pub fn push(&mut self, number: Exact) {
        if !number.is_double() {
            self.tags.resize(self.nearest.len(), DOUBLE);
            let tag = self.tag(number.form);
            self.tags.push(tag);
        }
        self.nearest.push(number.nearest);
    }

    /// The tag of a `form`, which is stored if need be.
    #[inline(always)]
    fn tag(&mut self, form: Form) -> u32 {
        match form {
            Form::Double => DOUBLE,
            Form::Decimal { digits, exponent: exponent @ -27..0 } => {
                exponent.unsigned_abs() << 16 | u32::from(digits as u16)
            }
            other => {
                let index = u32::try_from(self.others.len()).ok().filter(|&index| index < OTHER);
                self.others.push(other);
                // So many would fill 60 GB with their entries, which the budget refuses first.
                OTHER | index.expect("fewer than 2^31 fractions")
            }
        }
    }

    /// Adds `amount` to the number at `index`.
    #[inline(always)]
    pub fn increase(&mut self, index: usize, amount: &Exact) {
        if self.nearest[index] == 0.0 && amount.is_double() && self.are_doubles() {
            self.nearest[index] = amount.nearest;
            return;
        }
        let sum = self.get(index).plus(amount);
        self.tags.resize(self.tags.len().max(index + 1), DOUBLE);
        match self.tags[index].checked_sub(OTHER) {
            Some(other) => self.others[other as usize] = sum.form,
            None => self.tags[index] = self.tag(sum.form),
        }
        self.nearest[index] = sum.nearest;
    }

    /// Adds the first of so many `expected` doubles.
    pub fn extend_doubles(&mut self, finite: &[f64], expected: usize) {
        reserve(&mut self.nearest, expected);
        self.nearest.extend_from_slice(finite);
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Exact {
        let nearest = self.nearest[index];
        let form = match self.tags.get(index).copied().unwrap_or(DOUBLE) {
            DOUBLE => Form::Double,
            tag @ ..OTHER => decimal(nearest, tag),
            tag => self.others[(tag - OTHER) as usize].clone(),
        };
        Exact { nearest, form }
    }

    /// Whether `number` is stored at `index`, and alike.
    #[inline(always)]
    pub fn holds(&self, index: usize, number: &Exact) -> bool {
        self.nearest[index] == number.nearest && self.get(index).form == number.form
    }

    /// [`Exact::to_f64`] of each.
    #[inline(always)]
    pub fn doubles(&self) -> &[f64] {
        &self.nearest
    }

    /// Whether [`Self::doubles`] lose nothing.
    pub fn are_doubles(&self) -> bool {
        self.tags.is_empty()
    }

    pub fn forget_negatives(&mut self) {
        for (index, nearest) in self.nearest.iter_mut().enumerate().filter(|entry| *entry.1 < 0.0) {
            *nearest = 0.0;
            if let Some(tag) = self.tags.get_mut(index) {
                *tag = DOUBLE;
            }
        }
    }

    /// The memory that the numbers occupy, roughly.
    pub fn bytes(&self) -> f64 {
        let Self { nearest, tags, others } = self;
        (size_of_val(&nearest[..]) + size_of_val(&tags[..]) + size_of_val(&others[..])) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decimal_of_any_length_and_size_comes_back_as_it_was() {
        let mut list = ExactList::default();
        let mut random = 1_u64;
        for round in 0..20_000 {
            random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let sign = if round % 3 == 0 { "-" } else { "" };
            let digits = (random % 10_u64.pow(19)) >> (round % 61);
            let number: Exact = format!("{sign}{digits}e-{}", round % 31).parse().unwrap();
            list.push(number.clone());
            assert!(list.get(round).is_identical(&number), "{number}");
        }
    }
}
