//! Reading a chain from a table: a matrix, an edge list or observed walks, as spreadsheets, R, pandas
//! and NumPy save them.
//!
//! The first rows give each column a role, and then the rows are streamed. What the table does not
//! settle is a doubt, and a doubt is a refusal that offers the flags of each reading.

pub(super) mod amounts;
mod chronology;
mod column;
pub(super) mod dates;
mod edges;
mod header;
mod headings;
pub(super) mod layout;
mod loose;
mod marks;
mod matrix;
mod names;
pub(super) mod observed;
mod plan;
mod remarks;
mod sample;
mod scan;
mod states;
mod stream;
mod suspects;
mod table;
mod values;

use self::layout::Layout;
use self::stream::Stream;
use self::table::Table;
use super::{ReadOptions, Source};
use crate::chain::{Names, Triplets};
use crate::error::Result;

/// The chain, and in words how the table holds it. The `delimiter` is told from the text unless it is given.
pub(super) fn read(
    source: &Source,
    delimiter: Option<u8>,
    options: &ReadOptions,
) -> Result<(Triplets, String)> {
    let (stream, sample) = Stream::open(source, delimiter, &options.budget)?;
    let mut table = Table::new(&sample, options)?;
    let line = table.line();
    let layout = plan::choose(&mut table).map_err(|error| error.at_line(line))?;
    let mut triplets = Triplets::new(Names::Numbered { first: 0 }, &options.setup, &options.budget);
    let reading = match layout {
        Layout::Edges => edges::read(stream, &table, &mut triplets),
        Layout::Paths | Layout::Log => observed::read(stream, &table, &mut triplets),
        _ => matrix::read(stream, table, layout, &mut triplets),
    }?;
    names::require_clear_losses(&triplets, options)?;
    Ok((triplets, if line > 1 { format!("{reading}, from line {line} on") } else { reading }))
}
