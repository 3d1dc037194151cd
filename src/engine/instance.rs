//! One chain that stands for a model, with what is known of it.

use std::sync::OnceLock;

use super::factors::Factorizations;
use super::plan::costs;
use crate::board::Contracted;
use crate::chain::{Absorbing, Boundary};
use crate::graph::Qualitative;
use crate::number::Slack;

/// What questions have found out about a chain.
#[derive(Default)]
pub(super) struct Memo {
    qualitative: OnceLock<Qualitative>,
    pub factorizations: Factorizations,
}

/// A whole chain, a contracted board, or the part of a long board near its start.
#[derive(Clone, Copy)]
pub(crate) struct Instance<'a> {
    pub chain: Absorbing<'a>,
    /// The contraction that the chain comes from, if it does.
    pub contracted: Option<&'a Contracted>,
    /// The states beyond which a long board was not compiled; see `Board::projection`.
    pub frontier: &'a [u32],
    /// The time that it took to build the chain.
    pub seconds: f64,
    pub(super) memo: &'a Memo,
}

impl<'a> Instance<'a> {
    pub(super) fn new(chain: Absorbing<'a>, seconds: f64, memo: &'a Memo) -> Self {
        Self { chain, contracted: None, frontier: &[], seconds, memo }
    }

    /// Does `work` on the same chain with another `boundary`.
    pub fn at<T>(self, boundary: &Boundary, work: impl FnOnce(Instance<'_>) -> T) -> T {
        work(Instance::new(self.chain.at(boundary), 0.0, &Memo::default()))
    }

    /// The analysis of the states that matter to a walk from the start.
    pub fn qualitative(self) -> &'a Qualitative {
        self.memo.qualitative.get_or_init(|| self.chain.qualitative_for_solving())
    }

    /// Whether this is a contraction that left so little that many digits cost next to nothing.
    pub fn is_small_contraction(self) -> bool {
        const FEW_TRANSITIONS: u64 = 20_000;
        const CELLS_PER_TRANSITION: u64 = 100;
        let few = |board: &Contracted| FEW_TRANSITIONS.max(board.cells / CELLS_PER_TRANSITION);
        self.contracted.is_some_and(|board| self.chain.transitions() as u64 <= few(board))
    }

    /// The rough cost of solving its equations, before its cycles are looked at.
    pub fn cost(self) -> f64 {
        let each = match self.chain.forward_reach() {
            Some(_) => costs::SUBSTITUTION_TRANSITION,
            None => costs::CYCLES_TRANSITION,
        };
        each * self.chain.transitions() as f64
    }

    /// How far the chain itself may be from the model.
    pub fn slack(self) -> Slack {
        self.contracted.map_or(Slack::NONE, |contracted| contracted.slack)
    }
}
