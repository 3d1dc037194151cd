//! Assembling and factoring the fronts, on all threads.

use std::ops::Range;
use std::sync::{Mutex, OnceLock};

use super::dense;
use super::symbolic::{Front, Tree};
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::graph::SparseRows;
use crate::number::{Scalar, are_in_range, zeros};
use crate::pages::on_huge_pages;
use crate::parallel::{PARALLEL_STATES, in_pool, map_pieces};
use crate::solver::direct::pivot::require_memory;
use crate::solver::system::System;

/// A subtree is shared among threads only if its products take longer than this, and are this share of all.
const PARALLEL_NANOSECONDS: f64 = 5e5;
const LEAST_SHARE: f64 = 1.0 / 32.0;

/// The factors in doubles, and for each front those that are not.
type Factors<W> = (Vec<f64>, Vec<OnceLock<Vec<W>>>);

pub(super) fn factor<S: Scalar>(
    system: &System<S>,
    transpose: &SparseRows<S>,
    tree: &Tree,
    budget: &Budget,
) -> Result<Factors<S::Wider>> {
    let fill = fill(&tree.fronts);
    // The factors of a lone front stay where they are made.
    let is_lone = tree.fronts.len() == 1;
    let mut doubles =
        on_huge_pages(vec![0.0; if S::HAS_DOUBLE_DIGITS && !is_lone { fill } else { 0 }]);
    let wide = vec![OnceLock::new(); tree.fronts.len()];
    let job = Job { system, transpose, tree, wide: &wide, budget };
    let mut assembler = Assembler::new(&job);
    in_pool(fill, || assembler.factor_subtree(0..wide.len(), &mut doubles))?;
    if is_lone && wide[0].get().is_none() {
        doubles = assembler.doubles;
    }
    Ok((doubles, wide))
}

struct Job<'a, S: Scalar> {
    system: &'a System<S>,
    transpose: &'a SparseRows<S>,
    tree: &'a Tree,
    wide: &'a [OnceLock<Vec<S::Wider>>],
    budget: &'a Budget,
}

/// What a front leaves to its parent: for each state of its border, a row of weights and an exit.
struct Remainder<'a, W> {
    border: &'a [u32],
    values: Values<W>,
}

enum Values<W> {
    Doubles(Vec<f64>),
    Wide(Vec<W>),
}

/// One thread's passage through consecutive fronts.
struct Assembler<'a, S: Scalar> {
    job: &'a Job<'a, S>,
    /// The index in the current front of each position that it holds.
    indices: Vec<u32>,
    /// The current front, in either arithmetic.
    doubles: Vec<f64>,
    wide: Vec<S::Wider>,
    remainders: Vec<Remainder<'a, S::Wider>>,
}

impl<'a, S: Scalar> Assembler<'a, S> {
    fn new(job: &'a Job<'a, S>) -> Self {
        let (doubles, wide, remainders) = Default::default();
        Self { job, indices: vec![0; job.system.len()], doubles, wide, remainders }
    }

