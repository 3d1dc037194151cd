//! The rules of a turn, as transitions between the states of a chain.
//!
//! The parts of a turn stay separate states, of duration zero. Multiplying them out would give
//! "a six rolls again" a transition to every later cell.

use std::cmp::Reverse;

use super::{Action, Board, Draw, Motion, Overshoot, Rider, Track};
use crate::number::Exact;

/// A uniform die with more sides than this is rolled through [`Phase::Span`] states.
const WIDEST_DIRECT_DIE: u64 = 32;

/// What the token on a cell is about to do. Play moves on through a cell's phases in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Phase {
    /// Land, with equal chances, on any of `cells` cells from this one on. The lowest of them is
    /// split off first if `upward`, and otherwise the highest; either way the rest is a later state.
    /// Rolls share their spans, since a span that goes upward ends a block, and any other begins one.
    Span { cells: Reverse<u64>, upward: bool },
    /// Draw the cell's effect; `again` is whether another roll is owed.
    Fire { again: bool },
    /// Lose this many turns.
    Wait(u64),
    /// Roll within the current turn.
    Reroll,
    /// Begin a turn, or, on an ending, do nothing more.
    Rest,
}

/// A state of the compiled chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Node {
    pub cell: u64,
    pub phase: Phase,
}

impl Node {
    pub fn rest(cell: u64) -> Self {
        Self { cell, phase: Phase::Rest }
    }

    fn span(first: u64, cells: u64, upward: bool) -> Self {
        Self { cell: first, phase: Phase::Span { cells: Reverse(cells), upward } }
    }

    /// The turns that a visit takes.
    pub fn duration(self) -> u64 {
        match self.phase {
            Phase::Rest => 1,
            Phase::Wait(turns) => turns,
            Phase::Span { .. } | Phase::Fire { .. } | Phase::Reroll => 0,
        }
    }
}

impl Draw {
    /// The number of sides, if this die is rolled through spans.
    pub(super) fn spanned_sides(&self) -> Option<u64> {
        match self {
            Self::Uniform { sides } if *sides > WIDEST_DIRECT_DIE => Some(*sides),
            _ => None,
        }
    }
}

impl Board {
    /// Calls `emit` with each successor of `node`, which is not on an ending, and its weight.
    pub(super) fn successors(&self, node: Node, emit: &mut impl FnMut(Node, &Exact)) {
        let cell = node.cell;
        match node.phase {
            Phase::Rest | Phase::Reroll => self.roll(cell, emit),
            Phase::Wait(_) => emit(Node::rest(cell), &Exact::ONE),
            Phase::Fire { again } => {
                self.fire(self.effects.get(cell).expect("only an effect fires"), cell, again, emit)
            }
            Phase::Span { cells: Reverse(cells), upward } => {
                let (landing, first) =
                    if upward { (cell, cell + 1) } else { (cell + cells - 1, cell) };
                emit(self.landing_on(landing), &Exact::ONE);
                if cells > 1 {
                    emit(Node::span(first, cells - 1, upward), &(cells - 1).into());
                }
            }
        }
    }

    /// The successors of a token that draws the `effect` of its `cell`.
    #[inline(always)]
    pub(super) fn fire(
        &self,
        effect: &Draw,
        cell: u64,
        again: bool,
        emit: &mut impl FnMut(Node, &Exact),
    ) {
        for (action, weight) in effect.faces() {
            emit(self.after(action, cell, again, false), weight);
        }
    }

    /// The ending that `node` is, if any.
    pub(super) fn ending_at(&self, node: Node) -> Option<usize> {
        self.endings.get(node.cell).copied().filter(|_| node.phase == Phase::Rest)
    }

    fn roll(&self, cell: u64, emit: &mut impl FnMut(Node, &Exact)) {
        let die = self.die_at(cell);
        if let Some(sides) = die.spanned_sides() {
            return self.roll_spans(cell, sides, emit);
        }
        let fits = |action: Action| match (self.track, action.motion) {
            (Track::Line { goal }, Motion::By(cells)) => cells <= (goal - cell) as i64,
            _ => true,
        };
        let rerolls =
            self.overshoot == Overshoot::Reroll && die.faces().any(|(action, _)| fits(action));
        for (action, weight) in die.faces().filter(|&(action, _)| !rerolls || fits(action)) {
            emit(self.after(action, cell, false, true), weight);
        }
    }

