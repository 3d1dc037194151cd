//! The best play of a decision process, on the ladder of precisions.

use super::ask::Question;
use super::instance::{Instance, Memo};
use super::ladder::{self, Precision};
use super::narrow::too_wide;
use super::options::{Method, Options};
use super::plan::{Plan, TAKEN, costs, cycle};
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::{Absorbing, Aim, Objective, Rounded, Weighted};
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::graph::Components;
use crate::number::{Precise, Quantity, Real, Scalar, Slack, Wide};
use crate::solver::Solver;
use crate::solver::{
    BlockSolver, Certificate, Criterion, Equations, Evaluate, Finding, Goal, Optima, Payoff,
    PolicyIteration, Problem, Process, Reduction, Verdict, direct,
};

/// After so many rounds, only proven improvements are made, which must come to an end.
const SEARCHING_ROUNDS: usize = 20;
/// What a state and a transition cost beside the chain.
const STATE_BYTES: f64 = 250.0;
const TRANSITION_BYTES: f64 = 40.0;

/// A policy, and the proof of what it is worth.
pub(crate) struct Optimal {
    /// For each state, an index among its ways.
    pub policy: Vec<u32>,
    /// None for a total, if no policy finishes for certain.
    pub optimum: Option<Quantity>,
    pub notes: Vec<String>,
    pub policies: usize,
    /// What the policy maximizes, and the optimum of that from each state.
    pub criterion: Criterion,
    pub verdicts: Vec<Verdict>,
    pub optima: Optima,
    tolerance: f64,
    is_exact: bool,
    /// Whether the policy is proven optimal, and not only to the tolerance.
    is_certain: bool,
}

impl Optimal {
    pub fn new(chain: Absorbing<'_>, objective: &Objective, options: &Options) -> Result<Self> {
        let bytes = chain.bytes()
            + STATE_BYTES * chain.states() as f64
            + TRANSITION_BYTES * chain.transitions() as f64;
        options.budget.require(
            bytes,
            format_args!("the best play over {} states", chain.states()),
            &[Advice::MORE_MEMORY],
        )?;
        let cost = costs::CYCLES_TRANSITION * chain.transitions() as f64;
        options.plan.record("policy iteration", cost, TAKEN);
        let aim = objective.aim(&chain.reward_names(), &chain.endings().names)?;
        let goals = |wanted: Option<usize>| {
            let mut goals = vec![false; chain.states()];
            chain.endings().states.iter().for_each(|&(state, ending)| {
                goals[state as usize] = wanted.is_none_or(|wanted| wanted == ending as usize)
            });
            Payoff::Chance(goals)
        };
        let payoff = match aim {
            Aim::Turns => Payoff::Total(chain.amounts(None)),
            Aim::Total(reward) => Payoff::Total(chain.amounts(Some(reward))),
            Aim::Ending(ending) => goals(Some(ending)),
        };
        let mut own =
            Self::of(chain, Criterion { payoff, is_negated: !objective.is_maximum() }, options)?;
        match own.verdicts[chain.start()] {
            Verdict::Endless => {
                own = Self::of(chain, Criterion { payoff: goals(None), is_negated: false }, options)?;
                own.optimum = (aim == Aim::Turns).then(Quantity::infinite);
                let fate = if aim == Aim::Turns { "the turns are infinite" } else { "the total has no value" };
                own.notes.push(format!("no play finishes for certain, so {fate}; the answers are for the play that is likeliest to finish"));
            }
            Verdict::Unbounded => own.notes.push(format!("there is no limit to {}, since a loop can be repeated at will; the answers are for play that never leaves it", quoted(objective.name()))),
            _ => own.notes.extend(own.optimum.as_ref().and_then(|optimum| too_wide("optimum", optimum, options.tolerance))),
        }
        Ok(own)
    }

    /// Whether it proves all that these `options` ask for.
    pub fn serves(&self, options: &Options) -> bool {
        self.is_exact
            || (options.method != Method::Exact
                && self.tolerance <= options.tolerance
                && (self.is_certain || options.request.modulus.is_none()))
    }

