//! The DP for any game: following the token's distribution turn by turn.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Tally;
use super::game::{Game, Move, Target};
use crate::budget::Budget;
use crate::error::Result;
use crate::number::{Scalar, Wide};

/// The share of any node's visits that may be left unplayed.
const NEGLIGIBLE: f64 = 1e-17;
/// Finding a move and storing it costs about as much as following it this many times.
const DISCOVERY_WORK: u64 = 16;

/// A node that has been met. The targets of its moves are indices of such records.
struct Record {
    node: u64,
    moves: Option<Box<[Move]>>,
    /// The mass that moves next, and all that has moved.
    mass: Wide,
    visits: Wide,
    is_doomed: bool,
}

struct Propagation<'a> {
    game: &'a dyn Game,
    budget: &'a Budget,
    records: Vec<Record>,
    indices: FxHashMap<u64, usize>,
    stored_moves: usize,
    /// The mass that arrives in each coming turn.
    arrivals: BTreeMap<u64, Vec<(Target, Wide)>>,
    /// For each turn that has been played, the chance of ending in it, where that is not zero.
    lengths: Vec<(u64, Wide)>,
    endings: Vec<Wide>,
    never: Wide,
    /// How often mass has been moved on.
    rounds: u64,
    work: u64,
    most_work: u64,
}

impl<'a> Propagation<'a> {
    fn new(game: &'a dyn Game, most_work: u64, budget: &'a Budget) -> Self {
        let mut propagation = Self {
            game,
            budget,
            records: Vec::new(),
            indices: FxHashMap::default(),
            stored_moves: 0,
            arrivals: BTreeMap::new(),
            lengths: Vec::new(),
            endings: vec![Wide::zero(); game.endings()],
            never: Wide::zero(),
            rounds: 0,
            work: 0,
            most_work,
        };
        let opening = game.opening();
        let first = propagation.index(opening.to);
        propagation.arrivals.insert(opening.turns, vec![(first, Wide::one())]);
        propagation
    }

    fn index(&mut self, target: Target) -> Target {
        let Target::Node(node) = target else { return target };
        let index = *self.indices.entry(node).or_insert(self.records.len());
        if index == self.records.len() {
            self.records.push(Record {
                node,
                moves: None,
                mass: Wide::zero(),
                visits: Wide::zero(),
                is_doomed: false,
            });
        }
        Target::Node(index as u64)
    }

    fn discover(&mut self, index: usize) -> Result<()> {
        if self.records[index].moves.is_none() {
            let mut moves = Vec::new();
            self.game.moves(self.records[index].node, &mut moves)?;
            moves.iter_mut().for_each(|step| step.to = self.index(step.to));
            self.work += DISCOVERY_WORK * moves.len() as u64;
            self.stored_moves += moves.len();
            self.records[index].moves = Some(moves.into());
        }
        Ok(())
    }

    fn is_exhausted(&self) -> bool {
        let bytes = 3 * self.stored_moves * size_of::<Move>()
            + 4 * self.records.len() * size_of::<Record>();
        self.work > self.most_work || !self.budget.affords(bytes as f64)
    }

    /// Meets every node and marks those from which no ending can be reached; false if there are too many.
    fn find_doomed(&mut self) -> Result<bool> {
        let mut index = 0;
        while index < self.records.len() {
            self.discover(index)?;
            index += 1;
            if index.is_multiple_of(1 << 8) {
                self.budget.check_time()?;
            }
            if self.is_exhausted() {
                return Ok(false);
            }
        }
        let (mut sources, mut saved) = (vec![Vec::new(); self.records.len()], Vec::new());
        for (index, record) in self.records.iter_mut().enumerate() {
            record.is_doomed = true;
            for step in record.moves.iter().flatten() {
                match step.to {
                    Target::Node(to) => sources[to as usize].push(index),
                    Target::Ending(_) => saved.push(index),
                }
            }
        }
        while let Some(index) = saved.pop() {
            if std::mem::take(&mut self.records[index].is_doomed) {
                saved.append(&mut sources[index]);
            }
        }
        Ok(true)
    }

