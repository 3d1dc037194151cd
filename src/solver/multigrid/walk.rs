//! The chain of one level, and the coarser chain of its aggregates.

use super::aggregates::Aggregates;
use super::sliced::HEIGHT;
use crate::graph::{Graph, SparseRows};
use crate::parallel::{by_rows, map_pieces, map_rows};

/// A level is cut into blocks for threads, the same however many there are: two from the first of
/// these many transitions on, and eight from the second. More blocks make weaker sweeps.
const SHARED: [usize; 2] = [1 << 15, 1 << 23];
/// No coarse chance is below this, so that a sum shows whether it has a term.
pub(super) const FAINT: f64 = 1e-25;

/// The equations `x = c + P x`, and the weight of each.
#[derive(Clone, Copy)]
pub(crate) struct Walk<'a> {
    pub graph: Graph<'a>,
    pub chances: &'a [f64],
    /// What each row of chances lacks of 1.
    pub exits: &'a [f64],
    /// About how often each state is visited. Without them, a coarse chain would drift another way.
    pub weights: &'a [f64],
}

impl Walk<'_> {
    #[inline(always)]
    pub(super) fn row(&self, state: usize) -> impl Iterator<Item = (usize, f64)> {
        let span = self.graph.span(state);
        let targets = self.graph.targets[span.clone()].iter().map(|&target| target as usize);
        targets.zip(self.chances[span].iter().copied())
    }

    /// The flow that returns along a link, as a share of the weight of its source. For a long row it is
    /// taken as 0 in both directions, since each would take a long search.
    #[inline(always)]
    pub(super) fn returning(&self, from: usize, to: usize) -> f64 {
        const LONGEST: usize = 256;
        let is_short = |state: usize| self.graph.span(state).len() <= LONGEST;
        let back =
            (is_short(from) && is_short(to)).then(|| self.row(to).find(|entry| entry.0 == from));
        back.flatten().map_or(0.0, |(_, chance)| chance * self.weights[to] / self.weights[from])
    }

    /// The states of each block but the last.
    pub(super) fn block_len(&self) -> usize {
        let blocks = [1, 2, 8][SHARED.partition_point(|&least| least <= self.graph.targets.len())];
        self.graph.len().div_ceil(blocks).next_multiple_of(HEIGHT)
    }

    /// In proportion to the time of a sweep.
    pub(super) fn size(&self) -> f64 {
        (self.graph.targets.len() + 4 * self.graph.len()) as f64
    }

    /// The weighted mean of the exits.
    pub(super) fn leak(&self) -> f64 {
        let leaving = self.exits.iter().zip(self.weights).map(|(exit, weight)| exit * weight);
        leaving.sum::<f64>() / self.weights.iter().sum::<f64>()
    }

    /// `(I - P)^-1`, row by row, by Gauss-Jordan elimination. Each pivot is the sum of its row.
    pub(super) fn inverse(&self) -> Vec<f64> {
        let states = self.graph.len();
        let width = 2 * states + 1;
        let mut table = vec![0.0; states * width];
        for (state, row) in table.chunks_mut(width).enumerate() {
            for (target, chance) in self.row(state) {
                row[target] = chance;
            }
            row[states] = self.exits[state];
            row[states + 1 + state] = 1.0;
        }
        for pivot in 0..states {
            // The later states, the exit, and the columns of the inverse that are begun.
            let columns = pivot + 1..pivot + states + 2;
            let own = &mut table[pivot * width..][columns.clone()];
            let total = own[..states - pivot].iter().sum::<f64>();
            for entry in &mut *own {
                *entry /= total;
            }
            let own = own.to_vec();
            for (_, row) in table.chunks_mut(width).enumerate().filter(|row| row.0 != pivot) {
                let factor = row[pivot];
                for (entry, term) in row[columns.clone()].iter_mut().zip(&own) {
                    *entry += factor * term;
                }
            }
        }
        table.chunks(width).flat_map(|row| &row[states + 1..]).copied().collect()
    }
}

/// The chain of some aggregates: the weighted mean of each one's rows, without its loops.
pub(super) struct Coarse {
    /// The targets of a row are in no order.
    rows: SparseRows<f64>,
    exits: Vec<f64>,
    weights: Vec<f64>,
}

impl Coarse {
    pub fn new(fine: Walk<'_>, aggregates: &Aggregates) -> Self {
        let members = aggregates.members();
        let pieces = fine.graph.len().div_ceil(fine.block_len());
        let len = aggregates.count.div_ceil(pieces);
        let piece = |first: usize| {
            // The first piece has room for all.
            let room = if first == 0 { 1 } else { pieces };
            let rows = aggregates.count / room;
            let mut piece = Self {
                rows: SparseRows::with_capacity(rows, fine.graph.targets.len() / room),
                exits: Vec::with_capacity(rows),
                weights: Vec::with_capacity(rows),
            };
            let mut sums = vec![0.0; aggregates.count];
            let mut met = vec![0; aggregates.count + 1];
            for own in first..aggregates.count.min(first + len) {
                let members = members.graph().successors(own);
                piece.push(fine, members, &aggregates.of_states, &mut sums, &mut met);
            }
            piece
        };
        let pieces = map_pieces((0..aggregates.count).step_by(len), piece);
        pieces.into_iter().reduce(Self::followed_by).expect("there are states")
    }

