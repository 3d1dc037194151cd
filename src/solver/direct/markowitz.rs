//! Eliminating the cheap states of a lopsided component, one at a time (Markowitz 1957).
//!
//! Where most transitions have no reverse, as among a board's long jumps, an order for `A + A'`
//! predicts far more fill than there is. Here the next pivot is the state with the least product of
//! predecessors and successors, until what remains is dense enough for another kernel.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::pivot::{normalize, step_slack};
use crate::budget::Budget;
use crate::error::Result;
use crate::graph::{Levels, SparseRows, pairs, sort_by_target};
use crate::number::{Scalar, Slack, check_range, require_safe};
use crate::solver::renumbered::gathered;
use crate::solver::system::System;
use crate::solver::{Direction, Effort, Goal, Kernel};

/// The rest is dense enough once a pivot would update one of its entries in this many.
const DENSE_ENOUGH: u64 = 16;
/// What one update costs here, with its share of the searching.
const UPDATE_NANOSECONDS: f64 = 20.0;
/// The updates allowed for each entry of the component, and besides.
const WORK_PER_ENTRY: u64 = 20;
const FREE_WORK: u64 = 30_000_000;
/// No level of a flat mesh has more states than this many times the root of their number.
const MESH_WIDTH: f64 = 4.0;

/// Prepares a kernel for the states that remain, within a budget.
pub(crate) type Finish<'a, S> = &'a dyn Fn(System<S>, &Budget) -> Result<Box<dyn Kernel<S>>>;

/// The steps taken, and the kernel for the states that remain.
pub(super) struct Markowitz<S> {
    steps: Steps<S>,
    remaining: Vec<u32>,
    kernel: Box<dyn Kernel<S>>,
}

#[derive(Default)]
struct Steps<S> {
    /// Each eliminated state, with the inverse of its pivot.
    pivots: Vec<(u32, S)>,
    /// For each step, the weights that led to its state, and its chances of going on; in any order.
    sources: SparseRows<S>,
    targets: SparseRows<S>,
    slack: Slack,
}

/// The matrix while it changes.
struct Working<S> {
    /// Unordered; `None` once the state is eliminated.
    rows: Vec<Option<Vec<(u32, S)>>>,
    exits: Vec<S>,
    /// The states that lead to each, some of them since eliminated; and how many are not.
    predecessors: Vec<Vec<u32>>,
    in_degrees: Vec<u32>,
    /// One more than each state's index in the pivot's row, or 0.
    slots: Vec<u32>,
    work: u64,
}

impl<S: Scalar> Working<S> {
    fn new(system: System<S>) -> Self {
        let states = system.len();
        let rows =
            (0..states).map(|state| Some(pairs(system.rows.slices(state)).collect())).collect();
        let mut predecessors = vec![Vec::new(); states];
        for state in 0..states {
            for &target in system.graph().successors(state) {
                predecessors[target as usize].push(state as u32);
            }
        }
        let in_degrees = predecessors.iter().map(|states| states.len() as u32).collect();
        Self {
            rows,
            slots: vec![0; states],
            exits: system.exits,
            predecessors,
            in_degrees,
            work: 0,
        }
    }

    /// The updates that eliminating `state` would take, unless it is eliminated.
    fn cost(&self, state: u32) -> Option<u64> {
        let successors = self.rows[state as usize].as_ref()?.len();
        Some(successors as u64 * u64::from(self.in_degrees[state as usize]))
    }

    /// Eliminates `pivot`, as the next of the `steps`.
    fn eliminate(&mut self, pivot: u32, steps: &mut Steps<S>) -> Result<()> {
        let step = steps.pivots.len();
        steps.targets.push_row(self.rows[pivot as usize].take().unwrap_or_default());
        let first = steps.targets.starts[step];
        let columns = &steps.targets.targets[first..];
        let chances = &mut steps.targets.weights[first..];
        let inverse = normalize(chances, Some(&self.exits[pivot as usize]));
        let exit = self.exits[pivot as usize].times(&inverse);
        check_range(chances)?;
        require_safe(inverse.in_range() && exit.in_range())?;
        for (slot, &column) in (1..).zip(columns) {
            self.slots[column as usize] = slot;
            self.in_degrees[column as usize] -= 1;
        }
        // The last row that had each of the pivot's columns already; slot 0 takes all others.
        let mut seen_by = vec![pivot; columns.len() + 1];
        for source in std::mem::take(&mut self.predecessors[pivot as usize]) {
            let Some(row) = &mut self.rows[source as usize] else { continue };
            let Some(at) = row.iter().position(|entry| entry.0 == pivot) else { continue };
            let (_, weight) = row.swap_remove(at);
            require_safe(weight.in_range())?;
            for (column, sum) in row.iter_mut() {
                let slot = self.slots[*column as usize] as usize;
                seen_by[slot] = source;
                if slot > 0 {
                    sum.add_product(&weight, &chances[slot - 1]);
                }
            }
            for ((&column, chance), &seen) in columns.iter().zip(&*chances).zip(&seen_by[1..]) {
                if seen != source && column != source {
                    row.push((column, weight.times(chance)));
                    self.predecessors[column as usize].push(source);
                    self.in_degrees[column as usize] += 1;
                }
            }
            self.exits[source as usize].add_product(&weight, &exit);
            self.work += (row.len() + columns.len()) as u64;
            steps.sources.push(source, weight);
        }
        for &column in columns {
            self.slots[column as usize] = 0;
        }
        steps.sources.end_row();
        steps.pivots.push((pivot, inverse));
        steps.slack += step_slack::<S>(steps.sources.graph().span(step).len(), columns.len() + 1);
        Ok(())
    }

