//! The sparse Markov chain and its graph.

mod builder;
mod explore;
mod import;
mod labels;
mod names;
mod reward;
mod transform;
mod values;
mod weighted;

pub use import::{Setup, Step};

use sprs::CsMatI;

use crate::graph::{Graph, Qualitative};
use crate::number::{Exact, Rational};
pub(crate) use builder::Builder;
use builder::{Endings, Profile};
pub(crate) use explore::Explorer;
pub(crate) use import::Triplets;
pub(crate) use labels::Labels;
pub(crate) use names::Names;
pub(crate) use names::list_ranges;
pub(crate) use reward::Reward;
pub(crate) use reward::TURNS;
pub(crate) use transform::Portable;
pub(crate) use values::ValueId;
pub(crate) use values::ValueTable;
pub(crate) use weighted::Weighted;

/// A Markov chain with a start, named endings, and a duration in turns for each state.
///
/// The chance of a transition is its weight divided by the exact sum of its row, so rows need not
/// sum to 1. A visit to a state lasts its duration, and then the transition happens.
#[derive(Clone, Debug)]
pub struct Chain {
    /// Every weight is positive. A row is empty exactly if its state belongs to an ending.
    matrix: CsMatI<ValueId, u32, usize>,
    /// The weights and durations.
    numbers: Vec<Exact>,
    /// `None` if every state lasts one turn.
    durations: Option<Vec<ValueId>>,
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
    pub(crate) fn weight_ids(&self, state: usize) -> &[ValueId] {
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
    fn duration_id(&self, state: usize) -> ValueId {
        self.durations.as_ref().map_or(ValueId::ONE, |durations| durations[state])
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

    /// The qualitative analysis of the states that can be reached from the start.
    pub(crate) fn qualitative(&self) -> Qualitative {
        Qualitative::from_start(self.graph(), self.start(), self.all_reachable)
    }

    /// The same, but a forward chain needs no search.
    pub(crate) fn qualitative_for_solving(&self) -> Qualitative {
        let endings = self.endings.states.iter().map(|&(state, _)| state);
        match self.forward_reach() {
            Some(reach) => Qualitative::forward(self.start(), self.states(), endings, reach),
            None => self.qualitative(),
        }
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
