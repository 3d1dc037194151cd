//! The component that is most of a long interval, found by sweeps. Those are much quicker than a
//! depth-first search.

use std::iter::successors;
use std::ops::Range;

use crate::graph::adjacency::{BATCH, CACHED_STATES, Graph};
use crate::graph::reach::reached;

const LEAST_STATES: usize = 256;

/// Where a state lies beside a component.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    /// The component leads to it, and it does not lead back.
    After,
    Within,
    /// The component leads to it, and it may yet turn out to lead back.
    Open,
    /// The component does not lead to it.
    Apart,
}

/// The side of each state, for a component among those of the `interval` that are `inside`. Any `root`
/// reaches all of them. `None` if the sweeps do not find one soon.
pub(super) fn sides(
    graph: Graph<'_>,
    root: Option<usize>,
    interval: Range<usize>,
    inside: &impl Fn(usize) -> bool,
) -> Option<Vec<Side>> {
    let inside = |state: usize| interval.contains(&state) && inside(state);
    let root = root.filter(|&root| interval.len() >= LEAST_STATES && inside(root));
    if let Some(root) = root.filter(|_| !graph.is_shuffled()) {
        let states = interval.clone().filter(|&state| inside(state));
        return returning_to(graph, root, states.map(|state| state as u32).collect());
    }
    // Two more passes pay only where a depth-first search would wait for memory.
    if interval.len() <= CACHED_STATES.max(graph.len() / 2) {
        return None;
    }
    let pivot = pivot(graph, interval.clone(), &inside)?;
    returning_to(graph, pivot, reached(graph, pivot, inside))
}

/// A state that is likely to lie in a large component: the end of a walk that prefers long rows.
fn pivot(
    graph: Graph<'_>,
    interval: Range<usize>,
    inside: &impl Fn(usize) -> bool,
) -> Option<usize> {
    /// The walks that are tried, their steps, and the choices at each.
    const FEW: usize = 16;
    let onward = |&state: &usize| {
        let targets = graph.successors(state).iter().take(FEW).map(|&to| to as usize);
        targets.filter(|&to| to != state && inside(to)).max_by_key(|&to| graph.span(to).len())
    };
    let mut starts = interval.clone().step_by(interval.len() / FEW);
    starts.find_map(|start| successors(Some(start), onward).nth(FEW))
}

/// Sweeps to and fro through the states that a `pivot` has `reached`, to find those that lead back to it.
fn returning_to(graph: Graph<'_>, pivot: usize, mut reached: Vec<u32>) -> Option<Vec<Side>> {
    const MOST_SWEEPS: usize = 24;
    /// The sweeps may look at each state so often, on average.
    const MOST_LOOKS: usize = 8;
    let mut sides = vec![Side::Apart; graph.len()];
    for &state in &reached {
        sides[state as usize] = Side::Open;
    }
    sides[pivot] = Side::Within;
    let mut looks = MOST_LOOKS * reached.len();
    let is_shuffled = graph.is_shuffled();
    for sweep in 0..MOST_SWEEPS {
        looks = looks.checked_sub(reached.len())?;
        let mut changed = false;
        for batch in reached.chunks(BATCH) {
            if is_shuffled {
                graph.fetch(batch);
            }
            for &state in batch.iter().filter(|&&state| state as usize != pivot) {
                let mut ahead =
                    graph.successors(state as usize).iter().map(|&to| sides[to as usize]);
                if ahead.clone().any(|side| side == Side::Within) {
                    sides[state as usize] = Side::Within;
                    changed = true;
                } else if ahead.all(|side| side != Side::Open) {
                    sides[state as usize] = Side::After;
                }
            }
        }
        reached.retain(|&state| sides[state as usize] == Side::Open);
        if !changed {
            for state in reached {
                sides[state as usize] = Side::After;
            }
            return (sweep > 0).then_some(sides);
        }
        reached.reverse();
    }
    None
}

#[cfg(test)]
mod tests {
    use rand::seq::SliceRandom;
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::graph::{Components, SparseRows, reachable};

    /// Rings with chords, each of which leads to the next and to the last. The states have these `numbers`.
    fn rings(sizes: &[usize], numbers: &[u32], random: &mut Xoshiro256PlusPlus) -> SparseRows {
        let last = numbers.len() - 1;
        let mut successors = vec![Vec::new(); numbers.len()];
        let mut first = 0;
        for &size in sizes {
            for at in 0..size {
                let mut targets =
                    vec![first + (at + 1) % size, first + random.random_range(0..size)];
                targets.extend(if at == 0 { vec![(first + size).min(last), last] } else { vec![] });
                successors[numbers[first + at] as usize]
                    .extend(targets.iter().map(|&to| numbers[to]));
            }
            first += size;
        }
        let mut rows = SparseRows::default();
        for mut targets in successors {
            targets.sort_unstable();
            targets.dedup();
            rows.push_row(targets.into_iter().map(|to| (to, ())));
        }
        rows
    }

    #[test]
    fn components_around_a_large_one_come_in_order_however_they_are_numbered() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let sizes = [1, 40, 1, 2 * CACHED_STATES, 1, 1, 300, 2, 1];
        let states = sizes.iter().sum::<usize>();
        for shuffled in [100, states] {
            let mut numbers = Vec::from_iter(0..states as u32);
            numbers.rotate_left(500);
            for piece in numbers.chunks_mut(shuffled) {
                piece.shuffle(&mut random);
            }
            let rows = rings(&sizes, &numbers, &mut random);
            let graph = rows.graph();
            assert!(sides(graph, None, 0..states, &|_| true).is_some());

            let mut rest = &numbers[..];
            let mut expected = sizes.map(|size| rest.split_off(..size).unwrap().to_vec());
            expected.iter_mut().for_each(|members| members.sort_unstable());
            expected.reverse();
            for root in [None, Some(numbers[0] as usize)] {
                let mut found = Vec::new();
                let components = Components::rooted(graph, &vec![true; states], root);
                components.for_each(|members| found.push(members.to_vec()));
                assert_eq!(found, expected);
            }
            let marks = reachable(graph, numbers[100] as usize);
            assert!((0..states).all(|at| marks[numbers[at] as usize] == (at >= 42)));
        }
    }
}
