//! Where the walks from a segment's kept states next meet a kept state, or leave the component.

use super::plan::Segment;
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::Result;
use crate::graph::Graph;
use crate::number::{FLOOR, Scalar, are_in_range, power_of_two, require_safe};
use crate::parallel::map_pieces;
use crate::solver::direct::substitution::sweep_roundings;
use crate::solver::system::System;

/// The outcomes that one sweep carries.
const LANES: usize = 8;
/// The sweeps of a segment are shared among threads if it has so many transitions, in rows this long.
const SHARED_TRANSITIONS: usize = 1 << 20;
const SHARED_ROW: usize = 64;

/// Aligned, since a load that straddles two cache lines must wait for the store just before it.
#[repr(align(64))]
pub(super) struct Lanes<S>([S; LANES]);

/// What a sweep finds for a kept state: the weights of its outcomes, and that of leaving it at all.
pub(super) struct Kept<S> {
    weights: [S; LANES],
    total: S,
}

/// A segment with its outcomes: the exit is outcome 0, and the ports follow.
pub(super) struct Passage<'a> {
    pub states: &'a [u32],
    /// The position of the first state among the component's members.
    offset: usize,
    /// The kept states in the segment.
    pub own: &'a [u32],
    /// The kept states that the segment holds or leads to, in increasing order.
    pub ports: Vec<u32>,
}

impl<'a> Passage<'a> {
    pub fn new(members: &'a [u32], kept: &'a [u32], segment: Segment) -> Self {
        let offset = segment.members.start;
        let mut ports = segment.far_ports;
        let states = &members[segment.members];
        let own = &kept[kept.partition_point(|state| state < &states[0])..];
        let own = &own[..own.partition_point(|state| state <= &states[states.len() - 1])];
        ports.extend(own);
        ports.sort_unstable();
        ports.dedup();
        Self { states, offset, own, ports }
    }

    pub fn scratch_bytes<S>(&self) -> f64 {
        self.states.len() as f64 * size_of::<Lanes<S>>() as f64
    }

    /// For each eight outcomes, their weights from each kept state of the segment. `slots` holds one
    /// more than each member's position, and `chances` is scratch space.
    pub fn weights<S: Scalar>(
        &self,
        rows: &Weighted<'_, S>,
        slots: &[u32],
        chances: &mut Vec<Lanes<S>>,
        budget: &Budget,
    ) -> Result<Vec<Vec<Kept<S>>>> {
        let weigh = |chances: &mut Vec<Lanes<S>>, first_lane: usize| {
            budget.check_time()?;
            if const { S::IS_WIDE_DOUBLE }
                && let Some(weights) = self.weights_in_doubles(rows, slots, first_lane)
            {
                return Ok(weights);
            }
            let weights = self.sweep(rows, slots, chances, first_lane, S::clone, S::times);
            require_safe(are_in_range(chances.iter().flat_map(|lanes| &lanes.0)))?;
            let is_safe = |kept: &Kept<S>| kept.weights.iter().all(S::in_range);
            require_safe(weights.iter().all(is_safe)).map(|()| weights)
        };
        let first_lanes = (0..self.ports.len() + 1).step_by(LANES);
        if self.is_shared(rows.graph) {
            map_pieces(first_lanes, |first| weigh(&mut Vec::new(), first)).into_iter().collect()
        } else {
            first_lanes.map(|first| weigh(chances, first)).collect()
        }
    }

    /// Whether each sweep is worth a thread. Its scratch space is then small beside the rows.
    fn is_shared(&self, graph: Graph<'_>) -> bool {
        let transitions = graph.transitions_of(self.states);
        transitions > SHARED_TRANSITIONS && transitions / SHARED_ROW >= self.states.len()
    }

    /// Wide numbers are slow, so their sweeps are first tried in doubles, with every number that is not
    /// zero raised to the floor. That adds under `2^-440` to a chance, less than a rounding of one
    /// above `2^-380`. `None` if a weight found is smaller, or a row's total is extreme.
    fn weights_in_doubles<S: Scalar>(
        &self,
        rows: &Weighted<'_, S>,
        slots: &[u32],
        first_lane: usize,
    ) -> Option<Vec<Kept<S>>> {
        let is_moderate = |total: f64| (power_of_two(-20)..power_of_two(400)).contains(&total);
        let scaled = |sum: &f64, scale: &f64| match *sum {
            sum if sum.is_nan() || !is_moderate(1.0 / scale) => f64::NAN,
            0.0 => 0.0,
            sum => (sum * scale).max(FLOOR),
        };
        let widened = |Kept { weights, total }: Kept<f64>| {
            let is_sound = |&weight: &f64| weight == 0.0 || weight > total * power_of_two(-380);
            (is_moderate(total) && weights.iter().all(is_sound)).then(|| Kept {
                weights: weights.map(S::from_double),
                total: S::from_double(total),
            })
        };
        let weights = self.sweep(rows, slots, &mut Vec::new(), first_lane, S::to_floored, scaled);
        weights.into_iter().map(widened).collect()
    }

