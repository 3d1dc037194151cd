//! Eliminating the cheap states of a lopsided component, one at a time (Markowitz 1957).
//!
//! Where most transitions have no reverse, as among a board's long jumps, an order for `A + A'`
//! predicts far more fill than there is. Here the next pivot is the state with the least product of
//! predecessors and successors, until what remains is dense enough for another kernel.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::pivot::step_slack;
use crate::budget::Budget;
use crate::error::Result;
use crate::graph::Levels;
use crate::number::{Scalar, Slack, check_range, sum_pairwise};
use crate::solver::equations::Goal;
use crate::solver::system::{System, gathered};
use crate::solver::{Effort, Kernel};

/// The rest is dense enough once a pivot would update one of its entries in this many.
const DENSE_ENOUGH: usize = 16;
/// What one update costs here, with its share of the searching.
const UPDATE_NANOSECONDS: f64 = 20.0;
/// The updates allowed for each entry of the component, and besides.
const WORK_PER_ENTRY: usize = 20;
const FREE_WORK: usize = 30_000_000;

/// Prepares a kernel for the states that remain, within a budget.
pub(crate) type Finish<'a, S> = &'a dyn Fn(System<S>, &Budget) -> Result<Box<dyn Kernel<S>>>;

/// States with their weights.
type Entries<S> = [(u32, S)];

/// An eliminated state. Its entries end at these positions, and begin where the last step's end.
struct Pivot<S> {
    state: u32,
    inverse: S,
    sources_end: usize,
    targets_end: usize,
}

/// The steps taken, and the kernel for the states that remain.
pub(super) struct Markowitz<S> {
    steps: Vec<Pivot<S>>,
    /// For each step, the weights that led to its state, and its chances of going on.
    sources: Vec<(u32, S)>,
    targets: Vec<(u32, S)>,
    remaining: Vec<u32>,
    kernel: Box<dyn Kernel<S>>,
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
    work: usize,
}

impl<S: Scalar> Working<S> {
    fn new(system: System<S>) -> Self {
        let row = |state| {
            Some(
                system.row(state).map(|(target, weight)| (target as u32, weight.clone())).collect(),
            )
        };
        let rows = (0..system.len()).map(row).collect();
        let mut predecessors = vec![Vec::new(); system.len()];
        for state in 0..system.len() {
            system
                .successors(state)
                .iter()
                .for_each(|&target| predecessors[target as usize].push(state as u32));
        }
        let in_degrees = predecessors.iter().map(|states| states.len() as u32).collect();
        Self {
            rows,
            slots: vec![0; system.len()],
            exits: system.exits,
            predecessors,
            in_degrees,
            work: 0,
        }
    }

    fn cost(&self, state: u32) -> Option<usize> {
        Some(self.rows[state as usize].as_ref()?.len() * self.in_degrees[state as usize] as usize)
    }

