//! Stretches of states whose rows are one row, shifted, as on the plain parts of a long board.
//!
//! A turn on such a *tile* is a few sums of whole vectors, which is many times faster than
//! following its transitions one by one.

use crate::chain::Weighted;
use crate::number::{Scalar, add_multiple, flush_out_of_range, sum_pairwise};

/// The states in a tile. Tiles begin at multiples of this.
const TILE: usize = 256;
/// Each move of a tile has its own chance stored, so wider rows are not tiled.
const MOST_MOVES: usize = 64;

struct Tile<S> {
    /// Where the first state leads, and with what chance.
    moves: Vec<(usize, S)>,
    /// The states that the tile leads to, with one standing for all of another tile.
    reached: Vec<u32>,
    holds_mass: bool,
}

/// The tiles of a chain, and the mass that leaves them in the next turn.
pub(super) struct Tiles<S> {
    tiles: Vec<Option<Tile<S>>>,
    /// The tiles that hold mass, and [`TILE`] masses for each.
    holding: Vec<usize>,
    masses: Vec<S>,
    /// Whether a tile with these masses is let go.
    pub is_negligible: Test<S>,
}

type Test<S> = Box<dyn Fn(&[S]) -> bool + Send>;

impl<S: Scalar> Tiles<S> {
    /// Finds the tiles among the states that `rolls` holds for: the live ones that last one turn.
    pub fn new(rows: &Weighted<'_, S>, rolls: &dyn Fn(usize) -> bool) -> Self {
        let is_shifted = |first: usize, state: usize| {
            let alike = |((a, v), (b, w)): ((usize, &S), (usize, &S))| {
                a + (state - first) == b && std::ptr::eq(v, w)
            };
            let model = rows.row(first);
            let row = rows.row(state);
            rolls(state) && model.len() == row.len() && model.zip(row).all(alike)
        };
        // An exact arithmetic gains nothing from vectors.
        let is_tile = |first: usize| {
            (const { S::UNIT > 0.0 })
                && rows.row(first).len() <= MOST_MOVES
                && (first..first + TILE).all(|state| is_shifted(first, state))
        };
        let tiled: Vec<_> =
            (0..rows.graph.len() / TILE).map(|index| is_tile(index * TILE)).collect();
        let tile = |first: usize| {
            let total = rows.total(first);
            let mut reached = Vec::new();
            let mut next = 0;
            for (target, _) in rows.row(first) {
                next = target.max(next);
                while next < target + TILE {
                    reached.push(next as u32);
                    let is_tiled = tiled.get(next / TILE) == Some(&true);
                    next = if is_tiled { (next + 1).next_multiple_of(TILE) } else { next + 1 };
                }
            }
            let moves = rows.row(first).map(|(target, weight)| (target, weight.over(&total)));
            Tile { moves: moves.collect(), reached, holds_mass: false }
        };
        let tiles =
            (0..).zip(&tiled).map(|(index, &is_tiled)| is_tiled.then(|| tile(index * TILE)));
        let is_negligible = Box::new(|masses: &[S]| masses.iter().all(S::is_zero));
        Self { tiles: tiles.collect(), holding: Vec::new(), masses: Vec::new(), is_negligible }
    }

    pub fn contains(&self, state: usize) -> bool {
        self.tiles.get(state / TILE).is_some_and(Option::is_some)
    }

    pub fn is_empty(&self) -> bool {
        self.holding.is_empty()
    }

    /// The masses of each tile that holds any, with its first state.
    pub fn stretches(&self) -> impl Iterator<Item = (usize, &[S])> {
        self.holding.iter().map(|index| index * TILE).zip(self.masses.chunks_exact(TILE))
    }

    /// Takes the mass that `entered` the tile of `state`, unless that was done already in this turn.
    /// What is let go is added to `dropped`.
    pub fn take(&mut self, state: usize, entered: &mut [S], dropped: &mut S) {
        let index = state / TILE;
        let Some(tile) = self.tiles[index].as_mut().filter(|tile| !tile.holds_mass) else { return };
        let entered = &mut entered[index * TILE..][..TILE];
        if (self.is_negligible)(entered) {
            dropped.add(&sum_pairwise(entered));
        } else {
            flush_out_of_range(entered, dropped);
            tile.holds_mass = true;
            self.holding.push(index);
            self.masses.extend_from_slice(entered);
        }
        entered.fill(S::zero());
    }

    /// Plays a turn: adds the tiles' mass to `entered`, and calls `touch` on what it reaches.
    /// Returns the number of transitions followed.
    pub fn send(&mut self, entered: &mut [S], mut touch: impl FnMut(usize)) -> usize {
        let mut transitions = 0;
        for (index, masses) in self.holding.drain(..).zip(self.masses.chunks_exact(TILE)) {
            let tile = self.tiles[index].as_mut().expect("only tiles hold mass");
            tile.holds_mass = false;
            S::vectorized(
                #[inline(always)]
                || {
                    for (target, chance) in &tile.moves {
                        add_multiple(&mut entered[*target..][..TILE], &chance.clone(), masses);
                    }
                },
            );
            for &state in &tile.reached {
                touch(state as usize);
            }
            transitions += TILE * (tile.moves.len() + 2);
        }
        self.masses.clear();
        transitions
    }
}
