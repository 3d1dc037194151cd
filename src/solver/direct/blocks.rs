//! Back-substitution over strongly connected components.

use std::ops::Range;

use super::renumbered::Renumbered;
use super::substitution::{Balance, flow, pass_on, send, sweep_slack};
use super::tearing::{Border, Reduced, Tear, Tearing};
use super::tridiagonal::{Mark, Tridiagonal};
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::{Error, Result};
use crate::graph::{Block, Components};
use crate::number::{Scalar, Slack, check_range};
use crate::solver::equations::Goal;
use crate::solver::system::{System, gathered};
use crate::solver::{Effort, Kernel, Solver};

/// Prepares a kernel for what is kept of a cyclic component of so many states, within a budget.
pub(crate) type Prepare<'a, S> =
    &'a dyn Fn(System<S>, usize, &Budget) -> Result<Box<dyn Kernel<S>>>;

/// Solves block after block: runs of single states by substitution, cycles by a kernel each.
pub(crate) struct BlockSolver<S> {
    blocks: Vec<Factored<S>>,
}

enum Factored<S> {
    Run(Range<usize>),
    Tridiagonal(Tridiagonal<S>),
    Cycle(Cycle<S>),
    /// A cycle that is torn in a numbering of its own.
    Renumbered(Box<(Renumbered, BlockSolver<S>)>),
}

/// A cyclic component. Its *kept* states go to the kernel; without them it has no cycle, so the
/// other, *swept* states are solved by substitution before and after.
struct Cycle<S> {
    kept: Vec<u32>,
    swept: Vec<u32>,
    border: Option<Border<S>>,
    kernel: Box<dyn Kernel<S>>,
    /// All rounding outside the kernel.
    slack: Slack,
}

impl<S: Scalar> BlockSolver<S> {
    /// Prepares to solve over the `live` states, each of which must be able to leave them.
    pub fn new(
        rows: &Weighted<'_, S>,
        live: &Components,
        tear: Tear,
        budget: &Budget,
        prepare: Prepare<'_, S>,
    ) -> Result<Self> {
        let mut budget = *budget;
        let states = if live.cyclic_len() == 0 { 0 } else { rows.graph.len() };
        let (mut tearing, mut marks) = (Tearing::new(states), vec![Mark::Outside; states]);
        let mut factor = |members: &[u32]| {
            budget.check_time()?;
            let path_bytes = (members.len() * (3 * size_of::<S>() + 4)) as f64;
            if tear != Tear::Never
                && budget.affords(path_bytes)
                && let Some(path) = Tridiagonal::factor(rows, members, &mut marks)?
            {
                budget = budget.less(path_bytes);
                return Ok(Factored::Tridiagonal(path));
            }
            let Reduced { kept, swept, border, system, slack } =
                match tearing.reduce(rows, members, tear, &budget)? {
                    Ok(reduced) => reduced,
                    Err(order) => {
                        let renumbered = Renumbered::new(rows, order, &budget)?;
                        budget = budget.less(renumbered.bytes());
                        let own = renumbered.rows(rows);
                        let solver = Self::new(
                            &own,
                            &Components::of(own.graph, |_| true),
                            Tear::AsNumbered,
                            &budget,
                            prepare,
                        )?;
                        return Ok(Factored::Renumbered(Box::new((renumbered, solver))));
                    }
                };
            let in_use = System::<S>::bytes(system.len(), system.entries());
            let kernel = prepare(system, members.len(), &budget.less(in_use))?;
            budget = budget.less((kernel.effort().fill * size_of::<S>()) as f64);
            Ok(Factored::Cycle(Cycle { kept, swept, border, kernel, slack }))
        };
        let blocks = live.blocks().map(|block| match block {
            Block::Run(run) => Ok(Factored::Run(run)),
            Block::Cycle(members) => factor(members),
        });
        Ok(Self { blocks: blocks.collect::<Result<_>>()? })
    }

    /// The part of [`Solver::visits`] for the block at `index`, if that is a cycle; in a run, the
    /// part for `state` alone.
    pub fn pass_component(
        &self,
        rows: &Weighted<'_, S>,
        index: usize,
        state: usize,
        mass: &mut [S],
        goal: &Goal,
    ) -> Result<Slack> {
        match &self.blocks[index] {
            Factored::Run(_) => {
                pass_on(rows, state, mass);
                Ok(run_slack(rows, state..state + 1))
            }
            Factored::Tridiagonal(path) => path.visits(mass).map(|()| path.slack),
            Factored::Cycle(cycle) => cycle.visits(rows, mass, goal),
            Factored::Renumbered(own) => {
                gathered(&own.0.states, mass, |mass| own.1.visits(&own.0.rows(rows), mass, goal))
            }
        }
    }
}

fn run_slack<S: Scalar>(rows: &Weighted<'_, S>, run: Range<usize>) -> Slack {
    sweep_slack::<S>(run.len(), rows.graph.transitions(run))
}

impl<S: Scalar> Cycle<S> {
    fn swept(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.swept.iter().map(|&state| state as usize)
    }

