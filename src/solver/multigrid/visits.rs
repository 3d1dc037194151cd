//! An estimate of the visits to each state, by multilevel aggregation (Horton and Leutenegger 1994).
//!
//! The estimate so far weighs the rows of a coarser chain, whose own visits then scale it. Nothing is
//! subtracted, so it stays positive however poor it is.

use std::borrow::Cow;

use super::aggregates::Aggregates;
use super::hierarchy::{Coarsening, coarsen};
use super::walk::{Coarse, FAINT, Walk};
use crate::graph::SparseRows;

/// A chain of up to so many states is solved outright.
const FEW_STATES: usize = 16;
/// A coarse chain finds about half of each slope in the logarithm, so its factors are raised to this power.
const STRETCH: f64 = 1.4;
const MOST_VISITS: f64 = 1e100;

/// A coarse chain is solved twice if it is so many times smaller.
const SHRINKAGE: f64 = 2.5;

/// The visits of walks that have so many `starts` in each state, none of them 0. The `weights` of the
/// chain are a first guess, and `incoming` is its transpose. It takes so many `cycles`, or fewer if the
/// last changed all proportions by less than the factor `settled`.
pub(crate) fn estimate_visits(
    (walk, incoming): (Walk<'_>, &SparseRows<f64>),
    starts: &[f64],
    coarsening: Coarsening,
    (cycles, settled): (usize, f64),
) -> Vec<f64> {
    let mut top = Stage {
        incoming: Cow::Borrowed(incoming),
        exits: walk.exits.into(),
        starts: starts.into(),
        visits: walk.weights.to_vec(),
        below: None,
    };
    let mut earlier = Vec::new();
    for _ in 0..cycles {
        earlier.clone_from(&top.visits);
        top.cycle(Some(walk), coarsening);
        let factors = || top.visits.iter().zip(&earlier).map(|(new, old)| new / old);
        if factors().fold(0.0, f64::max) < settled * factors().fold(f64::INFINITY, f64::min) {
            break;
        }
    }
    top.visits
}

/// The equations `visits = starts + P' visits` of one level.
struct Stage<'a> {
    incoming: Cow<'a, SparseRows<f64>>,
    exits: Cow<'a, [f64]>,
    starts: Cow<'a, [f64]>,
    visits: Vec<f64>,
    /// It is made in the first cycle. The later ones change only its numbers.
    below: Option<Box<Below>>,
}

/// The way from a stage to the next coarser one, and that stage.
struct Below {
    aggregates: Aggregates,
    /// The coarse transition that each fine one is part of; past the last if it stays in its aggregate.
    slots: Vec<u32>,
    /// The visits of the coarse chain that the fine ones imply: the flow out of each aggregate.
    implied: Vec<f64>,
    stage: Stage<'static>,
    /// How often that is solved for each visit.
    rounds: usize,
}

impl Stage<'_> {
    /// The first cycle needs the rows of the `walk`, to find its aggregates.
    fn cycle(&mut self, walk: Option<Walk<'_>>, coarsening: Coarsening) {
        let states = self.visits.len();
        if states <= FEW_STATES {
            return self.solve();
        }
        self.sweep(0..states);
        let mut first = None;
        let mut below = self.below.take().unwrap_or_else(|| {
            let fine =
                Walk { weights: &self.visits, ..walk.expect("the first cycle has the rows") };
            let (aggregates, mut coarse) = coarsen(fine, coarsening);
            coarse.normalize();
            let rounds = if SHRINKAGE * coarse.walk().size() < fine.size() { 2 } else { 1 };
            first = Some(coarse);
            Box::new(Below::new(self, aggregates, rounds))
        });
        below.restrict(self);
        for _ in 0..below.rounds {
            below.stage.cycle(first.as_ref().map(Coarse::walk), Coarsening::Pairs);
        }
        below.correct(&mut self.visits);
        self.below = Some(below);
        self.sweep((0..states).rev());
    }

    /// A Gauss-Seidel sweep through the `states` in their order.
    #[inline(always)]
    fn sweep(&mut self, states: impl Iterator<Item = usize>) {
        let incoming = &*self.incoming;
        let starts = &*self.starts;
        let visits = &mut *self.visits;
        for state in states {
            let arrivals = incoming.row(state).map(|(source, chance)| visits[source] * chance);
            visits[state] = arrivals.fold(starts[state], |sum, own| sum + own).min(MOST_VISITS);
        }
    }

    fn solve(&mut self) {
        let states = self.visits.len();
        let mut rows = SparseRows::default();
        for from in 0..states {
            let chance = |to: usize| self.incoming.row(to).find(|entry| entry.0 == from);
            rows.push_row((0..states).filter_map(|to| Some((to as u32, *chance(to)?.1))));
        }
        let walk =
            Walk { graph: rows.graph(), chances: &rows.weights, exits: &self.exits, weights: &[] };
        self.visits.fill(0.0);
        for (row, start) in walk.inverse().chunks(states).zip(&*self.starts) {
            for (own, entry) in self.visits.iter_mut().zip(row) {
                *own = (*own + start * entry).min(MOST_VISITS);
            }
        }
    }
}

