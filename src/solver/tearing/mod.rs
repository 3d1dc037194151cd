//! Eliminating most of a nearly triangular component without storing any fill.
//!
//! A board with snakes is triangular but for a few rows. *Keep* every state that a backward
//! transition leads to, and the rest can be swept by substitution: the chance that each kept state
//! is the next one reached gives a much smaller system on the kept states, their Schur complement.
//!
//! So that each sweep carries few unknowns, the component is cut into segments, and states that are
//! entered from another segment are kept too. A segment then leads only to a handful of *ports*.

mod plan;

use plan::Segment;

use super::System;
use super::substitution::sweep_slack;
use crate::budget::Budget;
use crate::chain::{Graph, Weighted};
use crate::error::{Error, Result};
use crate::number::{Scalar, Slack, check_range};
use crate::simd::vectorized;

/// The ports that one sweep carries.
const LANES: usize = 8;

/// A component's equations on its kept states.
pub(super) struct Reduced<S> {
    pub kept: Vec<u32>,
    pub system: System<S>,
    /// The rounding of the reduction, and of the sweeps around each solve.
    pub slack: Slack,
}

/// Scratch space that is shared by all components of a chain.
pub(super) struct Tearing<S> {
    is_kept: Vec<bool>,
    /// For a state of the component in hand, a positive index whose meaning depends on the stage;
    /// 0 for all others.
    slots: Vec<u32>,
    /// By slot, the chance that each of the current lanes' ports is the first one reached.
    chances: Vec<[S; LANES]>,
}

impl<S: Scalar> Tearing<S> {
    pub fn new(states: usize) -> Self {
        Self { is_kept: vec![false; states], slots: vec![0; states], chances: Vec::new() }
    }

    pub fn into_kept(self) -> Vec<bool> {
        self.is_kept
    }

    /// Reduces the component if `tear` is set and that pays; otherwise keeps all of it.
    pub fn reduce(
        &mut self,
        rows: &Weighted<'_, S>,
        members: &[u32],
        tear: bool,
        budget: &Budget,
    ) -> Result<Reduced<S>> {
        (1..).zip(members).for_each(|(slot, &state)| self.slots[state as usize] = slot);
        let transitions = count_transitions(rows.graph, members);
        let is_member = |state: u32| self.slots[state as usize] != 0;
        let plan =
            || plan::segments(rows.graph, members, transitions, is_member, &mut self.is_kept);
        let mut reduced = match tear.then(plan).flatten() {
            Some(segments) => self.eliminate(rows, members, &segments, budget)?,
            None => self.extract(rows, members, transitions, budget)?,
        };
        members.iter().for_each(|&state| self.slots[state as usize] = 0);
        let sweep = sweep_slack::<S>(members.len(), transitions);
        reduced.slack += sweep + sweep;
        Ok(reduced)
    }

    /// The component as it stands.
    fn extract(
        &mut self,
        rows: &Weighted<'_, S>,
        members: &[u32],
        transitions: usize,
        budget: &Budget,
    ) -> Result<Reduced<S>> {
        require_memory(budget, System::<S>::bytes(members.len(), transitions), members)?;
        let mut system = System::with_capacity(members.len(), transitions);
        for &state in members {
            self.is_kept[state as usize] = true;
            let mut exit = S::zero();
            for (target, weight) in
                rows.row(state as usize).filter(|entry| entry.0 != state as usize)
            {
                match self.slots[target] {
                    0 => exit.add(weight),
                    slot => system.push(slot - 1, weight.clone()),
                }
            }
            system.end_row(exit);
        }
        // Each row is perturbed by the rounding of its weights and of the sum of its exits.
        let slack = Slack::roundings::<S>(2 * (members.len() + transitions - system.entries()));
        Ok(Reduced { kept: Vec::from_iter(members.iter().copied()), system, slack })
    }

