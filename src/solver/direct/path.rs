//! Elimination along a path: a birth-and-death chain, such as gambler's ruin.
//!
//! This is the band of width one. Its recurrences carry a single number, which stays in a register.

use super::step_slack;
use crate::error::{Error, Result};
use crate::number::{Scalar, Slack, check_range};
use crate::pages;
use crate::solver::{Effort, Kernel, System};

/// A state's row, divided by its pivot.
struct Link<S> {
    down: S,
    up: S,
    inverse: S,
}

pub(super) struct Path<S>(Vec<Link<S>>);

impl<S: Scalar> Path<S> {
    /// Every state of `system` leads only to its neighbours.
    pub fn factor(system: &System<S>) -> Result<Self> {
        // The chance that a walk from the last state leaves the component before it moves up.
        let (mut escape, mut safe) = (S::zero(), true);
        let links = pages::collected((0..system.len()).map(|state| {
            let (mut down, mut up) = (S::zero(), S::zero());
            system.row(state).for_each(|(target, weight)| {
                *if target < state { &mut down } else { &mut up } = weight.clone()
            });
            let exit = system.exits[state].plus(&down.times(&escape));
            let pivot = up.plus(&exit);
            let inverse = pivot.inverse();
            escape = exit.over(&pivot);
            let link = Link { down: down.times(&inverse), up: up.times(&inverse), inverse };
            safe &= escape.in_range()
                & link.down.in_range()
                & link.up.in_range()
                & link.inverse.in_range();
            link
        }));
        if safe { Ok(Self(links)) } else { Err(Error::range()) }
    }

    fn slack(&self) -> Slack {
        Slack(self.0.len() as f64 * step_slack::<S>(1, 2).0)
    }
}

impl<S: Scalar> Kernel<S> for Path<S> {
    fn solve(&self, b: &mut [S]) -> Result<Slack> {
        let mut last = S::zero();
        for (value, link) in b.iter_mut().zip(&self.0) {
            last = value.times(&link.inverse).plus(&link.down.times(&last));
            *value = last.clone();
        }
        check_range(b)?;
        for (value, link) in b.iter_mut().zip(&self.0).rev() {
            last = value.plus(&link.up.times(&last));
            *value = last.clone();
        }
        check_range(b)?;
        Ok(self.slack())
    }

    fn solve_transposed(&self, b: &mut [S]) -> Result<Slack> {
        let mut sent = S::zero();
        for (value, link) in b.iter_mut().zip(&self.0) {
            value.add(&sent);
            sent = value.times(&link.up);
        }
        check_range(b)?;
        for (value, link) in b.iter_mut().zip(&self.0).rev() {
            let mass = value.plus(&sent);
            (*value, sent) = (mass.times(&link.inverse), mass.times(&link.down));
        }
        check_range(b)?;
        Ok(self.slack())
    }

    fn effort(&self) -> Effort {
        Effort { eliminated: 1, fill: 3 * self.0.len(), ..Effort::default() }
    }
}
