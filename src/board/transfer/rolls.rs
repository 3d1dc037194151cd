//! What one roll does on any cell of a stretch.

use std::cmp::Ordering;

use super::passage::Passage;
use crate::board::Board;
use crate::board::action::{Action, Motion};
use crate::board::draw::Draw;
use crate::board::moves::{Node, Phase};
use crate::board::stretch::Stretch;
use crate::number::{Long, Scalar, Slack};

/// The ways out of a cell, or of a run of like cells, are indexed alike: those forward, those back,
/// each by its distance from the edge that it crosses, and last the `gotos`.
pub(super) struct Rolls {
    pub forward: usize,
    pub back: usize,
    /// The states that a `goto` leads to.
    pub gotos: Vec<Node>,
    /// The ways out of one cell, until the next roll. They add up to 1.
    pub ways: Vec<Passage>,
    /// The outcomes that were added up into those.
    outcomes: usize,
}

impl Rolls {
    /// `None` if the token never moves along the stretch.
    pub fn new(board: &Board, stretch: &Stretch<'_>) -> Option<Self> {
        let forward = stretch.forward as usize;
        let back = stretch.back as usize;
        let mut ways = vec![Passage::impossible(); forward + back];
        let mut staying = Passage::impossible();
        let mut gotos = Vec::new();
        let mut outcomes = 0;
        // An outcome that is the same from two cells is that of a `goto`.
        let origin = stretch.cells.start;
        let mut note = |[next, other]: [Node; 2], chance: Long| {
            let (way, turns) = if next == other {
                let known = gotos.iter().position(|&known| known == next).unwrap_or_else(|| {
                    gotos.push(next);
                    ways.push(Passage::impossible());
                    gotos.len() - 1
                });
                (&mut ways[forward + back + known], u64::from(stretch.is_plain))
            } else {
                let way = match next.cell.cmp(&origin) {
                    Ordering::Greater => &mut ways[(next.cell - origin - 1) as usize],
                    Ordering::Less => &mut ways[forward + (origin - next.cell - 1) as usize],
                    Ordering::Equal => &mut staying,
                };
                (way, next.duration() + u64::from(matches!(next.phase, Phase::Wait(_))))
            };
            way.add(&Passage::fixed(chance, turns));
            outcomes += 1;
        };
        for (action, chance) in chances(stretch.die) {
            let landed = [origin, origin + 1].map(|cell| match action.motion {
                Motion::By(cells) if stretch.is_plain => {
                    Node::rest(cell.wrapping_add_signed(cells))
                }
                _ => board.after(action, cell, false, true),
            });
            match (landed[0].phase, stretch.effect) {
                (Phase::Fire { again }, Some(effect)) if landed[0] != landed[1] => {
                    for (action, share) in chances(effect) {
                        let next = landed.map(|node| board.after(action, node.cell, again, false));
                        note(next, chance.times(&share));
                    }
                }
                _ => note(landed, chance),
            }
        }
        ways[..forward + back].iter().find(|way| way.is_possible())?;
        staying.repeat_before(&mut ways);
        Some(Self { forward, back, gotos, ways, outcomes })
    }

    /// Bounds the rounding in the ways out of so many `cells`, which take fewer than twice as many
    /// joins if each is counted as often as it is used. The derivation is in docs/bounds.md.
    pub fn slack(&self, cells: u64) -> Slack {
        let size = self.ways.len() as f64 + 2.0;
        let join = 100.0 * size * (size * size + self.outcomes as f64);
        Slack(2.0 * (cells as f64 + size) * join * Long::UNIT)
    }
}

fn chances(draw: &Draw) -> impl Iterator<Item = (Action, Long)> {
    let weights = || draw.faces().map(|(action, weight)| (action, Long::from_exact(weight)));
    let inverse = weights().fold(Long::zero(), |total, face| total.plus(&face.1)).inverse();
    weights().map(move |(action, weight)| (action, weight.times(&inverse)))
}
