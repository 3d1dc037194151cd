//! Seeded families of models for benchmarks.
