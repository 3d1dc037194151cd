//! The output of `steady`.
