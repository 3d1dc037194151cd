//! Substitution through the (turn, state) matrix, without writing it out.
//!
//! That matrix is block triangular, and every turn repeats one block: the chain itself. So the walk
//! keeps only the mass in play, and touches only the states that hold some.

use std::collections::{BTreeMap, BinaryHeap};

use super::gather::Gather;
use super::tiles::Tiles;
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::Result;
use crate::graph::{Block, Components, Qualitative};
use crate::number::{Precise, Real, Slack};
use crate::solver::direct;
use crate::solver::direct::{BlockSolver, sweep_slack};
use crate::solver::equations::Goal;
use crate::solver::system::System;

/// What happens to mass that enters a state.
#[derive(Clone, Copy)]
enum Role {
    /// It leaves in the next turn.
    Roll,
    /// It leaves after several turns.
    Wait,
    /// It leaves within this turn. The state lies in the block with this index.
    Instant(u32),
    Ending,
    Doomed,
    /// The chain is part of a larger one, and does not say what happens from here.
    Frontier,
}

/// The distribution of a walk, turn after turn.
pub(crate) struct TurnWalk<'a, S> {
    rows: &'a Weighted<'a, S>,
    /// The states that take no time, and the solver over them.
    instant: Components,
    passage: BlockSolver<S>,
    goal: Goal,
    /// The states on no cycle. A walk passes each at most once, so its rounding is counted at the start.
    is_passed_once: Vec<bool>,
    roles: Vec<Role>,
    /// The sum of each live row's weights.
    totals: Vec<S>,
    turn: u64,
    /// The mass that has entered each state in this turn, and the states where that is not zero.
    entered: Vec<S>,
    touched: Vec<u32>,
    is_touched: Vec<bool>,
    /// The mass that leaves its state in the next turn, and in later ones.
    rolling: Vec<(u32, S)>,
    waiting: BTreeMap<u128, Vec<(u32, S)>>,
    tiles: Tiles<S>,
    /// Takes the place of `rolling` once that is long.
    gather: Option<Gather<S>>,
    /// The number of masses in `waiting`.
    waits: usize,
    ended: S,
    /// All that has ended so far, for each ending, if there are several.
    pub by_ending: Vec<S>,
    stuck: S,
    escaped: Precise,
    dropped: Precise,
    slack: Slack,
    slack_per_turn: Slack,
    work: u64,
}

impl<'a, S: Real> TurnWalk<'a, S> {
    /// The live states that take no time.
    pub fn instant_states(rows: &Weighted<'_, S>, qualitative: &Qualitative) -> Components {
        if rows.chain.has_unit_durations() {
            return Components::default();
        }
        let mut instant = vec![false; rows.graph.len()];
        qualitative.live.for_each_state(|state| instant[state] = rows.duration(state).is_zero());
        Components::of(rows.graph, |state| instant[state])
    }

    /// The walk from the chain's start, at the end of turn 0.
    /// The states of `frontier` have no row, but do not end the game.
    pub fn new(
        rows: &'a Weighted<'a, S>,
        qualitative: &Qualitative,

        frontier: &[u32],
        budget: &Budget,
    ) -> Result<Self> {
        let states = rows.graph.len();
        budget.require(
            (states * (4 * size_of::<S>() + 24)) as f64,
            "following the game turn by turn",
            &[Advice::MORE_MEMORY],
        )?;
        let instant = Self::instant_states(rows, qualitative);
        let mut roles = vec![Role::Ending; states];
        let mut in_degrees = vec![0_u32; states];
        let (mut totals, mut widest) = (rows.zeros(), 0);
        qualitative.live.for_each_state(|state| {
            roles[state] = if rows.chain.duration(state).to_count() == Some(1) {
                Role::Roll
            } else {
                Role::Wait
            };
            totals[state] = rows.total(state);
            let successors = rows.graph.successors(state);
            successors.iter().for_each(|&target| in_degrees[target as usize] += 1);
            widest = widest.max(successors.len());
        });
        qualitative.doomed.iter().for_each(|&state| roles[state as usize] = Role::Doomed);
        frontier.iter().for_each(|&state| roles[state as usize] = Role::Frontier);
        for (index, block) in (0..).zip(instant.blocks()) {
            block.states().for_each(|state| roles[state] = Role::Instant(index));
        }
        let (mut is_passed_once, mut slack) =
            (vec![false; if instant.len() > 0 { states } else { 0 }], Slack::NONE);
        for block in qualitative.live.blocks().filter(|block| matches!(block, Block::Run(_))) {
            for state in block.states().filter(|&state| matches!(roles[state], Role::Instant(_))) {
                is_passed_once[state] = true;
                slack += sweep_slack::<S>(1, rows.row(state).len() + in_degrees[state] as usize);
            }
        }
        // Each state sends at most once a turn, so mass meets one row's sum and one column's.
        let busiest = in_degrees.into_iter().max().unwrap_or(0) as usize;
        let mut walk = Self {
            rows,
            passage: direct::factor(rows, &instant, budget)?,
            instant,
            goal: Goal::new(0.0, *budget),
            tiles: Tiles::new(rows, |state| matches!(roles[state], Role::Roll)),
            roles,
            totals,
            turn: 0,
            entered: rows.zeros(),
            touched: Vec::new(),
            is_touched: vec![false; states],
            rolling: Vec::new(),
            gather: None,
            waiting: BTreeMap::new(),
            waits: 0,
            ended: S::zero(),
            by_ending: vec![
                S::zero();
                Some(rows.chain.endings().names.len())
                    .filter(|&count| count > 1)
                    .unwrap_or(0)
            ],
            stuck: S::zero(),
            escaped: Precise::from_f64(0.0),
            dropped: Precise::from_f64(0.0),
            is_passed_once,
            slack,
            slack_per_turn: Slack::roundings::<S>(widest + busiest + 4),
            work: 0,
        };
        walk.entered[rows.chain.start()] = S::one();
        walk.touch(rows.chain.start());
        walk.settle()?;
        Ok(walk)
    }

