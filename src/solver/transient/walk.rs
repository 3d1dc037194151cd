//! Advancing a turn: substitution through the (turn, state) matrix, without writing it out.
//!
//! That matrix is block triangular, and every turn repeats one block: the chain itself. So the walk
//! keeps only the mass in play, and touches only the states that hold some. In floating point, two
//! kernels take over where they are quicker: [`Tiles`] and [`Product`].

use std::collections::{BTreeMap, BinaryHeap};

use super::product::Product;
use super::tiles::Tiles;
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::{Absorbing, Weighted};
use crate::error::Result;
use crate::graph::{Block, Components, Qualitative, SparseRows};
use crate::number::{Precise, Real, Scalar, Slack};
use crate::solver::direct::{self, BlockSolver, sweep_slack};
use crate::solver::{Direction, Goal, Solver, System, Task};

/// The work that is counted for each turn, and for each mass that waits.
const OVERHEAD: u64 = 16;
/// A product is considered once so many states hold mass, and at least one in the second number; and
/// taken if that is one in the third of the range that they span.
const LEAST_MASSES: usize = 64;
const RAREST_IN_CHAIN: usize = 4096;
const RAREST_IN_RANGE: usize = 8;

/// What happens to mass that enters a state.
#[derive(Clone, Copy, PartialEq)]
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
    rows: Weighted<'a, S>,
    /// The states that take no time, and the solver over them.
    instant: Components,
    passage: BlockSolver<S>,
    goal: Goal,
    /// The states on no cycle. A walk passes each at most once, so its rounding is counted at the start.
    is_passed_once: Vec<bool>,
    roles: Vec<Role>,
    /// The sum of each row's weights; in an exact arithmetic, where division is slow, its inverse.
    totals: Vec<S>,
    turn: u64,
    /// The mass that has entered each state in this turn, and the states where that is not zero.
    entered: Vec<S>,
    touched: Touched,
    /// If it is wanted, what has entered in this turn and does not leave in the next.
    arrivals: Option<Vec<(u32, S)>>,
    /// The mass that leaves its state in the next turn, and in later ones.
    rolling: Vec<(u32, S)>,
    waiting: BTreeMap<u128, Vec<(u32, S)>>,
    tiles: Tiles<S>,
    /// Takes the place of `rolling` once that is long.
    product: Option<Product<S>>,
    /// The number of masses in `waiting`.
    waits: usize,
    ended: S,
    /// All that has ended so far, for each ending, if there are several.
    pub by_ending: Vec<S>,
    stuck: S,
    escaped: S,
    dropped: S,
    slack: Slack,
    slack_per_turn: Slack,
    work: u64,
}

/// A set of states, in the order in which they were added.
struct Touched {
    states: Vec<u32>,
    marks: Vec<bool>,
}

impl Touched {
    #[inline(always)]
    fn add(&mut self, state: usize) {
        if !std::mem::replace(&mut self.marks[state], true) {
            self.states.push(state as u32);
        }
    }
}

/// Those of the `live` states that take no time.
pub(super) fn instant_states(chain: Absorbing<'_>, live: &Components) -> Components {
    if chain.has_unit_durations() {
        return Components::default();
    }
    let is_live = live.marks(chain.states());
    Components::of(chain.graph(), |state| is_live[state] && !chain.takes_time(state))
}

impl<'a, S: Scalar> TurnWalk<'a, S> {
    /// The walk from the chain's start, at the end of turn 0.
    /// The states of `frontier` have no row, but do not end the game.
    pub fn new(
        rows: &Weighted<'a, S>,
        qualitative: &Qualitative,
        frontier: &[u32],
        budget: &Budget,
    ) -> Result<Self> {
        Self::through(*rows, &qualitative.live, [&qualitative.doomed, frontier], None, budget)
    }

