//! An order of a component in which nearly all transitions lead forward, however it is numbered.

use super::adjacency::Graph;

/// The `members` of a cycle in such an order, unless more than one in twenty have to be placed before
/// some state that leads to them. This is a topological sort, which when it is stuck takes a state
/// that waits for the fewest others. `slots` holds one more than each member's position, and else 0.
pub(crate) fn nearly_topological(
    graph: Graph<'_>,
    members: &[u32],
    slots: &[u32],
) -> Option<Vec<u32>> {
    const PLACED: u32 = u32::MAX;
    /// Those that wait for more are not told apart.
    const MOST_WAITS: usize = 8;
    let successors = |index: usize| {
        let others = graph
            .successors(members[index] as usize)
            .iter()
            .filter(move |&&target| target != members[index]);
        others.filter_map(|&target| (slots[target as usize] as usize).checked_sub(1))
    };
    let mut waits = vec![0_u32; members.len()];
    (0..members.len()).flat_map(successors).for_each(|target| waits[target] += 1);
    let mut stacks: [Vec<u32>; MOST_WAITS + 1] = Default::default();
    stacks[MOST_WAITS].push((0..members.len()).min_by_key(|&index| waits[index])? as u32);
    let (mut order, mut early) = (Vec::with_capacity(members.len()), 0);
    while let Some(index) = stacks.iter_mut().find_map(Vec::pop) {
        match std::mem::replace(&mut waits[index as usize], PLACED) {
            PLACED => continue,
            waited => early += usize::from(waited > 0),
        }
        order.push(members[index as usize]);
        if early > 500 + order.len() / 20 {
            return None;
        }
        for target in successors(index as usize) {
            if waits[target] != PLACED {
                waits[target] -= 1;
                stacks[MOST_WAITS.min(waits[target] as usize)].push(target as u32);
            }
        }
    }
    (early <= members.len() / 20).then_some(order)
}
