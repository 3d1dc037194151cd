//! Stretches of cells that all play alike.

use std::ops::Range;

use super::{Board, Draw};

/// Cells that roll one die, and from which a roll and what it fires stay among cells of the track
/// that are no endings and have one effect, or none. So each plays like the next, shifted by one.
pub(super) struct Stretch<'a> {
    pub cells: Range<u64>,
    pub die: &'a Draw,
    pub effect: Option<&'a Draw>,
    /// How far a roll and its effect can move in each direction.
    pub back: u64,
    pub forward: u64,
}

impl Board {
    /// The longest stretches, in increasing order. The work follows the rules, not the cells.
    pub(super) fn stretches(&self) -> Vec<Stretch<'_>> {
        let default_reach = self.die.reach();
        let own_reaches: Vec<_> = self.dice.rules().iter().map(|rule| rule.value.reach()).collect();
        let mut stretches = Vec::new();
        for (zone, effect) in self.zones() {
            // Effects that set each other off could carry the token any distance.
            let effect_reach = effect
                .map_or(Some((0, 0)), Draw::reach)
                .filter(|&reach| reach == (0, 0) || !self.chain_effects);
            let Some((effect_back, effect_forward)) = effect_reach else { continue };
            let mut cell = zone.start;
            while cell < zone.end {
                let rules = self.dice.rules_from(cell);
                let (die, reach, end) = match rules.first() {
                    Some(rule) if rule.first <= cell => {
                        (&rule.value, own_reaches[own_reaches.len() - rules.len()], rule.last + 1)
                    }
                    next => (&self.die, default_reach, next.map_or(zone.end, |rule| rule.first)),
                };
                if let Some((back, forward)) = reach {
                    let (back, forward) = (back + effect_back, forward + effect_forward);
                    let cells =
                        cell.max(zone.start + back)..end.min(zone.end.saturating_sub(forward));
                    if !cells.is_empty() {
                        stretches.push(Stretch { cells, die, effect, back, forward });
                    }
                }
                cell = end;
            }
        }
        stretches
    }

    /// The ranges of cells that are no endings and have one effect, or none.
    fn zones(&self) -> Vec<(Range<u64>, Option<&Draw>)> {
        let (mut effects, mut endings) =
            (self.effects.rules().iter().peekable(), self.endings.rules().iter().peekable());
        let (mut zones, mut cell) = (Vec::new(), 0);
        while cell < self.cells() {
            if let Some(ending) = endings.next_if(|ending| ending.first <= cell) {
                cell = ending.last + 1;
                continue;
            }
            while effects.next_if(|effect| effect.last < cell).is_some() {}
            let (end, effect) = match effects.peek() {
                Some(rule) if rule.first <= cell => (rule.last + 1, Some(&rule.value)),
                next => (next.map_or(self.cells(), |rule| rule.first), None),
            };
            let end = endings.peek().map_or(end, |ending| end.min(ending.first));
            zones.push((cell..end, effect));
            cell = end;
        }
        zones
    }
}
