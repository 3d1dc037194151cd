//! The whole distribution of a walk, turn after turn, in any arithmetic.
//!
//! Unlike the walk of `walk.rs`, which follows only what can still finish, this keeps every state's
//! mass in view.

use std::collections::BTreeMap;

use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::Result;
use crate::graph::Qualitative;
use crate::number::{Real, Scalar, Slack};
use crate::solver::direct::BlockSolver;
use crate::solver::equations::Goal;
use crate::solver::{Solver, direct};

pub(crate) struct Stepper<'a, S> {
    rows: Weighted<'a, S>,
    /// The solver over the states that take no time, unless there are none.
    passage: Option<BlockSolver<S>>,
    /// For each state that takes time: its turns, and the inverse of its row's sum.
    leaving: Vec<Option<(u64, S)>>,
    goal: Goal,
    pub turn: u64,
    /// Bounds the rounding in every mass so far.
    pub slack: Slack,
    slack_per_turn: Slack,
    /// The mass that entered each state as this turn ended, or before the first.
    pub entered: Vec<S>,
    /// Earlier masses that stay in their states, by the turn after which they leave.
    waiting: BTreeMap<u64, Vec<(usize, S)>>,
}

impl<'a, S: Scalar> Stepper<'a, S> {
    /// The walk before its first turn.
    pub fn new(rows: Weighted<'a, S>, budget: &Budget) -> Result<Self> {
        let (chain, states) = (rows.chain, rows.graph.len());
        let instant = Qualitative::among(rows.graph, |state| chain.duration(state).is_zero()).live;
        let passage =
            (instant.len() > 0).then(|| direct::factor(&rows, &instant, budget)).transpose()?;
        let leaving = |state| {
            let turns = if rows.graph.is_ending(state) { 0 } else { chain.whole_turns(state)? };
            Ok((turns > 0).then(|| (turns, rows.total(state).inverse())))
        };
        let (leaving, goal) =
            ((0..states).map(leaving).collect::<Result<_>>()?, Goal::new(0.0, *budget));
        let mut arrivals = vec![0; states];
        rows.graph.targets.iter().for_each(|&target| arrivals[target as usize] += 1);
        let slack_per_turn = Slack::roundings::<S>(
            rows.graph.longest_row() + arrivals.into_iter().max().unwrap_or(0) + 6,
        );
        let mut own = Self {
            rows,
            slack: Slack::NONE,
            slack_per_turn,
            passage,
            leaving,
            goal,
            turn: 0,
            entered: rows.zeros(),
            waiting: BTreeMap::new(),
        };
        own.entered[chain.start()] = S::one();
        own.pass_instant_states().map(|()| own)
    }

    fn pass_instant_states(&mut self) -> Result<()> {
        if let Some(passage) = &self.passage {
            self.slack += passage.visits(&self.rows, &mut self.entered, &self.goal)?;
        }
        Ok(())
    }

    /// The masses in states that take time.
    pub fn in_play(&self) -> impl Iterator<Item = (usize, S)> {
        let entered = self
            .entered
            .iter()
            .cloned()
            .enumerate()
            .filter(|(state, _)| self.leaving[*state].is_some());
        entered.chain(
            self.waiting
                .values()
                .flatten()
                .map(|(state, flow)| (*state, flow.times(&self.rows.total(*state)))),
        )
    }

    /// At least what a unit of mass earns in one turn, if each state earns these `costs` on being entered.
    pub fn most_per_turn(&self, costs: &[S]) -> Result<S>
    where
        S: Real,
    {
        let mut totals = costs.to_vec();
        self.passage.iter().try_for_each(|passage| {
            passage.totals(&self.rows, &mut totals, &self.goal).map(drop)
        })?;
        Ok(S::largest(&totals))
    }

    pub fn advance(&mut self) -> Result<()> {
        let mut next = vec![S::zero(); self.entered.len()];
        let mut send = |state: usize, flow: S| {
            self.rows
                .row(state)
                .for_each(|(target, weight)| next[target].add_product(&flow, weight))
        };
        for (state, (mass, leaving)) in self.entered.iter().zip(&self.leaving).enumerate() {
            match leaving {
                Some((1, share)) => send(state, mass.times(share)),
                Some((turns, share)) => self
                    .waiting
                    .entry(self.turn.saturating_add(*turns))
                    .or_default()
                    .push((state, mass.times(share))),
                None => {}
            }
        }
        (self.turn, self.slack) = (self.turn + 1, self.slack + self.slack_per_turn);
        self.waiting
            .remove(&self.turn)
            .into_iter()
            .flatten()
            .for_each(|(state, flow)| send(state, flow));
        self.entered = next;
        self.pass_instant_states()
    }
}