    /// The cell that `motion` lands on, if any.
    pub(super) fn destination(&self, motion: Motion, from: u64) -> Option<u64> {
        let reached = match motion {
            Motion::To(cell) => return Some(cell),
            Motion::By(0) => return None,
            Motion::By(cells) => from as i64 + cells,
        };
        let goal = match self.track {
            Track::Ring { cells } => return Some(reached.rem_euclid(cells as i64) as u64),
            Track::Line { goal } => goal as i64,
        };
        let cell = match self.overshoot {
            _ if reached <= goal => reached,
            Overshoot::Finish => goal,
            Overshoot::Bounce => 2 * goal - reached,
            Overshoot::Stay | Overshoot::Reroll => return None,
        };
        Some(cell.max(0) as u64)
    }

    /// The state after carrying out `action` from the cell `from`.
    pub(super) fn after(&self, action: Action, from: u64, again: bool, by_die: bool) -> Node {
        let landed = self.destination(action.motion, from);
        let cell = landed.unwrap_or(from);
        if landed.is_some() && self.endings.get(cell).is_some() {
            return Node::rest(cell);
        }
        if let Rider::Skip(turns) = action.rider {
            return Node { cell, phase: Phase::Wait(turns) };
        }
        let again = again || action.rider == Rider::Again;
        let fires = landed.is_some() && (by_die || self.chain_effects);
        let phase = match fires.then(|| self.effects.get(cell)).flatten() {
            // One certain effect needs no state. Those that follow it get one, so loops can be seen.
            Some(Draw::Certain(effect)) if by_die => {
                return self.after(*effect, cell, again, false);
            }
            Some(_) => Phase::Fire { again },
            None if again => Phase::Reroll,
            None => Phase::Rest,
        };
        Node { cell, phase }
    }

    /// The state after a plain face of a die lands on `cell`.
    pub(super) fn landing_on(&self, cell: u64) -> Node {
        self.after(Action::to(cell), cell, false, true)
    }

    /// The last cell of the block that holds `cell`. Blocks are `sides` cells long, and are counted
    /// down from the last cell that is not the goal.
    fn block_top(&self, cell: u64, sides: u64) -> u64 {
        let (Track::Line { goal: end } | Track::Ring { cells: end }) = self.track;
        cell + (end - 1 - cell) % sides
    }

    /// Rolls a wide uniform die. Its landings form ranges that are a block long or end with the
    /// track, so each is at most two spans.
    fn roll_spans(&self, cell: u64, sides: u64, emit: &mut impl FnMut(Node, &Exact)) {
        // Each cell in `first..end` is landed on by `faces` faces.
        let mut land = |mut first: u64, end: u64, faces: u64| {
            while first < end && faces > 0 {
                let top = self.block_top(first, sides);
                let cells = end.min(top + 1) - first;
                emit(Node::span(first, cells, top < end), &(faces * cells).into());
                first += cells;
            }
        };
        let goal = match self.track {
            Track::Ring { cells } => {
                land(cell + 1, (cell + 1 + sides).min(cells), 1);
                let wrapped = (cell + 1 + sides).saturating_sub(cells);
                land(0, cells, wrapped / cells);
                return land(0, wrapped % cells, 1);
            }
            Track::Line { goal } => goal,
        };
        land(cell + 1, (cell + 1 + sides).min(goal), 1);
        let Some(excess) = (cell + sides).checked_sub(goal) else { return };
        let (lumped, faces) = match self.overshoot {
            Overshoot::Finish => (Node::rest(goal), excess),
            Overshoot::Stay => (Node::rest(cell), excess),
            Overshoot::Reroll => (Node::rest(cell), 0),
            Overshoot::Bounce => {
                land(goal.saturating_sub(excess), goal, 1);
                (self.landing_on(0), excess.saturating_sub(goal))
            }
        };
        emit(Node::rest(goal), &Exact::ONE);
        if faces > 0 {
            emit(lumped, &faces.into());
        }
    }
}
