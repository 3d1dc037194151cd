//! The arguments that limit what a computation may use.

use clap::{ArgMatches, Args, value_parser};
use firstpass::{Budget, Error, ErrorKind};

use super::progress;
use super::values::bytes;

const THREADS: &str = "threads";

/// What a computation may use.
#[derive(Args)]
pub struct Resources {
    /// Refuse work that needs more memory, as in 500M or 2G [default: most of what is available]
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    max_memory: Option<u64>,

    /// Use at most N threads [default: one for each core]
    #[arg(id = THREADS, long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Resources {
    pub fn budget(&self) -> Budget {
        let budget = progress::watch(Budget::default());
        self.max_memory.map_or(budget, |bytes| budget.with_memory(bytes))
    }
}

/// Sizes the pool of threads, which the whole process shares, if the command has `--threads`.
pub fn start_threads(command: &ArgMatches) -> Result<(), Error> {
    let Ok(Some(&threads)) = command.try_get_one::<u16>(THREADS) else { return Ok(()) };
    rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global().map_err(|error| {
        Error::new(ErrorKind::Limit, format!("cannot start {threads} threads: {error}; try fewer"))
    })
}
