//! The output of `dist`.
