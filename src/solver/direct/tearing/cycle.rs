//! Solving a cyclic component around the kernel for its kept states.

use crate::chain::Weighted;
use crate::error::Result;
use crate::number::{Scalar, Slack, check_range, require_safe};
use crate::solver::direct::substitution::{Balance, flow, send};
use crate::solver::{Kernel, Task};

/// The position of a member, a state outside that it leads to, and the weight of that.
pub(super) type Exit<S> = (u32, u32, S);

/// A cyclic component. Its *kept* states go to a kernel; without them it has no cycle, so the
/// other, *swept* states are solved by substitution before and after.
pub(in crate::solver::direct) struct Cycle<S> {
    pub kept: Vec<u32>,
    pub swept: Vec<u32>,
    /// If all is kept, each transition that leaves, in the pieces in which they were found.
    pub exits: Vec<Vec<Exit<S>>>,
    /// If all is kept, the total of each row. With the exits, these spare a solve from reading the rows.
    pub totals: Vec<S>,
    /// All rounding outside the kernel: that of the reduction, and of the sweeps around each solve.
    pub slack: Slack,
}

/// The kernel's right side, and the costs of the swept states.
struct Reduced<S> {
    right_side: Vec<S>,
    costs: Vec<S>,
}

impl<S: Scalar> Cycle<S> {
    fn kept(&self) -> impl Iterator<Item = usize> {
        self.kept.iter().map(|&state| state as usize)
    }

    fn swept(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.swept.iter().map(|&state| state as usize)
    }

    fn take_kept(&self, values: &mut [S]) -> Vec<S> {
        self.kept().map(|state| values[state].take()).collect()
    }

    pub fn totals(
        &self,
        kernel: &dyn Kernel<S>,
        task: &Task<S>,
        values: &mut [S],
    ) -> Result<Slack> {
        let mut own = self.reduce(task.rows, values)?;
        let slack = kernel.solve(task.direction, &mut own.right_side, task.goal)?;
        self.expand(task.rows, own, values).map(|()| slack + self.slack)
    }

    pub fn totals_of_all(
        &self,
        kernel: &dyn Kernel<S>,
        task: &Task<S>,
        all: &mut [&mut [S]],
    ) -> Result<Slack> {
        let reduced = all.iter_mut().map(|values| self.reduce(task.rows, values));
        let mut reduced = reduced.collect::<Result<Vec<_>>>()?;
        let mut sides = Vec::from_iter(reduced.iter_mut().map(|own| &mut own.right_side[..]));
        let slack = kernel.solve_all(task.direction, &mut sides, task.goal)?;
        for (own, values) in reduced.into_iter().zip(all) {
            self.expand(task.rows, own, values)?;
        }
        Ok(slack + self.slack)
    }

    /// Finds the totals of the swept states from their `costs`, the last state's first.
    fn sweep(&self, rows: &Weighted<'_, S>, costs: &[S], values: &mut [S]) -> Result<()> {
        let mut safe = true;
        for (state, cost) in self.swept().rev().zip(costs) {
            values[state] = Balance::of(rows, state, values).value(cost);
            safe &= values[state].in_range();
        }
        require_safe(safe)
    }

    fn reduce(&self, rows: &Weighted<'_, S>, values: &mut [S]) -> Result<Reduced<S>> {
        let costs = Vec::from_iter(self.swept().rev().map(|state| values[state].clone()));
        let mut reduced = self.take_kept(values);
        if self.totals.is_empty() {
            // With the kept states at zero, a sweep gives the cost until the next kept state or exit.
            self.sweep(rows, &costs, values)?;
            for (state, cost) in self.kept().zip(&mut reduced) {
                *cost = Balance::of(rows, state, values).right_side(cost);
            }
        } else {
            for (cost, total) in reduced.iter_mut().zip(&self.totals) {
                *cost = cost.times(total);
            }
            for (at, target, weight) in self.exits.iter().flatten() {
                reduced[*at as usize].add_product(weight, &values[*target as usize]);
            }
        }
        check_range(&reduced).map(|()| Reduced { right_side: reduced, costs })
    }

    /// Takes the kernel's solution back to all states.
    fn expand(&self, rows: &Weighted<'_, S>, solved: Reduced<S>, values: &mut [S]) -> Result<()> {
        for (state, value) in self.kept().zip(solved.right_side) {
            values[state] = value;
        }
        self.sweep(rows, &solved.costs, values)
    }

    pub fn visits(&self, kernel: &dyn Kernel<S>, task: &Task<S>, mass: &mut [S]) -> Result<Slack> {
        let rows = task.rows;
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
            require_safe(safe)
        };
        // The mass that enters swept states goes on to kept states or exits; then the kernel finds
        // the flow of the kept states, which passes through the swept ones in turn.
        sweep(mass)?;
        let mut kept_flows = self.take_kept(mass);
        check_range(&kept_flows)?;
        let slack = kernel.solve(task.direction, &mut kept_flows, task.goal)?;
        let kept = || self.kept().zip(&kept_flows);
        if self.totals.is_empty() {
            for (state, flow) in kept() {
                send(rows, state, flow, mass);
            }
            sweep(mass)?;
            for (state, flow) in kept().chain(self.swept().zip(&flows)) {
                mass[state] = flow.times(&rows.total(state));
            }
        } else {
            for (at, target, weight) in self.exits.iter().flatten() {
                mass[*target as usize].add_product(&kept_flows[*at as usize], weight);
            }
            for ((state, flow), total) in kept().zip(&self.totals) {
                mass[state] = flow.times(total);
            }
        }
        Ok(slack + self.slack)
    }

    pub fn widened(&self) -> Cycle<S::Wider> {
        let widen = |value: &S| S::Wider::from(value.clone());
        let exits = self.exits.iter().flatten();
        Cycle {
            kept: self.kept.clone(),
            swept: self.swept.clone(),
            exits: vec![exits.map(|(at, to, weight)| (*at, *to, widen(weight))).collect()],
            totals: self.totals.iter().map(widen).collect(),
            slack: self.slack,
        }
    }
}
