//! The tables whose keys are cells.

use super::item::{Item, Key, refuse_top_level};
use super::words::cells;
use crate::board::{CellMap, Ranged, Track};
use crate::error::{Error, Result};

/// The entries of one or two such tables.
pub(super) struct CellTable<T> {
    entries: Vec<Ranged<T>>,
    /// Those that a dotted setting adds. They take their cells from the others.
    overrides: Vec<(usize, Ranged<T>)>,
}

impl<T: Clone> CellTable<T> {
    pub fn new() -> Self {
        Self { entries: Vec::new(), overrides: Vec::new() }
    }

    /// Gives the value that `read` makes of `item` to the cells and ranges that `key` lists.
    pub fn add(
        &mut self,
        (key, item): (Key<'_>, Item<'_>),
        track: Track,
        read: impl FnOnce() -> Result<T>,
    ) -> Result<()> {
        item.locate(|| {
            refuse_top_level(key.get_ref())?;
            let ranges = || key.get_ref().split(',').map(|range| cells(range, track));
            ranges().try_for_each(|range| range.map(drop))?;
            let value = read()?;
            for (first, last) in ranges().flatten() {
                let entry = Ranged { first, last, value: value.clone(), line: item.line() };
                if key.span().is_empty() {
                    self.overrides.push((item.start(), entry));
                } else {
                    self.entries.push(entry);
                }
            }
            Ok(())
        })
    }

    /// Fails if a cell has two values, each of which is `what`.
    pub fn finish(mut self, what: &str) -> Result<CellMap<T>> {
        self.overrides.sort_by_key(|entry| entry.0);
        for (_, new) in self.overrides {
            for old in std::mem::take(&mut self.entries) {
                if old.first < new.first {
                    self.entries.push(Ranged { last: old.last.min(new.first - 1), ..old.clone() });
                }
                if old.last > new.last {
                    self.entries.push(Ranged { first: old.first.max(new.last + 1), ..old });
                }
            }
            self.entries.push(new);
        }
        CellMap::new(self.entries).map_err(|overlap| {
            let [earlier, later] = overlap.lines;
            let other = earlier.map_or("in a setting".to_owned(), |line| format!("on line {line}"));
            let cause = format!("cell {} is given twice: it also has {what} {other}", overlap.cell);
            later.into_iter().fold(Error::input(cause), Error::at_line)
        })
    }
}
