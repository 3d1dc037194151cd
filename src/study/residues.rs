//! Adding to a solution the residue of each rational answer.

use super::solution::Solution;
use crate::chain::Aim;
use crate::engine::{Method, Options, Prepared};
use crate::error::{Error, Result, quoted};
use crate::number::Scalar;
use crate::number::{Exact, Prime, Quantity, Residue};
use crate::question::Residues;

impl Solution {
    /// The answers that are fractions, each with its name, in a fixed order.
    fn fractions(&mut self) -> Vec<(String, &mut Quantity)> {
        // In continuous time, nothing within a deadline is a fraction.
        let within =
            self.within.as_mut().filter(|_| !self.is_continuous).into_iter().flat_map(|within| {
                let endings = within.endings.iter_mut().map(|(name, chance)| {
                    (format!("chance of {} within the turns", quoted(name)), chance)
                });
                let reward = within
                    .reward
                    .as_mut()
                    .map(|reward| ("reward within the turns".to_owned(), reward));
                [("chance within the turns".to_owned(), &mut within.probability)]
                    .into_iter()
                    .chain(endings)
                    .chain(reward)
            });
        let named = [
            ("expected turns", Some(&mut self.expected_turns)),
            ("chance to finish", Some(&mut self.finish_probability)),
            ("chance never to finish", Some(&mut self.never_probability)),
            ("expected turns if finished", self.expected_turns_if_finished.as_mut()),
            ("reward", self.reward.as_mut()),
            ("optimum", self.optimum.as_mut()),
        ];
        let named =
            named.into_iter().filter_map(|(name, quantity)| Some((name.to_owned(), quantity?)));
        let endings = self
            .endings
            .iter_mut()
            .map(|(name, chance)| (format!("chance of {}", quoted(name)), chance));
        let totals = self
            .totals
            .iter_mut()
            .flatten()
            .map(|(name, total)| (format!("total {}", quoted(name)), total));
        named
            .chain(within)
            .chain(endings)
            .chain(totals)
            .filter(|(_, quantity)| !quantity.is_infinite())
            .collect()
    }
}

impl Prepared<'_> {
    /// Computes in the field; where that divides by zero, takes the fractions.
    pub(super) fn add_residues(
        &self,
        solution: &mut Solution,
        prime: Prime,
        options: &Options,
    ) -> Result<()> {
        if solution.is_continuous && options.discount.is_some() {
            return Err(Error::unsupported(
                "needs fractions, which a discount in continuous time does not give",
            )
            .of_option("mod"));
        }
        if options.method != Method::Exact
            || solution.fractions().iter().any(|(_, quantity)| quantity.exact().is_none())
        {
            self.add_from_field(solution, prime, options)?;
        }
        let is_open = |solution: &mut Solution| {
            solution.fractions().iter().any(|(_, quantity)| quantity.residue().is_none())
        };
        if !is_open(solution) {
            return Ok(());
        }
        let why = "the equations cannot be solved modulo the prime, which divides a pivot or the sum of a row";
        let exact = Options {
            std_dev: false,
            check: false,
            modulus: None,
            players: None,
            ..options.with_method(Method::Exact)
        };
        let mut exact = match options.method {
            Method::Exact => solution.clone(),
            _ => self.solve(&exact).map_err(|error| {
                error.while_in(format_args!("{why}, and fractions failed too")).instead(&[])
            })?,
        };
        let mut missing = Vec::new();
        for ((name, quantity), (_, exact)) in solution
            .fractions()
            .into_iter()
            .zip(exact.fractions())
            .filter(|pair| pair.0.1.residue().is_none())
        {
            let exact = exact.exact().ok_or_else(|| {
                Error::limit(format!("{why}, and the {name} is too long a fraction"))
            })?;
            quantity.set_residue(prime.residue(&exact).value());
            missing.extend(quantity.residue().is_none().then(|| {
                format!("the {name} has no residue, since the prime divides its denominator")
            }));
        }
        solution.notes.extend(missing.into_iter().take(10));
        Ok(())
    }

    fn add_from_field(
        &self,
        solution: &mut Solution,
        prime: Prime,
        options: &Options,
    ) -> Result<()> {
        let find = |prepared: &Prepared<'_>| {
            Residues::new(
                prepared.explicit(0.0, options)?,
                prime,
                options.within.filter(|_| !solution.is_continuous),
                &options.budget,
            )
        };
        let (reward, discounted) =
            (self.reward(options)?, self.discounted(self.reward(options)?, options)?);
        let (Some(found), discounted) =
            (find(self)?, discounted.map(|model| find(&Prepared::new(&model))).transpose()?)
        else {
            return Ok(());
        };
        let one = prime.residue(&Exact::ONE);
        let set = |quantity: Option<&mut Quantity>, residue: Residue| {
            quantity
                .filter(|quantity| !quantity.is_infinite())
                .into_iter()
                .for_each(|quantity| quantity.set_residue(residue.times(&one).value()));
        };
        let finish = found.endings.iter().fold(Residue::zero(), |sum, chance| sum.plus(chance));
        set(Some(&mut solution.expected_turns), found.finished_turns);
        set(Some(&mut solution.finish_probability), finish);
        set(Some(&mut solution.never_probability), one.minus(&finish));
        set(solution.expected_turns_if_finished.as_mut(), found.finished_turns.over(&finish));
        solution
            .endings
            .iter_mut()
            .zip(&found.endings)
            .for_each(|(ending, &chance)| set(Some(&mut ending.1), chance));
        solution
            .totals
            .iter_mut()
            .flatten()
            .zip(&found.rewards)
            .for_each(|(total, &residue)| set(Some(&mut total.1), residue));
        let earner = discounted
            .as_ref()
            .map_or(reward.map(|reward| (&found, reward)), |own| Some((own.as_ref()?, 0)));
        earner
            .into_iter()
            .for_each(|(found, reward)| set(solution.reward.as_mut(), found.rewards[reward]));
        if let Some(within) = solution.within.as_mut().filter(|_| !solution.is_continuous) {
            let chances = &found.within[..found.endings.len()];
            set(
                Some(&mut within.probability),
                chances.iter().fold(Residue::zero(), |sum, chance| sum.plus(chance)),
            );
            within
                .endings
                .iter_mut()
                .zip(chances)
                .for_each(|(ending, &chance)| set(Some(&mut ending.1), chance));
            earner.into_iter().for_each(|(found, reward)| {
                set(within.reward.as_mut(), found.within[found.endings.len() + reward])
            });
        }
        match self.aim(solution)? {
            Some(Aim::Turns) => set(solution.optimum.as_mut(), found.finished_turns),
            Some(Aim::Total(reward)) => set(solution.optimum.as_mut(), found.rewards[reward]),
            Some(Aim::Ending(ending)) => set(solution.optimum.as_mut(), found.endings[ending]),
            None => {}
        }
        Ok(())
    }
}
