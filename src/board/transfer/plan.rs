//! Which stretches to contract, and what that will cost.

use std::ops::Range;

use super::powers::{Powers, Roll};
use crate::advice::Advice;
use crate::board::moves::{Node, Phase};
use crate::board::stretch::Stretch;
use crate::board::{Board, Draw};
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::number::{Exact, Rational};

pub(super) const TOO_LARGE: &[Advice] = &[
    Advice::plain("try a board with longer stretches of like cells, which can be contracted"),
    Advice::MORE_MEMORY,
];

/// The widest reach, both ways together, whose matrices are small enough to square.
const WIDEST: u64 = 128;
/// Rough costs: a term of a join, a state of the contracted chain, and a transition of the explicit one.
const TERM_NANOSECONDS: f64 = 70.0;
const STATE_NANOSECONDS: f64 = 2500.0;
const EXPLICIT_NANOSECONDS: f64 = 15.0;
const MOST_SECONDS: f64 = 600.0;

/// A stretch that is contracted.
pub(super) struct Region {
    pub cells: Range<u64>,
    /// The index of its kind of cell.
    pub kind: usize,
}

/// Cells that share a die and an effect, and so a table of powers.
pub(super) struct CellKind<'a> {
    rules: (&'a Draw, Option<&'a Draw>),
    pub steps: Vec<Roll>,
    pub longest: u64,
    regions: usize,
}

pub(crate) struct ContractionPlan<'a> {
    pub(super) board: &'a Board,
    /// In increasing order.
    pub(super) regions: Vec<Region>,
    pub(super) kinds: Vec<CellKind<'a>>,
}

impl<'a> ContractionPlan<'a> {
    pub fn new(board: &'a Board) -> Self {
        let mut plan = Self { board, regions: Vec::new(), kinds: Vec::new() };
        for stretch in board.stretches() {
            // A contracted stretch has a delay for each way in and each way out.
            let (width, length) =
                (stretch.back + stretch.forward, stretch.cells.end - stretch.cells.start);
            if width > WIDEST || length <= width * (width + 2) {
                continue;
            }
            let rules = (stretch.die, stretch.effect);
            let kind =
                plan.kinds.iter().rposition(|kind| kind.rules == rules).unwrap_or_else(|| {
                    plan.kinds.push(CellKind {
                        rules,
                        steps: board.steps(&stretch),
                        longest: 0,
                        regions: 0,
                    });
                    plan.kinds.len() - 1
                });
            let cells = &mut plan.kinds[kind];
            if cells.steps.iter().any(|step| step.0 != 0) {
                (cells.longest, cells.regions) = (cells.longest.max(length), cells.regions + 1);
                plan.regions.push(Region { cells: stretch.cells, kind });
            } else {
                plan.kinds.pop();
            }
        }
        plan
    }

    /// The cells outside the regions that a token can rest on, at most. Of a range of jumps to one
    /// cell, it can only meet the edges.
    fn explicit_cells(&self) -> f64 {
        let contracted: u64 =
            self.regions.iter().map(|region| region.cells.end - region.cells.start).sum();
        let is_wall = |effect: &Draw| {
            effect.faces().all(|(action, _)| matches!(action.motion, crate::board::Motion::To(_)))
        };
        let walls = self
            .board
            .effects
            .rules()
            .iter()
            .filter(|rule| is_wall(&rule.value))
            .map(|rule| rule.last - rule.first);
        let endings = self.board.endings.rules().iter().map(|rule| rule.last - rule.first);
        walls.chain(endings).fold(self.board.cells() - contracted, u64::saturating_sub) as f64
    }

    fn seconds(&self) -> f64 {
        let of_kind = |kind: &CellKind<'_>| {
            let (back, forward) = Powers::reach(&kind.steps);
            let (size, regions) = ((back + forward) as f64, kind.regions as f64);
            Powers::joins(2.0 * regions, kind.longest) * size.powi(3) * TERM_NANOSECONDS
                + regions * size * (size + 4.0) * STATE_NANOSECONDS
        };
        1e-9 * (self.kinds.iter().map(of_kind).sum::<f64>()
            + self.explicit_cells() * STATE_NANOSECONDS)
    }

    /// Whether contracting is predicted to be clearly quicker than the explicit matrix, or that
    /// matrix would not fit.
    pub fn pays(&self, budget: &Budget) -> bool {
        let (states, transitions) = self.board.explicit_size();
        let fits =
            crate::chain::Builder::check_size(4.0 * states, transitions, budget, &[]).is_ok();
        let explicit_seconds = 1e-9 * transitions * EXPLICIT_NANOSECONDS;
        let shrinks = 20.0 * self.explicit_cells() < self.board.cells() as f64;
        shrinks && (!fits || 2.0 * self.seconds() + 1e-3 < explicit_seconds)
    }

    pub(super) fn afford(&self, budget: &Budget) -> Result<()> {
        budget.require(
            300.0 * self.explicit_cells(),
            "the cells that cannot be contracted",
            TOO_LARGE,
        )?;
        let matrices = |kind: &CellKind<'_>| {
            let (back, forward) = Powers::reach(&kind.steps);
            (kind.regions as f64 + Powers::joins(kind.regions as f64, kind.longest).min(700.0))
                * ((back + forward).pow(2) * 72) as f64
        };
        budget.require(
            self.kinds.iter().map(matrices).sum(),
            "the transfer matrices",
            &[Advice::plain("try a narrower die")],
        )?;
        let seconds = self.seconds();
        if seconds > MOST_SECONDS {
            return Err(Error::limit(format!(
                "contracting this board would take about {seconds:.0} s"
            ))
            .advise(&[Advice::plain("try a narrower die, or fewer special cells")]));
        }
        budget.require_time(seconds / 2.0)
    }
}

impl Board {
    /// What a roll does on any cell of `stretch`, up to the next roll.
    fn steps(&self, stretch: &Stretch<'_>) -> Vec<Roll> {
        let origin = stretch.cells.start;
        let (mut steps, mut pending) = (Vec::new(), vec![(Node::rest(origin), Rational::ONE)]);
        while let Some((node, chance)) = pending.pop() {
            let mut successors = Vec::new();
            self.successors(node, &mut |next, weight| {
                successors.push((next, weight.to_rational()))
            });
            let scale = chance
                / successors.iter().fold(Rational::ZERO, |total, (_, weight)| total + weight);
            for (next, weight) in successors {
                let turns = match next.phase {
                    Phase::Span { .. } | Phase::Fire { .. } => {
                        pending.push((next, weight * &scale));
                        continue;
                    }
                    Phase::Wait(lost) => lost + 1,
                    Phase::Reroll => 0,
                    Phase::Rest => 1,
                };
                steps.push((
                    next.cell as i64 - origin as i64,
                    turns,
                    Exact::from_rational(weight * &scale),
                ));
            }
        }
        steps
    }
}
