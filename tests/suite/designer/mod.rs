//! Distributions, sweeps and reports.
