//! The shortcut of `auto` and `iterative` for a large chain that mixes quickly.
//!
//! There, finding the components and copying them would take as long as the iteration itself.

use super::reward;
use crate::chain::{Absorbing, Reward, Rounded};
use crate::engine::{Answered, Method, Options};
use crate::error::Result;
use crate::graph::Levels;
use crate::number::{Quantity, Scalar, Slack};
use crate::solver::iterative::sound_value_iteration;
use crate::solver::{Answers, Costs, Effort, MOST_COSTS};

/// A dense block of this many states is eliminated as soon as it is swept.
const FEW_STATES: usize = 600;

/// The answers for an expander whose steps take one turn, if the shortcut proves them.
pub(crate) fn answers(
    chain: Absorbing<'_>,
    reward: Option<&Reward>,
    options: &Options,
) -> Result<Option<Answered<Answers>>> {
    let (graph, endings) = (chain.graph(), chain.endings());
    let lanes = endings.names.len() + 2 * usize::from(reward.is_some());
    let applies = matches!(options.method, Method::Auto | Method::Iterative)
        && chain.has_unit_durations()
        && chain.forward_reach().is_none()
        && lanes <= MOST_COSTS
        && options.budget.affords(chain.bytes() + (24 * (lanes + 1) * chain.states()) as f64)
        && graph.is_scattered()
        && matches!(Levels::of(graph), Levels { widest: FEW_STATES.., order: None, depth: ..24 });
    let Some(Ok(values)) = applies.then(|| Rounded::new(chain)) else { return Ok(None) };
    let rows = values.rows(chain);

    let sample =
        (0..graph.len()).step_by(graph.len() / 256).filter(|&state| !graph.is_ending(state));
    let exit = |state| {
        rows.row(state).filter(|entry| graph.is_ending(entry.0)).map(|entry| entry.1).sum::<f64>()
            / rows.total(state)
    };
    let exits = Vec::from_iter(sample.map(exit).filter(|&chance| chance > 0.0));
    if exits.len() < 16 {
        // The chance to end would first have to spread from a few states.
        return Ok(None);
    }
    // A chance to end that is not rare can be found as a difference, and the likeliest ending as the rest.
    let is_common = exits.iter().sum::<f64>() / 256.0 * options.tolerance
        > 1e3 * f64::UNIT * graph.longest_row() as f64;
    let sole = endings.sole();
    let mut costs =
        if sole.is_some() && is_common { Costs::default() } else { Costs::of_endings(&rows) };
    let sums = Vec::from_iter(costs.lanes.iter().map(|lane| lane.iter().sum::<f64>()));
    let total = sums.iter().sum::<f64>();
    let likeliest = sums.iter().position(|&sum| is_common && sum >= total / 2.0);
    if let Some(likeliest) = likeliest {
        costs.lanes.remove(likeliest);
        costs.exits = 0;
    }
    let chances = costs.lanes.len();
    let tolerance = options.tolerance / if likeliest.is_some() { 1.2 } else { 1.0 };
    let mut signs = Vec::new();
    for (reward, negative) in
        reward.into_iter().flat_map(|reward| [(reward, false), (reward, true)])
    {
        let Ok(found) = reward::costs(&rows, reward, negative) else { return Ok(None) };
        if let Some((lane, slack)) = found {
            costs.lanes.push(lane);
            costs.slack += slack;
            signs.push(negative);
        }
    }
    let Some(mut found) =
        sound_value_iteration::lifetime(&rows, &costs, tolerance, &options.budget)?
    else {
        return Ok(None);
    };

    let certainly = |holds| Quantity::new(&f64::from(holds), Slack::NONE);
    let mut parts = [certainly(false), certainly(false)];
    signs
        .into_iter()
        .zip(found.totals.split_off(chances))
        .for_each(|(negative, total)| parts[usize::from(negative)] = total);
    if let Some(likeliest) = likeliest {
        let rest = found.totals.iter().fold(certainly(true), |rest, chance| rest.minus(chance));
        found.totals.insert(likeliest, rest);
    }
    let answer = Answers {
        expected_turns: found.mean,
        std_dev: if options.std_dev { found.std_dev } else { Quantity::infinite() },
        finish: certainly(true),
        never: certainly(false),
        turns_if_finished: None,
        endings: match sole {
            Some(sole) => (0..endings.names.len()).map(|index| certainly(index == sole)).collect(),
            None => found.totals.into_iter().map(Quantity::at_most_one).collect(),
        },
        reward: reward.map(|_| parts[0].minus(&parts[1])),
    };
    let effort = Effort { iterated: 1, iterations: found.sweeps, ..Effort::default() };
    let is_narrow =
        answer.endings.iter().chain(&answer.reward).all(|found| found.meets(options.tolerance));
    Ok(is_narrow.then_some(Answered { answer, method: Method::Iterative, effort }))
}
