//! A walk from each state in turn. It serves continuous time, and late deadlines on small chains.

use super::job::{ByTurns, Job};
use crate::chain::Aim;
use crate::engine::plan::{Forecast, Route, costs};
use crate::engine::{Model, Prepared};
use crate::error::Result;
use crate::number::Quantity;
use crate::question::Horizon;

/// The turns that a walk in continuous time is taken to need.
const CONTINUOUS_STEPS: f64 = 1e3;

pub(super) struct EachStart<'a> {
    pub job: &'a Job<'a>,
    pub roots: &'a [usize],
}

impl Route<Vec<ByTurns>> for EachStart<'_> {
    fn name(&self) -> &'static str {
        "each start"
    }

    fn forecast(&self, _: f64) -> Forecast {
        if self.job.chain.choices().is_some() {
            return Forecast::Inapplicable("the play depends on the turns left");
        }
        Forecast::Costs(self.cost())
    }

    fn run(&self) -> Result<Option<Vec<ByTurns>>> {
        super::induction::require_affordable(self.cost(), self.job)?;
        self.roots.iter().map(|&root| self.from(root)).collect::<Result<_>>().map(Some)
    }
}

impl EachStart<'_> {
    pub fn cost(&self) -> f64 {
        let chain = self.job.chain;
        let steps = self.job.turns().map_or(CONTINUOUS_STEPS, |turns| turns as f64);
        let walk = costs::WALK_TRANSITION * steps * chain.transitions() as f64;
        let powers = costs::EACH_START_CUBE * (chain.states() as f64).powi(3);
        self.roots.len() as f64 * (costs::EACH_START + walk.min(powers))
    }

    pub fn from(&self, root: usize) -> Result<ByTurns> {
        let Job { chain, time, objective, reward, options } = *self.job;
        options.budget.check_time()?;
        let model = Model::from(chain.to_chain().into_owned().starting_at(root));
        let prepared = Prepared::new(&model);
        let chain = prepared.whole(0.0, &options.budget)?.chain;
        let endings = prepared.each_ending_by(time, options)?;
        let earned = |reward| Horizon { chain, options }.earned(reward, time);
        let optimum = match objective {
            Some((_, Aim::Ending(ending))) => Some(endings[ending].clone()),
            Some((_, Aim::Total(reward))) => Some(earned(reward)?),
            _ => None,
        };
        let reward = reward.map(earned).transpose()?;
        Ok(ByTurns {
            within: self.job.within(endings, reward, Quantity::certainly(false)),
            optimum,
        })
    }
}
