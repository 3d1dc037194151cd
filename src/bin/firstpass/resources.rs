//! The arguments that limit what a computation may use.

use clap::Args;
use firstpass::Budget;

/// What a computation may use.
#[derive(Args)]
pub struct Resources {
    /// Refuse work that needs more memory, as in 500M or 2G [default: most of what is available]
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    max_memory: Option<u64>,
}

impl Resources {
    pub fn budget(&self) -> Budget {
        self.max_memory.map_or_else(Budget::default, |bytes| Budget::default().with_memory(bytes))
    }
}

fn bytes(text: &str) -> Result<u64, String> {
    parse_size::parse_size(text).map_err(|_| "expected a size such as 500M, 2GB or 1GiB".to_owned())
}
