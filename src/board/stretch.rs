//! Stretches of cells that all play alike.

use std::ops::Range;

use super::action::{Motion, Rider};
use super::cell_map::Ranged;
use super::{Board, Draw};

/// Cells that roll one die, and of which each plays like the next, shifted by one. They are no endings,
/// and have one effect or none.
pub(super) struct Stretch<'a> {
    pub cells: Range<u64>,
    pub die: &'a Draw,
    pub effect: Option<&'a Draw>,
    /// How far a roll and its effect can move in each direction, but for a `goto`.
    pub back: u64,
    pub forward: u64,
    /// Set if there is no effect and the die only moves. A roll can then land on any cell of the
    /// track; otherwise it stays among cells with the same effect.
    pub is_plain: bool,
}

/// How far the faces of `draw` move back and forward, and whether that is all that those do.
pub(super) fn reach(draw: &Draw) -> (u64, u64, bool) {
    if let Draw::Uniform { sides } = draw {
        return (0, *sides, true);
    }
    draw.faces().fold((0, 0, true), |(back, forward, is_plain), (action, _)| match action.motion {
        Motion::By(cells) => (
            back.max((-cells).max(0) as u64),
            forward.max(cells.max(0) as u64),
            is_plain && action.rider == Rider::None,
        ),
        Motion::To(_) => (back, forward, is_plain),
    })
}

impl Board {
    /// The longest stretches, in increasing order. The work follows the rules, not the cells.
    pub(super) fn stretches(&self) -> impl Iterator<Item = Stretch<'_>> {
        let dice = self.dice.rules();
        let default_reach = reach(&self.die);
        let own_reaches = Vec::from_iter(dice.iter().map(|rule| reach(&rule.value)));
        let mut effects = self.effects.rules();
        let mut endings = self.endings.rules();
        // The zone is the cells around `cell` that are no endings and have the same effect.
        let mut cell = 0;
        let mut zone = 0..0;
        let mut next_die = 0;
        std::iter::from_fn(move || {
            loop {
                if cell == self.cells() {
                    return None;
                }
                if let [ending, later @ ..] = endings
                    && ending.first <= cell
                {
                    (cell, endings) = (ending.last + 1, later);
                    continue;
                }
                while effects.first().is_some_and(|effect| effect.last < cell) {
                    effects = &effects[1..];
                }
                let (effect, end) = self.rule_from(cell, effects);
                if zone.end <= cell {
                    zone = cell..endings.first().map_or(end, |ending| end.min(ending.first));
                }
                next_die += dice[next_die..].iter().take_while(|die| die.last < cell).count();
                let (own_die, end) = self.rule_from(cell, &dice[next_die..]);
                let cells = std::mem::replace(&mut cell, end.min(zone.end))..cell;
                let (back, forward, only_moves) =
                    own_die.map_or(default_reach, |_| own_reaches[next_die]);
                let (effect_back, effect_forward, _) = effect.map_or((0, 0, true), reach);
                let back = back + effect_back;
                let forward = forward + effect_forward;
                let is_plain = only_moves && effect.is_none();
                // Without the last cell, the second of any two cells plays like the first.
                let room = if is_plain { 0..self.cells() } else { zone.start..zone.end - 1 };
                let cells = cells.start.max(room.start + back)
                    ..cells.end.min(room.end.saturating_sub(forward));
                // Effects that set each other off could carry the token any distance.
                if !cells.is_empty() && (effect_back + effect_forward == 0 || !self.chain_effects) {
                    let die = own_die.unwrap_or(&self.die);
                    return Some(Stretch { cells, die, effect, back, forward, is_plain });
                }
            }
        })
    }

    /// The rule on `cell`, if any, and the next cell where that changes. No rule ends before `cell`.
    fn rule_from<'a>(&self, cell: u64, rules: &'a [Ranged<Draw>]) -> (Option<&'a Draw>, u64) {
        match rules.first() {
            Some(rule) if rule.first <= cell => (Some(&rule.value), rule.last + 1),
            next => (None, next.map_or(self.cells(), |rule| rule.first)),
        }
    }
}