    /// Factors a whole subtree: first its branches, on all threads, and then its trunk.
    fn factor_subtree(&mut self, subtree: Range<usize>, mut factors: &mut [f64]) -> Result<()> {
        let Job { tree, budget, .. } = *self.job;
        // The fronts alternate: some of the trunk, a branch, more of the trunk, and so on.
        let mut trunk = Vec::new();
        let mut branches = Vec::new();
        let mut next = subtree.start;
        let mut take = |end: usize| {
            let fronts = std::mem::replace(&mut next, subtree.start + end)..subtree.start + end;
            let own = factors.split_off_mut(..fill(&tree.fronts[fronts.clone()]));
            (fronts, own.unwrap_or_default())
        };
        let least = (PARALLEL_NANOSECONDS / S::NANOSECONDS).max(tree.operations * LEAST_SHARE);
        for branch in branches_of(&tree.fronts[subtree.clone()], least) {
            trunk.push(take(branch.start));
            branches.push(take(branch.end));
        }
        trunk.push(take(subtree.len()));
        // A thread takes over the scratch space that another branch has left.
        let idle = Mutex::new(Vec::new());
        let idle = || idle.lock().expect("no thread panics with the lock");
        let remainders = map_pieces(branches, |(fronts, factors)| {
            let spare = idle().pop();
            let mut assembler = spare.unwrap_or_else(|| Self::new(self.job));
            assembler.factor_subtree(fronts, factors)?;
            let remainder = assembler.remainders.pop();
            idle().push(assembler);
            Ok(remainder)
        });
        idle().clear();
        let mut remainders = remainders.into_iter().collect::<Result<Vec<_>>>()?.into_iter();
        let stages = trunk.len() as f64;
        for (stage, (fronts, mut factors)) in trunk.into_iter().enumerate() {
            if subtree.len() == tree.fronts.len() {
                budget.report("eliminating", stage as f64 / stages);
            }
            for index in fronts {
                let own = factors.split_off_mut(..tree.fronts[index].fill());
                self.factor(index, own.unwrap_or_default())?;
            }
            self.remainders.extend(remainders.next().flatten());
        }
        Ok(())
    }

    /// Factors one front, into `doubles` if it can.
    fn factor(&mut self, index: usize, doubles: &mut [f64]) -> Result<()> {
        let Job { tree, budget, .. } = *self.job;
        budget.check_cancelled()?;
        let front = &tree.fronts[index];
        for (at, position) in (0..).zip(tree.positions_in(front)) {
            self.indices[position] = at;
        }
        let first_child = self.remainders.len() - front.children;
        let children = &self.remainders[first_child..];
        let parts = Parts { job: self.job, front, indices: &self.indices, children };
        let is_narrow = const { S::HAS_DOUBLE_DIGITS }
            && children.iter().all(|child| matches!(child.values, Values::Doubles(_)))
            && parts.assemble(&mut self.doubles, S::to_narrow, |_| unreachable!("none is wide"));
        let narrow = if is_narrow { parts.eliminate(&mut self.doubles, doubles)? } else { None };
        let values = match narrow {
            Some(values) => Values::Doubles(values),
            None => {
                let bytes = tree.peak_entries * size_of::<S::Wider>() as f64;
                require_memory(budget, bytes, tree.order.len())?;
                parts.assemble(&mut self.wide, |weight| Some(weight.clone().into()), Clone::clone);
                let mut factors = vec![Scalar::zero(); front.fill()];
                let values =
                    parts.eliminate(&mut self.wide, &mut factors)?.ok_or_else(Error::range)?;
                self.job.wide[index].get_or_init(|| factors);
                let narrow = values.iter().map(Scalar::to_narrow).collect::<Option<_>>();
                narrow.map_or(Values::Wide(values), Values::Doubles)
            }
        };
        self.remainders.truncate(first_child);
        self.remainders.push(Remainder { border: tree.border(front), values });
        Ok(())
    }
}

/// What a front is made of.
struct Parts<'a, S: Scalar> {
    job: &'a Job<'a, S>,
    front: &'a Front,
    indices: &'a [u32],
    children: &'a [Remainder<'a, S::Wider>],
}