    /// Plays the next turn in which any mass arrives; false if the work runs out first.
    fn play_turn(&mut self) -> Result<bool> {
        let Some((turn, mut arriving)) = self.arrivals.pop_first() else { return Ok(true) };
        let (mut ended, mut next_turn) = (Wide::zero(), Vec::new());
        // What has moved within this turn, to tell when a mid-turn loop has run dry.
        let mut moved = FxHashMap::<usize, Wide>::default();
        let mut holders = Vec::new();
        for round in 0_u32.. {
            if arriving.is_empty() {
                break;
            }
            if self.is_exhausted() {
                return Ok(false);
            }
            for (target, mass) in arriving.drain(..) {
                match target {
                    Target::Ending(ending) => {
                        (self.endings[ending], ended) = (self.endings[ending] + mass, ended + mass)
                    }
                    Target::Node(index) if self.records[index as usize].is_doomed => {
                        self.never = self.never + mass
                    }
                    Target::Node(index) => {
                        let held = &mut self.records[index as usize].mass;
                        holders.extend(held.is_zero().then_some(index as usize));
                        *held = *held + mass;
                    }
                }
            }
            // Short turns skip this test, which costs more than playing them out.
            if round > 8 {
                let small = Wide::from_f64(NEGLIGIBLE * NEGLIGIBLE / f64::from(round));
                let mut is_dry = true;
                for &index in &holders {
                    let (mass, total) =
                        (self.records[index].mass, moved.entry(index).or_insert(Wide::zero()));
                    is_dry &= mass <= *total * small;
                    *total = *total + mass;
                }
                if is_dry {
                    holders.drain(..).for_each(|index| self.records[index].mass = Wide::zero());
                }
            }
            for index in holders.drain(..) {
                self.discover(index)?;
                let record = &mut self.records[index];
                let mass = record.mass.take();
                record.visits = record.visits + mass;
                for step in record.moves.iter().flatten() {
                    let queue = match step.turns {
                        0 => &mut arriving,
                        1 => &mut next_turn,
                        turns => self.arrivals.entry(turn.saturating_add(turns)).or_default(),
                    };
                    queue.push((step.to, mass * step.chance));
                    self.work += 1;
                }
            }
            self.rounds += 1;
            self.work += 16;
        }
        if !next_turn.is_empty() {
            self.arrivals.entry(turn.saturating_add(1)).or_default().append(&mut next_turn);
        }
        self.lengths.extend((!ended.is_zero()).then_some((turn, ended)));
        self.budget.check_time()?;
        Ok(turn < u64::MAX)
    }

    /// Whether the rest of the game is negligible. If the mass in play is at most `e` times the
    /// visits so far on every node, then after `r` rounds the visits to come are at most
    /// `e r / (1 - e r)` times those so far, on every node. A small total would prove nothing.
    fn has_converged(&self, turn: u64) -> bool {
        let pending = self.arrivals.values().map(Vec::len).sum::<usize>();
        let small = Wide::from_f64(NEGLIGIBLE / (self.rounds as f64 * pending as f64));
        let is_small = |&(target, mass): &(Target, Wide)| match target {
            Target::Ending(ending) => mass <= small * self.endings[ending],
            Target::Node(index) if self.records[index as usize].is_doomed => {
                mass <= small * self.never
            }
            Target::Node(index) => mass <= small * self.records[index as usize].visits,
        };
        // However little mass waits far ahead, it could still weigh on the mean.
        self.arrivals
            .iter()
            .all(|(&due, arriving)| due / 2 <= turn && arriving.iter().all(is_small))
    }
}

/// Plays until the rest is negligible; `None` if that takes more than `most_work` moves.
pub(super) fn solve(game: &dyn Game, most_work: u64, budget: &Budget) -> Result<Option<Tally>> {
    let mut play = Propagation::new(game, most_work, budget);
    if !play.find_doomed()? {
        return Ok(None);
    }
    while let Some(&turn) = play.arrivals.keys().next() {
        if !play.play_turn()? {
            return Ok(None);
        }
        if play.has_converged(turn) {
            break;
        }
    }
    let expectation = |of: &dyn Fn(Wide) -> Wide| {
        play.lengths
            .iter()
            .fold(Wide::zero(), |sum, &(turn, chance)| sum + chance * of(Wide::from_count(turn)))
    };
    let mean = expectation(&|turn| turn) / expectation(&|_| Wide::one());
    let is_fixed = play.lengths.len() == 1;
    let variance = play.never.is_zero().then(|| {
        if is_fixed { Wide::zero() } else { expectation(&|turn| (turn - mean) * (turn - mean)) }
    });
    let finished_turns = expectation(&|turn| turn);
    Ok(Some(Tally {
        finished_turns,
        variance,
        endings: play.endings,
        never: play.never,
        work: play.work,
    }))
}

/// The chance of finishing within `turns` turns, or within as many as `most_work` moves can play.
/// Gives the turns that it covers, the chance, and the moves followed.
pub(crate) fn first_turns(
    game: &dyn Game,
    turns: u64,
    most_work: u64,
    budget: &Budget,
) -> Result<(u64, Wide, u64)> {
    let mut play = Propagation::new(game, most_work, budget);
    let mut covered = turns;
    while let Some(&turn) = play.arrivals.keys().next().filter(|&&turn| turn <= turns) {
        if !play.play_turn()? {
            covered = turn.saturating_sub(1);
            break;
        }
        if play.has_converged(turn) {
            break;
        }
    }
    let finished = play.lengths.iter().filter(|&&(turn, _)| turn <= covered);
    Ok((covered, finished.fold(Wide::zero(), |sum, &(_, chance)| sum + chance), play.work))
}
