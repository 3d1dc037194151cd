//! A race between tokens that take turns and never meet.
//!
//! With `S(t)` the chance that one token is not home after `t` turns, seat `i` of `K` wins in round
//! `t` with chance `pmf[t] S(t)^(i-1) S(t-1)^(K-i)`: the seats before it have had one turn more.

use serde::Serialize;

use super::quantiles::Quantiles;
use super::sums::later_sums;
use super::table::Table;
use crate::engine::{Instance, Options};
use crate::error::Result;
use crate::number::{DoubleDouble, Precise, Quantity, Slack, Wide};
use crate::question::turns::Decay;

/// The length of a race, in *rounds* of one turn for each player.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Race {
    /// `pmf[t]` is the chance that the race is won in round `t`.
    pub pmf: Vec<f64>,
    /// The chance that nobody has won after the last of these rounds.
    pub tail: f64,
    /// The mean; infinite if all tokens may get stuck. Unknown if the table is too short to tell.
    pub expected_rounds: Option<Quantity>,
    /// The quantile at 0.5.
    pub median: Option<u64>,
    /// The rounds by which given shares of all races are won.
    pub quantiles: Quantiles,
}

impl Race {
    pub(crate) fn new(
        pmf: Vec<f64>,
        tail: f64,
        expected_rounds: Option<Quantity>,
        quantiles: Quantiles,
    ) -> Self {
        Self { pmf, tail, expected_rounds, median: quantiles.at(0.5), quantiles }
    }
}

/// The chances of a race, by seat and by round.
pub(crate) struct Rounds {
    pub seats: Vec<f64>,
    pub pmf: Vec<f64>,
    pub tail: f64,
    /// The sum over the table's rounds of the chance that the race goes on after each.
    played: Precise,
    /// The tail, however small it is.
    last: Precise,
    /// At least the mass that is missing from any of the chances.
    lost: f64,
    /// Whether a product may have been too small for a double.
    pub underflowed: bool,
}

impl Rounds {
    pub fn new(table: &Table, players: u64) -> Self {
        let mut rounds = Self {
            seats: Vec::new(),
            pmf: Vec::with_capacity(table.pmf.len()),
            tail: 1.0,
            played: Precise::zero(),
            last: Precise::zero(),
            lost: players as f64 * table.lost,
            underflowed: false,
        };
        let mut before = 1.0_f64;
        let mut seats = vec![DoubleDouble::sum(0.0, 0.0); players as usize];
        for (&ending, after) in table.pmf.iter().zip(later_sums(&table.pmf, table.tail)) {
            let mut wins = ending * before.powi(players as i32 - 1);
            let mut total = 0.0;
            for seat in &mut seats {
                if wins < f64::MIN_POSITIVE {
                    // The seats after one that is sure to finish have no chance at all.
                    rounds.underflowed |= ending > 0.0 && (after > 0.0 || total == 0.0);
                    break;
                }
                *seat = *seat + DoubleDouble::sum(wins, 0.0);
                total += wins;
                wins *= after / before;
            }
            rounds.pmf.push(total);
            rounds.tail = after.powi(players as i32);
            rounds.played =
                rounds.played + Wide::<f64>::from_f64(after).pow(players.into()).convert();
            before = after;
        }
        rounds.underflowed |= before > 0.0 && rounds.tail < f64::MIN_POSITIVE;
        rounds.seats = seats.into_iter().map(|seat| seat.high).collect();
        rounds.last = Wide::<f64>::from_f64(before).pow(players.into()).convert();
        rounds
    }

    /// The expected rounds, if they can be proven to the tolerance. A race that outlasts the table
    /// goes on no longer than one token does, which is at most the longest mean of any state.
    pub fn expected(
        &self,
        instance: Instance<'_>,
        relative_error: f64,
        options: &Options,
    ) -> Result<Option<Quantity>> {
        if !instance.qualitative().is_certain() {
            return Ok(Some(Quantity::infinite()));
        }
        let unplayed = self.last + Precise::from_f64(self.lost);
        let mut missing = Precise::from_f64(self.lost * self.pmf.len() as f64);
        if !unplayed.is_zero() {
            if !instance.frontier.is_empty() {
                return Ok(None);
            }
            let Some(decay) = Decay::of(instance, options)? else { return Ok(None) };
            if !decay.longest_mean.is_finite() {
                return Ok(None);
            }
            missing =
                missing + unplayed * Precise::from_f64(decay.longest_mean) * Precise::from_count(2);
        }
        let rounds = Quantity::new(&self.played, Slack(relative_error)).plus_at_most(missing);
        Ok(Some(rounds).filter(|rounds| rounds.meets(options.tolerance)))
    }
}