    /// The turn that was played last.
    pub fn turn(&self) -> u64 {
        self.turn
    }

    /// The chance that the game ended in [`Self::turn`].
    pub fn ended(&self) -> &S {
        &self.ended
    }

    /// The next turn in which anything happens, if any does.
    pub fn next_turn(&self) -> Option<u64> {
        let is_gathering = self.gathered().flatten().any(|mass| !mass.is_zero());
        if self.rolling.is_empty() && self.tiles.masses().is_empty() && !is_gathering {
            self.waiting.keys().next().and_then(|&turn| turn.try_into().ok())
        } else {
            self.turn.checked_add(1)
        }
    }

    /// The mass that can still reach an ending. It is zero only if none can, or all was dropped.
    pub fn in_play(&self) -> S {
        let pending = self.rolling.iter().chain(self.waiting.values().flatten());
        let masses = pending
            .map(|(_, mass)| mass)
            .chain(self.tiles.masses())
            .chain(self.gathered().flatten());
        masses.fold(S::zero(), |sum, mass| sum.plus(mass))
    }

    /// The number of masses that [`Self::in_play`] adds up.
    pub fn masses(&self) -> usize {
        self.rolling.len()
            + self.tiles.masses().len()
            + self.waits
            + self.gathered().map(<[S]>::len).sum::<usize>()
    }

    fn gathered(&self) -> impl Iterator<Item = &[S]> {
        self.gather.iter().flat_map(Gather::masses)
    }

    /// Turns to gathering once the walk has cost as much as the transposition does, if the mass is on a
    /// good share of the states that it spans.
    fn consider_gathering(&mut self) {
        let (states, transitions) = (self.roles.len(), self.rows.chain.transitions());
        if S::UNIT == 0.0
            || self.rolling.len() < 64.max(states / 4096)
            || self.work < 3 * transitions as u64
        {
            return;
        }
        let (least, most) = self
            .rolling
            .iter()
            .fold((u32::MAX, 0), |(least, most), mass| (least.min(mass.0), most.max(mass.0)));
        if 8 * self.rolling.len() > (most - least) as usize
            && self.goal.budget.affords(3.5 * System::<S>::bytes(states, transitions))
        {
            let keeps = |state: usize| {
                matches!(self.roles[state], Role::Roll) && !self.tiles.contains(state)
            };
            let gather = self.gather.insert(Gather::new(self.rows, &self.totals, keeps));
            self.rolling.drain(..).for_each(|(state, mass)| gather.add(state as usize, &mass));
        }
    }

    /// The mass that has entered states from which no ending can be reached.
    pub fn stuck(&self) -> &S {
        &self.stuck
    }

    /// The mass that has arrived at the frontier.
    pub fn escaped(&self) -> Precise {
        self.escaped
    }

    /// The total of the masses that were let go because they were about to underflow.
    pub fn dropped(&self) -> Precise {
        self.dropped
    }

    /// Bounds the rounding in every mass so far, and in a running sum of [`Self::ended`].
    pub fn slack(&self) -> Slack {
        self.slack
    }

    /// The number of transitions followed so far, with an allowance for each turn.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// The rough time that [`Self::work`] took, which unlike a clock is the same on every run.
    pub fn nanoseconds(&self) -> f64 {
        self.work as f64 * (2.0 + S::NANOSECONDS)
    }

    /// Lets go of tiles on which every mass is below `floor`, which narrows a long walk.
    pub fn drop_below(&mut self, floor: f64) {
        self.tiles.floor = floor;
    }

