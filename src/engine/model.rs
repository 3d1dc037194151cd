//! What a question is put to.

use std::borrow::Cow;

use crate::board::Board;
use crate::budget::Budget;
use crate::chain::Chain;
use crate::error::Result;

/// A board, or a chain that comes with no rules but its matrix.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "programs match on the variants as they are")]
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

    /// The name of the board, if it has one.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Board(board) => board.name(),
            Self::Chain(_) => None,
        }
    }

    /// Whether it runs in continuous time.
    pub fn is_continuous(&self) -> bool {
        matches!(self, Self::Chain(chain) if chain.is_continuous())
    }

    /// What results are reported by: "cell" or "state".
    pub fn place_noun(&self) -> &'static str {
        match self {
            Self::Board(_) => "cell",
            Self::Chain(_) => "state",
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
