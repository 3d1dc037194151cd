//! Putting a question to a chain's equations: the choice of method and of arithmetic.

use super::{Method, Options};
use crate::budget::Budget;
use crate::chain::{Chain, Components, Weighted};
use crate::error::{Error, ErrorKind, Result};
use crate::number::{Precise, Quantity, Rational, Real, Wide};
use crate::solver::{Effort, Solver, direct};

/// A computation from solves over one set of live states, in any arithmetic.
///
/// An error of kind `Range` or `Accuracy` asks to be tried again in a better arithmetic.
pub(super) trait Question {
    type Answer;

    fn answer<S: Real>(
        &self,
        rows: &Weighted<'_, S>,
        solver: &dyn Solver<S>,
    ) -> Result<Self::Answer>;
}

/// An answer, and how it came about.
pub(super) struct Answered<A> {
    pub answer: A,
    pub method: Method,
    pub effort: Effort,
}

/// The most vectors over all states that a question and its solver hold at once.
const VECTORS: usize = 4;

/// Answers `question` by the method of `options`. Each of the `live` states can leave them.
pub(super) fn ask<Q: Question>(
    chain: &Chain,
    live: &Components,
    question: &Q,
    options: &Options,
) -> Result<Answered<Q::Answer>> {
    let asking = Asking { chain, live, question, budget: options.budget.less(chain.bytes()) };
    match options.method {
        Method::Auto | Method::Direct => asking.direct_ladder(),
        Method::Exact => asking.exact(),
        Method::Dp => Err(Error::unsupported(format!(
            "method {} does not answer this question",
            options.method
        ))),
    }
}

struct Asking<'a, Q> {
    chain: &'a Chain,
    live: &'a Components,
    question: &'a Q,
    budget: Budget,
}

impl<Q: Question> Asking<'_, Q> {
    /// Doubles first; a wide exponent if they overflow or underflow; then twice the digits, and
    /// last fractions, if the answer is not accurate enough.
    fn direct_ladder(&self) -> Result<Answered<Q::Answer>> {
        let result = retry(self.direct::<f64>(), &[ErrorKind::Range], || self.direct::<Wide>());
        let result = retry(result, &[ErrorKind::Accuracy], || self.direct::<Precise>());
        retry(result, &[ErrorKind::Accuracy], || self.exact())
    }

    fn direct<S: Real>(&self) -> Result<Answered<Q::Answer>> {
        let (rows, budget) = self.rows::<S>()?;
        self.put(&rows, &direct::factor(&rows, self.live, &budget)?, Method::Direct)
    }

    fn exact(&self) -> Result<Answered<Q::Answer>> {
        let (rows, budget) = self.rows::<Rational>()?;
        self.put(&rows, &direct::factor(&rows, self.live, &budget)?, Method::Exact)
    }

    /// The chain in `S`, and the budget that its vectors leave.
    fn rows<S: Real>(&self) -> Result<(Weighted<'_, S>, Budget)> {
        let bytes = (VECTORS * self.chain.states() * size_of::<S>()) as f64;
        if !self.budget.affords(bytes) {
            self.budget.require(
                bytes,
                &format!("solving for {} states", self.chain.states()),
                "raise --max-memory",
            )?;
        }
        Ok((Weighted::new(self.chain)?, self.budget.less(bytes)))
    }

    fn put<S: Real>(
        &self,
        rows: &Weighted<'_, S>,
        solver: &dyn Solver<S>,
        method: Method,
    ) -> Result<Answered<Q::Answer>> {
        let answer = self.question.answer(rows, solver)?;
        Ok(Answered { answer, method, effort: solver.effort() })
    }
}

/// `result`, unless it failed in one of these ways; then the `next` attempt.
pub(super) fn retry<T>(
    result: Result<T>,
    kinds: &[ErrorKind],
    next: impl FnOnce() -> Result<T>,
) -> Result<T> {
    match result {
        Err(error) if kinds.contains(&error.kind()) => next(),
        other => other,
    }
}

/// Fails if the quantity has proven bounds that are wider than `tolerance`.
pub(super) fn require_accuracy(quantity: &Quantity, tolerance: f64) -> Result<()> {
    match quantity.relative_width() {
        Some(width) if width > tolerance => Err(Error::accuracy(format!(
            "the proven bounds are a relative {width:.1e} wide, more than the tolerance of {tolerance:e}"
        ))),
        _ => Ok(()),
    }
}
