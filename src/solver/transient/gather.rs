//! A turn as a product with the transposed matrix, on all threads.
//!
//! Where the mass lies on most states of some range, that is several times faster than following it.

use std::ops::Range;

use crate::chain::Weighted;
use crate::number::{Precise, Real, check_range};
use crate::parallel::{PARALLEL_STATES, map_pieces};
use crate::solver::system::System;

/// The states that are gathered into, or passed over, together.
const CHUNK: usize = 1 << 9;

/// The ways into some consecutive states.
struct Chunk<S> {
    /// Those states, by their number of ways in.
    runs: Vec<Run<S>>,
    transitions: usize,
    /// The chunks that the ways come from.
    sources: Range<usize>,
    /// The states that hand their mass back.
    others: Vec<u32>,
}

/// States with as many ways in, so that the length of each loop can be foreseen.
struct Run<S> {
    length: usize,
    rows: Vec<u16>,
    sources: Vec<u32>,
    /// One stands for all if they are equal, as under a fair die. Reading them is most of the work.
    chances: Vec<S>,
}

impl<S: Real> Run<S> {
    /// The `rows` count from the state `first`.
    fn new(incoming: &System<S>, first: usize, rows: &[u16]) -> Self {
        let ways = rows.iter().flat_map(|&row| incoming.row(first + usize::from(row)));
        let (sources, mut chances): (Vec<_>, Vec<_>) =
            ways.map(|(source, chance)| (source as u32, chance.clone())).unzip();
        if chances.iter().all(|chance| *chance == chances[0]) {
            chances = chances[..chances.len().min(1)].to_vec();
        }
        Self { length: sources.len() / rows.len(), rows: rows.to_vec(), sources, chances }
    }

    /// Finds the `sums` of what the `masses` send to its states. A constant length unrolls the loop.
    fn gather(&self, masses: &[S], sums: &mut [S]) {
        match self.length {
            0 => self.rows.iter().for_each(|&row| sums[usize::from(row)] = S::zero()),
            2 => self.gather_by(2, masses, sums),
            4 => self.gather_by(4, masses, sums),
            6 => self.gather_by(6, masses, sums),
            length => self.gather_by(length, masses, sums),
        }
    }

    #[inline(always)]
    fn gather_by(&self, length: usize, masses: &[S], sums: &mut [S]) {
        let rows =
            self.rows.iter().map(|&row| usize::from(row)).zip(self.sources.chunks_exact(length));
        if let [chance] = &self.chances[..] {
            for (row, sources) in rows {
                let mass = |at: usize| &masses[sources[at] as usize];
                sums[row] =
                    (1..length).fold(mass(0).clone(), |sum, at| sum.plus(mass(at))).times(chance);
            }
        } else {
            for ((row, sources), chances) in rows.zip(self.chances.chunks_exact(length)) {
                let term = |at: usize| chances[at].times(&masses[sources[at] as usize]);
                sums[row] = (1..length).fold(term(0), |sum, at| sum.plus(&term(at)));
            }
        }
    }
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
            let length = |row: &u16| incoming.successors(first + usize::from(*row)).len();
            let mut rows = Vec::from_iter(0..own.len() as u16);
            rows.sort_by_key(length);
            let runs = rows.chunk_by(|a, b| length(a) == length(b));
            let runs = Vec::from_iter(runs.map(|rows| Run::new(&incoming, first, rows)));
            let transitions = incoming.graph().transitions(own.clone());
            let sources =
                || runs.iter().flat_map(|run| &run.sources).map(|&source| source as usize / CHUNK);
            let sources =
                sources().min().zip(sources().max()).map_or(0..0, |(least, most)| least..most + 1);
            let others =
                own.filter(|&state| !keeps(state) && !incoming.successors(state).is_empty());
            Chunk { others: others.map(|state| state as u32).collect(), runs, transitions, sources }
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
            chunk.runs.iter().for_each(|run| run.gather(&now.values, sums));
            let tiny =
                check_range(sums).err().map(|_| sums.iter_mut().filter(|mass| !mass.in_range()));
            let dropped =
                tiny.into_iter().flatten().fold(S::zero(), |sum, mass| sum.plus(&mass.take()));
            *is_held = sums.iter().any(|mass| !mass.is_zero());
            dropped.to_precise()
        };
        let transitions =
            chunks.iter().filter(|chunk| is_due(chunk)).map(|chunk| chunk.transitions).sum();
        let pieces = chunks.iter().zip(next.values.chunks_mut(CHUNK)).zip(&mut next.is_held);
        let dropped = if transitions > PARALLEL_STATES / 2 {
            map_pieces(pieces, gather)
        } else {
            pieces.map(gather).collect()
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
