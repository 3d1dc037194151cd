//! A chain whose steps are all alike, over a span of time: one whose states last a turn each, or one in
//! continuous time, uniformized.
//!
//! All terms are non-negative. What the Poisson tails, an early stop or underflow leave out is counted apart.

use super::clock::{Clock, rarity};
use super::power::Power;
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::{Absorbing, Rounded};
use crate::error::{Error, Result};
use crate::number::Scalar;
use crate::number::{Exact, Precise, Quantity, Real, Slack};
use crate::parallel::{PARALLEL_STATES, in_pool, map_pieces};
use crate::solver::system::System;

/// The most entries that are multiplied: about a minute's worth. Work that is forecast to take longer gets a
/// short trial, since it may settle early.
const MOST_WORK: f64 = 1.2e11;
const TRIAL_WORK: f64 = 2e9;
const MOST_DENSE_NANOSECONDS: f64 = 2e10;

/// Values that are each right to within the slack and then, on either side, the absolute `doubt`.
pub(crate) struct Doubted<T> {
    pub values: T,
    pub slack: Slack,
    pub doubt: Precise,
}

pub(crate) struct Flow<'a, S> {
    chain: Absorbing<'a>,
    /// The chance of each step. An ending stays where it is.
    chances: System<S>,
    /// The steps in a unit of time, if they come at random.
    rate: Option<Precise>,
    /// What is less likely than `e^-depth` may be left out.
    depth: f64,
    budget: &'a Budget,
}

impl Absorbing<'_> {
    /// Whether [`Flow`] can follow it.
    pub fn has_even_steps(self) -> bool {
        self.is_continuous()
            || self.has_unit_durations()
            || (0..self.own_states()).all(|state| self.duration(state).to_count() == Some(1))
    }
}

impl<'a, S: Real> Flow<'a, S> {
    pub fn new(chain: Absorbing<'a>, depth: f64, budget: &'a Budget) -> Result<Self> {
        let (states, entries) = (chain.states(), chain.transitions() + chain.states());
        budget.require(
            chain.bytes() + 3.0 * System::<S>::bytes(2 * states, entries),
            "following the chain through time",
            &[Advice::MORE_MEMORY],
        )?;
        let numbers = Rounded::<Precise>::new(chain)?;
        let rows = numbers.rows(chain);
        let leaving = |state: usize| {
            rows.row(state)
                .filter(|entry| entry.0 != state)
                .fold(Precise::zero(), |sum, (_, &rate)| sum + rate)
        };
        let is_timed = |state: usize| !rows.duration(state).is_zero();
        // With a rate a little above the largest, the chance to stay is a difference that loses few digits.
        let largest = || {
            (0..states)
                .filter(|&state| is_timed(state))
                .map(leaving)
                .fold(Precise::zero(), Precise::max)
        };
        let rate = chain.is_continuous().then(largest).map(|rate| {
            if rate.is_zero() { Precise::one() } else { rate * Precise::from_f64(1.03125) }
        });
        let mut chances = System::with_capacity(states, entries);
        for state in 0..states {
            let (scale, stay) = match rate.filter(|_| is_timed(state)) {
                Some(rate) => (rate, Precise::one() - leaving(state) / rate),
                None if rows.graph.is_ending(state) => (Precise::one(), Precise::one()),
                None => (
                    rows.total(state),
                    rows.row(state)
                        .find(|entry| entry.0 == state)
                        .map_or(Precise::zero(), |entry| *entry.1 / rows.total(state)),
                ),
            };
            let others = rows.row(state).filter(|entry| entry.0 != state);
            others.for_each(|(target, &weight)| {
                chances.push(target as u32, S::from_precise(weight / scale))
            });
            chances.end_row(S::from_precise(stay));
        }
        if chances.weights.iter().any(|chance| chance.is_zero() || !chance.in_range())
            || !chances.exits.iter().all(S::in_range)
        {
            return Err(Error::range());
        }
        Ok(Self { chain, chances, rate, depth, budget })
    }

    /// In discrete time, `time` is a whole number.
    fn clock(&self, time: &Exact) -> Clock {
        self.rate.map_or_else(
            || Clock::Steps(time.to_count().unwrap_or(u64::MAX)),
            |rate| Clock::Poisson(rate * time.to_precise()),
        )
    }

    /// The rounding of the chances, and of a sum of so many `terms` with them.
    fn step_slack(&self, terms: usize) -> Slack {
        Slack::roundings::<S>(terms + 4)
            + Slack::roundings::<Precise>(40 * (self.chain.graph().longest_row() + 4))
    }

