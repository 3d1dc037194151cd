//! What a question is put to.

use std::borrow::Cow;

use crate::board::Board;
use crate::budget::Budget;
use crate::chain::Chain;
use crate::error::Result;

/// A board, or a chain that comes with no rules but its matrix.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "there is one model to a job")]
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

    /// How its file was read, if it is a chain from one.
    pub fn read_as(&self) -> Option<&str> {
        if let Self::Chain(chain) = self { chain.read_as() } else { None }
    }

    /// About the states and the transitions of its matrix, without compiling it.
    pub(crate) fn size(&self) -> (f64, f64) {
        match self {
            Self::Board(board) => board.explicit_size(),
            Self::Chain(chain) => (chain.states() as f64, chain.absorbing().transitions() as f64),
        }
    }

    /// What one run of it is called: "game" or "walk".
    pub(crate) fn run_noun(&self) -> &'static str {
        match self {
            Self::Board(_) => "game",
            Self::Chain(_) => "walk",
        }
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