impl<S: Scalar> Parts<'_, S> {
    /// Adds up the front from the matrix and from its children's remainders. Tells whether all weights
    /// of the matrix could be converted.
    fn assemble<T: Scalar>(
        &self,
        values: &mut Vec<T>,
        convert: impl Fn(&S) -> Option<T> + Sync,
        convert_wide: impl Fn(&S::Wider) -> T,
    ) -> bool {
        let Self { job: &Job { system, transpose, tree, .. }, front, indices, children } = *self;
        let size = front.size();
        let stride = front.size() + 1;
        if tree.fronts.len() == 1 {
            return self.assemble_whole(values, convert);
        }
        let mut fits = true;
        if values.capacity() < size * stride {
            *values = zeros(size * stride);
        } else {
            values.clear();
            values.resize(size * stride, T::zero());
        }
        let mut set = |at: usize, weight: &S| match convert(weight) {
            Some(weight) => values[at] = weight,
            None => fits = false,
        };
        for (index, pivot) in front.pivots.clone().enumerate() {
            let state = tree.order[pivot] as usize;
            let later = |(state, weight)| {
                let position = tree.positions[state] as usize;
                (position > pivot).then(|| (indices[position] as usize, weight))
            };
            for (column, weight) in system.rows.row(state).filter_map(later) {
                set(index * stride + column, weight);
            }
            for (row, weight) in transpose.row(state).filter_map(later) {
                set(row * stride + index, weight);
            }
            set(index * stride + size, &system.exits[state]);
        }
        let mut columns = Vec::new();
        for child in children {
            columns.clear();
            columns.extend(child.border.iter().map(|&position| indices[position as usize]));
            columns.push(size as u32);
            match &child.values {
                Values::Doubles(own) => extend_add(values, &columns, own, |&x| T::from_double(x)),
                Values::Wide(own) => extend_add(values, &columns, own, &convert_wide),
            }
        }
        fits
    }

    /// The same for a front that has all states, and so their whole rows.
    fn assemble_whole<T: Scalar>(
        &self,
        values: &mut Vec<T>,
        convert: impl Fn(&S) -> Option<T> + Sync,
    ) -> bool {
        let &Job { system, tree, .. } = self.job;
        let size = system.len();
        let height = PARALLEL_STATES.div_ceil(size + 1);
        *values = on_huge_pages(vec![T::zero(); size * (size + 1)]);
        let strips = values.chunks_mut(height * (size + 1)).zip(tree.order.chunks(height));
        let fit = map_pieces(strips, |(rows, states)| {
            for (row, &state) in rows.chunks_mut(size + 1).zip(states) {
                for (target, weight) in system.rows.row(state as usize) {
                    row[tree.positions[target] as usize] = convert(weight)?;
                }
                row[size] = convert(&system.exits[state as usize])?;
            }
            Some(())
        });
        !fit.contains(&None)
    }

    /// Eliminates the pivots of the assembled `values` into any `factors`, and gives the remainder.
    /// `None` if they leave the range of `T`.
    fn eliminate<T: Scalar>(&self, values: &mut [T], factors: &mut [T]) -> Result<Option<Vec<T>>> {
        let size = self.front.size();
        let pivots = self.front.pivots.len();
        if !dense::eliminate(values, size, pivots, self.job.budget)? {
            return Ok(None);
        }
        let (pivot_rows, border_rows) = values.split_at(pivots * (size + 1));
        let (upper, lower) = factors.split_at_mut_checked(pivot_rows.len()).unwrap_or_default();
        upper.clone_from_slice(&pivot_rows[..upper.len()]);
        let mut remainder = Vec::with_capacity((size - pivots) * (size - pivots + 1));
        for (kept, row) in lower.chunks_exact_mut(pivots).zip(border_rows.chunks_exact(size + 1)) {
            kept.clone_from_slice(&row[..pivots]);
            remainder.extend_from_slice(&row[pivots..]);
        }
        Ok(are_in_range(lower.iter()).then_some(remainder))
    }
}

/// Adds a `remainder` to the rows and `columns` of a `front`. The last column is that of the exits.
#[inline(always)]
fn extend_add<R, T: Scalar>(
    front: &mut [T],
    columns: &[u32],
    remainder: &[R],
    convert: impl Fn(&R) -> T,
) {
    let stride = columns[columns.len() - 1] as usize + 1;
    for (weights, &row) in remainder.chunks_exact(columns.len()).zip(columns) {
        let row = &mut front[row as usize * stride..][..stride];
        for (&column, weight) in columns.iter().zip(weights) {
            row[column as usize].add(&convert(weight));
        }
    }
}

pub(super) fn fill(fronts: &[Front]) -> usize {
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
            let small = children.iter().filter(|child| is_small(child.1));
            chosen.extend(small.map(|child| child.0.clone()));
        }
        roots.truncate(roots.len() - front.children);
        roots.push((first..index + 1, work));
    }
    chosen.sort_unstable_by_key(|subtree| subtree.start);
    chosen
}
