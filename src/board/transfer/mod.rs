//! Method `transfer`: contracting long stretches, so that a board's cost follows its special cells.
//!
//! A token about to roll inside a stretch goes straight to the cell where it first leaves it. On the
//! way it passes a *delay*: a state whose duration is the mean time of that passage, and which has
//! a variance besides. The small chain that remains is solved like any other.

mod leaps;
mod passage;
mod plan;
mod powers;
mod segment;

use rayon::prelude::*;

pub(crate) use leaps::Leaps;
use passage::Passage;
pub(crate) use plan::ContractionPlan;
use plan::{Region, TOO_LARGE};
use powers::Powers;
use segment::Segment;

use super::Board;
use super::moves::{Node, Phase};
use crate::budget::Budget;
use crate::chain::{Builder, Chain, Explorer, Names, ValueId, ValueTable};
use crate::error::Result;
use crate::number::{Exact, Precise, Slack, Wide};

/// A board with its stretches contracted.
pub(crate) struct Contracted {
    pub chain: Chain,
    /// The variance of each state's duration.
    pub variances: Vec<Wide>,
    /// How far the rounding of the contraction can move an answer.
    pub slack: Slack,
}

/// A state of the contracted chain. A cell's delays come before its other states.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Key {
    cell: u64,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Kind {
    /// A passage that ends on the cell, by its index among all delays.
    Delay(usize),
    Play(Phase),
}

impl From<Node> for Key {
    fn from(node: Node) -> Self {
        Self { cell: node.cell, kind: Kind::Play(node.phase) }
    }
}

fn about_to_roll(cell: u64) -> Key {
    Node { cell, phase: Phase::Reroll }.into()
}

struct Contraction<'a> {
    board: &'a Board,
    regions: &'a [Region],
    powers: Vec<Powers>,
    /// The matrix of each whole region.
    wholes: Vec<Segment<Precise>>,
    explorer: Explorer<Key>,
    delays: Vec<Passage<Precise>>,
    slack: Slack,
}

impl ContractionPlan<'_> {
    /// The contracted chain, in which a turn can also begin on each of the `landmarks`. If it is to
    /// be `beyond_doubles`, the matrix powers get more digits.
    pub fn contract(
        &self,
        beyond_doubles: bool,
        landmarks: &[u64],
        budget: &Budget,
    ) -> Result<Contracted> {
        let board = self.board;
        self.afford(budget)?;
        budget.report("contracting", 0.0);
        let longest_in_long = if beyond_doubles { u64::MAX } else { board.cells() >> 28 };
        let powers = self
            .kinds
            .iter()
            .map(|kind| Powers::new(&kind.steps, kind.longest, longest_in_long, budget));
        let mut powers: Vec<_> = powers.collect::<Result<_>>()?;
        let length = |region: &Region| region.cells.end - region.cells.start;
        for region in &self.regions {
            powers[region.kind].learn(length(region));
            budget.check_time()?;
        }
        let whole =
            |region: &Region| budget.check_time().map(|()| powers[region.kind].of(length(region)));
        let wholes: Vec<_> =
            self.regions.par_iter().with_min_len(8).map(whole).collect::<Result<_>>()?;
        let mut contraction = Contraction {
            slack: wholes.iter().fold(Slack::NONE, |slack, whole| slack + whole.slack),
            board,
            regions: &self.regions,
            powers,
            wholes,
            explorer: Explorer::new(Node::rest(board.start).into(), ValueTable::default()),
            delays: Vec::new(),
        };
        for &cell in landmarks {
            contraction.explorer.state(Node::rest(cell).into());
        }
        let (mut entries, mut left) = (Vec::new(), *budget);
        while let Some(key) = contraction.explorer.next(&left, TOO_LARGE)? {
            contraction.add_row(key, &mut entries);
            if contraction.explorer.builder.states().is_multiple_of(1 << 8) {
                budget.check_time()?;
                left = budget.less(400.0 * contraction.delays.len() as f64);
            }
        }
        let contracted = contraction.finish(landmarks.is_empty());
        board.check_turns_end(contracted.chain.absorbing())?;
        Ok(contracted)
    }
}

