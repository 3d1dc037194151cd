//! A kernel in another numbering.

use super::effort::Effort;
use super::equations::{Goal, Kernel};
use super::system::gathered;
use crate::error::Result;
use crate::number::{Scalar, Slack};

/// A kernel whose state `i` is the component's `order[i]`.
pub(crate) struct Reordered<S> {
    pub order: Vec<u32>,
    pub kernel: Box<dyn Kernel<S>>,
}

impl<S: Scalar> Kernel<S> for Reordered<S> {
    fn solve(&self, b: &mut [S], goal: &Goal) -> Result<Slack> {
        gathered(&self.order, b, |b| self.kernel.solve(b, goal))
    }

    fn solve_transposed(&self, b: &mut [S], goal: &Goal) -> Result<Slack> {
        gathered(&self.order, b, |b| self.kernel.solve_transposed(b, goal))
    }

    fn effort(&self) -> Effort {
        self.kernel.effort()
    }
}
