//! Fitting a chain to observed walks.

mod counts;
mod dates;
mod fit;
mod log;
mod paths;
mod roles;
mod time;

pub use self::dates::DateOrder;
pub use self::fit::Sampling;
pub(super) use self::roles::{refuse_as_ends, refuse_lookalike};

use self::paths::Walks;
use super::layout::Layout;
use super::stream::Stream;
use super::table::Table;
use crate::chain::Triplets;
use crate::error::{Error, Result};
use crate::format::ReadOptions;

pub(super) fn read(
    stream: Stream,
    mut table: Table,
    options: &ReadOptions,
    triplets: &mut Triplets,
) -> Result<String> {
    let setup = &options.setup;
    let is_paths = options.layout == Some(Layout::Paths);
    for (is_set, name) in [
        (setup.transpose, "transpose"),
        (setup.rest.is_some(), "rest"),
        (setup.rates && is_paths, "rates"),
    ] {
        if is_set {
            return Err(Error::input("does not apply to walks, whose transitions are counted")
                .of_option(name));
        }
    }
    let line = table.line();
    let walks = if is_paths {
        Walks::choose(&mut table, options).map_err(|error| error.at_line(line))?
    } else {
        None
    };
    match walks {
        Some(walks) => paths::read(stream, &table, &walks, options, triplets),
        None => log::read(stream, table, options, triplets),
    }
}
