//! The `firstpass` command: the library's command line, on an allocator of its own.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator;

use std::env;
use std::process::ExitCode;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
use allocator::shape_heaps;

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn shape_heaps(_max_memory: Option<u64>) {}

fn main() -> ExitCode {
    let program = env::current_exe().into_iter().map(Into::into).collect();
    firstpass::cli::run(program, env::args_os().skip(1).collect(), shape_heaps).into()
}
