//! Sums over the turns of a table. They are taken with twice the digits, so each is rounded once.

use crate::number::DoubleDouble;

pub(super) fn running_sums(pmf: &[f64]) -> Vec<f64> {
    let mut sum = DoubleDouble::sum(0.0, 0.0);
    let add = |&chance: &f64| {
        sum = sum + DoubleDouble::sum(chance, 0.0);
        sum.high.min(1.0)
    };
    pmf.iter().map(add).collect()
}

pub(super) fn later_sums(pmf: &[f64], tail: f64) -> Vec<f64> {
    let mut sums = vec![0.0; pmf.len()];
    let mut sum = DoubleDouble::sum(tail, 0.0);
    for (entry, &chance) in sums.iter_mut().zip(pmf).rev() {
        *entry = sum.high.min(1.0);
        sum = sum + DoubleDouble::sum(chance, 0.0);
    }
    sums
}