    /// The states that are left, and their equations.
    fn into_remainder(mut self) -> Result<(Vec<u32>, System<S>)> {
        drop(self.predecessors);
        let mut remaining = Vec::new();
        let mut entries = 0;
        for (state, row) in self.rows.iter().enumerate() {
            let Some(row) = row else { continue };
            self.slots[state] = remaining.len() as u32;
            remaining.push(state as u32);
            entries += row.len();
        }
        let mut system = System::with_capacity(remaining.len(), entries);
        for (row, exit) in self.rows.into_iter().zip(self.exits) {
            let Some(mut row) = row else { continue };
            sort_by_target(&mut row);
            for (column, weight) in row {
                system.rows.push(self.slots[column as usize], weight);
            }
            system.end_row(exit);
        }
        check_range(&system.rows.weights)?;
        check_range(&system.exits)?;
        Ok((remaining, system))
    }
}

impl<S: Scalar> Markowitz<S> {
    /// Whether most transitions have no reverse, the graph is no flat mesh, and there is room.
    pub fn suits(system: &System<S>, budget: &Budget) -> bool {
        system.graph().reciprocity() < 0.5
            && Levels::of(system.graph()).widest as f64 > MESH_WIDTH * (system.len() as f64).sqrt()
            && budget.affords(4.0 * System::<S>::bytes(4 * system.len(), system.entries()))
    }

    /// Eliminates while that is cheap, and hands the rest to `finish`: sooner, if its dense fronts
    /// would be quicker and fit in `spare` entries.
    pub fn factor(
        system: System<S>,
        spare: usize,
        budget: &Budget,
        finish: Finish<'_, S>,
    ) -> Result<Self> {
        let states = system.len();
        let entries = system.entries();
        let mut working = Working::new(system);
        // The least cost under which each state is queued.
        let mut queued = Vec::from_iter((0..states as u32).filter_map(|state| working.cost(state)));
        let mut queue = BinaryHeap::from_iter(queued.iter().copied().zip(0_u32..).map(Reverse));
        let mut steps = Steps::default();
        while let Some(Reverse((recorded, state))) = queue.pop() {
            let is_latest = recorded == queued[state as usize];
            let Some(cost) = working.cost(state).filter(|_| is_latest) else { continue };
            if cost > recorded {
                queued[state as usize] = cost;
                queue.push(Reverse((cost, state)));
                continue;
            }
            let step = steps.pivots.len();
            let bytes = System::<S>::bytes(0, 1) * (2 * entries as u64 + working.work) as f64;
            let is_spent = working.work > FREE_WORK + WORK_PER_ENTRY * entries as u64
                || !budget.affords(bytes);
            let dense_entries = ((states - step) as u64).pow(2);
            let is_dense = dense_entries == 1 || cost * DENSE_ENOUGH > dense_entries;
            let is_dense_quicker = dense_entries <= spare as u64 / 3
                && cost as f64 * UPDATE_NANOSECONDS > dense_entries as f64 * S::NANOSECONDS;
            if is_dense || is_dense_quicker || is_spent {
                break;
            }
            working.eliminate(state, &mut steps)?;
            for &neighbour in
                steps.sources.slices(step).0.iter().chain(steps.targets.slices(step).0)
            {
                if let Some(cost) = working.cost(neighbour)
                    && cost < queued[neighbour as usize]
                {
                    queued[neighbour as usize] = cost;
                    queue.push(Reverse((cost, neighbour)));
                }
            }
            if steps.pivots.len().is_multiple_of(1 << 8) {
                budget.check_time()?;
            }
        }
        drop((queue, queued));
        let (remaining, system) = working.into_remainder()?;
        let entries = steps.sources.entries() + steps.targets.entries();
        let kernel =
            finish(system, &budget.less(System::<S>::bytes(2 * steps.pivots.len(), entries)))?;
        Ok(Self { steps, remaining, kernel })
    }
}

impl<S: Scalar> Kernel<S> for Markowitz<S> {
    /// The transposed solve swaps the two triangles, and divides by the pivots in its second pass.
    fn solve(&self, direction: Direction, b: &mut [S], goal: &Goal) -> Result<Slack> {
        let Steps { pivots, sources, targets, slack } = &self.steps;
        let is_transposed = direction == Direction::Visits;
        let (lower, upper) = if is_transposed { (targets, sources) } else { (sources, targets) };
        for (step, (state, inverse)) in pivots.iter().enumerate() {
            let own = &mut b[*state as usize];
            if !is_transposed {
                *own = own.times(inverse);
            }
            let value = own.clone();
            for (other, weight) in lower.row(step) {
                b[other].add_product(weight, &value);
            }
        }
        check_range(b)?;
        let rest = gathered(&self.remaining, b, &|rest| self.kernel.solve(direction, rest, goal))?;
        for (step, (state, inverse)) in pivots.iter().enumerate().rev() {
            let mut sum = b[*state as usize].take();
            for (other, weight) in upper.row(step) {
                sum = sum.plus(&weight.times(&b[other]));
            }
            b[*state as usize] = if is_transposed { sum.times(inverse) } else { sum };
        }
        check_range(b)?;
        Ok(*slack + rest)
    }

    fn effort(&self) -> Effort {
        let Steps { pivots, sources, targets, .. } = &self.steps;
        let rest = self.kernel.effort();
        Effort { fill: rest.fill + pivots.len() + sources.entries() + targets.entries(), ..rest }
    }
}
