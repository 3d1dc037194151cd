//! Sparse elimination through a tree of dense fronts (Duff and Reid 1983).

use std::ops::Range;

use rayon::prelude::*;

use super::dense;
use super::pivot::{add_multiple, step_slack};
use super::symbolic::{Front, Tree};
use crate::budget::Budget;
use crate::error::Result;
use crate::number::{Scalar, Slack, check_range, dot};
use crate::parallel::in_pool;
use crate::simd::vectorized;
use crate::solver::equations::Goal;
use crate::solver::system::{System, gathered};
use crate::solver::{Effort, Kernel};

/// A subtree is shared among threads only if its products take longer than this.
const PARALLEL_NANOSECONDS: f64 = 5e5;

/// The factors, front after front: the pivots' rows, then the border's weights towards the pivots.
pub(super) struct Multifrontal<S> {
    tree: Tree,
    values: Vec<S>,
    slack: Slack,
}

/// What a front leaves to its parent: for each state of its border, a row of weights and an exit.
struct Remainder<'a, S> {
    border: &'a [u32],
    values: Vec<S>,
}

/// One thread's passage through consecutive fronts.
struct Assembler<'a, S> {
    system: &'a System<S>,
    transpose: &'a System<S>,
    tree: &'a Tree,
    /// The index in the current front of each position that it holds.
    indices: Vec<u32>,
    front: Vec<S>,
    remainders: Vec<Remainder<'a, S>>,
}

impl<'a, S: Scalar> Assembler<'a, S> {
    fn new(system: &'a System<S>, transpose: &'a System<S>, tree: &'a Tree) -> Self {
        let indices = vec![0; system.len()];
        Self { system, transpose, tree, indices, front: Vec::new(), remainders: Vec::new() }
    }

    /// Factors a whole subtree: first its branches, on all threads, and then its trunk.
    fn factor_subtree(
        &mut self,
        fronts: &[Front],
        mut factors: &mut [S],
        budget: &Budget,
    ) -> Result<()> {
        // The fronts alternate: some of the trunk, a branch, more of the trunk, and so on.
        let (mut trunk, mut branches, mut next) = (Vec::new(), Vec::new(), 0);
        let mut take = |end: usize| {
            let fronts = &fronts[std::mem::replace(&mut next, end)..end];
            (fronts, factors.split_off_mut(..fill(fronts)).expect("room for each front"))
        };
        let least = PARALLEL_NANOSECONDS.max(self.tree.operations * S::NANOSECONDS / 32.0);
        for branch in branches_of(fronts, least / S::NANOSECONDS) {
            trunk.push(take(branch.start));
            branches.push(take(branch.end));
        }
        trunk.push(take(fronts.len()));
        let factor_branch = |assembler: &mut Self, (fronts, factors)| {
            assembler.factor_subtree(fronts, factors, budget).map(|()| assembler.remainders.pop())
        };
        let assembler = || Self::new(self.system, self.transpose, self.tree);
        let remainders: Vec<_> = match branches.is_empty() {
            true => Vec::new(),
            false => branches
                .into_par_iter()
                .map_init(assembler, factor_branch)
                .collect::<Result<_>>()?,
        };
        let (mut remainders, stages) = (remainders.into_iter().flatten(), trunk.len() as f64);
        let is_whole = fronts.len() == self.tree.fronts.len();
        for (stage, (fronts, factors)) in trunk.into_iter().enumerate() {
            if is_whole {
                budget.report("eliminating", stage as f64 / stages);
            }
            self.factor(fronts, factors, budget)?;
            self.remainders.extend(remainders.next());
        }
        Ok(())
    }

