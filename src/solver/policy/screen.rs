//! Ruling out actions under a discount, before any policy is solved (MacQueen 1967).
//!
//! Let one step of value iteration change the values `v` by `d`. Then the optimum less `v` lies between
//! the least and the most of `d / (1 - beta)`, where `beta` is the discount factor. So an action that `v`
//! puts more than the width of that range below another is in no best play. Modified policy iteration
//! (Puterman and Shin 1978) makes the range narrow.

use super::process::mean;
use crate::budget::Budget;
use crate::chain::{Absorbing, Rounded, Weighted};
use crate::error::Result;
use crate::graph::SparseRows;
use crate::number::{Exact, ExactList};
use crate::parallel::{by_rows, in_pool};

/// With fewer options than this for each state, there is too little to rule out.
const LEAST_OPTIONS: usize = 4;
const MOST_ROUNDS: usize = 40;
/// The rounds end once the range is this share of the spread of the values.
const NARROW: f64 = 1e-6;
/// A policy alone is swept until it changes the values this much less than its round did.
const EVALUATION: f64 = 0.02;
/// Those sweeps follow at most so many times the entries of a round.
const EVALUATION_WORK: usize = 2;

/// The ways that a best play may take.
pub(crate) struct Contenders {
    /// For each state, the index of each such way, and what it earns.
    pub ways: SparseRows<Exact>,
    pub rounds: usize,
}

struct Screen<'a> {
    chain: Absorbing<'a>,
    /// The rows of the states, and the different ones of the options.
    plain: Weighted<'a, f64>,
    shared: Weighted<'a, f64>,
    row_of: &'a [u32],
    of_states: &'a [Exact],
    of_options: &'a ExactList,
    /// 1 to maximize the amounts, and -1 to minimize them.
    sign: f64,
    beta: f64,
}

/// The contenders for the best total of a `reward` that is discounted at `rate`. `None` unless every
/// step takes one turn, the states have many options, and doubles can hold their numbers.
pub(crate) fn screen(
    chain: Absorbing<'_>,
    reward: usize,
    rate: &Exact,
    is_negated: bool,
    budget: &Budget,
) -> Result<Option<Contenders>> {
    let Some(choices) = chain.choices() else { return Ok(None) };
    let has_unit_steps = chain.has_unit_durations() && choices.are_instant();
    if !has_unit_steps || rate.is_zero() || choices.len() < LEAST_OPTIONS * chain.states() {
        return Ok(None);
    }
    let Ok(numbers) = Rounded::new(chain) else { return Ok(None) };
    let (rows, row_of) = choices.rows();
    let plain = numbers.rows(chain);
    let screen = Screen {
        chain,
        plain,
        shared: plain.with_rows(rows),
        row_of,
        of_states: &chain.reward_per_visit(&chain.rewards()[reward]),
        of_options: &chain.reward_per_option(reward),
        sign: if is_negated { -1.0 } else { 1.0 },
        beta: 1.0 / (1.0 + rate.to_f64()),
    };
    // The turns that count, which is `1 / (1 - beta)`.
    let horizon = 1.0 + 1.0 / rate.to_f64();
    in_pool(choices.len(), || screen.run(horizon, budget))
}

/// The most less the least of some `numbers`.
fn spread(numbers: impl Iterator<Item = f64>) -> f64 {
    let widen = |(least, most): (f64, f64), number: f64| (least.min(number), most.max(number));
    let (least, most) = numbers.fold((f64::INFINITY, f64::NEG_INFINITY), widen);
    most - least
}

fn largest(numbers: impl Iterator<Item = f64>) -> f64 {
    numbers.fold(0.0, |most, number| if number.abs() > most { number.abs() } else { most })
}