    fn of(chain: Absorbing<'_>, criterion: Criterion, options: &Options) -> Result<Self> {
        let (whole, start, budget) = (Process::of(chain), chain.start(), &options.budget);
        let reduction = Reduction::new(&whole, &criterion, budget)?;
        let verdict = reduction.verdicts[start];
        if verdict == Verdict::Mixed {
            let cause = "a player can go round a loop for ever that both adds to the total and takes from it, and such an optimum is not computed";
            return Err(Error::limit(cause)
                .hint("give the loop an end, such as a limit of turns in a counter"));
        }
        let (problem, policy) = reduction.problem();
        let mut iteration =
            Iteration { chain, problem: &problem, policy, policies: 0, contenders: Vec::new() };
        let (is_exact, mut is_certain, mut optima) =
            (options.method == Method::Exact, true, Optima::default());
        let optimum = |optima: &Optima| optimum(optima, &criterion, verdict, start, is_exact);
        if verdict != Verdict::Endless {
            let is_kept = matches!(options.method, Method::Direct | Method::Iterative);
            let options = &options.with_method(if is_kept { options.method } else { Method::Auto });
            optima = iteration.guess(options)?.map_or_else(|| iteration.prove(options), Ok)?;
            let (is_needed, exact) =
                (is_exact || options.request.modulus.is_some(), options.with_method(Method::Exact));
            is_certain = is_needed;
            if is_needed || !optimum(&optima).meets(options.tolerance) {
                iteration.contenders = optima.contenders(&problem, chain)?;
                let has_ties = iteration.contenders.iter().filter(|&&contends| contends).count()
                    > problem.components.len();
                if is_exact || (is_needed && has_ties) {
                    optima = iteration.prove(&exact)?;
                } else if !is_needed {
                    let before = iteration.policy.clone();
                    let spare = budget.allowing(costs::SPARE_FRACTIONS);
                    match iteration.prove(&exact.within_budget(spare)) {
                        Ok(exact) => optima = exact,
                        Err(_) => iteration.policy = budget.check_cancelled().map(|()| before)?,
                    }
                }
            }
        }
        let (policy, policies, optimum) = (
            reduction.policy(&problem, &iteration.policy),
            iteration.policies,
            Some(optimum(&optima)),
        );
        let (verdicts, tolerance) = (reduction.verdicts.clone(), options.tolerance);
        Ok(Self {
            policy,
            optimum,
            notes: Vec::new(),
            policies,
            criterion,
            verdicts,
            optima,
            tolerance,
            is_exact,
            is_certain,
        })
    }
}

/// The optimum of `state`, with the sign that its objective has.
fn optimum(
    optima: &Optima,
    criterion: &Criterion,
    verdict: Verdict,
    state: usize,
    is_exact: bool,
) -> Quantity {
    let quantity = match (verdict, optima.exact.get(state)) {
        (Verdict::Endless | Verdict::Unbounded | Verdict::Mixed, _) => {
            Quantity::unproven(Precise::from_f64(criterion.signed(f64::INFINITY)))
        }
        (_, Some(exact)) => Quantity::from_rational(criterion.signed(exact.clone())),
        (Verdict::Open, _) => {
            Quantity::around(criterion.signed(optima.values[state]), optima.radii[state])
        }
        _ => Quantity::new(&f64::from(verdict == Verdict::One), Slack::NONE),
    };
    let quantity = if is_exact { quantity } else { quantity.without_fraction() };
    if matches!(criterion.payoff, Payoff::Chance(_)) { quantity.at_most_one() } else { quantity }
}

struct Iteration<'a> {
    chain: Absorbing<'a>,
    problem: &'a Problem<'a>,
    /// It always finishes.
    policy: Vec<u32>,
    policies: usize,
    contenders: Vec<bool>,
}

impl Iteration<'_> {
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
        let (problem, numbers, budget) =
            (self.problem, Rounded::<S>::new(self.chain)?, &options.budget);
        let (rows, mut policy, mut values) =
            (problem.process.rows(&numbers.rows(self.chain)), self.policy.clone(), problem.stops());
        let evaluate: Evaluate<'_, S> = &|rows, live, sides| evaluate(rows, live, sides, budget);
        let (chances, rewards) = (&problem.process.chances(&rows), &problem.rewards(&rows)?);
        let search =
            PolicyIteration { problem, rows, chances, rewards, thresholds: &[], evaluate, budget };
        self.policies = search.run(&mut policy, &mut values, true)?;
        self.policy = policy;
        let certificate = Certificate {
            problem,
            policy: &self.policy,
            contenders: &[],
            may_search: false,
            tolerance: options.tolerance,
        };
        let sizes = Vec::from_iter(values.iter().map(S::size));
        (options.method == Method::Auto)
            .then(|| certificate.bound(search, &values, &sizes, true))
            .transpose()
    }

    /// Improves the policy until it is proven optimal.
    fn prove(&mut self, options: &Options) -> Result<Optima> {
        for round in 0.. {
            let (chain, memo) = (self.problem.chain(self.chain, &self.policy), Memo::default());
            let Self { problem, policy, contenders, .. } = &*self;
            let certificate = Certificate {
                problem,
                policy,
                contenders,
                may_search: round < SEARCHING_ROUNDS,
                tolerance: options.tolerance,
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
        match cycle::prepare(rows, live, true, &Plan::default(), budget)
            .and_then(|solver| solve(solver, &mut copies))
        {
            Err(error) if matches!(error.kind(), ErrorKind::Convergence | ErrorKind::Accuracy) => {}
            result => return result.inspect(|_| sides.swap_with_slice(&mut copies)),
        }
    }
    solve(direct::factor(rows, live, budget)?, sides)
}
