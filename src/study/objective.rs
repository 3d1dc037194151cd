//! Adding to a solution its totals and its optimum.

use super::solution::Solution;
use crate::advice::Advice;
use crate::board::Board;
use crate::chain::Aim;
use crate::engine::{Method, Options, Prepared, too_wide};
use crate::error::{Error, ErrorKind, Result};
use crate::number::Quantity;
use crate::reference::{Game, dp, sampling, simulate};

impl Prepared<'_> {
    /// What the objective stands for among the answers of `solution`.
    pub(super) fn aim(&self, solution: &Solution) -> Result<Option<Aim>> {
        let endings = || Vec::from_iter(solution.endings.iter().map(|ending| ending.0.clone()));
        self.objective()
            .map(|objective| objective.aim(&self.reward_names(), &endings()))
            .transpose()
    }

    /// The total with this index by the method of `options`. Finishing is certain.
    fn total(&self, index: usize, options: &Options) -> Result<Quantity> {
        let budget = &options.budget;
        match options.method {
            Method::Dp => {
                let [gains, losses] = self
                    .tableau(options)?
                    .total(index, dp::MOST_WORK, budget)?
                    .ok_or_else(dp::too_slow)?;
                Ok(dp::unproven(gains - losses))
            }
            Method::Simulate => {
                let game = self.tableau(options)?;
                Ok(sampling::answers(
                    &simulate(&game, Some(index), options.seed, budget)?,
                    Game::endings(&game),
                )
                .expected_turns)
            }
            _ => self.explicit(0.0, options)?.total(index, options),
        }
    }

    /// All `count` totals, if they are many and one solve can give them; or else none.
    fn many_totals(&self, count: usize, options: &Options) -> Result<Vec<Quantity>> {
        /// Up to so many get a solve each, which iteration proves more readily than a transposed one.
        const FEW_TOTALS: usize = 16;
        if count <= FEW_TOTALS || !options.method.proves_bounds() {
            return Ok(Vec::new());
        }
        match self.explicit(0.0, options)?.all_totals(options) {
            Err(error) if !error.is_final() => Ok(Vec::new()),
            totals => totals,
        }
    }

    /// `reward` is the index of the one that was asked for, which the matrix methods have found already.
    pub(super) fn add_totals(
        &self,
        solution: &mut Solution,
        reward: Option<usize>,
        options: &Options,
    ) -> Result<()> {
        let names = self.board().map(Board::totals).unwrap_or_default();
        let mut totals = Vec::new();
        if solution.never_probability.is_zero() {
            let mut at_once = self.many_totals(names.len(), options)?.into_iter();
            for (index, &name) in names.iter().enumerate() {
                let narrow = at_once.next().filter(|total| total.meets(options.tolerance));
                let known = solution.reward.clone().filter(|_| reward == Some(index)).or(narrow);
                let total = known.map_or_else(|| self.total(index, options), Ok)?;
                solution.notes.extend(too_wide(
                    &format!("total {name}"),
                    &total,
                    options.tolerance,
                ));
                totals.push((name.to_owned(), total));
            }
            solution.reward = reward
                .filter(|_| options.discount.is_none())
                .and_then(|index| Some(totals.get(index)?.1.clone()))
                .or(solution.reward.take());
        } else if !names.is_empty() && reward.is_none() {
            solution
                .notes
                .push("the totals have no value, because the game may never end".to_owned());
        }
        solution.totals = (!names.is_empty()).then_some(totals);
        Ok(())
    }

    /// A method without bounds gives its own figure: value iteration, or what it finds the play to be worth.
    pub(super) fn add_optimum(&self, solution: &mut Solution, options: &Options) -> Result<()> {
        let Some((objective, aim)) = self.objective().zip(self.aim(solution)?) else {
            return Ok(());
        };
        let optimal = self.optimal(options)?.map(|(optimal, _)| optimal);
        solution.objective = Some(objective.clone());
        solution.notes.extend(optimal.iter().flat_map(|optimal| optimal.notes.clone()));
        solution.effort.policies = optimal
            .filter(|_| options.method != Method::Dp)
            .map_or(0, |optimal| optimal.policies.max(1));
        solution.optimum = match (optimal.map(|optimal| &optimal.optimum), aim) {
            (Some(optimum), _)
                if options.method.proves_bounds()
                    || optimum.as_ref().is_none_or(Quantity::is_infinite) =>
            {
                optimum.clone()
            }
            (Some(_), _) if options.method == Method::Dp => {
                let found = self.tableau(options)?.optimum(
                    aim,
                    objective.is_maximum(),
                    dp::MOST_WORK,
                    &options.budget,
                )?;
                let (optimum, sweeps) = found.ok_or_else(|| {
                    Error::new(
                        ErrorKind::Convergence,
                        "value iteration does not converge in reasonable time on this model",
                    )
                    .advise(&[Advice::AUTO])
                })?;
                solution.effort.iterations = sweeps;
                Some(dp::unproven(optimum))
            }
            (_, Aim::Turns) => Some(solution.expected_turns.clone()),
            (_, Aim::Ending(ending)) => Some(solution.endings[ending].1.clone()),
            (_, Aim::Total(_)) if !solution.never_probability.is_zero() => None,
            (_, Aim::Total(index)) => Some(
                solution
                    .total(objective.name())
                    .cloned()
                    .map_or_else(|| self.total(index, options), Ok)?,
            ),
        };
        Ok(())
    }
}
