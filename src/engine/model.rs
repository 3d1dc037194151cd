//! What a question is put to.

use std::borrow::Cow;

use crate::board::Board;
use crate::budget::Budget;
use crate::chain::{Builder, Chain};
use crate::error::Result;
use crate::reference::{BoardGame, ChainGame, Game};

/// A board, or a chain that comes with no rules but its matrix.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Model {
    /// A dice board.
    Board(Board),
    /// A Markov chain.
    Chain(Chain),
}

impl Model {
    /// The model's chain, which a board is compiled for.
    pub fn chain(&self, budget: &Budget) -> Result<Cow<'_, Chain>> {
        match self {
            Self::Board(board) => board.compile(budget).map(Cow::Owned),
            Self::Chain(chain) => Ok(Cow::Borrowed(chain)),
        }
    }

    /// [`Self::chain`], refused before a board is compiled unless `bytes_per_state` fit beside it.
    pub(crate) fn chain_with_room(
        &self,
        bytes_per_state: f64,
        budget: &Budget,
    ) -> Result<Cow<'_, Chain>> {
        if let Self::Board(board) = self {
            let (states, transitions) = board.explicit_size();
            let bytes = Builder::bytes(states, transitions) + states * bytes_per_state;
            if !budget.affords(bytes) {
                budget.require(
                    bytes,
                    &format!("solving for {states:.0} states"),
                    "try a smaller board, or raise --max-memory",
                )?;
            }
        }
        self.chain(budget)
    }

    /// The name of the board, if it has one.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Board(board) => board.name(),
            Self::Chain(_) => None,
        }
    }

    /// What results are reported by: "cell" or "state".
    pub fn place_noun(&self) -> &'static str {
        match self {
            Self::Board(_) => "cell",
            Self::Chain(_) => "state",
        }
    }

    pub(crate) fn game(&self) -> Box<dyn Game + '_> {
        match self {
            Self::Board(board) => Box::new(BoardGame::new(board)),
            Self::Chain(chain) => Box::new(ChainGame(chain)),
        }
    }
}

impl From<Board> for Model {
    fn from(board: Board) -> Self {
        Self::Board(board)
    }
}

impl From<Chain> for Model {
    fn from(chain: Chain) -> Self {
        Self::Chain(chain)
    }
}
