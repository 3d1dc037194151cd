//! Whether every game takes the same number of turns, which no rounded answer can show.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::chain::Absorbing;
use crate::number::Exact;

/// True only if each state is always reached after the same number of turns, and all endings after one.
pub(super) fn has_fixed_length(chain: Absorbing<'_>) -> bool {
    let graph = chain.graph();
    let mut arrivals = FxHashMap::from_iter([(chain.start(), Exact::ZERO)]);
    let mut due = vec![(chain.start(), Exact::ZERO)];
    while let Some((state, arrival)) = due.pop() {
        for (&target, turns) in graph.successors(state).iter().zip(chain.fixed_turns(state)) {
            let Some(turns) = turns else { return false };
            let target = target as usize;
            let turn = arrival.plus(&turns);
            match arrivals.entry(if graph.is_ending(target) { usize::MAX } else { target }) {
                Entry::Occupied(known) if *known.get() != turn => return false,
                Entry::Occupied(_) => {}
                Entry::Vacant(new) => {
                    new.insert(turn.clone());
                    due.push((target, turn.clone()));
                }
            }
        }
    }
    true
}
