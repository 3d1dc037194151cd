//! A turn as a product with the transposed matrix, on all threads.
//!
//! Where the mass lies on most states of some range, that is several times faster than following it.

use std::ops::Range;

use rayon::prelude::*;

use crate::chain::Weighted;
use crate::number::{Precise, Real, check_range};
use crate::parallel::PARALLEL_STATES;
use crate::solver::system::System;

/// The states that are gathered into, or passed over, together.
const CHUNK: usize = 1 << 9;

/// The ways into some consecutive states.
struct Chunk<S> {
    /// Those states, by their number of ways in, so that the length of each loop can be foreseen.
    rows: Vec<(u16, u32)>,
    ways: Vec<(u32, S)>,
    /// The chunks that the ways come from.
    sources: Range<usize>,
    /// The states that hand their mass back.
    others: Vec<u32>,
}

/// A mass for each state, and whether each chunk may hold any.
struct Masses<S> {
    values: Vec<S>,
    is_held: Vec<bool>,
}

pub(super) struct Gather<S> {
    chunks: Vec<Chunk<S>>,
    /// What leaves each state in the next turn, and room for the turn after.
    now: Masses<S>,
    next: Masses<S>,
}

impl<S: Real> Gather<S> {
    /// Holds the mass of the states that `keeps` holds for, which last one turn.
    pub fn new(rows: &Weighted<'_, S>, totals: &[S], keeps: impl Fn(usize) -> bool) -> Self {
        let states = totals.len();
        let mut outgoing = System::with_capacity(states, rows.graph.transitions(0..states));
        for (state, total) in totals.iter().enumerate() {
            if keeps(state) {
                rows.row(state)
                    .for_each(|(target, weight)| outgoing.push(target as u32, weight.over(total)));
            }
            outgoing.end_row(S::zero());
        }
        let incoming = outgoing.transposed();
        let chunk = |first: usize| {
            let own = first..states.min(first + CHUNK);
            let mut rows =
                Vec::from_iter(own.clone().map(|state| {
                    ((state - first) as u16, incoming.successors(state).len() as u32)
                }));
            rows.sort_by_key(|row| row.1);
            let ways = rows.iter().flat_map(|row| incoming.row(first + usize::from(row.0)));
            let ways = Vec::from_iter(ways.map(|(source, chance)| (source as u32, chance.clone())));
            let sources = || ways.iter().map(|way| way.0 as usize / CHUNK);
            let sources =
                sources().min().zip(sources().max()).map_or(0..0, |(least, most)| least..most + 1);
            let others =
                own.filter(|&state| !keeps(state) && !incoming.successors(state).is_empty());
            Chunk { others: others.map(|state| state as u32).collect(), rows, ways, sources }
        };
        let masses =
            || Masses { values: rows.zeros(), is_held: vec![false; states.div_ceil(CHUNK)] };
        Self {
            chunks: (0..states).step_by(CHUNK).map(chunk).collect(),
            now: masses(),
            next: masses(),
        }
    }

    /// Adds to the mass of a state that is kept.
    pub fn add(&mut self, state: usize, mass: &S) {
        self.now.values[state].add(mass);
        self.now.is_held[state / CHUNK] = true;
    }

    /// All masses that are not zero, among others.
    pub fn masses(&self) -> impl Iterator<Item = &[S]> {
        self.now
            .values
            .chunks(CHUNK)
            .zip(&self.now.is_held)
            .filter(|(_, is_held)| **is_held)
            .map(|(masses, _)| masses)
    }

    /// Plays a turn, and hands `enter` the mass for each state that is not kept. Gives the transitions
    /// followed, and the mass that is too small to go on with.
    pub fn send(&mut self, mut enter: impl FnMut(usize, S)) -> (usize, Precise) {
        let Self { chunks, now, next } = self;
        let held = || now.is_held.iter();
        let held = held()
            .position(|&is_held| is_held)
            .zip(held().rposition(|&is_held| is_held))
            .map_or(0..0, |(first, last)| first..last + 1);
        let is_due =
            |chunk: &Chunk<S>| chunk.sources.start < held.end && held.start < chunk.sources.end;
        let gather = |((chunk, sums), is_held): ((&Chunk<S>, &mut [S]), &mut bool)| {
            if !is_due(chunk) {
                if std::mem::take(is_held) {
                    sums.fill(S::zero());
                }
                return Precise::zero();
            }
            let (mut ways, masses) = (&chunk.ways[..], &now.values[..]);
            for &(state, length) in &chunk.rows {
                let (row, later) = ways.split_at(length as usize);
                sums[usize::from(state)] = row.iter().fold(S::zero(), |sum, (source, chance)| {
                    sum.plus(&chance.times(&masses[*source as usize]))
                });
                ways = later;
            }
            let tiny =
                check_range(sums).err().map(|_| sums.iter_mut().filter(|mass| !mass.in_range()));
            let dropped =
                tiny.into_iter().flatten().fold(S::zero(), |sum, mass| sum.plus(&mass.take()));
            *is_held = sums.iter().any(|mass| !mass.is_zero());
            dropped.to_precise()
        };
        let transitions =
            chunks.iter().filter(|chunk| is_due(chunk)).map(|chunk| chunk.ways.len()).sum();
        let dropped: Vec<_> = match transitions > PARALLEL_STATES / 2 {
            true => chunks
                .par_iter()
                .zip(next.values.par_chunks_mut(CHUNK))
                .zip(&mut next.is_held)
                .with_min_len(4)
                .map(gather)
                .collect(),
            false => chunks
                .iter()
                .zip(next.values.chunks_mut(CHUNK))
                .zip(&mut next.is_held)
                .map(gather)
                .collect(),
        };
        std::mem::swap(now, next);
        for (chunk, _) in chunks.iter().zip(&now.is_held).filter(|(_, is_held)| **is_held) {
            chunk
                .others
                .iter()
                .for_each(|&state| enter(state as usize, now.values[state as usize].take()));
        }
        (
            transitions,
            dropped
                .into_iter()
                .filter(|mass| !mass.is_zero())
                .fold(Precise::zero(), |sum, mass| sum + mass),
        )
    }
}
