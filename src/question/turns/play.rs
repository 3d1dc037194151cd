//! Following a game turn by turn, for as long as that is needed and affordable.

use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::engine::Instance;
use crate::engine::plan::costs;
use crate::error::{Error, Result};
use crate::number::{Precise, Real};
use crate::parallel::in_pool;
use crate::solver::TurnWalk;

/// Fractions grow with every turn, so their walk is allowed much less.
const MOST_EXACT_WORK: f64 = 2e8;

/// A walk that is expected to take longer than this lets go of the masses below its floor.
const LONG_NANOSECONDS: f64 = 6e8;

/// How far to play.
pub(crate) struct Play<'a> {
    pub instance: Instance<'a>,
    pub budget: &'a Budget,
    pub last_turn: u64,
    /// The game is over when what can still finish is below this share of what has finished.
    pub negligible: f64,
    /// The most mass that may reach the frontier.
    pub most_escaped: f64,
    /// The masses that a long walk can do without.
    pub floor: f64,
    /// The most that the walk may cost.
    pub nanoseconds: f64,
    /// What to try if it would cost more.
    pub instead: &'static [Advice],
    /// The turns that it is expected to last, so that it can be given up early; 0 if unknown. This
    /// is asked once, and only if the walk is not quick.
    pub forecast: &'a (dyn Fn() -> Result<f64> + Sync),
}

/// A walk that has come to its last turn, or is over.
pub(crate) struct Played<'a, S> {
    pub walk: TurnWalk<'a, S>,
    /// The chance that the game has ended.
    pub finished: S,
    /// Whether it stopped because what is in play is negligible.
    pub is_over: bool,
}

impl Play<'_> {
    /// Calls `each_turn` after turn 0 and every later turn in which anything happens. Gives `None`
    /// if too much mass reaches the frontier.
    pub fn run<'r, S: Real>(
        &self,
        rows: &'r Weighted<'r, S>,
        each_turn: impl FnMut(&TurnWalk<'r, S>) + Send,
    ) -> Result<Option<Played<'r, S>>> {
        in_pool(2 * rows.chain.transitions(), || self.play(rows, each_turn))
    }

    fn play<'r, S: Real>(
        &self,
        rows: &'r Weighted<'r, S>,
        mut each_turn: impl FnMut(&TurnWalk<'r, S>),
    ) -> Result<Option<Played<'r, S>>> {
        let instance = self.instance;
        let budget = self.budget.less(rows.chain.bytes());
        let mut walk = TurnWalk::new(rows, instance.qualitative(), instance.frontier, &budget)?;
        let mut finished = S::zero();
        let mut is_over = false;
        let mut forecast = None;
        let mut next_sum = 0;
        let mut next_check = 0;
        for steps in 0_u64.. {
            finished.add(walk.ended());
            each_turn(&walk);
            if walk.escaped().to_f64() > self.most_escaped {
                return Ok(None);
            }
            // Sums over all masses are spaced so that they cost less than the turns between them.
            if self.negligible > 0.0
                && walk.work() >= next_sum
                && finished.plus(walk.stuck()).to_double() > 0.999
            {
                next_sum = walk.work() + 2 * walk.masses() as u64;
                is_over = walk.in_play().to_precise()
                    < finished.to_precise() * Precise::from_f64(self.negligible);
            }
            if is_over || walk.next_turn().is_none_or(|next| next > self.last_turn) {
                break;
            }
            if walk.work() >= next_check || S::UNIT == 0.0 {
                next_check = walk.work() + (1 << 14);
                self.check_effort(&mut walk, steps, &mut forecast)?;
            }
            walk.advance()?;
        }
        Ok(Some(Played { walk, finished, is_over }))
    }

    /// Gives up as soon as the turns so far show that the rest would take too long.
    fn check_effort<S: Real>(
        &self,
        walk: &mut TurnWalk<'_, S>,
        steps: u64,
        forecast: &mut Option<f64>,
    ) -> Result<()> {
        if forecast.is_none() && walk.nanoseconds() >= costs::QUICK_WALK {
            *forecast = Some((self.forecast)()?);
        }
        let played = walk.turn().max(1) as f64;
        let turns = forecast.unwrap_or(0.0);
        let projected = walk.nanoseconds() * (turns / played).max(1.0);
        if projected > LONG_NANOSECONDS {
            walk.drop_below(self.floor);
        }
        let is_too_much = if S::UNIT == 0.0 {
            walk.work() as f64 * steps as f64 > MOST_EXACT_WORK
        } else {
            projected > self.nanoseconds
        };
        if is_too_much {
            let cause = format!(
                "going turn by turn is too much work: it was given up after {played} turns"
            );
            return Err(Error::limit(cause).advise(self.instead));
        }
        let expected = if turns > played { turns } else { self.last_turn as f64 };
        self.budget.report("playing turns", played / expected);
        self.budget.check_time()
    }
}