    /// The walk that follows the mass on the `live` states.
    pub(super) fn through(
        rows: Weighted<'a, S>,
        live: &Components,
        [doomed, frontier]: [&[u32]; 2],
        arrivals: Option<Vec<(u32, S)>>,
        budget: &Budget,
    ) -> Result<Self> {
        let Weighted { chain, graph, .. } = rows;
        let states = graph.len();
        let bytes = states as f64 * (4 * size_of::<S>() + 24) as f64;
        budget.require(bytes, "following the game turn by turn", &[Advice::MORE_MEMORY])?;
        let instant = instant_states(chain, live);
        let mut roles = vec![Role::Ending; states];
        let mut in_degrees = vec![0_u32; states];
        let mut totals = rows.zeros();
        let mut widest = 0;
        live.for_each_state(|state| {
            let is_roll = chain.duration(state).to_count() == Some(1);
            roles[state] = if is_roll { Role::Roll } else { Role::Wait };
            totals[state] =
                if S::UNIT > 0.0 { rows.total(state) } else { rows.total(state).inverse() };
            for &target in graph.successors(state) {
                in_degrees[target as usize] += 1;
            }
            widest = widest.max(graph.span(state).len());
        });
        for (states, role) in [(doomed, Role::Doomed), (frontier, Role::Frontier)] {
            for &state in states {
                roles[state as usize] = role;
            }
        }
        for (index, block) in (0..).zip(instant.blocks()) {
            for state in block.states() {
                roles[state] = Role::Instant(index);
            }
        }
        let mut is_passed_once = vec![false; if instant.len() > 0 { states } else { 0 }];
        let mut slack = Slack::NONE;
        for block in live.blocks().filter(|block| matches!(block, Block::Run(_))) {
            for state in block.states().filter(|&state| matches!(roles[state], Role::Instant(_))) {
                is_passed_once[state] = true;
                slack += sweep_slack::<S>(1, graph.span(state).len() + in_degrees[state] as usize);
            }
        }
        // Each state sends at most once a turn, so mass meets one row's sum and one column's.
        let busiest = in_degrees.into_iter().max().unwrap_or(0) as usize;
        let endings = chain.endings().names.len();
        let mut walk = Self {
            rows,
            passage: direct::factor(&rows, &instant, budget)?,
            instant,
            goal: Goal::new(0.0, *budget),
            tiles: Tiles::new(&rows, &|state| roles[state] == Role::Roll),
            roles,
            totals,
            turn: 0,
            entered: rows.zeros(),
            touched: Touched { states: Vec::new(), marks: vec![false; states] },
            arrivals,
            rolling: Vec::new(),
            product: None,
            waiting: BTreeMap::new(),
            waits: 0,
            ended: S::zero(),
            by_ending: vec![S::zero(); if endings > 1 { endings } else { 0 }],
            stuck: S::zero(),
            escaped: S::zero(),
            dropped: S::zero(),
            is_passed_once,
            slack,
            slack_per_turn: Slack::roundings::<S>(widest + busiest + 4),
            work: 0,
        };
        walk.entered[chain.start()] = S::one();
        walk.touched.add(chain.start());
        walk.settle().map(|()| walk)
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
        let holds = |(_, masses): (usize, &[S])| masses.iter().any(|mass| !mass.is_zero());
        if !self.rolling.is_empty() || !self.tiles.is_empty() || self.stretches().any(holds) {
            return self.turn.checked_add(1);
        }
        self.waiting.keys().next().and_then(|&turn| turn.try_into().ok())
    }

    /// The masses that the kernels hold: each stretch of them, with its first state.
    fn stretches(&self) -> impl Iterator<Item = (usize, &[S])> {
        self.tiles.stretches().chain(self.product.iter().flat_map(Product::stretches))
    }

    /// Calls `visit` with each mass in play and its state.
    pub(super) fn for_each_mass(&self, mut visit: impl FnMut(usize, &S)) {
        for masses in [&self.rolling].into_iter().chain(self.waiting.values()) {
            for (state, mass) in masses {
                visit(*state as usize, mass);
            }
        }
        for (first, masses) in self.stretches() {
            for (state, mass) in (first..).zip(masses) {
                visit(state, mass);
            }
        }
    }

    /// The mass that can still reach an ending. It is zero only if none can, or all was dropped.
    pub fn in_play(&self) -> S {
        let mut sum = S::zero();
        self.for_each_mass(|_, mass| sum.add(mass));
        sum
    }

    /// The number of masses that [`Self::in_play`] adds up.
    pub fn masses(&self) -> usize {
        self.rolling.len() + self.waits + self.stretches().map(|held| held.1.len()).sum::<usize>()
    }

