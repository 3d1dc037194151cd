//! From the digits of a vector in base `p` to its fractions (Wang 1981).

use dashu_base::{BitTest, DivRem};
use dashu_int::{IBig, UBig};

use crate::number::Prime;
use crate::parallel::by_rows;

pub(super) const BASE: u64 = Prime::LIFTING.get();
/// A fraction is believed, and put to the exact test, if it is this many bits shorter than the
/// digits could fix. A chance match is then about as rare as two to the minus this.
const SPARE_BITS: usize = 32;
/// A digit of an entry takes at least as long as so many transitions do in doubles.
const DIGIT_COST: usize = 64;

/// Numerators over one denominator.
pub(super) type Fractions = (Vec<IBig>, UBig);

/// The digits so far of a vector of non-negative fractions, least significant first.
#[derive(Default)]
pub(super) struct Digits {
    digits: Vec<Vec<u64>>,
    /// The digits of one weighted sum of the entries, before carrying. Its denominator is nearly
    /// always that of the whole vector, so watching it alone tells when there are enough.
    probe: Vec<u128>,
    next_attempt: usize,
}

impl Digits {
    pub fn len(&self) -> usize {
        self.digits.len()
    }

    /// Adds a digit. Gives numerators over one denominator if the digits seem to fix them.
    pub fn push(&mut self, digit: Vec<u64>) -> Option<Fractions> {
        let weighted = digit.iter().zip((1..251_u128).cycle());
        self.probe.push(weighted.map(|(&digit, weight)| u128::from(digit) * weight).sum());
        self.digits.push(digit);
        if self.len() < self.next_attempt {
            return None;
        }
        self.next_attempt = self.len() + self.len() / 8 + 1;
        let modulus = UBig::from(BASE).pow(self.len());
        let probe = self.probe.iter().rev().fold(UBig::ZERO, |sum, &digit| sum * BASE + digit);
        let mut denominator = denominator_of(probe % &modulus, &modulus)?;

        let entry = |index: usize| {
            self.digits.iter().rev().fold(UBig::ZERO, |sum, digit| sum * BASE + digit[index])
        };
        let states = self.digits[0].len();
        let work = states.saturating_mul(DIGIT_COST * self.len());
        let mut numerators = by_rows(states, work, |index| entry(index) * &denominator % &modulus);
        // An entry that is still long has a factor in its denominator that the probe lacks.
        while let Some(long) =
            numerators.iter().find(|numerator| numerator.bit_len() + SPARE_BITS > modulus.bit_len())
        {
            let factor =
                denominator_of(long.clone(), &modulus).filter(|factor| !factor.is_one())?;
            denominator *= &factor;
            if denominator > modulus {
                return None;
            }
            for numerator in &mut numerators {
                *numerator = &*numerator * &factor % &modulus;
            }
        }
        Some((numerators.into_iter().map(IBig::from).collect(), denominator))
    }
}

/// The denominator of a short fraction that is congruent to `residue`, if there is one.
///
/// Euclid's algorithm passes through every such fraction as a remainder over its factor, and a
/// short one shows as a huge next quotient (Monagan 2004).
fn denominator_of(residue: UBig, modulus: &UBig) -> Option<UBig> {
    // The factors alternate in sign, so their sizes add.
    let mut remainders = (modulus.clone(), residue);
    let mut factors = (UBig::ZERO, UBig::ONE);
    let mut best: Option<(usize, UBig)> = remainders.1.is_zero().then_some((0, UBig::ONE));
    let mut positive = true;
    while !remainders.1.is_zero() {
        let (quotient, remainder) = remainders.0.div_rem(&remainders.1);
        if positive && quotient.bit_len() > best.as_ref().map_or(SPARE_BITS, |best| best.0) {
            best = Some((quotient.bit_len(), factors.1.clone()));
        }
        remainders = (remainders.1, remainder);
        factors = (factors.1.clone(), factors.0 + quotient * factors.1);
        positive = !positive;
    }
    best.map(|(_, denominator)| denominator)
}
