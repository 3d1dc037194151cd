//! Reading Matrix Market files.

use super::fields::{Numbering, Tally, Weights, Words, count, expected, shown, truncated};
use super::lines::{Line, Lines, Shape};
use crate::budget::Budget;
use crate::chain::{Names, Setup, Triplets, ValueId};
use crate::error::{Error, Result};
use crate::format::source::Source;

const BANNER: &str = "a first line like \"%%MatrixMarket matrix coordinate real general\"";

pub(super) fn read(source: &Source, setup: &Setup, budget: &Budget) -> Result<Triplets> {
    Lines::of(source, budget, |lines| {
        let mut file =
            File::open(lines, Triplets::new(Names::Numbered { first: 1 }, setup, budget))?;
        lines.read_rest(Shape::Words, |line| file.read(line))?;
        file.tally.finish()?;
        // A pattern ends with a state, of which no sum shows a cut.
        if lines.ends_in_word() && !(file.is_pattern && file.triplets.claimed < 10) {
            let sum = file.triplets.due_sum(setup).filter(|_| !file.is_pattern);
            file.triplets.require_whole_last_number(sum)?;
        }
        Ok(file.triplets)
    })
}

struct File {
    triplets: Triplets,
    is_array: bool,
    is_pattern: bool,
    is_symmetric: bool,
    tally: Tally,
    weights: Weights,
    /// The row and column of an array's next entry.
    next: (u32, u32),
    /// Which triangle of a symmetric matrix is given, once that is known.
    is_lower: Option<bool>,
}

/// The next line that is neither blank nor, if `skips_comments`, a comment.
fn header_line(lines: &mut Lines, skips_comments: bool) -> Result<Vec<u8>> {
    while let Some(line) = lines.next()? {
        if line.trim_ascii().first().is_some_and(|&first| first != b'%' || !skips_comments) {
            return Ok(line.to_vec());
        }
    }
    Err(truncated("before the line of sizes"))
}

impl File {
    /// Reads the banner and the sizes.
    fn open(lines: &mut Lines, mut triplets: Triplets) -> Result<Self> {
        let banner = header_line(lines, false)?;
        let lower = banner.to_ascii_lowercase();
        let (is_array, field, symmetry) = match Words(&lower).exactly(BANNER) {
            Ok([b"%%matrixmarket", b"matrix" | b"mtx", storage, field, symmetry])
                if matches!(storage, b"coordinate" | b"array") =>
            {
                (storage == b"array", field, symmetry)
            }
            _ => return Err(expected(BANNER, &banner)),
        };
        let is_pattern = field == b"pattern" && !is_array;
        let is_symmetric = symmetry == b"symmetric";
        let unfit =
            |word| Error::input(format!("a {} matrix does not hold probabilities", shown(word)));
        if !is_pattern && !matches!(field, b"real" | b"double" | b"integer" | b"unsigned-integer") {
            return Err(unfit(field));
        } else if !is_symmetric && symmetry != b"general" {
            return Err(unfit(symmetry));
        }

        let sizes = header_line(lines, true)?;
        let (rows, columns, entries) = if is_array {
            let [rows, columns] = Words(&sizes).exactly("the sizes ROWS COLUMNS")?;
            (count(rows)?, count(columns)?, None)
        } else {
            let [rows, columns, entries] =
                Words(&sizes).exactly("the sizes ROWS COLUMNS ENTRIES")?;
            (count(rows)?, count(columns)?, Some(count(entries)?))
        };
        if rows != columns {
            return Err(Error::input(format!("the matrix is {rows} by {columns}, not square")));
        }
        triplets.claimed = Triplets::check_count(rows)?;
        let stored = if is_symmetric { rows * (rows + 1) / 2 } else { rows * rows };
        let tally = Tally::new("entries", entries.or(Some(stored)));
        let weights = Weights::default();
        Ok(Self {
            triplets,
            is_array,
            is_pattern,
            is_symmetric,
            tally,
            weights,
            next: (0, 0),
            is_lower: None,
        })
    }

    #[inline(always)]
    fn read(&mut self, line: Line) -> Result<()> {
        let numbering = Numbering { first: 1, states: Some(self.triplets.claimed) };
        let (place, weight) = match (numbering.step(line.from, line.to), line.weight) {
            (Some(place), Some(weight)) if !self.is_array && !self.is_pattern => (place, weight),
            (_, Some(weight)) if self.is_array && line.to.is_none() => (self.advance(), weight),
            _ => return self.read_text(line.text, line.number),
        };
        let weight = weight.weight(&mut self.triplets)?;
        self.push(place, weight, line.number)
    }

    /// Kept apart from the loop over plain entries, whose registers it would take.
    #[cold]
    #[inline(never)]
    fn read_text(&mut self, text: &[u8], line: usize) -> Result<()> {
        let text = text.trim_ascii();
        let numbering = Numbering { first: 1, states: Some(self.triplets.claimed) };
        if matches!(text, [] | [b'%', ..]) {
            return Ok(());
        } else if self.is_array {
            for word in Words(text) {
                let place = self.advance();
                let weight = self.weights.read(word, &mut self.triplets)?;
                self.push(place, weight, line)?;
            }
            return Ok(());
        }
        let (row, column, weight) = if self.is_pattern {
            let [row, column] = Words(text).exactly("ROW COLUMN")?;
            (row, column, ValueId::ONE)
        } else {
            let [row, column, value] = Words(text).exactly("ROW COLUMN VALUE")?;
            (row, column, self.weights.read(value, &mut self.triplets)?)
        };
        self.push((numbering.state(row)?, numbering.state(column)?), weight, line)
    }

    /// An array runs column by column; a symmetric one from the diagonal down.
    #[inline(always)]
    fn advance(&mut self) -> (u32, u32) {
        let (row, column) = self.next;
        let top = if self.is_symmetric { column + 1 } else { 0 };
        let is_bottom = row as usize + 1 >= self.triplets.claimed;
        self.next = if is_bottom { (top, column + 1) } else { (row + 1, column) };
        (row, column)
    }

    #[inline(always)]
    fn push(&mut self, (row, column): (u32, u32), weight: ValueId, line: usize) -> Result<()> {
        self.tally.add()?;
        if self.is_symmetric && row != column {
            if *self.is_lower.get_or_insert(row > column) != (row > column) {
                let cause = "a symmetric matrix gives one triangle, but this has entries in both";
                return Err(Error::input(cause).hint("call it general"));
            }
            self.triplets.push(column, row, weight, line)?;
        }
        self.triplets.push(row, column, weight, line)
    }
}
