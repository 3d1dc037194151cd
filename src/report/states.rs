//! The output of `states`.
