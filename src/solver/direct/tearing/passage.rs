//! Where the walks from a segment's kept states next meet a kept state, or leave the component.

use super::plan::Segment;
use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::Result;
use crate::number::{Scalar, check_range, check_range_of};
use crate::simd::vectorized;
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
        let width = 1 + self.ports.len();
        let mut weights = vec![S::zero(); self.own.len() * width];
        chances.resize_with(self.states.len(), || Lanes(zeros()));
        for first_lane in (0..width).step_by(LANES) {
            budget.check_time()?;
            vectorized(
                #[inline(always)]
                || self.sweep(rows, slots, chances, first_lane, &mut weights),
            )?;
        }
        check_range(&weights).map(|()| weights)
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
    fn sweep<S: Scalar>(
        &self,
        rows: &Weighted<'_, S>,
        slots: &[u32],
        chances: &mut [Lanes<S>],
        first_lane: usize,
        weights: &mut [S],
    ) -> Result<()> {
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
                    if first_lane + lane == outcome { S::one() } else { S::zero() }
                },
            )
        };
        for &state in self.own {
            chances[position(state as usize)] = Lanes(arrived(state as usize));
        }
        let mut kept_rows = self.own.iter().zip(weights.chunks_mut(width)).rev().peekable();
        for (at, &state) in self.states.iter().enumerate().rev() {
            let (mut sum, mut leaving) = (zeros::<S>(), S::zero());
            for (target, weight) in rows.row(state as usize).rev() {
                if target != state as usize {
                    let mut add = |onward: &[S; LANES]| {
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
                chances[at].0 = std::array::from_fn(|lane| sum[lane].times(&scale));
            }
        }
        check_range_of(chances.iter().flat_map(|lanes| &lanes.0))
    }
}

#[inline(always)]
fn zeros<S: Scalar>() -> [S; LANES] {
    std::array::from_fn(|_| S::zero())
}
