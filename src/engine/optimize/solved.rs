//! The best total or chance until an ending, from every state. Every other criterion is brought to this one.

use std::cell::Cell;

use super::gains::Staying;
use super::iteration::Iteration;
use crate::chain::{Absorbing, Chain, Rounded, Weighted};
use crate::engine::options::{Method, Options};
use crate::error::Result;
use crate::graph::{ActionGraph, EndComponents, NONE};
use crate::number::{Exact, Precise, Quantity, Rational, Real, Slack};
use crate::solver::{Maximand, Optima, Payoff, Process, Reduction, Verdict, advantage};

/// A process, and what to maximize in it.
pub(super) struct Task {
    pub process: Process,
    pub maximand: Maximand,
    /// It has the numbers of the process, if those of the model's chain do not serve.
    pub numbers: Option<Chain>,
}

pub(super) struct Solved {
    task: Task,
    /// For each state, an index among its actions.
    pub policy: Vec<u32>,
    pub verdicts: Vec<Verdict>,
    pub policies: usize,
    optima: Optima,
    is_exact: bool,
}

impl Task {
    fn numbers<'a>(&'a self, chain: Absorbing<'a>) -> Absorbing<'a> {
        self.numbers.as_ref().map_or(chain, Chain::absorbing)
    }

    /// `chain` is the model's.
    pub fn solve(self, chain: Absorbing<'_>, options: &Options) -> Result<Solved> {
        let numbers = self.numbers(chain);
        let rounds = Cell::new(0);
        let gaining = |graph: &ActionGraph<'_>, loops: &EndComponents| {
            self.gaining(numbers, graph, loops, &rounds, options)
        };
        let reduction = Reduction::new(&self.process, &self.maximand, &gaining, &options.budget)?;
        let (problem, policy) = reduction.problem();
        let mut iteration = Iteration::new(numbers, &problem, policy);
        let start = chain.start();
        let is_narrow = |optima: &Optima| {
            value(optima, &self.maximand, reduction.verdicts[start], start).meets(options.tolerance)
        };
        let optima = iteration.run(is_narrow, options)?;
        let policy = reduction.policy(&problem, &iteration.policy);
        let policies = iteration.policies + rounds.get();
        let verdicts = reduction.verdicts.clone();
        let is_exact = options.method == Method::Exact;
        Ok(Solved { task: self, policy, verdicts, policies, optima, is_exact })
    }

    /// For each state of those `loops` that gain on average, an action that does; none for the others.
    fn gaining(
        &self,
        numbers: Absorbing<'_>,
        graph: &ActionGraph<'_>,
        loops: &EndComponents,
        rounds: &Cell<usize>,
        options: &Options,
    ) -> Result<Vec<u32>> {
        let amounts = &self.maximand.signed_amounts();
        let turns = &vec![Exact::ONE; amounts.len()];
        let staying =
            Staying { numbers, process: &self.process, graph, components: loops, amounts, turns };
        let mut gains = staying.gains(&options.with_method(Method::Auto))?;
        let is_in_doubt = |gain: &Quantity| {
            gain.rational().is_none() && gain.lower() <= Some(0.0) && gain.upper() >= Some(0.0)
        };
        if gains.by_leader.iter().any(|(_, gain)| is_in_doubt(gain) && !gain.is_zero()) {
            gains = staying.gains(&options.with_method(Method::Exact))?;
        }
        rounds.set(gains.rounds);
        for (leader, _) in gains.by_leader.iter().filter(|own| own.1.precise() <= Precise::zero()) {
            for member in loops.members(*leader) {
                gains.policy[member] = NONE;
            }
        }
        Ok(gains.policy)
    }
}

/// The optimum of `state`, with the sign that its objective has.
fn value(optima: &Optima, maximand: &Maximand, verdict: Verdict, state: usize) -> Quantity {
    let quantity = match (verdict, optima.exact.get(state)) {
        (Verdict::Endless | Verdict::Unbounded, _) => {
            Quantity::unproven(Precise::from_f64(maximand.signed(f64::INFINITY)))
        }
        (_, Some(exact)) => Quantity::from_rational(maximand.signed(exact.clone())),
        (Verdict::Open, _) => {
            let [value, radius] = optima.at(state);
            Quantity::around(maximand.signed(value), radius)
        }
        _ => Quantity::certainly(verdict == Verdict::One),
    };
    if matches!(maximand.payoff, Payoff::Chance(_)) { quantity.at_most_one() } else { quantity }
}

impl Solved {
    /// The optimum from `state`. It is infinite where no policy finishes for certain.
    pub fn value(&self, state: usize) -> Quantity {
        self.shown(value(&self.optima, &self.task.maximand, self.verdicts[state], state))
    }

