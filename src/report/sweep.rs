//! The output of `sweep`.
