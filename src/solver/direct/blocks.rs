//! Back-substitution over strongly connected components.

use super::forward;
use super::forward::Moments;
use super::substitution::{Balance, flow, pass_on, send, sweep_slack};
use super::tearing::{Reduced, Tearing};
use super::tridiagonal::{Mark, Tridiagonal};
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::{Error, Result};
use crate::graph::{Block, Components};
use crate::number::{Real, Scalar, Slack, check_range};
use crate::solver::system::System;
use crate::solver::{Effort, Kernel, Solver};

/// Prepares a kernel for the equations of a cyclic component, within a budget.
pub(crate) type Prepare<'a, S> = &'a dyn Fn(System<S>, &Budget) -> Result<Box<dyn Kernel<S>>>;

/// Solves block after block: runs of single states by substitution, cycles by a kernel each.
pub(crate) struct BlockSolver<'a, S> {
    rows: &'a Weighted<'a, S>,
    steps: Vec<Factored<'a, S>>,
    /// Which states of cycles go to the kernels.
    is_kept: Vec<bool>,
}

enum Factored<'a, S> {
    Run(std::ops::Range<usize>),
    Tridiagonal(&'a [u32], Tridiagonal<S>),
    Cycle(Cycle<'a, S>),
}

/// A cyclic component. Its *kept* states go to the kernel; without them it has no cycle, so the
/// other, *swept* states are solved by substitution before and after.
struct Cycle<'a, S> {
    members: &'a [u32],
    kept: Vec<u32>,
    kernel: Box<dyn Kernel<S>>,
    /// All rounding outside the kernel.
    slack: Slack,
}

impl<'a, S: Scalar> BlockSolver<'a, S> {
    /// Prepares to solve over the `live` states, each of which must be able to leave them. If
    /// `tear` is set, each cycle is first shrunk as far as that takes no fill.
    pub fn new(
        rows: &'a Weighted<'a, S>,
        live: &'a Components,
        tear: bool,
        budget: &Budget,
        prepare: Prepare<'_, S>,
    ) -> Result<Self> {
        let mut budget = *budget;
        let states = if live.cyclic_len() == 0 { 0 } else { rows.graph.len() };
        let (mut tearing, mut marks) = (Tearing::new(states), vec![Mark::Outside; states]);
        let mut steps = Vec::with_capacity(live.blocks().len());
        for block in live.blocks() {
            steps.push(match block {
                Block::Run(run) => Factored::Run(run),
                Block::Cycle(members) => 'cycle: {
                    let path_bytes = (members.len() * (3 * size_of::<S>() + 4)) as f64;
                    if tear
                        && budget.affords(path_bytes)
                        && let Some(path) = Tridiagonal::factor(rows, members, &mut marks)?
                    {
                        budget = budget.less(path_bytes);
                        break 'cycle Factored::Tridiagonal(members, path);
                    }
                    let Reduced { kept, system, slack } =
                        tearing.reduce(rows, members, tear, &budget)?;
                    let in_use = System::<S>::bytes(system.len(), system.entries());
                    let kernel = prepare(system, &budget.less(in_use))?;
                    budget = budget.less((kernel.effort().fill * size_of::<S>()) as f64);
                    Factored::Cycle(Cycle { members, kept, kernel, slack })
                }
            });
        }
        Ok(Self { rows, steps, is_kept: tearing.into_kept() })
    }

    fn run_slack(&self, run: &std::ops::Range<usize>) -> Slack {
        sweep_slack::<S>(run.len(), self.rows.graph.transitions(run.clone()))
    }

    fn swept(&self, cycle: &Cycle<'a, S>) -> impl DoubleEndedIterator<Item = usize> {
        let members = if cycle.kept.len() < cycle.members.len() { cycle.members } else { &[] };
        members.iter().map(|&state| state as usize).filter(|&state| !self.is_kept[state])
    }

    fn cycle_totals(
        &self,
        cycle: &Cycle<'a, S>,
        values: &mut [S],
        costs: &mut Vec<S>,
    ) -> Result<Slack> {
        costs.clear();
        costs.extend(self.swept(cycle).rev().map(|state| values[state].clone()));
        let sweep = |values: &mut [S]| {
            let mut safe = true;
            for (state, cost) in self.swept(cycle).rev().zip(&*costs) {
                values[state] = Balance::of(self.rows, state, values).value(cost);
                safe &= values[state].in_range();
            }
            if safe { Ok(()) } else { Err(Error::range()) }
        };
        // With the kept states at zero, a sweep gives the cost until the next kept state or exit.
        let mut reduced =
            Vec::from_iter(cycle.kept.iter().map(|&state| values[state as usize].take()));
        sweep(values)?;
        for (&state, cost) in cycle.kept.iter().zip(&mut reduced) {
            *cost = Balance::of(self.rows, state as usize, values).right_side(cost);
        }
        check_range(&reduced)?;
        let slack = cycle.kernel.solve(&mut reduced)?;
        cycle.kept.iter().zip(reduced).for_each(|(&state, value)| values[state as usize] = value);
        sweep(values)?;
        Ok(slack + cycle.slack)
    }

    fn cycle_visits(&self, cycle: &Cycle<'a, S>, mass: &mut [S]) -> Result<Slack> {
        let rows = self.rows;
        let mut flows = vec![S::zero(); cycle.members.len() - cycle.kept.len()];
        let mut sweep = |mass: &mut [S]| {
            let mut safe = true;
            for (state, sum) in self.swept(cycle).zip(&mut flows) {
                let entered = mass[state].take();
                let flow = flow(rows, state, &entered);
                safe &= entered.in_range() & flow.in_range();
                send(rows, state, &flow, mass);
                sum.add(&flow);
            }
            if safe { Ok(()) } else { Err(Error::range()) }
        };
        // The mass that enters swept states goes on to kept states or exits; then the kernel finds
        // the flow of the kept states, which passes through the swept ones in turn.
        sweep(mass)?;
        let mut kept_flows =
            Vec::from_iter(cycle.kept.iter().map(|&state| mass[state as usize].take()));
        check_range(&kept_flows)?;
        let slack = cycle.kernel.solve_transposed(&mut kept_flows)?;
        let kept = || cycle.kept.iter().map(|&state| state as usize).zip(&kept_flows);
        kept().for_each(|(state, flow)| send(rows, state, flow, mass));
        sweep(mass)?;
        for (state, flow) in kept().chain(self.swept(cycle).zip(&flows)) {
            mass[state] = flow.times(&rows.total(state));
        }
        Ok(slack + cycle.slack)
    }

    /// The part of [`Solver::visits`] for the block at `index`, if that is a cycle; in a run, the
    /// part for `state` alone. Returns the states that were passed, and the slack.
    pub fn pass_component(
        &self,
        index: usize,
        state: usize,
        mass: &mut [S],
    ) -> Result<(Block<'a>, Slack)> {
        match &self.steps[index] {
            Factored::Tridiagonal(members, path) => {
                path.visits(mass).map(|()| (Block::Cycle(members), path.slack))
            }
            Factored::Run(_) => {
                pass_on(self.rows, state, mass);
                let run = state..state + 1;
                Ok((Block::Run(run.clone()), self.run_slack(&run)))
            }
            Factored::Cycle(cycle) => {
                Ok((Block::Cycle(cycle.members), self.cycle_visits(cycle, mass)?))
            }
        }
    }
}

