//! Where the walks from a segment's kept states next meet a kept state, or leave the component.

use super::plan::Segment;
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::Result;
use crate::graph::Graph;
use crate::number::power_of_two;
use crate::number::{FLOOR, Scalar, Slack, check_range, check_range_of};
use crate::simd::vectorized;
use crate::solver::direct::substitution::sweep_slack;
use crate::solver::system::System;

/// The outcomes that one sweep carries.
const LANES: usize = 8;

/// Aligned, since a load that straddles two cache lines must wait for the store just before it.
#[repr(align(64))]
pub(super) struct Lanes<S>([S; LANES]);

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

    /// For each kept state of the segment, a row with the weight of each outcome. `slots` holds one
    /// more than each member's position, and `chances` is scratch space.
    pub fn weights<S: Scalar>(
        &self,
        rows: &Weighted<'_, S>,
        slots: &[u32],
        chances: &mut Vec<Lanes<S>>,
        budget: &Budget,
    ) -> Result<Vec<S>> {
        if let Some(weights) = self.weights_in_doubles(rows, slots, budget)? {
            return Ok(weights);
        }
        let weights =
            self.sweeps::<S, S, true>(rows, slots, chances, budget, S::clone, S::times)?;
        check_range(&weights).map(|()| weights)
    }

    /// Wide numbers are slow, so their sweeps are first tried in doubles, with every number that is not
    /// zero raised to the floor. That adds under `2^-440` to a chance, less than a rounding of one
    /// above `2^-380`. `None` if a weight found is smaller, or a row's total is extreme.
    fn weights_in_doubles<S: Scalar>(
        &self,
        rows: &Weighted<'_, S>,
        slots: &[u32],
        budget: &Budget,
    ) -> Result<Option<Vec<S>>> {
        if S::one().to_floored().is_none() {
            return Ok(None);
        }
        let is_moderate = |total: f64| (power_of_two(-20)..power_of_two(400)).contains(&total);
        let convert = |weight: &S| weight.to_floored().unwrap_or(f64::NAN);
        let scaled = |sum: &f64, scale: &f64| match is_moderate(1.0 / scale) && !sum.is_nan() {
            true if *sum == 0.0 => 0.0,
            true => (sum * scale).max(FLOOR),
            false => f64::NAN,
        };
        let weights =
            self.sweeps::<S, f64, false>(rows, slots, &mut Vec::new(), budget, convert, scaled)?;
        let is_sound = weights.chunks(1 + self.ports.len()).all(|row| {
            let total = row.iter().sum::<f64>();
            is_moderate(total)
                && row.iter().all(|&weight| weight == 0.0 || weight > total * power_of_two(-380))
        });
        Ok(is_sound.then(|| weights.into_iter().map(S::from_double).collect()))
    }

    /// The weights in `T`, eight outcomes at a time. The chances are `CHECKED` to be in its range.
    fn sweeps<S: Scalar, T: Scalar, const CHECKED: bool>(
        &self,
        rows: &Weighted<'_, S>,
        slots: &[u32],
        chances: &mut Vec<Lanes<T>>,
        budget: &Budget,
        convert: impl Fn(&S) -> T,
        scaled: impl Fn(&T, &T) -> T,
    ) -> Result<Vec<T>> {
        let width = 1 + self.ports.len();
        let mut weights = vec![T::zero(); self.own.len() * width];
        chances.resize_with(self.states.len(), || Lanes(zeros()));
        for first_lane in (0..width).step_by(LANES) {
            budget.check_time()?;
            vectorized(
                #[inline(always)]
                || {
                    self.sweep(rows, slots, chances, first_lane, &mut weights, (&convert, &scaled));
                    if CHECKED {
                        check_range_of(chances.iter().flat_map(|lanes| &lanes.0))
                    } else {
                        Ok(())
                    }
                },
            )?;
        }
        Ok(weights)
    }

    /// The rounding of a sweep, over all rows or, where they are long, over the longest path alone.
    pub fn slack<S: Scalar>(&self, graph: Graph<'_>, slots: &[u32]) -> Slack {
        let row = |state: u32| sweep_slack::<S>(1, graph.span(state as usize).len()).0;
        let transitions = graph.transitions_of(self.states);
        let all = sweep_slack::<S>(self.states.len(), transitions);
        if transitions < 16 * self.states.len() {
            return all;
        }
        let (mut paths, mut longest) = (vec![0.0_f64; self.states.len()], 0.0_f64);
        let mut kept = self.own.iter().rev().peekable();
        for (at, state) in self.states.iter().enumerate().rev() {
            let onward = graph.successors(*state as usize).iter().filter_map(|&target| {
                paths.get((slots[target as usize] as usize).wrapping_sub(1 + self.offset))
            });
            let path =
                onward.fold(0.0, |most, &path| if path > most { path } else { most }) + row(*state);
            longest = longest.max(path);
            paths[at] = if kept.next_if_eq(&state).is_some() { 0.0 } else { path };
        }
        Slack(longest * 1.001)
    }

    /// Appends the rows of [`Self::weights`] to the equations on all the `kept` states.
    pub fn append_rows<S: Scalar>(
        &self,
        mut weights: Vec<S>,
        kept: &[u32],
        system: &mut System<S>,
    ) {
        let column = |port| kept.partition_point(|state| state < port);
        let columns = Vec::from_iter(self.ports.iter().map(column));
        for row in weights.chunks_mut(1 + columns.len()) {
            for (weight, &column) in row[1..].iter_mut().zip(&columns) {
                if column != system.len() && !weight.is_zero() {
                    system.push(column as u32, weight.take());
                }
            }
            system.end_row(row[0].take());
        }
    }

    /// Fills the columns of `weights` from `first_lane` on, by way of the `chances` of those
    /// outcomes from each state.
    #[inline(always)]
    fn sweep<S: Scalar, T: Scalar>(
        &self,
        rows: &Weighted<'_, S>,
        slots: &[u32],
        chances: &mut [Lanes<T>],
        first_lane: usize,
        weights: &mut [T],
        (convert, scaled): (impl Fn(&S) -> T, impl Fn(&T, &T) -> T),
    ) {
        let width = 1 + self.ports.len();
        let lanes = first_lane..width.min(first_lane + LANES);
        let position = |state: usize| (slots[state] as usize).wrapping_sub(1 + self.offset);
        let arrived = |state: usize| {
            let outcome = match slots[state] {
                0 => 0,
                _ => 1 + self.ports.partition_point(|&port| (port as usize) < state),
            };
            std::array::from_fn(
                |lane| {
                    if first_lane + lane == outcome { T::one() } else { T::zero() }
                },
            )
        };
        for &state in self.own {
            chances[position(state as usize)] = Lanes(arrived(state as usize));
        }
        let mut kept_rows = self.own.iter().zip(weights.chunks_mut(width)).rev().peekable();
        for (at, &state) in self.states.iter().enumerate().rev() {
            let (mut sum, mut leaving) = (zeros::<T>(), T::zero());
            for (target, weight) in rows.row(state as usize).rev() {
                if target != state as usize {
                    let weight = &convert(weight);
                    let mut add = |onward: &[T; LANES]| {
                        (0..LANES).for_each(|lane| sum[lane].add_product(weight, &onward[lane]))
                    };
                    match chances.get(position(target)) {
                        Some(onward) => add(&onward.0),
                        None => add(&arrived(target)),
                    }
                    leaving.add(weight);
                }
            }
            if let Some((_, row)) = kept_rows.next_if(|&(&kept, _)| kept == state) {
                row[lanes.clone()].clone_from_slice(&sum[..lanes.len()]);
            } else {
                let scale = leaving.inverse();
                chances[at].0 = std::array::from_fn(|lane| scaled(&sum[lane], &scale));
            }
        }
    }
}

#[inline(always)]
fn zeros<S: Scalar>() -> [S; LANES] {
    std::array::from_fn(|_| S::zero())
}
