//! Dense non-negative matrices in 30 digits, and their powers.

use crate::budget::Budget;
use crate::error::Result;
use crate::number::{Dense, Precise, Scalar, Slack};
use crate::parallel::map_pieces;

/// Non-negative entries, row by row, each right to within `slack`.
#[derive(Clone)]
pub(super) struct Power {
    pub values: Vec<Precise>,
    pub columns: usize,
    pub slack: Slack,
}

impl Power {
    pub fn new(columns: usize) -> Self {
        Self { values: Vec::new(), columns, slack: Slack::NONE }
    }

    pub fn push_certain(&mut self, target: usize) {
        let row = (0..self.columns).map(|slot| Precise::from_count(u64::from(slot == target)));
        self.values.extend(row);
    }

    /// This matrix times the power of `square` with this `exponent`.
    pub fn times_power(
        mut self,
        mut square: Self,
        mut exponent: u128,
        budget: &Budget,
    ) -> Result<Self> {
        while exponent > 0 {
            if exponent & 1 == 1 {
                self = self.times(&square, budget)?;
            }
            exponent >>= 1;
            if exponent > 0 {
                square = square.times(&square, budget)?;
            }
        }
        Ok(self)
    }

    /// The power of this stochastic matrix with the exponent `2^doublings`, if it has come to rest: that is,
    /// if no row gives more than `stray` to states that have not. A state is at rest if its row is that of
    /// every state that it leads to, for later rows are then means of those. The first so many
    /// columns are `states`, and any further one adds up earnings.
    pub fn at_rest(
        &self,
        states: usize,
        doublings: i128,
        stray: Precise,
        budget: &Budget,
    ) -> Result<Option<Self>> {
        let row = |state: usize| &self.values[state * self.columns..][..self.columns];
        let margin = Precise::one() + Precise::from_f64(4.0 * self.slack.0);
        let is_alike = |(&a, &b): (&Precise, &Precise)| a <= b * margin && b <= a * margin;
        let rests = |state: usize| {
            let mut targets = (0..states).filter(|&target| !row(state)[target].is_zero());
            targets.all(|target| row(state).iter().zip(row(target)).all(is_alike))
        };
        let restless = Vec::from_iter((0..states).filter(|&state| !rests(state)));
        let strays = |state: usize| {
            restless.iter().fold(Precise::zero(), |sum, &target| sum + row(state)[target]) > stray
        };
        if (0..states).any(strays) {
            return Ok(None);
        }
        let mut later = Self { slack: self.slack * 8.0, ..self.clone() };
        let spans = Precise::one().times_power_of_two(doublings) - Precise::one();
        for row in later.values.chunks_mut(self.columns).take(states) {
            for earned in &mut row[states..] {
                *earned = *earned * spans;
            }
        }
        self.times(&later, budget).map(Some)
    }

    pub fn times(&self, square: &Self, budget: &Budget) -> Result<Self> {
        let columns = self.columns;
        let mut values = vec![Precise::zero(); self.values.len()];
        let rows = values.chunks_mut(columns).zip(self.values.chunks(columns));
        let done = map_pieces(rows, |(sums, row)| {
            budget.check_time()?;
            let block = |values, rows| Dense { values, rows, columns, stride: columns };
            Precise::add_matrix_product(
                sums,
                columns,
                block(row, 1),
                block(&square.values, columns),
            );
            for entry in sums.iter_mut().filter(|entry| entry.log2() < FLUSHED_LOG2) {
                *entry = Precise::zero();
            }
            Ok(())
        });
        done.into_iter().collect::<Result<()>>()?;
        let slack = self.slack + square.slack + Slack::roundings::<Precise>(columns + 2);
        Ok(Self { values, columns, slack })
    }
}

/// Entries below two to this power are set to zero, which keeps the exponents in range.
pub(super) const FLUSHED_LOG2: f64 = -1e15;
