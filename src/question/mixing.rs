//! The shortcut of `auto` and `iterative` for a large chain that mixes quickly.
//!
//! There, finding the components and copying them would take as long as the iteration itself.

use crate::chain::{Absorbing, Rounded};
use crate::engine::{Answered, Method, Options, VECTORS};
use crate::error::Result;
use crate::number::{Quantity, Slack};
use crate::solver::iterative::sound_value_iteration;
use crate::solver::{Answers, Effort};

/// The answers for an expander with one ending and steps of one turn, if the shortcut proves them.
pub(crate) fn answers(
    chain: Absorbing<'_>,
    options: &Options,
) -> Result<Option<Answered<Answers>>> {
    let applies = matches!(options.method, Method::Auto | Method::Iterative)
        && chain.has_unit_durations()
        && chain.forward_reach().is_none()
        && chain.graph().expands_from(chain.start())
        && options.budget.affords(chain.bytes() + (VECTORS * 8 * chain.states()) as f64);
    let Some(ending) = applies.then(|| chain.endings().sole()).flatten() else { return Ok(None) };
    let Ok(values) = Rounded::new(chain) else { return Ok(None) };
    let Some(turns) =
        sound_value_iteration::lifetime(&values.rows(chain), options.tolerance, &options.budget)?
    else {
        return Ok(None);
    };
    let certainly = |holds| Quantity::new(&f64::from(holds), Slack::NONE);
    let answer = Answers {
        expected_turns: Quantity::new(&turns.mean, turns.slack),
        std_dev: match options.std_dev {
            true => Quantity::new(
                &turns.variance.sqrt(),
                Slack(-0.501 * (-turns.doubt / turns.variance).ln_1p() + f64::EPSILON),
            ),
            false => Quantity::infinite(),
        },
        finish: certainly(true),
        never: certainly(false),
        turns_if_finished: None,
        endings: (0..chain.endings().names.len()).map(|index| certainly(index == ending)).collect(),
        reward: None,
    };
    let effort = Effort { iterated: 1, iterations: turns.sweeps, ..Effort::default() };
    Ok(Some(Answered { answer, method: Method::Iterative, effort }))
}
