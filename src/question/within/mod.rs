//! The chance of finishing within a number of turns.
//!
//! Most games are followed turn by turn. Where that would take long, the limit may be so late that
//! every game is over (`Decay`), or the chain so small that its powers are cheaper (`Squaring`).

#[cfg(test)]
mod tests;

use super::turns::{
    Decay, Horizon, MOST_NANOSECONDS, Occupancy, Play, Played, QUICK_NANOSECONDS, first_exit,
};
use crate::chain::Rounded;
use crate::engine::{Instance, Method, Options, Precision, Prepared, ladder, require_accuracy};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::NONE;
use crate::number::{Exact, Precise, Quantity, Rational, Real, Slack, Wide};
use crate::solver::Squaring;

/// The chance to finish in time, and what is known of it for each ending.
pub(crate) struct Timely {
    pub chance: Quantity,
    pub split: Split,
}

pub(crate) enum Split {
    Found(Vec<Quantity>),
    /// Each ending has come by then, but for at most this chance.
    AllBut(Precise),
}

impl From<Quantity> for Timely {
    fn from(chance: Quantity) -> Self {
        Self { chance, split: Split::AllBut(Precise::one()) }
    }
}

impl Prepared<'_> {
    pub(crate) fn within(&self, turns: u64, options: &Options) -> Result<Quantity> {
        Ok(self.timely(turns, options)?.chance)
    }

    /// The same in continuous time, or for a deadline at which a discrete chain's endings are too rare for [`Self::timely`].
    pub(crate) fn timely_in_full(&self, time: &Exact, options: &Options) -> Result<Timely> {
        let chain = self.explicit(0.0, options)?.chain;
        let (mut column, endings) = (vec![NONE; chain.states()], chain.endings());
        chain.reached().into_iter().for_each(|state| {
            column[state as usize] = endings.of(state as usize).map_or(NONE, |ending| ending as u32)
        });
        let mut is_possible = vec![false; endings.names.len()];
        let is_soon_enough = |ending: &&u32| **ending != NONE && !time.is_zero();
        column
            .iter()
            .filter(is_soon_enough)
            .for_each(|&ending| is_possible[ending as usize] = true);
        let chances = |found: &Occupancy| {
            let (last, doubt) = (&found.rows[found.rows.len() - 1], |is_possible| {
                if is_possible { found.doubt } else { Precise::zero() }
            });
            let total = Quantity::new(
                &last.iter().fold(Precise::zero(), |sum, &chance| sum + chance),
                found.slack,
            )
            .widened(doubt(is_possible.contains(&true)));
            let own = |(ending, &is_possible): (usize, &bool)| {
                Quantity::new(last.get(ending).unwrap_or(&Precise::zero()), found.slack)
                    .widened(doubt(is_possible))
                    .at_most_one()
            };
            (total.at_most_one(), Vec::from_iter(is_possible.iter().enumerate().map(own)))
        };
        let is_enough = |found: &Occupancy| {
            chances(found).1.iter().all(|chance| chance.meets(options.tolerance))
        };
        // Where no ending can be reached, no time needs to pass.
        let spans = [(time.clone(), usize::from(is_possible.contains(&true)))];
        let (chance, split) =
            chances(&Horizon { chain, options }.occupancy(&spans, &column, is_enough)?);
        Ok(Timely { chance, split: Split::Found(split) })
    }

    /// `P(T <= turns)`. Of a long board, only the part that matters in so many turns is compiled.
    pub(crate) fn timely(&self, turns: u64, options: &Options) -> Result<Timely> {
        if self
            .plain_board()
            .is_some_and(|board| board.cells() > 1 << 16 && board.cannot_end_within(turns))
        {
            return Ok(impossible(options));
        }
        self.widening(options, |instance| Deadline { instance, turns, options }.chance())
    }
}

fn impossible(options: &Options) -> Timely {
    match options.method {
        Method::Exact => Quantity::from_rational(Rational::ZERO),
        _ => Quantity::new(&0.0, Slack::NONE),
    }
    .into()
}

/// The question. Its methods give `None` if too much mass reaches the frontier.
struct Deadline<'a> {
    instance: Instance<'a>,
    turns: u64,
    options: &'a Options,
}

impl Deadline<'_> {
    fn chance(&self) -> Result<Option<Timely>> {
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
        if let Some((chance, undecided)) = decay.as_ref().and_then(settled) {
            return Ok(Some(Timely { chance, split: Split::AllBut(undecided) }));
        }
        let squaring = Squaring::new(chain, self.instance.qualitative(), self.turns)?;
        if squaring.nanoseconds() < longest_walk.min(MOST_NANOSECONDS) {
            let (chances, slack) = squaring.run(&self.options.budget.less(chain.bytes()))?;
            let bounded = |chance: &Precise| {
                Quantity::new(chance, slack + Slack::roundings::<Precise>(chances.len()))
                    .at_most_one()
            };
            let chance =
                bounded(&chances.iter().fold(Precise::zero(), |sum, &chance| sum + chance));
            require_accuracy(&chance, self.options.tolerance)?;
            return Ok(Some(Timely {
                chance,
                split: Split::Found(chances.iter().map(bounded).collect()),
            }));
        }
        self.play(MOST_NANOSECONDS, decay.map_or(0.0, |decay| decay.mean.min(self.turns as f64)))
    }

    fn is_too_soon(&self) -> Result<bool> {
        Ok(first_exit(self.instance)?.is_none_or(|(turn, _)| turn > self.turns.into()))
    }

    /// Substitutes through the (turn, state) matrix, which is expected to take at least `forecast` turns.
    fn play(&self, nanoseconds: f64, forecast: f64) -> Result<Option<Timely>> {
        let is_exact = self.options.method == Method::Exact;
        let lowest = if is_exact { Precision::Fraction } else { Precision::Double };
        ladder::climb(lowest..=Precision::Fraction, |precision| match precision {
            Precision::Double => self.play_in::<f64>(nanoseconds, forecast),
            Precision::Wide => self.play_in::<Wide>(nanoseconds, forecast),
            Precision::DoubleDouble => self.play_in::<Precise>(nanoseconds, forecast),
            Precision::Fraction => self.play_in::<Rational>(nanoseconds, forecast),
        })
    }

    fn play_in<S: Real>(&self, nanoseconds: f64, forecast: f64) -> Result<Option<Timely>> {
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
        let bounded =
            |chance: &S| Quantity::new(chance, walk.slack()).plus_at_most(left_out).at_most_one();
        let chance = bounded(&finished);
        require_accuracy(&chance, self.options.tolerance)?;
        Ok(Some(Timely {
            chance,
            split: Split::Found(walk.by_ending.iter().map(bounded).collect()),
        }))
    }
}
