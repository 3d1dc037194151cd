//! Putting a question to a chain's equations: the choice of method, and the rungs that it climbs.

use std::cell::Cell;
use std::ops::RangeInclusive;

use super::factors::Factors;
use super::instance::Instance;
use super::ladder::Precision;
use super::options::{Method, Options};
use super::{auto, ladder};
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::{Rounded, Weighted};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::Components;
use crate::number::{Precise, Real, Slack, Wide};
use crate::solver::{
    Baseline, BaselineSolver, BlockSolver, Effort, Equations, Goal, Lifting, Refined, Solver,
    direct, iterative,
};

/// A computation from solves over one set of live states, in any arithmetic.
///
/// An error of kind `Range` or `Accuracy` asks to be tried again in a better arithmetic.
pub(crate) trait Question {
    type Answer;

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Self::Answer>;
}

/// An answer, and how it came about.
pub(crate) struct Answered<A> {
    pub answer: A,
    pub method: Method,
    pub effort: Effort,
}

/// The most vectors over all states that a question and its solver hold at once.
pub(crate) const VECTORS: usize = 3;

impl Instance<'_> {
    /// Answers `question` by the method of `options`. Each of the `live` states can leave them.
    pub fn ask<Q: Question>(
        self,
        live: &Components,
        question: &Q,
        options: &Options,
    ) -> Result<Answered<Q::Answer>> {
        use Precision::{Double, DoubleDouble, Fraction};
        let asking = Asking::new(self, live, question, options);
        if self.contracted.is_some() {
            // Fractions cannot undo the rounding of a contraction.
            let top = if self.slack() == Slack::NONE { Fraction } else { DoubleDouble };
            let answered = asking.climb(Method::Direct, Double..=top)?;
            return Ok(Answered { method: Method::Transfer, ..answered });
        }
        match options.method {
            Method::Auto => asking.auto(),
            Method::Direct => asking.climb(Method::Direct, Double..=Fraction),
            Method::Iterative => asking.climb(Method::Iterative, Double..=Precision::Wide),
            Method::Exact => asking.climb(Method::Exact, Fraction..=Fraction),
            Method::Dense => asking.baseline(Baseline::Dense, options.method),
            Method::Jacobi => asking.baseline(Baseline::Jacobi, options.method),
            Method::GaussSeidel => asking.baseline(Baseline::GaussSeidel, options.method),
            Method::Bicgstab => asking.baseline(Baseline::Bicgstab, options.method),
            method @ (Method::Transfer | Method::Dp | Method::Simulate) => {
                let cause = format!("method {method} does not answer this question");
                Err(Error::unsupported(cause).advise(&[Advice::AUTO]))
            }
        }
    }
}

pub(super) struct Asking<'a, Q> {
    instance: Instance<'a>,
    live: &'a Components,
    question: &'a Q,
    goal: Goal,
    has_iterated: Cell<bool>,
}

impl<'a, Q: Question> Asking<'a, Q> {
    pub fn new(
        instance: Instance<'a>,
        live: &'a Components,
        question: &'a Q,
        options: &Options,
    ) -> Self {
        let goal = Goal::new(options.tolerance, options.budget.less(instance.chain.bytes()));
        Self { instance, live, question, goal, has_iterated: Cell::new(false) }
    }

    /// Whether the latest attempt iterated on any cycle.
    pub fn has_iterated(&self) -> bool {
        self.has_iterated.get()
    }

    /// Iterates where that is predicted to be cheaper, and eliminates after all if it fails.
    fn auto(&self) -> Result<Answered<Q::Answer>> {
        let eliminate = |lowest| self.climb(Method::Direct, lowest..=Precision::Fraction);
        match self.climb(Method::Auto, Precision::Double..=Precision::Wide) {
            Err(error) if self.has_iterated.get() && !error.is_final() => {
                eliminate(Precision::Double).map_err(|refusal| {
                    refusal
                        .while_in(format_args!("{}, and elimination failed too", error.fault()))
                        .instead(&[Advice::WIDER_TOLERANCE])
                })
            }
            Err(error) if error.kind() == ErrorKind::Accuracy => eliminate(Precision::DoubleDouble),
            result => result,
        }
    }

