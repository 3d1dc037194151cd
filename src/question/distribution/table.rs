//! Following a game turn by turn, and keeping the chance that it ends in each.

use crate::budget::Budget;
use crate::chain::Weighted;
use crate::engine::{Model, Options, retry};
use crate::error::{Error, ErrorKind, Result};
use crate::number::{Precise, Real, Slack, Wide};
use crate::question::within::{Decay, MOST_NANOSECONDS, Projection, QUICK_NANOSECONDS};
use crate::solver::TurnWalk;

/// A table ends when what can still finish is below this share of what has finished.
const TAIL: f64 = 1e-12;
/// The longest table that is made unasked.
const MOST_TURNS: u64 = 10_000_000;
/// The most that may leave the compiled part of a long board.
const MOST_ESCAPED: f64 = 1e-30;
/// A walk that will take long lets go of masses below this.
const LONG_WALK_FLOOR: f64 = 1e-30;
/// The table, its sums, and the same for a race.
const BYTES_PER_TURN: f64 = 48.0;
/// The time that may go into what is merely nice to have: chances below 1e-120, and a mode that
/// the table is too short to prove.
const SPARE_NANOSECONDS: f64 = 3e8;
const ADVICE: &str = "use --turns T for its first T turns, solve for the mean and the spread, \
                      or solve --within T for the chance to finish by one turn";

/// The chances of a single token.
pub(crate) struct Table {
    pub pmf: Vec<f64>,
    pub tail: f64,
    pub stuck: f64,
    pub shortest: Option<u64>,
    pub mode: Option<u64>,
    pub slack: Slack,
    /// At least the total mass that is missing from the chances.
    pub lost: f64,
}

/// Refuses a table whose length alone is too much.
pub(crate) fn check_length(model: &Model, turns: Option<u64>, budget: &Budget) -> Result<()> {
    match (turns, model) {
        (Some(turns), _) => budget.require(
            turns as f64 * BYTES_PER_TURN,
            &format!("a table of {turns} turns"),
            "ask for fewer, or use solve --within",
        ),
        (None, Model::Board(board))
            if board.cells() > MOST_TURNS && board.cannot_end_within(MOST_TURNS) =>
        {
            Err(too_long(&format!("no game ends within {MOST_TURNS} turns")))
        }
        (None, _) => Ok(()),
    }
}

pub(crate) struct Tabulator<'a> {
    pub projection: Projection<'a>,
    pub turns: Option<u64>,
    pub options: &'a Options,
}

