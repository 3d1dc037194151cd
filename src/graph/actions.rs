//! The graph of a decision process, and the states that a player can or must reach in it.

use std::cell::OnceCell;

use super::adjacency::Graph;
use super::rows::SparseRows;

/// Stands for no state or no action.
pub(crate) const NONE: u32 = u32::MAX;

/// States with their actions, and each action with its successors. A state without any is an ending.
pub(crate) struct ActionGraph<'a> {
    /// State `s` has the actions `firsts[s]..firsts[s + 1]`.
    pub(super) firsts: &'a [u32],
    /// A row for each action.
    pub rows: Graph<'a>,
    /// The state of each action, and the actions that can lead to each state. Both are found when first needed.
    owners: OnceCell<Vec<u32>>,
    entering: OnceCell<SparseRows>,
}

/// The states from which a set cannot be avoided for certain, and the actions that can lead to one of them.
pub(crate) struct Unavoidable {
    pub states: Vec<bool>,
    pub actions: Vec<bool>,
}

impl<'a> ActionGraph<'a> {
    pub fn new(firsts: &'a [u32], rows: Graph<'a>) -> Self {
        Self { firsts, rows, owners: OnceCell::new(), entering: OnceCell::new() }
    }

    pub fn states(&self) -> usize {
        self.firsts.len() - 1
    }

    #[inline]
    pub fn actions(&self, state: usize) -> std::ops::Range<usize> {
        self.firsts[state] as usize..self.firsts[state + 1] as usize
    }

    #[inline]
    pub fn owner(&self, action: usize) -> usize {
        let owners = self.owners.get_or_init(|| {
            let mut owners = Vec::with_capacity(self.rows.len());
            for (state, &end) in (0..).zip(&self.firsts[1..]) {
                owners.resize(end as usize, state);
            }
            owners
        });
        owners[action] as usize
    }

    #[inline]
    pub(super) fn entering(&self, state: usize) -> impl Iterator<Item = usize> {
        let entering = self.entering.get_or_init(|| {
            SparseRows::transpose_of(self.rows, &vec![(); self.rows.targets.len()], self.states())
        });
        entering.graph().successors(state).iter().map(|&action| action as usize)
    }

    /// Frees the owners and the entering actions, until they are needed again.
    pub fn forget_inverses(&mut self) {
        self.owners.take();
        self.entering.take();
    }

    pub fn endings(&self) -> Vec<bool> {
        (0..self.states()).map(|state| self.actions(state).is_empty()).collect()
    }

    /// Adds to the `reached` states all that can get to them by `allowed` actions, and gives each of those
    /// an action in `policy` that can bring it nearer.
    pub fn attract(
        &self,
        reached: &mut [bool],
        allowed: impl Fn(usize) -> bool,
        policy: &mut [u32],
    ) {
        let mut queue =
            Vec::from_iter((0..self.states() as u32).filter(|&state| reached[state as usize]));
        let mut done = 0;
        while let Some(&state) = queue.get(done) {
            done += 1;
            for action in self.entering(state as usize) {
                let owner = self.owner(action);
                if !reached[owner] && allowed(action) {
                    (reached[owner], policy[owner]) = (true, action as u32);
                    queue.push(owner as u32);
                }
            }
        }
    }

    /// Claims `state` and all that can get to it, and gives those that were not claimed before.
    pub fn claim_ancestors(&self, state: usize, is_claimed: &mut [bool]) -> Vec<usize> {
        let mut claimed = Vec::new();
        let mut due = vec![state];
        while let Some(state) = due.pop() {
            if !std::mem::replace(&mut is_claimed[state], true) {
                claimed.push(state);
                due.extend(self.entering(state).map(|action| self.owner(action)));
            }
        }
        claimed
    }

    /// Adds to the `states` each whose `counted` actions can all lead to one of them. The states of a
    /// group count as one: `leader` gives the first of a state's group, and `next` the one after it.
    pub(super) fn spread(
        &self,
        mut states: Vec<bool>,
        counted: impl Fn(usize) -> bool,
        leader: impl Fn(usize) -> usize,
        next: impl Fn(usize) -> Option<usize>,
    ) -> Unavoidable {
        let mut actions = vec![false; self.rows.len()];
        let mut left = vec![0_u32; self.states()];
        for action in (0..actions.len()).filter(|&action| counted(action)) {
            left[leader(self.owner(action))] += 1;
        }
        let mut due = Vec::from_iter((0..self.states()).filter(|&state| states[state]));
        while let Some(state) = due.pop() {
            for action in self.entering(state) {
                if !std::mem::replace(&mut actions[action], true) && counted(action) {
                    let first = leader(self.owner(action));
                    left[first] -= 1;
                    if left[first] == 0 && !states[first] {
                        for member in std::iter::successors(Some(first), |&member| next(member)) {
                            states[member] = true;
                            due.push(member);
                        }
                    }
                }
            }
        }
        Unavoidable { states, actions }
    }

    /// From where every policy may reach one of the `states`.
    pub fn unavoidable(&self, states: Vec<bool>) -> Unavoidable {
        self.unavoidable_by(states, |_| true)
    }

    /// The same over the `allowed` actions. A state without any avoids them.
    pub fn unavoidable_by(
        &self,
        states: Vec<bool>,
        allowed: impl Fn(usize) -> bool,
    ) -> Unavoidable {
        self.spread(states, allowed, |state| state, |_| None)
    }
}

/// Which states lead to which by the `allowed` actions.
pub(crate) fn union(
    firsts: &[u32],
    rows: Graph<'_>,
    allowed: impl Fn(usize) -> bool,
) -> SparseRows {
    union_by(firsts, |action| if allowed(action) { rows.successors(action) } else { &[] })
}

/// The same, where each action has these `successors`.
pub(crate) fn union_by<'a>(firsts: &[u32], successors: impl Fn(usize) -> &'a [u32]) -> SparseRows {
    let states = firsts.len() - 1;
    let mut union = SparseRows::with_capacity(states, states);
    let mut is_met = vec![false; states];
    let mut row = Vec::new();
    for pair in firsts.windows(2) {
        let actions = pair[0] as usize..pair[1] as usize;
        // Among so many, marking the targets is quicker than sorting them.
        if 32 * actions.len() > states {
            for action in actions {
                for &target in successors(action) {
                    is_met[target as usize] = true;
                }
            }
            row.resize(states, 0);
            let mut count = 0;
            for (target, is_met) in (0..).zip(&mut is_met) {
                row[count] = target;
                count += usize::from(std::mem::take(is_met));
            }
            row.truncate(count);
        } else {
            for action in actions.clone() {
                for &target in successors(action) {
                    row.push(target);
                }
            }
            if actions.len() > 1 {
                row.sort_unstable();
                row.dedup();
            }
        }
        union.targets.append(&mut row);
        union.end_row();
    }
    union.weights.resize(union.entries(), ());
    union
}
