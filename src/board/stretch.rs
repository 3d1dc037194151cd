//! Stretches of cells on which nothing but the die matters.

use std::ops::Range;

use super::{Board, CellMap, Draw};

/// Cells that roll one die, and from which every face lands on a cell of the track that has no
/// effect and is no ending, or lands nowhere. They have no effect or ending themselves.
#[derive(Clone)]
pub(super) struct Stretch<'a> {
    pub cells: Range<u64>,
    pub die: &'a Draw,
    /// How far the die moves in each direction.
    pub back: u64,
    pub forward: u64,
}

impl Board {
    /// The longest stretches, in increasing order. The work follows the rules, not the cells.
    pub(super) fn stretches(&self) -> Vec<Stretch<'_>> {
        let default_reach = self.die.reach();
        let own_reaches: Vec<_> = self.dice.rules().iter().map(|rule| rule.value.reach()).collect();
        let mut stretches = Vec::new();
        for gap in self.gaps() {
            let mut cell = gap.start;
            while cell < gap.end {
                let rules = self.dice.rules_from(cell);
                let (die, reach, end) = match rules.first() {
                    Some(rule) if rule.first <= cell => {
                        (&rule.value, own_reaches[own_reaches.len() - rules.len()], rule.last + 1)
                    }
                    next => (&self.die, default_reach, next.map_or(gap.end, |rule| rule.first)),
                };
                if let Some((back, forward)) = reach {
                    let cells =
                        cell.max(gap.start + back)..end.min(gap.end.saturating_sub(forward));
                    if !cells.is_empty() {
                        stretches.push(Stretch { cells, die, back, forward });
                    }
                }
                cell = end;
            }
        }
        stretches
    }

    /// The ranges of cells between effects and endings.
    fn gaps(&self) -> impl Iterator<Item = Range<u64>> {
        fn covered<T>(map: &CellMap<T>) -> impl Iterator<Item = (u64, u64)> {
            map.rules().iter().map(|rule| (rule.first, rule.last + 1))
        }
        let mut special: Vec<_> = covered(&self.effects).chain(covered(&self.endings)).collect();
        special.sort();
        special.push((self.cells(), self.cells()));
        let mut free = 0;
        special.into_iter().filter_map(move |(first, end)| {
            let gap = free..first;
            free = free.max(end);
            (!gap.is_empty()).then_some(gap)
        })
    }
}