impl Tabulator<'_> {
    /// The table, unless too much mass leaves the projection by its frontier.
    pub fn tabulate(&self) -> Result<Option<Table>> {
        let first_exit = self.projection.first_exit()?;
        let shortest =
            first_exit.filter(|&(_, ends)| ends).and_then(|(turn, _)| turn.try_into().ok());
        let sees_ending =
            self.projection.chain.endings().states.len() > self.projection.frontier.len();
        if self.turns.is_none() && !self.projection.frontier.is_empty() && !sees_ending {
            return Ok(None);
        }
        let table = self.walk::<f64>(MOST_NANOSECONDS);
        let mut table = retry(table, &[ErrorKind::Range], || self.walk::<Wide>(MOST_NANOSECONDS))?;
        if table.as_ref().is_some_and(|table| table.lost > f64::MIN_POSITIVE) {
            // Doubles let go of masses below 1e-120, and wide exponents need not.
            let wide = self.walk::<Wide>(SPARE_NANOSECONDS);
            table = retry(wide, &[ErrorKind::Limit], || Ok(table))?;
        }
        Ok(table.map(|table| Table { shortest, ..table }))
    }

    fn walk<S: Real>(&self, nanoseconds: f64) -> Result<Option<Table>> {
        let Projection { chain, qualitative, frontier } = self.projection;
        let rows = Weighted::<S>::new(chain)?;
        let instant = TurnWalk::instant_states(&rows, qualitative);
        let budget = self.options.budget.less(chain.bytes());
        let mut walk = TurnWalk::new(&rows, qualitative, &instant, frontier, &budget)?;
        let (mut pmf, mut finished, mut peak) = (Vec::new(), S::zero(), Peak::default());
        let (mut forecast, mut next_check, mut underflowed) = (None, 0, false);
        loop {
            let ended = walk.ended().to_precise().to_f64();
            underflowed |= ended < f64::MIN_POSITIVE && !walk.ended().is_zero();
            pmf.resize(walk.turn() as usize, 0.0);
            pmf.push(ended.min(1.0));
            finished.add(walk.ended());
            peak.consider(&walk);
            if walk.escaped().to_f64() > MOST_ESCAPED {
                return Ok(None);
            }
            let decided = finished.plus(walk.stuck()).to_precise().to_f64();
            if self.turns.is_none() && decided > 0.999 && walk.work() >= next_check {
                next_check = walk.work() + 2 * walk.masses() as u64;
                if walk.in_play().to_precise() < finished.to_precise() * Precise::from_f64(TAIL) {
                    break;
                }
            }
            self.check_effort(&mut walk, nanoseconds, &mut forecast)?;
            let next = walk.next_turn();
            match self.turns {
                Some(last) if next.is_none_or(|next| next > last) => break,
                None if walk.masses() == 0 => break,
                None if next.is_none_or(|next| next > MOST_TURNS) => {
                    return Err(too_long(&format!("it can last more than {MOST_TURNS} turns")));
                }
                _ => walk.advance()?,
            }
        }
        pmf.resize(self.turns.unwrap_or(walk.turn()) as usize + 1, 0.0);

        let stuck = walk.stuck().to_precise();
        let tail = walk.in_play().to_precise() + stuck;
        underflowed |= !tail.is_zero() && tail.to_f64() < f64::MIN_POSITIVE;
        let lost = walk.dropped() + walk.escaped();
        let least_lost = if underflowed || !lost.is_zero() { f64::MIN_POSITIVE } else { 0.0 };
        Ok(Some(Table {
            pmf,
            tail: tail.to_f64().min(1.0),
            stuck: stuck.to_f64().min(1.0),
            shortest: None,
            slack: walk.slack() + Slack::roundings::<S>(walk.masses() + 2),
            lost: (2.0 * lost.to_f64()).max(least_lost),
            mode: peak.prove(&mut walk)?,
        }))
    }

    /// Gives up as soon as the turns so far show that the rest would take too long. `forecast` is
    /// the number of turns in which anything is expected to happen; it is made once, if needed.
    fn check_effort<S: Real>(
        &self,
        walk: &mut TurnWalk<'_, S>,
        nanoseconds: f64,
        forecast: &mut Option<f64>,
    ) -> Result<()> {
        if walk.nanoseconds() < QUICK_NANOSECONDS {
            return Ok(());
        }
        let turns = match *forecast {
            Some(turns) => turns,
            None => *forecast.insert(self.forecast()?),
        };
        let played = walk.turn().max(1) as f64;
        let projected = walk.nanoseconds() * (turns / played).max(1.0);
        if projected > 2.0 * SPARE_NANOSECONDS {
            walk.drop_below(LONG_WALK_FLOOR);
        }
        if projected > nanoseconds {
            let turns = turns.max(played);
            return Err(match self.turns {
                Some(last) => Error::limit(format!(
                    "following the game for {last} turns is too much work; ask for fewer"
                )),
                None => too_long(&format!("following it for {turns:.1e} turns is too much work")),
            });
        }
        self.options.budget.report("playing turns", played / turns);
        self.options.budget.check_time()
    }

    fn forecast(&self) -> Result<f64> {
        let guess =
            match Decay::of(self.projection.chain, self.projection.qualitative, self.options) {
                Ok(decay) => decay.last_turn(),
                // Too large to solve: only the work done so far can be held against it.
                Err(error) if error.kind() == ErrorKind::Limit => 0.0,
                Err(error) => return Err(error),
            };
        match self.turns {
            Some(last) => Ok(guess.min(last as f64)),
            None if guess > 2.0 * MOST_TURNS as f64 => Err(too_long(&if guess.is_finite() {
                format!("the table would need about {guess:.0e} turns")
            } else {
                "the table would need more than 1e150 turns".to_owned()
            })),
            None => Ok(guess),
        }
    }
}

fn too_long(reason: &str) -> Error {
    Error::limit(format!("the game is too long to tabulate: {reason}; {ADVICE}"))
}

/// The likeliest turn so far, with its chance.
#[derive(Default)]
struct Peak(Option<(u64, Precise)>);

impl Peak {
    fn consider<S: Real>(&mut self, walk: &TurnWalk<'_, S>) {
        let chance = walk.ended().to_precise();
        let margin = Precise::from_f64(1.0 + 2.0 * walk.slack().0);
        if self.0.map_or(!walk.ended().is_zero(), |(_, best)| chance > best * margin) {
            self.0 = Some((walk.turn(), chance));
        }
    }

    /// The mode. Plays on a little, if need be, until too little is left for a later turn to beat it.
    fn prove<S: Real>(mut self, walk: &mut TurnWalk<'_, S>) -> Result<Option<u64>> {
        let (limit, mut next_check) = (walk.nanoseconds() + SPARE_NANOSECONDS / 10.0, 0);
        loop {
            let is_last = walk.next_turn().is_none() || walk.nanoseconds() > limit;
            if is_last || walk.work() >= next_check {
                next_check = walk.work() + 2 * walk.masses() as u64;
                let left = walk.in_play().to_precise() + walk.dropped() + walk.escaped();
                let mode = self.0.filter(|&(_, best)| left <= best).map(|(turn, _)| turn);
                if is_last || mode.is_some() {
                    return Ok(mode);
                }
            }
            walk.advance()?;
            self.consider(walk);
        }
    }
}