    /// The distribution before any time has passed.
    fn opening(&self) -> Vec<S> {
        let (mut mass, start) = (vec![S::zero(); self.chances.len()], self.chain.start());
        match self.chain.duration(start).is_zero() {
            true => {
                self.chances.row(start).for_each(|(target, chance)| mass[target] = chance.clone())
            }
            false => mass[start] = S::one(),
        }
        mass
    }

    /// Whether to square a dense matrix, and otherwise the most steps to take for each of so many `spans`.
    fn plan(&self, clock: Clock, spans: usize) -> (bool, u64) {
        let (states, entries) =
            (self.chances.len() as f64, (self.chances.entries() + self.chances.len() + 16) as f64);
        let (steps, cost) =
            (clock.range(self.depth).1, entries * spans as f64 * (0.5 + S::NANOSECONDS) / 0.55);
        let products = clock.mean().log2().max(1.0)
            + 2.0
            + if self.rate.is_some() { self.depth * entries / (states * states) } else { 0.0 };
        let dense =
            (products * states + spans as f64) * states * states * Precise::NANOSECONDS / 2.0;
        let is_dense = dense < (steps as f64 * cost).min(MOST_DENSE_NANOSECONDS)
            && self.budget.affords(100.0 * states * states);
        (
            is_dense,
            if steps as f64 * cost <= MOST_WORK { steps } else { (TRIAL_WORK / cost) as u64 },
        )
    }

    fn too_long(&self, clock: Clock) -> Error {
        let (steps, states) = (Quantity::unproven(clock.mean()), self.chances.len());
        let why = if self.rate.is_some() { "at the pace of its fastest rate, " } else { "" };
        Error::limit(format!(
            "{why}following {states} states through about {steps:.2} steps is too much work"
        ))
        .advise(&[Advice::plain("ask for less time"), Advice::plain("use steady for the long run")])
    }

    /// Calls `each` with the distribution at the start, and after each of the `spans`: so many of each length.
    /// Gives the bounds of the last, which hold for all.
    pub fn distributions(
        &self,
        spans: &[(Exact, usize)],
        each: &mut (dyn FnMut(&[S]) + Send),
    ) -> Result<Doubted<()>> {
        let mut mass =
            Doubted { values: self.opening(), slack: self.step_slack(0), doubt: Precise::zero() };
        let (incoming, graph) = (self.chances.transposed(), self.chain.graph());
        // What enters an ending meets the rounding of that sum only once.
        let busiest = |ends: bool| {
            (0..incoming.len())
                .filter(|&state| graph.is_ending(state) == ends)
                .map(|state| incoming.successors(state).len())
                .max()
                .unwrap_or(0)
        };
        let (step_slack, mut next) = (self.step_slack(busiest(false)), mass.values.clone());
        mass.slack += Slack::roundings::<S>(busiest(true));
        each(&mass.values);
        for (time, count) in spans.iter().filter(|span| span.1 > 0) {
            let clock = self.clock(time);
            let ((is_dense, most_steps), (first, last)) =
                (self.plan(clock, *count), clock.range(self.depth));
            let power = is_dense.then(|| self.dense(clock, &[])).transpose()?;
            let mut chances = None;
            for done in 0..*count {
                self.budget.report("following the chain", done as f64 / *count as f64);
                if let Some(power) = &power {
                    let row = Power {
                        values: mass.values.iter().map(S::to_precise).collect(),
                        columns: next.len(),
                        slack: Slack::roundings::<S>(1),
                    };
                    let product = row.times(&power.values, self.budget)?;
                    mass.values = product.values.into_iter().map(S::from_precise).collect();
                    mass.values
                        .iter_mut()
                        .filter(|mass| !mass.in_range())
                        .for_each(|mass| *mass = S::zero());
                    (mass.slack, mass.doubt) =
                        (mass.slack + product.slack, mass.doubt + power.doubt + self.underflow(1));
                    each(&mass.values);
                    continue;
                }
                let mut mixed = Vec::new();
                let steps = in_pool(2 * incoming.entries(), || {
                    for steps in 0..=most_steps {
                        if steps >= first && first < last {
                            let chance = S::from_precise(
                                chances.get_or_insert_with(|| clock.chances(first, last)).0
                                    [(steps - first) as usize],
                            );
                            mixed.resize(next.len(), S::zero());
                            mixed
                                .iter_mut()
                                .zip(&mass.values)
                                .filter(|_| chance.in_range())
                                .for_each(|(sum, mass)| sum.add_product(&chance, mass));
                        }
                        // Once nothing is in play, further steps change nothing.
                        let in_play = || {
                            (0..next.len()).filter(|&state| {
                                graph.successors(state).iter().any(|&to| to as usize != state)
                            })
                        };
                        if steps == last
                            || (steps < first
                                && steps % 64 == 63
                                && in_play()
                                    .fold(S::zero(), |sum, state| sum.plus(&mass.values[state]))
                                    .to_precise()
                                    < rarity(self.depth))
                        {
                            return Ok(steps);
                        }
                        if steps % 64 == 0 {
                            self.budget.check_time()?;
                            self.budget.report(
                                "following the chain",
                                (done as f64 + steps as f64 / last as f64) / *count as f64,
                            );
                        }
                        multiply(&incoming, &mut mass.values, &mut next);
                    }
                    Err(self.too_long(clock))
                })?;
                mass.slack += Slack(step_slack.0 * steps as f64)
                    + Slack::roundings::<S>((steps.saturating_sub(first) + 2) as usize);
                mass.doubt = mass.doubt
                    + self.underflow(steps)
                    + rarity(self.depth)
                        * Precise::from_count(if steps < last || first < last { 6 } else { 0 });
                if let Some((_, slack)) = chances.as_ref().filter(|_| !mixed.is_empty()) {
                    mixed
                        .iter_mut()
                        .filter(|mass| !mass.in_range())
                        .for_each(|mass| *mass = S::zero());
                    (mass.values, mass.slack) = (mixed, mass.slack + *slack);
                }
                each(&mass.values);
            }
        }
        Ok(Doubted { values: (), slack: mass.slack, doubt: mass.doubt })
    }

