//! Reading a chain from a table: a matrix or an edge list, as spreadsheets, R, pandas and NumPy save them.
//!
//! The first rows settle a role for each column. The rows are then streamed, and whatever has no
//! role is named in a warning.

mod columns;
mod edges;
mod head;
mod headings;
mod layout;
mod margins;
mod matrix;
mod numbered;
mod observed;
mod plan;
mod row;
mod scan;
mod split;
mod states;
mod table;
mod values;

pub use self::layout::Layout;
use self::margins::SkippedRows;
use self::plan::Plan;
use self::table::Table;
use self::values::Numbers;
use super::{ReadOptions, Source};
use crate::advice::Advice;
use crate::chain::{Names, Setup, Triplets};
use crate::error::Result;

/// The chain, and in words how the table holds it.
pub(super) fn read(source: &Source, options: &ReadOptions) -> Result<(Triplets, String)> {
    if matches!(options.layout, Some(Layout::Paths | Layout::Log)) {
        return observed::read(source, options);
    }
    // As with counts, no sum vouches for the reading of rates.
    let options = &ReadOptions {
        setup: Setup {
            normalize: options.setup.normalize || options.setup.rates,
            ..options.setup.clone()
        },
        ..options.clone()
    };
    let ReadOptions { layout, columns, setup, budget, .. } = options;
    let mut table = Table::open(source, columns, budget)?;
    let mut triplets = Triplets::new(Names::Numbered { first: 0 }, setup, budget);
    let mut numbers = Numbers::new(table.delimiter());
    let line = table.head()[0].line;

    if matches!(layout, None | Some(Layout::Named | Layout::Edges)) {
        margins::add_corner(&mut table);
    }
    let mut skipped = SkippedRows::ignore(&mut table, options)?;
    if matches!(layout, None | Some(Layout::Named)) && columns.is_empty() {
        margins::put_names_first(&mut table, &mut triplets.warnings);
    }
    let plan = Plan::choose(&table, options, &mut triplets.warnings);
    let reading = match plan.map_err(|error| error.at_line(line))? {
        Plan::Edges(columns) => {
            let reading = columns.describe(&table.head()[0]);
            edges::read(&mut table, &columns, options, &mut skipped, &mut numbers, &mut triplets)?;
            reading
        }
        Plan::Matrix(layout) => {
            if layout.names_columns() {
                let found =
                    skipped.find_totals(&mut table, layout, options, &mut triplets.warnings);
                found.map_err(|error| error.at_line(line))?;
            }
            matrix::read(&mut table, layout, &mut skipped, setup, &mut numbers, &mut triplets)?;
            layout.describe().to_owned()
        }
    };
    skipped.finish()?;
    // Unless rows are normalized, the sum of its row shows whether a weight was read rightly.
    if setup.normalize {
        numbers.require_clear(&mut triplets.warnings)?;
    } else if numbers.may_be_grouped() {
        triplets.sum_advice.get_or_insert(
            const {
                &[Advice::option(
                    "for counts, write thousands without a mark and use {}",
                    "normalize",
                )]
            },
        );
    }
    Ok((triplets, if line > 1 { format!("{reading}, from line {line} on") } else { reading }))
}