    /// Adds up the front from the matrix and from its children's remainders.
    fn assemble(&mut self, front: &Front) {
        let Self { system, transpose, tree, indices, front: values, remainders } = self;
        let (size, stride) = (front.size(), front.size() + 1);
        let positions = front
            .pivots
            .clone()
            .chain(tree.border(front).iter().map(|&position| position as usize));
        (0..).zip(positions).for_each(|(index, position)| indices[position] = index);
        values.clear();
        values.resize(size * stride, S::zero());
        for (index, pivot) in front.pivots.clone().enumerate() {
            let state = tree.order[pivot] as usize;
            let later = |(state, weight): (usize, &S)| {
                let position = tree.positions[state] as usize;
                (position > pivot).then(|| (indices[position] as usize, weight.clone()))
            };
            system
                .row(state)
                .filter_map(later)
                .for_each(|(column, weight)| values[index * stride + column] = weight);
            transpose
                .row(state)
                .filter_map(later)
                .for_each(|(row, weight)| values[row * stride + index] = weight);
            values[index * stride + size] = system.exits[state].clone();
        }
        let mut columns = Vec::new();
        for child in remainders.drain(remainders.len() - front.children..) {
            columns.clear();
            columns.extend(child.border.iter().map(|&position| indices[position as usize]));
            columns.push(size as u32);
            for (weights, &row) in child.values.chunks_exact(columns.len()).zip(&columns) {
                let row = &mut values[row as usize * stride..][..stride];
                columns
                    .iter()
                    .zip(weights)
                    .for_each(|(&column, weight)| row[column as usize].add(weight));
            }
        }
    }

    /// Factors consecutive `fronts` into `factors`.
    fn factor(&mut self, fronts: &[Front], mut factors: &mut [S], budget: &Budget) -> Result<()> {
        for front in fronts {
            budget.check_cancelled()?;
            self.assemble(front);
            let (size, pivots) = (front.size(), front.pivots.len());
            dense::eliminate(&mut self.front, size, pivots, budget)?;
            let (pivot_rows, border_rows) = self.front.split_at(pivots * (size + 1));
            check_range(pivot_rows)?;
            let (upper, lower) = factors
                .split_off_mut(..front.fill())
                .expect("room for each front")
                .split_at_mut(pivots * size);
            for (kept, row) in upper.chunks_exact_mut(size).zip(pivot_rows.chunks_exact(size + 1)) {
                kept.clone_from_slice(&row[..size]);
            }
            let mut values = Vec::with_capacity((size - pivots) * (size - pivots + 1));
            for (kept, row) in
                lower.chunks_exact_mut(pivots).zip(border_rows.chunks_exact(size + 1))
            {
                kept.clone_from_slice(&row[..pivots]);
                values.extend_from_slice(&row[pivots..]);
            }
            check_range(lower)?;
            self.remainders.push(Remainder { border: self.tree.border(front), values });
        }
        Ok(())
    }
}

fn fill(fronts: &[Front]) -> usize {
    fronts.iter().map(Front::fill).sum()
}

/// The subtrees that hang from the *trunk*: the path of fronts that have most of the work below them.
/// There are none if all `fronts` take under `least` operations.
fn branches_of(fronts: &[Front], least: f64) -> Vec<Range<usize>> {
    let operations = fronts.iter().map(Front::operations).sum::<f64>();
    if operations < least {
        return Vec::new();
    }
    let mut chosen = Vec::new();
    // The subtrees that have no parent yet, with their work.
    let mut roots: Vec<(Range<usize>, f64)> = Vec::new();
    for (index, front) in fronts.iter().enumerate() {
        let children = &roots[roots.len() - front.children..];
        let first = children.first().map_or(index, |child| child.0.start);
        let work = front.operations() + children.iter().map(|child| child.1).sum::<f64>();
        let is_small = |work: f64| work <= operations / 2.0;
        if !is_small(work) {
            chosen.extend(
                children.iter().filter(|child| is_small(child.1)).map(|child| child.0.clone()),
            );
        }
        roots.truncate(roots.len() - front.children);
        roots.push((first..index + 1, work));
    }
    chosen.sort_unstable_by_key(|subtree| subtree.start);
    chosen
}

impl<S: Scalar> Multifrontal<S> {
    pub fn factor(
        system: &System<S>,
        transpose: &System<S>,
        tree: Tree,
        budget: &Budget,
    ) -> Result<Self> {
        let mut values = vec![S::zero(); fill(&tree.fronts)];
        in_pool(values.len(), || {
            Assembler::new(system, transpose, &tree).factor_subtree(
                &tree.fronts,
                &mut values,
                budget,
            )
        })?;

        let mut slack = Slack::NONE;
        for front in &tree.fronts {
            let border = front.size() - front.pivots.len();
            (border..front.size()).for_each(|later| slack += step_slack::<S>(later, later + 1));
            // Adding the remainder to the parent perturbs each of its rows once more.
            slack += Slack::roundings::<S>(2 * border);
        }
        Ok(Self { tree, values, slack })
    }

