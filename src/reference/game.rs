//! A game as the reference methods see it: nodes, and moves that cost turns.

use crate::chain::Absorbing;
use crate::error::Result;
use crate::number::{Scalar, Wide};

/// Where a move leads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Target {
    Node(u64),
    Ending(usize),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub chance: Wide,
    /// What the move adds to the count of turns.
    pub turns: u64,
    pub to: Target,
}

pub(crate) trait Game: Sync {
    /// Nodes are numbered below this.
    fn nodes(&self) -> u64;
    fn endings(&self) -> usize;

    /// The cell or state that `node` is on.
    fn place(&self, node: u64) -> u64;

    /// Fails if the rules forbid a loop through these `places` that takes no turn and is never left.
    fn allow_instant_loop(&self, _places: Vec<u64>) -> Result<()> {
        Ok(())
    }

    /// What a visit to `node` adds on average to the total with this index.
    fn earned(&self, _node: u64, _total: usize) -> Wide {
        Wide::zero()
    }

    /// The certain move that begins the game.
    fn opening(&self) -> Move;
    /// Appends the moves from `node`, with their weights in place of their chances.
    fn weighted_moves(&self, node: u64, moves: &mut Vec<Move>) -> Result<()>;

    /// Replaces `moves` by the moves from `node`.
    fn moves(&self, node: u64, moves: &mut Vec<Move>) -> Result<()> {
        moves.clear();
        self.weighted_moves(node, moves)?;
        let total = moves.iter().fold(Wide::zero(), |total, step| total + step.chance);
        for step in moves.iter_mut() {
            step.chance = step.chance / total;
        }
        Ok(())
    }
}

/// A chain that came with no rules but its rows.
pub(crate) struct ChainGame<'a>(pub Absorbing<'a>);

impl ChainGame<'_> {
    pub(super) fn target(&self, state: usize) -> Target {
        let ending = self.0.graph().is_ending(state).then(|| self.0.endings().of(state)).flatten();
        ending.map_or(Target::Node(state as u64), Target::Ending)
    }
}

impl Game for ChainGame<'_> {
    fn nodes(&self) -> u64 {
        self.0.states() as u64
    }

    fn endings(&self) -> usize {
        self.0.endings().names.len()
    }

    fn place(&self, node: u64) -> u64 {
        node
    }

    fn opening(&self) -> Move {
        Move { chance: Wide::one(), turns: 0, to: self.target(self.0.start()) }
    }

    fn weighted_moves(&self, node: u64, moves: &mut Vec<Move>) -> Result<()> {
        let turns = self.0.whole_turns(node as usize)?;
        let row = self.0.row(node as usize);
        moves.extend(row.map(|(state, weight)| Move {
            chance: Wide::from_exact(&weight),
            turns,
            to: self.target(state),
        }));
        Ok(())
    }
}
