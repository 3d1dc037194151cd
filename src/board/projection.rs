//! Finite state projection (Munsky and Khammash 2006): the part of a long board near its start.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::action::{Motion, Rider};
use super::draw::Draw;
use super::moves::{Node, Phase};
use super::{Board, Track};
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::{Builder, Chain, Matrix, Names, ValueTable};
use crate::error::Result;

/// What a state costs in the search's tables, which hold up to twice their contents.
const SEARCH_BYTES: f64 = 200.0;

impl Board {
    /// The chain over about as many `states` as the token can reach in the fewest moves, and the
    /// states at its frontier, in increasing order. Those have no row, as if they ended the game: until
    /// mass arrives at one, the chain behaves exactly as the whole board does.
    pub(crate) fn projection(&self, states: usize, budget: &Budget) -> Result<(Chain, Vec<u32>)> {
        let (nodes, unexplored) = self.nearest_nodes(states, budget)?;
        let state = |node: Node| nodes.partition_point(|&earlier| earlier < node) as u32;
        let mut builder = Builder::new(ValueTable::default(), nodes.len(), 0);
        let (mut entries, mut frontier) = (Vec::new(), Vec::new());
        for &node in &nodes {
            if let Some(ending) = self.ending_at(node) {
                builder.push_ending(ending);
            } else if unexplored.contains(&node) {
                frontier.push(builder.states() as u32);
                builder.push_ending(self.ending_names.len());
            } else {
                self.successors(node, &mut |successor, weight| {
                    entries.push((state(successor), builder.values.add(weight)))
                });
                let duration = builder.values.add(&node.duration().into());
                builder.push_row(&mut entries, duration);
            }
        }
        let chain = builder.finish_reachable(
            state(Node::rest(self.start)) as usize,
            self.ending_names
                .iter()
                .cloned()
                .chain(frontier.first().map(|_| "unexplored".to_owned()))
                .collect(),
            Names::SomeCells(nodes.iter().map(|node| node.cell).collect()),
        );
        self.check_turns_end(chain.absorbing())?;
        Ok((chain, frontier))
    }

    /// A breadth-first search: the nodes found, in order, and those of them that were not explored.
    fn nearest_nodes(&self, most: usize, budget: &Budget) -> Result<(Vec<Node>, FxHashSet<Node>)> {
        let mut queue = VecDeque::from([Node::rest(self.start)]);
        let mut found: FxHashSet<Node> = queue.iter().copied().collect();
        let (mut transitions, mut checked) = (0_usize, 0);
        while found.len() < most
            && let Some(node) = queue.pop_front()
        {
            if self.ending_at(node).is_some() {
                continue;
            }
            self.successors(node, &mut |successor, _| {
                transitions += 1;
                match successor.phase {
                    _ if !found.insert(successor) => {}
                    // All the spans of a wide die are one move.
                    Phase::Span { .. } => queue.push_front(successor),
                    _ => queue.push_back(successor),
                }
            });
            if transitions > checked + 4096 {
                checked = transitions;
                let states = found.len() as f64;
                budget.require(
                    states * SEARCH_BYTES + Matrix::bytes(states, 2.0 * transitions as f64),
                    "the part of the board that these turns can reach",
                    &[Advice::FEWER_TURNS, Advice::MORE_MEMORY],
                )?;
                budget.check_time()?;
            }
        }
        let mut nodes: Vec<Node> = found.into_iter().collect();
        nodes.sort_unstable();
        Ok((nodes, queue.into_iter().collect()))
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