    /// Plays on to [`Self::next_turn`].
    pub fn advance(&mut self) -> Result<()> {
        let Some(turn) = self.next_turn() else { return Ok(()) };
        self.turn = turn;
        self.consider_gathering();
        if let Self { gather: Some(gather), entered, touched, is_touched, .. } = self {
            let (transitions, dropped) = gather.send(|state, mass| {
                entered[state] = mass;
                touch(touched, is_touched, state);
            });
            self.dropped = self.dropped + dropped;
            self.work +=
                (transitions as f64 * (0.2 + 3.0 * S::NANOSECONDS) / (2.0 + S::NANOSECONDS)) as u64;
        }
        let mut leaving = std::mem::take(&mut self.rolling);
        let due = self.waiting.remove(&turn.into()).unwrap_or_default();
        self.waits -= due.len();
        leaving.extend(due);
        let rows = self.rows;
        for (state, mass) in leaving.drain(..) {
            let flow = mass.over(&self.totals[state as usize]);
            let row = rows.row(state as usize);
            self.work += row.len() as u64;
            for (target, weight) in row {
                self.entered[target].add_product(&flow, weight);
                self.touch(target);
            }
        }
        self.rolling = leaving;
        let Self { tiles, entered, touched, is_touched, .. } = self;
        let tiled = tiles.send(entered, |state| touch(touched, is_touched, state));
        self.work += 16 + (tiled as f64 * (0.15 + S::NANOSECONDS) / (2.0 + S::NANOSECONDS)) as u64;
        self.slack += self.slack_per_turn;
        self.settle()
    }

    #[inline(always)]
    fn touch(&mut self, state: usize) {
        touch(&mut self.touched, &mut self.is_touched, state);
    }

    /// Takes the mass that entered `state`, unless it is too small to go on with.
    #[inline(always)]
    fn take(&mut self, state: usize) -> Option<S> {
        let mass = self.entered[state].take();
        if !mass.in_range() {
            self.dropped = self.dropped + mass.to_precise();
            return None;
        }
        (!mass.is_zero()).then_some(mass)
    }

    /// Files the mass that entered in this turn under the turn when it leaves.
    fn settle(&mut self) -> Result<()> {
        if !self.rows.chain.has_unit_durations() {
            self.pass_instant_states()?;
        }
        self.ended = S::zero();
        let mut sums = 0;
        let mut touched = std::mem::take(&mut self.touched);
        for state in touched.drain(..) {
            self.is_touched[state as usize] = false;
            if self.tiles.contains(state as usize) {
                self.dropped = self.dropped + self.tiles.take(state as usize, &mut self.entered);
                continue;
            }

            let Some(mass) = self.take(state as usize) else { continue };
            match self.roles[state as usize] {
                Role::Roll => match &mut self.gather {
                    Some(gather) => gather.add(state as usize, &mass),
                    None => self.rolling.push((state, mass)),
                },
                Role::Wait => {
                    let duration = self.rows.chain.whole_turns(state as usize)?;
                    let due = u128::from(self.turn) + u128::from(duration);
                    self.waits += 1;
                    self.work += 16;
                    self.waiting.entry(due).or_default().push((state, mass));
                }
                Role::Ending => {
                    self.ended.add(&mass);
                    if !self.by_ending.is_empty()
                        && let Some(ending) = self.rows.chain.endings().of(state as usize)
                    {
                        self.by_ending[ending].add(&mass);
                    }
                    sums += 1;
                }
                Role::Doomed => {
                    self.stuck.add(&mass);
                    sums += 1;
                }
                Role::Frontier => self.escaped = self.escaped + mass.to_precise(),
                Role::Instant(_) => {}
            }
        }
        self.touched = touched;

        self.slack += Slack::roundings::<S>(sums);
        Ok(())
    }

    /// Moves mass on through the states that take no time, component by component from upstream.
    fn pass_instant_states(&mut self) -> Result<()> {
        let mut queue = BinaryHeap::new();
        let mut queued = 0;
        loop {
            for &state in &self.touched[queued..] {
                if let Role::Instant(block) = self.roles[state as usize] {
                    queue.push((block, std::cmp::Reverse(state as usize)));
                }
            }
            queued = self.touched.len();
            let Some((block, std::cmp::Reverse(state))) = queue.pop() else { return Ok(()) };
            let Some(mass) = self.take(state) else { continue };
            self.entered[state] = mass;
            let Self { rows, instant, passage, goal, entered, touched, is_touched, .. } = self;
            let slack = passage.pass_component(rows, block as usize, state, entered, goal)?;
            self.slack += if self.is_passed_once[state] { Slack::NONE } else { slack };
            for state in instant.component(block as usize, state).states() {
                entered[state] = S::zero();
                let successors = rows.graph.successors(state);
                successors.iter().for_each(|&target| touch(touched, is_touched, target as usize));
                self.work += 4 * successors.len() as u64;
            }
        }
    }
}

#[inline(always)]
fn touch(touched: &mut Vec<u32>, is_touched: &mut [bool], state: usize) {
    if !std::mem::replace(&mut is_touched[state], true) {
        touched.push(state as u32);
    }
}
