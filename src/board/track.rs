//! The cells of a board.

use crate::error::Error;

/// The largest goal, ring, move or number of lost turns.
pub(crate) const LARGEST: u64 = 1_000_000_000_000_000_000;

/// The shape of a board.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Track {
    /// Cells `0..=goal`.
    Line { goal: u64 },
    /// Cells `0..cells`, in a circle.
    Ring { cells: u64 },
}

impl Track {
    pub fn cells(self) -> u64 {
        match self {
            Self::Line { goal } => goal + 1,
            Self::Ring { cells } => cells,
        }
    }

    pub fn off_board(self, cell: impl std::fmt::Display) -> Error {
        Error::input(format!(
            "cell {cell:.40} is off the board, whose cells are 0 to {}",
            self.cells() - 1
        ))
    }
}
