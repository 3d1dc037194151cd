//! The chance of finishing within a number of turns.
//!
//! Most games are followed turn by turn. Where that would take long, the limit may be so late that
//! every game is over (`decay`), or the chain so small that its powers are cheaper (`Squaring`).

mod decay;
mod projection;
#[cfg(test)]
mod tests;

pub(crate) use decay::Decay;
pub(crate) use projection::Projection;

use crate::chain::{Chain, Weighted};
use crate::engine::{Method, Model, Options, require_accuracy, retry};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::Qualitative;
use crate::number::{Precise, Quantity, Rational, Real, Slack, Wide};
use crate::solver::{Squaring, TurnWalk};

/// The longest that a computation may take, in nanoseconds at the rough cost of its arithmetic.
pub(crate) const MOST_NANOSECONDS: f64 = 3e10;
/// A walk this short is tried before any thought is given to other ways.
pub(crate) const QUICK_NANOSECONDS: f64 = 2e7;
/// Fractions grow with every turn, so their walk is allowed much less.
const MOST_EXACT_WORK: f64 = 2e8;

/// `P(T <= turns)`. Of a long board, only the part that matters in so many turns is compiled.
pub(crate) fn of_model(model: &Model, turns: u64, options: &Options) -> Result<Quantity> {
    if matches!(model, Model::Board(board) if board.cells() > 1 << 16 && board.cannot_end_within(turns))
    {
        return Ok(impossible(options));
    }
    Projection::widen(model, &options.budget, |projection| {
        Deadline { projection, turns, options }.chance()
    })
}

/// `P(T <= turns)` on a whole chain.
pub(crate) fn probability(
    chain: &Chain,
    qualitative: &Qualitative,
    turns: u64,
    options: &Options,
) -> Result<Quantity> {
    let projection = Projection { chain, qualitative, frontier: &[] };
    Ok(Deadline { projection, turns, options }.chance()?.expect("no mass escapes a whole chain"))
}

fn impossible(options: &Options) -> Quantity {
    match options.method {
        Method::Exact => Quantity::from_rational(Rational::ZERO),
        _ => Quantity::new(&0.0, Slack::NONE),
    }
}

/// The question. Its methods give `None` if too much mass leaves the projection by its frontier.
struct Deadline<'a> {
    projection: Projection<'a>,
    turns: u64,
    options: &'a Options,
}

/// How long a walk may take.
#[derive(Clone, Copy)]
struct Allowance {
    nanoseconds: f64,
    /// The turns that it is expected to last at least, so that it can be given up early.
    turns: f64,
}