    /// At least the mass that so many `steps` lose by underflow.
    fn underflow(&self, steps: u64) -> Precise {
        let floor = if S::from_double(1e-200).in_range() {
            Precise::zero()
        } else {
            Precise::from_f64(1e-119)
        };
        floor * Precise::from_count(steps) * Precise::from_count(self.chances.len() as u64)
    }

    /// What a walk earns in `time`, at these non-negative `rates` for each turn or unit of time in a state.
    ///
    /// After `k` steps, `P^k rates` is what each state earns in its next, and all later steps earn between the least
    /// and the most of that. The work stops when those are within the relative `aim`.
    pub fn earned(&self, rates: &[Precise], time: &Exact, aim: f64) -> Result<Doubted<Precise>> {
        let (clock, opening, unit) =
            (self.clock(time), self.opening(), self.rate.unwrap_or(Precise::one()));
        let ((is_dense, most_steps), (first, last)) =
            (self.plan(clock, 1), clock.range(self.depth));
        let (top, mut reached) =
            (rates.iter().copied().fold(Precise::zero(), Precise::max), self.chain.reached());
        reached.retain(|&state| !self.chain.duration(state as usize).is_zero());
        let shares = Vec::from_iter(rates.iter().map(|&rate| rate / top));
        let starts = Vec::from_iter((0..opening.len()).filter(|&state| !opening[state].is_zero()));
        let from_start = |of: &dyn Fn(usize) -> Precise| {
            starts
                .iter()
                .fold(Precise::zero(), |sum, &state| sum + opening[state].to_precise() * of(state))
        };
        let scaled = |value: Precise, slack: Slack, doubt: Precise| Doubted {
            values: value * top / unit,
            slack: slack + self.step_slack(starts.len() + 8),
            doubt: doubt * top / unit,
        };
        if is_dense {
            let Doubted { values: power, doubt, .. } = self.dense(clock, &shares)?;
            let value = from_start(&|state| power.values[(state + 1) * power.columns - 1]);
            return Ok(scaled(
                value,
                power.slack,
                doubt * (clock.mean() + Precise::from_f64(2.0 * self.depth)),
            ));
        }
        let mut now =
            Vec::from_iter(shares.iter().map(|&share| {
                Some(S::from_precise(share)).filter(S::in_range).unwrap_or(S::zero())
            }));
        let (mut next, mut sum, mut sums) = (now.clone(), Precise::zero(), Vec::new());
        let span = clock.mean()
            + Precise::from_f64(if first < last { (last - first) as f64 } else { 0.0 });
        let left_out = |steps: u64| {
            (self.underflow(steps + 1)
                + rarity(self.depth) * Precise::from_count(if first < last { 8 } else { 0 }))
                * span
        };
        let slack =
            |steps: u64| Slack(self.step_slack(self.chain.graph().longest_row()).0 * steps as f64);
        in_pool(2 * self.chances.entries(), || {
            for steps in 0..=most_steps {
                sums.extend((steps >= first).then_some(sum));
                if steps == last {
                    let (chances, own) = clock.chances(first, last);
                    let value = chances
                        .iter()
                        .zip(&sums)
                        .fold(Precise::zero(), |mean, (&chance, &sum)| mean + chance * sum);
                    return Ok(scaled(value, slack(steps) + own, left_out(steps)));
                }
                if steps % 32 == 0 && steps < first {
                    self.budget.check_time()?;
                    self.budget.report("following the chain", steps as f64 / last as f64);
                    let values = || reached.iter().map(|&state| &now[state as usize]);
                    let extreme = |is_better: fn(&S, &S) -> bool| {
                        values()
                            .reduce(|best, value| if is_better(value, best) { value } else { best })
                            .map_or(Precise::zero(), S::to_precise)
                    };
                    let (least, most, rest) =
                        (extreme(S::lt), extreme(S::gt), clock.mean() - Precise::from_count(steps));
                    if (most - least) * rest <= (sum + least * rest) * Precise::from_f64(aim) {
                        return Ok(scaled(
                            sum + from_start(&|state| now[state].to_precise()) * rest,
                            slack(steps),
                            left_out(steps) + (most - least) * rest,
                        ));
                    }
                }
                sum = sum + from_start(&|state| now[state].to_precise());
                multiply(&self.chances, &mut now, &mut next);
            }
            Err(self.too_long(clock))
        })
    }

