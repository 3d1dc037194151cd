//! Reading a chain from a table: a matrix, an edge list or observed walks, as spreadsheets, R, pandas
//! and NumPy save them.
//!
//! The first rows give each column a role, and then the rows are streamed. What the table does not
//! settle is a doubt, and a doubt is a refusal that offers the flags of each reading.

mod columns;
mod edges;
mod headings;
mod layout;
mod margins;
mod matrix;
mod names;
mod observed;
mod plan;
mod remarks;
mod scan;
mod states;
mod stream;
mod table;
mod values;

pub use self::layout::{Layout, Matching};
pub use self::observed::{DateOrder, Sampling};
use self::plan::Plan;
use self::stream::Stream;
use self::table::Table;
pub use self::values::DecimalMark;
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
    let mut triplets = Triplets::new(Names::Numbered { first: 0 }, &options.setup, &options.budget);
    triplets.hints.may_be_anything = true;
    let line = table.line();
    let reading = match Plan::choose(&mut table, options).map_err(|error| error.at_line(line))? {
        Plan::Edges(columns) => edges::read(stream, &table, &columns, options, &mut triplets),
        Plan::Matrix(layout) => matrix::read(stream, table, layout, options, &mut triplets),
        Plan::Observed => observed::read(stream, table, options, &mut triplets),
    }?;
    Ok((triplets, if line > 1 { format!("{reading}, from line {line} on") } else { reading }))
}
