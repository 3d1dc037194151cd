//! The measure of a reversible chain, by which multigrid weighs its rows.

use crate::graph::SparseRows;
use crate::parallel::map_chunks;

/// The rows that are checked, and by how much the logarithms of a link's two flows may differ.
const SAMPLE: usize = 2000;
const IMBALANCE: f64 = 0.01;
/// No weight is below `e` to this power, where the largest is 1.
const LOWEST: f64 = -400.0;

/// Weights with `w[i] p[i][j] = w[j] p[j][i]`, if a sample shows that there are such.
pub(super) fn reversible_measure(chances: &SparseRows<f64>) -> Option<Vec<f64>> {
    let states = chances.len();
    // `ln(w[to] / w[from])`
    let rise = |from: usize, to: usize, chance: f64| {
        let ratio = chance / weight(chances, to, from)?;
        Some(if ratio == 1.0 { 0.0 } else { ratio.ln() }).filter(|rise| rise.is_finite())
    };
    let mut logarithms = vec![f64::NAN; states];
    logarithms[0] = 0.0;
    // The search sweeps upward, and keeps a stack only for the states that it finds behind the sweep.
    let mut behind = Vec::new();
    for sweep in 0..states {
        let mut next = Some(sweep).filter(|&state| !logarithms[state].is_nan());
        while let Some(state) = next {
            let is_checked = state % (states / SAMPLE + 1) == 0;
            for (target, &chance) in chances.row(state) {
                let known = logarithms[target];
                if known.is_nan() {
                    logarithms[target] = logarithms[state] + rise(state, target, chance)?;
                    behind.extend((target < sweep).then_some(target));
                } else if is_checked
                    && (logarithms[state] + rise(state, target, chance)? - known).abs() > IMBALANCE
                {
                    return None;
                }
            }
            next = behind.pop();
        }
    }
    let top = logarithms.iter().copied().fold(0.0, f64::max);
    map_chunks(&mut logarithms, |_, values| {
        for value in values {
            *value = (*value - top).max(LOWEST).exp();
        }
    });
    Some(logarithms)
}

/// Whether a sample of the shortest round trips has about the same chance in both directions (Kolmogorov's criterion).
pub(crate) fn may_be_reversible<T>(rows: &SparseRows<T>, to_double: impl Fn(&T) -> f64) -> bool {
    /// The rows that are looked at, and the entries of each.
    const ROWS: usize = 64;
    const ENTRIES: usize = 6;
    let weight = |from, to| weight(rows, from, to).map_or(0.0, &to_double);
    let steps = |from: usize| {
        rows.row(from).take(ENTRIES).map(move |(to, _)| (to, weight(from, to) / weight(to, from)))
    };
    (0..rows.len()).step_by(rows.len() / ROWS + 1).all(|state| {
        let twice = |(middle, first)| steps(middle).map(move |(to, second)| (to, first * second));
        let paths = Vec::from_iter(steps(state).chain(steps(state).flat_map(twice)));
        let agree =
            |a: &(usize, f64), b: &(usize, f64)| a.0 != b.0 || (a.1 / b.1).ln().abs() <= 1e-5;
        paths.iter().all(|a| paths.iter().all(|b| agree(a, b)))
    })
}

/// The most that a walk of so many `steps` gains in `ln(forth / back)` by following the drift, from a few states.
/// The chance to go that far against the drift is about `e` to the minus that.
pub(crate) fn steepest_climb<T>(
    rows: &SparseRows<T>,
    steps: usize,
    to_double: impl Fn(&T) -> f64,
) -> f64 {
    const STARTS: usize = 8;
    let climb = |mut state: usize| {
        let mut height = 0.0;
        for _ in 0..steps {
            let rise = |(to, forth)| {
                Some((to, (to_double(forth) / to_double(weight(rows, to, state)?)).ln()))
            };
            let steepest = rows.row(state).filter_map(rise).max_by(|a, b| a.1.total_cmp(&b.1));
            let Some((to, rise)) = steepest.filter(|own| own.1 > 0.0) else { break };
            state = to;
            height += rise;
        }
        height
    };
    (0..rows.len()).step_by(rows.len() / STARTS + 1).map(climb).fold(0.0, f64::max)
}

fn weight<T>(rows: &SparseRows<T>, from: usize, to: usize) -> Option<&T> {
    let (targets, weights) = rows.slices(from);
    targets.binary_search(&(to as u32)).ok().map(|at| &weights[at])
}
