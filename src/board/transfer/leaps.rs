//! Back-substitution through the contracted chain of a forward board, which is never written out.
//!
//! Where one die serves all cells, a stretch is crossed by a row of one table. Each special cell is an
//! *edge*. From the goal down, the turns after landing on or just past each edge follow from those of
//! the edge above. Many small boards can share the table.

use rustc_hash::FxHashMap;

use super::passage::Passage;
use super::renewal;
use super::rolls::Rolls;
use super::states::seek;
use crate::board::moves::{Node, Phase};
use crate::board::stretch::{Stretch, reach};
use crate::board::{Action, Board, Draw, Motion, Track};
use crate::budget::Budget;
use crate::error::Result;
use crate::number::{Ball, Scalar, Slack};

/// The farthest that the die may reach.
const WIDEST: u64 = 32;
/// The longest leap in the table; longer stretches take several.
const LONGEST: u64 = 256;
/// The most parts of turns that may wait for one another.
const DEEPEST: usize = 200;

/// A way on: its chance, and the mean and the variance of the turns by it.
#[derive(Clone, Copy, Default)]
struct Way {
    chance: f64,
    turns: Turns,
}

#[derive(Clone, Copy, Default)]
struct Turns {
    mean: f64,
    variance: f64,
}

/// The leaps of one die.
#[derive(Default)]
pub(crate) struct Leaps {
    die: Option<Draw>,
    /// For a token with 0, 1, ... cells between it and an edge, the way to its first landing on each of
    /// the cells from the edge on.
    ways: Vec<Way>,
}

/// The turns from the start, and the size of the chain that was passed through.
pub(crate) struct Length {
    pub mean: Ball,
    pub std_dev: Ball,
    pub states: usize,
    pub transitions: usize,
}

/// The size of the work on a board that suits leaps.
#[derive(Clone, Copy)]
pub(crate) struct Course {
    goal: u64,
    /// How far the die reaches.
    pub width: u64,
    /// The special cells, and the ends of leaps between them.
    pub edges: u64,
}

impl Course {
    /// `None` unless the board has one narrow plain die and one ending, and its token only moves forward.
    pub fn of(board: &Board) -> Option<Self> {
        let Track::Line { goal } = board.track else { return None };
        let (0, width @ 1..=WIDEST, true) = reach(&board.die) else { return None };
        let is_simple = board.dice.rules().is_empty()
            && matches!(board.endings.rules(), [only] if only.first == goal);
        let mut edges = goal / LONGEST + 2;
        for rule in board.effects.rules() {
            let goes_back = |action: Action| match action.motion {
                Motion::By(cells) => cells < 0,
                Motion::To(cell) => cell < rule.last,
            };
            if rule.value.faces().any(|(action, _)| goes_back(action)) {
                return None;
            }
            edges += rule.last - rule.first + 1;
        }
        is_simple.then_some(Self { goal, width, edges })
    }

    /// The memory of a pass.
    pub fn bytes(self) -> f64 {
        self.edges as f64 * (100.0 + 16.0 * self.width as f64)
    }
}

impl Leaps {
    /// `None` if the token turns out to move back after all, as by a bounce at the goal.
    pub fn solve(
        &mut self,
        board: &Board,
        Course { goal, width, edges }: Course,
        budget: &Budget,
    ) -> Result<Option<Length>> {
        if !self.tabulate(board, width, goal.min(LONGEST).next_power_of_two(), budget)? {
            return Ok(None);
        }
        let mut pass = Pass {
            board,
            table: &self.ways,
            width: width as usize,
            regular_end: (goal + 1).saturating_sub(width),
            edges: Vec::with_capacity(edges as usize),
            landings: Vec::with_capacity((edges * width) as usize),
            played: FxHashMap::default(),
            tally: Tally::default(),
            base: 0.0,
            hint: 0,
        };
        let mut cells = board
            .effects
            .rules()
            .iter()
            .rev()
            .flat_map(|rule| (rule.first..=rule.last).rev())
            .peekable();
        let mut edge = pass.regular_end;
        while edge > board.start {
            if pass.add_edge(edge).is_none() {
                return Ok(None);
            }
            while cells.next_if(|&cell| cell >= edge).is_some() {}
            edge = edge.saturating_sub(LONGEST).max(cells.peek().copied().unwrap_or(0));
            if pass.edges.len().is_multiple_of(1 << 12) {
                budget.check_time()?;
            }
        }
        Ok(pass.turns(Node::rest(board.start), 0).map(|turns| pass.tally.bounded(pass.base, turns)))
    }

