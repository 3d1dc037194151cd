//! An order of a component in which nearly all transitions lead forward, however it is numbered.

use super::adjacency::Graph;

/// The `members` of a cycle in such an order, unless more than one in twenty have to be placed before
/// some state that leads to them. This is a topological sort, which when it is stuck takes a state
/// that waits for the fewest others.
pub(crate) fn nearly_topological(graph: Graph<'_>, members: &[u32]) -> Option<Vec<u32>> {
    /// All other states count as placed.
    const PLACED: u32 = u32::MAX;
    /// One state in so many may be placed early, and a few more while the order is unfinished.
    const RARITY: usize = 20;
    const GRACE: usize = 500;
    /// States that wait for more than so many others are not told apart.
    const MOST_WAITS: usize = 8;
    let mut waits = vec![PLACED; graph.len()];
    for &state in members {
        waits[state as usize] = 0;
    }
    for &state in members {
        for &target in graph.successors(state as usize) {
            waits[target as usize] =
                waits[target as usize].saturating_add(u32::from(target != state));
        }
    }
    let mut stacks: [Vec<u32>; MOST_WAITS + 1] = Default::default();
    stacks[MOST_WAITS].push(*members.iter().min_by_key(|&&state| waits[state as usize])?);
    let mut order = Vec::with_capacity(members.len());
    let mut early = 0;
    while let Some(state) = stacks.iter_mut().find_map(Vec::pop) {
        match std::mem::replace(&mut waits[state as usize], PLACED) {
            PLACED => continue,
            waited => early += usize::from(waited > 0),
        }
        order.push(state);
        if early > GRACE + order.len() / RARITY {
            return None;
        }
        for &target in graph.successors(state as usize) {
            let waits = &mut waits[target as usize];
            if *waits != PLACED {
                *waits -= 1;
                stacks[MOST_WAITS.min(*waits as usize)].push(target);
            }
        }
    }
    (early <= members.len() / RARITY).then_some(order)
}
