//! The slow modes of a chain whose exits, or whose links between clusters, are rare.
//!
//! Let `Z` spread one *level* over each cluster, and `A = I - P`. Then `A Z` holds only exits and
//! weak links, so it is known without cancellation, and `E = Z' A Z` is a small chain that is
//! eliminated without subtraction. Adding `A Z E^-1 Z'` to `A` moves its tiny eigenvalues to about 1.

use std::collections::BTreeMap;

use crate::budget::Budget;
use crate::error::{ErrorKind, Result};
use crate::graph::SparseRows;
use crate::number::sum_interleaved;
use crate::simd::vectorized;
use crate::solver::{Direction, Goal, Kernel, System, direct};

/// A link is weak if it is this much less likely than the likeliest of its row.
const WEAK: f64 = 0.02;
/// With more clusters than this, all states are taken as one.
const MOST_CLUSTERS: usize = 2000;
/// A right side of the coarse chain leaves out what is below this share of its largest entry.
const NEGLIGIBLE: f64 = 1e-20;

pub(super) struct Clusters {
    of_states: Vec<u32>,
    count: usize,
    exits: Vec<f64>,
    /// A state, the cluster of another that it leads to, and the chance.
    links: Vec<(u32, u32, f64)>,
    /// Solves with `E`.
    coarse: Box<dyn Kernel<f64>>,
}

/// The least and the most. Chances are ordered as their bits, and those are compared in vectors.
fn extremes(chances: &[f64]) -> [f64; 2] {
    let bits = || chances.iter().map(|chance| chance.to_bits() as i64);
    let found = vectorized(
        #[inline(always)]
        || {
            bits().fold([1_f64.to_bits() as i64, 0], |[least, most], bits| {
                [least.min(bits), most.max(bits)]
            })
        },
    );
    found.map(|bits| f64::from_bits(bits as u64))
}

/// The components of the strong links, taken both ways, and their number.
fn strongly_linked(matrix: &SparseRows<f64>) -> Option<(Vec<u32>, usize)> {
    let has_weak = |chances: &[f64]| {
        let [least, most] = extremes(chances);
        least < WEAK * most
    };
    if !has_weak(&matrix.weights)
        || !(0..matrix.len()).any(|state| has_weak(matrix.slices(state).1))
    {
        return None;
    }
    // A parent is never a later state.
    let mut parents = Vec::from_iter(0..matrix.len() as u32);
    let root = |parents: &mut [u32], mut state: usize| {
        while parents[state] as usize != state {
            parents[state] = parents[parents[state] as usize];
            state = parents[state] as usize;
        }
        state
    };
    for state in 0..matrix.len() {
        let weak = WEAK * extremes(matrix.slices(state).1)[1];
        let mut own = root(&mut parents, state);
        for (target, _) in matrix.row(state).filter(|&(_, &chance)| chance >= weak) {
            let other = root(&mut parents, target);
            parents[own.max(other)] = own.min(other) as u32;
            own = own.min(other);
        }
    }
    let mut count = 0;
    for state in 0..parents.len() {
        let parent = parents[state] as usize;
        parents[state] = if parent == state { count } else { parents[parent] };
        count += u32::from(parent == state);
    }
    (count as usize <= MOST_CLUSTERS).then_some((parents, count as usize))
}

