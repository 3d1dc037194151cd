//! The chance of finishing within a number of turns.
//!
//! Most games are followed turn by turn. Where that would take long, the limit may be so late that
//! every game is over (`Decay`), or the chain so small that its powers are cheaper (`Squaring`).

#[cfg(test)]
mod tests;

use super::turns::{Decay, MOST_NANOSECONDS, Play, Played, QUICK_NANOSECONDS, first_exit};
use crate::chain::Rounded;
use crate::engine::{Instance, Method, Options, Precision, Prepared, ladder, require_accuracy};
use crate::error::{Error, ErrorKind, Result};
use crate::number::{Precise, Quantity, Rational, Real, Slack, Wide};
use crate::solver::Squaring;

impl Prepared<'_> {
    /// `P(T <= turns)`. Of a long board, only the part that matters in so many turns is compiled.
    pub(crate) fn within(&self, turns: u64, options: &Options) -> Result<Quantity> {
        if self
            .plain_board()
            .is_some_and(|board| board.cells() > 1 << 16 && board.cannot_end_within(turns))
        {
            return Ok(impossible(options));
        }
        self.widening(options, |instance| Deadline { instance, turns, options }.chance())
    }
}

fn impossible(options: &Options) -> Quantity {
    match options.method {
        Method::Exact => Quantity::from_rational(Rational::ZERO),
        _ => Quantity::new(&0.0, Slack::NONE),
    }
}

/// The question. Its methods give `None` if too much mass reaches the frontier.
struct Deadline<'a> {
    instance: Instance<'a>,
    turns: u64,
    options: &'a Options,
}

impl Deadline<'_> {
    fn chance(&self) -> Result<Option<Quantity>> {
        let Instance { chain, frontier, .. } = self.instance;
        if !frontier.is_empty() {
            if self.is_too_soon()? {
                return Ok(Some(impossible(self.options)));
            }
            // Without an ending in sight, there is nothing beside which the rest is negligible.
            if chain.endings().states.len() == frontier.len() {
                return Ok(None);
            }
        }
        if self.options.method == Method::Exact || !frontier.is_empty() {
            return self.play(MOST_NANOSECONDS, 0.0);
        }
        match self.play(QUICK_NANOSECONDS, 0.0) {
            Err(error) if error.kind() == ErrorKind::Limit => self.options.budget.check_time()?,
            result => return result,
        }
        if self.is_too_soon()? {
            return Ok(Some(impossible(self.options)));
        }
        let longest_walk = self.turns as f64 * 2.0 * chain.transitions() as f64;
        if longest_walk < 50.0 * QUICK_NANOSECONDS {
            return self.play(MOST_NANOSECONDS, 0.0);
        }
        let decay = Decay::of(self.instance, self.options)?;
        let settled = |decay: &Decay| decay.settles(self.turns, self.options.tolerance);
        if let Some(chance) = decay.as_ref().and_then(settled) {
            return Ok(Some(chance));
        }
        let squaring = Squaring::new(chain, self.instance.qualitative(), self.turns)?;
        if squaring.nanoseconds() < longest_walk.min(MOST_NANOSECONDS) {
            let (chance, slack) = squaring.run(&self.options.budget.less(chain.bytes()))?;
            let chance = Quantity::new(&chance, slack).at_most_one();
            require_accuracy(&chance, self.options.tolerance)?;
            return Ok(Some(chance));
        }
        self.play(MOST_NANOSECONDS, decay.map_or(0.0, |decay| decay.mean.min(self.turns as f64)))
    }

    fn is_too_soon(&self) -> Result<bool> {
        Ok(first_exit(self.instance)?.is_none_or(|(turn, _)| turn > self.turns.into()))
    }

    /// Substitutes through the (turn, state) matrix, which is expected to take at least `forecast` turns.
    fn play(&self, nanoseconds: f64, forecast: f64) -> Result<Option<Quantity>> {
        let is_exact = self.options.method == Method::Exact;
        let lowest = if is_exact { Precision::Fraction } else { Precision::Double };
        ladder::climb(lowest..=Precision::Fraction, |precision| match precision {
            Precision::Double => self.play_in::<f64>(nanoseconds, forecast),
            Precision::Wide => self.play_in::<Wide>(nanoseconds, forecast),
            Precision::DoubleDouble => self.play_in::<Precise>(nanoseconds, forecast),
            Precision::Fraction => self.play_in::<Rational>(nanoseconds, forecast),
        })
    }

    fn play_in<S: Real>(&self, nanoseconds: f64, forecast: f64) -> Result<Option<Quantity>> {
        let play = Play {
            instance: self.instance,
            budget: &self.options.budget,
            last_turn: self.turns,
            negligible: S::UNIT,
            most_escaped: S::UNIT,
            floor: 0.0,
            nanoseconds,
            forecast: &|| Ok(forecast),
        };
        let values = Rounded::<S>::new(self.instance.chain)?;
        let rows = values.rows(self.instance.chain);
        let Some(Played { walk, finished, is_over }) = play.run(&rows, |_| ())? else {
            return Ok(None);
        };
        let negligible = finished.to_precise() * Precise::from_f64(S::UNIT);
        if walk.escaped() > negligible {
            return Ok(None);
        }
        if walk.dropped() > negligible {
            return Err(Error::range());
        }
        // What was left out is known only within the slack, which is far below a factor of two.
        let unplayed = if is_over { walk.in_play().to_precise() } else { Precise::zero() };
        let left_out = (unplayed + walk.dropped() + walk.escaped()) * Precise::from_count(2);
        let chance = Quantity::new(&finished, walk.slack()).plus_at_most(left_out).at_most_one();
        require_accuracy(&chance, self.options.tolerance)?;
        Ok(Some(chance))
    }
}
