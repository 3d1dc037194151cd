//! Method `iterative`: multigrid for each cyclic component, stopped by a proven bound.

mod certificate;
mod iteration;
mod rounds;
mod weights;

use std::array::from_fn;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::direct::{BlockSolver, Tear, normalize};
use super::multigrid::Coarsening;
use super::renumbered::Reordered;
use super::{Direction, Effort, Goal, Kernel, System};
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::{Error, ErrorKind, Result};
use crate::graph::{Components, Levels, SparseRows};
use crate::number::{Real, Slack, check_range};
use crate::parallel::{in_pool, map_chunks, map_rows, parts, tabulated};
use certificate::NEGLIGIBLE;
use iteration::{Allowance, Attempt, Iteration};
pub(crate) use weights::{may_be_reversible, steepest_climb};

/// The memory that each right side takes for each state.
const SIDE_BYTES: f64 = 130.0;
/// A graph with more levels than this is taken for a mesh.
const MESH_DEPTH: usize = 24;
/// The transitions that an attempt may follow, as far as that leaves its cycles between these two.
const MOST_WORK: usize = 2_000_000_000;
const CYCLES: [usize; 2] = [1_000, 10_000];
/// The solution is rounded to doubles, so no narrower bound is of any use.
const FINEST_AIM: f64 = 1e-16;

/// Prepares to iterate on every cyclic component of the `live` states.
pub(crate) fn prepare<S: Real>(
    rows: &Weighted<'_, S>,
    live: &Components,
    budget: &Budget,
) -> Result<BlockSolver<S>> {
    BlockSolver::new(rows, live, Tear::Never, budget, &|system, states, budget| {
        let levels = Levels::of(system.graph());
        kernel(system, levels, states as f64 / live.cyclic_len() as f64, usize::MAX, budget)
    })
}

/// Whether a component of these `levels` is coarsened a few states at a time.
pub(crate) fn is_mesh(levels: &Levels) -> bool {
    levels.depth > MESH_DEPTH
}

/// Iterates on a component that holds `share` of all cyclic states, and so may have that share of the
/// error. A solve gives up after `most_cycles`.
pub(crate) fn kernel<S: Real>(
    system: System<S>,
    levels: Levels,
    share: f64,
    most_cycles: usize,
    budget: &Budget,
) -> Result<Box<dyn Kernel<S>>> {
    let bytes = 4.0 * System::<f64>::bytes(system.len(), system.entries())
        + SIDE_BYTES * system.len() as f64;
    let work = format_args!("iterating on a cycle of {} states", system.len());
    budget.require(bytes, work, &[Advice::MORE_MEMORY])?;
    let is_mesh = is_mesh(&levels);
    let order = levels.order.filter(|_| is_mesh && system.graph().is_scattered());
    let system = order.as_ref().map(|order| system.permuted(order)).unwrap_or(system);
    let (System { rows, exits }, inverse_pivots) = normalized(system);
    let kernel = Box::new(Scaled {
        inverse_pivots,
        share,
        most_cycles,
        spare: budget.less(bytes),
        cycles: AtomicUsize::new(0),
        iteration: Iteration::new(
            rows,
            exits,
            if is_mesh { Coarsening::Pairs } else { Coarsening::Parts },
        ),
    });
    Ok(match order {
        Some(order) => Box::new(Reordered { order, kernel }),
        None => kernel,
    })
}

fn flushed(value: f64) -> f64 {
    if value < NEGLIGIBLE { 0.0 } else { value }
}

/// Divides each row by its sum. Gives the chances in doubles, and the inverses of those sums.
fn normalized<S: Real>(system: System<S>) -> (System<f64>, Vec<S>) {
    let System { rows: SparseRows { starts, targets, mut weights }, mut exits } = system;
    let inverses = map_rows(&starts, &mut weights, |states, weights| {
        let rows = parts(weights, states.clone().map(|state| starts[state + 1] - starts[state]));
        Vec::from_iter(rows.zip(&exits[states]).map(|(row, exit)| normalize(row, Some(exit))))
    });
    let inverses = inverses.concat();
    for (exit, inverse) in exits.iter_mut().zip(&inverses) {
        *exit = exit.times(inverse);
    }
    // Doubles are converted where they stand.
    let [weights, exits] = [weights, exits]
        .map(|chances| chances.into_iter().map(|chance| flushed(chance.to_double())).collect());
    (System { rows: SparseRows { starts, targets, weights }, exits }, inverses)
}

/// The component as `x = c + P x`, which is solved in doubles whatever the arithmetic outside.
struct Scaled<S> {
    /// The inverse of each row's weight of leaving its state.
    inverse_pivots: Vec<S>,
    iteration: Iteration,
    share: f64,
    most_cycles: usize,
    /// What is left for further right sides.
    spare: Budget,
    /// Those of all solves so far.
    cycles: AtomicUsize,
}

impl<S: Real> Scaled<S> {
    fn divide_by_pivots(&self, values: &mut [S]) {
        map_chunks(values, |first, values| {
            for (value, inverse) in values.iter_mut().zip(&self.inverse_pivots[first..]) {
                *value = value.times(inverse);
            }
        });
    }

    fn attempt<const L: usize>(
        &self,
        direction: Direction,
        costs: &[[f64; L]],
        is_paired: bool,
        goal: &Goal,
    ) -> Result<Attempt<L>> {
        let cycles = (MOST_WORK / self.iteration.entries().max(1)).clamp(CYCLES[0], CYCLES[1]);
        let allowance = Allowance {
            // An answer takes up to three solves, and its bounds reach to both sides.
            error: (goal.aim * self.share / 8.0).max(FINEST_AIM),
            tolerable: goal.tolerance / 8.0,
            is_paired,
            cycles: cycles.min(self.most_cycles),
            budget: &goal.budget,
        };
        let solve = || self.iteration.solve(direction, costs, allowance);
        let attempt = in_pool(self.iteration.entries(), solve)?;
        self.cycles.fetch_add(attempt.cycles, Relaxed);
        Ok(attempt)
    }

