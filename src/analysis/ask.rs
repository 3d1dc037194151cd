//! Putting a question to a chain's equations: the choice of method and of arithmetic.

use std::cell::Cell;

use super::{Method, Options};
use crate::budget::Budget;
use crate::chain::{Chain, Components, Weighted};
use crate::error::{Error, ErrorKind, Result};
use crate::number::{Precise, Quantity, Rational, Real, Wide};
use crate::solver::iterative::Goal;
use crate::solver::{Effort, Lifting, Solver, Textbook, TextbookSolver, auto, direct, iterative};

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
pub(super) const VECTORS: usize = 3;

/// Answers `question` by the method of `options`. Each of the `live` states can leave them.
pub(super) fn ask<Q: Question>(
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
        Method::Dense => asking.textbook(Textbook::Dense, options.method),
        Method::Jacobi => asking.textbook(Textbook::Jacobi, options.method),
        Method::GaussSeidel => asking.textbook(Textbook::GaussSeidel, options.method),
        Method::Bicgstab => asking.textbook(Textbook::Bicgstab, options.method),
        Method::Transfer | Method::Dp | Method::Simulate => Err(Error::unsupported(format!(
            "method {} does not answer this question; try --method auto",
            options.method
        ))),
    }
}

/// Answers `question` on a contracted chain. If its numbers are `rounded`, fractions have no place.
pub(super) fn ask_contracted<Q: Question>(
    chain: &Chain,
    live: &Components,
    question: &Q,
    rounded: bool,
    options: &Options,
) -> Result<Answered<Q::Answer>> {
    let asking = Asking::new(chain, live, question, options);
    // Each state adds tens of roundings to the bounds, so doubles serve only the smallest chains.
    let result = match chain.states() {
        ..=64 => retry(asking.direct::<f64>(), &[ErrorKind::Range, ErrorKind::Accuracy], || {
            asking.precise()
        }),
        _ => asking.precise(),
    };
    let answered =
        if rounded { result } else { retry(result, &[ErrorKind::Accuracy], || asking.exact()) };
    Ok(Answered { method: Method::Transfer, ..answered? })
}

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

    /// Doubles first, and a wide exponent if they overflow or underflow.
    fn direct_ladder(&self) -> Result<Answered<Q::Answer>> {
        self.with_more_digits(retry(self.direct::<f64>(), &[ErrorKind::Range], || {
            self.direct::<Wide>()
        }))
    }

    /// If `result` is not accurate enough, twice the digits, and last fractions.
    fn with_more_digits(&self, result: Result<Answered<Q::Answer>>) -> Result<Answered<Q::Answer>> {
        let result = retry(result, &[ErrorKind::Accuracy], || self.precise());
        retry(result, &[ErrorKind::Accuracy], || self.exact())
    }

    /// Aims at the tolerance; if the answer loses too much of that, as far as rounding allows.
    fn iterative_ladder(&self, method: Method) -> Result<Answered<Q::Answer>> {
        let attempt = |aim| {
            let goal = Goal { aim, tolerance: self.tolerance };
            retry(self.iterative::<f64>(method, goal), &[ErrorKind::Range], || {
                self.iterative::<Wide>(method, goal)
            })
        };
        match attempt(self.tolerance) {
            Err(error) if error.kind() == ErrorKind::Accuracy && self.has_iterated.get() => {
                attempt(0.0)
            }
            result => result,
        }
    }

    fn iterative<S: Real>(&self, method: Method, goal: Goal) -> Result<Answered<Q::Answer>> {
        let (rows, budget) = self.rows::<S>()?;
        let prepare = if method == Method::Auto { auto::prepare } else { iterative::prepare };
        let solver = prepare(&rows, self.live, goal, &budget)?;
        self.has_iterated.set(solver.effort().iterated > 0);
        let only_eliminates = method == Method::Auto && !self.has_iterated.get();
        self.put(&rows, &solver, if only_eliminates { Method::Direct } else { Method::Iterative })
    }

    fn direct<S: Real>(&self) -> Result<Answered<Q::Answer>> {
        let (rows, budget) = self.rows::<S>()?;
        self.put(&rows, &direct::factor(&rows, self.live, &budget)?, Method::Direct)
    }

    /// Double-double, by refining where the cycles are well enough conditioned for that.
    fn precise(&self) -> Result<Answered<Q::Answer>> {
        let refined = || {
            let (rows, budget) = self.rows()?;
            self.put(&rows, &direct::factor_in_doubles(&rows, self.live, &budget)?, Method::Direct)
        };
        retry(refined(), &[ErrorKind::Range, ErrorKind::Accuracy], || self.direct::<Precise>())
    }

    fn exact(&self) -> Result<Answered<Q::Answer>> {
        let (rows, budget) = self.rows::<Rational>()?;
        let residues = Weighted::new(self.chain)?;
        self.put(&rows, &Lifting::new(&rows, &residues, self.live, &budget)?, Method::Exact)
    }

    fn textbook(&self, textbook: Textbook, method: Method) -> Result<Answered<Q::Answer>> {
        let (rows, budget) = self.rows::<f64>()?;
        self.put(
            &rows,
            &TextbookSolver::new(textbook, &rows, self.live, self.tolerance, &budget)?,
            method,
        )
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
