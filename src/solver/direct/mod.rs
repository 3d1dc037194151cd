//! Method `direct`: subtraction-free elimination (Grassmann, Taksar and Heyman 1985).
//!
//! Eliminating state `k` divides its row by the pivot, taken as the sum of the row's other weights
//! and its exit, and adds `w[i][k]` times that row to each row `i` that leads to `k`. Any order is
//! stable, so the order is chosen for fill alone, and the cost is known before the arithmetic.

mod band;
mod dense;
mod multifrontal;
mod symbolic;

use band::Band;
use multifrontal::Multifrontal;
use symbolic::Tree;

use super::{BlockSolver, Kernel, System};
use crate::budget::Budget;
use crate::chain::{Components, Weighted};
use crate::error::Result;
use crate::number::{Scalar, Slack, sum_depth, sum_pairwise};

/// Factors the equations over the `live` states.
pub(crate) fn factor<'a, S: Scalar>(
    rows: &'a Weighted<'a, S>,
    live: &'a Components,
    budget: &Budget,
) -> Result<BlockSolver<'a, S>> {
    BlockSolver::new(rows, live, true, budget, &|system, budget| {
        Plan::new(&system, budget)?.factor(&system, budget)
    })
}

/// An order of elimination for one component.
pub(super) enum Plan<S> {
    /// The given order, in which rows reach this far below and above the diagonal.
    Band { below: usize, above: usize },
    /// A minimum-degree order. The transpose serves to read columns.
    Tree { tree: Tree, transpose: System<S> },
}

impl<S: Scalar> Plan<S> {
    pub fn new(system: &System<S>, budget: &Budget) -> Result<Self> {
        if let Some(band) = Self::band(system) {
            return Ok(band);
        }
        // The transpose, the symmetric pattern, and the ordering's copy of that.
        let scratch = System::<S>::bytes(system.len(), system.entries())
            + (20 * system.entries() + 100 * system.len()) as f64;
        require_memory(budget, scratch, system.len())?;
        let transpose = system.transposed();
        Ok(Self::Tree { tree: Tree::new(system, &transpose, &budget.less(scratch))?, transpose })
    }

    /// The given order, if the component is so small or so narrow that no other could repay its search.
    pub fn band(system: &System<S>) -> Option<Self> {
        let (mut below, mut above) = (0, 0);
        for state in 0..system.len() {
            if let successors @ [first, ..] = system.successors(state) {
                below = below.max(state.saturating_sub(*first as usize));
                above =
                    above.max((successors[successors.len() - 1] as usize).saturating_sub(state));
            }
        }
        let width = system.entries() / system.len();
        (system.len() <= 48 || below + above <= (2 * width + 16).min(128))
            .then_some(Self::Band { below, above })
    }

    /// The multiply-adds that factoring `states` states takes, and the most numbers that it holds.
    pub fn cost(&self, states: usize) -> (f64, f64) {
        match self {
            Self::Band { below, above } => {
                ((states * below * above) as f64, (states * (below + above + 2)) as f64)
            }
            Self::Tree { tree, .. } => (tree.operations(), tree.peak_entries()),
        }
    }

    pub fn factor(self, system: &System<S>, budget: &Budget) -> Result<Box<dyn Kernel<S>>> {
        let (operations, entries) = self.cost(system.len());
        require_memory(budget, entries * size_of::<S>() as f64, system.len())?;
        budget.require_time(operations * S::NANOSECONDS * 1e-9)?;
        Ok(match self {
            Self::Band { below, above } => Box::new(Band::factor(system, below, above)?),
            Self::Tree { tree, transpose } => {
                Box::new(Multifrontal::factor(system, &transpose, tree, budget)?)
            }
        })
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

/// The dot product, in four interleaved sums so that each addition need not wait for the last.
#[inline(always)]
fn dot<S: Scalar>(a: &[S], b: &[S]) -> S {
    let ((a_quads, a_rest), (b_quads, b_rest)) =
        (a.as_chunks::<4>(), b[..a.len()].as_chunks::<4>());
    let mut sum = S::zero();
    if !a_quads.is_empty() {
        let mut sums: [S; 4] = std::array::from_fn(|_| S::zero());
        for (a, b) in a_quads.iter().zip(b_quads) {
            (0..4).for_each(|lane| sums[lane].add_product(&a[lane], &b[lane]));
        }
        sum = sums[0].plus(&sums[1]).plus(&sums[2].plus(&sums[3]));
    }
    a_rest.iter().zip(b_rest).for_each(|(a, b)| sum.add_product(a, b));
    sum
}

/// The slack of one elimination step that updates `touched` rows from a row of `width` weights,
/// with its share of the two substitutions. The derivation is in docs/bounds.md.
fn step_slack<S: Scalar>(touched: usize, width: usize) -> Slack {
    Slack::roundings::<S>((2 * touched + 1) * (sum_depth(width) + 5) + touched + width + 4)
}
