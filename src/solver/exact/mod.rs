//! Method `exact`: fractions by p-adic lifting (Dixon 1982).
//!
//! The chain is factored once, by the same sparse elimination, modulo a prime. Each solve with
//! those factors gives one more digit of the answer in base `p`, until the digits fix a fraction.
//! The fractions are returned only after they satisfy the equations in integer arithmetic.

mod integers;
mod reconstruction;

use dashu_base::DivRem;
use dashu_int::{IBig, UBig};
use rayon::prelude::*;

use integers::{IntegerSystem, Side, common_denominator};
use reconstruction::Digits;

use super::{BlockSolver, Effort, Solver, direct};
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::{Error, Result};
use crate::graph::Components;
use crate::number::{Modular, Rational, Scalar, Slack};

/// The longest predicted time that is accepted.
const MOST_SECONDS: f64 = 300.0;
/// The bound on a fraction's length is often far too high. Where it is past the limits, lifting
/// gets this long to show that the fraction is short after all.
const TRIAL_SECONDS: f64 = 0.3;
const TRIAL_DIGITS: usize = 4;

pub(crate) struct Lifting<'a> {
    rows: &'a Weighted<'a, Rational>,
    live: &'a Components,
    system: IntegerSystem,
    modular: BlockSolver<'a, Modular>,
    /// The inverse of each row's total, which turns a right side into a cost per visit.
    inverse_totals: Vec<Modular>,
    budget: Budget,
}

impl<'a> Lifting<'a> {
    /// `residues` is the same chain as `rows`.
    pub fn new(
        rows: &'a Weighted<'a, Rational>,
        residues: &'a Weighted<'a, Modular>,
        live: &'a Components,
        budget: &Budget,
    ) -> Result<Self> {
        let bytes = IntegerSystem::bytes(rows.graph);
        budget.require(bytes, "the equations in whole numbers", "try --method direct")?;
        let budget = budget.less(bytes);
        let modular = direct::factor(residues, live, &budget)?;
        let system = IntegerSystem::new(rows, live, &budget)?;
        let inverse_totals =
            system.totals.iter().map(|total| Modular::from_integer(total).inverse()).collect();
        Ok(Self { rows, live, system, modular, inverse_totals, budget })
    }

    /// The rough seconds that it takes to lift this many digits and turn them into fractions.
    fn seconds(&self, digits: usize) -> f64 {
        let (states, digits) = (self.system.len() as f64, digits as f64);
        let step = 30.0 * self.system.entries() as f64
            + 100.0 * states
            + 3.0 * self.modular.effort().fill as f64;
        1e-9 * (digits * step + digits * digits * (states + 300.0))
    }

    fn afford(&self, digits: usize) -> Result<()> {
        let work = format!(
            "exact fractions of up to {} digits for {} states",
            9 * digits,
            self.system.len()
        );
        let instead = "try --method direct, whose bounds are proven";
        self.budget.require(32.0 * (digits * self.system.len()) as f64, &work, instead)?;
        let seconds = self.seconds(digits);
        if seconds > MOST_SECONDS {
            return Err(Error::limit(format!(
                "{work} would take about {seconds:.1e} s; {instead}"
            )));
        }
        self.budget.require_time(seconds)
    }

    /// The solution modulo the prime.
    fn next_digit(&self, side: Side, residual: &[IBig]) -> Result<Vec<u64>> {
        let mut values = vec![Modular::zero(); self.rows.graph.len()];
        for ((&state, residual), inverse) in
            self.system.states.iter().zip(residual).zip(&self.inverse_totals)
        {
            let residue = Modular::from_integer(residual);
            values[state] = if side == Side::Totals { residue.times(inverse) } else { residue };
        }
        match side {
            Side::Totals => self.modular.totals(&mut values)?,
            Side::Flows => self.modular.visits(&mut values)?,
        };
        let digit = |(&state, inverse): (&usize, _)| {
            if side == Side::Totals { values[state] } else { values[state].times(inverse) }.value()
        };
        Ok(self.system.states.iter().zip(&self.inverse_totals).map(digit).collect())
    }

    /// Solves for a right side in fractions, and gives numerators over one denominator. `None` if
    /// the prime divides a pivot, a weight's denominator or a row's total.
    fn lift(&self, side: Side, right: &[Rational]) -> Result<Option<(Vec<IBig>, UBig)>> {
        let (right, scale) = common_denominator(right.iter());
        let most_digits =
            self.system.most_bits(&right) / Modular::PRIME.ilog2() as usize + TRIAL_DIGITS;
        let refusal = self.afford(most_digits).err();
        let (mut digits, mut residual) = (Digits::default(), right.clone());
        loop {
            let digit = self.next_digit(side, &residual)?;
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
            self.budget.check_time()?;
            self.budget.report("lifting fractions", digits.len() as f64 / most_digits as f64);
            if digits.len() >= TRIAL_DIGITS && self.seconds(digits.len()) > TRIAL_SECONDS {
                refusal.clone().map_or(Ok(()), Err)?;
            }
        }
    }

    /// Elimination in fractions: slow, but it needs no prime.
    fn in_fractions(&self) -> Result<BlockSolver<'a, Rational>> {
        direct::factor(self.rows, self.live, &self.budget)
    }

    /// Stores each numerator over `denominator` at its state.
    fn store(&self, numerators: Vec<IBig>, denominator: &UBig, values: &mut [Rational]) {
        let reduce = |numerator| Rational::from_parts(numerator, denominator.clone());
        let fractions: Vec<_> = numerators.into_par_iter().with_min_len(64).map(reduce).collect();
        self.system
            .states
            .iter()
            .zip(fractions)
            .for_each(|(&state, fraction)| values[state] = fraction);
    }
}

impl Solver<Rational> for Lifting<'_> {
    fn totals(&self, values: &mut [Rational]) -> Result<Slack> {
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
        let Some((numerators, denominator)) = self.lift(Side::Totals, &right)? else {
            return self.in_fractions()?.totals(values);
        };
        self.store(numerators, &denominator, values);
        Ok(Slack::NONE)
    }

    fn visits(&self, mass: &mut [Rational]) -> Result<Slack> {
        let right: Vec<_> = self.system.states.iter().map(|&state| mass[state].clone()).collect();
        let Some((flows, denominator)) = self.lift(Side::Flows, &right)? else {
            return self.in_fractions()?.visits(mass);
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
