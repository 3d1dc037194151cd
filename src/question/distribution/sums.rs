//! Sums over the turns of a table.

pub(super) fn running_sums(pmf: &[f64]) -> Vec<f64> {
    let mut sum = 0.0;
    let add = |chance: &f64| {
        sum += chance;
        f64::min(sum, 1.0)
    };
    pmf.iter().map(add).collect()
}

pub(super) fn later_sums(pmf: &[f64], tail: f64) -> Vec<f64> {
    let (mut sums, mut sum) = (vec![0.0; pmf.len()], tail);
    for (entry, chance) in sums.iter_mut().zip(pmf).rev() {
        *entry = sum.min(1.0);
        sum += chance;
    }
    sums
}
