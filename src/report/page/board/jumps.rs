//! Jumps as arrows.

use std::collections::BTreeSet;

use super::geometry::Geometry;
use crate::board::{Board, Draw, Kind, Motion, Track};
use crate::report::page::drawing::arrow;
use crate::report::plot::COLORS;

/// More arrows than this would hide the board.
const MOST_ARROWS: usize = 40;
/// Of a drawn effect, only the first few actions are shown.
const MOST_ACTIONS: usize = 4;
pub(super) const FORWARD: &str = COLORS[2];
pub(super) const BACK: &str = COLORS[1];

/// A move from one square to another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Arrow {
    from: usize,
    to: usize,
    pub is_forward: bool,
    is_certain: bool,
}

/// The arrows to draw, and the number that there are.
pub(super) fn arrows(board: &Board, geometry: &Geometry) -> (Vec<Arrow>, usize) {
    let mut arrows = BTreeSet::new();
    for rule in board.effects.rules() {
        for from in geometry.square_of(rule.first)..=geometry.square_of(rule.last) {
            let cell = rule.first.max(*geometry.cells_in(from).start());
            for motion in rule.value.motions().take(MOST_ACTIONS) {
                let Some((target, is_forward)) = target(board.track, motion, cell) else {
                    continue;
                };
                let to = geometry.square_of(target);
                let is_certain = matches!(rule.value, Draw::Certain(_))
                    || matches!(rule.value.kind(), Some(Kind::Act(_)));
                arrows.extend((to != from).then_some(Arrow { from, to, is_forward, is_certain }));
            }
        }
    }
    let mut arrows: Vec<_> = arrows.into_iter().collect();
    let count = arrows.len();
    // An even sample shows the board better than its longest jumps, which would cross in a clump.
    if count > MOST_ARROWS {
        arrows =
            (0..MOST_ARROWS / 2).map(|index| arrows[index * count / (MOST_ARROWS / 2)]).collect();
    }
    (arrows, count)
}

/// The cell that `motion` leads to, and whether that is forward. A move past the goal has no arrow.
fn target(track: Track, motion: Motion, from: u64) -> Option<(u64, bool)> {
    match (motion, track) {
        (Motion::To(cell), _) => Some((cell, cell > from)),
        (Motion::By(0), _) => None,
        (Motion::By(step), Track::Ring { cells }) => {
            Some(((from as i64 + step).rem_euclid(cells as i64) as u64, step > 0))
        }
        (Motion::By(step), Track::Line { goal }) => {
            Some((from.saturating_add_signed(step), step > 0)).filter(|&(cell, _)| cell <= goal)
        }
    }
}

impl Arrow {
    /// A curve that bends toward the middle of the picture, from a dot to an arrowhead.
    pub fn markup(&self, geometry: &Geometry) -> String {
        // Arrows meet a square below its number.
        let anchor = |square: usize| {
            let (x, y) = geometry.centre(square);
            (x, y + 8.0)
        };
        let ((x0, y0), (x1, y1), (width, height)) =
            (anchor(self.from), anchor(self.to), geometry.size());
        let dx = x1 - x0;
        let dy = y1 - y0;
        let middle = ((x0 + x1) / 2.0, (y0 + y1) / 2.0);
        let inward = dy * (width / 2.0 - middle.0) - dx * (height / 2.0 - middle.1);
        // Along a row it sags, which keeps it off the numbers.
        let side = if dy == 0.0 { -dx.signum() } else { inward.signum() };
        let bend = side * f64::min(0.18, if dy == 0.0 { 24.0 } else { 44.0 } / dx.hypot(dy));
        let control = (middle.0 + bend * dy, middle.1 - bend * dx);
        let (curve, head) = arrow((x0, y0), control, (x1, y1));
        let color = if self.is_forward { FORWARD } else { BACK };
        let dashes = if self.is_certain { "" } else { " stroke-dasharray=\"5 4\"" };
        format!(
            "<g class=\"jump\" fill=\"{color}\"><path d=\"{curve}\" fill=\"none\" stroke=\"#fff\" stroke-opacity=\"0.7\" stroke-width=\"4.5\"/>\
             <path d=\"{curve}\" fill=\"none\" stroke=\"{color}\" stroke-width=\"2.5\"{dashes}/>\
             <path d=\"{head}\"/><circle cx=\"{x0}\" cy=\"{y0}\" r=\"3.5\"/></g>\n"
        )
    }
}
