//! The transfer matrix of any number of like cells, from a table of powers.

use rustc_hash::FxHashMap;

use super::passage::Passage;
use super::segment::Segment;
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::number::{Exact, Long, Precise, Scalar, Slack};

/// Lengths are put together from digits of this many bits, whose matrices are kept.
const DIGIT_BITS: u32 = 6;

/// What one roll from a cell can do: a move, the turns until the next roll, and the chance.
pub(super) type Roll = (i64, u64, Exact);

pub(super) struct Powers {
    pub back: usize,
    pub forward: usize,
    /// By length: the powers of two, and the digits that have been needed.
    table: FxHashMap<u64, Segment<Precise>>,
}

impl Powers {
    /// How far `steps` move back and forward.
    pub fn reach(steps: &[Roll]) -> (usize, usize) {
        steps.iter().fold((0, 0), |(back, forward), step| {
            (back.max((-step.0).max(0) as usize), forward.max(step.0.max(0) as usize))
        })
    }

    /// The rough number of joins that it takes to make `count` matrices of up to `longest` cells.
    pub fn joins(count: f64, longest: u64) -> f64 {
        let bits = f64::from(longest.max(1).ilog2() + 1);
        let digits = (bits / f64::from(DIGIT_BITS)).ceil();
        bits + (count * bits / 2.0).min(digits * (count + f64::from(1 << DIGIT_BITS)))
    }

    /// The powers of two up to `longest`. A rounding in one counts once for each of its uses, so
    /// those up to `longest_in_long` are squared with more digits.
    pub fn new(
        steps: &[Roll],
        longest: u64,
        longest_in_long: u64,
        budget: &Budget,
    ) -> Result<Self> {
        let (back, forward) = Self::reach(steps);
        let passage = |(offset, turns, chance): &Roll| {
            (*offset, Passage::fixed(Long::from_exact(chance), Long::from_exact(&(*turns).into())))
        };
        let mut long = Segment::cell(&steps.iter().map(passage).collect::<Vec<_>>(), back, forward);
        let mut table = FxHashMap::from_iter([(1, long.to_precise())]);
        for level in 1..=longest.max(1).ilog2() {
            let power = if 1 << level <= longest_in_long && long.in_range() {
                long = long.join(&long);
                long.to_precise()
            } else {
                let half = &table[&(1 << (level - 1))];
                half.join(half)
            };
            if !power.in_range() {
                return Err(Error::range());
            }
            table.insert(1 << level, power);
            budget.check_time()?;
            budget.report("squaring", f64::from(level) / f64::from(longest.ilog2()));
        }
        Ok(Self { back, forward, table })
    }

    /// Makes sure of the matrices that [`Self::of`] needs for `cells` cells.
    pub fn learn(&mut self, cells: u64) {
        for digit in digits(cells) {
            // A digit is built up from its lowest bit, so that digits share their parts.
            let (mut part, mut rest) = (0, digit);
            while rest > 0 && !self.table.contains_key(&digit) {
                let bit = 1 << rest.trailing_zeros();
                if !self.table.contains_key(&(part + bit)) {
                    self.table.insert(part + bit, self.table[&bit].join(&self.table[&part]));
                }
                (part, rest) = (part + bit, rest - bit);
            }
        }
    }

    /// The matrix of a number of cells that has been learnt.
    pub fn of(&self, cells: u64) -> Segment<Precise> {
        let mut parts = digits(cells).map(|digit| &self.table[&digit]);
        let first =
            parts.next().cloned().unwrap_or_else(|| Segment::empty(self.back, self.forward));
        parts.fold(first, |joined, part| joined.join(part))
    }

    /// The ways out of a run of cells for a token with `below` cells before it and `above` after
    /// it; and the slack. Cells that the die cannot move towards do not matter.
    pub fn exits_from_inside(&mut self, below: u64, above: u64) -> (Vec<Passage<Precise>>, Slack) {
        if self.forward > 0 && self.back > 0 {
            self.learn(below);
            self.learn(above + 1);
            return self.of(below).exits_from_seam(&self.of(above + 1), 0);
        }
        // Moving one way, the token's one row passes through the digits of its distance.
        let distance = 1 + if self.back == 0 { above } else { below };
        self.learn(distance);
        let mut row = vec![Passage::impossible(); self.back + self.forward];
        row[0] = Passage::instant();
        let slack = digits(distance)
            .fold(Slack::NONE, |slack, digit| slack + self.table[&digit].carry(&mut row));
        (row, slack)
    }
}

/// The digits of `length` that are not zero, each at its place value.
fn digits(length: u64) -> impl Iterator<Item = u64> {
    let places = (0..u64::BITS).step_by(DIGIT_BITS as usize);
    places.map(move |place| length & (((1 << DIGIT_BITS) - 1) << place)).filter(|&digit| digit > 0)
}