    /// Finds two totals from one solve if their costs add up to the exits, as for the chances of two
    /// endings: they then add up to 1. Gives the relative error, unless the sides are left as they were.
    fn solve_pair(&self, first: &mut [S], second: &mut [S], goal: &Goal) -> Result<Option<f64>> {
        // The costs are changed to some that add up exactly, by at most this share. So are their totals.
        let mut change = f64::EPSILON;
        let mut costs = Vec::with_capacity(first.len());
        for ((first, second), &exit) in first.iter().zip(&*second).zip(self.iteration.exits()) {
            let [own, other] = [first, second].map(S::to_double);
            // The new first cost, and the least cost that is changed.
            let (cost, least) = match (first.is_zero(), second.is_zero()) {
                (true, true) if exit == 0.0 => (0.0, f64::INFINITY),
                (true, _) => (0.0, other),
                (false, true) => (exit, own),
                (false, false) => (own, own.min(other)),
            };
            let gap = (exit - own - other).abs() + 4.0 * f64::EPSILON * exit;
            change = change.max(if least > NEGLIGIBLE { (gap / least).min(1.0) } else { 1.0 });
            costs.push([cost]);
        }
        if change > goal.aim * self.share / 64.0 {
            return Ok(None);
        }
        let Attempt { x, error, .. } = self.attempt(Direction::Totals, &costs, true, goal)?;
        if error > goal.tolerance / 8.0 {
            return Ok(None);
        }
        for ((first, second), entry) in first.iter_mut().zip(second).zip(x) {
            *first = S::from_double(entry.high[0]);
            *second = S::from_double(entry.complement(0));
        }
        Ok(Some(error + 2.0 * change))
    }

    /// Solves for up to `L` right sides at once, each with its largest entry. Gives the relative error.
    fn solve_lanes<const L: usize>(
        &self,
        direction: Direction,
        sides: &mut [(&mut [S], S)],
        goal: &Goal,
    ) -> Result<f64> {
        let states = self.inverse_pivots.len();
        let inverses = Vec::from_iter(sides.iter().map(|(_, largest)| largest.inverse()));
        let cost = |state: usize, side: usize| {
            flushed(sides[side].0[state].times(&inverses[side]).to_double())
        };
        let costs = tabulated(states, |state| from_fn(|lane| cost(state, lane % sides.len())));
        let Attempt { x, error, cycles } = self.attempt::<L>(direction, &costs, false, goal)?;
        if error > goal.tolerance / 2.0 {
            let width = 2.0 * error;
            let proven =
                if error < 1.0 { &format!("only a relative {width:.1e}") } else { "no bound" };
            let cause = format!(
                "after {cycles} sweeps of a cycle of {states} states, iteration has proven {proven}"
            );
            return Err(Error::new(ErrorKind::Convergence, cause).advise(&[Advice::DIRECT]));
        }
        for (lane, (side, largest)) in sides.iter_mut().enumerate() {
            map_chunks(side, |first, entries| {
                for (entry, values) in entries.iter_mut().zip(&x[first..]) {
                    *entry = S::from_double(values.high[lane]).times(largest);
                }
            });
        }
        Ok(error)
    }
}

impl<S: Real> Kernel<S> for Scaled<S> {
    fn solve(&self, direction: Direction, b: &mut [S], goal: &Goal) -> Result<Slack> {
        self.solve_all(direction, &mut [b], goal)
    }

    fn solve_all(&self, direction: Direction, all: &mut [&mut [S]], goal: &Goal) -> Result<Slack> {
        let mut sides = Vec::new();
        for b in all {
            if direction == Direction::Totals {
                self.divide_by_pivots(b);
            }
            check_range(b)?;
            let largest = S::largest(b);
            sides.extend((!largest.is_zero()).then_some((&mut **b, largest)));
        }
        let states = self.inverse_pivots.len();
        let fit = |lanes: usize| self.spare.affords(((lanes - 1) * states) as f64 * SIDE_BYTES);
        let mut error = 0.0_f64;
        let mut rest = &mut sides[..];
        if direction == Direction::Totals
            && let [(first, _), (second, _)] = rest
            && let Some(own) = self.solve_pair(first, second, goal)?
        {
            (error, rest) = (own, &mut []);
        }
        while !rest.is_empty() {
            let (lanes, solve): (_, &dyn Fn(&mut _) -> _) = match rest.len() {
                5.. if fit(8) => (8, &|some| self.solve_lanes::<8>(direction, some, goal)),
                2.. if fit(2) => (2, &|some| self.solve_lanes::<2>(direction, some, goal)),
                _ => (1, &|some| self.solve_lanes::<1>(direction, some, goal)),
            };
            error =
                error.max(solve(rest.split_off_mut(..lanes.min(rest.len())).unwrap_or_default())?);
        }
        for (b, _) in &mut sides {
            if direction == Direction::Visits {
                check_range(b)?;
                self.divide_by_pivots(b);
            }
            check_range(b)?;
        }
        // Making chances of the weights has moved each row by a rounding, which counts twice.
        let rounding = Slack::roundings::<f64>(2 * states + 12);
        Ok(if sides.is_empty() { Slack::NONE } else { Slack(-(-error).ln_1p() * 1.001) + rounding })
    }

    fn effort(&self) -> Effort {
        Effort { iterated: 1, iterations: self.cycles.load(Relaxed), ..Effort::default() }
    }
}
