//! Method `direct`: subtraction-free elimination (Grassmann, Taksar and Heyman 1985).
//!
//! Eliminating state `k` divides its row by the pivot, taken as the sum of the row's other weights
//! and its exit, and adds `w[i][k]` times that row to each row `i` that leads to `k`. Any order is
//! stable, so the order is chosen for fill alone.

mod band;
mod dense;
mod markowitz;
mod multifrontal;
mod narrow;
mod symbolic;
#[cfg(test)]
mod tests;

use markowitz::Markowitz;
use multifrontal::Multifrontal;
use symbolic::Tree;

use super::blocks::Prepare;
use super::{BlockSolver, Kernel, System};
use crate::budget::Budget;
use crate::chain::{Components, Graph, Weighted};
use crate::error::Result;
use crate::number::{Scalar, Slack, dot, sum_depth, sum_pairwise};

/// Factors the equations over the `live` states.
pub(crate) fn factor<'a, S: Scalar>(
    rows: &'a Weighted<'a, S>,
    live: &'a Components,
    budget: &Budget,
) -> Result<BlockSolver<'a, S>> {
    BlockSolver::new(rows, live, true, budget, &|system, budget| {
        reduce(system, rows.graph, budget, &|rest, budget| Plan::new(&rest, budget)?.factor(budget))
    })
}

/// Eliminates what is sure to be cheap, which may be everything, and hands the rest to `finish`.
/// To save time, it may take as much memory as the `whole` chain does.
pub(super) fn reduce<S: Scalar>(
    system: System<S>,
    whole: Graph<'_>,
    budget: &Budget,
    finish: Prepare<'_, S>,
) -> Result<Box<dyn Kernel<S>>> {
    if let Some(kernel) = narrow::factor(&system, budget)? {
        Ok(kernel)
    } else if Markowitz::suits(&system, budget) {
        let finish = |rest, budget: &Budget| {
            narrow::factor(&rest, budget)?.map_or_else(|| finish(rest, budget), Ok)
        };
        Ok(Box::new(Markowitz::factor(system, whole.transitions(0..whole.len()), budget, &finish)?))
    } else {
        finish(system, budget)
    }
}

/// An elimination in minimum-degree order, whose cost is known before any arithmetic.
pub(super) struct Plan<'a, S> {
    system: &'a System<S>,
    transpose: System<S>,
    tree: Tree,
}

impl<'a, S: Scalar> Plan<'a, S> {
    pub fn new(system: &'a System<S>, budget: &Budget) -> Result<Self> {
        // The transpose, the symmetric pattern, and the ordering's copy of that.
        let scratch = System::<S>::bytes(system.len(), system.entries())
            + (20 * system.entries() + 100 * system.len()) as f64;
        require_memory(budget, scratch, system.len())?;
        let transpose = system.transposed();
        Ok(Self { tree: Tree::new(system, &transpose, &budget.less(scratch))?, system, transpose })
    }

    pub fn nanoseconds(&self) -> f64 {
        self.tree.operations() * S::NANOSECONDS
    }

    pub fn factor(self, budget: &Budget) -> Result<Box<dyn Kernel<S>>> {
        require_memory(
            budget,
            self.tree.peak_entries() * size_of::<S>() as f64,
            self.system.len(),
        )?;
        budget.require_time(self.nanoseconds() * 1e-9)?;
        Ok(Box::new(Multifrontal::factor(self.system, &self.transpose, self.tree, budget)?))
    }
}

fn require_memory(budget: &Budget, bytes: f64, states: usize) -> Result<()> {
    if budget.affords(bytes) {
        return Ok(());
    }
    let work = format!("eliminating a cycle of {states} states");
    budget.require(bytes, &work, "try --method iterative, or raise --max-memory")
}

/// Divides the rest of a pivot's row by its sum, and returns the inverse of that sum.
#[inline(always)]
fn normalize<S: Scalar>(rest: &mut [S]) -> S {
    let inverse = sum_pairwise(rest).inverse();
    rest.iter_mut().for_each(|weight| *weight = weight.times(&inverse));
    inverse
}

/// `sums += factor * terms`.
#[inline(always)]
fn add_multiple<S: Scalar>(sums: &mut [S], factor: &S, terms: &[S]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| sum.add_product(factor, term));
}

/// The slack of one elimination step that updates `touched` rows from a row of `width` weights,
/// with its share of the two substitutions. The derivation is in docs/bounds.md.
fn step_slack<S: Scalar>(touched: usize, width: usize) -> Slack {
    Slack::roundings::<S>((2 * touched + 1) * (sum_depth(width) + 5) + touched + width + 4)
}
