//! Method `exact`: fractions by p-adic lifting (Dixon 1982).
//!
//! The chain is factored once, by the same sparse elimination, modulo a prime. Each solve with
//! those factors gives one more digit of the answer in base `p`, until the digits fix a fraction.
//! The fractions are returned only after they satisfy the equations in integer arithmetic.

mod integers;
mod reconstruction;

use dashu_base::DivRem;
use dashu_int::{IBig, UBig};

use integers::{IntegerSystem, common_denominator};
use reconstruction::{BASE, Digits, Fractions};

use super::{BlockSolver, Direction, Effort, Equations, Solver, Task, direct};
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::{Rounded, Weighted};
use crate::error::{Error, Result};
use crate::graph::Components;
use crate::number::{Prime, Rational, Residue, Scalar, Slack};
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
    residues: Rounded<Residue>,
    modular: BlockSolver<Residue>,
    /// The inverse of each row's total, which turns a right side into a cost per visit.
    inverse_totals: Vec<Residue>,
}

impl Lifting {
    pub fn new(rows: &Weighted<'_, Rational>, live: &Components, budget: &Budget) -> Result<Self> {
        let bytes = IntegerSystem::bytes(rows.graph);
        budget.require(bytes, "the equations in whole numbers", &[Advice::DIRECT])?;
        let budget = budget.less(bytes);
        let residues = Rounded::by(rows.chain, |number| Prime::LIFTING.residue(number))?;
        let modular = direct::factor(&residues.rows(rows.chain), live, &budget)?;
        let system = IntegerSystem::new(rows, live, &budget)?;
        let inverse_totals =
            system.totals.iter().map(|total| Prime::LIFTING.integer(total).inverse()).collect();
        Ok(Self { live: live.clone(), system, residues, modular, inverse_totals })
    }

    /// The rough seconds that it takes to lift this many digits and turn them into fractions.
    fn seconds(&self, digits: usize) -> f64 {
        let states = self.system.len() as f64;
        let digits = digits as f64;
        let step = 30.0 * self.system.entries() as f64
            + 100.0 * states
            + 3.0 * self.modular.effort().fill as f64;
        1e-9 * (digits * step + digits * digits * (states + 300.0))
    }

    fn afford(&self, digits: usize, budget: &Budget) -> Result<()> {
        let states = self.system.len();
        let work = format!("exact fractions of up to {} digits for {states} states", 9 * digits);
        let instead = &[Advice::DIRECT];
        budget.require(32.0 * digits as f64 * states as f64, &work, instead)?;
        let seconds = self.seconds(digits);
        if seconds > MOST_SECONDS {
            let cause = format!("{work} would take about {seconds:.1e} s");
            return Err(Error::limit(cause).advise(instead));
        }
        budget.require_time(seconds)
    }

    /// The solution modulo the prime, unless that divides a divisor.
    fn next_digit(
        &self,
        modular: &Equations<'_, Residue>,
        direction: Direction,
        residual: &[IBig],
    ) -> Result<Option<Vec<u64>>> {
        // Totals are solved from the cost of a visit, and visits are the flows times the rows' totals.
        let scaled = |index: usize, residue: Residue, when: Direction| {
            if direction == when { residue.times(&self.inverse_totals[index]) } else { residue }
        };
        let states = || self.system.states.iter().copied().enumerate();
        let mut values = vec![Residue::zero(); modular.rows.graph.len()];
        for (index, state) in states() {
            values[state] =
                scaled(index, Prime::LIFTING.integer(&residual[index]), Direction::Totals);
        }
        modular.solve(direction, &mut values)?;
        Ok(states()
            .map(|(index, state)| scaled(index, values[state], Direction::Visits).value())
            .collect())
    }

    /// Solves for a right side in fractions, and gives numerators over one denominator. `None` if
    /// the prime divides a pivot, a weight's denominator or a row's total, which leaves elimination
    /// in fractions.
    fn lift(&self, task: &Task<'_, Rational>, right: &[Rational]) -> Result<Option<Fractions>> {
        let Task { direction, rows: &Weighted { chain, .. }, goal } = *task;
        let modular =
            Equations { rows: self.residues.rows(chain), solver: &self.modular, goal: *goal };
        let budget = &goal.budget.less(IntegerSystem::bytes(chain.graph()));
        let (right, scale) = common_denominator(right.iter());
        let most_digits = self.system.most_bits(&right) / BASE.ilog2() as usize + TRIAL_DIGITS;
        let refusal = self.afford(most_digits, budget).err();
        let mut digits = Digits::default();
        let mut residual = right.clone();
        loop {
            let Some(digit) = self.next_digit(&modular, direction, &residual)? else {
                return Ok(None);
            };
            self.system.subtract_product(direction, &mut residual, |index| digit[index]);
            for entry in &mut residual {
                let (quotient, remainder) = std::mem::take(entry).div_rem(IBig::from(BASE));
                if !remainder.is_zero() {
                    return Ok(None);
                }
                *entry = quotient;
            }
            if let Some((numerators, denominator)) = digits.push(digit) {
                let mut difference: Vec<_> =
                    right.iter().map(|entry| entry * &denominator).collect();
                self.system
                    .subtract_product(direction, &mut difference, |index| &numerators[index]);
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
    fn solve(&self, task: &Task<'_, Rational>, values: &mut [Rational]) -> Result<Slack> {
        let Task { direction, rows, goal } = *task;
        let IntegerSystem { states, totals, exits, .. } = &self.system;
        let mut right = Vec::from_iter(states.iter().map(|&state| values[state].clone()));
        if direction == Direction::Totals {
            for (cost, total) in right.iter_mut().zip(totals) {
                *cost = &*cost * total;
            }
            for (index, target, weight) in exits {
                right[*index] += &values[*target] * weight;
            }
        }
        let Some((mut numerators, denominator)) = self.lift(task, &right)? else {
            return direct::factor(rows, &self.live, &goal.budget)?.solve(task, values);
        };
        if direction == Direction::Visits {
            // What was lifted is the flow along each unit of weight.
            let mut arrivals = std::collections::BTreeMap::<usize, IBig>::new();
            for (index, target, weight) in exits {
                *arrivals.entry(*target).or_default() += &numerators[*index] * weight;
            }
            for (target, arrived) in arrivals {
                values[target] += Rational::from_parts(arrived, denominator.clone());
            }
            for (flow, total) in numerators.iter_mut().zip(totals) {
                *flow *= total;
            }
        }
        self.store(numerators, &denominator, values);
        Ok(Slack::NONE)
    }

    fn effort(&self) -> Effort {
        self.modular.effort()
    }
}
