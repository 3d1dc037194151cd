//! Several vectors of doubles, interleaved so that one load serves them all. Their number divides [`GROUP`].

use std::array::from_fn;

/// So many sums are taken at a time, so that each addition need not wait for the last.
const GROUP: usize = 16;

/// The sum of each lane of `values`, whose entries are first passed to `term` with their position in a
/// group, and that group's share of the `factors`. Of 64 terms, none meets more than 34 additions.
#[inline(always)]
fn sum_terms<const LANES: usize>(
    values: &[[f64; LANES]],
    (factors, each): (&[f64], usize),
    term: impl Fn(f64, usize, &[f64]) -> f64,
) -> [f64; LANES] {
    let (groups, rest) = values.as_flattened().as_chunks::<GROUP>();
    let mut sums = [0.0; GROUP];
    for (group, factors) in groups.iter().zip(factors.chunks_exact(each)) {
        for at in 0..GROUP {
            sums[at] += term(group[at], at, factors);
        }
    }
    for width in [8, 4, 2, 1].into_iter().filter(|&width| width >= LANES) {
        for at in 0..width {
            sums[at] += sums[at + width];
        }
    }
    let (mut sums, mut others): ([f64; LANES], _) = (from_fn(|lane| sums[lane]), [0.0; LANES]);
    if !rest.is_empty() {
        for (at, &value) in rest.iter().enumerate() {
            others[at % LANES] += term(value, at, &factors[groups.len() * each..]);
        }
        sums = from_fn(|lane| sums[lane] + others[lane]);
    }
    sums
}

/// The dot product of each lane of `a` with its like in `b`.
#[inline(always)]
pub(crate) fn dot_lanes<const LANES: usize>(
    a: &[[f64; LANES]],
    b: &[[f64; LANES]],
) -> [f64; LANES] {
    sum_terms(a, (b[..a.len()].as_flattened(), GROUP), |a, at, b| a * b[at])
}

/// The dot product of the `weights` with each lane of `values`.
#[inline(always)]
pub(crate) fn weigh_lanes<const LANES: usize>(
    weights: &[f64],
    values: &[[f64; LANES]],
) -> [f64; LANES] {
    sum_terms(&values[..weights.len()], (weights, GROUP / LANES), |value, at, weights| {
        weights[at / LANES] * value
    })
}

/// The sum of each lane.
#[inline(always)]
pub(crate) fn sum_lanes<const LANES: usize>(values: &[[f64; LANES]]) -> [f64; LANES] {
    sum_terms(values, (values.as_flattened(), GROUP), |value, _, _| value)
}

/// The sum of a single vector.
#[inline(always)]
pub(crate) fn sum_interleaved(values: &[f64]) -> f64 {
    sum_lanes(values.as_chunks::<1>().0)[0]
}

/// The largest absolute value in each lane, which is not a number if any is not. Sizes are ordered as
/// their bits, and a maximum of integers is vectorized.
#[inline(always)]
pub(crate) fn largest_sizes<const LANES: usize>(values: &[[f64; LANES]]) -> [f64; LANES] {
    let (groups, rest) = values.as_flattened().as_chunks::<GROUP>();
    let mut sizes = [0; GROUP];
    let mut include = |group: &[f64]| {
        for (size, value) in sizes.iter_mut().zip(group) {
            *size = (value.abs().to_bits() as i64).max(*size);
        }
    };
    for group in groups.iter() {
        include(group);
    }
    include(rest);
    from_fn(|lane| {
        f64::from_bits(sizes[lane..].iter().step_by(LANES).fold(0, |a, &b| b.max(a)) as u64)
    })
}
