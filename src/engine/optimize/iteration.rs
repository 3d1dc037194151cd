//! Policy iteration on the ladder of precisions.

use crate::budget::Budget;
use crate::chain::{Absorbing, Rounded, Weighted};
use crate::engine::ask::Question;
use crate::engine::instance::{Instance, Memo};
use crate::engine::ladder::{self, Precision};
use crate::engine::options::{Method, Options};
use crate::engine::plan::{Plan, costs, cycle};
use crate::error::{ErrorKind, Result};
use crate::graph::Components;
use crate::number::{Real, Scalar, Slack, Wide};
use crate::solver::{
    BlockSolver, Certificate, Equations, Evaluate, Finding, Goal, Optima, PolicyIteration, Problem,
    Solver, direct,
};

/// After so many rounds, only proven improvements are made, which must come to an end.
const SEARCHING_ROUNDS: usize = 20;

pub(super) struct Iteration<'a> {
    /// It has the numbers of the problem.
    chain: Absorbing<'a>,
    problem: &'a Problem<'a>,
    /// It always finishes.
    pub policy: Vec<u32>,
    pub policies: usize,
    contenders: Vec<bool>,
}

impl<'a> Iteration<'a> {
    pub fn new(chain: Absorbing<'a>, problem: &'a Problem<'a>, policy: Vec<u32>) -> Self {
        Self { chain, problem, policy, policies: 0, contenders: Vec::new() }
    }

    /// Finds the best policy, and bounds its values. `is_narrow` judges those.
    pub fn run(
        &mut self,
        is_narrow: impl Fn(&Optima) -> bool,
        options: &Options,
    ) -> Result<Optima> {
        let is_kept = matches!(options.method, Method::Direct | Method::Iterative);
        let rough = &options.with_method(if is_kept { options.method } else { Method::Auto });
        let exact = &options.with_method(Method::Exact);
        let optima = self.guess(rough)?.map_or_else(|| self.prove(rough, true), Ok)?;

        // A residue is that of a best play, so it cannot do with one that is nearly best.
        let needs_best = options.method == Method::Exact || options.request.modulus.is_some();
        let process = &self.problem.process;
        let is_narrow = is_narrow(&optima);
        let size = process.graph().targets.len().max(process.states());
        if !needs_best && is_narrow && size > costs::TIES_TRANSITIONS {
            return Ok(optima);
        }
        self.contenders = optima.contenders(self.problem, self.chain)?;
        let contenders = self.contenders.iter().filter(|&&contends| contends).count();
        let has_ties = contenders > self.problem.components.len();
        if options.method == Method::Exact || (needs_best && has_ties && !is_narrow) {
            return self.prove(exact, true);
        } else if is_narrow && !has_ties {
            return Ok(optima);
        } else if is_narrow && needs_best {
            return self.settle_ties(exact).map(|()| optima);
        }
        // Plays that nearly tie can differ widely in other figures, so more digits tell them apart.
        let before = self.policy.clone();
        let spare = options.budget.allowing(costs::SPARE_FRACTIONS);
        let finer = if is_narrow && process.states() > costs::TIES_EXACT_STATES {
            let options = rough.with_tolerance(ladder::BEYOND_DOUBLES);
            self.settle_ties(&options.within_budget(spare)).map(|()| None)
        } else {
            self.prove(&exact.within_budget(spare), true).map(Some)
        };
        if finer.is_err() {
            self.policy = before;
            options.budget.check_cancelled()?;
        }
        Ok(finer.ok().flatten().unwrap_or(optima))
    }

    /// Decides between the contenders with more digits, on only those states that this depends on.
    fn settle_ties(&mut self, options: &Options) -> Result<()> {
        let (ties, actions) = self.problem.among_ties(&self.contenders, &self.policy);
        let tied =
            || (0..self.policy.len()).filter(|&state| !ties.process.actions(state).is_empty());
        let states = Vec::from_iter(tied());
        let mut policy = vec![0; self.policy.len()];
        for &state in &states {
            policy[state] = actions.partition_point(|&action| action < self.policy[state]) as u32;
        }
        let mut part = Iteration::new(self.chain, &ties, policy);
        part.prove(options, false)?;
        for state in states {
            self.policy[state] = actions[part.policy[state] as usize];
        }
        self.policies += part.policies;
        Ok(())
    }

