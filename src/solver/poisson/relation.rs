//! What Arnoldi's vectors prove about a cost.
//!
//! With `A = I - P`, each step finds `A v[j] = sum of h[i][j] v[i] + m[j] + f[j]`, where `i` goes up to
//! `j + 1`, `m[j]` is a constant and `f[j]` is rounding. That holds whatever the `h` are, and is all that
//! the bounds rest on. So `w = sum of y[j] v[j]` is never formed.

use super::steps::UNDERFLOW;
use crate::number::{Ball, Scalar, Slack, add_multiple};

/// A cost as `A w` and a `rate` in every state. Its total is then `w` at the start, and that rate for
/// each turn.
#[derive(Clone, Copy)]
pub(super) struct Split {
    pub at_start: Ball,
    pub rate: Ball,
}

/// What is remembered of a vector `v`.
pub(super) struct Summary {
    pub at_start: f64,
    pub largest: f64,
    pub norm: f64,
}

/// The image of a vector `v[j]`.
struct Column {
    /// The `h[i][j]`, from `i = first` on.
    first: usize,
    entries: Vec<f64>,
    constant: f64,
    /// At least `f[j]`, and what the use of the entries adds to that.
    rounding: f64,
}

pub(super) struct Relation {
    /// The cost is this and `v[0]`.
    mean: Ball,
    summaries: Vec<Summary>,
    columns: Vec<Column>,
    /// The narrowest split of the cost so far, and that of its `w`.
    pub best: [Split; 2],
    /// The last step at which the residual's norm had halved, and that norm.
    pub progress: (usize, f64),
    /// Whether nearly all of the error is from rounding, which further steps cannot lessen.
    pub is_spent: bool,
}

impl Relation {
    /// For a cost of at most `largest`, which is known to within `slack`.
    pub fn new(mean: f64, largest: f64, slack: Slack, first: Summary) -> Self {
        let radius = 1.001 * (slack + Slack::roundings::<f64>(4)).0 * largest + UNDERFLOW;
        let unknown = Ball { centre: 1.0, radius: f64::INFINITY };
        let mut own = Self {
            mean: Ball { centre: mean, radius },
            summaries: vec![first],
            columns: Vec::new(),
            best: [Split { at_start: unknown, rate: unknown }; 2],
            progress: (0, f64::INFINITY),
            is_spent: false,
        };
        own.solve();
        own
    }

    /// The norm of the vector so many steps `back`.
    pub fn norm(&self, back: usize) -> f64 {
        self.summaries[self.columns.len() - back].norm
    }

    /// Notes a step, whose product had this relative `error`, and the `next` vector that it made.
    pub fn push(&mut self, entries: Vec<f64>, constant: f64, error: f64, next: Summary) {
        let largest = self.summaries[self.columns.len()].largest;
        self.summaries.push(next);
        let first = self.summaries.len() - entries.len();
        let terms = self.size(first, &entries) + 2.0 * largest + constant.abs();
        let rounding = error * largest
            + Slack::roundings::<f64>(2 * entries.len() + 6).0 * terms
            + UNDERFLOW * largest.max(1.0);
        self.columns.push(Column { first, entries, constant, rounding });
        self.solve();
    }

    fn solve(&mut self) {
        let weights = self.weights(&[1.0]);
        let steps = self.columns.len();
        let (split, last) = self.split(&[1.0], self.mean, &weights);
        if split.rate.relative_width() < self.best[0].rate.relative_width() {
            self.best =
                [split, self.split(&weights, Ball::exactly(0.0), &self.weights(&weights)).0];
        }
        if 2.0 * last * self.norm(0) < self.progress.1 {
            self.progress = (steps, last * self.norm(0));
        }
        self.is_spent |= 16.0 * self.size(steps, &[last]) < split.rate.radius;
    }

    /// At least every entry of the vectors from `v[first]` on, summed with these `weights`.
    fn size(&self, first: usize, weights: &[f64]) -> f64 {
        weights.iter().zip(&self.summaries[first..]).map(|(y, v)| y.abs() * v.largest).sum()
    }

    /// `right - H weights`. If there are `unknown` weights, each but the last is first set so that the
    /// row below it is met (Hyman 1957).
    fn remainder(&self, right: &[f64], weights: &mut [f64], unknown: bool) -> Vec<f64> {
        let mut rest = right.to_vec();
        rest.resize(self.summaries.len(), 0.0);
        for (index, Column { first, entries, .. }) in self.columns.iter().enumerate().rev() {
            if unknown && index + 1 < weights.len() {
                weights[index] = rest[index + 1] / entries[entries.len() - 1];
            }
            add_multiple(&mut rest[*first..], &-weights[index], entries);
        }
        rest
    }

    /// The `y` that leave only the latest vector, of a cost that sums the vectors with the weights `right`.
    fn weights(&self, right: &[f64]) -> Vec<f64> {
        let [mut some, mut free] = [0.0, 1.0].map(|last| vec![last; self.columns.len()]);
        let share =
            self.remainder(right, &mut some, true)[0] / self.remainder(&[], &mut free, true)[0];
        some.iter().zip(free).map(|(some, free)| some - share * free).collect()
    }

    /// The split of such a cost and a `mean`, by any `weights`; and how much of the latest vector they leave.
    fn split(&self, right: &[f64], mean: Ball, weights: &[f64]) -> (Split, f64) {
        let rest = self.remainder(right, &mut weights.to_vec(), false);
        let rounding =
            weights.iter().zip(&self.columns).map(|(y, column)| y.abs() * column.rounding);
        let widest = self.columns.iter().map(|column| column.entries.len()).max().unwrap_or(0);
        let residual = self.size(0, &rest)
            + rounding.sum::<f64>()
            + widest as f64 * f64::UNIT * self.size(0, right);
        let at_start = Ball::dot(weights, self.summaries.iter().map(|v| v.at_start));
        let constant = Ball::dot(weights, self.columns.iter().map(|column| column.constant));
        let rate = (mean - constant).widened(1.001 * residual);
        (Split { at_start, rate }, rest[weights.len()].abs())
    }
}
