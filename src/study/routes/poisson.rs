//! Poisson's equation, solved by sweeps over the matrix as it is.
//!
//! On a large, well-connected chain, finding the components and copying them would take as long as
//! the iteration itself.

use crate::chain::{Absorbing, Weighted};
use crate::engine::plan::{Forecast, Route, costs};
use crate::engine::{Answered, Instance, Method, Options};
use crate::error::Result;
use crate::graph::Levels;
use crate::number::{Ball, Quantity, sum_interleaved};
use crate::parallel::in_pool;
use crate::question::{Wanted, reward_costs};
use crate::solver::poisson::{self, Lifetime, Steps};
use crate::solver::{Answers, Effort, FEW_TRANSITIONS, Goal};
use crate::study::solution::{Outline, Solution};

pub(super) struct ByPoisson<'a> {
    pub instance: Instance<'a>,
    pub wanted: Wanted,
    pub options: &'a Options,
}

impl Route<Solution> for ByPoisson<'_> {
    fn name(&self) -> &'static str {
        "poisson"
    }

    fn forecast(&self, _: f64) -> Forecast {
        let chain = self.instance.chain;
        // A right side for each ending but one, and for the gains and the losses of a reward.
        let endings = if self.wanted.chances { chain.endings().names.len() } else { 0 };
        let sides = endings.saturating_sub(1) + 2 * usize::from(self.wanted.reward.is_some());
        let bytes = chain.bytes() + poisson::bytes(chain.states(), chain.transitions(), sides);
        let reason = if !matches!(self.options.method, Method::Auto | Method::Iterative) {
            "another method is asked for"
        } else if self.instance.contracted.is_some() || !chain.has_unit_durations() {
            "not every step takes one turn"
        } else if chain.endings().states.is_empty() || sides > poisson::MOST_COSTS {
            "it needs from one to a few endings"
        } else if !is_well_connected(chain) {
            "the chain is small, or not well connected"
        } else if !self.options.budget.affords(bytes) {
            "it would not fit in memory"
        } else {
            return Forecast::Costs(costs::POISSON_TRANSITION * chain.transitions() as f64);
        };
        Forecast::Inapplicable(reason)
    }

    fn run(&self) -> Result<Option<Solution>> {
        let Self { instance: Instance { chain, .. }, wanted, options } = *self;
        let answered = in_pool(chain.transitions(), || {
            let steps = Steps::new(Weighted::in_nearest_doubles(chain));
            steps.map_or(Ok(None), |steps| by_steps(&steps, wanted, options))
        })?;
        Ok(answered.map(|answered| Solution::new(Outline::of(chain, &[]), answered)))
    }
}

/// Whether elimination would end in a front that costs more than the sweeps. Those are about as many as
/// the levels of a search, so that takes levels wider than those of a square mesh.
fn is_well_connected(chain: Absorbing<'_>) -> bool {
    let least = if chain.transitions() > FEW_TRANSITIONS {
        costs::POISSON_LEAST_LEVEL
    } else {
        costs::POISSON_LEAST_LEVEL_IF_SMALL
    };
    let front = (costs::POISSON_MESH_WIDTHS * (chain.states() as f64).sqrt()).max(least);
    chain.forward_reach().is_none()
        && chain.graph().surplus_edges() > 2.0 * front
        && Levels::spread(chain.graph(), chain.start(), front as usize)
}

/// The answers, if the sweeps prove them.
fn by_steps(
    steps: &Steps<'_>,
    wanted: Wanted,
    options: &Options,
) -> Result<Option<Answered<Answers>>> {
    let chain = steps.rows.chain;
    let mut stops = vec![Vec::new(); chain.endings().names.len()];
    for &(state, ending) in &chain.endings().states {
        stops[ending as usize].push(state);
    }
    // The endings whose chances are sought. The one that seems likeliest has what the others leave.
    let mut sought = Vec::from_iter((0..stops.len()).filter(|&ending| !stops[ending].is_empty()));
    if !wanted.chances {
        sought.truncate(1);
    }
    let mut sides = Vec::new();
    let mut likeliest = 0;
    if sought.len() > 1 {
        sides.extend(sought.iter().map(|&ending| steps.chances_into(&stops[ending])));
        let sums = sides.iter().map(|side| sum_interleaved(&side.0)).enumerate();
        likeliest = sums.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index);
        sides.remove(likeliest);
    }
    let mut signs = Vec::new();
    if let Some(reward) = wanted.reward {
        for sign in [1.0, -1.0] {
            let part = reward_costs(&steps.rows, &chain.rewards()[reward], sign < 0.0);
            let Ok(part) = part else { return Ok(None) };
            signs.extend(part.is_some().then_some(Ball::exactly(sign)));
            sides.extend(part);
        }
    }
    // The mean, the chances, and then the standard deviation and the reward if there are any.
    let figures = |Lifetime { mean, std_dev, mut totals }| {
        let parts = totals.split_off(sought.len() - 1).into_iter().zip(&signs);
        let reward = parts.map(|(part, &sign)| part * sign).reduce(|gains, losses| gains + losses);
        totals.insert(likeliest, totals.iter().fold(Ball::ONE, |rest, &chance| rest - chance));
        totals.insert(0, mean);
        totals.extend(wanted.std_dev.then_some(std_dev));
        totals.extend(reward);
        totals
    };
    let goal = Goal::on_chain(chain.transitions(), options.tolerance, options.budget);
    let Some((mut found, iterations)) = poisson::answers(steps, sides, &figures, &goal)? else {
        return Ok(None);
    };

    let mut others = found.split_off(1 + sought.len()).into_iter();
    let mut chances = vec![Quantity::certainly(false); stops.len()];
    for (&ending, chance) in sought.iter().zip(&found[1..]) {
        chances[ending] = match sought.len() {
            1 => Quantity::certainly(true),
            _ => chance.to_quantity().at_most_one(),
        };
    }
    let std_dev = if wanted.std_dev { others.next() } else { None };
    let mut answer = Answers::certain(found[0], std_dev, chances);
    let earned = others.next().map_or(Quantity::certainly(false), Ball::to_quantity);
    answer.reward = wanted.reward.map(|_| earned);
    let effort = Effort { iterated: 1, iterations, ..Effort::default() };
    Ok(Some(Answered { answer, method: Method::Iterative, effort }))
}
