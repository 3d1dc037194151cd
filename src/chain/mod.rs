//! The sparse Markov chain and its graph.

mod builder;
mod components;
mod draft;
mod edges;
mod explore;
mod fates;
mod graph;
mod labels;
mod matrix;
mod names;
mod palette;
mod portable;
mod reward;
mod row_sums;
mod setup;
mod step;
mod unroll;
mod weighted;
mod whole_turns;

use sprs::CsMatI;

use builder::Profile;
pub(crate) use builder::{Builder, Endings};
pub(crate) use components::{Block, Components};
pub(crate) use draft::Draft;
pub(crate) use explore::Explorer;
pub(crate) use fates::Fates;
pub(crate) use graph::Graph;
pub(crate) use labels::Labels;
pub(crate) use names::{Names, list_ranges};
pub(crate) use palette::{NumberId, Palette};
pub(crate) use portable::Portable;
pub(crate) use reward::{Reward, TURNS};
pub use setup::Setup;
pub use step::Step;
pub(crate) use weighted::Weighted;

use crate::number::{Exact, Rational};

/// A Markov chain with a start, named endings, and a duration in turns for each state.
///
/// The chance of a transition is its weight divided by the exact sum of its row, so rows need not
/// sum to 1. A visit to a state lasts its duration, and then the transition happens.
#[derive(Clone, Debug)]
pub struct Chain {
    /// Every weight is positive. A row is empty exactly if its state belongs to an ending.
    matrix: CsMatI<NumberId, u32, usize>,
    /// The weights and durations.
    numbers: Vec<Exact>,
    /// `None` if every state lasts one turn.
    durations: Option<Vec<NumberId>>,
    start: u32,
    endings: Endings,
    names: Names,
    rewards: Vec<Reward>,
    warnings: Vec<String>,
    /// Known to hold by construction, which saves a search.
    all_reachable: bool,
    profile: Profile,
}

impl Chain {
    /// The number of states, endings included.
    pub fn states(&self) -> usize {
        self.matrix.rows()
    }

    /// The number of transitions with a positive chance, counting one loop on each ending state.
    pub fn transitions(&self) -> usize {
        self.matrix.nnz() + self.endings.states.len()
    }

    /// The state where the walk begins.
    pub fn start(&self) -> usize {
        self.start as usize
    }

    /// The name of a state: its cell on a board, or what its file calls it.
    pub fn state_name(&self, state: usize) -> String {
        self.names.state(state)
    }

    /// What was doubtful about the matrix or file that the chain was made from, such as rows that
    /// had to be rescaled.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The weights of the row of `state`, as positions among the chain's numbers.
    pub(crate) fn weight_ids(&self, state: usize) -> &[NumberId] {
        &self.matrix.data()[self.graph().span(state)]
    }

    /// The successors of `state` in increasing order, with their exact chances.
    pub(crate) fn chances(&self, state: usize) -> Vec<(usize, Rational)> {
        let mut row: Vec<_> =
            self.row(state).map(|(target, weight)| (target, weight.to_rational())).collect();
        let total = row.iter().fold(Rational::ZERO, |total, (_, weight)| total + weight);
        row.iter_mut().for_each(|(_, weight)| *weight /= &total);
        row
    }

    pub(crate) fn graph(&self) -> Graph<'_> {
        Graph::new(self.matrix.indptr().into_raw_storage(), self.matrix.indices())
    }

    /// The successors of `state` in increasing order, with their weights.
    pub(crate) fn row(
        &self,
        state: usize,
    ) -> impl ExactSizeIterator<Item = (usize, &Exact)> + Clone {
        let graph = self.graph();
        let weights =
            self.matrix.data()[graph.span(state)].iter().map(|id| &self.numbers[id.index()]);
        graph.successors(state).iter().map(|&target| target as usize).zip(weights)
    }

    #[inline(always)]
    fn duration_id(&self, state: usize) -> NumberId {
        self.durations.as_ref().map_or(NumberId::ONE, |durations| durations[state])
    }

    pub(crate) fn duration(&self, state: usize) -> &Exact {
        &self.numbers[self.duration_id(state).index()]
    }

    /// Whether every state lasts exactly one turn, as far as is known without looking at each.
    pub(crate) fn has_unit_durations(&self) -> bool {
        self.durations.is_none()
    }

    /// The longest advance, if from the start on every state that is no ending advances and none retreats.
    pub(crate) fn forward_reach(&self) -> Option<usize> {
        (self.profile.forward_from <= self.start()).then_some(self.profile.reach)
    }

    pub(crate) fn endings(&self) -> &Endings {
        &self.endings
    }

    pub(crate) fn names(&self) -> &Names {
        &self.names
    }

    /// The memory that the chain occupies, roughly.
    pub(crate) fn bytes(&self) -> f64 {
        Builder::bytes(self.states() as f64, self.matrix.nnz() as f64)
            + size_of_val(&self.numbers[..]) as f64
    }
}
