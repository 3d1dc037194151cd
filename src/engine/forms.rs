//! The routes from a model to a chain that can be solved from its start: the whole matrix, or a
//! board with its stretches contracted.

use std::cell::Cell;

use super::ask::VECTORS;
use super::instance::Instance;
use super::options::{Method, Options};
use super::plan::{Forecast, Route, costs};
use super::prepared::Prepared;
use crate::board::ContractionPlan;
use crate::chain::Builder;
use crate::error::Result;

/// A short board may have far fewer states than cells, so `dense` is refused unseen only past so many.
const MOST_DENSE_CELLS: u64 = 1_000_000;

/// What both routes are for: some `work` on the chain that they give.
pub(crate) struct OnChain<'a, T> {
    pub prepared: &'a Prepared<'a>,
    pub options: &'a Options,
    pub work: &'a dyn Fn(Instance<'_>) -> Result<T>,
}

/// A state for every cell.
pub(crate) struct WholeMatrix<'a, T>(pub &'a OnChain<'a, T>);

impl<T> Route<T> for WholeMatrix<'_, T> {
    fn name(&self) -> &'static str {
        "matrix"
    }

    fn forecast(&self, _: f64) -> Forecast {
        let OnChain { prepared, options, .. } = self.0;
        if matches!(options.method, Method::Transfer | Method::Dp | Method::Simulate) {
            return Forecast::Inapplicable("another method is asked for");
        }
        let (states, transitions) = prepared.model().size();
        let cost = costs::matrix(states, transitions);
        let fits = || {
            let states = costs::MATRIX_HEADROOM * states;
            Builder::check_size(states, transitions, &options.budget, &[]).is_ok()
        };
        if prepared.plain_board().is_none() || fits() {
            Forecast::Costs(cost)
        } else {
            Forecast::Oversized(cost)
        }
    }

    fn run(&self) -> Result<Option<T>> {
        let OnChain { prepared, options, work } = self.0;
        let cells = prepared.plain_board().map_or(0, |board| board.cells());
        let is_dense = options.method == Method::Dense && cells > MOST_DENSE_CELLS;
        let vectors = if is_dense { cells as f64 } else { VECTORS as f64 };
        work(prepared.explicit(8.0 * vectors, options)?).map(Some)
    }
}

/// States only around the special cells.
pub(crate) struct Contraction<'a, T> {
    job: &'a OnChain<'a, T>,
    /// What the forecast worked out, for the run.
    stretches: Cell<Option<ContractionPlan<'a>>>,
}

impl<'a, T> Contraction<'a, T> {
    pub fn new(job: &'a OnChain<'a, T>) -> Self {
        Self { job, stretches: Cell::new(None) }
    }
}

impl<T> Route<T> for Contraction<'_, T> {
    fn name(&self) -> &'static str {
        "contraction"
    }

    fn forecast(&self, to_beat: f64) -> Forecast {
        let method = self.job.options.method;
        let Some(board) = self.job.prepared.plain_board() else {
            return Forecast::Inapplicable("it needs a board of plain draws");
        };
        if !matches!(method, Method::Auto | Method::Transfer) {
            return Forecast::Inapplicable("another method is asked for");
        }
        let total = |making: f64| costs::CONTRACTION_SETUP + costs::CONTRACTION_AND_SOLVE * making;
        let least = total(costs::CONTRACTION_SPECIAL_CELL * board.effects.rules().len() as f64);
        if least > to_beat {
            return Forecast::Costs(least);
        }
        let stretches = ContractionPlan::new(board);
        let most_cells = costs::CONTRACTION_MOST_SHARE * board.cells() as f64;
        if method == Method::Auto && stretches.explicit_cells() >= most_cells {
            return Forecast::Inapplicable("too few cells lie in long stretches");
        }
        let cost = total(stretches.nanoseconds());
        self.stretches.set(Some(stretches));
        Forecast::Costs(cost)
    }

    fn run(&self) -> Result<Option<T>> {
        let OnChain { prepared, options, work } = self.job;
        let Some(stretches) = self.stretches.take() else { return Ok(None) };
        work(prepared.contracted(stretches, &options.budget)?).map(Some)
    }
}
