//! What the graph of a decision process settles, and how to play there.

use super::problem::{Maximand, Payoff, Problem, Verdict};
use super::process::Process;
use crate::budget::Budget;
use crate::error::Result;
use crate::graph::{ActionGraph, EndComponents, NONE, Unavoidable};

/// Gives, for each state of those end components that gain on average, an action that does; and none
/// for the others.
type Gaining<'a> = &'a dyn Fn(&ActionGraph<'_>, &EndComponents) -> Result<Vec<u32>>;

pub(crate) struct Reduction<'a> {
    whole: &'a Process,
    graph: ActionGraph<'a>,
    maximand: &'a Maximand,
    pub verdicts: Vec<Verdict>,
    /// An action for each state. It is optimal where the verdict is not open.
    policy: Vec<u32>,
    /// The actions that a policy which counts may take.
    allowed: Vec<bool>,
    collapsed: EndComponents,
    /// Whether a policy of the open states may fail to finish.
    has_loops: bool,
}

/// From where the `goals` can be reached, and from where no policy reaches them for certain.
struct Reach {
    is_possible: Vec<bool>,
    risk: Unavoidable,
}

/// Makes the `policy` reach the `goals`, which are endings, for certain wherever that can be done, and else with
/// some chance if it can. Only the `allowed` actions count, which lead only to the states that `count`.
fn reach(
    graph: &ActionGraph<'_>,
    (counts, allowed): (impl Fn(usize) -> bool, impl Fn(usize) -> bool + Copy),
    goals: &[bool],
    policy: &mut [u32],
    budget: &Budget,
) -> Result<Reach> {
    let mut is_possible = goals.to_vec();
    graph.attract(&mut is_possible, allowed, policy);
    let traps = Vec::from_iter((0..goals.len()).map(|state| counts(state) && !is_possible[state]));
    if !traps.contains(&true) {
        let risk = Unavoidable { states: traps, actions: vec![false; graph.rows.len()] };
        return Ok(Reach { is_possible, risk });
    }
    let mut head_for_goals = |risk: &Unavoidable| {
        let mut reached = goals.to_vec();
        graph.attract(&mut reached, |action| allowed(action) && !risk.actions[action], policy);
        reached
    };
    let mut risk = graph.unavoidable_by(traps, allowed);
    let reached = head_for_goals(&risk);
    // A state that is neither can keep clear of the traps only by staying in a loop.
    if (0..goals.len()).any(|state| counts(state) && !reached[state] && !risk.states[state]) {
        let is_safe = |action: usize| allowed(action) && !risk.actions[action];
        risk = EndComponents::new(graph, is_safe, budget)?.risk(graph, is_safe, goals);
        head_for_goals(&risk);
    }
    Ok(Reach { is_possible, risk })
}

impl<'a> Reduction<'a> {
    pub fn new(
        whole: &'a Process,
        maximand: &'a Maximand,
        gaining: Gaining<'_>,
        budget: &Budget,
    ) -> Result<Self> {
        let graph = ActionGraph::new(&whole.firsts, whole.graph());
        let first = |state| graph.actions(state).next().map_or(NONE, |action| action as u32);
        let mut own = Self {
            whole,
            maximand,
            verdicts: vec![Verdict::Open; graph.states()],
            policy: (0..graph.states()).map(first).collect(),
            allowed: vec![true; graph.rows.len()],
            collapsed: EndComponents::default(),
            has_loops: false,
            graph,
        };
        match &maximand.payoff {
            Payoff::Chance(goals) if maximand.is_negated => {
                own.settle_least_chance(goals, budget)?
            }
            Payoff::Chance(goals) => own.settle_most_chance(goals, budget)?,
            Payoff::Total(_) => own.settle_total(gaining, budget)?,
        }
        own.graph.forget_inverses();
        Ok(own)
    }

    /// Gives the `verdict` to the open states for which `holds` is as `wanted`.
    fn rule(&mut self, holds: &[bool], wanted: bool, verdict: Verdict) {
        for (own, &holds) in self.verdicts.iter_mut().zip(holds) {
            if *own == Verdict::Open && holds == wanted {
                *own = verdict;
            }
        }
    }

    /// A state that cannot avoid the goals is in no end component, so there is nothing to collapse.
    fn settle_least_chance(&mut self, goals: &[bool], budget: &Budget) -> Result<()> {
        let near = self.graph.unavoidable(goals.to_vec());
        self.rule(&near.states, false, Verdict::Zero);
        let mut may_escape = Vec::from_iter(near.states.iter().map(|is_near| !is_near));
        for state in (0..may_escape.len()).filter(|&state| may_escape[state]) {
            let clear = self.graph.actions(state).find(|&action| !near.actions[action]);
            self.policy[state] = clear.map_or(NONE, |action| action as u32);
        }
        self.graph.attract(&mut may_escape, |_| true, &mut self.policy);
        self.rule(&may_escape, false, Verdict::One);
        self.finish_elsewhere(|action| !near.actions[action], budget)
    }

    fn settle_most_chance(&mut self, goals: &[bool], budget: &Budget) -> Result<()> {
        let all = (|_| true, |_| true);
        let Reach { is_possible, risk } = reach(&self.graph, all, goals, &mut self.policy, budget)?;
        self.rule(&risk.states, false, Verdict::One);
        self.rule(&is_possible, false, Verdict::Zero);
        if self.verdicts.contains(&Verdict::Open) {
            let is_open = |action| self.verdicts[self.graph.owner(action)] == Verdict::Open;
            self.collapsed = EndComponents::new(&self.graph, is_open, budget)?;
        }
        self.finish_elsewhere(|_| true, budget)
    }

