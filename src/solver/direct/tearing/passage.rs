//! Where the walks from a segment's kept states next meet a kept state, or leave the component.

use super::plan::Segment;
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::Result;
use crate::graph::Graph;
use crate::number::{FLOOR, Scalar, check_range_of, power_of_two};
use crate::parallel::map_pieces;
use crate::solver::direct::substitution::sweep_roundings;
use crate::solver::system::System;

/// The outcomes that one sweep carries.
const LANES: usize = 8;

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
    /// Those and the other kept states that it leads to, in increasing order.
    pub ports: Vec<u32>,
}

impl<'a> Passage<'a> {
    pub fn new(members: &'a [u32], kept: &'a [u32], segment: Segment) -> Self {
        let (offset, mut ports) = (segment.members.start, segment.far_ports);
        let states = &members[segment.members];
        let own = &kept[kept.partition_point(|state| state < &states[0])..];
        let own = &own[..own.partition_point(|state| state <= &states[states.len() - 1])];
        ports.extend(own);
        ports.sort_unstable();
        ports.dedup();
        Self { states, offset, own, ports }
    }

    pub fn scratch_bytes<S>(&self) -> f64 {
        (self.states.len() * size_of::<Lanes<S>>()) as f64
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
            check_range_of(chances.iter().flat_map(|lanes| &lanes.0))?;
            check_range_of(weights.iter().flat_map(|kept| &kept.weights)).map(|()| weights)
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
        graph.transitions_of(self.states) > (64 * self.states.len()).max(1 << 20)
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
        let convert = |weight: &S| weight.to_floored().unwrap_or(f64::NAN);
        let scaled = |sum: &f64, scale: &f64| match is_moderate(1.0 / scale) && !sum.is_nan() {
            true if *sum == 0.0 => 0.0,
            true => (sum * scale).max(FLOOR),
            false => f64::NAN,
        };
        let widened = |Kept { weights, total }: Kept<f64>| {
            let is_sound = |&weight: &f64| weight == 0.0 || weight > total * power_of_two(-380);
            (is_moderate(total) && weights.iter().all(is_sound)).then(|| Kept {
                weights: weights.map(S::from_double),
                total: S::from_double(total),
            })
        };
        self.sweep(rows, slots, &mut Vec::new(), first_lane, convert, scaled)
            .into_iter()
            .map(widened)
            .collect()
    }

    /// The roundings of a sweep, over all rows or, where they are long, over the longest path alone.
    pub fn roundings(&self, graph: Graph<'_>, slots: &[u32]) -> usize {
        const LONG_ROW: usize = 16;
        let transitions = graph.transitions_of(self.states);
        if transitions < LONG_ROW * self.states.len() {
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
        sweeps: Vec<Vec<Kept<S>>>,
        kept: &[u32],
        system: &mut System<S>,
    ) {
        let column = |port| kept.partition_point(|state| state < port);
        let columns = Vec::from_iter(self.ports.iter().map(column));
        let mut sweeps = Vec::from_iter(sweeps.into_iter().map(Vec::into_iter));
        for _ in self.own {
            let mut weights =
                sweeps.iter_mut().flat_map(Iterator::next).flat_map(|kept| kept.weights);
            let exit = weights.next().unwrap_or_else(S::zero);
            // Every sweep holds an outcome, so each moves on by one state.
            for (&column, weight) in columns.iter().zip(weights) {
                if column != system.len() && !weight.is_zero() {
                    system.push(column as u32, weight);
                }
            }
            system.end_row(exit);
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
            std::array::from_fn(
                |lane| if first_lane + lane == outcome { T::one() } else { T::zero() },
            )
        };
        for &state in self.own {
            chances[position(state as usize)] = Lanes(arrived(state as usize));
        }
        let (mut own, mut kept) =
            (self.own.iter().rev().peekable(), Vec::with_capacity(self.own.len()));
        T::vectorized(
            #[inline(always)]
            || {
                for (at, state) in self.states.iter().enumerate().rev() {
                    let (mut sum, mut leaving) = (zeros::<T>(), T::zero());
                    for (target, weight) in rows.row(*state as usize).rev() {
                        if target != *state as usize {
                            let weight = &convert(weight);
                            let mut add = |onward: &[T; LANES]| {
                                (0..LANES)
                                    .for_each(|lane| sum[lane].add_product(weight, &onward[lane]))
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
