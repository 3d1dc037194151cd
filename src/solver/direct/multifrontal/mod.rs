//! Sparse elimination through a tree of dense fronts (Duff and Reid 1983).
//!
//! Even where a chain needs wide exponents, most of its fronts do not. So each front is kept in doubles
//! if it can be, and the same factors serve both arithmetics.

mod assembly;
mod dense;
mod symbolic;

use std::sync::{Arc, OnceLock};

pub(super) use symbolic::Tree;

use super::pivot::{add_multiple, step_slack};
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::number::{Scalar, Slack, check_range, dot};
use crate::solver::equations::Goal;
use crate::solver::system::{System, gathered};
use crate::solver::{Effort, Kernel};

/// The factors of each front: the pivots' rows, then the border's weights towards the pivots.
pub(super) struct Multifrontal<W> {
    tree: Tree,
    /// Front after front; empty if `W` has more digits.
    doubles: Vec<f64>,
    /// Those that are not in doubles.
    wide: Vec<OnceLock<Vec<W>>>,
    slack: Slack,
}

impl<W: Scalar> Multifrontal<W> {
    pub fn factor<S: Scalar<Wider = W>>(
        system: &System<S>,
        transpose: &System<S>,
        tree: Tree,
        budget: &Budget,
    ) -> Result<Self>
    where
        W: From<S>,
    {
        let (doubles, wide) = assembly::factor(system, transpose, &tree, budget)?;
        let mut slack = Slack::NONE;
        for front in &tree.fronts {
            let border = front.size() - front.pivots.len();
            (border..front.size()).for_each(|later| slack += step_slack::<S>(later, later + 1));
            // Adding the remainder to the parent perturbs each of its rows once more.
            slack += Slack::roundings::<S>(2 * border);
        }
        Ok(Self { tree, doubles, wide, slack })
    }

    /// Makes a `pass` through the fronts, on a vector in the order of elimination.
    fn sweep<S: Scalar<Wider = W> + TryFrom<W>>(&self, x: &mut [S], pass: Pass) -> Result<()>
    where
        W: From<S>,
    {
        let (fronts, mut doubles) = (&self.tree.fronts, &self.doubles[..]);
        let (mut narrow, mut wide) = (Vec::new(), Vec::new());
        let is_forward = matches!(pass, Pass::Lower | Pass::UpperTransposed);
        for step in 0..fronts.len() {
            let index = if is_forward { step } else { fronts.len() - 1 - step };
            let (front, pivots) = (&fronts[index], fronts[index].pivots.len());
            let own = match is_forward {
                true => doubles.split_off(..front.fill()),
                false => doubles.split_off(doubles.len().saturating_sub(front.fill())..),
            };
            let (factors, own) = (self.wide[index].get(), own.unwrap_or_default());
            let (entries, changed) = (
                self.tree.positions_in(front).map(|position| &x[position]),
                self.tree.positions_in(front).take(if is_forward { front.size() } else { pivots }),
            );
            if const { S::HAS_DOUBLE_DIGITS }
                && factors.is_none()
                && let Some(unit) = S::in_doubles(entries.clone(), &mut narrow)
            {
                pass.apply(own, &mut narrow, pivots);
                if check_range(&narrow).is_ok() {
                    for (position, &value) in changed.zip(&narrow) {
                        x[position] = S::from_double(value).times(&unit);
                    }
                    continue;
                }
            }
            wide.clear();
            wide.extend(entries.cloned().map(W::from));
            let widened = || Vec::from_iter(own.iter().copied().map(W::from_double));
            match factors {
                Some(factors) => pass.apply(factors, &mut wide, pivots),
                None => pass.apply(&widened(), &mut wide, pivots),
            }
            for (position, value) in changed.zip(wide.drain(..)) {
                x[position] = value.try_into().map_err(|_| Error::range())?;
            }
        }
        check_range(x)
    }

    fn substitute<S: Scalar<Wider = W> + TryFrom<W>>(
        &self,
        b: &mut [S],
        passes: [Pass; 2],
    ) -> Result<Slack>
    where
        W: From<S>,
    {
        gathered(&self.tree.order, b, |x| {
            passes.into_iter().try_for_each(|pass| self.sweep(x, pass)).map(|()| self.slack)
        })
    }
}

/// A triangular solve.
#[derive(Clone, Copy)]
enum Pass {
    Lower,
    Upper,
    UpperTransposed,
    LowerTransposed,
}

impl Pass {
    /// The share of one front, whose entries of the vector are `x`.
    fn apply<S: Scalar>(self, factors: &[S], x: &mut [S], pivots: usize) {
        let (upper, lower) = factors.split_at(pivots * x.len());
        let (rows, border_rows) = (upper.chunks_exact(x.len()), lower.chunks_exact(pivots));
        S::vectorized(
            #[inline(always)]
            || match self {
                Self::Lower => {
                    for (pivot, row) in rows.clone().enumerate() {
                        x[pivot] = x[pivot].plus(&dot(&row[..pivot], x)).times(&row[pivot]);
                    }
                    let (solved, border) = x.split_at_mut(pivots);
                    for (sum, row) in border.iter_mut().zip(border_rows.clone()) {
                        sum.add(&dot(row, solved));
                    }
                }
                Self::Upper => {
                    for (pivot, row) in rows.clone().enumerate().rev() {
                        x[pivot] = x[pivot].plus(&dot(&row[pivot + 1..], &x[pivot + 1..]));
                    }
                }
                Self::UpperTransposed => {
                    for (pivot, row) in rows.clone().enumerate() {
                        let mass = x[pivot].clone();
                        add_multiple(&mut x[pivot + 1..], &mass, &row[pivot + 1..]);
                    }
                }
                Self::LowerTransposed => {
                    let (own, border) = x.split_at_mut(pivots);
                    for (flow, row) in border.iter().zip(border_rows.clone()) {
                        add_multiple(own, flow, row);
                    }
                    for (pivot, row) in rows.clone().enumerate().rev() {
                        let flow = own[pivot].times(&row[pivot]);
                        add_multiple(own, &flow, &row[..pivot]);
                        own[pivot] = flow;
                    }
                }
            },
        );
    }
}

impl<S: Scalar> Kernel<S> for Arc<Multifrontal<S::Wider>> {
    fn solve(&self, b: &mut [S], _: &Goal) -> Result<Slack> {
        self.substitute(b, [Pass::Lower, Pass::Upper])
    }

    fn solve_transposed(&self, b: &mut [S], _: &Goal) -> Result<Slack> {
        self.substitute(b, [Pass::UpperTransposed, Pass::LowerTransposed])
    }

    fn widened(&self) -> Option<Box<dyn Kernel<S::Wider>>> {
        Some(Box::new(self.clone()))
    }

    fn effort(&self) -> Effort {
        Effort { eliminated: 1, fill: assembly::fill(&self.tree.fronts), ..Effort::default() }
    }
}