    /// Eliminates `pivot`, appends its column and row, and gives the inverse of the pivot.
    fn eliminate(
        &mut self,
        pivot: u32,
        sources: &mut Vec<(u32, S)>,
        targets: &mut Vec<(u32, S)>,
    ) -> Result<S> {
        let (columns, mut chances): (Vec<u32>, Vec<S>) =
            self.rows[pivot as usize].take().into_iter().flatten().unzip();
        let inverse = sum_pairwise(&chances).plus(&self.exits[pivot as usize]).inverse();
        chances.iter_mut().for_each(|weight| *weight = weight.times(&inverse));
        let exit = self.exits[pivot as usize].times(&inverse);
        check_range(&chances)?;
        check_range(&[inverse.clone(), exit.clone()])?;
        for (slot, &column) in (1..).zip(&columns) {
            self.slots[column as usize] = slot;
            self.in_degrees[column as usize] -= 1;
        }
        // The last row that had each of the pivot's columns already; slot 0 takes all others.
        let mut seen_by = vec![pivot; columns.len() + 1];
        for source in std::mem::take(&mut self.predecessors[pivot as usize]) {
            let Some(row) = &mut self.rows[source as usize] else { continue };
            let Some(at) = row.iter().position(|entry| entry.0 == pivot) else { continue };
            let (_, weight) = row.swap_remove(at);
            check_range(std::slice::from_ref(&weight))?;
            for (column, sum) in row.iter_mut() {
                let slot = self.slots[*column as usize] as usize;
                seen_by[slot] = source;
                if slot > 0 {
                    sum.add_product(&weight, &chances[slot - 1]);
                }
            }
            for ((&column, chance), &seen) in columns.iter().zip(&chances).zip(&seen_by[1..]) {
                if seen != source && column != source {
                    row.push((column, weight.times(chance)));
                    self.predecessors[column as usize].push(source);
                    self.in_degrees[column as usize] += 1;
                }
            }
            self.exits[source as usize].add_product(&weight, &exit);
            self.work += row.len() + columns.len();
            sources.push((source, weight));
        }
        columns.iter().for_each(|&column| self.slots[column as usize] = 0);
        targets.extend(columns.into_iter().zip(chances));
        Ok(inverse)
    }

    /// The states that are left, and their equations.
    fn into_remainder(mut self) -> Result<(Vec<u32>, System<S>)> {
        drop(self.predecessors);
        let remaining: Vec<u32> = (0..)
            .zip(&self.rows)
            .filter(|(_, row)| row.is_some())
            .map(|(state, _)| state)
            .collect();
        (0..).zip(&remaining).for_each(|(index, &state)| self.slots[state as usize] = index);
        let mut system =
            System::with_capacity(remaining.len(), self.rows.iter().flatten().map(Vec::len).sum());
        for (row, exit) in self.rows.into_iter().zip(self.exits) {
            let Some(mut row) = row else { continue };
            row.sort_unstable_by_key(|entry| entry.0);
            row.into_iter()
                .for_each(|(column, weight)| system.push(self.slots[column as usize], weight));
            system.end_row(exit);
        }
        check_range(&system.weights)?;
        check_range(&system.exits)?;
        Ok((remaining, system))
    }
}

impl<S: Scalar> Markowitz<S> {
    /// Whether most transitions have no reverse, the graph is no flat mesh, and there is room.
    pub fn suits(system: &System<S>, budget: &Budget) -> bool {
        system.graph().reciprocity() < 0.5
            && Levels::of(system.graph()).widest.pow(2) > 16 * system.len()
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
        let (states, entries) = (system.len(), system.entries());
        let mut working = Working::new(system);
        let entry = |working: &Working<S>, state: u32| Some(Reverse((working.cost(state)?, state)));
        let mut queue: BinaryHeap<_> =
            (0..states as u32).filter_map(|state| entry(&working, state)).collect();
        // The least cost under which each state is queued.
        let mut queued: Vec<usize> =
            (0..states as u32).filter_map(|state| working.cost(state)).collect();
        let (mut steps, mut sources, mut targets, mut slack) =
            (Vec::new(), Vec::new(), Vec::new(), Slack::NONE);
        while let Some(Reverse((recorded, state))) = queue.pop() {
            let Some(cost) = working.cost(state).filter(|_| recorded == queued[state as usize])
            else {
                continue;
            };
            if cost > recorded {
                queued[state as usize] = cost;
                queue.push(Reverse((cost, state)));
                continue;
            }
            let left = states - steps.len();
            let is_spent = working.work > FREE_WORK + WORK_PER_ENTRY * entries
                || !budget.affords(2.0 * System::<S>::bytes(0, entries + working.work / 2));
            let dense_entries = left * left;
            let is_dense_quicker = 3 * dense_entries <= spare
                && cost as f64 * UPDATE_NANOSECONDS > dense_entries as f64 * S::NANOSECONDS;
            if left == 1 || cost * DENSE_ENOUGH > dense_entries || is_dense_quicker || is_spent {
                break;
            }
            let (first_source, first_target) = (sources.len(), targets.len());
            let inverse = working.eliminate(state, &mut sources, &mut targets)?;
            for &(neighbour, _) in sources[first_source..].iter().chain(&targets[first_target..]) {
                if let Some(cost) =
                    working.cost(neighbour).filter(|&cost| cost < queued[neighbour as usize])
                {
                    queued[neighbour as usize] = cost;
                    queue.push(Reverse((cost, neighbour)));
                }
            }
            slack +=
                step_slack::<S>(sources.len() - first_source, targets.len() - first_target + 1);
            steps.push(Pivot {
                state,
                inverse,
                sources_end: sources.len(),
                targets_end: targets.len(),
            });
            if steps.len().is_multiple_of(1 << 8) {
                budget.check_time()?;
            }
        }
        drop((queue, queued));
        let (remaining, system) = working.into_remainder()?;
        let kernel = finish(
            system,
            &budget.less(System::<S>::bytes(2 * steps.len(), sources.len() + targets.len())),
        )?;
        Ok(Self { steps, sources, targets, remaining, kernel, slack })
    }

