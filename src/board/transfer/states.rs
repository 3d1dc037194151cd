//! The states of a contracted board, and their numbers.

use std::collections::VecDeque;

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

    #[inline(always)]
    fn sets_out(&self, key: Key, hint: &mut usize) -> bool {
        let phase =
            self.region_at(key.cell, hint).map(|index| self.kinds[self.regions[index].kind].phase);
        key.is_played && phase == Some(key.phase)
    }

    /// Calls `emit` with the state after each way out of the region with this `index`.
    #[inline(always)]
    pub(super) fn exits(&self, index: usize, effects_hint: &mut usize, mut emit: impl FnMut(Key)) {
        let Region { cells, kind } = &self.regions[index];
        let CellKind { rolls, phase, .. } = &self.kinds[*kind];
        let effects = self.board.effects.rules();
        let before = (cells.start - rolls.back as u64..cells.start).rev();
        let mut land = |cell: u64| {
            let effect = effects.get(seek(effects, effects_hint, |rule| rule.last < cell));
            let fires = *phase == Phase::Rest
                && effect.is_some_and(|rule| rule.first <= cell)
                && self.board.endings.get(cell).is_none();
            let phase = if fires { Phase::Fire { again: false } } else { *phase };
            emit(Node { cell, phase }.into());
        };
        (cells.end..cells.end + rolls.forward as u64).for_each(&mut land);
        before.for_each(land);
        for &node in rolls.gotos.iter() {
            emit(Key { is_played: false, ..node.into() });
        }
    }

    /// Calls `emit` with each successor of a state that sets out on no crossing, and its weight.
    #[inline(always)]
    pub(super) fn successors(
        &self,
        key: Key,
        hint: &mut usize,
        effects_hint: &mut usize,
        emit: &mut impl FnMut(Key, &Exact),
    ) {
        match key.node() {
            node if !key.is_played => emit(node.into(), &Exact::ONE),
            Node { cell, phase: Phase::Rest } if self.region_at(cell, hint).is_some() => {
                emit(Node { cell, phase: Phase::Reroll }.into(), &Exact::ONE)
            }
            Node { cell, phase: Phase::Fire { again } } => {
                let effects = self.board.effects.rules();
                let effect = &effects[seek(effects, effects_hint, |rule| rule.last < cell)].value;
                self.board.fire(effect, cell, again, &mut |next, weight| emit(next.into(), weight))
            }
            node => self.board.successors(node, &mut |next, weight| emit(next.into(), weight)),
        }
    }
}

/// The states that have been met, and those of them whose successors are still due.
struct KeyQueue<'a> {
    plan: &'a ContractionPlan<'a>,
    budget: &'a Budget,
    crossing: Vec<u64>,
    others: Vec<Key>,
    /// The other states that some state has led to, which is enough to stop at every loop.
    seen: FxHashSet<Key>,
    due: VecDeque<Key>,
    /// Among the regions, and the effects.
    hints: [usize; 2],
}

impl KeyQueue<'_> {
    fn find(&mut self, key: Key) {
        if self.plan.sets_out(key, &mut self.hints[0]) {
            self.crossing.push(key.cell);
        } else if self.seen.insert(key) {
            self.due.push_back(key);
        }
    }

    fn drain(&mut self) -> Result<()> {
        while let Some(key) = self.due.pop_front() {
            self.others.push(key);
            if !key.is_played || self.plan.board.ending_at(key.node()).is_none() {
                let plan = self.plan;
                let [mut hint, mut effects_hint] = self.hints;
                plan.successors(key, &mut hint, &mut effects_hint, &mut |next, _| self.find(next));
                self.hints[1] = effects_hint;
            }
            if self.others.len().is_multiple_of(1 << 10) {
                self.budget.check_time()?;
                let bytes = KEY_BYTES * self.others.len() as f64;
                self.budget.require(bytes, "the contracted board", TOO_LARGE)?;
            }
        }
        Ok(())
    }
}

/// The states that the roots and the ways out of all regions lead to.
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
        let mut search = KeyQueue {
            plan,
            budget,
            crossing: Vec::new(),
            others: Vec::new(),
            seen: FxHashSet::default(),
            due: VecDeque::new(),
            hints: [0; 2],
        };
        // The ways out come in order, and nearly all that they lead to is where a crossing sets out.
        let mut exits = Vec::with_capacity(plan.entries());
        let mut hint = 0;
        let mut effects_hint = 0;
        let mut listed = (usize::MAX, 0..0);
        for (index, Region { cells, kind }) in plan.regions.iter().enumerate() {
            // Neighbours of one kind share some of their ways out.
            let ahead = cells.end..cells.end + plan.kinds[*kind].rolls.forward as u64;
            let (earlier, known) = std::mem::replace(&mut listed, (*kind, ahead));
            plan.exits(index, &mut effects_hint, |key| {
                if earlier == *kind && key.is_played && known.contains(&key.cell) {
                    return;
                }
                if plan.sets_out(key, &mut hint) {
                    exits.push(key.cell)
                } else {
                    search.due.push_back(key)
                }
            });
            search.drain()?;
        }
        for cell in roots {
            search.find(Node::rest(cell).into());
        }
        search.drain()?;
        let KeyQueue { mut crossing, mut others, .. } = search;
        crossing.sort_unstable();
        exits.append(&mut crossing);
        exits.sort();
        exits.dedup();
        others.sort();
        others.dedup();
        Ok(Self { crossing: exits, others })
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