    /// Searches in doubles. Under `auto` its values are bounded as they are, which mostly is the end of it.
    fn guess(&mut self, options: &Options) -> Result<Option<Optima>> {
        let result =
            ladder::climb(Precision::Double..=Precision::Wide, |precision| match precision {
                Precision::Double => self.search::<f64>(options),
                _ => self.search::<Wide>(options),
            });
        result.or_else(|_| options.budget.check_time().map(|()| None))
    }

    fn search<S: Real>(&mut self, options: &Options) -> Result<Option<Optima>> {
        let problem = self.problem;
        let numbers = Rounded::<S>::new(self.chain)?;
        let budget = &options.budget;
        let rows = problem.process.rows(&numbers.rows(self.chain));
        let mut policy = self.policy.clone();
        let mut values = problem.stops();
        let evaluate: Evaluate<'_, S> = &|rows, live, sides| evaluate(rows, live, sides, budget);
        let chances = &problem.process.chances(&rows);
        let rewards = &problem.rewards(&rows)?;
        let search =
            PolicyIteration { problem, rows, chances, rewards, thresholds: &[], evaluate, budget };
        self.policies = search.run(&mut policy, &mut values, true)?;
        self.policy = policy;
        let certificate = Certificate {
            problem,
            policy: &self.policy,
            contenders: &[],
            may_search: false,
            tolerance: Some(options.tolerance),
        };
        (options.method == Method::Auto)
            .then(|| certificate.bound(search, &values, &values, true))
            .transpose()
    }

    /// Improves the policy until it is proven optimal. Unless it `needs_bounds`, the optima are empty.
    fn prove(&mut self, options: &Options, needs_bounds: bool) -> Result<Optima> {
        for round in 0.. {
            let chain = self.problem.chain(self.chain, &self.policy);
            let memo = Memo::default();
            let Self { problem, policy, contenders, .. } = &*self;
            let certificate = Certificate {
                problem,
                policy,
                contenders,
                may_search: round < SEARCHING_ROUNDS,
                tolerance: needs_bounds.then_some(options.tolerance),
            };
            let live = Components::of(chain.absorbing().graph(), |_| true);
            match Instance::new(chain.absorbing(), 0.0, &memo)
                .ask(&live, &certificate, options)?
                .answer
            {
                Finding::Better(policy, policies) => {
                    (self.policy, self.policies) = (policy, self.policies + policies)
                }
                Finding::Optimal(optima) => return Ok(optima),
            }
        }
        unreachable!("there are only so many policies")
    }
}

impl Question for Certificate<'_> {
    type Answer = Finding;

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Finding> {
        self.find(equations, &|rows, live, sides| {
            evaluate(rows, live, sides, &equations.goal.budget)
        })
    }
}

/// Solves one component under one policy: as `auto` would in doubles, and otherwise by elimination.
fn evaluate<S: Real>(
    rows: &Weighted<'_, S>,
    live: &Components,
    sides: &mut [Vec<S>],
    budget: &Budget,
) -> Result<Slack> {
    let goal = Goal { aim: 1e-11, tolerance: 1e-6, budget: *budget };
    let solve = |solver: BlockSolver<S>, sides: &mut [Vec<S>]| {
        sides
            .iter_mut()
            .try_fold(Slack::NONE, |slack, side| Ok(slack + solver.totals(rows, side, &goal)?))
    };
    if const { S::UNIT >= <f64 as Scalar>::UNIT } && live.cyclic_len() > costs::SMALL_CYCLE_STATES {
        let mut copies = sides.to_vec();
        match cycle::prepare(rows, live, true, false, &Plan::default(), budget)
            .and_then(|solver| solve(solver, &mut copies))
        {
            Err(error) if matches!(error.kind(), ErrorKind::Convergence | ErrorKind::Accuracy) => {}
            result => return result.inspect(|_| sides.swap_with_slice(&mut copies)),
        }
    }
    solve(direct::factor(rows, live, budget)?, sides)
}
