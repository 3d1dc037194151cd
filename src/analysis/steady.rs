//! Long-run shares.
