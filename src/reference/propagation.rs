//! The DP for any game: following the token's distribution turn by turn.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::atlas::Atlas;
use super::game::{Game, Target};
use super::tally::Tally;
use crate::budget::Budget;
use crate::error::Result;
use crate::number::{Scalar, Wide};

/// The share of any node's visits that may be left unplayed.
pub(crate) const NEGLIGIBLE: f64 = 1e-17;

/// The rounds of a short turn.
const SHORT_TURN: u32 = 8;

struct Propagation<'a> {
    atlas: Atlas<'a>,
    /// By node: the mass that moves next, and all that has moved.
    mass: Vec<Wide>,
    visits: Vec<Wide>,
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

/// Whether the mass on `holders` is negligible beside what has `moved` through them in this turn,
/// by the test of [`Propagation::has_converged`]. Adds it to `moved`.
fn has_run_dry(
    holders: &[usize],
    mass: &[Wide],
    moved: &mut FxHashMap<usize, Wide>,
    round: u32,
) -> bool {
    let small = Wide::from_f64(NEGLIGIBLE * NEGLIGIBLE / f64::from(round));
    let mut is_dry = true;
    for &index in holders {
        let total = moved.entry(index).or_insert(Wide::zero());
        is_dry &= mass[index] <= *total * small;
        total.add(&mass[index]);
    }
    is_dry
}

impl<'a> Propagation<'a> {
    fn new(game: &'a dyn Game, most_work: u64, budget: &'a Budget) -> Self {
        let atlas = Atlas::new(game, budget);
        Self {
            arrivals: [(atlas.opening.turns, vec![(atlas.opening.to, Wide::one())])].into(),
            atlas,
            mass: Vec::new(),
            visits: Vec::new(),
            lengths: Vec::new(),
            endings: vec![Wide::zero(); game.endings()],
            never: Wide::zero(),
            rounds: 0,
            work: 0,
            most_work,
        }
    }

    /// Plays the next turn in which any mass arrives; false if the work runs out first.
    fn play_turn(&mut self) -> Result<bool> {
        let Some((turn, mut arriving)) = self.arrivals.pop_first() else { return Ok(true) };
        let mut ended = Wide::zero();
        let mut next_turn = Vec::with_capacity(arriving.len());
        let mut holders = Vec::new();
        let mut moved = FxHashMap::default();
        let mut round = 0;
        while !arriving.is_empty() {
            if self.work > self.most_work || self.atlas.is_past(self.most_work) {
                return Ok(false);
            }
            self.mass.resize(self.atlas.len(), Wide::zero());
            self.visits.resize(self.atlas.len(), Wide::zero());
            for (target, mass) in arriving.drain(..) {
                match target {
                    Target::Ending(ending) => {
                        self.endings[ending].add(&mass);
                        ended.add(&mass);
                    }
                    Target::Node(index) if self.atlas.is_doomed(index as usize) => {
                        self.never.add(&mass)
                    }
                    Target::Node(index) => {
                        holders
                            .extend(self.mass[index as usize].is_zero().then_some(index as usize));
                        self.mass[index as usize].add(&mass);
                    }
                }
            }
            // Short turns skip the test, which costs more than playing them out.
            if round > SHORT_TURN && has_run_dry(&holders, &self.mass, &mut moved, round) {
                for index in holders.drain(..) {
                    self.mass[index] = Wide::zero();
                }
            }
            for index in holders.drain(..) {
                let mass = self.mass[index].take();
                self.visits[index].add(&mass);
                for step in self.atlas.moves(index)? {
                    let queue = match step.turns {
                        0 => &mut arriving,
                        1 => &mut next_turn,
                        turns => self.arrivals.entry(turn.saturating_add(turns)).or_default(),
                    };
                    queue.push((step.to, mass * step.chance));
                    self.work += 1;
                }
            }
            round += 1;
            self.rounds += 1;
            self.work += 16;
        }
        if !next_turn.is_empty() {
            let waiting = self.arrivals.entry(turn.saturating_add(1)).or_default();
            next_turn.append(waiting);
            *waiting = next_turn;
        }
        self.lengths.extend((!ended.is_zero()).then_some((turn, ended)));
        self.atlas.budget.check_time()?;
        self.atlas.budget.report("running the direct DP", self.work as f64 / self.most_work as f64);
        Ok(turn < u64::MAX)
    }

    /// Whether the rest of the game is negligible. If the mass in play is at most `e` times the
    /// visits so far on every node, then after `r` rounds the visits to come are at most
    /// `e r / (1 - e r)` times those so far, on every node. A small total would prove nothing.
    fn has_converged(&self, turn: u64) -> bool {
        // However little mass waits far ahead, it could still weigh on the mean.
        if self.arrivals.keys().next_back().is_some_and(|due| due / 2 > turn) {
            return false;
        }
        let pending = self.arrivals.values().map(Vec::len).sum::<usize>();
        let small = Wide::from_f64(NEGLIGIBLE / (self.rounds as f64 * pending.max(1) as f64));
        self.arrivals.values().flatten().all(|&(target, mass)| match target {
            Target::Ending(ending) => mass <= small * self.endings[ending],
            Target::Node(index) if self.atlas.is_doomed(index as usize) => {
                mass <= small * self.never
            }
            Target::Node(index) => {
                self.visits.get(index as usize).is_some_and(|&visits| mass <= small * visits)
            }
        })
    }
}

/// Plays until the rest is negligible; `None` if that takes more than `most_work` moves.
pub(super) fn solve(game: &dyn Game, most_work: u64, budget: &Budget) -> Result<Option<Tally>> {
    let mut play = Propagation::new(game, most_work, budget);
    if !play.atlas.survey(most_work)? {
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
    let finished_turns = expectation(&|turn| turn);
    let variance = play.never.is_zero().then(|| {
        let mean = finished_turns / expectation(&|_| Wide::one());
        let spread = expectation(&|turn| (turn - mean) * (turn - mean));
        if play.lengths.len() == 1 { Wide::zero() } else { spread }
    });
    let Propagation { endings, never, work, atlas: Atlas { stuck, .. }, .. } = play;
    Ok(Some(Tally { finished_turns, variance, endings, never, stuck, work }))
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
    // On a small game, knowing where the token is stuck lets any number of turns converge.
    play.atlas.survey(most_work / 64)?;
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