    /// The roundings of a sweep, over all rows or, where they are long, over the longest path alone.
    pub fn roundings(&self, graph: Graph<'_>, slots: &[u32]) -> u64 {
        const LONG_ROW: usize = 16;
        let transitions = graph.transitions_of(self.states);
        if transitions / LONG_ROW < self.states.len() {
            return sweep_roundings(self.states.len(), transitions);
        }
        let mut paths = vec![0; self.states.len()];
        let mut longest = 0;
        let mut kept = self.own.iter().rev().peekable();
        for (at, state) in self.states.iter().enumerate().rev() {
            let successors = graph.successors(*state as usize);
            let onward = successors.iter().filter_map(|&target| {
                paths.get((slots[target as usize] as usize).wrapping_sub(1 + self.offset))
            });
            let path =
                onward.fold(0, |most, &path| path.max(most)) + sweep_roundings(1, successors.len());
            longest = longest.max(path);
            paths[at] = if kept.next_if_eq(&state).is_some() { 0 } else { path };
        }
        longest
    }

    /// Appends the rows of [`Self::weights`] to the equations on all the `kept` states.
    pub fn append_rows<S: Scalar>(
        &self,
        mut sweeps: Vec<Vec<Kept<S>>>,
        kept: &[u32],
        system: &mut System<S>,
    ) {
        let column = |port| kept.partition_point(|state| state < port);
        let columns = Vec::from_iter(self.ports.iter().map(column));
        for (index, _) in self.own.iter().enumerate() {
            let mut take =
                |outcome: usize| sweeps[outcome / LANES][index].weights[outcome % LANES].take();
            for (outcome, &column) in (1..).zip(&columns) {
                let weight = take(outcome);
                if column != system.len() && !weight.is_zero() {
                    system.rows.push(column as u32, weight);
                }
            }
            system.end_row(take(0));
        }
    }

    /// The weights of the outcomes from `first_lane` on, by way of their `chances` from each state.
    fn sweep<S: Scalar, T: Scalar>(
        &self,
        rows: &Weighted<'_, S>,
        slots: &[u32],
        chances: &mut Vec<Lanes<T>>,
        first_lane: usize,
        convert: impl Fn(&S) -> T,
        scaled: impl Fn(&T, &T) -> T,
    ) -> Vec<Kept<T>> {
        chances.resize_with(self.states.len(), || Lanes(zeros()));
        let chances = &mut chances[..];
        let position = |state: usize| (slots[state] as usize).wrapping_sub(1 + self.offset);
        let arrived = |state: usize| {
            let outcome = match slots[state] {
                0 => 0,
                _ => 1 + self.ports.partition_point(|&port| (port as usize) < state),
            };
            let mut chances = zeros();
            if let Some(chance) = chances.get_mut(outcome.wrapping_sub(first_lane)) {
                *chance = T::one();
            }
            chances
        };
        for &state in self.own {
            chances[position(state as usize)] = Lanes(arrived(state as usize));
        }
        let mut own = self.own.iter().rev().peekable();
        let mut kept = Vec::with_capacity(self.own.len());
        T::vectorized(
            #[inline(always)]
            || {
                for (at, state) in self.states.iter().enumerate().rev() {
                    let mut sum = zeros::<T>();
                    let mut leaving = T::zero();
                    for (target, weight) in rows.row(*state as usize).rev() {
                        if target != *state as usize {
                            let weight = &convert(weight);
                            let mut add = |onward: &[T; LANES]| {
                                for lane in 0..LANES {
                                    sum[lane].add_product(weight, &onward[lane]);
                                }
                            };
                            match chances.get(position(target)) {
                                Some(onward) => add(&onward.0),
                                None => add(&arrived(target)),
                            }
                            leaving.add(weight);
                        }
                    }
                    if own.next_if_eq(&state).is_some() {
                        kept.push(Kept { weights: sum, total: leaving });
                    } else {
                        let scale = leaving.inverse();
                        chances[at].0 = std::array::from_fn(|lane| scaled(&sum[lane], &scale));
                    }
                }
            },
        );
        kept.reverse();
        kept
    }
}

#[inline(always)]
fn zeros<S: Scalar>() -> [S; LANES] {
    std::array::from_fn(|_| S::zero())
}