    /// Adds the row of an aggregate. `sums` is zero, and stays so; `met` is scratch space.
    #[inline(always)]
    fn push(
        &mut self,
        fine: Walk<'_>,
        members: &[u32],
        aggregates: &[u32],
        sums: &mut [f64],
        met: &mut [u32],
    ) {
        let own = aggregates[members[0] as usize] as usize;
        let members = members.iter().map(|&state| state as usize);
        let total = members.clone().map(|state| fine.weights[state]).sum::<f64>();
        let mut exit = 0.0;
        let mut count = 0;
        sums[own] = 1.0;
        for state in members {
            let share = fine.weights[state] / total;
            exit += share * fine.exits[state];
            for (target, chance) in fine.row(state) {
                let sum = &mut sums[aggregates[target] as usize];
                met[count] = aggregates[target];
                count += usize::from(*sum == 0.0);
                *sum += share * chance + FAINT;
            }
        }
        sums[own] = 0.0;
        let met = &met[..count];
        self.rows.targets.extend(met);
        self.rows.weights.extend(met.iter().map(|&to| std::mem::take(&mut sums[to as usize])));
        self.rows.end_row();
        self.exits.push(exit);
        self.weights.push(total);
    }

    fn followed_by(mut self, later: Self) -> Self {
        self.rows.append(later.rows);
        self.exits.extend(later.exits);
        self.weights.extend(later.weights);
        self
    }

    /// Takes off each link a share of the flow that also comes back, which leaves its net flow as it is.
    ///
    /// A step between aggregates of a mesh is about twice as long as one between states. So their chain
    /// drifts as the fine one does, but diffuses faster, and no one stretch of its correction mends both.
    /// Aggregates are long only along strong links, so a weak link loses less.
    pub fn thin(&mut self) {
        /// The share that a strong link loses. It has at least this part of the heaviest flow at either end.
        const LOSS: f64 = 0.35;
        const STRONG: f64 = 0.5;
        let walk = self.walk();
        let Walk { graph, weights, .. } = walk;
        let likeliest = |state| walk.row(state).fold(0.0, |most: f64, entry| most.max(entry.1));
        let heaviest =
            by_rows(graph.len(), walk.chances.len(), |state| weights[state] * likeliest(state));
        let loss = |from: usize, to: usize, chance: f64| {
            let back = walk.returning(from, to);
            let strength = weights[from] * chance.max(back) / heaviest[from].min(heaviest[to]);
            LOSS * (strength / STRONG).min(1.0) * chance.min(back)
        };
        let mut thinned = vec![0.0; walk.chances.len()];
        map_rows(graph.starts, &mut thinned, |states, thinned| {
            let mut thinned = thinned.iter_mut();
            for from in states {
                for ((to, chance), own) in walk.row(from).zip(&mut thinned) {
                    *own = chance - loss(from, to, chance);
                }
            }
        });
        self.rows.weights = thinned;
    }

    /// Makes each row and its exit sum to 1, and its weight the flow out of its aggregate.
    pub fn normalize(&mut self) {
        for (state, (exit, weight)) in self.exits.iter_mut().zip(&mut self.weights).enumerate() {
            let span = self.rows.graph().span(state);
            let chances = &mut self.rows.weights[span];
            let leaving = (chances.iter().sum::<f64>() + *exit).max(FAINT);
            for chance in chances.iter_mut().chain([exit]) {
                *chance *= 1.0 / leaving;
            }
            *weight *= leaving;
        }
    }

    pub fn walk(&self) -> Walk<'_> {
        let Self { rows, exits, weights } = self;
        Walk { graph: rows.graph(), chances: &rows.weights, exits, weights }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn thinning_keeps_each_net_flow() {
        // The flows are 4 and 2 between the first two states, 3 and 0.3 between the last two, and 1 back round.
        let mut rows = SparseRows::default();
        rows.push_row([(1, 0.4)]);
        rows.push_row([(2, 0.6), (0, 0.4)]);
        rows.push_row([(0, 0.5), (1, 0.15)]);
        let mut coarse = Coarse { rows, exits: vec![0.1; 3], weights: vec![10.0, 5.0, 2.0] };
        coarse.thin();
        let walk = coarse.walk();
        let flow = |from: usize, to| {
            walk.weights[from] * walk.row(from).find(|entry| entry.0 == to).unwrap().1
        };
        assert_relative_eq!(flow(0, 1) - flow(1, 0), 2.0, max_relative = 1e-12);
        assert_relative_eq!(flow(1, 2) - flow(2, 1), 2.7, max_relative = 1e-12);
        assert!(0.0 < flow(1, 0) && flow(1, 0) < 2.0 && flow(2, 0) == 1.0);
    }
}
