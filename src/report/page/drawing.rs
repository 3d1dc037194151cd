//! What the pictures of boards and of chains share: colours and arrows.

pub(super) const UNVISITED: &str = "#fff";
pub(super) const STUCK: &str = "#f3b4b4";
pub(super) const ENDING: &str = "#ffe08a";
pub(super) const EDGE: &str = "#c5ced8";
const PALEST: [f64; 3] = [240.0, 246.0, 252.0];
const DEEPEST: [f64; 3] = [84.0, 152.0, 218.0];
const HEAD_LENGTH: f64 = 11.0;
const HEAD_WIDTH: f64 = 5.0;

pub(super) type Point = (f64, f64);

/// The colour of a `share` of the deepest.
pub(super) fn shade(share: f64) -> String {
    let [red, green, blue] =
        [0, 1, 2].map(|part| (PALEST[part] + share * (DEEPEST[part] - PALEST[part])).round() as u8);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// The point at `distance` from `from` on the way to `to`.
pub(super) fn toward(from: Point, to: Point, distance: f64) -> Point {
    let share = distance / (to.0 - from.0).hypot(to.1 - from.1);
    (from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1))
}

/// The paths of the shaft and of the head of an arrow that bends toward `control`.
pub(super) fn arrow((x0, y0): Point, control: Point, (x1, y1): Point) -> (String, String) {
    let ((cx, cy), (x, y)) = (control, toward((x1, y1), control, HEAD_LENGTH));
    let dx = (y - y1) * HEAD_WIDTH / HEAD_LENGTH;
    let dy = (x1 - x) * HEAD_WIDTH / HEAD_LENGTH;
    (
        format!("M{x0:.1} {y0:.1}Q{cx:.1} {cy:.1} {x:.1} {y:.1}"),
        format!("M{x1:.1} {y1:.1}L{:.1} {:.1}L{:.1} {:.1}z", x + dx, y + dy, x - dx, y - dy),
    )
}
