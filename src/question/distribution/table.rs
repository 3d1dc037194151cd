//! Following a game turn by turn, and keeping the chance that it ends in each.

use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::Rounded;
use crate::engine::plan::costs;
use crate::engine::{Instance, Model, Options, Precision, ladder};
use crate::error::{Error, Result};
use crate::number::{Precise, Real, Slack, Wide};
use crate::question::turns::{Decay, Play, Played, first_exit};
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
const ADVICE: &[Advice] = &[
    Advice::option("use {} for its first turns", "turns"),
    Advice::plain("use solve for the mean and the spread"),
    Advice::option("use solve {} for the chance to finish by one turn", "within"),
];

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
    /// Whether there is time to play it again.
    is_quick: bool,
}

/// Refuses a table whose length alone is too much.
pub(crate) fn check_length(model: &Model, turns: Option<u64>, budget: &Budget) -> Result<()> {
    match (turns, model) {
        (Some(turns), _) => budget.require(
            turns as f64 * BYTES_PER_TURN,
            format_args!("a table of {turns} turns"),
            &[Advice::FEWER_TURNS, Advice::option("use solve {}", "within")],
        ),
        (None, Model::Board(board))
            if board.program.is_none()
                && board.cells() > MOST_TURNS
                && board.cannot_end_within(MOST_TURNS) =>
        {
            Err(too_long(&format!("no game ends within {MOST_TURNS} turns")))
        }
        (None, _) => Ok(()),
    }
}

pub(crate) struct Tabulator<'a> {
    pub instance: Instance<'a>,
    pub turns: Option<u64>,
    pub most_slack: f64,
    pub options: &'a Options,
}

impl Tabulator<'_> {
    /// The table, unless too much mass reaches the frontier.
    pub fn tabulate(&self) -> Result<Option<Table>> {
        let Instance { chain, frontier, .. } = self.instance;
        let exit = first_exit(self.instance)?;
        let shortest = exit.filter(|&(_, ends)| ends).and_then(|(turn, _)| turn.try_into().ok());
        if self.turns.is_none()
            && !frontier.is_empty()
            && chain.endings().states.len() == frontier.len()
        {
            return Ok(None);
        }
        let mut is_in_doubles = false;
        let mut table = ladder::climb(Precision::Double..=Precision::DoubleDouble, |precision| {
            is_in_doubles = precision == Precision::Double;
            match precision {
                Precision::Double => self.play::<f64>(costs::LONGEST_WALK),
                Precision::Wide => self.play::<Wide>(costs::LONGEST_WALK),
                _ => self.play::<Precise>(costs::LONGEST_WALK),
            }
        })?;
        // Doubles let go of masses below 1e-120. Wide exponents need not, if there is time.
        let is_lossy = |table: &Table| table.lost > f64::MIN_POSITIVE && table.is_quick;
        if is_in_doubles && table.as_ref().is_some_and(is_lossy) {
            table = self.play::<Wide>(SPARE_NANOSECONDS).unwrap_or(table);
            self.options.budget.check_cancelled()?;
        }
        Ok(table.map(|table| Table { shortest, ..table }))
    }

    fn play<S: Real>(&self, nanoseconds: f64) -> Result<Option<Table>> {
        let play = Play {
            instance: self.instance,
            budget: &self.options.budget,
            last_turn: self.turns.unwrap_or(MOST_TURNS),
            negligible: if self.turns.is_some() { 0.0 } else { TAIL },
            most_escaped: MOST_ESCAPED,
            floor: LONG_WALK_FLOOR,
            nanoseconds,
            instead: if self.turns.is_some() { &[Advice::FEWER_TURNS] } else { ADVICE },
            forecast: &|| self.forecast(),
        };
        let values = Rounded::<S>::new(self.instance.chain)?;
        let rows = values.rows(self.instance.chain);
        let mut pmf = Vec::new();
        let mut peak = Peak::default();
        let mut underflowed = false;
        let played = play.run(&rows, |walk| {
            let ended = walk.ended().to_double();
            underflowed |= ended < f64::MIN_POSITIVE && !walk.ended().is_zero();
            pmf.resize(walk.turn() as usize, 0.0);
            pmf.push(ended.min(1.0));
            peak.consider(walk);
        })?;
        let Some(Played { mut walk, is_over, finished }) = played else { return Ok(None) };
        if self.turns.is_none() && !is_over && !walk.in_play().is_zero() {
            return Err(too_long(&format!("it can last more than {MOST_TURNS} turns")));
        }
        pmf.resize(self.turns.unwrap_or(walk.turn()) as usize + 1, 0.0);

        let slack = walk.slack() + Slack::roundings::<S>(walk.masses() + 2);
        if slack.0 > self.most_slack {
            let cause = format!(
                "rounding over {} turns may add up to a relative {:.1e}",
                pmf.len() - 1,
                slack.0
            );
            return Err(Error::accuracy(cause).advise(&[Advice::WIDER_TOLERANCE]));
        }
        let lost = walk.dropped() + walk.escaped();
        let in_play = walk.in_play().to_precise();
        let mut stuck = walk.stuck().to_precise();
        let mut tail = in_play + stuck;
        if finished.is_zero() && lost.is_zero() {
            tail = Precise::one();
            stuck = if in_play.is_zero() { tail } else { stuck };
        }
        let is_tiny = |chance: Precise| !chance.is_zero() && chance.to_f64() < f64::MIN_POSITIVE;
        underflowed |= is_tiny(tail) || is_tiny(stuck);
        let least_lost = if underflowed || !lost.is_zero() { f64::MIN_POSITIVE } else { 0.0 };
        Ok(Some(Table {
            pmf,
            tail: tail.to_f64().min(1.0),
            stuck: stuck.to_f64().min(1.0),
            shortest: None,
            slack,
            lost: (2.0 * lost.to_f64()).max(least_lost),
            is_quick: walk.nanoseconds() < SPARE_NANOSECONDS / 8.0,
            mode: peak.prove(&mut walk)?,
        }))
    }

    fn forecast(&self) -> Result<f64> {
        // If it is too large to solve, only the work done so far can be held against it.
        let guess = Decay::of(self.instance, self.options)?.map_or(0.0, |decay| decay.last_turn());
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
    Error::limit(format!("it lasts too long to tabulate: {reason}")).advise(ADVICE)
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
        let limit = walk.nanoseconds() + SPARE_NANOSECONDS / 10.0;
        let mut next_check = 0;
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
