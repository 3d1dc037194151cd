//! The transfer matrix of a run of like cells, and the joining of two runs.
//!
//! With a die that moves up to `forward` and `back`, a token enters a run on one of its first
//! `forward` or last `back` cells, and leaves it onto one of the `forward` cells after it or the
//! `back` cells before it. Both ways in and ways out are indexed alike: forward ones first, each by
//! its distance from the edge that it crosses. Joining eliminates the crossings of the seam, by the
//! same subtraction-free steps as the solver. For a die that moves one way it is a matrix product.

use std::fmt::Debug;

use nalgebra::DMatrix;

use super::passage::Passage;
use crate::number::{Precise, Real, Slack};

#[derive(Clone)]
pub(super) struct Segment<S: Debug + PartialEq + Clone + 'static> {
    forward: usize,
    /// From each way in, by row, to each way out. Every row's chances add up to 1.
    pub ways: DMatrix<Passage<S>>,
    /// How far replacing the cells by this matrix can move an answer.
    pub slack: Slack,
}

impl<S: Real + Debug> Segment<S> {
    /// One cell, whose roll takes the `steps`: a move and its passage. Some move is not zero. A
    /// token that enters beyond the cell passes straight through.
    pub fn cell(steps: &[(i64, Passage<S>)], back: usize, forward: usize) -> Self {
        let moving_by = |offset: i64| {
            let ways: Vec<_> =
                steps.iter().filter(|step| step.0 == offset).map(|step| step.1.clone()).collect();
            Passage::any_of(&ways)
        };
        let offsets = (1..=forward as i64).chain((1..=back as i64).map(|distance| -distance));
        let mut roll: Vec<_> = offsets.map(moving_by).collect();
        leave(&mut roll, &moving_by(0));
        let size = back + forward;
        let ways = DMatrix::from_fn(size, size, |entry, exit| match entry {
            _ if entry == 0 || entry == forward => roll[exit].clone(),
            _ if exit + 1 == entry => Passage::instant(),
            _ => Passage::impossible(),
        });
        Self { forward, ways, slack: Slack::roundings::<S>(4 * (6 * steps.len() + 2 * size + 16)) }
    }

    /// No cells at all.
    pub fn empty(back: usize, forward: usize) -> Self {
        let through =
            |entry, exit| if entry == exit { Passage::instant() } else { Passage::impossible() };
        Self {
            forward,
            ways: DMatrix::from_fn(back + forward, back + forward, through),
            slack: Slack::NONE,
        }
    }

    /// These cells, and then those of `upper`.
    pub fn join(&self, upper: &Self) -> Self {
        let size = self.ways.nrows();
        let entries = (0..size).map(|entry| self.seam_row(upper, entry, entry < self.forward));
        let rows = self.cross_seam(upper, entries);
        let ways = DMatrix::from_row_iterator(size, size, rows.into_iter().flatten());
        Self { forward: self.forward, ways, slack: self.slack + upper.slack + self.seam_slack() }
    }

    /// The ways out of these cells and those of `upper`, for a token that has just crossed the seam
    /// between them by the way `crossing`; and the slack.
    pub fn exits_from_seam(&self, upper: &Self, crossing: usize) -> (Vec<Passage<S>>, Slack) {
        let mut start = vec![Passage::impossible(); 2 * self.ways.nrows()];
        start[crossing] = Passage::instant();
        (
            self.cross_seam(upper, [start].into_iter()).concat(),
            self.slack + upper.slack + self.seam_slack(),
        )
    }

    /// For a die that moves one way: replaces the ways to these cells by the ways past them, and
    /// gives the slack.
    pub fn carry(&self, row: &mut Vec<Passage<S>>) -> Slack {
        let past = |column| {
            let through = row
                .iter()
                .zip(self.ways.column(column))
                .filter(|(to, on)| to.is_possible() && on.is_possible());
            Passage::any_of(&through.map(|(to, on)| to.then(on)).collect::<Vec<_>>())
        };
        *row = (0..row.len()).map(past).collect();
        self.slack + self.seam_slack()
    }

    /// Each of `size` steps perturbs at most `2 size` rows, each by less than `6 size + 16` roundings.
    fn seam_slack(&self) -> Slack {
        let size = self.ways.nrows();
        Slack::roundings::<S>(2 * (size + 1) * (2 * size) * (6 * size + 16))
    }

    /// A row of the lower or the upper matrix, over the crossings of the seam and then the ways out.
    fn seam_row(&self, upper: &Self, entry: usize, in_lower: bool) -> Vec<Passage<S>> {
        let size = self.ways.nrows();
        let mut row = vec![Passage::impossible(); 2 * size];
        for exit in 0..size {
            let crosses_seam = (exit < self.forward) == in_lower;
            row[if crosses_seam { exit } else { size + exit }] =
                if in_lower { self } else { upper }.ways[(entry, exit)].clone();
        }
        row
    }

    /// The ways out for each of `rows`, with the crossings of the seam eliminated.
    fn cross_seam(
        &self,
        upper: &Self,
        rows: impl Iterator<Item = Vec<Passage<S>>>,
    ) -> Vec<Vec<Passage<S>>> {
        let size = self.ways.nrows();
        let (mut pivots, mut ways) = (Vec::with_capacity(size), Vec::with_capacity(size + 1));
        for crossing in 0..size {
            let mut row = self.seam_row(upper, crossing, crossing >= self.forward);
            substitute(&mut row, &pivots, &mut ways);
            let (earlier, later) = row.split_at_mut(crossing + 1);
            leave(later, &earlier[crossing]);
            pivots.push(row);
        }
        // The rows add up to 1 but for rounding, which `leave` takes out when they are next joined.
        let finish = |mut row: Vec<_>| {
            substitute(&mut row, &pivots, &mut ways);
            row.split_off(size)
        };
        rows.map(finish).collect()
    }

    pub fn in_range(&self) -> bool {
        self.ways.iter().all(|way| way.chance.in_range())
    }

    pub fn to_precise(&self) -> Segment<Precise> {
        let rounding = Slack::roundings::<Precise>(16 * self.ways.nrows());
        Segment {
            forward: self.forward,
            ways: self.ways.map(|way| way.map(S::to_precise)),
            slack: self.slack + rounding,
        }
    }
}

/// Adds to each entry of `row` the ways to it through the `pivots`, which are the first columns.
fn substitute<S: Real>(
    row: &mut [Passage<S>],
    pivots: &[Vec<Passage<S>>],
    ways: &mut Vec<Passage<S>>,
) {
    for column in 0..row.len() {
        let through = row[..column]
            .iter()
            .zip(pivots)
            .filter(|(to, pivot)| to.is_possible() && pivot[column].is_possible());
        ways.clear();
        ways.extend(through.map(|(to, pivot)| to.then(&pivot[column])));
        if !ways.is_empty() {
            ways.extend(row[column].is_possible().then(|| row[column].clone()));
            row[column] = Passage::any_of(ways);
        }
    }
}

/// Puts the time spent in a `looping` way before each of `ways`, and scales them to add up to 1.
/// Without this scaling, the rounding of a row's sum would double with every squaring.
fn leave<S: Real>(ways: &mut [Passage<S>], looping: &Passage<S>) {
    let before = looping.repeated(&ways.iter().fold(S::zero(), |sum, way| sum.plus(&way.chance)));
    ways.iter_mut().filter(|way| way.is_possible()).for_each(|way| *way = before.then(way));
}
