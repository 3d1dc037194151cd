//! Results over variants of a board.