    pub fn climb(
        &self,
        method: Method,
        rungs: RangeInclusive<Precision>,
    ) -> Result<Answered<Q::Answer>> {
        ladder::climb(rungs, |precision| match precision {
            Precision::Double => {
                self.with(method, prepare(method), |equations| self.in_doubles(equations, method))
            }
            Precision::Wide => self
                .with::<Wide, _>(method, prepare(method), |equations| self.put(equations, method)),
            Precision::DoubleDouble => {
                self.with::<Precise, _>(method, prepare(method), |equations| {
                    self.put(equations, method)
                })
            }
            Precision::Fraction => self
                .with(Method::Exact, Lifting::new, |equations| self.put(equations, Method::Exact)),
        })
    }

    fn baseline(&self, baseline: Baseline, method: Method) -> Result<Answered<Q::Answer>> {
        let prepare = |rows: &Weighted<'_, f64>, live: &_, budget: &_| {
            BaselineSolver::new(baseline, rows, live, budget)
        };
        self.with(method, prepare, |equations| self.put(equations, method))
    }

    /// Calls `ask` on the equations in `S`, with the factors that `method` has left or `prepare` makes.
    fn with<S: Real, P: Solver<S> + 'static>(
        &self,
        method: Method,
        prepare: impl FnOnce(&Weighted<'_, S>, &Components, &Budget) -> Result<P>,
        ask: impl FnOnce(&Equations<'_, S>) -> Result<Answered<Q::Answer>>,
    ) -> Result<Answered<Q::Answer>> {
        let (chain, budget) = (self.instance.chain, self.room_for::<S>(0.0)?);
        let factors =
            self.instance.memo.factorizations.get(self.live, method, &budget, |budget| {
                let values = Rounded::new(chain)?;
                let solver = Box::new(prepare(&values.rows(chain), self.live, budget)?);
                Ok(Factors { values, solver })
            })?;
        let (rows, goal) = (factors.values.rows(chain), Goal { budget, ..self.goal });
        ask(&Equations { rows, solver: &*factors.solver, goal })
    }

    /// The budget that is left beside the vectors in `S` and `bytes` more.
    fn room_for<S>(&self, bytes: f64) -> Result<Budget> {
        let states = self.instance.chain.states();
        let bytes = (VECTORS * states * size_of::<S>()) as f64 + bytes;
        self.goal.budget.require(
            bytes,
            format_args!("solving for {states} states"),
            &[Advice::MORE_MEMORY],
        )?;
        Ok(self.goal.budget.less(bytes))
    }

    /// If the factors of large cycles prove too little, their solutions are refined, which costs
    /// much less than factoring again.
    fn in_doubles(
        &self,
        rough: &Equations<'_, f64>,
        method: Method,
    ) -> Result<Answered<Q::Answer>> {
        const FEW_STATES: usize = 48;
        let (chain, effort) = (self.instance.chain, rough.solver.effort());
        let may_refine = effort.iterated == 0 && self.live.cyclic_len() > FEW_STATES;
        let error = match self.put(rough, method) {
            Err(error) if error.kind() == ErrorKind::Accuracy && may_refine => error,
            result => return result,
        };
        self.room_for::<Precise>(Refined::bytes(chain) + (8 * effort.fill) as f64)?;
        let (values, solver) = (Rounded::new(chain)?, &Refined::new(self.live, rough));
        let refined = Equations { rows: values.rows(chain), solver, goal: rough.goal };
        self.put(&refined, method)
            .map_err(|other| if other.kind() == ErrorKind::Range { error } else { other })
    }

    /// Iteration aims at the tolerance; if the answer loses too much of that, as far as rounding allows.
    fn put<S: Real>(
        &self,
        equations: &Equations<'_, S>,
        method: Method,
    ) -> Result<Answered<Q::Answer>> {
        let before = equations.solver.effort();
        self.has_iterated.set(before.iterated > 0);
        let answer = match self.question.answer(equations) {
            Err(error) if error.kind() == ErrorKind::Accuracy && before.iterated > 0 => {
                let goal = Goal { aim: 0.0, ..equations.goal };
                self.question.answer(&Equations { goal, ..*equations })
            }
            answer => answer,
        }?;
        let method = match (method, before.iterated) {
            (Method::Auto, 0) => Method::Direct,
            (Method::Auto, _) => Method::Iterative,
            _ => method,
        };
        let iterations = equations.solver.effort().iterations - before.iterations;
        Ok(Answered { answer, method, effort: Effort { iterations, ..before } })
    }
}

type Prepare<S> = fn(&Weighted<'_, S>, &Components, &Budget) -> Result<BlockSolver<S>>;

/// How a proving method in floating point is prepared.
fn prepare<S: Real>(method: Method) -> Prepare<S> {
    match method {
        Method::Auto => auto::prepare,
        Method::Iterative => iterative::prepare,
        _ => direct::factor,
    }
}
