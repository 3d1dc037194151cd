//! Adding to a solution the residue of each rational answer.

use super::solution::{Solution, Span};
use crate::advice::Advice;
use crate::chain::Aim;
use crate::engine::{Method, Options, Prepared, Request};
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::number::{Exact, Prime, Quantity, Residue, Scalar};
use crate::question::Residues;

/// At most so many figures without a residue get a note each.
const MOST_NOTES: usize = 10;

/// A figure of a solution that is a fraction.
#[derive(Clone, Copy)]
enum Figure {
    Turns,
    Finish,
    Never,
    TurnsIfFinished,
    Reward,
    Optimum,
    Ending(usize),
    Total(usize),
    FinishWithin,
    EndingWithin(usize),
    RewardWithin,
}

impl Solution {
    /// Its figures that are fractions, in a fixed order.
    fn fractions(&mut self) -> Vec<(Figure, &mut Quantity)> {
        fn each(
            figure: fn(usize) -> Figure,
            named: &mut [(String, Quantity)],
        ) -> impl Iterator<Item = (Figure, &mut Quantity)> {
            named.iter_mut().enumerate().map(move |(index, (_, value))| (figure(index), value))
        }
        let mut all = vec![
            (Figure::Turns, &mut self.expected_turns),
            (Figure::Finish, &mut self.finish_probability),
            (Figure::Never, &mut self.never_probability),
        ];
        all.extend(Some(Figure::TurnsIfFinished).zip(self.expected_turns_if_finished.as_mut()));
        all.extend(Some(Figure::Reward).zip(self.reward.as_mut()));
        all.extend(Some(Figure::Optimum).zip(self.optimum.as_mut()));
        // In continuous time, nothing within a deadline is a fraction.
        if let Some(within) = self.within.as_mut().filter(|_| !self.is_continuous) {
            all.push((Figure::FinishWithin, &mut within.probability));
            all.extend(each(Figure::EndingWithin, &mut within.endings));
            all.extend(Some(Figure::RewardWithin).zip(within.reward.as_mut()));
        }
        all.extend(each(Figure::Ending, &mut self.endings));
        all.extend(each(Figure::Total, self.totals.as_deref_mut().unwrap_or_default()));
        all.retain(|(_, quantity)| !quantity.is_infinite() && !quantity.is_unknown());
        all
    }

    fn name_of(&self, figure: Figure) -> String {
        let ending = |index: usize| quoted(&self.endings[index].0);
        let totals = self.totals.as_deref().unwrap_or_default();
        match figure {
            Figure::Turns => "expected turns".to_owned(),
            Figure::Finish => "chance to finish".to_owned(),
            Figure::Never => "chance never to finish".to_owned(),
            Figure::TurnsIfFinished => "expected turns if finished".to_owned(),
            Figure::Reward => "reward".to_owned(),
            Figure::Optimum => "optimum".to_owned(),
            Figure::Ending(index) => format!("chance of {}", ending(index)),
            Figure::Total(index) => format!("total {}", quoted(&totals[index].0)),
            Figure::FinishWithin => "chance within the turns".to_owned(),
            Figure::EndingWithin(index) => format!("chance of {} within the turns", ending(index)),
            Figure::RewardWithin => "reward within the turns".to_owned(),
        }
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
        const WHY: &str = "the equations cannot be solved modulo the prime, as where it divides a \
                           pivot or the sum of a row";
        let is_exact = options.method == Method::Exact;
        if !is_exact || solution.fractions().iter().any(|(_, own)| own.exact().is_none()) {
            self.add_from_field(solution, prime, options).map_err(|error| match error.kind() {
                ErrorKind::Limit => error.advise(&[Advice::option("do without {}", "mod")]),
                _ => error,
            })?;
        }
        if solution.fractions().iter().all(|(_, quantity)| quantity.residue().is_some()) {
            return Ok(());
        }
        let mut exact = if is_exact {
            solution.clone()
        } else {
            let request =
                Request { modulus: None, more_rewards: Vec::new(), ..options.request.clone() };
            self.solve(&options.with_method(Method::Exact).asking(request)).map_err(|error| {
                error.while_in(format_args!("{WHY}, and fractions failed too")).instead(&[])
            })?
        };
        let fractions = Vec::from_iter(exact.fractions().iter().map(|(_, own)| own.exact()));
        let mut notes = Vec::new();
        for ((figure, quantity), fraction) in solution.fractions().into_iter().zip(fractions) {
            if quantity.residue().is_some() {
                continue;
            }
            let name = exact.name_of(figure);
            let Some(fraction) = fraction else {
                let cause =
                    format!("the {name} can be found only as a fraction, which is too long");
                return Err(Error::limit(cause).advise(&[Advice::option("do without {}", "mod")]));
            };
            quantity.set_residue(prime.residue(&fraction).value());
            if quantity.residue().is_none() && notes.len() < MOST_NOTES {
                let cause = "since the prime divides its denominator";
                notes.push(format!("the {name} has no residue, {cause}"));
            }
        }
        solution.notes.extend(notes);
        Ok(())
    }

