//! More digits for an answer that must not stand in the way of the others.

use std::cell::RefCell;

use super::ask::{Asking, Question};
use super::factors::Strategy;
use super::instance::Instance;
use super::ladder::{Precision, require_accuracy};
use super::options::{Method, Options};
use super::plan::costs;
use crate::error::Result;
use crate::number::{Quantity, Real, Slack};
use crate::solver::Equations;

/// Cycles of up to so many states are eliminated for such an answer, whatever the method.
const FEW_STATES: usize = 2000;
/// Fractions are tried for a chain of up to so many states.
const MOST_EXACT_STATES: usize = 20_000;

/// Keeps all that is proven, and asks for more until that is narrow enough.
struct Narrowing<'a, Q> {
    question: &'a Q,
    best: RefCell<Quantity>,
    tolerance: f64,
}

impl<Q: Question<Answer = Quantity>> Question for Narrowing<'_, Q> {
    type Answer = ();

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<()> {
        let found = self.question.answer(equations)?;
        let mut best = self.best.borrow_mut();
        *best = found.and(best.clone());
        require_accuracy(&best, self.tolerance)
    }
}

impl Instance<'_> {
    /// Narrows the `first` answer to a `question` from the start, towards the tolerance of `options`
    /// and as far as is affordable.
    pub fn narrow(
        self,
        question: &impl Question<Answer = Quantity>,
        first: Quantity,
        options: &Options,
    ) -> Result<Quantity> {
        let live = &self.qualitative().live;
        let tolerance = options.tolerance;
        if first.meets(tolerance) {
            return Ok(first);
        }
        let narrowing = Narrowing { question, best: RefCell::new(first), tolerance };
        let asking = Asking::new(self, live, &narrowing, options);

        let strategy = self.strategy(options.method)?;
        let rough = |strategy| asking.climb(strategy, Precision::Double..=Precision::Wide);
        let mut result = rough(strategy);
        // Iteration was only a guess, and elimination may cost little.
        if result.is_err() && strategy == Strategy::Guess && asking.has_iterated() {
            result = rough(Strategy::Forecast);
        }
        if result.is_err() && (!asking.has_iterated() || live.cyclic_len() <= FEW_STATES) {
            result = asking
                .climb(Strategy::Eliminate, Precision::DoubleDouble..=Precision::DoubleDouble);
            if result.is_err() && self.slack() == Slack::NONE && live.len() <= MOST_EXACT_STATES {
                let options = Options {
                    budget: options.budget.allowing(costs::SPARE_FRACTIONS),
                    ..options.with_method(Method::Exact)
                };
                drop(self.ask(live, &narrowing, &options));
            }
        }
        options.budget.check_cancelled().map(|()| narrowing.best.into_inner())
    }
}

/// The note for an answer whose bounds stay wider than the tolerance.
pub(crate) fn too_wide(name: &str, answer: &Quantity, tolerance: f64) -> Option<String> {
    (!answer.meets(tolerance)).then(|| {
        format!("the {name} is not proven to the tolerance, but only to be {}", answer.range_text())
    })
}
