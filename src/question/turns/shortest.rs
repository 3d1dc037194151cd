//! How soon a game can be over, and how late.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::engine::Instance;
use crate::error::{Error, Result};

/// The first turn in which the token can reach an ending or the frontier, by Dijkstra's algorithm,
/// and whether it can reach an ending then.
pub(crate) fn first_exit(instance: Instance<'_>) -> Result<Option<(u128, bool)>> {
    let graph = instance.chain.graph();
    let mut seen = vec![false; graph.len()];
    seen[instance.chain.start()] = true;
    // All ways out of a state take equally long, so states are queued by when they are left,
    // and the first arrival at a state is the earliest. Endings come before the frontier.
    let entry = |state: usize, arrival: u128| {
        let stay = if graph.is_ending(state) { 0 } else { instance.chain.whole_turns(state)? };
        let at_frontier = instance.frontier.binary_search(&(state as u32)).is_ok();
        Ok::<_, Error>(Reverse((arrival + u128::from(stay), at_frontier, state)))
    };
    let mut queue = BinaryHeap::from([entry(instance.chain.start(), 0)?]);
    while let Some(Reverse((turn, at_frontier, state))) = queue.pop() {
        if graph.is_ending(state) {
            return Ok(Some((turn, !at_frontier)));
        }
        for &target in graph.successors(state) {
            if !std::mem::replace(&mut seen[target as usize], true) {
                queue.push(entry(target as usize, turn)?);
            }
        }
    }
    Ok(None)
}

/// The most turns that a game can last, or `u128::MAX` if there is no most.
pub(crate) fn longest_game(instance: Instance<'_>) -> u128 {
    let chain = instance.chain;
    let mut longest = vec![u128::MAX; chain.states()];
    for &(state, _) in &chain.endings().states {
        if instance.frontier.binary_search(&state).is_err() {
            longest[state as usize] = 0;
        }
    }
    // A component comes after those that it leads to. Its own states count as endless until then,
    // unless none of them takes time.
    instance.qualitative().live.for_each(|members| {
        let states = || members.iter().map(|&state| state as usize);
        let stay = |state| chain.duration(state).to_count().map_or(u128::MAX, u128::from);
        let stay = states().map(stay).max().unwrap_or(0);
        if stay == 0 {
            for state in states() {
                longest[state] = 0;
            }
        }
        let targets = states().flat_map(|state| chain.graph().successors(state));
        let after = targets.map(|&target| longest[target as usize]).max().unwrap_or(0);
        for state in states() {
            longest[state] = after.saturating_add(stay);
        }
    });
    longest[chain.start()]
}
