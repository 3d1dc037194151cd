//! The shortcut of `auto` and `iterative` for a large chain that is well connected.
//!
//! There, finding the components and copying them would take as long as the iteration itself.

use super::reward;
use crate::chain::{Absorbing, Reward, Weighted};
use crate::engine::{Answered, Method, Options};
use crate::error::Result;
use crate::graph::Levels;
use crate::number::{Ball, Quantity, sum_interleaved};
use crate::parallel::in_pool;
use crate::solver::poisson::{self, Lifetime, Steps};
use crate::solver::{Answers, Effort, FEW_TRANSITIONS, Goal};

/// Whether elimination would end in a front that costs more than the sweeps. Those are about as many as
/// the levels of a search, so that takes levels wider than those of a square mesh.
fn is_well_connected(chain: Absorbing<'_>) -> bool {
    let (graph, states) = (chain.graph(), chain.states() as f64);
    // Elimination gives more digits, so a small chain is left to it for as long as that is quick.
    let least = if chain.transitions() > FEW_TRANSITIONS { 250.0 } else { 600.0 };
    let front = (2.5 * states.sqrt()).max(least);
    chain.forward_reach().is_none()
        && graph.surplus_edges() > 2.0 * front
        && Levels::spread(graph, chain.start(), front as usize)
}

/// The answers for a chain whose steps take one turn, if the shortcut proves them.
pub(crate) fn answers(
    chain: Absorbing<'_>,
    reward: Option<&Reward>,
    options: &Options,
) -> Result<Option<Answered<Answers>>> {
    let costs = (chain.endings().names.len() + 2 * usize::from(reward.is_some())).saturating_sub(1);
    let bytes = chain.bytes() + poisson::bytes(chain.states(), chain.transitions(), costs);
    let applies = matches!(options.method, Method::Auto | Method::Iterative)
        && chain.has_unit_durations()
        && !chain.endings().states.is_empty()
        && costs <= poisson::MOST_COSTS
        && options.budget.affords(bytes)
        && is_well_connected(chain);
    if !applies {
        return Ok(None);
    }
    in_pool(chain.transitions(), || {
        Steps::new(Weighted::in_nearest_doubles(chain))
            .map_or(Ok(None), |steps| by_steps(&steps, reward, options))
    })
}

fn by_steps(
    steps: &Steps<'_>,
    reward: Option<&Reward>,
    options: &Options,
) -> Result<Option<Answered<Answers>>> {
    let endings = steps.rows.chain.endings();
    let mut stops = vec![Vec::new(); endings.names.len()];
    endings.states.iter().for_each(|&(state, ending)| stops[ending as usize].push(state));
    let possible = Vec::from_iter((0..stops.len()).filter(|&ending| !stops[ending].is_empty()));
    // The ending that seems likeliest has the chance that the others leave.
    let (mut costs, mut likeliest) = (Vec::new(), 0);
    if possible.len() > 1 {
        costs.extend(possible.iter().map(|&ending| steps.chances_into(&stops[ending])));
        let sums = costs.iter().map(|costs| sum_interleaved(&costs.0)).enumerate();
        likeliest = sums.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index);
        costs.remove(likeliest);
    }
    let mut signs = Vec::new();
    for (reward, sign) in reward.into_iter().flat_map(|reward| [(reward, 1.0), (reward, -1.0)]) {
        let Ok(part) = reward::costs(&steps.rows, reward, sign < 0.0) else { return Ok(None) };
        signs.extend(part.is_some().then_some(Ball::exactly(sign)));
        costs.extend(part);
    }
    // The mean, the chances, and then the standard deviation and the reward if there are any.
    let wanted = |Lifetime { mean, std_dev, mut totals }| {
        let parts = totals.split_off(possible.len() - 1).into_iter().zip(&signs);
        totals.insert(likeliest, totals.iter().fold(Ball::ONE, |rest, &chance| rest - chance));
        totals.insert(0, mean);
        totals.extend(options.std_dev.then_some(std_dev));
        totals
            .extend(parts.map(|(part, &sign)| part * sign).reduce(|gains, losses| gains + losses));
        totals
    };
    let goal = Goal::on_chain(steps.rows.chain.transitions(), options.tolerance, options.budget);
    let found = poisson::answers(steps, costs, &wanted, &goal)?;
    let Some((mut found, iterations)) = found else { return Ok(None) };

    let mut others = found.split_off(1 + possible.len()).into_iter();
    let mut chances = vec![Quantity::certainly(false); stops.len()];
    for (&ending, chance) in possible.iter().zip(&found[1..]) {
        chances[ending] = if possible.len() > 1 {
            chance.to_quantity().at_most_one()
        } else {
            Quantity::certainly(true)
        };
    }
    let mut answer =
        Answers::certain(found[0], options.std_dev.then(|| others.next()).flatten(), chances);
    answer.reward =
        reward.map(|_| others.next().map_or(Quantity::certainly(false), Ball::to_quantity));
    let effort = Effort { iterated: 1, iterations, ..Effort::default() };
    Ok(Some(Answered { answer, method: Method::Iterative, effort }))
}
