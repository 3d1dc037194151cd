//! Finite state projection (Munsky and Khammash 2006): the part of a long board near its start.

use super::action::{Motion, Rider};
use super::draw::Draw;
use super::moves::{Node, Phase};
use super::{Board, Track};
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::{Builder, Chain, Matrix, Names, Numbers, StateSpace, ValueId, explore};
use crate::error::Result;

/// What a state costs in the search's tables, which hold up to twice their contents.
const SEARCH_BYTES: f64 = 200.0;

/// The states of a board that are met until there are `most`.
struct Projection<'a> {
    board: &'a Board,
    most: usize,
    nodes: Numbers<Node>,
    /// The states that were left without a row.
    frontier: Vec<u32>,
    entries: Vec<(u32, ValueId)>,
}

impl Projection<'_> {
    /// The number of `node`. All the spans of a wide die are one move, so they are met at once.
    fn meet(&mut self, node: Node) -> u32 {
        let known = self.met();
        let number = self.nodes.of(node);
        for next in known.. {
            match self.nodes.keys.get(next) {
                None => break,
                Some(&span @ Node { phase: Phase::Span { .. }, .. }) => {
                    self.board.successors(span, &mut |onward, _| _ = self.nodes.of(onward))
                }
                Some(_) => {}
            }
        }
        number
    }
}

impl StateSpace for Projection<'_> {
    fn met(&self) -> usize {
        self.nodes.keys.len()
    }

    fn expand(&mut self, state: usize, builder: &mut Builder) -> Result<()> {
        let board = self.board;
        let node = self.nodes.keys[state];
        if let Some(ending) = board.ending_at(node) {
            builder.push_ending(ending);
        } else if self.met() >= self.most && !matches!(node.phase, Phase::Span { .. }) {
            self.frontier.push(state as u32);
            builder.push_ending(board.ending_names.len());
        } else {
            board.successors(node, &mut |successor, weight| {
                let target = self.meet(successor);
                self.entries.push((target, builder.values.add(weight)));
            });
            let duration = builder.values.add(&node.duration().into());
            builder.push_row(&mut self.entries, duration);
        }
        Ok(())
    }

    fn check_size(&self, builder: &Builder, budget: &Budget) -> Result<()> {
        let states = self.met() as f64;
        let bytes =
            states * SEARCH_BYTES + Matrix::bytes(states, 2.0 * builder.transitions() as f64);
        let work = "the part of the board that these turns can reach";
        budget.require(bytes, work, &[Advice::FEWER_TURNS, Advice::MORE_MEMORY])
    }
}

impl Board {
    /// The chain over about as many `states` as the token can reach in the fewest moves, and the
    /// states at its frontier, in increasing order. Those have no row, as if they ended the game: until
    /// mass arrives at one, the chain behaves exactly as the whole board does.
    pub(crate) fn projection(&self, states: usize, budget: &Budget) -> Result<(Chain, Vec<u32>)> {
        let nodes = Numbers::starting_at(Node::rest(self.start));
        let mut space = Projection {
            board: self,
            most: states,
            nodes,
            frontier: Vec::new(),
            entries: Vec::new(),
        };
        let builder = explore(&mut space, budget)?;
        let nodes = space.nodes.keys;
        let mut order = Vec::from_iter(0..nodes.len() as u32);
        order.sort_unstable_by_key(|&state| nodes[state as usize]);
        let (builder, [numbers, _]) = builder.sorted(&order);
        let mut frontier = Vec::from_iter(space.frontier.iter().map(|&old| numbers[old as usize]));
        frontier.sort_unstable();
        let mut endings = self.ending_names.clone();
        endings.extend(frontier.first().map(|_| "unexplored".to_owned()));
        let cells = Names::SomeCells(order.iter().map(|&old| nodes[old as usize].cell).collect());
        let chain = builder.finish_reachable(numbers[0] as usize, endings, cells);
        self.check_turns_end(chain.absorbing())?;
        Ok((chain, frontier))
    }

    /// Whether the rules alone show that no ending is near enough to be reached in `turns`.
    pub(crate) fn cannot_end_within(&self, turns: u64) -> bool {
        let dice = Reach::of(self.dice.rules().iter().map(|rule| &rule.value).chain([&self.die]));
        let effects = Reach::of(self.effects.rules().iter().map(|rule| &rule.value));
        let effects_add_up = self.chain_effects && effects.back + effects.forward > 0;
        if dice.again || effects.again || effects_add_up {
            return false;
        }
        // A turn is one roll and one effect, so the token stays this near to the start or a target.
        let back = turns.saturating_mul(dice.back + effects.back);
        let forward = turns.saturating_mul(dice.forward + effects.forward);
        dice.targets.iter().chain(&effects.targets).chain([&self.start]).all(|&origin| {
            let (lowest, highest) = (origin.saturating_sub(back), origin.saturating_add(forward));
            let wraps =
                matches!(self.track, Track::Ring { cells } if back > origin || highest >= cells);
            !wraps && self.endings.rules_from(lowest).first().is_none_or(|end| end.first > highest)
        })
    }
}

/// The most that one of a set of actions can do.
#[derive(Default)]
struct Reach {
    back: u64,
    forward: u64,
    targets: Vec<u64>,
    again: bool,
}

impl Reach {
    fn of<'a>(draws: impl Iterator<Item = &'a Draw>) -> Self {
        let mut reach = Self::default();
        for (action, _) in draws.flat_map(Draw::faces) {
            reach.again |= action.rider == Rider::Again;
            match action.motion {
                Motion::By(cells) if cells < 0 => reach.back = reach.back.max(cells.unsigned_abs()),
                Motion::By(cells) => reach.forward = reach.forward.max(cells.unsigned_abs()),
                Motion::To(cell) => reach.targets.push(cell),
            }
        }
        reach
    }
}
