//! Powers of a small chain by repeated squaring.
//!
//! The matrix `M` of one whole turn has a *slot* for each turn of each state's duration, and a last
//! one for games that have ended. States that take no time are multiplied out. The chance of having
//! ended after `T` turns is the last entry of `start * M^T`.
//!
//! A rounding in a power counts once for each use of that power, so the slack grows in proportion
//! to `T`. With 30 digits, 10 are left at `T = 1e18`.

use rayon::prelude::*;

use super::walk::TurnWalk;
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::{Absorbing, Rounded};
use crate::error::{Error, Result};
use crate::graph::Qualitative;
use crate::number::{Dense, Precise, Scalar, Slack};
use crate::solver::equations::Goal;
use crate::solver::{Solver, direct};

/// Entries below two to this power are set to zero, which keeps the exponents in range.
const FLUSHED_LOG2: f64 = -1e15;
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
        for state in qualitative.live.blocks().flat_map(|block| block.states().collect::<Vec<_>>())
        {
            let duration = chain.whole_turns(state)?;
            timed.extend((1..=turns).contains(&duration).then_some((state, duration)));
        }
        Ok(Self { chain, qualitative, turns, timed })
    }

    fn slots(&self) -> f64 {
        1.0 + self.timed.iter().map(|&(_, duration)| duration as f64).sum::<f64>()
    }

    /// The rough cost of [`Self::run`].
    pub fn nanoseconds(&self) -> f64 {
        let squarings = f64::from(self.turns.max(2).ilog2());
        let first_matrix = self.timed.len() as f64 * self.chain.transitions() as f64;
        (squarings * self.slots().powi(3) + first_matrix) * Precise::NANOSECONDS
    }

    /// The chance of ending in time, and its slack.
    pub fn run(&self, budget: &Budget) -> Result<(Precise, Slack)> {
        let entries = 2.0 * self.slots().powi(2) + 2.0 * self.chain.states() as f64;
        let bytes = entries * size_of::<Precise>() as f64;
        budget.require(bytes, "squaring the matrix of a turn", &[Advice::MORE_MEMORY])?;
        budget.require_time(self.nanoseconds() * 1e-9)?;
        let (mut mass, mut power) = self.first_turn(budget)?;
        let mut remaining = self.turns;
        while remaining > 0 {
            if remaining & 1 == 1 {
                mass = mass.times(&power, budget)?;
            }
            remaining >>= 1;
            if remaining > 0 {
                power = power.times(&power, budget)?;
            }
        }
        let ended = mass.values[mass.columns - 1];
        if !ended.is_zero() && ended.log2() < SMALLEST_ANSWER_LOG2 {
            return Err(Error::range());
        }
        Ok((ended, mass.slack))
    }

    /// The mass at the end of turn 0, as one row, and the matrix of a turn.
    fn first_turn(&self, budget: &Budget) -> Result<(Power, Power)> {
        let values = Rounded::<Precise>::new(self.chain)?;
        let (rows, goal) = (values.rows(self.chain), Goal::new(0.0, *budget));
        let instant = TurnWalk::instant_states(&rows, self.qualitative);
        let solver = direct::factor(&rows, &instant, budget)?;
        let endings = &self.chain.endings().states;
        let columns = self.slots() as usize;
        // Adds the row that says where `mass` is once it has passed the states that take no time.
        let push_settled = |matrix: &mut Power, mut mass: Vec<Precise>, roundings: usize| {
            let slack = solver.visits(&rows, &mut mass, &goal)?
                + Slack::roundings::<Precise>(roundings + endings.len());
            matrix.slack = Slack(matrix.slack.0.max(slack.0));
            for &(state, duration) in &self.timed {
                matrix.values.push(mass[state]);
                matrix.values.extend((1..duration).map(|_| Precise::zero()));
            }
            let ended = endings.iter().map(|&(state, _)| mass[state as usize]);
            matrix.values.push(ended.fold(Precise::zero(), |sum, mass| sum + mass));
            Ok::<_, Error>(())
        };

        let (mut start, mut turn) = (Power::new(columns), Power::new(columns));
        let mut mass = rows.zeros();
        mass[self.chain.start()] = Precise::one();
        push_settled(&mut start, mass, 0)?;
        for &(state, duration) in &self.timed {
            (1..duration).for_each(|_| turn.push_certain(turn.values.len() / columns + 1));
            let (mut mass, total) = (rows.zeros(), rows.total(state));
            rows.row(state).for_each(|(target, &weight)| mass[target] = weight / total);
            push_settled(&mut turn, mass, rows.row(state).len() + 2)?;
        }
        turn.push_certain(columns - 1);
        Ok((start, turn))
    }
}

/// Non-negative entries, row by row, each right to within `slack`.
struct Power {
    values: Vec<Precise>,
    columns: usize,
    slack: Slack,
}

impl Power {
    fn new(columns: usize) -> Self {
        Self { values: Vec::new(), columns, slack: Slack::NONE }
    }

    fn push_certain(&mut self, target: usize) {
        let row = (0..self.columns).map(|slot| Precise::from_count(u64::from(slot == target)));
        self.values.extend(row);
    }

    fn times(&self, square: &Self, budget: &Budget) -> Result<Self> {
        let columns = self.columns;
        let mut values = vec![Precise::zero(); self.values.len()];
        values.par_chunks_mut(columns).zip(self.values.par_chunks(columns)).try_for_each(
            |(sum, row)| {
                let block = |values, rows| Dense { values, rows, columns, stride: columns };
                Precise::add_matrix_product(
                    sum,
                    columns,
                    block(row, 1),
                    block(&square.values, columns),
                );
                let flushed = sum.iter_mut().filter(|entry| entry.log2() < FLUSHED_LOG2);
                flushed.for_each(|entry| *entry = Precise::zero());
                budget.check_time()
            },
        )?;
        let slack = self.slack + square.slack + Slack::roundings::<Precise>(columns + 2);
        Ok(Self { values, columns, slack })
    }
}