impl Contraction<'_> {
    fn add_row(&mut self, key: Key, entries: &mut Vec<(u32, ValueId)>) {
        let mut lead = |explorer: &mut Explorer<Key>, target: Key, weight: &Exact| {
            entries.push((explorer.state(target), explorer.builder.values.add(weight)))
        };
        let duration = match key.kind {
            Kind::Delay(index) => {
                lead(&mut self.explorer, about_to_roll(key.cell), &Exact::ONE);
                Exact::from_precise(self.delays[index].mean)
            }
            Kind::Play(phase) => {
                let node = Node { cell: key.cell, phase };
                if let Some(ending) = self.board.ending_at(node) {
                    return self.explorer.builder.push_ending(ending);
                }
                let region = self.regions.partition_point(|region| region.cells.end <= key.cell);
                let is_inside =
                    self.regions.get(region).is_some_and(|region| region.cells.start <= key.cell);
                match phase {
                    Phase::Rest if is_inside => {
                        lead(&mut self.explorer, about_to_roll(key.cell), &Exact::ONE)
                    }
                    Phase::Reroll if is_inside => {
                        for (cell, passage) in self.exits(region, key.cell) {
                            let delay = Key { cell, kind: Kind::Delay(self.delays.len()) };
                            lead(&mut self.explorer, delay, &Exact::from_precise(passage.chance));
                            self.delays.push(passage);
                        }
                    }
                    _ => self.board.successors(node, &mut |next, weight| {
                        lead(&mut self.explorer, next.into(), weight)
                    }),
                }
                node.duration().into()
            }
        };
        let duration = self.explorer.builder.values.add(&duration);
        self.explorer.builder.push_row(entries, duration);
    }

    /// The cells where a token on `cell` can first leave its region, and how it gets there.
    fn exits(&mut self, index: usize, cell: u64) -> Vec<(u64, Passage<Precise>)> {
        let Region { cells, kind } = &self.regions[index];
        let powers = &mut self.powers[*kind];
        let (below, above, forward) =
            (cell - cells.start, cells.end - 1 - cell, powers.forward as u64);
        let entry = if below < forward {
            Some(below)
        } else {
            (above < powers.back as u64).then_some(forward + above)
        };
        let ways: Vec<_> = match entry {
            Some(entry) => self.wholes[index].ways.row(entry as usize).iter().cloned().collect(),
            None => {
                let (ways, slack) = powers.exits_from_inside(below, above);
                self.slack += slack;
                ways
            }
        };
        let cell_of = |exit: u64| {
            if exit < forward { cells.end + exit } else { cells.start - 1 - (exit - forward) }
        };
        (0..)
            .zip(ways)
            .filter(|(_, way)| way.is_possible())
            .map(|(exit, way)| (cell_of(exit), way))
            .collect()
    }

    /// Numbers the states by cell, as the solver likes them.
    fn finish(self, reaches_all: bool) -> Contracted {
        drop((self.powers, self.wholes));
        let (builder, mut keys) = self.explorer.finish();
        let mut order: Vec<usize> = (0..keys.len()).collect();
        order.sort_unstable_by_key(|&state| keys[state]);
        keys.sort_unstable();
        let variance = |key: &Key| match key.kind {
            Kind::Delay(index) => self.delays[index].variance,
            Kind::Play(_) => Wide::zero(),
        };
        let variances = keys.iter().map(variance).collect();
        let names = Names::SomeCells(keys.iter().map(|key| key.cell).collect());
        drop((keys, self.delays));
        let start = order.iter().position(|&state| state == 0).unwrap_or_default();
        let finish = if reaches_all { Builder::finish_reachable } else { Builder::finish };
        let chain =
            finish(builder.reordered(&order), start, self.board.ending_names.clone(), names);
        Contracted { chain, variances, slack: self.slack }
    }
}