    /// Each step with its column and its row.
    fn steps(&self) -> impl DoubleEndedIterator<Item = (usize, &S, &Entries<S>, &Entries<S>)> {
        self.steps.iter().enumerate().map(|(index, step)| {
            let (sources, targets) = index.checked_sub(1).map_or((0, 0), |last| {
                (self.steps[last].sources_end, self.steps[last].targets_end)
            });
            (
                step.state as usize,
                &step.inverse,
                &self.sources[sources..step.sources_end],
                &self.targets[targets..step.targets_end],
            )
        })
    }

    /// Runs `solve` on the entries of `b` at the remaining states.
    fn on_remaining(
        &self,
        b: &mut [S],
        solve: impl FnOnce(&mut [S]) -> Result<Slack>,
    ) -> Result<Slack> {
        check_range(b)?;
        gathered(&self.remaining, b, solve)
    }
}

fn scatter<S: Scalar>(entries: &[(u32, S)], value: &S, b: &mut [S]) {
    entries.iter().for_each(|(state, weight)| b[*state as usize].add_product(weight, value));
}

fn gather<S: Scalar>(entries: &[(u32, S)], start: &S, b: &[S]) -> S {
    entries
        .iter()
        .fold(start.clone(), |sum, (state, weight)| sum.plus(&weight.times(&b[*state as usize])))
}

impl<S: Scalar> Kernel<S> for Markowitz<S> {
    fn solve(&self, b: &mut [S], goal: &Goal) -> Result<Slack> {
        for (state, inverse, sources, _) in self.steps() {
            b[state] = b[state].times(inverse);
            scatter(sources, &b[state].clone(), b);
        }
        let slack = self.on_remaining(b, |rest| self.kernel.solve(rest, goal))?;
        self.steps()
            .rev()
            .for_each(|(state, _, _, targets)| b[state] = gather(targets, &b[state], b));
        check_range(b)?;
        Ok(self.slack + slack)
    }

    fn solve_transposed(&self, b: &mut [S], goal: &Goal) -> Result<Slack> {
        self.steps().for_each(|(state, _, _, targets)| scatter(targets, &b[state].clone(), b));
        let slack = self.on_remaining(b, |rest| self.kernel.solve_transposed(rest, goal))?;
        self.steps().rev().for_each(|(state, inverse, sources, _)| {
            b[state] = gather(sources, &b[state], b).times(inverse)
        });
        check_range(b)?;
        Ok(self.slack + slack)
    }

    fn effort(&self) -> Effort {
        let rest = self.kernel.effort();
        Effort {
            fill: rest.fill + self.steps.len() + self.sources.len() + self.targets.len(),
            ..rest
        }
    }
}
