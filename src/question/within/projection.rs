//! The chain that a game is followed on: all of it, or the part of a long board near the start.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::budget::Budget;
use crate::chain::{Builder, Chain};
use crate::engine::Model;
use crate::error::{Error, Result};
use crate::graph::Qualitative;

/// The sizes, in states, of the parts of a long board that are tried in turn.
const SIZES: [usize; 4] = [1 << 12, 1 << 15, 1 << 18, 1 << 21];
/// A state that is found by search costs about as much as this many of a whole board.
const SEARCH_COST: f64 = 32.0;

/// A chain to follow turn by turn.
#[derive(Clone, Copy)]
pub(crate) struct Projection<'a> {
    pub chain: &'a Chain,
    pub qualitative: &'a Qualitative,
    /// The states beyond which a long board was not compiled; see `Board::projection`.
    pub frontier: &'a [u32],
}

impl Projection<'_> {
    /// Puts `question` to ever larger parts of the model. It gives `None` if too much of the game
    /// goes on beyond the frontier, and always answers on a projection that has none.
    pub fn widen<T>(
        model: &Model,
        budget: &Budget,
        mut question: impl FnMut(Projection<'_>) -> Result<Option<T>>,
    ) -> Result<T> {
        let mut put = |chain: &Chain, frontier: &[u32]| {
            question(Projection { chain, qualitative: &chain.qualitative(), frontier })
        };
        let too_far = || {
            Error::limit(
                "the token can get too far along this board to follow it turn by turn; \
                 ask for fewer turns, or use solve for the mean and the spread",
            )
        };
        if let Model::Board(board) = model {
            let (states, transitions) = board.explicit_size();
            for size in SIZES.into_iter().take_while(|&size| size as f64 * SEARCH_COST < states) {
                let (chain, frontier) = board.projection(size, budget)?;
                if let Some(answer) = put(&chain, &frontier)? {
                    return Ok(answer);
                }
            }
            if states > Builder::MOST_STATES as f64 {
                return Err(too_far());
            }
            Builder::check_size(states, transitions, budget, "ask for fewer turns")?;
        }
        put(&*model.chain(budget)?, &[])?.ok_or_else(too_far)
    }

    /// The first turn in which the token can reach an ending or the frontier, by Dijkstra's algorithm,
    /// and whether it can reach an ending then.
    pub fn first_exit(&self) -> Result<Option<(u128, bool)>> {
        let graph = self.chain.graph();
        let mut seen = vec![false; graph.len()];
        seen[self.chain.start()] = true;
        // All ways out of a state take equally long, so states are queued by when they are left,
        // and the first arrival at a state is the earliest. Endings come before the frontier.
        let entry = |state: usize, arrival: u128| {
            let stay = if graph.is_ending(state) { 0 } else { self.chain.whole_turns(state)? };
            let at_frontier = self.frontier.binary_search(&(state as u32)).is_ok();
            Ok::<_, Error>(Reverse((arrival + u128::from(stay), at_frontier, state)))
        };
        let mut queue = BinaryHeap::from([entry(self.chain.start(), 0)?]);
        while let Some(Reverse((turn, at_frontier, state))) = queue.pop() {
            if graph.is_ending(state) {
                return Ok(Some((turn, !at_frontier)));
            }
            for &target in graph.successors(state) {
                if !std::mem::replace(&mut seen[target as usize], true) {
                    queue.push(entry(target as usize, turn)?);
                }
            }
        }
        Ok(None)
    }
}
