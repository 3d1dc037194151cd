//! Reading Matrix Market files.

use super::Source;
use super::entries::{Entry, Reader, Shape, read_all};
use super::lines::{Numbering, Tally, Weights, Words, count, expected, shown, truncated};
use crate::budget::Budget;
use crate::chain::{Names, Setup, Triplets, ValueId};
use crate::error::{Error, Result};

const BANNER: &str = "a first line like \"%%MatrixMarket matrix coordinate real general\"";

pub(super) fn read(source: &Source, setup: &Setup, budget: &Budget) -> Result<Triplets> {
    let triplets = Triplets::new(Names::Numbered { first: 1 }, setup, budget);
    let mut file = File { triplets, banner: None, entries: None };
    let last = read_all(source, Shape::Words, budget, &mut file)?;
    let entries = file.entries.ok_or_else(|| truncated("before the line of sizes"));
    entries.and_then(|entries| entries.tally.finish()).map_err(|error| error.at_line(last))?;
    Ok(file.triplets)
}

struct File {
    triplets: Triplets,
    banner: Option<Banner>,
    entries: Option<Entries>,
}

impl Reader for File {
    #[inline(always)]
    fn take(&mut self, entry: Entry, number: usize) -> Result<bool> {
        let Self { triplets, entries: Some(entries), .. } = self else { return Ok(false) };
        let Banner { is_array, is_pattern, .. } = entries.banner;
        let numbering = entries.numbering();
        let at = match numbering.known(entry.from).zip(numbering.known(entry.to)) {
            Some(at) if !is_array && !is_pattern => at,
            None if is_array && entry.to.is_none() => entries.advance(),
            _ => return Ok(false),
        };
        entries.tally.add()?;
        entries.push(at, entry.weight(triplets)?, number, triplets).map(|()| true)
    }

    fn read(&mut self, line: &[u8], number: usize) -> Result<()> {
        match (line.trim_ascii(), self.banner, &mut self.entries) {
            ([], ..) | ([b'%', ..], Some(_), _) => {}
            (line, _, Some(entries)) => entries.read(line, number, &mut self.triplets)?,
            (line, Some(banner), None) => {
                self.entries = Some(Entries::new(banner, line, &mut self.triplets)?)
            }
            (line, None, None) => self.banner = Some(Banner::parse(line)?),
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Banner {
    is_array: bool,
    is_pattern: bool,
    is_symmetric: bool,
}

impl Banner {
    fn parse(line: &[u8]) -> Result<Self> {
        let lower = line.to_ascii_lowercase();
        let Ok(
            [
                b"%%matrixmarket",
                b"matrix" | b"mtx",
                storage @ (b"coordinate" | b"array"),
                field,
                symmetry,
            ],
        ) = Words(&lower).exactly(BANNER)
        else {
            return Err(expected(BANNER, line));
        };
        let is_array = storage == b"array";
        let unfit =
            |word| Error::input(format!("a {} matrix does not hold probabilities", shown(word)));
        let is_pattern = match field {
            b"real" | b"double" | b"integer" | b"unsigned-integer" => false,
            b"pattern" if !is_array => true,
            _ => return Err(unfit(field)),
        };
        match symmetry {
            b"general" | b"symmetric" => {
                Ok(Self { is_array, is_pattern, is_symmetric: symmetry == b"symmetric" })
            }
            _ => Err(unfit(symmetry)),
        }
    }
}

struct Entries {
    banner: Banner,
    states: usize,
    tally: Tally,
    weights: Weights,
    /// The row and column of an array's next entry.
    next: (u32, u32),
    /// Which triangle of a symmetric matrix is given, once that is known.
    is_lower: Option<bool>,
}

impl Entries {
    fn new(banner: Banner, sizes: &[u8], triplets: &mut Triplets) -> Result<Self> {
        let (rows, columns, entries) = if banner.is_array {
            let [rows, columns] = Words(sizes).exactly("the sizes ROWS COLUMNS")?;
            (count(rows)?, count(columns)?, None)
        } else {
            let [rows, columns, entries] =
                Words(sizes).exactly("the sizes ROWS COLUMNS ENTRIES")?;
            (count(rows)?, count(columns)?, Some(count(entries)?))
        };
        if rows != columns {
            return Err(Error::input(format!("the matrix is {rows} by {columns}, not square")));
        }
        let states = Triplets::check_count(rows)?;
        triplets.claimed = states;
        let stored = if banner.is_symmetric { rows * (rows + 1) / 2 } else { rows * rows };
        let tally = Tally::new("entries", entries.unwrap_or(stored));
        Ok(Self {
            banner,
            states,
            tally,
            weights: Weights::default(),
            next: (0, 0),
            is_lower: None,
        })
    }

    fn numbering(&self) -> Numbering {
        Numbering { first: 1, states: Some(self.states) }
    }

    fn read(&mut self, line: &[u8], number: usize, triplets: &mut Triplets) -> Result<()> {
        if self.banner.is_array {
            return Words(line).try_for_each(|word| {
                self.tally.add()?;
                let (at, weight) = (self.advance(), self.weights.read(word, triplets)?);
                self.push(at, weight, number, triplets)
            });
        }
        self.tally.add()?;
        let (row, column, weight) = if self.banner.is_pattern {
            let [row, column] = Words(line).exactly("ROW COLUMN")?;
            (row, column, ValueId::ONE)
        } else {
            let [row, column, value] = Words(line).exactly("ROW COLUMN VALUE")?;
            (row, column, self.weights.read(value, triplets)?)
        };
        let numbering = self.numbering();
        self.push((numbering.state(row)?, numbering.state(column)?), weight, number, triplets)
    }

    /// An array runs column by column; a symmetric one from the diagonal down.
    #[inline(always)]
    fn advance(&mut self) -> (u32, u32) {
        let (row, column) = self.next;
        self.next = match (row as usize + 1 < self.states, self.banner.is_symmetric) {
            (true, _) => (row + 1, column),
            (false, true) => (column + 1, column + 1),
            (false, false) => (0, column + 1),
        };
        (row, column)
    }

    #[inline(always)]
    fn push(
        &mut self,
        at: (u32, u32),
        weight: ValueId,
        number: usize,
        triplets: &mut Triplets,
    ) -> Result<()> {
        let (row, column) = at;
        if self.banner.is_symmetric && row != column {
            if *self.is_lower.get_or_insert(row > column) != (row > column) {
                return Err(Error::input(
                    "a symmetric matrix gives one triangle, but this has entries in both; call it general",
                ));
            }
            triplets.push(column, row, weight, number)?;
        }
        triplets.push(row, column, weight, number)
    }
}
