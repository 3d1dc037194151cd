//! Copying a component that is not torn, on all threads.

use std::ops::Range;

use super::cycle::{Cycle, Exit};
use crate::chain::Weighted;
use crate::graph::SparseRows;
use crate::number::{Scalar, Slack, sum_pairwise, zeros};
use crate::pages::on_huge_pages;
use crate::parallel::{by_rows, map_pieces, parts, row_pieces};
use crate::solver::system::System;

/// The rows of some members, to be filled in.
struct Piece<'a, S> {
    positions: Range<usize>,
    targets: &'a mut [u32],
    weights: &'a mut [S],
    /// For each row, the sum of the weights that leave the component, and of all.
    exits: &'a mut [S],
    totals: &'a mut [S],
}

/// The equations of the `members`, which have so many `transitions`. The slot of a member is one more than its
/// position, and of any other state 0. `sweeps` is the slack of the substitutions around each solve.
pub(super) fn extract<S: Scalar>(
    rows: &Weighted<'_, S>,
    members: &[u32],
    slots: &[u32],
    transitions: usize,
    sweeps: Slack,
) -> (Cycle<S>, System<S>) {
    let inner_entries = |position: usize| {
        let targets = rows.graph.successors(members[position] as usize).iter();
        targets.filter(|&&to| ![0, position as u32 + 1].contains(&slots[to as usize])).count()
    };
    let mut starts =
        by_rows(members.len() + 1, transitions, |end| end.checked_sub(1).map_or(0, inner_entries));
    for end in 1..starts.len() {
        starts[end] += starts[end - 1];
    }
    let entries = starts[members.len()];
    let mut targets = on_huge_pages(vec![0; entries]);
    let mut weights = zeros(entries);
    let mut exits = zeros(members.len());
    let mut totals = zeros(members.len());

    let lengths = row_pieces(&starts).map(|own| starts[own.end] - starts[own.start]);
    let heights = row_pieces(&starts).map(|own| own.len());
    let own_entries = parts(&mut targets, lengths.clone()).zip(parts(&mut weights, lengths));
    let own_sums = parts(&mut exits, heights.clone()).zip(parts(&mut totals, heights));
    let pieces = row_pieces(&starts).zip(own_entries).zip(own_sums);
    let leaving = map_pieces(pieces, |((positions, (targets, weights)), (exits, totals))| {
        Piece { positions, targets, weights, exits, totals }.fill(rows, members, slots)
    });

    // Each row is perturbed by the rounding of its weights and of the sum of its exits.
    let slack = sweeps + Slack::roundings::<S>(members.len() + transitions - entries) * 2.0;
    let cycle = Cycle { kept: members.to_vec(), swept: Vec::new(), exits: leaving, totals, slack };
    (cycle, System { rows: SparseRows { starts, targets, weights }, exits })
}

impl<S: Scalar> Piece<'_, S> {
    /// Gives the transitions that leave.
    fn fill(self, rows: &Weighted<'_, S>, members: &[u32], slots: &[u32]) -> Vec<Exit<S>> {
        let mut leaving = Vec::new();
        let mut len = 0;
        for ((position, exit), total) in self.positions.zip(self.exits).zip(self.totals) {
            let first = len;
            let own = position as u32 + 1;
            let mut staying = S::zero();
            for (target, weight) in rows.row(members[position] as usize) {
                match slots[target] {
                    0 => {
                        exit.add(weight);
                        leaving.push((position as u32, target as u32, weight.clone()));
                    }
                    slot if slot == own => staying = weight.clone(),
                    slot => {
                        self.targets[len] = slot - 1;
                        self.weights[len] = weight.clone();
                        len += 1;
                    }
                }
            }
            *total = sum_pairwise(&self.weights[first..len]).plus(exit).plus(&staying);
        }
        leaving
    }
}
