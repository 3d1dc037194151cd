//! The transfer matrix of any number of like cells, from a table of powers.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::passage::Passage;
use super::segment::Segment;
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::number::{Exact, Long, Precise, Scalar, Slack};

/// Lengths are put together from digits of this many bits, whose matrices are kept.
const DIGIT_BITS: u32 = 8;

/// What one roll from a cell can do: a move, the turns until the next roll, and the chance.
pub(super) type Step = (i64, u64, Exact);

pub(super) struct Powers {
    pub back: usize,
    pub forward: usize,
    /// By length: the powers of two, and the digits that have been needed.
    table: FxHashMap<u64, Rc<Segment<Precise>>>,
}

impl Powers {
    /// How far `steps` move back and forward.
    pub fn reach(steps: &[Step]) -> (usize, usize) {
        steps.iter().fold((0, 0), |(back, forward), step| {
            (back.max((-step.0).max(0) as usize), forward.max(step.0.max(0) as usize))
        })
    }

    /// The rough number of joins that it takes to make `count` matrices of up to `longest` cells.
    pub fn joins(count: f64, longest: u64) -> f64 {
        let bits = f64::from(longest.max(1).ilog2() + 1);
        let digits = (bits / f64::from(DIGIT_BITS)).ceil();
        bits + (count * bits / 2.0).min(digits * (count + 256.0))
    }

    /// The powers of two up to `longest`. A rounding in one counts once for each of its uses, so
    /// those up to `longest_in_long` are squared with more digits.
    pub fn new(
        steps: &[Step],
        longest: u64,
        longest_in_long: u64,
        budget: &Budget,
    ) -> Result<Self> {
        let (back, forward) = Self::reach(steps);
        let passage = |(offset, turns, chance): &Step| {
            (*offset, Passage::fixed(Long::from_exact(chance), Long::from_exact(&(*turns).into())))
        };
        let mut long = Segment::cell(&steps.iter().map(passage).collect::<Vec<_>>(), back, forward);
        let mut power = Rc::new(long.to_precise());
        let mut table =
            FxHashMap::from_iter([(0, Rc::new(Segment::empty(back, forward))), (1, power.clone())]);
        for level in 1..=longest.max(1).ilog2() {
            power = Rc::new(if 1 << level <= longest_in_long && long.in_range() {
                long = long.join(&long);
                long.to_precise()
            } else {
                power.join(&power)
            });
            if !power.in_range() {
                return Err(Error::range());
            }
            table.insert(1 << level, power.clone());
            budget.check_time()?;
            budget.report("squaring", f64::from(level) / f64::from(longest.ilog2()));
        }
        Ok(Self { back, forward, table })
    }

    /// The matrix of `cells` cells. The recursion is no deeper than the bits of a length.
    pub fn of(&mut self, cells: u64) -> Rc<Segment<Precise>> {
        if let Some(known) = self.table.get(&cells) {
            return known.clone();
        }
        let top_bit = cells.ilog2();
        let lower_digits = cells % (1 << (top_bit / DIGIT_BITS * DIGIT_BITS));
        let rest = if lower_digits == 0 { cells - (1 << top_bit) } else { lower_digits };
        let joined = Rc::new(self.of(cells - rest).join(&self.of(rest)));
        if lower_digits == 0 {
            self.table.insert(cells, joined.clone());
        }
        joined
    }

    /// The ways out of a run of cells for a token with `below` cells before it and `above` after
    /// it; and the slack. Cells that the die cannot move towards do not matter.
    pub fn exits_from_inside(&mut self, below: u64, above: u64) -> (Vec<Passage<Precise>>, Slack) {
        if self.forward > 0 && self.back > 0 {
            return self.of(below).exits_from_seam(&self.of(above + 1), 0);
        }
        // Moving one way, the token's one row passes through the digits of its distance.
        let distance = 1 + if self.back == 0 { above } else { below };
        let mut row: Vec<_> = self.of(0).ways.row(0).iter().cloned().collect();
        let mut slack = Slack::NONE;
        for shift in (0..=distance.ilog2()).step_by(DIGIT_BITS as usize) {
            let digit = self.of(distance & (((1 << DIGIT_BITS) - 1) << shift));
            slack += digit.carry(&mut row);
        }
        (row, slack)
    }
}
