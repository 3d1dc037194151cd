//! A walk in each row: a state a cell, or `a > b > c` in one cell.

use super::counts::{Counts, GAPS};
use super::steps::{ARROWS, Path, listed_items};
use crate::chain::Triplets;
use crate::error::{Error, Result, quoted};
use crate::format::csv::column::Column;
use crate::format::csv::marks::Marks;
use crate::format::csv::scan::Row;
use crate::format::csv::states::{Key, States};
use crate::format::csv::stream::Stream;
use crate::format::csv::table::Table;

/// Reads walks that run along these `columns`, or down the only one. A `counter` gives how many each row stands for.
pub(super) fn read_columns(
    stream: Stream,
    table: &Table,
    columns: &[&Column],
    counter: Option<&Column>,
    triplets: &mut Triplets,
) -> Result<String> {
    let mut states = States::new(table.options, GAPS);
    let mut counts = Counts::default();
    let mut marks = Marks::new(table, counter.iter().flat_map(|column| column.data()));
    let last = columns[columns.len() - 1];
    let is_down = columns.len() == 1;
    let is_headed = last.header_rows > 0;
    let is_last = table.columns.last() == Some(last);
    let mut walk = Vec::new();
    stream.each_row(table, |row| {
        if is_headed || is_down {
            table.require_width(row)?;
        }
        // Without a header, a walk goes on to the end of its row.
        let rest = last.source + 1..if is_last && !is_headed { row.width() } else { 0 };
        for at in columns.iter().map(|column| column.source).chain(rest) {
            walk.push(states.keyed(Key::of(row.padded(at)), || row.cell(at)));
        }
        if !is_down {
            let times = counter.map_or(Ok(1), |column| count(row, column, &mut marks))?;
            counts.add_steps(walk.drain(..), times);
        }
        Ok(())
    })?;
    marks.require_clear_weights(table)?;
    let are_long = states.names.iter().all(|name| name.len() > 4);
    if walk.len() > 3 && walk.len() == states.names.len() && are_long {
        let error = Error::input("no state occurs twice, so each row may be a whole walk");
        return Err(error.hint("put > or commas between its states"));
    }
    counts.add_steps(walk.into_iter(), 1);
    counts.confirm(&states, false)?;
    let layout =
        if is_down { "one path, a state in each row" } else { "paths, a state in each cell" };
    Ok(format!("{layout}, fitted {}", counts.fit(states, None, triplets)?))
}

/// Reads walks that each fill one cell. An ending may be called "NULL" there.
pub(super) fn read_cells(
    stream: Stream,
    table: &Table,
    path: &Path,
    triplets: &mut Triplets,
) -> Result<String> {
    let mut states = States::new(table.options, &GAPS[1..]);
    let mut counts = Counts::default();
    let mut marks = Marks::new(table, path.counts.iter().flat_map(|column| column.data()));
    let has_endings = path.counts.len() > 1;
    let has_arrows = ARROWS.contains(&path.separator);
    let mut walk = Vec::new();
    stream.each_row(table, |row| {
        table.require_width(row)?;
        let cell = row.cell(path.column.source);
        let arrow = ARROWS.into_iter().find(|arrow| has_arrows && cell.contains(arrow));
        let items = listed_items(cell).filter(|_| arrow.is_none());
        let names = items.unwrap_or(cell).split(arrow.unwrap_or(path.separator));
        let quotes: &[char] = if items.is_some() { &['"', '\''] } else { &[] };
        walk.clear();
        let stays = names.map(|name| stay(name.trim().trim_matches(quotes), table));
        walk.extend(stays.map(|(name, turns)| (states.state(name), turns.into())));
        if path.counts.is_empty() {
            counts.add(walk.iter().copied(), 1);
        }
        for column in
            path.counts.iter().filter(|one| !has_endings || !row.cell(one.source).is_empty())
        {
            let times = count(row, column, &mut marks)?;
            if times > 0 {
                let ending = has_endings.then(|| (states.state(column.heading), 1));
                counts.add(walk.iter().copied().chain(ending), times.into());
            }
        }
        Ok(())
    })?;
    marks.require_clear_weights(table)?;
    counts.confirm(&states, true)?;
    Ok(format!("paths, one in a cell, fitted {}", counts.fit(states, None, triplets)?))
}

/// The state in an `item` of a path, and the turns spent there. Google Analytics writes `Direct × 3`.
fn stay<'a>(item: &'a str, table: &Table) -> (&'a str, u16) {
    let repeated = item.split_once('×').and_then(|(name, turns)| {
        let is_word = name.ends_with(' ') && name.contains(char::is_alphabetic);
        Some((name.trim_end(), turns.trim().parse().ok().filter(|&turns| is_word && turns > 1)?))
    });
    repeated.filter(|_| !table.options.keeps(item)).unwrap_or((item, 1))
}

/// The number of walks that a `row` has in a `column`.
fn count(row: Row, column: &Column, marks: &mut Marks) -> Result<u64> {
    let cell = row.cell(column.source);
    let Some(count) = marks.read(cell, row.line)?.to_count() else {
        marks.require_clear()?;
        return Err(Error::input(format!("the count {} is not a whole number", quoted(cell))));
    };
    Ok(count)
}
