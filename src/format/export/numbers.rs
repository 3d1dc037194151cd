//! The probabilities of a row as text that keeps their exact ratios.
//!
//! A reader divides each row by its sum. So where a format has no fractions, 1/6 and 5/6 are
//! written as 1 and 5 times one rounded decimal: any reader gets them to the precision of a double,
//! and an exact reader gets 1/6 and 5/6. That would spoil a 0.75 in the same row, so there each
//! fraction is written as a [`recurring`] decimal.

use std::io;

use dashu_base::{Abs, BitTest, Gcd, UnsignedAbs};
use dashu_int::UBig;
use rustc_hash::FxHashMap;

use crate::chain::{Absorbing, ValueId, Way};
use crate::format::recurring::{self, DIGITS};
use crate::number::{Exact, Rational};

/// A recurring decimal has twice the digits of its denominator, which must stay readable.
const MOST_DENOMINATOR_BITS: usize = 4096;
/// How many different rows are remembered.
const MOST_ROWS: usize = 1 << 14;

/// How a number is written that no decimal holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Notation {
    Fractions,
    Decimals,
}

/// Spells out the rows of a chain. Most chains have few different rows, so they are remembered.
pub(super) struct RowTexts<'a> {
    chain: Absorbing<'a>,
    notation: Notation,
    known: FxHashMap<&'a [ValueId], Vec<String>>,
    /// The loop of an ending.
    stay: &'static str,
}

impl<'a> RowTexts<'a> {
    pub fn new(chain: Absorbing<'a>, notation: Notation) -> Self {
        Self { chain, notation, known: FxHashMap::default(), stay: "1" }
    }

    /// For a table, in which the diagonal of rates is 0.
    pub fn of_table(chain: Absorbing<'a>) -> Self {
        let stay = if chain.is_continuous() { "0" } else { "1" };
        Self { stay, ..Self::new(chain, Notation::Decimals) }
    }

    /// Calls `write` with each successor of `state` and its probability. An ending loops.
    pub fn each(
        &mut self,
        state: usize,
        write: impl FnMut(usize, &str) -> io::Result<()>,
    ) -> io::Result<()> {
        self.each_of(state, self.chain.ways(state).next(), write)
    }

    /// The same for one `way` of `state`, or none if that is an ending.
    pub fn each_of(
        &mut self,
        state: usize,
        way: Option<Way<'a>>,
        mut write: impl FnMut(usize, &str) -> io::Result<()>,
    ) -> io::Result<()> {
        let Some(Way { targets: successors, weights, .. }) = way else {
            return write(state, self.stay);
        };
        if !self.known.contains_key(weights) {
            if self.known.len() == MOST_ROWS {
                self.known.clear();
            }
            self.known.insert(weights, self.spell(weights)?);
        }
        let mut entries = successors.iter().zip(&self.known[weights]);
        entries.try_for_each(|(&target, text)| write(target as usize, text))
    }

    fn spell(&self, weights: &[ValueId]) -> io::Result<Vec<String>> {
        let mut row: Vec<_> =
            weights.iter().map(|&weight| self.chain.value(weight).to_rational()).collect();
        if self.chain.is_continuous() {
            return row.iter().map(|rate| spelled(rate, self.notation)).collect();
        }
        let total = row.iter().fold(Rational::ZERO, |total, weight| total + weight);
        // Decimals that sum to 1 as nearly as doubles do stay as they were given.
        let is_near_one = (&total - Rational::ONE).abs().to_f64_fast() < 1e-15;
        if !is_near_one || row.iter().any(|weight| !recurring_part(weight).is_one()) {
            row = row.into_iter().map(|weight| weight / &total).collect();
        }
        let keeps_decimals = || {
            row.iter().any(|chance| recurring_part(chance).is_one())
                && row.iter().all(|chance| chance.denominator().bit_len() <= MOST_DENOMINATOR_BITS)
        };
        if self.notation == Notation::Decimals && !keeps_decimals() {
            let common =
                row.iter().map(recurring_part).fold(UBig::ONE, |a, b| &a / (&a).gcd(&b) * b);
            let power = UBig::from(10_u8).pow(common.to_string().len() - 1 + DIGITS);
            let rounded = (&power + &common / 2_u8) / &common;
            let factor = Rational::from_parts((rounded * common).into(), power);
            row = row.into_iter().map(|chance| chance * &factor).collect();
        }
        row.iter().map(|chance| spelled(chance, self.notation)).collect()
    }
}

/// The denominator without its factors 2 and 5; it is 1 if a decimal holds the number.
fn recurring_part(number: &Rational) -> UBig {
    let denominator = number.denominator();
    let mut rest = denominator >> denominator.trailing_zeros().unwrap_or(0);
    rest.remove(&UBig::from(5_u8));
    rest
}

/// The number exactly, as a decimal if one holds it. Fails if it could not be read again.
fn spelled(number: &Rational, notation: Notation) -> io::Result<String> {
    let (text, places) = match notation {
        _ if recurring_part(number).is_one() => decimal(number),
        Notation::Decimals => recurring::write(number),
        Notation::Fractions => (number.to_string(), 0),
    };
    if places.max(text.len()) > Exact::MOST_DIGITS {
        let most = Exact::MOST_DIGITS;
        return Err(io::Error::other(format!("a number needs more than {most} digits")));
    }
    Ok(text)
}

/// A number that a decimal holds, and its decimal places.
fn decimal(number: &Rational) -> (String, usize) {
    let denominator = number.denominator();
    let fives = denominator.clone().remove(&UBig::from(5_u8));
    let places = denominator.trailing_zeros().max(fives).unwrap_or(0);
    let scale = UBig::from(10_u8).pow(places) / denominator;
    let digits = number.numerator().unsigned_abs() * scale;
    (recurring::decimal(number, &digits, places), places)
}

/// Writes a duration or a reward exactly.
pub(super) fn write_amount(
    out: &mut impl io::Write,
    amount: &Exact,
    notation: Notation,
) -> io::Result<()> {
    match amount.to_count() {
        Some(count) => out.write_all(itoa::Buffer::new().format(count).as_bytes()),
        None => out.write_all(spelled(&amount.to_rational(), notation)?.as_bytes()),
    }
}

/// Writes a line of two states and a probability, with spaces between them.
pub(super) fn write_entry(
    out: &mut impl io::Write,
    from: usize,
    to: usize,
    text: &str,
) -> io::Result<()> {
    let mut first = itoa::Buffer::new();
    let mut second = itoa::Buffer::new();
    let parts = [first.format(from), " ", second.format(to), " ", text, "\n"];
    parts.iter().try_for_each(|part| out.write_all(part.as_bytes()))
}

/// Whether some probability is too small for a normal double.
pub(super) fn has_chance_below_doubles(chain: Absorbing<'_>) -> bool {
    (0..chain.states()).any(|state| {
        let is_everyday = |weight: &Exact| (1e-140..1e140).contains(&weight.to_f64());
        !chain.row(state).all(|(_, weight)| is_everyday(&weight))
            && chain.chances(state).iter().any(|(_, chance)| chance.to_f64().value() < 1e-307)
    })
}
