//! What the graph of a decision process settles, and how to play there.

use super::problem::{Criterion, Payoff, Problem, Verdict};
use super::process::Process;
use crate::budget::Budget;
use crate::error::Result;
use crate::graph::{ActionGraph, EndComponents, NONE, Unavoidable};

pub(crate) struct Reduction<'a> {
    whole: &'a Process,
    graph: ActionGraph<'a>,
    criterion: &'a Criterion,
    pub verdicts: Vec<Verdict>,
    /// An action for each state. It is optimal where the verdict is not open.
    policy: Vec<u32>,
    /// The actions that a policy which counts may take.
    allowed: Vec<bool>,
    collapsed: EndComponents,
    /// Whether a policy of the open states may fail to finish.
    has_loops: bool,
}

/// A policy over the `allowed` actions that finishes for certain wherever one can, and else with some
/// chance if it can; and from where it is not certain. The actions make these `components`.
fn finishing(
    graph: &ActionGraph<'_>,
    allowed: impl Fn(usize) -> bool + Copy,
    components: &EndComponents,
) -> (Vec<u32>, Unavoidable) {
    let first = |state| {
        graph.actions(state).find(|&action| allowed(action)).map_or(NONE, |action| action as u32)
    };
    let mut policy = Vec::from_iter((0..graph.states()).map(first));
    let mut reached = graph.endings();
    if components.is_empty() {
        let states = vec![false; graph.states()];
        return (policy, Unavoidable { states, actions: vec![false; graph.rows.len()] });
    }
    let risk = components.risk(graph, allowed, &reached);
    graph.attract(&mut reached, |action| allowed(action) && !risk.actions[action], &mut policy);
    if reached.contains(&false) {
        graph.attract(&mut reached, allowed, &mut policy);
    }
    (policy, risk)
}

impl<'a> Reduction<'a> {
    pub fn new(whole: &'a Process, criterion: &'a Criterion, budget: &Budget) -> Result<Self> {
        let graph = ActionGraph::new(&whole.firsts, whole.graph());
        // To minimize a chance, a player who can keep clear of the ending does.
        let near = match &criterion.payoff {
            Payoff::Chance(goals) if criterion.is_negated => Some(graph.unavoidable(goals.clone())),
            _ => None,
        };
        let is_kept = |action: usize| {
            near.as_ref()
                .is_none_or(|near| near.states[graph.owner(action)] || !near.actions[action])
        };
        let collapsed = EndComponents::new(&graph, is_kept, budget)?;
        let (policy, risk) = finishing(&graph, is_kept, &collapsed);
        let verdicts = vec![Verdict::Open; graph.states()];
        let allowed = vec![true; graph.rows.len()];
        let mut own = Self {
            whole,
            graph,
            criterion,
            verdicts,
            policy,
            allowed,
            collapsed,
            has_loops: false,
        };
        match (&criterion.payoff, near) {
            (_, Some(near)) => own.settle_least_chance(&near.states),
            (Payoff::Chance(goals), _) => own.settle_most_chance(goals),
            (Payoff::Total(_), _) => own.settle_total(&risk, budget)?,
        }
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

    /// The `states` and all that can get to them by allowed actions.
    fn ancestors(&self, mut states: Vec<bool>) -> Vec<bool> {
        let mut unused = vec![NONE; self.graph.states()];
        self.graph.attract(&mut states, |action| self.allowed[action], &mut unused);
        states
    }

    fn settle_least_chance(&mut self, is_near: &[bool]) {
        self.rule(is_near, false, Verdict::Zero);
        let may_escape = self.ancestors(is_near.iter().map(|is_near| !is_near).collect());
        self.rule(&may_escape, false, Verdict::One);
    }

    fn settle_most_chance(&mut self, goals: &[bool]) {
        let risk = self.collapsed.risk(&self.graph, |_| true, goals);
        let mut is_certain = goals.to_vec();
        self.graph.attract(&mut is_certain, |action| !risk.actions[action], &mut self.policy);
        self.rule(&is_certain, true, Verdict::One);
        self.rule(&self.ancestors(is_certain), false, Verdict::Zero);
    }

    fn settle_total(&mut self, risk: &Unavoidable, budget: &Budget) -> Result<()> {
        self.rule(&self.graph.endings(), true, Verdict::Zero);
        if self.collapsed.is_empty() {
            return Ok(());
        }
        self.rule(&risk.states, true, Verdict::Endless);
        self.allowed = risk.actions.iter().map(|is_risky| !is_risky).collect();
        let criterion = self.criterion;
        let sign = |action: usize| criterion.signed(criterion.amount(action).to_f64());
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
            self.rule(&reached, true, Verdict::Unbounded);
            let mut is_mixed = vec![false; self.graph.states()];
            for action in gaining(&loops) {
                is_mixed[self.graph.owner(action)] = true;
            }
            self.rule(&self.ancestors(is_mixed), true, Verdict::Mixed);
        }
        self.collapsed =
            EndComponents::new(&self.graph, |action| loops[action] && sign(action) == 0.0, budget)?;
        self.has_loops = self.collapsed.stays != loops;
        Ok(())
    }

    /// What is left, with a policy for it that finishes.
    pub fn problem(&self) -> (Problem<'_>, Vec<u32>) {
        let Self { whole, criterion, verdicts, allowed, collapsed, .. } = self;
        let problem = Problem::new(whole, criterion, verdicts, |action| allowed[action], collapsed);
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
        let open = (0..chosen.len()).filter(|&state| self.verdicts[state] == Verdict::Open);
        let actions = open.map(|state| problem.origins[chosen[state] as usize]);
        for action in actions.filter(|&action| action != NONE) {
            let owner = self.graph.owner(action as usize);
            (policy[owner], is_set[owner]) = (action, true);
        }
        if !self.collapsed.is_empty() {
            self.graph.attract(&mut is_set, |action| self.collapsed.stays[action], &mut policy);
        }
        let index = |(&action, first)| if action == NONE { 0 } else { action - first };
        policy.iter().zip(&self.whole.firsts).map(index).collect()
    }
}