    fn shown(&self, quantity: Quantity) -> Quantity {
        if self.is_exact { quantity } else { quantity.without_fraction() }
    }

    /// Those of the `states` that have an action in the `whole` process which provably lowers what is
    /// maximized, each with the index of the one that lowers it most. Nothing is earned on the way.
    pub fn worst_actions(
        &self,
        chain: Absorbing<'_>,
        whole: &Process,
        states: impl Iterator<Item = usize>,
    ) -> Result<Vec<(usize, u32)>> {
        fn worst<S: Real>(losses: impl Iterator<Item = S>) -> Option<u32> {
            let positive = (0..).zip(losses).filter(|own| own.1 > S::zero());
            positive.reduce(|a, b| if b.1 > a.1 { b } else { a }).map(|own| own.0)
        }
        if self.optima.exact.is_empty() {
            let numbers = Rounded::new(chain)?;
            let rows = whole.rows(&numbers.rows(chain));
            let loss = |state, action| {
                let (gap, radius) = self.optima.shortfall(&rows, state, action, &Precise::zero());
                gap - radius
            };
            let switch =
                |state| Some((state, worst(whole.actions(state).map(|own| loss(state, own)))?));
            return Ok(states.filter_map(switch).collect());
        }
        let numbers = Rounded::new(chain)?;
        let rows = whole.rows(&numbers.rows(chain));
        let loss =
            |state, action| -advantage(&rows, state, action, &Rational::ZERO, &self.optima.exact).0;
        let switch =
            |state| Some((state, worst(whole.actions(state).map(|own| loss(state, own)))?));
        Ok(states.filter_map(switch).collect())
    }

    /// For each state with its choice and its number of options, how much worse the next best option is, once.
    /// A task that lacks some options has them in the `whole` one.
    pub fn margins(
        &self,
        chain: Absorbing<'_>,
        whole: Option<&Task>,
        decisions: &[Choice],
        options: &Options,
    ) -> Result<Vec<Quantity>> {
        let task = whole.unwrap_or(&self.task);
        let numbers = task.numbers(chain);
        let process = &task.process;
        let precise = Rounded::new(numbers)?;
        let exact = (!self.optima.exact.is_empty()).then(|| Rounded::new(numbers)).transpose()?;
        let rows = process.rows(&precise.rows(numbers));
        let exact = exact.as_ref().map(|exact| process.rows(&exact.rows(numbers)));
        let margin = |choice: &Choice| {
            options.budget.check_time()?;
            Ok(self.shown(self.margin(task, choice, &rows, exact.as_ref())))
        };
        decisions.iter().map(margin).collect()
    }

    fn margin(
        &self,
        Task { process, maximand, .. }: &Task,
        &Choice { state, way, ways }: &Choice,
        rows: &Weighted<'_, Precise>,
        exact: Option<&Weighted<'_, Rational>>,
    ) -> Quantity {
        let meets = |action: usize, verdict| {
            rows.row(action).any(|(target, _)| self.verdicts[target] == verdict)
        };
        let first = process.actions(state).start;
        let others = (0..ways).filter(|&other| other != way).map(|other| first + other);
        let mut others = others.filter(|&action| !meets(action, Verdict::Endless));
        if self.verdicts[state] == Verdict::Unbounded {
            let is_tied = others.any(|action| meets(action, Verdict::Unbounded));
            return if is_tied { Quantity::new(&0.0, Slack::NONE) } else { Quantity::infinite() };
        }
        if let Some(rows) = exact {
            let gain = |action| {
                let amount = maximand.signed(maximand.amount(action).to_rational());
                advantage(rows, state, action, &amount, &self.optima.exact).0
            };
            let best = others.map(gain).max();
            return best.map_or_else(Quantity::infinite, |gain| Quantity::from_rational(-gain));
        }
        let bounds = others.map(|action| {
            let amount = maximand.signed(maximand.amount(action).to_precise());
            let (gap, radius) = self.optima.shortfall(rows, state, action, &amount);
            [gap - radius, gap, gap + radius]
        });
        let zero = Precise::zero();
        match bounds.reduce(|a, b| std::array::from_fn(|at| a[at].min(b[at]))) {
            Some([lower, value, upper]) if lower > zero => Quantity::between(lower, value, upper),
            Some([.., upper]) => Quantity::between(zero, zero, upper.max(zero)),
            None => Quantity::infinite(),
        }
    }
}

/// A state, the index of the way that is taken there, and the number of its ways.
pub(super) struct Choice {
    pub state: usize,
    pub way: usize,
    pub ways: usize,
}