impl Deadline<'_> {
    fn chance(&self) -> Result<Option<Quantity>> {
        let Projection { chain, qualitative, frontier } = self.projection;
        let patient = Allowance { nanoseconds: MOST_NANOSECONDS, turns: 0.0 };
        if !frontier.is_empty() {
            if self.is_too_soon()? {
                return Ok(Some(impossible(self.options)));
            }
            // Without an ending in sight, there is nothing beside which the rest is negligible.
            if chain.endings().states.len() == frontier.len() {
                return Ok(None);
            }
        }
        if self.options.method == Method::Exact {
            return self.walk::<Rational>(patient);
        }
        if !frontier.is_empty() {
            return self.ladder(patient);
        }
        match self.ladder(Allowance { nanoseconds: QUICK_NANOSECONDS, ..patient }) {
            Err(error) if error.kind() == ErrorKind::Limit => self.options.budget.check_time()?,
            result => return result,
        }
        if self.is_too_soon()? {
            return Ok(Some(impossible(self.options)));
        }

        let longest_walk = self.turns as f64 * 2.0 * chain.transitions() as f64;
        if longest_walk < 50.0 * QUICK_NANOSECONDS {
            return self.ladder(patient);
        }
        let decay = match Decay::of(chain, qualitative, self.options) {
            Err(error) if error.kind() == ErrorKind::Limit => None,
            decay => Some(decay?),
        };
        let settled = |decay: &Decay| decay.settles(self.turns, self.options.tolerance);
        if let Some(chance) = decay.as_ref().and_then(settled) {
            return Ok(Some(chance));
        }
        let squaring = Squaring::new(chain, qualitative, self.turns)?;
        if squaring.nanoseconds() < longest_walk.min(MOST_NANOSECONDS) {
            let (chance, slack) = squaring.run(&self.options.budget.less(chain.bytes()))?;
            let chance = Quantity::new(&chance, slack).at_most_one();
            require_accuracy(&chance, self.options.tolerance)?;
            return Ok(Some(chance));
        }
        let turns = decay.map_or(0.0, |decay| decay.mean.min(self.turns as f64));
        self.ladder(Allowance { turns, ..patient })
    }

    fn is_too_soon(&self) -> Result<bool> {
        Ok(self.projection.first_exit()?.is_none_or(|(turn, _)| turn > self.turns.into()))
    }

    /// Walks in ever better arithmetic until the answer is accurate enough.
    fn ladder(&self, allowance: Allowance) -> Result<Option<Quantity>> {
        let result = self.walk::<f64>(allowance);
        let result = retry(result, &[ErrorKind::Range], || self.walk::<Wide>(allowance));
        let result = retry(result, &[ErrorKind::Accuracy], || self.walk::<Precise>(allowance));
        retry(result, &[ErrorKind::Accuracy], || self.walk::<Rational>(allowance))
    }

    /// Substitutes through the (turn, state) matrix.
    fn walk<S: Real>(&self, allowance: Allowance) -> Result<Option<Quantity>> {
        let Projection { chain, qualitative, frontier } = self.projection;
        let rows = Weighted::<S>::new(chain)?;
        let instant = TurnWalk::instant_states(&rows, qualitative);
        let budget = self.options.budget.less(chain.bytes());
        let mut walk = TurnWalk::new(&rows, qualitative, &instant, frontier, &budget)?;
        let mut finished = walk.ended().clone();
        let negligible = |mass: Precise, finished: &S| {
            mass <= finished.to_precise() * Precise::from_f64(S::UNIT)
        };
        let (mut unplayed, mut next_check) = (Precise::zero(), 0);
        for step in 1_u64.. {
            if walk.next_turn().is_none_or(|next| next > self.turns) {
                break;
            }
            walk.advance()?;
            finished.add(walk.ended());
            // Checks are spaced so that they cost less than the turns between them.
            if step.is_multiple_of(16) && walk.work() >= next_check {
                next_check = walk.work() + 4 * walk.masses() as u64;
                if !negligible(walk.escaped(), &S::one()) {
                    return Ok(None);
                }
                self.check_effort(&walk, step, allowance)?;
                let in_play = walk.in_play().to_precise();
                if negligible(in_play, &finished) {
                    unplayed = in_play;
                    break;
                }
            }
        }
        if !negligible(walk.escaped(), &finished) {
            return Ok(None);
        }
        if !negligible(walk.dropped(), &finished) {
            return Err(Error::range());
        }
        // What was left out is known only within the slack, which is far below a factor of two.
        let left_out = (unplayed + walk.dropped() + walk.escaped()) * Precise::from_count(2);
        let chance = Quantity::new(&finished, walk.slack()).plus_at_most(left_out).at_most_one();
        require_accuracy(&chance, self.options.tolerance)?;
        Ok(Some(chance))
    }

    fn check_effort<S: Real>(
        &self,
        walk: &TurnWalk<'_, S>,
        steps: u64,
        allowance: Allowance,
    ) -> Result<()> {
        let too_much = if S::UNIT == 0.0 {
            walk.work() as f64 * steps as f64 > MOST_EXACT_WORK
        } else {
            let share_played = (walk.turn() as f64 / allowance.turns).min(1.0);
            walk.nanoseconds() > allowance.nanoseconds * share_played
        };
        if too_much {
            return Err(Error::limit(format!(
                "following the game for {} turns is too much work: it was given up after {}; ask for fewer turns",
                self.turns,
                walk.turn()
            )));
        }
        self.options.budget.report("playing turns", walk.turn() as f64 / self.turns as f64);
        self.options.budget.check_time()
    }
}
