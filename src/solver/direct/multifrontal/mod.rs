//! Sparse elimination through a tree of dense fronts (Duff and Reid 1983).
//!
//! Even where a chain needs wide exponents, most of its fronts do not. So each front is kept in doubles
//! if it can be, and the same factors serve both arithmetics.

mod assembly;
pub(super) mod dense;
pub(super) mod panel;
mod symbolic;

use std::sync::{Arc, OnceLock};

pub(super) use symbolic::Tree;

use self::panel::Pivots;
use super::pivot::step_slack;
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::graph::SparseRows;
use crate::number::{Scalar, Slack, add_multiple, are_in_range, check_range, dot};
use crate::parallel::map_pieces;
use crate::solver::kernel::one_by_one;
use crate::solver::renumbered::gathered;
use crate::solver::system::System;
use crate::solver::{Direction, Effort, Goal, Kernel};

/// The least and the most right sides that are solved together, and the most entries that they may have.
const PANEL_WIDTHS: [usize; 2] = [8, 128];
const PANEL_ENTRIES: usize = 1 << 23;

/// The factors of each front: the pivots' rows, then the border's weights towards the pivots.
pub(super) struct Multifrontal<W> {
    tree: Tree,
    /// Front after front; empty if `W` has more digits.
    doubles: Vec<f64>,
    /// The factors of the fronts that are not in doubles.
    wide: Vec<OnceLock<Vec<W>>>,
    slack: Slack,
}

impl<W: Scalar> Multifrontal<W> {
    pub fn factor<S: Scalar<Wider = W>>(
        system: &System<S>,
        transpose: &SparseRows<S>,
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
            for later in border..front.size() {
                slack += step_slack::<S>(later, later + 1);
            }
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
        let fronts = &self.tree.fronts;
        let mut doubles = &self.doubles[..];
        let mut narrow = Vec::new();
        let mut wide = Vec::new();
        let is_forward = matches!(pass, Pass::Lower | Pass::UpperTransposed);
        for step in 0..fronts.len() {
            let index = if is_forward { step } else { fronts.len() - 1 - step };
            let front = &fronts[index];
            let pivots = fronts[index].pivots.len();
            let own = if is_forward {
                doubles.split_off(..front.fill())
            } else {
                doubles.split_off(doubles.len().saturating_sub(front.fill())..)
            };
            let own = own.unwrap_or_default();
            let factors = self.wide[index].get();
            let positions = self.tree.positions_in(front);
            let entries = positions.clone().map(|position| &x[position]);
            let changed = positions.take(if is_forward { front.size() } else { pivots });
            if const { S::HAS_DOUBLE_DIGITS }
                && factors.is_none()
                && let Some(unit) = S::in_doubles(entries.clone(), &mut narrow)
            {
                pass.apply(own, &mut narrow, pivots);
                if are_in_range(narrow.iter()) {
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

    /// The totals for a panel of right sides, whose rows are in the order of elimination. All fronts
    /// must be in doubles. Tells whether the panel stayed in range.
    fn solve_panel(&self, x: &mut [f64], width: usize) -> bool {
        let mut rest = &self.doubles[..];
        let fronts = self.tree.fronts.iter();
        let fronts = Vec::from_iter(fronts.map(|own| (own, rest.split_off(..own.fill()))));
        let forward = fronts.iter().map(|front| (front, true));
        let mut own = Vec::new();
        for (&(front, factors), is_forward) in
            forward.chain(fronts.iter().rev().map(|front| (front, false)))
        {
            let pivots = front.pivots.len();
            let (upper, lower) = factors.unwrap_or_default().split_at(pivots * (front.size() + 1));
            let upper = Pivots { factors: upper, stride: front.size() + 1, width };
            own.clear();
            for position in self.tree.positions_in(front) {
                own.extend_from_slice(&x[position * width..][..width]);
            }
            if is_forward {
                let (solved, border) = own.split_at_mut(pivots * width);
                upper.forward(0..pivots, solved);
                let lower = Pivots { factors: lower, stride: pivots, width };
                lower.add_product(0..front.size() - pivots, 0..pivots, solved, border);
            } else {
                upper.backward(0..pivots, &mut own);
                own.truncate(pivots * width);
            }
            if !are_in_range(own.iter()) {
                return false;
            }
            for (position, row) in self.tree.positions_in(front).zip(own.chunks_exact(width)) {
                x[position * width..][..width].copy_from_slice(row);
            }
        }
        true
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
        let size = x.len();
        let (upper, lower) = factors.split_at(pivots * (size + 1));
        let rows = upper.chunks_exact(size + 1).map(|row| &row[..size]);
        let border_rows = lower.chunks_exact(pivots);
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
    fn solve(&self, direction: Direction, b: &mut [S], _: &Goal) -> Result<Slack> {
        let [first, second] = match direction {
            Direction::Totals => [Pass::Lower, Pass::Upper],
            Direction::Visits => [Pass::UpperTransposed, Pass::LowerTransposed],
        };
        gathered(&self.tree.order, b, &|x| {
            self.sweep(x, first)?;
            self.sweep(x, second).map(|()| self.slack)
        })
    }

    fn solve_all(&self, direction: Direction, all: &mut [&mut [S]], goal: &Goal) -> Result<Slack> {
        let order = &self.tree.order;
        let is_narrow = S::IS_DOUBLE && self.wide.iter().all(|front| front.get().is_none());
        let width =
            (PANEL_ENTRIES / order.len()).min(all.len().div_ceil(2)).clamp(1, PANEL_WIDTHS[1]);
        let slacks = map_pieces(all.chunks_mut(width), |sides| {
            let width = sides.len();
            if is_narrow && direction == Direction::Totals && width >= PANEL_WIDTHS[0] {
                goal.budget.check_time()?;
                let mut x = Vec::with_capacity(order.len() * width);
                for &state in order {
                    x.extend(
                        sides.iter().map(|b| b[state as usize].to_narrow().unwrap_or(f64::NAN)),
                    );
                }
                if self.solve_panel(&mut x, width) {
                    for (&state, row) in order.iter().zip(x.chunks_exact(width)) {
                        for (b, &value) in sides.iter_mut().zip(row) {
                            b[state as usize] = S::from_double(value);
                        }
                    }
                    return Ok(self.slack);
                }
            }
            one_by_one(sides, &|b| self.solve(direction, b, goal))
        });
        slacks.into_iter().try_fold(Slack::NONE, |most, slack| Ok(most.max(slack?)))
    }

    fn widened(&self) -> Option<Box<dyn Kernel<S::Wider>>> {
        Some(Box::new(self.clone()))
    }

    fn effort(&self) -> Effort {
        Effort::eliminated(assembly::fill(&self.tree.fronts) - self.tree.order.len())
    }
}
