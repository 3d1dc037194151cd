//! The size of a board's chain, for the methods that never build it.

use rustc_hash::FxHashMap;

use super::Board;
use super::moves::Node;
use crate::budget::Budget;
use crate::error::Result;

impl Board {
    /// The states and transitions that [`Self::compile`] gives. The work follows the cells that the
    /// token can reach, however long the board is.
    pub(crate) fn census(&self, budget: &Budget) -> Result<(usize, usize)> {
        // A bit for each of 64 cells in a row.
        let mut seen = FxHashMap::<_, u64>::default();
        let mut is_new = |node: &Node| {
            let bits = seen.entry((node.phase, node.cell / 64)).or_default();
            let bit = 1 << (node.cell % 64);
            std::mem::replace(bits, *bits | bit) & bit == 0
        };
        let mut due = Vec::from_iter(Some(Node::rest(self.start)).filter(&mut is_new));
        let mut states = 0_usize;
        let mut transitions = 0;
        let mut row = Vec::new();
        while let Some(node) = due.pop() {
            match self.ending_at(node) {
                Some(_) => row.push(node),
                None => self.successors(node, &mut |successor, _| row.push(successor)),
            }
            row.sort_unstable_by(|a, b| b.cmp(a));
            row.dedup();
            (states, transitions) = (states + 1, transitions + row.len());
            due.extend(row.drain(..).filter(&mut is_new));
            if states.is_multiple_of(1 << 12) {
                budget.check_time()?;
            }
        }
        Ok((states, transitions))
    }
}
