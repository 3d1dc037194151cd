//! The structure of a sparse elimination: its order, and the dense fronts that it passes through.
//!
//! The order is approximate minimum degree on the pattern of `A + A'`, rearranged so that each
//! subtree of the elimination tree is contiguous (Liu 1990). Consecutive pivots whose rows have
//! nearly the same pattern share a front.

use std::ops::Range;

use feral_ordering_core::CscPattern;
use feral_ordering_core::quotient_graph::{self, MinDegree, WorkspaceOptions};

use crate::advice::Advice;
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::graph::{Graph, NONE, positions_in};
use crate::solver::direct::pivot::require_memory;

/// A pattern with fewer entries is ordered at once, without a thread to watch the time.
const QUICK_ENTRIES: usize = 10_000;

/// A dense submatrix: some pivots, and the later states that they are joined to.
pub(in crate::solver::direct) struct Front {
    /// Positions in the order of elimination.
    pub pivots: Range<usize>,
    border: Range<usize>,
    /// How many fronts pass their remainder to this one. Their subtrees directly precede it.
    pub children: usize,
}

impl Front {
    pub fn size(&self) -> usize {
        self.pivots.len() + self.border.len()
    }

    /// The entries that the factors keep: the pivots' rows, each with its exit, and their columns.
    pub fn fill(&self) -> usize {
        self.pivots.len().saturating_mul(self.size() + 1 + self.border.len())
    }

    /// The multiply-adds of eliminating the pivots.
    pub fn operations(&self) -> f64 {
        ((self.size() as f64).powi(3) - (self.border.len() as f64).powi(3)) / 3.0
    }
}

/// The fronts of an elimination, children before parents.
#[derive(Default)]
pub(crate) struct Tree {
    /// The state at each position of the order.
    pub(super) order: Vec<u32>,
    /// The position of each state.
    pub(super) positions: Vec<u32>,
    pub(in crate::solver::direct) fronts: Vec<Front>,
    borders: Vec<u32>,
    /// The multiply-adds of all fronts.
    pub operations: f64,
    /// The factors, and room for the largest front with the remainders that wait beside it.
    pub peak_entries: f64,
}

impl Tree {
    /// One front for all `states`.
    pub fn dense(states: usize) -> Self {
        let front = Front { pivots: 0..states, border: 0..0, children: 0 };
        Self {
            order: (0..states as u32).collect(),
            positions: (0..states as u32).collect(),
            operations: front.operations(),
            peak_entries: 4.0 * front.fill() as f64,
            fronts: vec![front],
            borders: Vec::new(),
        }
    }

    pub fn new(graph: Graph<'_>, transpose: Graph<'_>, budget: &Budget) -> Result<Self> {
        let pattern = Pattern::symmetric(graph, transpose)?;
        let is_quick = pattern.neighbours.len() < QUICK_ENTRIES;
        let ordered = || pattern.minimum_degree_order().map(|order| (order, pattern));
        let (order, pattern) = if is_quick { ordered() } else { budget.wait_for(ordered)? }?;
        let order = postorder(&order, &pattern.elimination_tree(&order));
        let mut tree = Self { positions: positions_in(&order), order, ..Self::default() };
        tree.gather_fronts(&pattern, budget)?;
        tree.operations = tree.fronts.iter().map(Front::operations).sum();
        let largest = tree.fronts.iter().map(Front::size).max().unwrap_or(0) as f64;
        tree.peak_entries = tree.fronts.iter().map(|front| front.fill() as f64).sum::<f64>()
            + 3.0 * largest * largest;
        Ok(tree)
    }

    /// The positions of the later states in `front`, in increasing order.
    pub(super) fn border(&self, front: &Front) -> &[u32] {
        &self.borders[front.border.clone()]
    }

    /// The positions of its pivots, and then those of its border.
    #[inline(always)]
    pub(super) fn positions_in(&self, front: &Front) -> impl Iterator<Item = usize> + Clone {
        front.pivots.clone().chain(self.border(front).iter().map(|&position| position as usize))
    }

    /// A pivot is joined to its later neighbours and to the borders of its children.
    fn gather_fronts(&mut self, pattern: &Pattern, budget: &Budget) -> Result<()> {
        let mut open = OpenFront::default();
        // Finished fronts whose parent is still to come.
        let mut orphans: Vec<usize> = Vec::new();
        // `marks[p]` is the first pivot of the latest front that holds position `p`.
        let mut marks = vec![NONE; self.order.len()];
        let mut joined = Vec::new();
        for pivot in 0..self.order.len() as u32 {
            let continues = pivot > 0 && marks[pivot as usize] == open.first;
            if !continues {
                if pivot > 0 {
                    orphans.push(self.close(&mut open, pivot, budget)?);
                }
                (open.first, open.zeros, open.children) = (pivot, 0, 0);
                open.positions.clear();
                open.positions.push(pivot);
            }
            marks[pivot as usize] = open.first;
            let mut join = |position: u32| {
                if position > pivot
                    && std::mem::replace(&mut marks[position as usize], open.first) != open.first
                {
                    joined.push(position);
                }
            };
            let neighbours = pattern.neighbours(self.order[pivot as usize] as usize);
            for state in neighbours {
                join(self.positions[state]);
            }
            let mut children = 0;
            while let Some(child) =
                orphans.pop_if(|child| self.border(&self.fronts[*child]).first() == Some(&pivot))
            {
                for &position in self.border(&self.fronts[child]).iter() {
                    join(position);
                }
                children += 1;
            }
            if continues && !open.absorbs(pivot, joined.len()) {
                self.close(&mut open, pivot, budget)?;
                (open.first, open.zeros, open.children) = (pivot, 0, 1);
                for &position in open.positions.iter().chain(&joined) {
                    marks[position as usize] = pivot;
                }
            }
            open.children += children;
            open.positions.append(&mut joined);
        }
        self.close(&mut open, self.order.len() as u32, budget)?;
        Ok(())
    }

