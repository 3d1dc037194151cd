//! The families that are no boards. Random weights sum to a round number in each row, so that every
//! chance is a short decimal.

use super::random::Random;
use super::rows::Outline;
use crate::budget::Budget;
use crate::chain::Chain;
use crate::error::Result;
use crate::number::Exact;

/// The random successors of a state in a sparse chain.
const SUCCESSORS: u64 = 5;
const BILLION: u64 = 1_000_000_000;
/// The outline of a sparse random chain, but for its size.
const SPARSE: Outline =
    Outline { states: 0, start: 0, endings: &["exit"], width: SUCCESSORS + 2, own_weights: 2 };

/// A walk from the middle of the largest cube of at most `size` states, with the weights of a step
/// back and forth along each of its `axes`. A step off the cube leads to the last of the `endings`,
/// or to the first if it is forth along the first axis.
pub(crate) fn lattice(
    size: u64,
    axes: &[[u64; 2]],
    endings: &'static [&'static str],
    budget: &Budget,
) -> Result<Chain> {
    let dimensions = axes.len() as u32;
    let fits = |side: &u64| side.checked_pow(dimensions).is_some_and(|states| states <= size);
    let side =
        (0..32).rev().fold(0, |side, bit| Some(side | 1 << bit).filter(fits).unwrap_or(side));
    let states = side.pow(dimensions);
    let strides = (0..dimensions).map(|axis| side.pow(axis));
    let start = side / 2 * strides.clone().sum::<u64>();
    let border = states + endings.len() as u64 - 1;
    let width = 2 * u64::from(dimensions);
    Outline { states, start, endings, width, own_weights: 0 }.fill(budget, |state, row| {
        for (stride, &[back, forth]) in strides.clone().zip(axes) {
            let place = state / stride % side;
            let beyond = if stride == 1 { states } else { border };
            row.push((if place > 0 { state - stride } else { border }, back));
            row.push((if place + 1 < side { state + stride } else { beyond }, forth));
        }
    })
}

/// The exit chances are up to 2,000,000 in `certain`; the successors share the rest equally.
pub(crate) fn expander(
    states: u64,
    certain: u64,
    mut random: Random,
    budget: &Budget,
) -> Result<Chain> {
    Outline { states, width: SUCCESSORS + 1, ..SPARSE }.fill(budget, |state, row| {
        let exit = random.within(1..2_000_001);
        while (row.len() as u64) < SUCCESSORS {
            let entry = (random.other_than(state, 0..states), certain - exit);
            if !row.contains(&entry) {
                row.push(entry);
            }
        }
        row.push((states, SUCCESSORS * exit));
    })
}

/// The couplings vary, since equal ones would let each cluster act as a single state.
pub(crate) fn clusters(size: u64, mut random: Random, budget: &Budget) -> Result<Chain> {
    let states = size / 4 * 4;
    let each = size / 4;
    Outline { states, ..SPARSE }.fill(budget, |state, row| {
        let cluster = state / each;
        let coupling = random.within(1..2000);
        let exit = if cluster == 3 { 1000 } else { 0 };
        let mut member = |cluster| cluster % 4 * each + random.within(0..each);
        row.extend((0..SUCCESSORS).map(|_| (member(cluster), BILLION - coupling - exit)));
        row.extend([(member(cluster + 1), SUCCESSORS * coupling), (states, SUCCESSORS * exit)]);
    })
}

pub(crate) fn series(size: u64, mut random: Random, budget: &Budget) -> Result<Chain> {
    let each = size.div_ceil(30);
    let states = 30 * each;
    Outline { states, own_weights: 0, ..SPARSE }.fill(budget, |state, row| {
        let mut member = |component| states.min(component * each + random.within(0..each));
        row.extend((0..SUCCESSORS).map(|_| (member(state / each), 19)));
        row.push((member(state / each + 1), SUCCESSORS));
    })
}

/// A state is its bits, so the last is the ending.
pub(crate) fn hypercube(bits: u64, budget: &Budget) -> Result<Chain> {
    Outline { states: (1 << bits) - 1, start: 0, endings: &["full"], width: bits, own_weights: 0 }
        .fill(budget, |state, row| row.extend((0..bits).map(|bit| (state ^ 1 << bit, 1))))
}

/// The chances of a row are the gaps between random cuts of the unit interval.
pub(crate) fn dense(states: u64, mut random: Random, budget: &Budget) -> Result<Chain> {
    const CERTAIN: u64 = 1000 * BILLION;
    let outline = Outline { states, width: states + 1, own_weights: states + 1, ..SPARSE };
    outline.fill(budget, |_, row| {
        let mut cuts = vec![0, CERTAIN];
        cuts.extend((0..states).map(|_| random.within(1..CERTAIN)));
        cuts.sort_unstable();
        row.extend((0..).zip(cuts.windows(2).map(|gap| gap[1] - gap[0])));
    })
}

/// State `i` has `i + 1` copies of the allele. Only the four basic operations are used, which round
/// alike on every platform.
pub(crate) fn wright_fisher(genes: u64, budget: &Budget) -> Result<Chain> {
    const FIXED_POINT: f64 = (1_u128 << 100) as f64;
    let states = genes - 1;
    let start = genes / 2 - 1;
    let width = genes + 1;
    let outline = Outline { states, start, endings: &["fixed", "lost"], width, own_weights: width };
    outline.fill(budget, |state, row: &mut Vec<(u64, Exact)>| {
        // Binomial terms relative to the largest, each from its neighbour.
        let all = genes as usize;
        let mode = state as usize + 1;
        let growth = |k: usize| ((all - k) * mode) as f64 / ((k + 1) * (all - mode)) as f64;
        let mut terms = vec![1.0; all + 1];
        for k in mode..all {
            terms[k + 1] = terms[k] * growth(k);
        }
        for k in (0..mode).rev() {
            terms[k] = terms[k + 1] / growth(k);
        }
        let total: u128 = terms.iter().map(|term| (term * FIXED_POINT) as u128).sum();
        let chances = terms.iter().map(|term| term / (total as f64 / FIXED_POINT));
        for (copies, chance) in (0..).zip(chances).filter(|&(_, chance)| chance >= 1e-300) {
            let decimal = format!("{chance:e}").parse().expect("a double prints as a decimal");
            row.push(((copies + genes) % width, decimal));
        }
    })
}

/// The state is `side` times the length of the first queue, plus that of the second. An event that
/// a full or an empty queue prevents leaves it as it is.
pub(crate) fn queues(side: u64, budget: &Budget) -> Result<Chain> {
    let outline = Outline { states: side * side, start: 0, endings: &[], width: 3, own_weights: 0 };
    outline.fill(budget, |state, row| {
        let first = state / side;
        let second = state % side;
        row.push((if first + 1 < side { state + side } else { state }, 3));
        row.push((if first > 0 && second + 1 < side { state - side + 1 } else { state }, 10));
        row.push((if second > 0 { state - 1 } else { state }, 10));
    })
}