    /// The Schur complement on the kept states.
    fn eliminate(
        &mut self,
        rows: &Weighted<'_, S>,
        members: &[u32],
        segments: &[Segment],
        budget: &Budget,
    ) -> Result<Reduced<S>> {
        let kept: Vec<u32> =
            members.iter().copied().filter(|&state| self.is_kept[state as usize]).collect();
        let mut system = System::with_capacity(kept.len(), 0);
        let mut slack = Slack::NONE;
        for segment in segments {
            let states = &members[segment.members.clone()];
            let own = &kept[system.len()..];
            let own = &own[..own.partition_point(|state| state <= &states[states.len() - 1])];
            let mut ports = [own, &segment.far_ports].concat();
            ports.sort_unstable();
            ports.dedup();
            let entries = system.entries() + own.len() * ports.len();
            let scratch = (states.len() * size_of::<[S; LANES]>()) as f64;
            require_memory(
                budget,
                3.0 * System::<S>::bytes(kept.len(), entries) + scratch,
                members,
            )?;

            // Slot 0 is the exit; the ports follow, then the segment's swept states.
            let width = 1 + ports.len();
            (width as u32..)
                .zip(states)
                .for_each(|(slot, &state)| self.slots[state as usize] = slot);
            (1..).zip(&ports).for_each(|(slot, &state)| self.slots[state as usize] = slot);
            let mut weights = vec![S::zero(); own.len() * width];
            for first_lane in (0..width).step_by(LANES) {
                budget.check_time()?;
                self.sweep(rows, states, first_lane, width, &mut weights)?;
            }
            check_range(&weights)?;
            let columns: Vec<_> =
                ports.iter().map(|port| kept.partition_point(|state| state < port)).collect();
            for row in weights.chunks_mut(width) {
                for (weight, &column) in row[1..].iter_mut().zip(&columns) {
                    if column != system.len() && !weight.is_zero() {
                        system.push(column as u32, weight.take());
                    }
                }
                system.end_row(row[0].take());
            }
            // Each new row is perturbed by at most one sweep of its segment.
            let sweep = sweep_slack::<S>(states.len(), count_transitions(rows.graph, states));
            slack += Slack(2.0 * own.len() as f64 * sweep.0);
        }
        Ok(Reduced { kept, system, slack })
    }

    /// Fills the columns from `first_lane` on of `weights`, which has a row of `width` ports for
    /// each kept state of the segment.
    fn sweep(
        &mut self,
        rows: &Weighted<'_, S>,
        states: &[u32],
        first_lane: usize,
        width: usize,
        weights: &mut [S],
    ) -> Result<()> {
        let zeros = || std::array::from_fn(|_| S::zero());
        if self.chances.len() < width + states.len() {
            self.chances.resize_with(width + states.len(), zeros);
        }
        let lanes = first_lane..width.min(first_lane + LANES);
        let (chances, slots, is_kept) = (&mut self.chances[..], &self.slots[..], &self.is_kept[..]);
        chances[..width].fill_with(zeros);
        lanes.clone().for_each(|port| chances[port][port - first_lane] = S::one());
        let mut kept_rows = weights.chunks_mut(width).rev();
        vectorized(
            #[inline(always)]
            || {
                for (position, &state) in states.iter().enumerate().rev() {
                    let (mut sum, mut leaving): ([S; LANES], _) = (zeros(), S::zero());
                    for (target, weight) in rows.row(state as usize).rev() {
                        if target != state as usize {
                            let onward = &chances[slots[target] as usize];
                            (0..LANES)
                                .for_each(|lane| sum[lane].add_product(weight, &onward[lane]));
                            leaving.add(weight);
                        }
                    }
                    if !is_kept[state as usize] {
                        let scale = leaving.inverse();
                        chances[width + position] =
                            std::array::from_fn(|lane| sum[lane].times(&scale));
                    } else if let Some(row) = kept_rows.next() {
                        row[lanes.clone()].clone_from_slice(&sum[..lanes.len()]);
                    }
                }
                check_range(chances[width..width + states.len()].as_flattened())
            },
        )
    }
}

fn count_transitions(graph: Graph<'_>, states: &[u32]) -> usize {
    states.iter().map(|&state| graph.span(state as usize).len()).sum()
}

fn require_memory(budget: &Budget, bytes: f64, members: &[u32]) -> Result<(), Error> {
    if budget.affords(bytes) {
        return Ok(());
    }
    budget.require(bytes, &format!("a cycle of {} states", members.len()), "raise --max-memory")
}