impl Below {
    fn new(fine: &Stage, aggregates: Aggregates, rounds: usize) -> Self {
        let count = aggregates.count;
        let members = aggregates.members();
        let mut incoming = SparseRows::with_capacity(count, fine.incoming.entries() / 2);
        let mut starts = vec![0.0; count];
        let mut slots = vec![0; fine.incoming.entries()];
        // One more than the slot of the latest transition from each aggregate, or 0.
        let mut latest = vec![0_u32; count];
        for own in 0..count {
            let first = incoming.entries() as u32;
            latest[own] = u32::MAX;
            for (state, ()) in members.row(own) {
                starts[own] += fine.starts[state];
                for at in fine.incoming.graph().span(state) {
                    let source = aggregates.of_states[fine.incoming.targets[at] as usize];
                    if latest[source as usize] <= first {
                        incoming.push(source, 0.0);
                        latest[source as usize] = incoming.entries() as u32;
                    }
                    slots[at] = latest[source as usize] - 1;
                }
            }
            latest[own] = 0;
            incoming.end_row();
        }
        let zeros = || vec![0.0; count];
        let stage = Stage {
            incoming: Cow::Owned(incoming),
            exits: zeros().into(),
            starts: starts.into(),
            visits: zeros(),
            below: None,
        };
        Self { aggregates, slots, implied: zeros(), stage, rounds }
    }

    /// Makes the coarse chain's rows the means of the `fine` ones, by the visits so far.
    fn restrict(&mut self, fine: &Stage) {
        let SparseRows { targets: sources, weights: flows, .. } = self.stage.incoming.to_mut();
        let exits = self.stage.exits.to_mut();
        flows.fill(0.0);
        exits.fill(0.0);
        // A spare slot takes the flows within aggregates, so that the loop has no branch.
        let spare = flows.len();
        flows.push(0.0);
        let transitions = fine.incoming.targets.iter().zip(&fine.incoming.weights);
        for ((&source, chance), &slot) in transitions.zip(&self.slots) {
            flows[spare.min(slot as usize)] += fine.visits[source as usize] * (chance + FAINT);
        }
        flows.pop();
        for ((&own, visits), exit) in
            self.aggregates.of_states.iter().zip(&fine.visits).zip(&*fine.exits)
        {
            exits[own as usize] += visits * exit;
        }

        // Each flow becomes a share of all that leaves its aggregate.
        self.implied.copy_from_slice(exits);
        for (&source, flow) in sources.iter().zip(&*flows) {
            self.implied[source as usize] += flow;
        }
        for (exit, implied) in exits.iter_mut().zip(&mut self.implied) {
            *implied = implied.max(f64::MIN_POSITIVE);
            *exit /= *implied;
        }
        for (&source, flow) in sources.iter().zip(flows) {
            *flow /= self.implied[source as usize];
        }
        self.stage.visits.copy_from_slice(&self.implied);
    }

    /// Scales the `fine` visits of each aggregate as the coarse ones have changed.
    fn correct(&mut self, fine: &mut [f64]) {
        let Stage { visits: factors, exits, starts, .. } = &mut self.stage;
        let mut ending = 0.0;
        for ((factor, implied), exit) in factors.iter_mut().zip(&self.implied).zip(exits.iter()) {
            *factor = (*factor / implied).powf(STRETCH);
            ending += *factor * implied * exit;
        }
        // As many walks must end as start.
        let scale = starts.iter().sum::<f64>() / ending;
        for (own, &aggregate) in fine.iter_mut().zip(&self.aggregates.of_states) {
            *own = (*own * (scale * factors[aggregate as usize])).min(MOST_VISITS);
        }
    }
}
