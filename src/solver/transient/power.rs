//! Dense non-negative matrices in 30 digits, and their powers.

use rayon::prelude::*;

use crate::budget::Budget;
use crate::error::Result;
use crate::number::Scalar;
use crate::number::{Dense, Precise, Slack};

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

    pub fn times(&self, square: &Self, budget: &Budget) -> Result<Self> {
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

/// Entries below two to this power are set to zero, which keeps the exponents in range.
pub(super) const FLUSHED_LOG2: f64 = -1e15;
