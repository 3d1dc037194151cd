//! What one row adds to the totals, at a cost that does not grow with the totals that it leaves alone.

use crate::error::Result;
use crate::expression::{Operator, Value};

/// For each total, the sum of weight times amount.
pub(super) struct Earned {
    sums: Vec<Value>,
    /// Lists every total whose sum is not zero.
    touched: Vec<usize>,
}

impl Earned {
    pub fn new(totals: usize) -> Self {
        Self { sums: vec![Value::ZERO; totals], touched: Vec::new() }
    }

    pub fn add(&mut self, total: usize, amount: &Value) -> Result<()> {
        if self.sums[total].is_zero() {
            self.touched.push(total);
        }
        self.sums[total] = self.sums[total].apply(Operator::Plus, amount)?;
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.touched.is_empty()
    }

    /// Takes out the sums that are not zero, each with its total.
    pub fn drain(&mut self) -> impl Iterator<Item = (usize, Value)> {
        let take = |total| (total, std::mem::replace(&mut self.sums[total], Value::ZERO));
        self.touched.drain(..).map(take).filter(|(_, sum)| !sum.is_zero())
    }
}
