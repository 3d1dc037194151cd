//! The factorizations that are kept for further questions.

use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::budget::Budget;
use crate::chain::Rounded;
use crate::error::{Error, ErrorKind, Result};
use crate::graph::Components;
use crate::number::Scalar;
use crate::solver::{Baseline, Solver};

/// A method, prepared in one arithmetic.
pub(super) struct Factors<S> {
    pub values: Rounded<S>,
    pub solver: Box<dyn Solver<S>>,
}

/// How the equations are prepared.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Strategy {
    /// `auto` by a rough forecast, and by a sure one.
    Guess,
    Forecast,
    Iterate,
    Eliminate,
    Lift,
    Baseline(Baseline),
}

struct Entry {
    live: Components,
    strategy: Strategy,
    arithmetic: TypeId,
    /// `None` if a number left the range of the arithmetic.
    factors: Option<Arc<dyn Any + Send + Sync>>,
    bytes: f64,
}

/// The factorizations of one chain, by live states, strategy and arithmetic.
#[derive(Default)]
pub(super) struct Factorizations(Mutex<Vec<Entry>>);

impl Factorizations {
    /// The factors that were kept, or else those that `factor` makes. To leave it room, the others
    /// are let go if they take more than an eighth of the budget.
    pub fn get<S: Scalar>(
        &self,
        live: &Components,
        strategy: Strategy,
        budget: &Budget,
        factor: impl FnOnce(&Budget) -> Result<Factors<S>>,
    ) -> Result<Arc<Factors<S>>> {
        if let Some(kept) = self.kept(live, strategy) {
            return kept;
        }
        let mut entries = self.entries();
        if !budget.affords(8.0 * entries.iter().map(|entry| entry.bytes).sum::<f64>()) {
            entries.clear();
        }
        // No lock is held while factoring, since a thread that waits takes up other work.
        drop(entries);
        let factors = factor(budget).map(Arc::new);
        if factors.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Range) {
            let fill = factors.as_ref().map_or(0, |factors| factors.solver.effort().fill);
            self.entries().push(Entry {
                live: live.clone(),
                strategy,
                arithmetic: TypeId::of::<S>(),
                factors: factors.clone().ok().map(|factors| factors as _),
                bytes: ((fill + 16 * live.cyclic_len()) * size_of::<S>()) as f64,
            });
        }
        factors
    }

    /// What came of an earlier attempt.
    pub fn kept<S: Scalar>(
        &self,
        live: &Components,
        strategy: Strategy,
    ) -> Option<Result<Arc<Factors<S>>>> {
        let is_wanted = |entry: &&Entry| {
            (entry.strategy, entry.arithmetic) == (strategy, TypeId::of::<S>())
                && entry.live == *live
        };
        let factors = self.entries().iter().find(is_wanted)?.factors.clone();
        Some(factors.and_then(|factors| factors.downcast().ok()).ok_or_else(Error::range))
    }

    pub fn clear(&self) {
        self.entries().clear();
    }

    fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
