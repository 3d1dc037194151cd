//! Where the cells of a board lie in its picture.

use std::ops::RangeInclusive;

use crate::board::Track;

/// The distance between neighbouring squares, and the side of one.
pub(super) const PITCH: f64 = 46.0;
pub(super) const SIDE: f64 = 40.0;
const MARGIN: f64 = 4.0;
/// A longer board has several cells to a square, and then at most `GROUPED_*` squares and the goal.
const MOST_ON_LINE: u64 = 257;
const MOST_ON_RING: u64 = 60;
const GROUPED_ON_LINE: u64 = 100;
const GROUPED_ON_RING: u64 = 48;

/// Squares that wind upward from the bottom left, or run round a frame.
pub(super) struct Geometry {
    track: Track,
    /// The cells in a square; the last may have fewer.
    pub cells_each: u64,
    pub squares: usize,
    columns: usize,
    rows: usize,
}

impl Geometry {
    pub fn new(track: Track) -> Self {
        let cells_each = match track {
            Track::Line { goal } if goal >= MOST_ON_LINE => {
                round_up(goal.div_ceil(GROUPED_ON_LINE))
            }
            Track::Ring { cells } if cells > MOST_ON_RING => {
                round_up(cells.div_ceil(GROUPED_ON_RING))
            }
            _ => 1,
        };
        let squares = track.cells().div_ceil(cells_each) as usize;
        let mut geometry = Self { track, cells_each, squares, columns: 0, rows: 0 };
        (geometry.columns, geometry.rows) = match track {
            Track::Ring { .. } => {
                let half = squares.div_ceil(2).max(2);
                (half.div_ceil(2) + 1, half / 2 + 1)
            }
            Track::Line { .. } => {
                let columns = match squares {
                    0..=26 => 5,
                    27..=49 => 6,
                    50..=131 => 10,
                    _ => 16,
                };
                (columns, (squares + geometry.lead(columns)).div_ceil(columns))
            }
        };
        geometry
    }

    /// The empty places before square 0. It has a row to itself, as on a printed board, so that the
    /// next row holds 1 to 10.
    fn lead(&self, columns: usize) -> usize {
        if self.cells_each == 1 { columns - 1 } else { 0 }
    }

    pub fn size(&self) -> (f64, f64) {
        let length = |squares: usize| (squares - 1) as f64 * PITCH + SIDE + 2.0 * MARGIN;
        (length(self.columns), length(self.rows))
    }

    pub fn square_of(&self, cell: u64) -> usize {
        (cell / self.cells_each) as usize
    }

    pub fn cells_in(&self, square: usize) -> RangeInclusive<u64> {
        let first = square as u64 * self.cells_each;
        first..=(first + self.cells_each).min(self.track.cells()) - 1
    }

    pub fn centre(&self, square: usize) -> (f64, f64) {
        let right = self.columns - 1;
        let bottom = self.rows - 1;
        let (column, row) = match self.track {
            // Clockwise from the top left.
            Track::Ring { .. } => match square {
                _ if square < right => (square, 0),
                _ if square < right + bottom => (right, square - right),
                _ if square < 2 * right + bottom => (2 * right + bottom - square, bottom),
                _ => (0, 2 * (right + bottom) - square),
            },
            Track::Line { .. } => {
                let lead = self.lead(self.columns);
                let level = (square + lead) / self.columns;
                let step = (square + lead) % self.columns;
                let runs_right = level.is_multiple_of(2) == (lead == 0);
                (if runs_right { step } else { right - step }, bottom - level)
            }
        };
        let place = |index: usize| MARGIN + SIDE / 2.0 + index as f64 * PITCH;
        (place(column), place(row))
    }

    /// The path through all squares.
    pub fn path(&self) -> String {
        let (places, close) = match self.track {
            Track::Ring { .. } => (2 * (self.columns + self.rows - 2), "z"),
            Track::Line { .. } => (self.squares, ""),
        };
        let points = (0..places).map(|square| self.centre(square));
        let points: Vec<_> = points.map(|(x, y)| format!("{x} {y}")).collect();
        format!("M{}{close}", points.join("L"))
    }
}

/// The least of 1, 2 and 5 times a power of ten that is not below `count`.
fn round_up(count: u64) -> u64 {
    let power = 10_u64.pow(count.ilog10());
    [1, 2, 5]
        .map(|factor| factor * power)
        .into_iter()
        .find(|&round| round >= count)
        .unwrap_or(10 * power)
}
