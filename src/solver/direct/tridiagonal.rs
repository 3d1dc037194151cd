//! Elimination along a path: a birth-and-death chain, such as gambler's ruin.
//!
//! One walk from an end finds the order and the factors together, however the states are numbered.
//! The solves work in place, and their recurrences carry one number, which stays in a register.

use super::substitution::sweep_slack;
use crate::chain::Weighted;
use crate::error::Result;
use crate::number::{Scalar, Slack, require_safe, zeros};

/// Most components that are no path show a fork among so many of their first states.
const GLANCE: usize = 64;

pub(super) struct Tridiagonal<S> {
    states: Vec<u32>,
    /// For each state three numbers, each divided by its pivot: its weights back and on, and its total.
    links: Vec<S>,
    /// Transitions out of the component: from, to, and the chance.
    exits: Vec<(usize, usize, S)>,
    slack: Slack,
}

/// Where a state stands in the walk.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    Outside,
    Ahead,
    Passed,
}

impl<S: Scalar> Tridiagonal<S> {
    /// The factors, if the component of `members` is a path. All `marks` are, and stay, `Outside`.
    pub fn factor(
        rows: &Weighted<'_, S>,
        members: &[u32],
        marks: &mut [Mark],
    ) -> Result<Option<Self>> {
        for &state in members {
            marks[state as usize] = Mark::Ahead;
        }
        let neighbours = |state: u32| {
            let successors = rows.graph.successors(state as usize).iter();
            successors
                .filter(|&&target| target != state && marks[target as usize] == Mark::Ahead)
                .count()
        };
        let end = members.iter().copied().find(|&state| neighbours(state) != 2);
        let has_fork = || members.iter().take(GLANCE).any(|&state| neighbours(state) > 2);
        let end = end.filter(|&state| neighbours(state) == 1 && !has_fork());
        let path = end.and_then(|end| Self::walk(rows, end as usize, members.len(), marks));
        for &state in members {
            marks[state as usize] = Mark::Outside;
        }
        path.map(|(path, safe)| require_safe(safe).map(|()| path)).transpose()
    }

    /// The path from `end`, and whether all its numbers are in range.
    fn walk(
        rows: &Weighted<'_, S>,
        end: usize,
        len: usize,
        marks: &mut [Mark],
    ) -> Option<(Self, bool)> {
        let mut links = zeros(3 * len);
        let mut states = Vec::with_capacity(len);
        let mut exits = Vec::new();
        let mut previous = end;
        let mut next = Some(end);
        // The chance that a walk from the previous state leaves the component before it moves on.
        let mut escape = S::zero();
        let mut safe = true;
        let mut transitions = 0;
        while let Some(state) = next.take() {
            marks[state] = Mark::Passed;
            let mut back = S::zero();
            let mut on = S::zero();
            let mut exit = S::zero();
            let mut total = S::zero();
            let first_exit = exits.len();
            for (target, weight) in rows.row(state) {
                total.add(weight);
                transitions += 1;
                match marks[target] {
                    Mark::Ahead if next.is_none() => (next, on) = (Some(target), weight.clone()),
                    Mark::Passed if target == state => {}
                    Mark::Passed if target == previous => back = weight.clone(),
                    Mark::Outside => {
                        exit.add(weight);
                        exits.push((state, target, weight.clone()));
                    }
                    Mark::Ahead | Mark::Passed => return None,
                }
            }
            for (_, _, weight) in &mut exits[first_exit..] {
                *weight = weight.over(&total);
                safe &= weight.in_range();
            }
            exit.add_product(&back, &escape);
            let pivot = on.plus(&exit);
            escape = exit.over(&pivot);
            let inverse = pivot.inverse();
            let link = [back.times(&inverse), on.times(&inverse), total.times(&inverse)];
            safe &=
                escape.in_range() & link[0].in_range() & link[1].in_range() & link[2].in_range();
            links.as_chunks_mut().0[states.len()] = link;
            states.push(state as u32);
            previous = state;
        }
        // Each step perturbs one row by its own sums and four operations, which counts twice.
        let slack = Slack::roundings::<S>(2) * (transitions as f64 + 6.0 * len as f64)
            + sweep_slack::<S>(2 * len, transitions);
        (states.len() == len).then_some((Self { states, links, exits, slack }, safe))
    }

    pub fn fill(&self) -> usize {
        self.links.len()
    }

    fn steps(&self) -> impl DoubleEndedIterator<Item = (usize, &[S; 3])> {
        self.states.iter().map(|&state| state as usize).zip(self.links.as_chunks().0)
    }

    /// This component's part of the solve for the totals.
    pub fn totals(&self, values: &mut [S]) -> Result<Slack> {
        let mut last = S::zero();
        let mut safe = true;
        for (state, target, chance) in &self.exits {
            values[*state] = values[*state].plus(&chance.times(&values[*target]));
            safe &= values[*state].in_range();
        }
        for (state, [back, _, total]) in self.steps() {
            last = values[state].times(total).plus(&back.times(&last));
            safe &= last.in_range();
            values[state] = last.clone();
        }
        for (state, [_, on, _]) in self.steps().rev() {
            last = values[state].plus(&on.times(&last));
            values[state] = last.clone();
        }
        require_safe(safe).map(|()| self.slack)
    }

    /// This component's part of the solve for the visits.
    pub fn visits(&self, mass: &mut [S]) -> Result<Slack> {
        let mut sent = S::zero();
        let mut safe = true;
        for (state, [_, on, _]) in self.steps() {
            let entered = mass[state].plus(&sent);
            safe &= entered.in_range();
            sent = entered.times(on);
            mass[state] = entered;
        }
        for (state, [back, _, total]) in self.steps().rev() {
            let entered = mass[state].plus(&sent);
            safe &= entered.in_range();
            mass[state] = entered.times(total);
            sent = entered.times(back);
        }
        for (state, target, chance) in &self.exits {
            safe &= mass[*state].in_range();
            mass[*target] = mass[*target].plus(&chance.times(&mass[*state]));
        }
        require_safe(safe).map(|()| self.slack)
    }
}