    /// Adds to `entered` the mass that has entered each state since the last call, if that is noted.
    /// What leaves in the next turn is added at every call.
    pub(super) fn drain_arrivals(&mut self, entered: &mut [S]) {
        for (state, mass) in self.arrivals.iter().flatten().chain(&self.rolling) {
            entered[*state as usize].add(mass);
        }
        for (first, masses) in self.stretches() {
            for (sum, mass) in entered[first..].iter_mut().zip(masses) {
                sum.add(mass);
            }
        }
        self.arrivals.as_mut().map(Vec::clear);
    }

    /// Replaces the cost of each state that takes no time by its total until time passes.
    pub(super) fn total_within_turn(&self, costs: &mut [S]) -> Result<Slack> {
        self.passage.totals(&self.rows, costs, &self.goal)
    }

    /// The mass that has entered states from which no ending can be reached.
    pub fn stuck(&self) -> &S {
        &self.stuck
    }

    pub(super) fn has_dropped(&self) -> bool {
        !self.dropped.is_zero()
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

    /// Counts the `transitions` that a kernel has followed in so many `nanoseconds` each.
    fn count_work(&mut self, transitions: usize, nanoseconds: f64) {
        self.work += (transitions as f64 * nanoseconds / (2.0 + S::NANOSECONDS)) as u64;
    }

    /// Plays on to [`Self::next_turn`].
    pub fn advance(&mut self) -> Result<()> {
        let Some(turn) = self.next_turn() else { return Ok(()) };
        self.turn = turn;
        if const { S::UNIT > 0.0 } {
            self.multiply();
        }
        let due = self.waiting.remove(&turn.into()).unwrap_or_default();
        self.waits -= due.len();
        self.rolling.extend(due);
        let Self { rows, rolling, totals, entered, touched, work, .. } = self;
        for (state, mass) in rolling.drain(..) {
            let total = &totals[state as usize];
            let flow = if S::UNIT > 0.0 { mass.over(total) } else { mass.times(total) };
            let row = rows.row(state as usize);
            *work += row.len() as u64;
            for (target, weight) in row {
                entered[target].add_product(&flow, weight);
                touched.add(target);
            }
        }
        if const { S::UNIT > 0.0 } {
            let transitions = self.tiles.send(entered, |state| touched.add(state));
            self.count_work(transitions, 0.15 + S::NANOSECONDS);
        }
        self.work += OVERHEAD;
        self.slack += self.slack_per_turn;
        self.settle()
    }

    /// Advances the mass that the product holds. It takes over once the walk has cost as much as the
    /// transposition does, if the mass is on a good share of the states that it spans.
    fn multiply(&mut self) {
        let states = self.roles.len();
        let transitions = self.rows.chain.transitions();
        let spanned = || {
            let held = || self.rolling.iter().map(|mass| mass.0 as usize);
            held().max().unwrap_or(0) - held().min().unwrap_or(0)
        };
        if self.rolling.len() >= LEAST_MASSES.max(states / RAREST_IN_CHAIN)
            && self.work >= 3 * transitions as u64
            && self.rolling.len() > spanned() / RAREST_IN_RANGE
            && self.goal.budget.affords(3.5 * System::<S>::bytes(states, transitions))
        {
            let keeps =
                |state: usize| self.roles[state] == Role::Roll && !self.tiles.contains(state);
            let mut chances = SparseRows::with_capacity(states, transitions);
            for (state, total) in self.totals.iter().enumerate() {
                for (target, weight) in self.rows.row(state).take_while(|_| keeps(state)) {
                    chances.push(target as u32, weight.over(total));
                }
                chances.end_row();
            }
            let product = self.product.insert(Product::new(&chances.transposed(), &[], &keeps));
            for (state, mass) in self.rolling.drain(..) {
                product.add(state as usize, &mass);
            }
        }
        let Some(product) = &mut self.product else { return };
        let transitions = product.apply(&mut self.dropped, &mut |state, mass| {
            self.entered[state] = mass;
            self.touched.add(state);
        });
        self.count_work(transitions, 0.2 + 3.0 * S::NANOSECONDS);
    }

    /// Takes the mass that entered `state`, unless it is too small to go on with. A residue of zero
    /// may stand for any mass, so an exact arithmetic takes all.
    #[inline(always)]
    fn take(&mut self, state: usize) -> Option<S> {
        let mass = self.entered[state].take();
        if !mass.in_range() {
            self.dropped.add(&mass);
            return None;
        }
        (S::UNIT == 0.0 || !mass.is_zero()).then_some(mass)
    }

    /// Files the mass that entered in this turn under the turn when it leaves.
    fn settle(&mut self) -> Result<()> {
        let chain = self.rows.chain;
        if !chain.has_unit_durations() {
            self.pass_instant_states()?;
        }
        self.ended = S::zero();
        let mut sums = 0;
        let mut touched = std::mem::take(&mut self.touched.states);
        for state in touched.drain(..) {
            self.touched.marks[state as usize] = false;
            if const { S::UNIT > 0.0 } && self.tiles.contains(state as usize) {
                self.tiles.take(state as usize, &mut self.entered, &mut self.dropped);
                continue;
            }
            let Some(mass) = self.take(state as usize) else { continue };
            let role = self.roles[state as usize];
            if role != Role::Roll
                && let Some(arrivals) = &mut self.arrivals
            {
                arrivals.push((state, mass.clone()));
            }
            match role {
                Role::Roll => match &mut self.product {
                    Some(product) => product.add(state as usize, &mass),
                    None => self.rolling.push((state, mass)),
                },
                Role::Wait => {
                    let due =
                        u128::from(self.turn) + u128::from(chain.whole_turns(state as usize)?);
                    self.waits += 1;
                    self.work += OVERHEAD;
                    self.waiting.entry(due).or_default().push((state, mass));
                }
                Role::Ending => {
                    self.ended.add(&mass);
                    if !self.by_ending.is_empty()
                        && let Some(ending) = chain.endings().of(state as usize)
                    {
                        self.by_ending[ending].add(&mass);
                    }
                    sums += 1;
                }
                Role::Doomed => {
                    self.stuck.add(&mass);
                    sums += 1;
                }
                Role::Frontier => self.escaped.add(&mass),
                Role::Instant(_) => {}
            }
        }
        self.touched.states = touched;
        self.slack += Slack::roundings::<S>(sums);
        Ok(())
    }

    /// Moves mass on through the states that take no time, component by component from upstream.
    fn pass_instant_states(&mut self) -> Result<()> {
        let mut queue = BinaryHeap::new();
        let mut queued = 0;
        let mut passed_cycle = None;
        loop {
            for &state in &self.touched.states[queued..] {
                if let Role::Instant(block) = self.roles[state as usize] {
                    queue.push((block, self.instant.rank(block as usize, state), state as usize));
                }
            }
            queued = self.touched.states.len();
            let Some((block, _, state)) = queue.pop() else { return Ok(()) };
            if passed_cycle == Some(block) {
                continue;
            }
            let Some(mass) = self.take(state) else { continue };
            self.entered[state] = mass;
            let Self { rows, instant, passage, goal, entered, touched, .. } = self;
            let task = Task { direction: Direction::Visits, rows, goal };
            let slack = passage.pass_component(&task, block as usize, state, entered)?;
            self.slack += if self.is_passed_once[state] { Slack::NONE } else { slack };
            let component = instant.component(block as usize, state);
            passed_cycle = matches!(component, Block::Cycle(_)).then_some(block);
            for state in component.states() {
                let visits = entered[state].take();
                if let Some(arrivals) = &mut self.arrivals {
                    arrivals.push((state as u32, visits));
                }
                for &target in rows.graph.successors(state) {
                    touched.add(target as usize);
                }
                self.work += 4 * rows.graph.span(state).len() as u64;
            }
        }
    }
}

impl<S: Real> TurnWalk<'_, S> {
    /// The mass that has arrived at the frontier.
    pub fn escaped(&self) -> Precise {
        self.escaped.to_precise()
    }

    /// The total of the masses that were let go because they were about to underflow.
    pub fn dropped(&self) -> Precise {
        self.dropped.to_precise()
    }

    /// Lets go of tiles on which every mass is below `floor`, which narrows a long walk.
    pub fn drop_below(&mut self, floor: f64) {
        let floor = S::from_double(floor);
        self.tiles.is_negligible = Box::new(move |masses| S::largest(masses) <= floor);
    }
}
