//! A late term of a linear recurrence, in a finite field.

use crate::budget::Budget;
use crate::error::Result;
use crate::number::{Residue, Scalar, add_multiple};

/// The term at `index` of the sequence that begins with `terms`, which are at least twice as many as
/// the order of its recurrence.
pub(crate) fn extrapolate(terms: &[Residue], mut index: u64, budget: &Budget) -> Result<Residue> {
    // The sequence is the series of `above / below`. Multiplying both by `below(-x)` leaves only even
    // powers below, which halves the index (Bostan and Mori 2021).
    let (mut below, order) = shortest_recurrence(terms);
    let mut above = Vec::from_iter((0..order).map(|power| coefficient(terms, &below, power)));
    while index > 0 {
        budget.check_time()?;
        let mut mirrored = below.clone();
        for term in mirrored.iter_mut().skip(1).step_by(2) {
            *term = Residue::zero().minus(term);
        }
        let parity = (index % 2) as usize;
        above =
            (0..order).map(|power| coefficient(&above, &mirrored, 2 * power + parity)).collect();
        below = (0..below.len()).map(|power| coefficient(&below, &mirrored, 2 * power)).collect();
        index /= 2;
    }
    Ok(above.first().copied().unwrap_or(Residue::zero()))
}

/// The coefficient of this `power` in the product of two polynomials.
fn coefficient(a: &[Residue], b: &[Residue], power: usize) -> Residue {
    let powers = (power + 1).saturating_sub(a.len())..b.len().min(power + 1);
    let mut sum = Residue::zero();
    for at in powers {
        sum.add_product(&a[power - at], &b[at]);
    }
    sum
}

/// By Berlekamp and Massey: the polynomial, beginning with 1, whose product with the series of `terms`
/// has no power from the order on; and that order.
fn shortest_recurrence(terms: &[Residue]) -> (Vec<Residue>, usize) {
    let mut best = vec![Residue::one()];
    let mut order = 0;
    // The polynomial before the order last grew, what it missed by, and how long ago that was.
    let mut earlier = best.clone();
    let mut earlier_miss = Residue::one();
    let mut shift = 0;
    for power in 0..terms.len() {
        let miss = coefficient(terms, &best, power);
        shift += 1;
        if miss.is_zero() {
            continue;
        }
        let before = best.clone();
        let factor = miss.over(&earlier_miss);
        best.resize(best.len().max(earlier.len() + shift), Residue::zero());
        add_multiple(&mut best[shift..], &Residue::zero().minus(&factor), &earlier);
        if 2 * order <= power {
            (order, earlier, earlier_miss, shift) = (power + 1 - order, before, miss, 0);
        }
    }
    (best, order)
}
