//! A late term of a linear recurrence, in a finite field.

use crate::budget::Budget;
use crate::error::Result;
use crate::number::Residue;
use crate::number::Scalar;

/// The term at `index` of the sequence that begins with `terms`, which are at least twice as many as
/// the order of its recurrence.
pub(crate) fn extrapolate(terms: &[Residue], mut index: u64, budget: &Budget) -> Result<Residue> {
    // The sequence is the series of `above / below`. Multiplying both by `below(-x)` leaves only even
    // powers below, which halves the index (Bostan and Mori 2021).
    let (mut below, order) = shortest_recurrence(terms);
    let mut above = Vec::from_iter((0..order).map(|power| coefficient(terms, &below, power)));
    while index > 0 {
        budget.check_time()?;
        let mirrored =
            Vec::from_iter(below.iter().enumerate().map(|(power, term)| {
                if power % 2 == 0 { *term } else { Residue::zero().minus(term) }
            }));
        above = (0..order)
            .map(|power| coefficient(&above, &mirrored, 2 * power + (index % 2) as usize))
            .collect();
        below = (0..below.len()).map(|power| coefficient(&below, &mirrored, 2 * power)).collect();
        index /= 2;
    }
    Ok(above.first().copied().unwrap_or(Residue::zero()))
}

/// The coefficient of this `power` in the product of two polynomials.
fn coefficient(a: &[Residue], b: &[Residue], power: usize) -> Residue {
    let powers = (power + 1).saturating_sub(a.len())..b.len().min(power + 1);
    powers.fold(Residue::zero(), |sum, at| sum.plus(&a[power - at].times(&b[at])))
}

/// By Berlekamp and Massey: the polynomial, beginning with 1, whose product with the series of `terms`
/// has no power from the order on; and that order.
fn shortest_recurrence(terms: &[Residue]) -> (Vec<Residue>, usize) {
    let (mut best, mut order) = (vec![Residue::one()], 0);
    // The polynomial before the order last grew, what it missed by, and how long ago that was.
    let (mut earlier, mut earlier_miss, mut shift) = (best.clone(), Residue::one(), 0);
    for power in 0..terms.len() {
        let miss = coefficient(terms, &best, power);
        shift += 1;
        if miss.is_zero() {
            continue;
        }
        let (before, factor) = (best.clone(), miss.over(&earlier_miss));
        best.resize(best.len().max(earlier.len() + shift), Residue::zero());
        best[shift..]
            .iter_mut()
            .zip(&earlier)
            .for_each(|(term, old)| *term = term.minus(&factor.times(old)));
        if 2 * order <= power {
            (order, earlier, earlier_miss, shift) = (power + 1 - order, before, miss, 0);
        }
    }
    (best, order)
}
