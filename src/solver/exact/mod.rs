//! Method `exact`: fractions by p-adic lifting (Dixon 1982).
//!
//! The chain is factored once, by the same sparse elimination, modulo a prime. Each solve with
//! those factors gives one more digit of the answer in base `p`, until the digits fix a fraction.
//! The fractions are returned only after they satisfy the equations in integer arithmetic.

mod integers;
mod reconstruction;

use dashu_base::DivRem;
use dashu_int::{IBig, UBig};

use integers::{IntegerSystem, Side, common_denominator};
use reconstruction::Digits;

use super::equations::{Equations, Goal};
use super::{BlockSolver, Effort, Solver, direct};
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::{Absorbing, Rounded, Weighted};
use crate::error::{Error, Result};
use crate::graph::Components;
use crate::number::{Modular, Rational, Scalar, Slack};
use crate::parallel::map_pieces;

/// The longest predicted time that is accepted.
const MOST_SECONDS: f64 = 300.0;
/// The bound on a fraction's length is often far too high. Where it is past the limits, lifting
/// gets this long to show that the fraction is short after all.
const TRIAL_SECONDS: f64 = 0.3;
const TRIAL_DIGITS: usize = 4;

pub(crate) struct Lifting {
    live: Components,
    system: IntegerSystem,
    residues: Rounded<Modular>,
    modular: BlockSolver<Modular>,
    /// The inverse of each row's total, which turns a right side into a cost per visit.
    inverse_totals: Vec<Modular>,
}

impl Lifting {
    pub fn new(rows: &Weighted<'_, Rational>, live: &Components, budget: &Budget) -> Result<Self> {
        let bytes = IntegerSystem::bytes(rows.graph);
        budget.require(bytes, "the equations in whole numbers", &[Advice::DIRECT])?;
        let budget = budget.less(bytes);
        let residues = Rounded::new(rows.chain)?;
        let modular = direct::factor(&residues.rows(rows.chain), live, &budget)?;
        let system = IntegerSystem::new(rows, live, &budget)?;
        let inverse_totals =
            system.totals.iter().map(|total| Modular::from_integer(total).inverse()).collect();
        Ok(Self { live: live.clone(), system, residues, modular, inverse_totals })
    }

    /// The rough seconds that it takes to lift this many digits and turn them into fractions.
    fn seconds(&self, digits: usize) -> f64 {
        let (states, digits) = (self.system.len() as f64, digits as f64);
        let step = 30.0 * self.system.entries() as f64
            + 100.0 * states
            + 3.0 * self.modular.effort().fill as f64;
        1e-9 * (digits * step + digits * digits * (states + 300.0))
    }

    fn afford(&self, digits: usize, budget: &Budget) -> Result<()> {
        let work = format!(
            "exact fractions of up to {} digits for {} states",
            9 * digits,
            self.system.len()
        );
        let instead = &[Advice::DIRECT];
        budget.require(32.0 * (digits * self.system.len()) as f64, &work, instead)?;
        let seconds = self.seconds(digits);
        if seconds > MOST_SECONDS {
            return Err(
                Error::limit(format!("{work} would take about {seconds:.1e} s")).advise(instead)
            );
        }
        budget.require_time(seconds)
    }

    /// The solution modulo the prime.
    fn next_digit(
        &self,
        modular: &Equations<'_, Modular>,
        side: Side,
        residual: &[IBig],
    ) -> Result<Vec<u64>> {
        let mut values = vec![Modular::zero(); modular.rows.graph.len()];
        for ((&state, residual), inverse) in
            self.system.states.iter().zip(residual).zip(&self.inverse_totals)
        {
            let residue = Modular::from_integer(residual);
            values[state] = if side == Side::Totals { residue.times(inverse) } else { residue };
        }
        match side {
            Side::Totals => modular.totals(&mut values)?,
            Side::Flows => modular.visits(&mut values)?,
        };
        let digit = |(&state, inverse): (&usize, _)| {
            if side == Side::Totals { values[state] } else { values[state].times(inverse) }.value()
        };
        Ok(self.system.states.iter().zip(&self.inverse_totals).map(digit).collect())
    }