impl Screen<'_> {
    fn run(&self, horizon: f64, budget: &Budget) -> Result<Option<Contenders>> {
        let states = self.chain.states();
        let options = self.of_options.len();
        let amounts = largest(self.of_states.iter().map(Exact::to_f64))
            + largest(self.of_options.doubles().iter().copied());
        // No value is beyond `amounts * horizon`, so nothing overflows.
        if !(1e-100..1e100).contains(&(amounts * horizon)) {
            return Ok(None);
        }
        let longest = self.shared.graph.longest_row().max(self.plain.graph.longest_row());
        let mut values = vec![0.0; states];
        for rounds in 1.. {
            budget.check_time()?;
            let shared = self.shared.graph;
            let onward = by_rows(shared.len(), shared.targets.len(), |row| {
                self.beta * mean(&self.shared, row, &values)
            });
            let best = by_rows(states, options, |state| self.best(state, &onward, &values));
            let change = spread(best.iter().zip(&values).map(|(best, value)| best.1 - value));
            // No worth of a way is further than this from what exact arithmetic makes of these values.
            let sizes = amounts + largest(values.iter().copied());
            let rounding = (2 * longest + 16) as f64 * f64::EPSILON * sizes;
            let narrow = NARROW * spread(values.iter().copied()) / horizon;
            if change <= narrow.max(rounding) || rounds == MOST_ROUNDS {
                let range = 1.01 * (change + 4.0 * rounding) * horizon;
                return Ok(Some(Contenders { ways: self.within(range, &best, &onward), rounds }));
            }
            values = self.evaluate(&best, (EVALUATION * change).max(narrow / 2.0));
        }
        unreachable!("the rounds are limited")
    }

    /// The worth of an `option`, without what its state earns. Each row leads `onward` to so much.
    #[inline(always)]
    fn worth(&self, option: usize, onward: &[f64]) -> f64 {
        let row = self.row_of.get(option).map_or(option, |&row| row as usize);
        self.sign * self.of_options.doubles()[option] + onward[row]
    }

    /// The index of the best way of `state`, and its worth.
    fn best(&self, state: usize, onward: &[f64], values: &[f64]) -> (usize, f64) {
        if self.plain.graph.is_ending(state) {
            return (0, 0.0);
        }
        let mut best = (0, f64::NEG_INFINITY);
        for (index, option) in self.chain.options(state).enumerate() {
            let worth = self.worth(option, onward);
            if worth > best.1 {
                best = (index, worth);
            }
        }
        if self.chain.options(state).is_empty() {
            best.1 = self.beta * mean(&self.plain, state, values);
        }
        (best.0, best.1 + self.sign * self.of_states[state].to_f64())
    }

    /// Sweeps the policy of the `best` ways, from their worths, until the spread of the changes is `small`.
    fn evaluate(&self, best: &[(usize, f64)], small: f64) -> Vec<f64> {
        let mut rows = SparseRows::with_capacity(best.len(), 0);
        let mut amounts = vec![0.0; best.len()];
        for (state, &(index, _)) in best.iter().enumerate() {
            if !self.plain.graph.is_ending(state) {
                let way = self.chain.way(state, index);
                let weights = way.weights.iter().map(|&id| self.plain.value(id));
                let factor = self.beta / weights.clone().sum::<f64>();
                rows.targets.extend(way.targets);
                rows.weights.extend(weights.map(|weight| factor * weight));
                let extra = way.option.map_or(0.0, |option| self.of_options.doubles()[option]);
                amounts[state] = self.sign * (self.of_states[state].to_f64() + extra);
            }
            rows.end_row();
        }
        let round = self.of_options.len() + self.shared.graph.targets.len();
        let mut values = Vec::from_iter(best.iter().map(|best| best.1));
        for _ in 0..EVALUATION_WORK * round / (rows.entries() + rows.len()) {
            let next = by_rows(rows.len(), rows.entries(), |state| {
                rows.row(state).fold(amounts[state], |sum, (to, chance)| sum + chance * values[to])
            });
            let change = spread(next.iter().zip(&values).map(|(new, old)| new - old));
            values = next;
            if change <= small {
                break;
            }
        }
        values
    }

    /// The ways that are within a `range` of the `best` of their state.
    fn within(&self, range: f64, best: &[(usize, f64)], onward: &[f64]) -> SparseRows<Exact> {
        let mut ways = SparseRows::default();
        for (state, own) in self.of_states.iter().enumerate() {
            let options = self.chain.options(state);
            if self.plain.graph.is_ending(state) {
                ways.end_row();
            } else if options.is_empty() {
                ways.push_row([(0, own.clone())]);
            } else {
                let least = self.worth(options.start + best[state].0, onward) - range;
                let kept = (0..).zip(options).filter(|way| self.worth(way.1, onward) >= least);
                ways.push_row(
                    kept.map(|(index, option)| (index, own.plus(&self.of_options.get(option)))),
                );
            }
        }
        ways
    }
}
