//! The expected turns of a plain race, by back-substitution through its contracted chain.
//!
//! Where one die and forward jumps are all the rules, a stretch is crossed by one row of a table,
//! so the contracted chain need not be written out. Many small boards can share the table.

use crate::board::{Action, Board, Draw, Motion, Overshoot, Rider, Track};
use crate::number::{Precise, Quantity, Scalar, Slack};

/// The most sides that a die may have here.
const WIDTH: usize = 6;
/// The longest leap in the table; longer stretches take several.
const LONGEST: usize = 1024;
/// Past this many cells, squaring is quicker than leaping.
const MOST_CELLS: u64 = 1 << 24;

/// For a token some distance before an edge: the chance that its first landing at or past the edge
/// is on each of the cells there, and last the expected turns until then.
type Leap<S> = [S; WIDTH + 1];

/// The leaps of one uniform die, by distance from 1 up.
#[derive(Default)]
pub(crate) struct Leaps {
    sides: usize,
    precise: Vec<Leap<Precise>>,
    rounded: Vec<Leap<f64>>,
}

/// An edge, and the expected turns after landing on it and on each of the next cells.
#[derive(Clone, Copy)]
struct Edge {
    cell: u64,
    values: [f64; WIDTH],
}

impl Leaps {
    /// The expected turns with proven bounds; `None` unless `board` is a plain race.
    pub fn mean(&mut self, board: &Board) -> Option<Quantity> {
        let (Track::Line { goal: goal @ 1..MOST_CELLS }, Draw::Uniform { sides }) =
            (board.track, &board.die)
        else {
            return None;
        };
        let is_plain = board.overshoot == Overshoot::Finish
            && board.chain_effects
            && board.dice.rules().is_empty();
        let ends_at_goal = matches!(board.endings.rules(), [only] if only.first == goal);
        if !is_plain || !ends_at_goal || board.start != 0 || *sides as usize > WIDTH {
            return None;
        }
        self.extend(*sides as usize, LONGEST.min(goal as usize));

        // The edges, from the goal down: every jump's cell, and enough others to keep leaps short.
        let mut edges =
            Vec::with_capacity(board.effects.rules().len() + goal as usize / LONGEST + 2);
        let mut edge = Edge { cell: goal, values: [0.0; WIDTH] };
        for rule in board.effects.rules().iter().rev() {
            let Draw::Certain(Action { motion: Motion::To(target), rider: Rider::None }) =
                rule.value
            else {
                return None;
            };
            if rule.first != rule.last || rule.first == 0 || rule.first >= target {
                return None;
            }
            edge = self.descend(edge, rule.first, &mut edges);
            let above = edges[edges.partition_point(|edge| edge.cell >= target) - 1];
            edge.values[0] = self.value(&above, target);
        }
        edge = self.descend(edge, 0, &mut edges);
        // Each edge costs one rounded row and its sum; the table itself is good to far less than a rounding.
        Some(Quantity::new(&edge.values[0], Slack::roundings::<f64>(edges.len() * (WIDTH + 4))))
    }

    /// Moves the edge down to `cell` over plain cells, and records the edges that it leaves.
    #[inline(always)]
    fn descend(&self, mut edge: Edge, cell: u64, edges: &mut Vec<Edge>) -> Edge {
        while edge.cell > cell {
            edges.push(edge);
            let next = cell.max(edge.cell.saturating_sub(LONGEST as u64));
            edge = Edge {
                cell: next,
                values: std::array::from_fn(|offset| self.value(&edge, next + offset as u64)),
            };
        }
        edge
    }

    /// The expected turns after landing on `cell`, which is one of the edge's or a plain cell before it.
    #[inline(always)]
    fn value(&self, edge: &Edge, cell: u64) -> f64 {
        match cell.checked_sub(edge.cell) {
            Some(offset) => edge.values[offset as usize],
            None => {
                let leap = &self.rounded[(edge.cell - cell - 1) as usize];
                leap.iter()
                    .zip(&edge.values)
                    .fold(leap[WIDTH], |sum, (chance, value)| sum + chance * value)
            }
        }
    }

    /// Makes the table that of a die with `sides` sides, up to the distance `longest`.
    fn extend(&mut self, sides: usize, longest: usize) {
        if self.sides != sides {
            *self = Self { sides, ..Self::default() };
        }
        let share = Precise::from_count(sides as u64).inverse();
        for distance in self.precise.len() + 1..=longest {
            let mut leap = [Precise::zero(); WIDTH + 1];
            leap[WIDTH] = Precise::one();
            for face in 1..=sides {
                match face.checked_sub(distance) {
                    Some(offset) => leap[offset].add(&share),
                    None => leap
                        .iter_mut()
                        .zip(&self.precise[distance - face - 1])
                        .for_each(|(sum, term)| sum.add_product(&share, term)),
                }
            }
            self.precise.push(leap);
            self.rounded.push(leap.map(Precise::to_f64));
        }
    }
}
