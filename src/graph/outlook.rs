//! Which endings each state can reach, and whether it can get stuck.

/// What the graph allows to become of a walk from a state.
#[derive(Clone, Copy, Default)]
pub(crate) struct Outlook {
    pub endings: Reach,
    pub may_get_stuck: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Reach {
    #[default]
    None,
    Only(u32),
    Several,
}

impl Outlook {
    pub fn or(self, other: Self) -> Self {
        let endings = match (self.endings, other.endings) {
            (Reach::None, only) | (only, Reach::None) => only,
            (own, other) if own == other => own,
            _ => Reach::Several,
        };
        Self { endings, may_get_stuck: self.may_get_stuck || other.may_get_stuck }
    }

    /// The chance of `ending`, if the graph decides it: true for 1, and false for 0.
    pub fn decides(self, ending: u32) -> Option<bool> {
        match self.endings {
            Reach::None => Some(false),
            Reach::Only(only) if only != ending || !self.may_get_stuck => Some(only == ending),
            _ => None,
        }
    }
}
