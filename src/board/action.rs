//! What a face of a die, or an effect, tells the token to do.

use std::fmt;

/// A move, a rider, or both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Action {
    pub motion: Motion,
    pub rider: Rider,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Motion {
    /// Moving by 0 lands nowhere.
    By(i64),
    To(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rider {
    None,
    /// End this turn, and lose this many more: at least one.
    Skip(u64),
    /// Roll once more within this turn.
    Again,
}

impl Action {
    pub const fn by(cells: i64) -> Self {
        Self { motion: Motion::By(cells), rider: Rider::None }
    }

    pub const fn to(cell: u64) -> Self {
        Self { motion: Motion::To(cell), rider: Rider::None }
    }
}

impl fmt::Display for Action {
    /// Writes the action as a board file has it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.motion, self.rider) {
            (Motion::By(0), Rider::None) => f.write_str("stay")?,
            (Motion::By(0), _) => {}
            (Motion::By(cells), _) => write!(f, "{cells:+}")?,
            (Motion::To(cell), _) => write!(f, "goto {cell}")?,
        }
        let comma = if self.motion == Motion::By(0) { "" } else { ", " };
        match self.rider {
            Rider::None => Ok(()),
            Rider::Skip(1) => write!(f, "{comma}skip"),
            Rider::Skip(turns) => write!(f, "{comma}skip {turns}"),
            Rider::Again => write!(f, "{comma}again"),
        }
    }
}
