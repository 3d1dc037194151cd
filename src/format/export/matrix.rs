//! Writing Matrix Market and CSV, which hold a matrix and no more.

use std::io::{self, Write};

use super::names::Distinct;
use super::numbers::{RowTexts, write_entry};
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::Portable;
use crate::error::Result;
use crate::format::cells::{MISSING, defused, io_error};

/// What a name costs while it is held twice.
const NAME_BYTES: f64 = 140.0;

pub(super) fn write_mtx(portable: &Portable<'_>, out: &mut impl Write) -> io::Result<()> {
    let chain = portable.chain();
    let states = portable.chain().states();
    writeln!(out, "%%MatrixMarket matrix coordinate real general")?;
    let numbers = if chain.is_continuous() {
        "rates of leaving state i"
    } else {
        "chances of leaving state i in one turn"
    };
    writeln!(out, "% Row i holds the {numbers}. The start is state 1.")?;
    writeln!(out, "{states} {states} {}", chain.transitions())?;
    let mut rows = RowTexts::of_table(chain);
    (0..states)
        .try_for_each(|from| rows.each(from, |to, text| write_entry(out, from + 1, to + 1, text)))
}

/// The cell that names each state. The state of an ending takes the ending's name.
pub(super) fn csv_names(
    portable: &Portable<'_>,
    budget: &Budget,
    warnings: &mut Vec<String>,
) -> Result<Vec<String>> {
    let chain = portable.chain();
    let bytes = 2.0 * chain.bytes() + NAME_BYTES * chain.states() as f64;
    let advice = [Advice::plain("export to .mtx"), Advice::MORE_MEMORY];
    budget.require(bytes, "naming the states", &advice)?;
    let fit = |name: &str| name.replace(char::is_control, " ").trim().to_owned();
    let mut distinct = Distinct::reserving(MISSING);
    let endings = distinct.take_all(&chain.endings().names, fit, warnings);
    let name = |state| match portable.ending(state) {
        Some(ending) => defused(&endings[ending]).into_owned(),
        None => {
            defused(&distinct.take(fit(&portable.name(state).unwrap_or_default()))).into_owned()
        }
    };
    Ok((0..chain.states()).map(name).collect())
}

pub(super) fn write_csv(
    portable: &Portable<'_>,
    names: &[String],
    out: &mut impl Write,
) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    let mut write = |record: [&str; 3]| csv.write_record(record).map_err(io_error);
    write(["from", "to", if portable.chain().is_continuous() { "rate" } else { "probability" }])?;
    let mut rows = RowTexts::of_table(portable.chain());
    for (state, name) in names.iter().enumerate() {
        rows.each(state, |to, text| write([name, &names[to], text]))?;
    }
    csv.flush()
}
