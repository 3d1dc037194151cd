//! Fitting a chain to observed walks.

mod candidates;
mod codes;
mod counts;
mod fit;
mod log;
mod order;
mod paths;
mod roles;
pub mod span;
mod steps;
mod time;

pub(super) use self::roles::{refuse_as_ends, refuse_lookalike};
use self::steps::Steps;

use super::layout::Layout;
use super::stream::Stream;
use super::table::Table;
use crate::chain::Triplets;
use crate::error::{Error, Result};

pub(super) fn read(stream: Stream, table: &Table, triplets: &mut Triplets) -> Result<String> {
    let setup = &table.options.setup;
    let is_paths = table.options.layout == Some(Layout::Paths);
    let flags = [
        ("transpose", setup.transpose),
        ("rest", setup.rest.is_some()),
        ("rates", setup.rates && is_paths),
    ];
    if let Some((name, _)) = flags.into_iter().find(|flag| flag.1) {
        let error = Error::input("does not apply to walks, whose transitions are counted");
        return Err(error.of_option(name));
    } else if table.has_header.is_none() {
        return Err(table.header_in_doubt());
    }
    let walks = if is_paths { Steps::choose(table) } else { Ok(None) };
    match walks.map_err(|error| error.at_line(table.line()))? {
        Some(Steps::InCell(cell)) => paths::read_cells(stream, table, &cell, triplets),
        Some(Steps::InColumns(columns, count)) => {
            paths::read_columns(stream, table, &columns, count, triplets)
        }
        None => log::read(stream, table, triplets),
    }
}