    fn totals(
        &self,
        rows: &Weighted<'_, S>,
        values: &mut [S],
        costs: &mut Vec<S>,
        goal: &Goal,
    ) -> Result<Slack> {
        costs.clear();
        costs.extend(self.swept().rev().map(|state| values[state].clone()));
        let sweep = |values: &mut [S]| {
            let mut safe = true;
            for (state, cost) in self.swept().rev().zip(&*costs) {
                values[state] = Balance::of(rows, state, values).value(cost);
                safe &= values[state].in_range();
            }
            if safe { Ok(()) } else { Err(Error::range()) }
        };
        // With the kept states at zero, a sweep gives the cost until the next kept state or exit.
        let mut reduced =
            Vec::from_iter(self.kept.iter().map(|&state| values[state as usize].take()));
        sweep(values)?;
        if let Some(Border { exits, totals }) = &self.border {
            reduced.iter_mut().zip(totals).for_each(|(cost, total)| *cost = cost.times(total));
            exits.iter().for_each(|(at, target, weight)| {
                reduced[*at as usize].add_product(weight, &values[*target as usize])
            });
        } else {
            for (&state, cost) in self.kept.iter().zip(&mut reduced) {
                *cost = Balance::of(rows, state as usize, values).right_side(cost);
            }
        }
        check_range(&reduced)?;
        let slack = self.kernel.solve(&mut reduced, goal)?;
        self.kept.iter().zip(reduced).for_each(|(&state, value)| values[state as usize] = value);
        sweep(values)?;
        Ok(slack + self.slack)
    }

    fn visits(&self, rows: &Weighted<'_, S>, mass: &mut [S], goal: &Goal) -> Result<Slack> {
        let mut flows = vec![S::zero(); self.swept.len()];
        let mut sweep = |mass: &mut [S]| {
            let mut safe = true;
            for (state, sum) in self.swept().zip(&mut flows) {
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
            Vec::from_iter(self.kept.iter().map(|&state| mass[state as usize].take()));
        check_range(&kept_flows)?;
        let slack = self.kernel.solve_transposed(&mut kept_flows, goal)?;
        let kept = || self.kept.iter().map(|&state| state as usize).zip(&kept_flows);
        if let Some(Border { exits, totals }) = &self.border {
            exits.iter().for_each(|(at, target, weight)| {
                mass[*target as usize].add_product(&kept_flows[*at as usize], weight)
            });
            kept().zip(totals).for_each(|((state, flow), total)| mass[state] = flow.times(total));
            return Ok(slack + self.slack);
        }
        kept().for_each(|(state, flow)| send(rows, state, flow, mass));
        sweep(mass)?;
        for (state, flow) in kept().chain(self.swept().zip(&flows)) {
            mass[state] = flow.times(&rows.total(state));
        }
        Ok(slack + self.slack)
    }
}

impl<S: Scalar> Solver<S> for BlockSolver<S> {
    fn totals(&self, rows: &Weighted<'_, S>, values: &mut [S], goal: &Goal) -> Result<Slack> {
        let (mut slack, mut costs) = (Slack::NONE, Vec::new());
        check_range(values)?;
        for block in &self.blocks {
            slack += match block {
                Factored::Run(run) => {
                    for state in run.clone().rev() {
                        values[state] = Balance::of(rows, state, values).value(&values[state]);
                    }
                    run_slack(rows, run.clone())
                }
                Factored::Tridiagonal(path) => path.totals(values).map(|()| path.slack)?,
                Factored::Cycle(cycle) => cycle.totals(rows, values, &mut costs, goal)?,
                Factored::Renumbered(own) => gathered(&own.0.states, values, |values| {
                    own.1.totals(&own.0.rows(rows), values, goal)
                })?,
            };
        }
        check_range(values)?;
        Ok(slack)
    }

    fn visits(&self, rows: &Weighted<'_, S>, mass: &mut [S], goal: &Goal) -> Result<Slack> {
        let mut slack = Slack::NONE;
        for block in self.blocks.iter().rev() {
            slack += match block {
                Factored::Run(run) => {
                    let mut safe = true;
                    for state in run.clone() {
                        safe &= mass[state].in_range();
                        pass_on(rows, state, mass);
                    }
                    if !safe {
                        return Err(Error::range());
                    }
                    run_slack(rows, run.clone())
                }
                Factored::Tridiagonal(path) => path.visits(mass).map(|()| path.slack)?,
                Factored::Cycle(cycle) => cycle.visits(rows, mass, goal)?,
                Factored::Renumbered(own) => gathered(&own.0.states, mass, |mass| {
                    own.1.visits(&own.0.rows(rows), mass, goal)
                })?,
            };
        }
        check_range(mass)?;
        Ok(slack)
    }

    fn substitutes(&self) -> bool {
        true
    }

    fn widened(&self) -> Option<BlockSolver<S::Wider>> {
        let widen = |value: &S| S::Wider::from(value.clone());
        let border = |Border { exits, totals }: &Border<S>| Border {
            exits: exits.iter().map(|(at, target, weight)| (*at, *target, widen(weight))).collect(),
            totals: totals.iter().map(widen).collect(),
        };
        let blocks = self.blocks.iter().map(|block| match block {
            Factored::Run(run) => Some(Factored::Run(run.clone())),
            Factored::Cycle(cycle) => Some(Factored::Cycle(Cycle {
                kernel: cycle.kernel.widened()?,
                kept: cycle.kept.clone(),
                swept: cycle.swept.clone(),
                border: cycle.border.as_ref().map(border),
                slack: cycle.slack,
            })),
            _ => None,
        });
        Some(BlockSolver { blocks: blocks.collect::<Option<_>>()? })
    }

    fn effort(&self) -> Effort {
        let cycles = self.blocks.iter().map(|block| match block {
            Factored::Run(_) => Effort::default(),
            Factored::Tridiagonal(path) => {
                Effort { eliminated: 1, fill: path.fill(), ..Effort::default() }
            }
            Factored::Cycle(cycle) => cycle.kernel.effort(),
            Factored::Renumbered(own) => own.1.effort(),
        });
        cycles.sum()
    }
}
