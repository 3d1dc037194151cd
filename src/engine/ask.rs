//! Putting a question to a chain's equations: the choice of method and of arithmetic.

use std::cell::Cell;

use super::options::{Method, Options};
use crate::budget::Budget;
use crate::chain::{Chain, Weighted};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::Components;
use crate::number::{Precise, Quantity, Rational, Real, Wide};
use crate::solver::{
    Baseline, BaselineSolver, BlockSolver, Effort, Goal, Lifting, Refined, Solver, auto, direct,
    iterative,
};

/// A computation from solves over one set of live states, in any arithmetic.
///
/// An error of kind `Range` or `Accuracy` asks to be tried again in a better arithmetic.
pub(crate) trait Question {
    type Answer;

    fn answer<S: Real>(
        &self,
        rows: &Weighted<'_, S>,
        solver: &dyn Solver<S>,
    ) -> Result<Self::Answer>;
}

/// An answer, and how it came about.
pub(crate) struct Answered<A> {
    pub answer: A,
    pub method: Method,
    pub effort: Effort,
}

/// The most vectors over all states that a question and its solver hold at once.
pub(crate) const VECTORS: usize = 3;

/// Answers `question` by the method of `options`. Each of the `live` states can leave them.
pub(crate) fn ask<Q: Question>(
    chain: &Chain,
    live: &Components,
    question: &Q,
    options: &Options,
) -> Result<Answered<Q::Answer>> {
    let asking = Asking::new(chain, live, question, options);
    match options.method {
        Method::Auto => asking.auto(),
        Method::Direct => asking.direct_ladder(),
        Method::Iterative => asking.iterative_ladder(Method::Iterative),
        Method::Exact => asking.exact(),
        Method::Dense => asking.textbook(Baseline::Dense, options.method),
        Method::Jacobi => asking.textbook(Baseline::Jacobi, options.method),
        Method::GaussSeidel => asking.textbook(Baseline::GaussSeidel, options.method),
        Method::Bicgstab => asking.textbook(Baseline::Bicgstab, options.method),
        Method::Transfer | Method::Dp | Method::Simulate => Err(Error::unsupported(format!(
            "method {} does not answer this question; try --method auto",
            options.method
        ))),
    }
}

/// Answers `question` on a contracted chain. If its numbers are `rounded`, fractions have no place.
pub(crate) fn ask_contracted<Q: Question>(
    chain: &Chain,
    live: &Components,
    question: &Q,
    rounded: bool,
    options: &Options,
) -> Result<Answered<Q::Answer>> {
    let asking = Asking::new(chain, live, question, options);
    let result = retry(asking.doubles(None), &[ErrorKind::Range, ErrorKind::Accuracy], || {
        asking.attempt::<Precise>(None)
    });
    let answered =
        if rounded { result } else { retry(result, &[ErrorKind::Accuracy], || asking.exact()) };
    Ok(Answered { method: Method::Transfer, ..answered? })
}

/// The method that may iterate, `Auto` or `Iterative`, and its goal; none for elimination alone.
type Iterating = Option<(Method, Goal)>;

struct Asking<'a, Q> {
    chain: &'a Chain,
    live: &'a Components,
    question: &'a Q,
    tolerance: f64,
    budget: Budget,
    has_iterated: Cell<bool>,
}

impl<'a, Q: Question> Asking<'a, Q> {
    fn new(chain: &'a Chain, live: &'a Components, question: &'a Q, options: &Options) -> Self {
        let budget = options.budget.less(chain.bytes());
        Self {
            chain,
            live,
            question,
            tolerance: options.tolerance,
            budget,
            has_iterated: Cell::new(false),
        }
    }

    /// Iterates where that is predicted to be cheaper, and eliminates after all if it fails.
    fn auto(&self) -> Result<Answered<Q::Answer>> {
        let result = self.iterative_ladder(Method::Auto);
        match result {
            Err(_) if !self.has_iterated.get() => self.with_more_digits(result),
            Err(error) if error.kind() != ErrorKind::Input => {
                self.direct_ladder().map_err(|refusal| {
                    Error::new(
                        refusal.kind(),
                        format!(
                            "{}; and {}; try a wider --tolerance",
                            error.bare_cause(),
                            refusal.bare_cause()
                        ),
                    )
                })
            }
            result => result,
        }
    }

    fn direct_ladder(&self) -> Result<Answered<Q::Answer>> {
        self.with_more_digits(self.in_any_range(None))
    }