    /// Where the chance is 0, plays for another ending, by the actions that are `clear` of the goals.
    fn finish_elsewhere(&mut self, clear: impl Fn(usize) -> bool, budget: &Budget) -> Result<()> {
        let Self { graph, verdicts, policy, .. } = self;
        let is_zero = |state: usize| verdicts[state] == Verdict::Zero;
        let is_ending = |state: usize| is_zero(state) && graph.actions(state).is_empty();
        let endings = Vec::from_iter((0..graph.states()).map(is_ending));
        if endings.contains(&true) {
            let allowed = |action: usize| is_zero(graph.owner(action)) && clear(action);
            reach(graph, (is_zero, allowed), &endings, policy, budget)?;
        }
        Ok(())
    }

    fn settle_total(&mut self, on_average: Gaining<'_>, budget: &Budget) -> Result<()> {
        let endings = self.graph.endings();
        self.rule(&endings, true, Verdict::Zero);
        if !self.whole.always_finishes {
            self.collapsed = EndComponents::new(&self.graph, |_| true, budget)?;
        }
        if self.collapsed.is_empty() {
            return Ok(());
        }
        let all = (|_| true, |_| true);
        let Reach { risk, .. } = reach(&self.graph, all, &endings, &mut self.policy, budget)?;
        self.rule(&risk.states, true, Verdict::Endless);
        self.allowed = risk.actions.iter().map(|is_risky| !is_risky).collect();
        let maximand = self.maximand;
        let sign = |action: usize| maximand.signed(maximand.amount(action).signum());
        let is_loop = |action: usize| self.collapsed.stays[action] && self.allowed[action];
        let loops = Vec::from_iter((0..self.allowed.len()).map(is_loop));
        let gaining = |stays: &[bool]| {
            Vec::from_iter((0..stays.len()).filter(|&action| stays[action] && sign(action) > 0.0))
        };
        if !gaining(&loops).is_empty() {
            let is_lossless = |action: usize| loops[action] && sign(action) >= 0.0;
            let lossless = EndComponents::new(&self.graph, is_lossless, budget)?;
            let mut reached = vec![false; self.graph.states()];
            for action in gaining(&lossless.stays) {
                reached[self.graph.owner(action)] = true;
                self.policy[self.graph.owner(action)] = action as u32;
            }
            self.graph.attract(&mut reached, |action| lossless.stays[action], &mut self.policy);
            self.graph.attract(&mut reached, |action| self.allowed[action], &mut self.policy);
            // A loop over both gains and losses pays exactly if its best average is positive.
            let is_mixed = |action: usize| loops[action] && !reached[self.graph.owner(action)];
            let mixed = EndComponents::new(&self.graph, is_mixed, budget)?;
            if !gaining(&mixed.stays).is_empty() {
                let policy = on_average(&self.graph, &mixed)?;
                for (state, action) in policy.into_iter().enumerate().filter(|own| own.1 != NONE) {
                    reached[state] = true;
                    self.policy[state] = action;
                }
                self.graph.attract(&mut reached, |action| self.allowed[action], &mut self.policy);
            }
            self.rule(&reached, true, Verdict::Unbounded);
        }
        self.collapsed =
            EndComponents::new(&self.graph, |action| loops[action] && sign(action) == 0.0, budget)?;
        self.has_loops = self.collapsed.stays != loops;
        Ok(())
    }

    /// What is left, with a policy for it that finishes.
    pub fn problem(&self) -> (Problem<'_>, Vec<u32>) {
        let Self { whole, maximand, verdicts, allowed, collapsed, .. } = self;
        let problem = Problem::new(whole, maximand, verdicts, |action| allowed[action], collapsed);
        let mut policy = problem.process.firsts[..self.graph.states()].to_vec();
        if self.has_loops {
            let graph = ActionGraph::new(&problem.process.firsts, problem.process.graph());
            graph.attract(&mut graph.endings(), |_| true, &mut policy);
        }
        (Problem { has_loops: self.has_loops, ..problem }, policy)
    }

    /// The policy of the whole process that the `chosen` actions of `problem` come to, as an index among
    /// the actions of each state. In a collapsed component, it heads for the way out.
    pub fn policy(&self, problem: &Problem<'_>, chosen: &[u32]) -> Vec<u32> {
        let mut policy = self.policy.clone();
        let mut is_set = vec![false; chosen.len()];
        for state in (0..chosen.len()).filter(|&state| self.verdicts[state] == Verdict::Open) {
            // A leader has the actions of all its members.
            let action = problem.origin(chosen[state] as usize);
            let is_own = |&member: &usize| self.graph.actions(member).contains(&(action as usize));
            if let Some(owner) =
                self.collapsed.members(state).take_while(|_| action != NONE).find(is_own)
            {
                policy[owner] = action;
                is_set[owner] = true;
            }
        }
        if !self.collapsed.is_empty() {
            self.graph.attract(&mut is_set, |action| self.collapsed.stays[action], &mut policy);
        }
        let index = |(&action, first)| if action == NONE { 0 } else { action - first };
        policy.iter().zip(&self.whole.firsts).map(index).collect()
    }
}
