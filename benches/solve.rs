//! Compiling and solving, beside the textbook DP and `sprs`.

fn main() {}