    /// If `result` is not accurate enough, twice the digits, and last fractions.
    fn with_more_digits(&self, result: Result<Answered<Q::Answer>>) -> Result<Answered<Q::Answer>> {
        let result = retry(result, &[ErrorKind::Accuracy], || self.attempt::<Precise>(None));
        retry(result, &[ErrorKind::Accuracy], || self.exact())
    }

    /// Aims at the tolerance; if the answer loses too much of that, as far as rounding allows.
    fn iterative_ladder(&self, method: Method) -> Result<Answered<Q::Answer>> {
        let attempt =
            |aim| self.in_any_range(Some((method, Goal { aim, tolerance: self.tolerance })));
        match attempt(self.tolerance) {
            Err(error) if error.kind() == ErrorKind::Accuracy && self.has_iterated.get() => {
                attempt(0.0)
            }
            result => result,
        }
    }

    /// Doubles first, and a wide exponent if they overflow or underflow.
    fn in_any_range(&self, iterating: Iterating) -> Result<Answered<Q::Answer>> {
        retry(self.doubles(iterating), &[ErrorKind::Range], || self.attempt::<Wide>(iterating))
    }

    fn attempt<S: Real>(&self, iterating: Iterating) -> Result<Answered<Q::Answer>> {
        let (rows, budget) = self.rows::<S>()?;
        let (solver, method) = self.prepare(&rows, iterating, &budget)?;
        self.put(&rows, &solver, method)
    }

    /// [`Self::attempt`] in doubles. If the factors of large cycles prove too little, their
    /// solutions are refined, which costs much less than factoring again.
    fn doubles(&self, iterating: Iterating) -> Result<Answered<Q::Answer>> {
        const FEW_STATES: usize = 48;
        let (rows, budget) = self.rows::<f64>()?;
        let (solver, method) = self.prepare(&rows, iterating, &budget)?;
        let error = match self.put(&rows, &solver, method) {
            Err(error) if error.kind() == ErrorKind::Accuracy => error,
            result => return result,
        };
        if method != Method::Direct || self.live.cyclic_len() <= FEW_STATES {
            return Err(error);
        }
        let factors = (solver.effort().fill * size_of::<f64>()) as f64;
        let (precise, _) = self.rows_with_room::<Precise>(Refined::bytes(self.chain) + factors)?;
        let refined = Refined::new(&precise, self.live, &solver, self.tolerance);
        retry(self.put(&precise, &refined, method), &[ErrorKind::Range], || Err(error))
    }

    /// The solver, and the method that it amounts to.
    fn prepare<'r, S: Real>(
        &'r self,
        rows: &'r Weighted<'r, S>,
        iterating: Iterating,
        budget: &Budget,
    ) -> Result<(BlockSolver<'r, S>, Method)> {
        let Some((method, goal)) = iterating else {
            return Ok((direct::factor(rows, self.live, budget)?, Method::Direct));
        };
        let prepare = if method == Method::Auto { auto::prepare } else { iterative::prepare };
        let solver = prepare(rows, self.live, goal, budget)?;
        self.has_iterated.set(solver.effort().iterated > 0);
        let only_eliminates = method == Method::Auto && !self.has_iterated.get();
        Ok((solver, if only_eliminates { Method::Direct } else { Method::Iterative }))
    }

    fn exact(&self) -> Result<Answered<Q::Answer>> {
        let (rows, budget) = self.rows::<Rational>()?;
        let residues = Weighted::new(self.chain)?;
        self.put(&rows, &Lifting::new(&rows, &residues, self.live, &budget)?, Method::Exact)
    }

    fn textbook(&self, textbook: Baseline, method: Method) -> Result<Answered<Q::Answer>> {
        let (rows, budget) = self.rows::<f64>()?;
        self.put(
            &rows,
            &BaselineSolver::new(textbook, &rows, self.live, self.tolerance, &budget)?,
            method,
        )
    }

    /// The chain in `S`, and the budget that its vectors leave.
    fn rows<S: Real>(&self) -> Result<(Weighted<'_, S>, Budget)> {
        self.rows_with_room(0.0)
    }

    /// [`Self::rows`], for a solver that takes `room` bytes beside those vectors.
    fn rows_with_room<S: Real>(&self, room: f64) -> Result<(Weighted<'_, S>, Budget)> {
        let bytes = (VECTORS * self.chain.states() * size_of::<S>()) as f64 + room;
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
pub(crate) fn retry<T>(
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
pub(crate) fn require_accuracy(quantity: &Quantity, tolerance: f64) -> Result<()> {
    match quantity.relative_width() {
        Some(width) if width > tolerance => Err(Error::accuracy(format!(
            "the proven bounds are a relative {width:.1e} wide, more than the tolerance of {tolerance:e}"
        ))),
        _ => Ok(()),
    }
}