    /// The matrix of the whole span, and at least what any of its rows lacks. With `earnings` it has a further
    /// column, which adds those up over the steps.
    fn dense(&self, clock: Clock, earnings: &[Precise]) -> Result<Doubted<Power>> {
        let (states, columns) =
            (self.chances.len(), self.chances.len() + usize::from(!earnings.is_empty()));
        // Doubles would not survive the squaring of their roundings.
        let precise = Flow::<Precise>::new(self.chain, self.depth, self.budget)?;
        let (mut identity, mut step) = (Power::new(columns), Power::new(columns));
        (0..columns).for_each(|state| identity.push_certain(state));
        (step.values, step.slack) = (identity.values.clone(), precise.step_slack(0));
        for (state, row) in step.values.chunks_mut(columns).take(states).enumerate() {
            precise.chances.row(state).for_each(|(target, &chance)| row[target] = chance);
            row[state] = precise.chances.exits[state];
            earnings.get(state).into_iter().for_each(|&earned| row[states] = earned);
        }
        let Clock::Poisson(mean) = clock else {
            let power = identity.times_power(step, clock.range(0.0).0.into(), self.budget)?;
            return Ok(Doubted { slack: power.slack, values: power, doubt: Precise::zero() });
        };
        // Horner's rule gives the matrix of a span of less than one step on average, which is then squared.
        let halvings = mean.log2().max(-1.0) as i128 + 1;
        if halvings > 90 {
            return Err(self.too_long(clock));
        }
        let (short, depth) =
            (Clock::Poisson(mean.times_power_of_two(-halvings)), self.depth + halvings as f64);
        let (chances, slack) = short.chances(0, short.range(depth).1);
        let mut power = Power { values: vec![Precise::zero(); columns * columns], columns, slack };
        for &chance in chances.iter().rev() {
            power = step.times(&power, self.budget)?;
            power.values.iter_mut().step_by(columns + 1).for_each(|entry| entry.add(&chance));
        }
        for _ in 0..halvings {
            power = power.times(&power, self.budget)?;
        }
        Ok(Doubted {
            slack: power.slack,
            values: power,
            doubt: rarity(self.depth) * Precise::from_count(8),
        })
    }
}

/// Replaces `values` by their product with a matrix whose diagonal is in its exits. `scratch` is as long.
fn multiply<S: Real>(matrix: &System<S>, values: &mut Vec<S>, scratch: &mut Vec<S>) {
    const CHUNK: usize = 1 << 10;
    let fill = |(chunk, sums): (usize, &mut [S])| {
        let (values, spans) = (&values[..], matrix.starts[chunk * CHUNK..].windows(2));
        for ((state, sum), span) in (chunk * CHUNK..).zip(sums).zip(spans) {
            let entries =
                matrix.columns[span[0]..span[1]].iter().zip(&matrix.weights[span[0]..span[1]]);
            let others = entries.fold(S::zero(), |sum, (&other, chance)| {
                sum.plus(&chance.times(&values[other as usize]))
            });
            let total = others.plus(&matrix.exits[state].times(&values[state]));
            *sum = if total.in_range() { total } else { S::zero() };
        }
    };
    let pieces = scratch.chunks_mut(CHUNK).enumerate();
    if matrix.entries() > PARALLEL_STATES / 2 {
        map_pieces(pieces, fill);
    } else {
        pieces.for_each(fill);
    }
    std::mem::swap(values, scratch);
}