    /// Runs `step` on each front, in the order of elimination or its reverse. It gets the pivots'
    /// rows, the border's rows, and the front's entries of `x`, which are then written back.
    #[inline(always)]
    fn sweep(
        &self,
        x: &mut [S],
        forward: bool,
        step: impl Fn(&[S], &[S], &mut [S], usize),
    ) -> Result<()> {
        let (fronts, mut factors) = (&self.tree.fronts, &self.values[..]);
        let mut local = Vec::new();
        for index in 0..fronts.len() {
            let front = &fronts[if forward { index } else { fronts.len() - 1 - index }];
            let own = if forward {
                factors.split_off(..front.fill())
            } else {
                factors.split_off(factors.len() - front.fill()..)
            };
            let (pivots, border) = (front.pivots.len(), self.tree.border(front));
            let (upper, lower) =
                own.expect("each front has its factors").split_at(pivots * front.size());
            local.clear();
            local.extend(x[front.pivots.clone()].iter().cloned());
            local.extend(border.iter().map(|&position| x[position as usize].clone()));
            vectorized(
                #[inline(always)]
                || step(upper, lower, &mut local, pivots),
            );
            let positions =
                front.pivots.clone().chain(border.iter().map(|&position| position as usize));
            let changed = if forward { local.len() } else { pivots };
            positions
                .zip(&mut local[..changed])
                .for_each(|(position, value)| x[position] = value.take());
        }
        check_range(x)
    }
}

impl<S: Scalar> Kernel<S> for Multifrontal<S> {
    fn solve(&self, b: &mut [S], _: &Goal) -> Result<Slack> {
        gathered(&self.tree.order, b, |x| {
            self.sweep(
                x,
                true,
                #[inline(always)]
                |upper, lower, x, pivots| {
                    for (pivot, row) in upper.chunks_exact(x.len()).enumerate() {
                        x[pivot] = x[pivot].plus(&dot(&row[..pivot], x)).times(&row[pivot]);
                    }
                    let (solved, border) = x.split_at_mut(pivots);
                    border
                        .iter_mut()
                        .zip(lower.chunks_exact(pivots))
                        .for_each(|(sum, row)| sum.add(&dot(row, solved)));
                },
            )?;
            self.sweep(
                x,
                false,
                #[inline(always)]
                |upper, _, x, _| {
                    for (pivot, row) in upper.chunks_exact(x.len()).enumerate().rev() {
                        x[pivot] = x[pivot].plus(&dot(&row[pivot + 1..], &x[pivot + 1..]));
                    }
                },
            )?;
            Ok(self.slack)
        })
    }

    fn solve_transposed(&self, b: &mut [S], _: &Goal) -> Result<Slack> {
        gathered(&self.tree.order, b, |x| {
            self.sweep(
                x,
                true,
                #[inline(always)]
                |upper, _, x, _| {
                    for (pivot, row) in upper.chunks_exact(x.len()).enumerate() {
                        let mass = x[pivot].clone();
                        add_multiple(&mut x[pivot + 1..], &mass, &row[pivot + 1..]);
                    }
                },
            )?;
            self.sweep(
                x,
                false,
                #[inline(always)]
                |upper, lower, x, pivots| {
                    let size = x.len();
                    let (own, border) = x.split_at_mut(pivots);
                    border
                        .iter()
                        .zip(lower.chunks_exact(pivots))
                        .for_each(|(flow, row)| add_multiple(own, flow, row));
                    for (pivot, row) in upper.chunks_exact(size).enumerate().rev() {
                        let flow = own[pivot].times(&row[pivot]);
                        add_multiple(own, &flow, &row[..pivot]);
                        own[pivot] = flow;
                    }
                },
            )?;
            Ok(self.slack)
        })
    }

    fn effort(&self) -> Effort {
        Effort { eliminated: 1, fill: self.values.len(), ..Effort::default() }
    }
}