impl Clusters {
    /// `None` if the chances between the clusters are beyond doubles.
    pub fn new(matrix: &SparseRows<f64>, exits: Vec<f64>, budget: &Budget) -> Result<Option<Self>> {
        let (of_states, count) =
            strongly_linked(matrix).unwrap_or_else(|| (vec![0; matrix.len()], 1));
        let mut links = Vec::new();
        let mut rows = vec![(BTreeMap::<u32, f64>::new(), 0.0); count];
        for (state, &own) in of_states.iter().enumerate() {
            let (row, exit) = &mut rows[own as usize];
            *exit += exits[state];
            for (target, &chance) in matrix.row(state).take_while(|_| count > 1) {
                if of_states[target] != own {
                    links.push((state as u32, of_states[target], chance));
                    *row.entry(of_states[target]).or_default() += chance;
                }
            }
        }
        let mut system = System::with_capacity(count, links.len());
        for (row, exit) in rows {
            system.rows.push_row(row);
            system.exits.push(exit);
        }
        match direct::kernel(system, 0, budget) {
            Err(error) if error.kind() == ErrorKind::Range => Ok(None),
            coarse => Ok(Some(Self { of_states, count, exits, links, coarse: coarse? })),
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn level(&self, levels: &[f64], state: usize) -> f64 {
        levels[self.of_states[state] as usize]
    }

    /// `Z' v`, for the entries of `v` from the state `first` on.
    #[inline(always)]
    pub fn sums(&self, first: usize, v: &[f64]) -> Vec<f64> {
        if self.count == 1 {
            return vec![sum_interleaved(v)];
        }
        let mut sums = vec![0.0; self.count];
        for (&cluster, entry) in self.of_states[first..].iter().zip(v) {
            sums[cluster as usize] += entry;
        }
        sums
    }

    /// Moves each cluster's mean offset into its level.
    pub fn centre(&self, levels: &mut [f64], offsets: &mut [f64]) {
        let sums = self.sums(0, offsets);
        let sizes = self.sums(0, &vec![1.0; offsets.len()]);
        let means = (0..self.count).map(|cluster| {
            let old = levels[cluster];
            levels[cluster] += sums[cluster] / sizes[cluster];
            old - levels[cluster]
        });
        self.add_levels(&Vec::from_iter(means), 0, offsets);
    }

    /// The links of the `len` states from `first` on.
    fn links(&self, first: usize, len: usize) -> &[(u32, u32, f64)] {
        let at = |state: usize| self.links.partition_point(|link| (link.0 as usize) < state);
        &self.links[at(first)..at(first + len)]
    }

    /// `scale E^-1` times the sum of the `parts`, or the same with the transpose. Any vector
    /// will do where that is out of range.
    pub fn solve(
        &self,
        parts: &[Vec<f64>],
        scale: f64,
        direction: Direction,
        goal: &Goal,
    ) -> Vec<f64> {
        let sum = |cluster: usize| parts.iter().map(|part| part[cluster]).sum::<f64>();
        let sums = Vec::from_iter((0..self.count).map(sum));
        let size = sums.iter().fold(f64::MIN_POSITIVE, |size, sum| size.max(sum.abs()));
        let [more, less] = [size, -size].map(|size| {
            let share = |sum: &f64| if sum / size > NEGLIGIBLE { sum / size } else { 0.0 };
            let mut part = Vec::from_iter(sums.iter().map(share));
            let solved = self.coarse.solve(direction, &mut part, goal);
            solved.map_or_else(|_| vec![0.0; sums.len()], |_| part)
        });
        more.iter().zip(less).map(|(more, less)| (more - less) * size * scale).collect()
    }

    /// Adds `A Z levels` from the state `first` on, with `term` applied to each of the terms of an entry.
    pub fn add_image(
        &self,
        levels: &[f64],
        first: usize,
        term: impl Fn(f64) -> f64,
        image: &mut [f64],
    ) {
        for &(state, other, chance) in self.links(first, image.len()) {
            image[state as usize - first] +=
                term(chance * (self.level(levels, state as usize) - levels[other as usize]));
        }
        let entries = image.iter_mut().zip(&self.exits[first..]);
        match *levels {
            [level] => entries.for_each(|(entry, exit)| *entry += term(exit * level)),
            _ => entries.zip(&self.of_states[first..]).for_each(|((entry, exit), &cluster)| {
                *entry += term(exit * levels[cluster as usize])
            }),
        }
    }

    /// Adds `Z levels` from the state `first` on.
    pub fn add_levels(&self, levels: &[f64], first: usize, v: &mut [f64]) {
        for (entry, &cluster) in v.iter_mut().zip(&self.of_states[first..]) {
            *entry += levels[cluster as usize];
        }
    }

    /// `(A Z)' v` from the state `first` on: the flow out of each cluster, less that into it.
    pub fn outflow(&self, first: usize, v: &[f64]) -> Vec<f64> {
        let leaving = v.iter().zip(&self.exits[first..]).map(|(entry, exit)| entry * exit);
        let mut flows = self.sums(first, &Vec::from_iter(leaving));
        for &(state, other, chance) in self.links(first, v.len()) {
            let flow = chance * v[state as usize - first];
            flows[self.of_states[state as usize] as usize] += flow;
            flows[other as usize] -= flow;
        }
        flows
    }
}
