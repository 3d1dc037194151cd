//! The distribution of the game's length.
