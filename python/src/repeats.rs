//! Finding the rows of a matrix that repeat. Where an action decides what comes next, as an order
//! decides the stock, a decision process has far fewer different rows than actions.

use std::hash::BuildHasher;

use pyo3::buffer::{Element, PyBuffer};
use pyo3::prelude::*;
use pyo3::types::PySlice;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::memory;

/// The most that an entry takes, in a batch and in its kind; and a row.
const ENTRY_BYTES: usize = 24;
const ROW_BYTES: usize = 64;
/// So many rows are copied at a time, which stay in the cache.
const BATCH: usize = 1 << 12;
/// The search is given up if more than one row in so many is new.
const RARITY: usize = 4;

/// The columns of a row, and the bits of its doubles.
type Row<'a> = (&'a [u32], &'a [u64]);

/// A kind of row.
struct Kind {
    columns: Box<[u32]>,
    bits: Box<[u64]>,
    /// The kind that last came after it. Rows tend to repeat in runs, so this is tried first.
    follower: usize,
}

impl Kind {
    /// The rows are short, so a loop is quicker than a call that compares memory.
    fn is(&self, (columns, bits): Row<'_>) -> bool {
        let own = self.columns.iter().zip(&self.bits);
        self.columns.len() == columns.len()
            && own.zip(columns.iter().zip(bits)).all(|(a, b)| a == b)
    }
}

fn part<T: Element>(array: &Bound<'_, PyAny>, first: usize, end: usize) -> PyResult<Vec<T>> {
    let part = array.get_item(PySlice::new(array.py(), first as isize, end as isize, 1))?;
    PyBuffer::get(&part)?.to_vec(array.py())
}

/// Fills in the kind of each of some compressed sparse rows, and gives the first row of each kind; `None` if
/// too many differ.
#[pyfunction]
pub fn different_rows(
    starts: Bound<'_, PyAny>,
    columns: Bound<'_, PyAny>,
    bits: Bound<'_, PyAny>,
    row_of: PyBuffer<u32>,
) -> PyResult<Option<Vec<usize>>> {
    let count = row_of.item_count();
    memory::require(ENTRY_BYTES * columns.len()? + ROW_BYTES * count)?;
    let mut found = Vec::with_capacity(count);
    let mut firsts = Vec::new();
    let mut kinds: Vec<Kind> = Vec::new();
    let mut by_hash = FxHashMap::default();
    let mut last = 0;
    while found.len() < count {
        let starts: Vec<usize> = part(&starts, found.len(), found.len() + BATCH + 1)?;
        let offset = starts[0];
        let columns = part(&columns, offset, starts[starts.len() - 1])?;
        let bits = part(&bits, offset, starts[starts.len() - 1])?;
        for span in starts.windows(2).map(|span| span[0] - offset..span[1] - offset) {
            let row = (&columns[span.clone()], &bits[span]);
            let mut own = kinds.get(last).map_or(0, |kind| kind.follower);
            if !kinds.get(own).is_some_and(|kind| kind.is(row)) {
                own = *by_hash.entry(FxBuildHasher.hash_one(row)).or_insert(kinds.len());
                if !kinds.get(own).is_some_and(|kind| kind.is(row)) {
                    own = kinds.len();
                    firsts.push(found.len());
                    kinds.push(Kind { columns: row.0.into(), bits: row.1.into(), follower: own });
                }
                kinds[last].follower = own;
            }
            found.push(own as u32);
            last = own;
        }
        if RARITY * kinds.len() > count {
            return Ok(None);
        }
    }
    row_of.copy_from_slice(starts.py(), &found)?;
    Ok(Some(firsts))
}
