//! Powers of a small chain by repeated squaring.
//!
//! The matrix `M` of one whole turn has a *slot* for each turn of each state's duration, and last
//! ones for games that have ended. States that take no time are multiplied out. The chance of having
//! ended after `T` turns is the last entry of `start * M^T`.
//!
//! A rounding in a power counts once for each use of that power, so the slack grows in proportion
//! to `T`. With 30 digits, 10 are left at `T = 1e18`.

use super::power::{FLUSHED_LOG2, Power};
use super::walk::instant_states;
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::{Absorbing, Rounded};
use crate::error::{Error, Result};
use crate::graph::Qualitative;
use crate::number::{Precise, Scalar, Slack};
use crate::solver::{Direction, Goal, Solver, Task, direct};

/// Beside an answer above two to this power, what was flushed is far less than one rounding.
const SMALLEST_ANSWER_LOG2: f64 = FLUSHED_LOG2 / 2.0;

/// A plan to find the chance of ending within a number of turns.
pub(crate) struct Squaring<'a> {
    chain: Absorbing<'a>,
    qualitative: &'a Qualitative,
    turns: u64,
    /// The live states that take time but can be left in time, with their durations.
    timed: Vec<(usize, u64)>,
}

impl<'a> Squaring<'a> {
    pub fn new(chain: Absorbing<'a>, qualitative: &'a Qualitative, turns: u64) -> Result<Self> {
        let mut timed = Vec::new();
        for block in qualitative.live.blocks() {
            for state in block.states() {
                let duration = chain.whole_turns(state)?;
                timed.extend((1..=turns).contains(&duration).then_some((state, duration)));
            }
        }
        Ok(Self { chain, qualitative, turns, timed })
    }

    /// A few endings are kept apart.
    fn outcomes(&self) -> usize {
        Some(self.chain.endings().names.len()).filter(|count| (1..=16).contains(count)).unwrap_or(1)
    }

    fn slots(&self) -> f64 {
        self.outcomes() as f64
            + self.timed.iter().map(|&(_, duration)| duration as f64).sum::<f64>()
    }

    /// The rough cost of [`Self::run`].
    pub fn nanoseconds(&self) -> f64 {
        let squarings = f64::from(self.turns.max(2).ilog2());
        let first_matrix = self.timed.len() as f64 * self.chain.transitions() as f64;
        (squarings * self.slots().powi(3) + first_matrix) * Precise::NANOSECONDS
    }

    /// The chance of ending in time, by ending if those are few, and its slack.
    pub fn run(&self, budget: &Budget) -> Result<(Vec<Precise>, Slack)> {
        let entries = 2.0 * self.slots().powi(2) + 2.0 * self.chain.states() as f64;
        let bytes = entries * size_of::<Precise>() as f64;
        budget.require(bytes, "squaring the matrix of a turn", &[Advice::MORE_MEMORY])?;
        budget.require_time(self.nanoseconds() * 1e-9)?;
        let (mass, power) = self.first_turn(budget)?;
        let mass = mass.times_power(power, self.turns.into(), budget)?;
        let ended = &mass.values[mass.columns - self.outcomes()..];
        if ended.iter().any(|ended| !ended.is_zero() && ended.log2() < SMALLEST_ANSWER_LOG2) {
            return Err(Error::range());
        }
        Ok((ended.to_vec(), mass.slack))
    }

    /// The mass at the end of turn 0, as one row, and the matrix of a turn.
    fn first_turn(&self, budget: &Budget) -> Result<(Power, Power)> {
        let values = Rounded::<Precise>::new(self.chain)?;
        let rows = values.rows(self.chain);
        let task =
            Task { direction: Direction::Visits, rows: &rows, goal: &Goal::new(0.0, *budget) };
        let instant = instant_states(&rows, &self.qualitative.live);
        let solver = direct::factor(&rows, &instant, budget)?;
        let endings = &self.chain.endings().states;
        let columns = self.slots() as usize;
        // Adds the row that says where `mass` is once it has passed the states that take no time.
        let push_settled = |matrix: &mut Power, mut mass: Vec<Precise>, roundings: usize| {
            let slack = solver.solve(&task, &mut mass)?
                + Slack::roundings::<Precise>(roundings + endings.len());
            matrix.slack = Slack(matrix.slack.0.max(slack.0));
            for &(state, duration) in &self.timed {
                matrix.values.push(mass[state]);
                matrix.values.extend((1..duration).map(|_| Precise::zero()));
            }
            let first = matrix.values.len();
            matrix.values.resize(first + self.outcomes(), Precise::zero());
            for &(state, ending) in endings {
                matrix.values[first + ending as usize % self.outcomes()].add(&mass[state as usize]);
            }
            Ok::<_, Error>(())
        };

        let (mut start, mut turn) = (Power::new(columns), Power::new(columns));
        let mut mass = rows.zeros();
        mass[self.chain.start()] = Precise::one();
        push_settled(&mut start, mass, 0)?;
        for &(state, duration) in &self.timed {
            for _ in 1..duration {
                turn.push_certain(turn.values.len() / columns + 1);
            }
            let mut mass = rows.zeros();
            let total = rows.total(state);
            for (target, &weight) in rows.row(state) {
                mass[target] = weight / total;
            }
            push_settled(&mut turn, mass, rows.row(state).len() + 2)?;
        }
        for slot in columns - self.outcomes()..columns {
            turn.push_certain(slot);
        }
        Ok((start, turn))
    }
}
