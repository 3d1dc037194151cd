//! The levels, from the given chain down to one that is small, or that sweeps alone can solve.

use std::array::from_fn;

use super::aggregates::Aggregates;
use super::level::Level;
use super::sliced::{Float, HEIGHT, Sliced};
use super::walk::{Coarse, Walk};
use crate::parallel::map_pieces;

/// A level of up to so many states is inverted.
const FEW_STATES: usize = 100;
/// Where a step ends the walk with this chance, sweeps need no help.
pub(crate) const LEAKY: f64 = 0.03;
/// States are paired again and again, until a sweep is so many times quicker.
const SHRINKAGE: f64 = 3.0;
const MOST_PAIRINGS: usize = 5;
/// The work on each level, over all its visits, is at most this share of that on the one above.
const WORK_DECAY: f64 = 0.7;
/// A link is weak if it is this much less likely than the likeliest of its row.
const WEAK: f64 = 0.02;

/// How the states of the finest level are put together.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Coarsening {
    /// A few at a time, as suits a mesh.
    Pairs,
    /// The same by the flows in both directions, which differ unless the chain is reversible.
    TwoWayPairs,
    /// All that are strongly linked. Sweeps alone mix those well if all paths are short.
    Parts,
}

/// The way from a level to the next coarser one, and back.
pub(super) struct Transfer<F> {
    /// For each block of the coarse level, the weighted sums of its aggregates' residuals.
    pub restriction: Vec<Sliced<F>>,
    /// The aggregate of each state.
    pub aggregates: Vec<[u32; HEIGHT]>,
    /// Whether the coarse level takes two steps for each visit.
    pub is_doubled: bool,
}

pub(crate) struct Multigrid<F> {
    pub(super) levels: Vec<Level<F>>,
    pub(super) transfers: Vec<Transfer<F>>,
    /// That of the last level, column by column in whole slices; empty if that is only swept.
    pub(super) inverse: Vec<F>,
}

impl<F: Float> Multigrid<F> {
    pub fn new(walk: Walk<'_>, coarsening: Coarsening) -> Self {
        let mut own = Self { levels: Vec::new(), transfers: Vec::new(), inverse: Vec::new() };
        own.descend(walk, Level::new(walk), coarsening, walk.size());
        own
    }

    /// Adds the `level` of a chain, and all below it, whose visits may cost so much `work`. Each has
    /// at most half the states of the last, which bounds the depth.
    fn descend(&mut self, walk: Walk<'_>, level: Level<F>, coarsening: Coarsening, work: f64) {
        let states = walk.graph.len();
        if states <= FEW_STATES && !self.levels.is_empty() {
            let inverse = walk.inverse();
            for &column in &level.order {
                let entry = |&row: &u32| F::of(inverse[row as usize * states + column as usize]);
                self.inverse.extend(level.order.iter().map(entry));
                self.inverse.resize(self.inverse.len().next_multiple_of(HEIGHT), F::default());
            }
            return self.levels.push(level);
        }
        if coarsening == Coarsening::Parts && walk.leak() > LEAKY {
            return self.levels.push(level);
        }
        let (aggregates, mut coarse) = coarsen(walk, coarsening);
        if coarsening != Coarsening::Parts {
            coarse.thin();
        }
        coarse.normalize();
        let coarse = coarse.walk();
        let below = Level::new(coarse);
        let work = WORK_DECAY * work;
        let is_doubled = 2.0 * coarse.size() < work;
        let aggregate = |state: Option<&u32>| {
            state.map_or(0, |&state| below.positions[aggregates.of_states[state as usize] as usize])
        };
        let slice = |states: &[u32]| from_fn(|row| aggregate(states.get(row)));
        self.transfers.push(Transfer {
            restriction: restriction([walk, coarse], [&level, &below], &aggregates),
            aggregates: level.order.chunks(HEIGHT).map(slice).collect(),
            is_doubled,
        });
        self.levels.push(level);
        let next = if coarsening == Coarsening::Parts { Coarsening::Pairs } else { coarsening };
        self.descend(coarse, below, next, if is_doubled { work / 2.0 } else { work });
    }
}

/// Some aggregates, and their chain before it is normalized.
pub(super) fn coarsen(fine: Walk<'_>, coarsening: Coarsening) -> (Aggregates, Coarse) {
    let states = fine.graph.len();
    let both_ways = coarsening == Coarsening::TwoWayPairs;
    let mut aggregates = match coarsening {
        Coarsening::Pairs | Coarsening::TwoWayPairs => Aggregates::pairs(fine, both_ways),
        Coarsening::Parts => Aggregates::parts(fine, WEAK),
    };
    let mut coarse = Coarse::new(fine, &aggregates);
    for _ in 1..MOST_PAIRINGS {
        if SHRINKAGE * coarse.walk().size() < fine.size() {
            break;
        }
        let pairs = Aggregates::pairs(coarse.walk(), both_ways);
        coarse = Coarse::new(coarse.walk(), &pairs);
        aggregates = aggregates.then(&pairs);
    }
    if aggregates.count > states.div_ceil(2) {
        aggregates = Aggregates::from_leaders(vec![0; states]);
        coarse = Coarse::new(fine, &aggregates);
    }
    (aggregates, coarse)
}

fn restriction<F: Float>(
    [fine, coarse]: [Walk<'_>; 2],
    [above, below]: [&Level<F>; 2],
    aggregates: &Aggregates,
) -> Vec<Sliced<F>> {
    let members = aggregates.members();
    map_pieces(below.order.chunks(below.block_len * HEIGHT), |block| {
        let mut rows = Sliced::with_capacity(2 * members.graph().transitions_of(block));
        for slice in block.chunks(HEIGHT) {
            for (row, aggregate) in slice.iter().map(|&own| own as usize).enumerate() {
                for (state, ()) in members.row(aggregate) {
                    let share = fine.weights[state] / coarse.weights[aggregate];
                    rows.push(row, above.positions[state], share);
                }
            }
            rows.end_slice();
        }
        rows
    })
}