impl<S: Scalar> Solver<S> for BlockSolver<'_, S> {
    fn totals(&self, values: &mut [S]) -> Result<Slack> {
        let (mut slack, mut costs) = (Slack::NONE, Vec::new());
        check_range(values)?;
        for step in &self.steps {
            slack += match step {
                Factored::Run(run) => {
                    for state in run.clone().rev() {
                        values[state] = Balance::of(self.rows, state, values).value(&values[state]);
                    }
                    self.run_slack(run)
                }
                Factored::Tridiagonal(_, path) => path.totals(values).map(|()| path.slack)?,
                Factored::Cycle(cycle) => self.cycle_totals(cycle, values, &mut costs)?,
            };
        }
        check_range(values)?;
        Ok(slack)
    }

    fn visits(&self, mass: &mut [S]) -> Result<Slack> {
        let mut slack = Slack::NONE;
        for step in self.steps.iter().rev() {
            slack += match step {
                Factored::Run(run) => {
                    let mut safe = true;
                    for state in run.clone() {
                        safe &= mass[state].in_range();
                        pass_on(self.rows, state, mass);
                    }
                    if !safe {
                        return Err(Error::range());
                    }
                    self.run_slack(run)
                }
                Factored::Tridiagonal(_, path) => path.visits(mass).map(|()| path.slack)?,
                Factored::Cycle(cycle) => self.cycle_visits(cycle, mass)?,
            };
        }
        check_range(mass)?;
        Ok(slack)
    }

    fn forward_moments(&self, reach: usize, spread: bool) -> Option<Result<Moments<S>>>
    where
        S: Real,
    {
        Some(if spread {
            forward::moments::<S, true>(self.rows, reach)
        } else {
            forward::moments::<S, false>(self.rows, reach)
        })
    }

    fn effort(&self) -> Effort {
        let cycles = self.steps.iter().filter_map(|step| match step {
            Factored::Run(_) => None,
            Factored::Tridiagonal(_, path) => {
                Some(Effort { eliminated: 1, fill: path.fill(), ..Effort::default() })
            }
            Factored::Cycle(cycle) => Some(cycle.kernel.effort()),
        });
        cycles.sum()
    }
}