    /// Makes the table that of the board's die, for leaps up to the `longest`. Fails for a die with a `goto`.
    fn tabulate(
        &mut self,
        board: &Board,
        width: u64,
        longest: u64,
        budget: &Budget,
    ) -> Result<bool> {
        if self.die.as_ref() == Some(&board.die) && self.ways.len() as u64 >= longest * width {
            return Ok(true);
        }
        let stretch = Stretch {
            cells: 0..1,
            die: &board.die,
            effect: None,
            back: 0,
            forward: width,
            is_plain: true,
        };
        let Some(rolls) = Rolls::new(board, &stretch).filter(|rolls| rolls.gotos.is_empty()) else {
            return Ok(false);
        };
        let way = |way: &Passage| match way.is_possible().then(|| way.delay()) {
            Some(delay) => Way {
                chance: way.chance.to_precise().to_f64(),
                turns: Turns { mean: delay.mean.to_f64(), variance: delay.variance.to_f64() },
            },
            None => Way::default(),
        };
        let row = |ways: &[Passage]| Vec::from_iter(ways.iter().map(way));
        self.ways = renewal::cross(&rolls, &Vec::from_iter(0..longest), budget, row)?.concat();
        self.die = Some(board.die.clone());
        Ok(true)
    }
}

/// Means are kept less a whole number, the *base*, so that they are small and so is their rounding.
struct Pass<'a> {
    board: &'a Board,
    table: &'a [Way],
    width: usize,
    /// No roll from below this cell passes the goal.
    regular_end: u64,
    /// From the goal down, each with its base and with the turns after landing on its `width` cells.
    edges: Vec<(u64, f64)>,
    landings: Vec<Turns>,
    /// The states that play by the rules, each with its base.
    played: FxHashMap<Node, (f64, Turns)>,
    tally: Tally,
    /// That of the lowest edge.
    base: f64,
    hint: usize,
}