    /// Ends the open front before the pivot `end`, leaves its border in it, and returns its index.
    fn close(&mut self, open: &mut OpenFront, end: u32, budget: &Budget) -> Result<usize> {
        open.positions.retain(|&position| position >= end);
        open.positions.sort_unstable();
        let start = self.borders.len();
        // Every border entry stands for at least two entries of the factors.
        require_memory(budget, 24.0 * (start + open.positions.len()) as f64, self.order.len())?;
        self.borders.extend(&open.positions);
        let pivots = open.first as usize..end as usize;
        let border = start..self.borders.len();
        self.fronts.push(Front { pivots, border, children: open.children });
        Ok(self.fronts.len() - 1)
    }
}

/// The front that is still taking pivots.
#[derive(Default)]
struct OpenFront {
    first: u32,
    /// Its pivots and its border.
    positions: Vec<u32>,
    /// The entries of each triangle that are stored only to keep the front dense.
    zeros: u64,
    children: usize,
}

impl OpenFront {
    /// Takes `pivot` if the `joined` positions that it brings pad the front with few enough zeros.
    fn absorbs(&mut self, pivot: u32, joined: usize) -> bool {
        let pivots = u64::from(pivot - self.first);
        self.zeros += pivots * joined as u64;
        let entries = (pivots + 1) * ((self.positions.len() + joined) as u64 - pivots / 2);
        // The smaller a front is, the more it gains from a pivot, and the more zeros it may have.
        let allowed = match pivots {
            0..4 => entries / 2,
            4..16 => entries / 4,
            _ => entries / 10,
        };
        joined == 0 || self.zeros <= allowed
    }
}

/// The undirected graph of a component, in the index type of the ordering library.
struct Pattern {
    starts: Vec<i32>,
    neighbours: Vec<i32>,
}

impl Pattern {
    fn symmetric(graph: Graph<'_>, transpose: Graph<'_>) -> Result<Self> {
        let entries = graph.targets.len();
        if 3 * entries as u64 + 2 * graph.len() as u64 > i32::MAX as u64 {
            return Err(Error::limit("a cycle has too many transitions to order")
                .advise(&[Advice::ITERATIVE]));
        }
        let mut pattern = Self { starts: vec![0], neighbours: Vec::with_capacity(2 * entries) };
        for state in 0..graph.len() {
            let (mut a, mut b) = (graph.successors(state), transpose.successors(state));
            while let ([x, ..], [y, ..]) = (a, b) {
                pattern.neighbours.push(*x.min(y) as i32);
                (a, b) = (&a[usize::from(x <= y)..], &b[usize::from(y <= x)..]);
            }
            pattern.neighbours.extend(a.iter().chain(b).map(|&state| state as i32));
            pattern.starts.push(pattern.neighbours.len() as i32);
        }
        Ok(pattern)
    }

    fn neighbours(&self, state: usize) -> impl Iterator<Item = usize> {
        let span = self.starts[state] as usize..self.starts[state + 1] as usize;
        self.neighbours[span].iter().map(|&state| state as usize)
    }

    fn minimum_degree_order(&self) -> Result<Vec<u32>> {
        let pattern = CscPattern::new(self.starts.len() - 1, &self.starts, &self.neighbours)
            .expect("rows are sorted and in range");
        // This is all that `feral-amd` does, but for reading the system's clock, which panics in a browser.
        let absorbs_aggressively = true;
        let (order, _) = quotient_graph::order::<MinDegree>(
            &pattern,
            &WorkspaceOptions::default(),
            absorbs_aggressively,
        )
        .map_err(|error| Error::limit(format!("cannot order a cycle: {error}")))?;
        Ok(order.into_iter().map(|state| state as u32).collect())
    }

    /// For each position of `order`, the first later position that elimination joins it to.
    fn elimination_tree(&self, order: &[u32]) -> Vec<u32> {
        let positions = positions_in(order);
        let mut parents = vec![NONE; order.len()];
        // A shortcut from each position towards the root of its subtree so far.
        let mut ancestors = vec![NONE; order.len()];
        for (pivot, &state) in (0..).zip(order) {
            for neighbour in self.neighbours(state as usize) {
                let mut position = positions[neighbour];
                while position < pivot {
                    let next = std::mem::replace(&mut ancestors[position as usize], pivot);
                    if next == NONE {
                        parents[position as usize] = pivot;
                    }
                    position = next;
                }
            }
        }
        parents
    }
}

/// Rearranges `order` so that each subtree is contiguous, with children in their old order.
fn postorder(order: &[u32], parents: &[u32]) -> Vec<u32> {
    let mut sizes = vec![1; order.len()];
    for (position, &parent) in parents.iter().enumerate().filter(|(_, parent)| **parent != NONE) {
        sizes[parent as usize] += sizes[position];
    }
    // From the roots down, each subtree takes the last free slots below its parent.
    let mut free_ends = vec![0; order.len()];
    let mut roots_end = order.len();
    let mut arranged = vec![0; order.len()];
    for position in (0..order.len()).rev() {
        let end = free_ends.get_mut(parents[position] as usize).unwrap_or(&mut roots_end);
        let slot = *end - 1;
        *end -= sizes[position];
        (arranged[slot], free_ends[position]) = (order[position], slot);
    }
    arranged
}
