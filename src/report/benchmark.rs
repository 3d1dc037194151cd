//! The output of `bench`.
