//! Eliminating most of a nearly triangular component without storing any fill.
//!
//! A board with snakes is triangular but for a few rows. *Keep* every state that a backward
//! transition leads to, and the rest can be swept by substitution: the chance that each kept state
//! is the next one reached gives a much smaller system on the kept states, their Schur complement.
//!
//! So that each sweep carries few unknowns, the component is cut into segments, and states that are
//! entered from another segment are kept too. A segment then leads only to a handful of *ports*.

mod cycle;
mod passage;
mod plan;

pub(super) use cycle::Cycle;
use passage::{Lanes, Passage};
use plan::Segment;

use super::substitution::sweep_slack;
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::Result;
use crate::graph::{SparseRows, nearly_topological};
use crate::number::{Scalar, Slack};
use crate::parallel::{PARALLEL_STATES, by_rows, map_pieces, parts, row_pieces};
use crate::solver::system::System;

/// A smaller cycle, or a smaller share of the chain, does not repay a copy in another order.
const FEW_STATES: usize = 2000;
const SMALL_SHARE: usize = 100;

/// What is to be done with a component.
pub(super) enum Plan<S> {
    /// Solve these equations on its kept states.
    Reduced(Cycle<S>, System<S>),
    /// Tear it in this order.
    Reorder(Vec<u32>),
}

/// Whether a cycle is first shrunk as far as that takes no fill.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tear {
    Never,
    AsNumbered,
    InAnyOrder,
}

/// Scratch space that is shared by all components of a chain.
pub(super) struct Tearing<S> {
    is_kept: Vec<bool>,
    /// For a member of the component in hand, one more than its position; 0 for all other states.
    slots: Vec<u32>,
    chances: Vec<Lanes<S>>,
}

impl<S: Scalar> Tearing<S> {
    pub fn new(states: usize) -> Self {
        Self { is_kept: vec![false; states], slots: vec![0; states], chances: Vec::new() }
    }

    /// Reduces the component if it may and that pays; otherwise keeps all of it. If it
    /// would pay in another order, gives that order instead.
    pub fn reduce(
        &mut self,
        rows: &Weighted<'_, S>,
        members: &[u32],
        tear: Tear,
        budget: &Budget,
    ) -> Result<Plan<S>> {
        for (slot, &state) in (1..).zip(members) {
            self.slots[state as usize] = slot;
        }
        let transitions = rows.graph.transitions_of(members);
        let plan =
            || plan::segments(rows.graph, members, transitions, &self.slots, &mut self.is_kept);
        let segments = (tear != Tear::Never).then(plan).flatten();
        let may_reorder = tear == Tear::InAnyOrder
            && segments.is_none()
            && members.len() > FEW_STATES.max(rows.graph.len() / SMALL_SHARE)
            && rows.graph.reciprocity() < 0.5;
        let order = may_reorder.then(|| nearly_topological(rows.graph, members)).flatten();
        let sweeps = sweep_slack::<S>(members.len(), transitions) * 2.0;
        let plan = match (segments, order) {
            (Some(segments), _) => self.eliminate(rows, members, segments, sweeps, budget),
            (None, Some(order)) => Ok(Plan::Reorder(order)),
            (None, None) => self.extract(rows, members, transitions, sweeps, budget),
        };
        for &state in members {
            self.slots[state as usize] = 0;
        }
        plan
    }

