//! What comes of a deadline, from any state and under the play that is best for it. That play depends
//! on the turns left.

mod each_start;
mod induction;
mod unrolled;

use serde::Serialize;

use super::json::{as_map, as_time};
use crate::chain::{Absorbing, Aim, Objective};
use crate::engine::{Options, Prepared};
use crate::error::Result;
use crate::number::{Exact, Quantity};
use each_start::EachStart;
use induction::ByInduction;
pub(super) use unrolled::OverTurns;

/// The chance of finishing within a number of turns.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Within {
    /// The number of turns; in continuous time, rounded down.
    #[serde(skip)]
    pub turns: u64,
    /// The same, or the time.
    #[serde(rename = "turns", serialize_with = "as_time")]
    pub time: Exact,
    /// The chance that the game has ended when they are over.
    pub probability: Quantity,
    /// That chance for each ending; empty from a method without bounds.
    #[serde(serialize_with = "as_map", skip_serializing_if = "Vec::is_empty")]
    pub endings: Vec<(String, Quantity)>,
    /// The total of the reward by then, if one is asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reward: Option<Quantity>,
    /// The same for each reward by name, if several are asked for.
    #[serde(serialize_with = "as_map", skip_serializing_if = "Vec::is_empty")]
    pub rewards: Vec<(String, Quantity)>,
}

impl Within {
    pub(crate) fn new(time: Exact, probability: Quantity) -> Self {
        let turns = time.to_count().unwrap_or(time.to_f64() as u64);
        Self { turns, time, probability, endings: Vec::new(), reward: None, rewards: Vec::new() }
    }
}

/// The figures of one state.
pub(crate) struct ByTurns {
    pub within: Within,
    /// The best of the objective within the deadline, unless that is the turns.
    pub optimum: Option<Quantity>,
}

/// The question, as its routes see it.
pub(super) struct Job<'a> {
    /// With its choices if the play is for the deadline, and otherwise under the best play without one.
    chain: Absorbing<'a>,
    time: &'a Exact,
    /// The objective, if it is a chance or a total.
    objective: Option<(&'a Objective, Aim)>,
    reward: Option<usize>,
    options: &'a Options,
}

impl Job<'_> {
    fn turns(&self) -> Option<u64> {
        self.time.to_count().filter(|_| !self.chain.is_continuous())
    }

    /// The reward of the objective and the one that is asked for, each once.
    fn rewards(&self) -> Vec<usize> {
        let mut rewards = Vec::new();
        if let Some((_, Aim::Total(reward))) = self.objective {
            rewards.push(reward);
        }
        rewards.extend(self.reward.filter(|reward| !rewards.contains(reward)));
        rewards
    }

    /// The figures of a state with these chances of the `endings`.
    fn within(&self, endings: Vec<Quantity>, reward: Option<Quantity>, zero: Quantity) -> Within {
        let probability = endings.iter().cloned().reduce(|sum, chance| sum.plus(&chance));
        let names = self.chain.endings().names.iter().cloned();
        let probability = probability.unwrap_or(zero).at_most_one();
        Within {
            endings: names.zip(endings).collect(),
            reward,
            ..Within::new(self.time.clone(), probability)
        }
    }
}

impl Prepared<'_> {
    /// Whether the request has a deadline, and the play is to be the best for it.
    pub(crate) fn plays_for_deadline(&self, options: &Options) -> Result<bool> {
        let is_timed = matches!(self.aim()?, Some(Aim::Total(_) | Aim::Ending(_)));
        Ok(options.request.within.is_some() && is_timed && self.has_choices(options)?)
    }

    pub(super) fn deadline_job<'a>(
        &'a self,
        time: &'a Exact,
        options: &'a Options,
    ) -> Result<Job<'a>> {
        let chain = if self.plays_for_deadline(options)? {
            self.whole(0.0, &options.budget)?.chain
        } else {
            self.explicit(0.0, options)?.chain
        };
        let objective = self.objective().zip(self.aim()?).filter(|own| own.1 != Aim::Turns);
        Ok(Job { chain, time, objective, reward: self.reward(options)?, options })
    }

    /// The figures within `time` from each of the `roots`.
    pub(crate) fn by_turns(
        &self,
        roots: &[usize],
        time: &Exact,
        options: &Options,
    ) -> Result<Vec<ByTurns>> {
        let job = &self.deadline_job(time, options)?;
        options.plan.follow(&[
            &ByInduction::new(job, roots),
            &unrolled::ByUnrolling { job, roots },
            &EachStart { job, roots },
        ])
    }
}
