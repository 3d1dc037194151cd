//! The commands `generate` and `bench`.
