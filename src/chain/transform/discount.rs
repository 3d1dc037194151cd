//! Discounting, as a chance to be lost on the way.

use dashu_base::BitTest;
use rustc_hash::{FxHashMap, FxHashSet};

use super::continuous::row_sums;
use crate::chain::builder::Builder;
use crate::chain::model::{Absorbing, Chain};
use crate::chain::names::Names;
use crate::chain::reward::Reward;
use crate::chain::values::ValueId;
use crate::error::{Error, Result};
use crate::graph::pairs;
use crate::number::{Exact, Precise, Rational};

/// The most bits of the factor for one long stay.
const MOST_BITS: u64 = 100_000;

impl Absorbing<'_> {
    /// The chain whose one reward has as its plain total that of `reward`, with what is earned in turn `t`
    /// counting `(1 + rate)^-t`. It has one more state and ending, for walks that are lost. In continuous time,
    /// the logarithm of `1 + rate` is rounded to 28 digits.
    pub fn discounted(self, reward: usize, rate: &Exact) -> Result<Chain> {
        let growth = Rational::ONE + rate.to_rational();
        let lost = self.states() as u32;
        let force = Exact::from_precise(ln_1p(rate.to_precise()));
        let (indices, sums) = row_sums(self);
        let mut builder = Builder::new(self.value_table(), self.states() + 1, self.transitions());
        let mut entries = Vec::new();
        let mut losses = FxHashMap::default();
        let mut amounts = self.reward_per_visit(&self.rewards()[reward]);
        let opening = self.opening_states();
        for (state, amount) in amounts.iter_mut().enumerate() {
            if self.graph().is_ending(state) {
                builder.push_ending(0);
                continue;
            }
            let turns = if self.is_continuous() {
                u64::from(!self.duration(state).is_zero())
            } else {
                self.whole_turns(state)?
            };
            if turns.saturating_mul(growth.numerator().bit_len() as u64) > MOST_BITS {
                let name = self.state_name(state);
                return Err(Error::limit(format!("state {name} lasts too many turns to discount")));
            }
            let loss = *losses.entry((indices[state], turns)).or_insert_with(|| match turns {
                1 if self.is_continuous() => builder.values.add(&force),
                _ => builder.values.add(&Exact::from_rational(
                    &sums[indices[state] as usize] * (growth.pow(turns as isize) - Rational::ONE),
                )),
            });
            if !amount.is_zero() && self.is_continuous() {
                *amount =
                    Exact::from_rational(amount.to_rational() / self.duration(state).to_rational());
            } else if !amount.is_zero() && turns == 0 {
                // It belongs to the turn that has just been paid for.
                if opening.contains(&state) {
                    return Err(Error::unsupported(format!(
                        "state {} earns before the first turn, which cannot be discounted",
                        self.state_name(state)
                    )));
                }
                *amount = Exact::from_rational(amount.to_rational() * &growth);
            }
            entries.extend(pairs(self.slices(state)).chain([(lost, loss)]));
            builder.push_row(&mut entries, self.matrix.duration(state));
        }
        builder.push_ending(0);
        let on_states = (0..)
            .zip(amounts)
            .filter(|(state, amount)| !amount.is_zero() && !self.graph().is_ending(*state as usize))
            .collect();
        let chain = builder.finish(self.start(), vec![String::new()], Names::Numbered { first: 0 });
        let chain = Chain { rewards: vec![Reward { on_states, ..Reward::default() }], ..chain };
        if !self.is_continuous() {
            return Ok(chain);
        }
        let mut chain = chain.in_continuous_time(Vec::new());
        if let Some(durations) = &mut chain.matrix.durations {
            // A state that only draws the start takes no time.
            durations[self.own_states()..self.states()].fill(ValueId::ZERO);
        }
        Ok(chain)
    }

    /// The states that a walk can pass before any time does.
    fn opening_states(self) -> FxHashSet<usize> {
        let mut found = FxHashSet::default();
        let mut due = vec![self.start()];
        while let Some(state) = due.pop() {
            if self.duration(state).is_zero() && found.insert(state) {
                due.extend(self.graph().successors(state).iter().map(|&target| target as usize));
            }
        }
        found
    }
}

/// `ln(1 + x)`: square roots bring `x` near 0, where the series of `2 atanh(x / (2 + x))` is short.
fn ln_1p(mut x: Precise) -> Precise {
    let one = Precise::one();
    let mut factor = Precise::from_count(2);
    while x > Precise::from_f64(0.1) {
        (x, factor) = (x / ((one + x).sqrt() + one), factor + factor);
    }
    let z = x / (one + one + x);
    let term = |power: u64| one / Precise::from_count(2 * power + 1);
    factor * z * (0..16).rev().fold(Precise::zero(), |sum, power| sum * z * z + term(power))
}