impl Pass<'_> {
    /// All cells between `cell` and the lowest edge are plain.
    fn add_edge(&mut self, cell: u64) -> Option<()> {
        let first = self.landings.len();
        let above = self.edges.last().map(|edge| edge.0);
        for landed in cell..cell + self.width as u64 {
            let turns = match above {
                Some(above) if landed >= above => {
                    self.landings[first - self.width + (landed - above) as usize]
                }
                Some(_) if landed > cell => self.leap(self.edges.len() - 1, landed),
                _ => self.turns(
                    Some(self.board.landing_on(landed)).filter(|node| node.cell >= landed)?,
                    0,
                )?,
            };
            self.landings.push(turns);
        }
        let shift = self.landings[first].mean.floor();
        for turns in self.landings[first..].iter_mut() {
            *turns = self.tally.moved(*turns, -shift);
        }
        self.base += shift;
        self.edges.push((cell, self.base));
        (self.base < 1e15).then_some(())
    }

    /// The turns from rest on `cell`, for which the edge with this `index` is the next.
    #[inline(always)]
    fn leap(&mut self, index: usize, cell: u64) -> Turns {
        let ways =
            &self.table[(self.edges[index].0 - 1 - cell) as usize * self.width..][..self.width];
        self.tally.mix(ways, &self.landings[index * self.width..][..self.width])
    }

    /// The turns from any state on or above the next edge. `None` if the token can go back.
    fn turns(&mut self, node: Node, depth: usize) -> Option<Turns> {
        let (base, turns) = if node.phase == Phase::Rest && node.cell < self.regular_end {
            let index = seek(&self.edges, &mut self.hint, |edge| edge.0 > node.cell) - 1;
            (self.edges[index].1, self.leap(index, node.cell))
        } else if self.board.ending_at(node).is_some() {
            (0.0, Turns::default())
        } else if let Some(&known) = self.played.get(&node) {
            known
        } else {
            let turns = self.play(node, depth)?;
            self.played.insert(node, (self.base, turns));
            return Some(turns);
        };
        Some(self.tally.moved(turns, base - self.base))
    }

    /// A loop on the state itself makes each way take a geometric number of visits.
    fn play(&mut self, node: Node, depth: usize) -> Option<Turns> {
        let mut successors = Vec::new();
        let mut staying = 0.0;
        let mut faces = 0;
        let mut is_safe = depth < DEEPEST;
        self.board.successors(node, &mut |next, weight| {
            is_safe &= next >= node && weight.to_f64().is_safe_weight();
            faces += 1;
            if next == node {
                staying += weight.to_f64()
            } else {
                successors.push((next, weight.to_f64()))
            }
        });
        let leaving = successors.iter().map(|next| next.1).sum::<f64>();
        if !is_safe || leaving == 0.0 {
            return None;
        }
        let duration = node.duration() as f64;
        let returns = staying / leaving;
        let mean = duration * (1.0 + returns);
        self.tally.transitions += faces - successors.len();
        self.tally.sizes += mean * faces as f64;
        let turns = Turns { mean, variance: mean * duration * returns };
        let ways =
            Vec::from_iter(successors.iter().map(|next| Way { chance: next.1 / leaving, turns }));
        let onward = successors.iter().map(|next| self.turns(next.0, depth + 1));
        let onward = onward.collect::<Option<Vec<_>>>()?;
        Some(self.tally.mix(&ways, &onward))
    }
}

/// The work so far, which bounds its rounding.
#[derive(Default)]
struct Tally {
    states: usize,
    transitions: usize,
    /// The sum of each mean's roundings, times the size of what was rounded.
    sizes: f64,
}

impl Tally {
    #[inline(always)]
    fn moved(&mut self, turns: Turns, by: f64) -> Turns {
        self.sizes += (turns.mean + by).abs();
        Turns { mean: turns.mean + by, ..turns }
    }

    /// The turns by any of the `ways`, and then its one of the `onward` turns.
    #[inline(always)]
    fn mix(&mut self, ways: &[Way], onward: &[Turns]) -> Turns {
        let mut mean = 0.0;
        let mut variance = 0.0;
        let mut size = 0.0;
        for (way, next) in ways.iter().zip(onward) {
            mean += way.chance * (way.turns.mean + next.mean);
            size += way.turns.mean + next.mean.abs();
        }
        for (way, next) in ways.iter().zip(onward) {
            let deviation = way.turns.mean + next.mean - mean;
            variance += way.chance * (deviation * deviation + way.turns.variance + next.variance);
        }
        (self.states, self.transitions) = (self.states + 1, self.transitions + ways.len());
        self.sizes += size * (4 * ways.len() + 16) as f64;
        Turns { mean, variance }
    }

    /// A walk enters each state at most once, so all roundings together bound its drift.
    fn bounded(&self, base: f64, turns: Turns) -> Length {
        let Self { states, transitions, sizes } = *self;
        let drift = 1.01 * f64::UNIT * sizes;
        let slack = Slack::roundings::<f64>(4 * transitions + 16 * states);
        let variance = Ball { centre: turns.variance, radius: 1.01 * slack.0 * turns.variance };
        Length {
            mean: (Ball::exactly(base) + Ball::exactly(turns.mean)).widened(drift),
            std_dev: variance.sqrt().widened(3.0 * drift),
            states,
            transitions,
        }
    }
}
