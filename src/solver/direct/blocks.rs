//! Back-substitution over strongly connected components.

use super::pivot::require_memory;
use super::substitution::{pass_on, take_back};
use super::tearing::{Cycle, Plan, Tear, Tearing};
use super::tridiagonal::{Mark, Tridiagonal};
use crate::budget::Budget;
use crate::chain::{Matrix, Weighted};
use crate::error::Result;
use crate::graph::{Block, Components, NONE, Run};
use crate::number::{Scalar, Slack, check_range};
use crate::solver::kernel::one_by_one;
use crate::solver::renumbered::{Renumbered, gathered};
use crate::solver::system::System;
use crate::solver::{Direction, Effort, Kernel, Task};

/// Prepares a kernel for what is kept of a cyclic component of so many states, within a budget.
pub(crate) type Prepare<'a, S> =
    &'a dyn Fn(System<S>, usize, &Budget) -> Result<Box<dyn Kernel<S>>>;

/// Solves block after block: runs of single states by substitution, cycles by a kernel each.
pub(crate) struct BlockSolver<S> {
    blocks: Vec<Factored<S>>,
    /// The indices of those that are no runs.
    cycles: Vec<usize>,
}

/// It is small, since a chain without cycles can have a run for each state.
enum Factored<S> {
    Run(Run),
    Tridiagonal(Box<Tridiagonal<S>>),
    Cycle(Box<(Cycle<S>, Box<dyn Kernel<S>>)>),
    /// A cycle that is torn in a numbering of its own.
    Renumbered(Box<(Renumbered, BlockSolver<S>)>),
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
        let mut tearing = Tearing::new(states);
        let mut marks = vec![Mark::Outside; states];
        let mut factor = |members: &[u32]| -> Result<_> {
            budget.check_time()?;
            let path_bytes = members.len() as f64 * (3 * size_of::<S>() + 4) as f64;
            if tear != Tear::Never
                && budget.affords(path_bytes)
                && let Some(path) = Tridiagonal::factor(rows, members, &mut marks)?
            {
                budget = budget.less(path_bytes);
                return Ok(Factored::Tridiagonal(Box::new(path)));
            }
            match tearing.reduce(rows, members, tear, &budget)? {
                Plan::Reduced(cycle, system) => {
                    let in_use = System::<S>::bytes(system.len(), system.entries());
                    let kernel = prepare(system, members.len(), &budget.less(in_use))?;
                    budget = budget.less(kernel.effort().fill as f64 * size_of::<S>() as f64);
                    Ok(Factored::Cycle(Box::new((cycle, kernel))))
                }
                Plan::Reorder(order) => {
                    let transitions = rows.graph.transitions_of(members);
                    let bytes = Matrix::bytes(members.len() as f64, transitions as f64);
                    require_memory(&budget, bytes, members.len())?;
                    budget = budget.less(bytes);
                    let copy = Renumbered::new(rows, &order, &order, &mut vec![NONE; states]);
                    let rows = rows.with_rows(&copy.rows);
                    let live = Components::of(rows.graph, |_| true);
                    let solver = Self::new(&rows, &live, Tear::AsNumbered, &budget, prepare)?;
                    Ok(Factored::Renumbered(Box::new((copy, solver))))
                }
            }
        };
        let mut blocks = Vec::with_capacity(live.blocks().len());
        let mut cycles = Vec::new();
        for block in live.blocks() {
            cycles.extend(matches!(block, Block::Cycle(_)).then_some(blocks.len()));
            blocks.push(match block {
                Block::Run(run) => Factored::Run(run),
                Block::Cycle(members) => factor(members)?,
            });
        }
        Ok(Self { blocks, cycles })
    }

    /// Totals are found from the endings backward, and visits from the start forward.
    pub(in crate::solver) fn substitute(
        &self,
        task: &Task<'_, S>,
        values: &mut [S],
    ) -> Result<Slack> {
        let mut slack = Slack::NONE;
        let is_backward = task.direction == Direction::Totals;
        if is_backward {
            check_range(values)?;
        }
        for step in 0..self.blocks.len() {
            let index = if is_backward { step } else { self.blocks.len() - 1 - step };
            slack += self.blocks[index].solve(task, values)?;
        }
        check_range(values)?;
        Ok(slack)
    }

    /// The same for several vectors, whose totals each kernel finds together.
    pub(in crate::solver) fn substitute_all(
        &self,
        task: &Task<'_, S>,
        all: &mut [&mut [S]],
    ) -> Result<Slack> {
        if task.direction == Direction::Visits {
            return one_by_one(all, &|values| self.substitute(task, values));
        }
        all.iter().try_for_each(|values| check_range(values))?;
        let mut slack = Slack::NONE;
        for block in &self.blocks {
            slack += match block {
                Factored::Cycle(own) => own.0.totals_of_all(&*own.1, task, all)?,
                _ => one_by_one(all, &|values| block.solve(task, values))?,
            };
            task.goal.budget.check_cancelled()?;
        }
        all.iter().try_for_each(|values| check_range(values)).map(|()| slack)
    }

    /// Does a `task` of visits for the component of `state` alone, which lies in the block at `index`.
    pub(in crate::solver) fn pass_component(
        &self,
        task: &Task<'_, S>,
        index: usize,
        state: usize,
        values: &mut [S],
    ) -> Result<Slack> {
        match &self.blocks[index] {
            Factored::Run(_) => pass_on(task.rows, Run::rising(state..state + 1), values),
            cycle => cycle.solve(task, values),
        }
    }

    /// The same factors in a wider arithmetic, if every kernel can serve that.
    pub(in crate::solver) fn with_wider_range(&self) -> Option<BlockSolver<S::Wider>> {
        if const { !S::IS_DOUBLE } {
            return None;
        }
        let blocks = self.blocks.iter().map(|block| match block {
            Factored::Run(run) => Some(Factored::Run(run.clone())),
            Factored::Cycle(own) => {
                own.1.widened().map(|kernel| Factored::Cycle(Box::new((own.0.widened(), kernel))))
            }
            _ => None,
        });
        Some(BlockSolver { blocks: blocks.collect::<Option<_>>()?, cycles: self.cycles.clone() })
    }

    pub(in crate::solver) fn total_effort(&self) -> Effort {
        let efforts = self.cycles.iter().map(|&index| match &self.blocks[index] {
            Factored::Run(_) => Effort::default(),
            Factored::Tridiagonal(path) => Effort::eliminated(path.fill()),
            Factored::Cycle(own) => own.1.effort(),
            Factored::Renumbered(own) => own.1.total_effort(),
        });
        efforts.sum()
    }
}

impl<S: Scalar> Factored<S> {
    #[inline(always)]
    fn solve(&self, task: &Task<'_, S>, values: &mut [S]) -> Result<Slack> {
        use Direction::{Totals, Visits};
        let Task { direction, rows, goal } = *task;
        match (self, direction) {
            (Self::Run(run), Totals) => Ok(take_back(rows, run.clone(), values)),
            (Self::Run(run), Visits) => pass_on(rows, run.clone(), values),
            (Self::Tridiagonal(path), Totals) => path.totals(values),
            (Self::Tridiagonal(path), Visits) => path.visits(values),
            (Self::Cycle(own), Totals) => own.0.totals(&*own.1, task, values),
            (Self::Cycle(own), Visits) => own.0.visits(&*own.1, task, values),
            (Self::Renumbered(own), _) => {
                let (copy, solver) = &**own;
                let task = Task { direction, rows: &rows.with_rows(&copy.rows), goal };
                gathered(&copy.states, values, &|values| solver.substitute(&task, values))
            }
        }
    }
}
