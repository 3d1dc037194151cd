//! The states of a contracted board, and their numbers.

use rustc_hash::FxHashSet;

use super::plan::{CellKind, ContractionPlan, Region, TOO_LARGE};
use crate::board::moves::{Node, Phase};
use crate::budget::Budget;
use crate::error::Result;
use crate::number::Exact;

/// What a state costs in the search's table, and in the sorted list.
const KEY_BYTES: f64 = 200.0;

/// A state that plays by the rules, or relays a crossing's `goto` to such a one. They are numbered by
/// cell and then by phase, so a forward board gives a triangular matrix.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key {
    pub cell: u64,
    /// A relay comes first. It keeps a `goto` apart from a landing on the same cell.
    pub is_played: bool,
    pub phase: Phase,
}

impl Key {
    pub fn node(self) -> Node {
        Node { cell: self.cell, phase: self.phase }
    }
}

impl From<Node> for Key {
    fn from(node: Node) -> Self {
        Self { cell: node.cell, is_played: true, phase: node.phase }
    }
}

/// The number of `items` that are `before`, which hold for a prefix. It is sought first near `hint`,
/// which it replaces.
#[inline(always)]
pub(super) fn seek<T>(items: &[T], hint: &mut usize, before: impl Fn(&T) -> bool) -> usize {
    const NEAR: usize = 8;
    let mut at = *hint;
    if at > 0 && !before(&items[at - 1]) {
        let from = at.saturating_sub(NEAR);
        let from = if before(&items[from]) { from } else { 0 };
        at = from + items[from..at].partition_point(before);
    } else {
        at += items[at..].iter().take(NEAR).take_while(|item| before(item)).count();
        if at == *hint + NEAR {
            at += items[at..].partition_point(before);
        }
    }
    *hint = at;
    at
}

impl ContractionPlan<'_> {
    /// The index of the region that holds `cell`, if any does.
    #[inline(always)]
    pub(super) fn region_at(&self, cell: u64, hint: &mut usize) -> Option<usize> {
        let index = seek(&self.regions, hint, |region| region.cells.end <= cell);
        self.regions.get(index).filter(|region| region.cells.start <= cell).map(|_| index)
    }

    /// Calls `emit` with the state after each way out of the region with this `index`.
    #[inline(always)]
    pub(super) fn exits(&self, index: usize, effects_hint: &mut usize, mut emit: impl FnMut(Key)) {
        let Region { cells, kind } = &self.regions[index];
        let (CellKind { rolls, phase, .. }, effects) =
            (&self.kinds[*kind], self.board.effects.rules());
        let before = (cells.start - rolls.back as u64..cells.start).rev();
        for cell in (cells.end..cells.end + rolls.forward as u64).chain(before) {
            let effect = effects.get(seek(effects, effects_hint, |rule| rule.last < cell));
            let fires = *phase == Phase::Rest
                && effect.is_some_and(|rule| rule.first <= cell)
                && self.board.endings.get(cell).is_none();
            emit(
                Node { cell, phase: if fires { Phase::Fire { again: false } } else { *phase } }
                    .into(),
            );
        }
        rolls.gotos.iter().for_each(|&node| emit(Key { is_played: false, ..node.into() }));
    }

    /// Calls `emit` with each successor of a state that sets out on no crossing, and its weight.
    pub(super) fn successors(
        &self,
        key: Key,
        hint: &mut usize,
        emit: &mut impl FnMut(Key, &Exact),
    ) {
        match key.node() {
            node if !key.is_played => emit(node.into(), &Exact::ONE),
            Node { cell, phase: Phase::Rest } if self.region_at(cell, hint).is_some() => {
                emit(Node { cell, phase: Phase::Reroll }.into(), &Exact::ONE)
            }
            node => self.board.successors(node, &mut |next, weight| emit(next.into(), weight)),
        }
    }
}

/// The states that the roots lead to if every way out of a region is possible.
pub(super) struct StateList {
    /// The cells where a crossing sets out, in increasing order.
    pub crossing: Vec<u64>,
    /// All other states, in order.
    pub others: Vec<Key>,
}

impl StateList {
    pub fn new(
        plan: &ContractionPlan<'_>,
        roots: impl Iterator<Item = u64>,
        budget: &Budget,
    ) -> Result<Self> {
        let mut due = Vec::from_iter(roots.map(|cell| Key::from(Node::rest(cell))));
        let (mut crossing, mut others, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        let (mut is_entered, mut hint, mut effects_hint) = (vec![false; plan.regions.len()], 0, 0);
        while let Some(key) = due.pop() {
            let sets_out = |&index: &usize| {
                key.is_played && key.phase == plan.kinds[plan.regions[index].kind].phase
            };
            if let Some(index) = plan.region_at(key.cell, &mut hint).filter(sets_out) {
                crossing.push(key.cell);
                if !std::mem::replace(&mut is_entered[index], true) {
                    plan.exits(index, &mut effects_hint, |exit| due.push(exit));
                }
            } else if seen.insert(key) {
                others.push(key);
                if !key.is_played || plan.board.ending_at(key.node()).is_none() {
                    plan.successors(key, &mut hint, &mut |next, _| due.push(next));
                }
                if others.len().is_multiple_of(1 << 10) {
                    budget.check_time()?;
                    budget.require(
                        KEY_BYTES * others.len() as f64,
                        "the contracted board",
                        TOO_LARGE,
                    )?;
                }
            }
        }
        crossing.sort_unstable();
        crossing.dedup();
        others.sort_unstable();
        Ok(Self { crossing, others })
    }

    pub fn len(&self) -> usize {
        self.crossing.len() + self.others.len()
    }

    /// Whether a crossing from `cell` comes before the other state `key`.
    #[inline(always)]
    pub fn precedes(cell: u64, key: &Key) -> bool {
        cell < key.cell || cell == key.cell && key.phase == Phase::Rest && key.is_played
    }

    /// The number of a state in the list, which is sought near the `hints`.
    #[inline(always)]
    pub fn number(&self, key: Key, hints: &mut [usize; 2]) -> u32 {
        let others = seek(&self.others, &mut hints[0], |other| *other < key);
        let is_other = self.others.get(others) == Some(&key);
        let before =
            |&cell: &u64| if is_other { Self::precedes(cell, &key) } else { cell < key.cell };
        (others + seek(&self.crossing, &mut hints[1], before)) as u32
    }
}
