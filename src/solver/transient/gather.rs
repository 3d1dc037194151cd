//! A turn for all states at once, as a product with the transposed matrix on all threads.
//!
//! Once the mass is spread over most of a chain, that is several times faster than following it.

use rayon::prelude::*;

use crate::chain::Weighted;
use crate::number::{Precise, Real, check_range};
use crate::parallel::PARALLEL_STATES;
use crate::solver::system::System;

/// The states that one thread takes at a time.
const CHUNK: usize = 1 << 12;

pub(super) struct Gather<S> {
    /// For each state, the chances of coming to it from those that are gathered from.
    incoming: System<S>,
    /// The mass that leaves each of those in the next turn.
    pub masses: Vec<S>,
}

impl<S: Real> Gather<S> {
    /// Gathers from the states that `sends` holds for.
    pub fn new(rows: &Weighted<'_, S>, totals: &[S], sends: impl Fn(usize) -> bool) -> Self {
        let mut outgoing =
            System::with_capacity(totals.len(), rows.graph.transitions(0..totals.len()));
        for (state, total) in totals.iter().enumerate() {
            if sends(state) {
                rows.row(state)
                    .for_each(|(target, weight)| outgoing.push(target as u32, weight.over(total)));
            }
            outgoing.end_row(S::zero());
        }
        Self { incoming: outgoing.transposed(), masses: rows.zeros() }
    }

    pub fn transitions(&self) -> usize {
        self.incoming.entries()
    }

    /// Plays a turn, and leaves in `entered` just the mass that it moves.
    pub fn send(&self, entered: &mut [S]) {
        let gather = |(chunk, sums): (usize, &mut [S])| {
            for (state, sum) in (chunk * CHUNK..).zip(sums) {
                *sum = self.incoming.row(state).fold(S::zero(), |sum, (source, chance)| {
                    sum.plus(&chance.times(&self.masses[source]))
                });
            }
        };
        if self.transitions() > PARALLEL_STATES {
            entered.par_chunks_mut(CHUNK).enumerate().for_each(gather);
        } else {
            gather((0, entered));
        }
    }

    /// Takes all that is left in `entered`, and gives the mass that is too small to go on with.
    pub fn take(&mut self, entered: &mut Vec<S>) -> Precise {
        std::mem::swap(&mut self.masses, entered);
        if check_range(&self.masses).is_ok() {
            return Precise::zero();
        }
        let tiny = self.masses.iter_mut().filter(|mass| !mass.in_range());
        tiny.fold(S::zero(), |sum, mass| sum.plus(&mass.take())).to_precise()
    }
}
