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
mod whole;

pub(super) use cycle::Cycle;
use passage::{Lanes, Passage};
use plan::Segment;

use super::substitution::sweep_slack;
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::Result;
use crate::graph::nearly_topological;
use crate::number::{Scalar, Slack};
use crate::parallel::{PARALLEL_STATES, map_pieces};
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
            (None, None) => {
                require_memory(budget, System::<S>::bytes(members.len(), transitions), members)
                    .map(|()| whole::extract(rows, members, &self.slots, transitions, sweeps))
                    .map(|(cycle, system)| Plan::Reduced(cycle, system))
            }
        };
        for &state in members {
            self.slots[state as usize] = 0;
        }
        plan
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