    /// The component as it stands. `sweeps` is the slack of the substitutions around each solve.
    fn extract(
        &self,
        rows: &Weighted<'_, S>,
        members: &[u32],
        transitions: usize,
        sweeps: Slack,
        budget: &Budget,
    ) -> Result<Plan<S>> {
        require_memory(budget, System::<S>::bytes(members.len(), transitions), members)?;
        let slots = &self.slots[..];
        let count = |position: usize| {
            let targets = rows.graph.successors(members[position] as usize).iter();
            targets.filter(|&&to| ![0, position as u32 + 1].contains(&slots[to as usize])).count()
        };
        let mut starts =
            by_rows(members.len() + 1, transitions, |end| end.checked_sub(1).map_or(0, count));
        for end in 1..starts.len() {
            starts[end] += starts[end - 1];
        }
        let mut targets = vec![0; starts[members.len()]];
        let mut weights = vec![S::zero(); targets.len()];
        let mut sums = [(); 2].map(|()| vec![S::zero(); members.len()]);
        let entries = row_pieces(&starts).map(|own| starts[own.end] - starts[own.start]);
        let entries = parts(&mut targets, entries.clone()).zip(parts(&mut weights, entries));
        let [exits, totals] =
            sums.each_mut().map(|all| parts(all, row_pieces(&starts).map(|own| own.len())));
        let pieces = row_pieces(&starts).zip(entries).zip(exits.zip(totals));
        let leaving = map_pieces(pieces, |((positions, (targets, weights)), (exits, totals))| {
            let mut places = targets.iter_mut().zip(weights);
            let mut leaving = Vec::new();
            for ((position, exit), total) in positions.zip(exits).zip(totals) {
                let mut sum = S::zero();
                for (target, weight) in rows.row(members[position] as usize) {
                    sum.add(weight);
                    if slots[target] == 0 {
                        exit.add(weight);
                        leaving.push((position as u32, target as u32, weight.clone()));
                    } else if slots[target] as usize != position + 1 {
                        let place = places.next().expect("the entries were counted");
                        *place.0 = slots[target] - 1;
                        *place.1 = weight.clone();
                    }
                }
                *total = sum;
            }
            leaving
        });
        let [exits, totals] = sums;
        let system = System { rows: SparseRows { starts, targets, weights }, exits };
        let exits = leaving.concat();
        // Each row is perturbed by the rounding of its weights and of the sum of its exits.
        let slack =
            sweeps + Slack::roundings::<S>(members.len() + transitions - system.entries()) * 2.0;
        let cycle = Cycle { kept: members.to_vec(), swept: Vec::new(), exits, totals, slack };
        Ok(Plan::Reduced(cycle, system))
    }

    /// The Schur complement on the kept states.
    fn eliminate(
        &mut self,
        rows: &Weighted<'_, S>,
        members: &[u32],
        segments: Vec<Segment>,
        sweeps: Slack,
        budget: &Budget,
    ) -> Result<Plan<S>> {
        let (kept, swept): (Vec<u32>, _) =
            members.iter().partition(|&&state| self.is_kept[state as usize]);
        let mut passages = Vec::new();
        let mut entries = 0_usize;
        for segment in segments {
            let passage = Passage::new(members, &kept, segment);
            entries = entries.saturating_add(passage.own.len().saturating_mul(passage.ports.len()));
            passages.push(passage);
        }
        let threads =
            if members.len() > PARALLEL_STATES { rayon::current_num_threads() } else { 1 };
        let scratch = passages.iter().take(threads).map(Passage::scratch_bytes::<S>).sum::<f64>();
        require_memory(budget, 3.0 * System::<S>::bytes(kept.len(), entries) + scratch, members)?;

        let mut system = System::with_capacity(kept.len(), 0);
        let mut slack = sweeps;
        let mut append = |passage: &Passage<'_>, weights| {
            passage.append_rows(weights, &kept, &mut system);
            // Each new row is perturbed by at most one sweep of its segment.
            let roundings = passage.roundings(rows.graph, &self.slots) as f64;
            slack += Slack::roundings::<S>(2 * passage.own.len()) * roundings;
        };
        let weigh = |chances: &mut _, passage: &Passage<'_>| {
            passage.weights(rows, &self.slots, chances, budget)
        };
        if threads == 1 {
            for passage in &passages {
                append(passage, weigh(&mut self.chances, passage)?);
            }
        } else {
            // Each share has its own scratch space.
            let shares = passages.chunks(passages.len().div_ceil(threads));
            let weighed = map_pieces(shares.clone(), |share| {
                let mut chances = Vec::new();
                share.iter().map(|passage| weigh(&mut chances, passage)).collect::<Result<Vec<_>>>()
            });
            for (share, weighed) in shares.zip(weighed) {
                for (passage, weights) in share.iter().zip(weighed?) {
                    append(passage, weights);
                }
            }
        }
        let cycle = Cycle { kept, swept, exits: Vec::new(), totals: Vec::new(), slack };
        Ok(Plan::Reduced(cycle, system))
    }
}

fn require_memory(budget: &Budget, bytes: f64, members: &[u32]) -> Result<()> {
    let work = format_args!("a cycle of {} states", members.len());
    budget.require(bytes, work, &[Advice::MORE_MEMORY])
}