    fn add_from_field(
        &self,
        solution: &mut Solution,
        prime: Prime,
        options: &Options,
    ) -> Result<()> {
        let has_deadline = solution.within.is_some() && !solution.is_continuous;
        let turns = options.request.within_turns().filter(|_| has_deadline);
        let find = |prepared: &Prepared<'_>| {
            Residues::new(prepared.explicit(0.0, options)?, prime, turns, &options.budget)
        };
        let Some(found) = find(self)? else { return Ok(()) };
        let reward = self.reward(options)?;
        let discounted = reward.map(|own| self.discounted(own, options)).transpose()?.flatten();
        let discounted = discounted.map(|model| find(&Prepared::new(&model))).transpose()?;
        // The residues that hold the reward, and its index there.
        let earned = match &discounted {
            Some(own) => own.as_ref().zip(Some(0)),
            None => Some(&found).zip(reward),
        };
        let one = prime.residue(&Exact::ONE);
        let sum =
            |terms: &[Residue]| terms.iter().fold(Residue::zero(), |sum, term| sum.plus(term));
        let finish = sum(&found.endings);
        let endings = found.endings.len();
        // The field has one play, and stops at every ending. The other figures are left to fractions.
        let aim = self.aim()?.filter(|_| solution.span == Span::Whole);
        let is_timed = self.plays_for_deadline(options)?;
        let is_resting =
            discounted.is_none() && self.explicit(0.0, options)?.chain.resting(reward)?.is_some();
        for (figure, quantity) in solution.fractions() {
            let residue = match figure {
                Figure::Turns => Some(found.finished_turns),
                Figure::Finish => Some(finish),
                Figure::Never => Some(one.minus(&finish)),
                Figure::TurnsIfFinished => Some(found.finished_turns.over(&finish)),
                Figure::Reward => earned.map(|(own, reward)| own.rewards[reward]),
                Figure::Optimum => aim.map(|aim| match aim {
                    Aim::Turns => found.finished_turns,
                    Aim::Total(index) => found.rewards[index],
                    Aim::Ending(_) if self.is_duel() => {
                        found.endings[0].plus(&sum(&found.endings[2..]).over(&one.plus(&one)))
                    }
                    Aim::Ending(index) => found.endings[index],
                }),
                Figure::Ending(index) => Some(found.endings[index]),
                Figure::Total(index) => Some(found.rewards[index]),
                Figure::FinishWithin | Figure::EndingWithin(_) if is_timed => None,
                Figure::RewardWithin if is_timed || is_resting => None,
                Figure::FinishWithin => Some(sum(&found.within[..endings])),
                Figure::EndingWithin(index) => Some(found.within[index]),
                Figure::RewardWithin => earned.map(|(own, reward)| own.within[endings + reward]),
            };
            // A constant learns its prime from the product.
            quantity.set_residue(residue.and_then(|residue| residue.times(&one).value()));
        }
        Ok(())
    }
}
