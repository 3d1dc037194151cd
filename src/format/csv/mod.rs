//! Reading a chain from CSV: a matrix or an edge list, as spreadsheets, R, pandas and NumPy save them.

mod columns;
mod edges;
mod layout;
mod matrix;
mod row;
mod states;
mod table;
mod text_columns;
mod values;

pub use self::layout::Layout;
use self::layout::Plan;
use self::table::Table;
use self::values::Numbers;
use super::{ReadOptions, Source};
use crate::chain::{Names, Triplets};
use crate::error::Result;

pub(super) fn read(source: &Source, options: &ReadOptions) -> Result<Triplets> {
    let mut table = Table::open(source, &options.budget)?;
    let mut triplets = Triplets::new(Names::Numbered { first: 0 }, &options.budget);
    let mut numbers = Numbers::new(table.delimiter());
    if matches!(options.layout, None | Some(Layout::Named)) {
        text_columns::tidy(&mut table, &mut triplets.warnings);
    }
    match Plan::choose(&table, options.layout, options.setup.normalize)? {
        Plan::Edges(columns) => edges::read(
            &mut table,
            &columns,
            options.reward.as_deref(),
            &mut numbers,
            &mut triplets,
        )?,
        Plan::Matrix(shape) => matrix::read(&mut table, shape, &mut numbers, &mut triplets)?,
    }
    // Without --normalize, the sum of its row shows whether a weight was read rightly.
    if options.setup.normalize {
        numbers.require_clear()?;
    }
    Ok(triplets)
}
