//! Which stretches to contract, and what that will cost.

use std::ops::Range;

use super::passage::Passage;
use super::powers::joins;
use super::rolls::Rolls;
use super::{renewal, segment};
use crate::advice::Advice;
use crate::board::Board;
use crate::board::action::Motion;
use crate::board::cell_map::Ranged;
use crate::board::draw::Draw;
use crate::board::moves::Phase;
use crate::board::stretch::Stretch;
use crate::budget::Budget;
use crate::error::{Error, Result};

pub(super) const TOO_LARGE: &[Advice] = &[
    Advice::plain("try a board with longer stretches of like cells, which can be contracted"),
    Advice::MORE_MEMORY,
];

/// The widest reach that is contracted: of a die that never moves back, and both ways together.
const WIDEST_ONE_WAY: u64 = 2048;
const WIDEST: u64 = 128;
/// Rough costs: a state that plays by the rules, and a transition of a crossing.
const STATE_NANOSECONDS: f64 = 300.0;
const CROSSING_NANOSECONDS: f64 = 15.0;
const MOST_SECONDS: f64 = 600.0;

/// A stretch that is contracted.
pub(super) struct Region {
    pub cells: Range<u64>,
    /// The index of its kind of cell.
    pub kind: usize,
}

/// Cells that share a die and an effect, and so their crossings.
pub(super) struct CellKind {
    pub rolls: Rolls,
    /// The phase in which a token sets out to cross. A crossing of plain cells begins a turn and ends
    /// with a landing; any other begins and ends just before a roll.
    pub phase: Phase,
    pub longest: u64,
    regions: f64,
    /// About the cells that a token sets out from.
    entries: f64,
}

pub(crate) struct ContractionPlan<'a> {
    pub(super) board: &'a Board,
    /// In increasing order.
    pub(super) regions: Vec<Region>,
    pub(super) kinds: Vec<CellKind>,
}

impl<'a> ContractionPlan<'a> {
    pub fn new(board: &'a Board) -> Self {
        let mut plan = Self { board, regions: Vec::new(), kinds: Vec::new() };
        let mut known = Vec::<(_, Option<usize>)>::new();
        for stretch in board.stretches() {
            let width = stretch.back + stretch.forward;
            let length = stretch.cells.end - stretch.cells.start;
            let pays = match stretch.back {
                // The rows of the ways in are not much longer than those of all the cells.
                0 => {
                    width <= WIDEST_ONE_WAY
                        && width * width.min(length)
                            <= length.saturating_mul(2 * stretch.die.len() as u64)
                }
                _ => width <= WIDEST && length > width * (width + 2),
            };
            if !pays {
                continue;
            }
            let kind = match known.iter().rfind(|known| known.0 == (stretch.die, stretch.effect)) {
                Some(&(_, kind)) => kind,
                None => {
                    let kind = plan.add_kind(&stretch);
                    known.push(((stretch.die, stretch.effect), kind));
                    kind
                }
            };
            let Some(kind) = kind else { continue };
            let cells = &mut plan.kinds[kind];
            cells.longest = cells.longest.max(length);
            cells.regions += 1.0;
            cells.entries += length.min(width + 1) as f64;
            plan.regions.push(Region { cells: stretch.cells, kind });
        }
        plan
    }

    /// The index of a new kind for the cells of `stretch`, unless they cannot be contracted.
    fn add_kind(&mut self, stretch: &Stretch<'_>) -> Option<usize> {
        let rolls = Rolls::new(self.board, stretch)?;
        let phase = if stretch.is_plain { Phase::Rest } else { Phase::Reroll };
        self.kinds.push(CellKind { rolls, phase, longest: 0, regions: 0.0, entries: 0.0 });
        Some(self.kinds.len() - 1)
    }

    /// About the cells that a token sets out from.
    pub(super) fn entries(&self) -> usize {
        self.kinds.iter().map(|kind| kind.entries as usize).sum()
    }

    /// The cells outside the regions that a token can rest on, at most. Of a range of jumps to one
    /// cell, it can only meet the edges.
    pub fn explicit_cells(&self) -> f64 {
        let contracted = self.regions.iter().map(|region| region.cells.end - region.cells.start);
        let is_wall = |rule: &&Ranged<Draw>| {
            rule.first < rule.last
                && rule.value.faces().all(|(action, _)| matches!(action.motion, Motion::To(_)))
        };
        let walls =
            self.board.effects.rules().iter().filter(is_wall).map(|rule| rule.last - rule.first);
        let endings = self.board.endings.rules().iter().map(|rule| rule.last - rule.first);
        contracted.chain(walls).chain(endings).fold(self.board.cells(), u64::saturating_sub) as f64
    }

    /// The rough memory and seconds.
    fn cost(&self) -> (f64, f64) {
        let faces = self.board.die.spanned_sides().map_or(self.board.die.len() as f64, |_| 6.0);
        let explicit = self.explicit_cells();
        let mut bytes = explicit * (200.0 + 8.0 * faces);
        let mut nanoseconds = explicit * STATE_NANOSECONDS;
        for &CellKind { ref rolls, longest, regions, entries, .. } in &self.kinds {
            let width = rolls.ways.len() as f64;
            let places = 2.0 * regions;
            let distinct = if rolls.back == 0 { entries.min(longest as f64) } else { entries };
            let (power, crossing) = match rolls.back {
                0 => (width, renewal::nanoseconds(width, places, longest)),
                _ => (width * width, segment::nanoseconds(width, places, longest)),
            };
            bytes += entries * (50.0 + 8.0 * width) + 400.0 * distinct * width;
            bytes += joins(places, longest).min(700.0) * power * size_of::<Passage>() as f64;
            nanoseconds +=
                crossing + width * (entries * CROSSING_NANOSECONDS + distinct * STATE_NANOSECONDS);
        }
        (bytes, 1e-9 * nanoseconds)
    }

    /// The rough cost of contracting.
    pub fn nanoseconds(&self) -> f64 {
        1e9 * self.cost().1
    }

    pub(super) fn afford(&self, budget: &Budget) -> Result<()> {
        let (bytes, seconds) = self.cost();
        budget.require(bytes, "the contracted board", TOO_LARGE)?;
        if seconds > MOST_SECONDS {
            let cause = format!("contracting this board would take about {seconds:.0} s");
            return Err(Error::limit(cause).hint("try a narrower die, or fewer special cells"));
        }
        budget.require_time(seconds / 2.0)
    }
}
