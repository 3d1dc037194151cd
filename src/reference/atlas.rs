//! The nodes of a game that have been met, with their moves.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::game::{Game, Move, Target};
use crate::budget::Budget;
use crate::error::Result;
use crate::graph::{Graph, Qualitative, SparseRows};

/// Finding a move and storing it costs about as much as following it this many times.
const DISCOVERY_WORK: u64 = 16;
/// What a node costs, here and in the tables of those who use the atlas.
const NODE_BYTES: f64 = 400.0;

/// Nodes are indexed in the order met, and the targets of stored moves are such indices.
pub(super) struct Atlas<'a> {
    game: &'a dyn Game,
    pub budget: &'a Budget,
    pub opening: Move,
    pub nodes: Vec<u64>,
    indices: FxHashMap<u64, usize>,
    moves: Vec<Option<Box<[Move]>>>,
    stored_moves: usize,
    /// Empty until [`Self::survey`] succeeds.
    doomed: Vec<bool>,
    /// The places where the survey found that the token can stay for ever, in increasing order.
    pub stuck: Vec<u64>,
}

impl<'a> Atlas<'a> {
    pub fn new(game: &'a dyn Game, budget: &'a Budget) -> Self {
        let opening = game.opening();
        let mut atlas = Self {
            game,
            budget,
            opening,
            nodes: Vec::new(),
            indices: FxHashMap::default(),
            moves: Vec::new(),
            stored_moves: 0,
            doomed: Vec::new(),
            stuck: Vec::new(),
        };
        atlas.opening.to = atlas.index(opening.to);
        atlas
    }

    fn index(&mut self, target: Target) -> Target {
        let Target::Node(node) = target else { return target };
        let index = *self.indices.entry(node).or_insert(self.nodes.len());
        if index == self.nodes.len() {
            self.nodes.push(node);
            self.moves.push(None);
        }
        Target::Node(index as u64)
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The moves from a node, whose targets are met if they are new.
    pub fn moves(&mut self, index: usize) -> Result<&[Move]> {
        if self.moves[index].is_none() {
            let mut moves = Vec::new();
            self.game.moves(self.nodes[index], &mut moves)?;
            for step in moves.iter_mut() {
                step.to = self.index(step.to);
            }
            self.stored_moves += moves.len();
            self.moves[index] = Some(moves.into());
        }
        Ok(self.moves[index].as_deref().unwrap_or_default())
    }

    /// Whether meeting the nodes so far has used up the memory, or more than `most_work`.
    pub fn is_past(&self, most_work: u64) -> bool {
        let moves = self.stored_moves as f64 * size_of::<Move>() as f64;
        let bytes = 3.0 * moves + self.len() as f64 * NODE_BYTES;
        self.stored_moves as u64 * DISCOVERY_WORK > most_work || !self.budget.affords(bytes)
    }

    /// Whether the survey found that no ending can be reached from a node.
    pub fn is_doomed(&self, index: usize) -> bool {
        self.doomed.get(index) == Some(&true)
    }

    /// Meets every node, and finds those from which no ending can be reached; false if there are too many.
    pub fn survey(&mut self, most_work: u64) -> Result<bool> {
        let mut sources = Vec::<Vec<usize>>::new();
        let mut saved = Vec::new();
        let mut index = 0;
        while index < self.len() {
            for step in self.moves(index)? {
                match step.to {
                    Target::Node(to) => {
                        sources.resize_with(sources.len().max(to as usize + 1), Vec::new);
                        sources[to as usize].push(index);
                    }
                    Target::Ending(_) => saved.push(index),
                }
            }
            index += 1;
            if index.is_multiple_of(1 << 8) {
                self.budget.check_time()?;
            }
            if self.is_past(most_work) {
                return self.check_turns_end().map(|()| false);
            }
        }
        sources.resize_with(self.len(), Vec::new);
        self.doomed = vec![true; self.len()];
        while let Some(index) = saved.pop() {
            if std::mem::take(&mut self.doomed[index]) {
                saved.append(&mut sources[index]);
            }
        }
        if self.doomed.contains(&true) {
            self.check_turns_end()?;
            let bottom = self.among(|index| self.doomed[index], |_, bottom| bottom);
            let places =
                bottom.into_iter().map(|index| self.game.place(self.nodes[index as usize]));
            self.stuck = Vec::from_iter(places.collect::<BTreeSet<_>>());
        }
        Ok(true)
    }

    /// Fails if the nodes met so far hold a loop of moves that take no turn, which the rules forbid.
    fn check_turns_end(&self) -> Result<()> {
        let is_instant = |index: usize| {
            self.moves[index]
                .iter()
                .flatten()
                .all(|step| step.turns == 0 && matches!(step.to, Target::Node(_)))
        };
        let round = self
            .among(is_instant, |graph, bottom| Some(graph.loop_from(*bottom.first()? as usize)));
        let places = |round: Vec<usize>| {
            round.into_iter().map(|index| self.game.place(self.nodes[index])).collect()
        };
        round.map(places).map_or(Ok(()), |places| self.game.allow_instant_loop(places))
    }

    /// Gives `look` the graph of the `included` nodes, none of which leads straight to an ending, and
    /// the nodes of its bottom components. That serves messages; no answer depends on it.
    fn among<T>(
        &self,
        included: impl Fn(usize) -> bool,
        look: impl FnOnce(Graph<'_>, Vec<u32>) -> T,
    ) -> T {
        let mut rows = SparseRows::default();
        for (index, moves) in self.moves.iter().enumerate() {
            let moves = moves.iter().filter(|_| included(index)).flatten();
            let row = moves.filter_map(|step| match step.to {
                Target::Node(to) => Some((to as u32, ())),
                Target::Ending(_) => None,
            });
            rows.push_row(row.collect::<BTreeSet<_>>());
        }
        look(rows.graph(), Qualitative::among(rows.graph(), |_| true).bottom_states())
    }
}