    /// Solves for a right side in fractions, and gives numerators over one denominator. `None` if
    /// the prime divides a pivot, a weight's denominator or a row's total, which leaves elimination
    /// in fractions.
    fn lift(
        &self,
        chain: Absorbing<'_>,
        side: Side,
        right: &[Rational],
        goal: &Goal,
    ) -> Result<Option<(Vec<IBig>, UBig)>> {
        let modular =
            Equations { rows: self.residues.rows(chain), solver: &self.modular, goal: *goal };
        let budget = &goal.budget.less(IntegerSystem::bytes(chain.graph()));
        let (right, scale) = common_denominator(right.iter());
        let most_digits =
            self.system.most_bits(&right) / Modular::PRIME.ilog2() as usize + TRIAL_DIGITS;
        let refusal = self.afford(most_digits, budget).err();
        let (mut digits, mut residual) = (Digits::default(), right.clone());
        loop {
            let digit = self.next_digit(&modular, side, &residual)?;
            self.system.subtract_product(side, &mut residual, |index| digit[index]);
            for entry in &mut residual {
                let (quotient, remainder) =
                    std::mem::take(entry).div_rem(IBig::from(Modular::PRIME));
                if !remainder.is_zero() {
                    return Ok(None);
                }
                *entry = quotient;
            }
            if let Some((numerators, denominator)) = digits.push(digit) {
                let mut difference: Vec<_> =
                    right.iter().map(|entry| entry * &denominator).collect();
                self.system.subtract_product(side, &mut difference, |index| &numerators[index]);
                if difference.iter().all(IBig::is_zero) {
                    return Ok(Some((numerators, denominator * scale)));
                }
            }

            budget.report("lifting fractions", digits.len() as f64 / most_digits as f64);
            if digits.len() >= TRIAL_DIGITS && self.seconds(digits.len()) > TRIAL_SECONDS {
                refusal.clone().map_or(Ok(()), Err)?;
            }
        }
    }

    /// Stores each numerator over `denominator` at its state.
    fn store(&self, mut numerators: Vec<IBig>, denominator: &UBig, values: &mut [Rational]) {
        const PIECE: usize = 64;
        let reduce = |numerator: &mut IBig| {
            Rational::from_parts(std::mem::take(numerator), denominator.clone())
        };
        let pieces = map_pieces(numerators.chunks_mut(PIECE), |piece| {
            Vec::from_iter(piece.iter_mut().map(reduce))
        });
        for (&state, fraction) in self.system.states.iter().zip(pieces.into_iter().flatten()) {
            values[state] = fraction;
        }
    }
}

impl Solver<Rational> for Lifting {
    fn totals(
        &self,
        rows: &Weighted<'_, Rational>,
        values: &mut [Rational],
        goal: &Goal,
    ) -> Result<Slack> {
        let mut right: Vec<_> = self
            .system
            .states
            .iter()
            .zip(&self.system.totals)
            .map(|(&state, total)| &values[state] * total)
            .collect();
        self.system
            .exits
            .iter()
            .for_each(|(index, target, weight)| right[*index] += &values[*target] * weight);
        let Some((numerators, denominator)) = self.lift(rows.chain, Side::Totals, &right, goal)?
        else {
            return direct::factor(rows, &self.live, &goal.budget)?.totals(rows, values, goal);
        };
        self.store(numerators, &denominator, values);
        Ok(Slack::NONE)
    }

    fn visits(
        &self,
        rows: &Weighted<'_, Rational>,
        mass: &mut [Rational],
        goal: &Goal,
    ) -> Result<Slack> {
        let right: Vec<_> = self.system.states.iter().map(|&state| mass[state].clone()).collect();
        let Some((flows, denominator)) = self.lift(rows.chain, Side::Flows, &right, goal)? else {
            return direct::factor(rows, &self.live, &goal.budget)?.visits(rows, mass, goal);
        };
        let mut arrivals = std::collections::BTreeMap::<usize, IBig>::new();
        self.system.exits.iter().for_each(|(index, target, weight)| {
            *arrivals.entry(*target).or_default() += &flows[*index] * weight
        });
        arrivals.into_iter().for_each(|(target, arrived)| {
            mass[target] += Rational::from_parts(arrived, denominator.clone())
        });
        self.store(
            flows.iter().zip(&self.system.totals).map(|(flow, total)| flow * total).collect(),
            &denominator,
            mass,
        );
        Ok(Slack::NONE)
    }

    fn effort(&self) -> Effort {
        self.modular.effort()
    }
}
