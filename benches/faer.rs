//! The sparse LU of `faer`, as a rival.

fn main() {}
