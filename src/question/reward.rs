//! The expected total of a reward until an ending.

use crate::chain::{Reward, Weighted};
use crate::engine::{Instance, Options, Question, require_accuracy};
use crate::error::{Error, Result};
use crate::number::{Exact, Quantity, Real, Slack, check_range};
use crate::solver::Equations;

/// Gains and losses are totalled apart, so that only the last step subtracts. Each part is held to the
/// tolerance, and their difference may be wider. Finishing is certain.
pub(super) struct Total<'a> {
    pub reward: &'a Reward,
    pub tolerance: f64,
}

impl Question for Total<'_> {
    type Answer = Quantity;

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Quantity> {
        let [gains, losses] = totals(equations, self.reward, |_| false)?
            .map(|(totals, slack)| Quantity::new(&totals[equations.rows.chain.start()], slack));
        require_accuracy(&gains, self.tolerance)?;
        require_accuracy(&losses, self.tolerance)?;
        Ok(gains.minus(&losses))
    }
}

/// Every reward's total from one transposed solve: the visits to each state times what a visit earns.
struct AllTotals;

impl Question for AllTotals {
    type Answer = Vec<Quantity>;

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Vec<Quantity>> {
        let chain = equations.rows.chain;
        let mut visits = equations.rows.zeros();
        visits[chain.start()] = S::one();
        let slack = equations.visits(&mut visits)?;
        check_range(&visits)?;
        let total = |reward| {
            equations.goal.budget.check_time()?;
            let earnings = chain.earnings(reward);
            let mut gains = S::zero();
            let mut losses = S::zero();
            for (state, amount) in &earnings {
                let size = Some(S::from_exact(&amount.abs())).filter(S::in_range);
                let part = if amount.is_negative() { &mut losses } else { &mut gains };
                part.add_product(&visits[*state], &size.ok_or_else(Error::range)?);
            }
            let slack = slack + Slack::roundings::<S>(earnings.len() + 2);
            Ok(Quantity::new(&gains, slack).minus(&Quantity::new(&losses, slack)))
        };
        chain.rewards().iter().map(total).collect()
    }
}

/// The totals of the gains and of the losses from every state, with their slack. The `unwanted` states earn nothing.
pub(super) fn totals<S: Real>(
    equations: &Equations<'_, S>,
    reward: &Reward,
    unwanted: impl Fn(usize) -> bool,
) -> Result<[(Vec<S>, Slack); 2]> {
    let part = |negative| {
        let Some((mut costs, rounding)) = costs(&equations.rows, reward, negative)? else {
            return Ok((equations.rows.zeros(), Slack::NONE));
        };
        for state in (0..costs.len()).filter(|&state| unwanted(state)) {
            costs[state] = S::zero();
        }
        equations.totals(&mut costs).map(|slack| (costs, slack + rounding))
    };
    Ok([part(false)?, part(true)?])
}

/// What a visit to each state earns of those amounts, with its rounding; `None` if there are none.
pub(crate) fn costs<S: Real>(
    rows: &Weighted<'_, S>,
    reward: &Reward,
    negative: bool,
) -> Result<Option<(Vec<S>, Slack)>> {
    let size = |amount: &Exact| {
        (amount.is_negative() == negative && !amount.is_zero())
            .then(|| S::from_exact(&amount.abs()))
    };
    let mut costs = rows.zeros();
    let mut terms = vec![0_usize; rows.graph.len()];
    let mut earn = |state: usize, amount: S, chance: S| {
        // Each amount meets the roundings of its row's total, and those of the sum of amounts.
        terms[state] = terms[state].max(rows.graph.successors(state).len() + 5) + 1;
        costs[state].add_product(&amount, &chance);
        if amount.in_range() && chance.in_range() { Ok(()) } else { Err(Error::range()) }
    };
    for (state, amount) in
        reward.on_states.iter().filter(|entry| !rows.graph.is_ending(entry.0 as usize))
    {
        size(amount).map(|size| earn(*state as usize, size, S::one())).transpose()?;
    }
    let mut total = (usize::MAX, S::zero());
    for (from, to, amount) in &reward.on_transitions {
        let from = *from as usize;
        let (Some(size), Ok(index)) = (size(amount), rows.graph.successors(from).binary_search(to))
        else {
            continue;
        };
        if total.0 != from {
            total = (from, rows.total(from));
        }
        earn(from, size, rows.weight(from, index).over(&total.1))?;
    }
    let roundings = terms.into_iter().max().filter(|&most| most > 0);
    Ok(roundings.map(|roundings| (costs, Slack::roundings::<S>(roundings))))
}

impl Instance<'_> {
    /// The totals of all rewards, for the price of one. Each is as narrow as that one solve proves it.
    pub(crate) fn all_totals(self, options: &Options) -> Result<Vec<Quantity>> {
        Ok(self.ask(&self.qualitative().live, &AllTotals, options)?.answer)
    }
}
