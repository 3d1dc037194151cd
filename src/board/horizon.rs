//! The part of a board that the first turns can reach.
