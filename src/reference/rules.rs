//! The rules of a turn, read straight from a board.
//!
//! This repeats the compiler's job on purpose, and in another form: a node is a token about to
//! roll, and a move that ends the turn pays for the turns up to the next roll.

use super::game::{Game, Move, Target};
use crate::board::{Action, Board, Motion, Overshoot, Rider, Track};
use crate::error::Result;
use crate::number::{Scalar, Wide};

/// Where effects chain, each cell has two more nodes before its roll: its effect about to fire,
/// without and with another roll owed.
pub(crate) struct BoardGame<'a> {
    board: &'a Board,
    nodes_per_cell: u64,
}

/// A turn in progress.
#[derive(Clone, Copy)]
struct Turn {
    cell: u64,
    again: bool,
    chance: Wide,
}

impl<'a> BoardGame<'a> {
    pub fn new(board: &'a Board) -> Self {
        Self { board, nodes_per_cell: if board.chain_effects { 3 } else { 1 } }
    }

    fn roll_on(&self, cell: u64) -> Target {
        Target::Node((cell + 1) * self.nodes_per_cell - 1)
    }

    /// How far past the goal the action would take a token on `cell`, if it does.
    pub(super) fn excess(&self, cell: u64, action: Action) -> Option<u64> {
        let (Track::Line { goal }, Motion::By(step)) = (self.board.track, action.motion) else {
            return None;
        };
        cell.checked_add_signed(step)?.checked_sub(goal).filter(|&excess| excess > 0)
    }

    pub(super) fn landing(&self, cell: u64, action: Action) -> Option<u64> {
        let last = self.board.cells() - 1;
        if let Some(excess) = self.excess(cell, action) {
            return match self.board.overshoot {
                Overshoot::Finish => Some(last),
                Overshoot::Bounce => Some(last.saturating_sub(excess)),
                Overshoot::Stay | Overshoot::Reroll => None,
            };
        }
        match (action.motion, self.board.track) {
            (Motion::By(0), _) => None,
            (Motion::To(target), _) => Some(target),
            (Motion::By(step), Track::Line { .. }) => Some(cell.saturating_add_signed(step)),
            (Motion::By(step), Track::Ring { cells }) => {
                let distance = step.unsigned_abs() % cells;
                Some((cell + if step > 0 { distance } else { cells - distance }) % cells)
            }
        }
    }

    /// Carries out `action`. Gives the turn back if it has landed on a cell whose effect may fire;
    /// otherwise records how the move ends.
    fn carry_out(&self, mut turn: Turn, action: Action, moves: &mut Vec<Move>) -> Option<Turn> {
        let landing = self.landing(turn.cell, action);
        turn.cell = landing.unwrap_or(turn.cell);
        turn.again |= action.rider == Rider::Again;
        if let Some(&ending) = landing.and_then(|cell| self.board.endings.get(cell)) {
            moves.push(Move { chance: turn.chance, turns: 0, to: Target::Ending(ending) });
        } else if let Rider::Skip(lost) = action.rider {
            moves.push(Move { chance: turn.chance, turns: lost + 1, to: self.roll_on(turn.cell) });
        } else if landing.is_some_and(|cell| self.board.effects.get(cell).is_some()) {
            return Some(turn);
        } else {
            moves.push(self.next_roll(turn));
        }
        None
    }

    fn next_roll(&self, turn: Turn) -> Move {
        Move { chance: turn.chance, turns: u64::from(!turn.again), to: self.roll_on(turn.cell) }
    }

    fn fire(&self, turn: Turn, moves: &mut Vec<Move>) {
        let Some(effect) = self.board.effects.get(turn.cell) else { return };
        let total = effect
            .faces()
            .fold(Wide::zero(), |total, (_, weight)| total + Wide::from_exact(weight));
        for (action, weight) in effect.faces() {
            let drawn = Turn { chance: turn.chance * Wide::from_exact(weight) / total, ..turn };
            match self.carry_out(drawn, action, moves) {
                Some(Turn { cell, again, chance }) if self.board.chain_effects => {
                    let to = Target::Node(3 * cell + u64::from(again));
                    moves.push(Move { chance, turns: 0, to });
                }
                Some(landed) => moves.push(self.next_roll(landed)),
                None => {}
            }
        }
    }
}

impl Game for BoardGame<'_> {
    fn nodes(&self) -> u64 {
        self.board.cells() * self.nodes_per_cell
    }

    fn endings(&self) -> usize {
        self.board.ending_names.len()
    }

    fn place(&self, node: u64) -> u64 {
        node / self.nodes_per_cell
    }

    fn allow_instant_loop(&self, cells: Vec<u64>) -> Result<()> {
        Err(self.board.endless_turn(cells))
    }

    fn opening(&self) -> Move {
        match self.board.endings.get(self.board.start) {
            Some(&ending) => Move { chance: Wide::one(), turns: 0, to: Target::Ending(ending) },
            None => Move { chance: Wide::one(), turns: 1, to: self.roll_on(self.board.start) },
        }
    }

    fn weighted_moves(&self, node: u64, moves: &mut Vec<Move>) -> Result<()> {
        let cell = node / self.nodes_per_cell;
        if Target::Node(node) != self.roll_on(cell) {
            self.fire(Turn { cell, again: node % 3 == 1, chance: Wide::one() }, moves);
            return Ok(());
        }
        let die = self.board.die_at(cell);
        let overshoots = |action| self.excess(cell, action).is_some();
        let leave_out = self.board.overshoot == Overshoot::Reroll
            && !die.faces().all(|(action, _)| overshoots(action));
        for (action, weight) in die.faces() {
            if leave_out && overshoots(action) {
                continue;
            }
            let rolled = Turn { cell, again: false, chance: Wide::from_exact(weight) };
            if let Some(landed) = self.carry_out(rolled, action, moves) {
                self.fire(landed, moves);
            }
        }
        Ok(())
    }
}
