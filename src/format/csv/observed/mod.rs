//! Fitting a chain to observed walks, by counting their transitions.

mod counts;
mod log;
mod paths;
mod records;
mod time;

use super::layout::Layout;
use super::table::Table;
use crate::chain::Triplets;
use crate::error::Result;
use crate::format::options::ReadOptions;
use crate::format::source::Source;
use counts::Counts;
use records::Records;

pub(super) fn read(source: &Source, options: &ReadOptions) -> Result<(Triplets, String)> {
    let mut counts = Counts::new(options);
    let reading = if options.layout == Some(Layout::Log) {
        log::read(Table::open(source, &options.columns, &options.budget)?, options, &mut counts)
    } else {
        paths::read(Records::open(source)?, options, &mut counts)
    }?;
    counts.finish(&reading)
}
