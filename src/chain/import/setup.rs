//! How to take a matrix as a chain.

use crate::chain::objective::Objective;

/// How to take a matrix or a chain file. Start from the default and change fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Setup {
    /// The state where the walk begins, or a label that only it has. By default it is the state
    /// labelled `init`, or else the first.
    pub from: Option<String>,
    /// The labels or states at which the walk stops, each an ending of that name. A state belongs
    /// to the first that matches. By default the endings are the absorbing states.
    pub targets: Vec<String>,
    /// Divide each row by its sum, as for counts. By default a sum must be 1, but for rounding.
    pub normalize: bool,
    /// The same, even if the numbers look like rates, or like chances that go by columns or lack an ending.
    pub weights: bool,
    /// Take each column, not each row, as the chances of leaving a state.
    pub transpose: bool,
    /// A start distribution, in place of the one start: each entry is `STATE=WEIGHT`, or a state of weight 1.
    pub starts: Vec<String>,
    /// Take the entries for rates in continuous time. A diagonal must be 0 or balance its row.
    pub rates: bool,
    /// The ending that takes what each row lacks of 1, or of 100 in percentages, as in a survival matrix.
    pub rest: Option<String>,
    /// The machine epsilon of the type that held the numbers, if that is coarser than `f64`.
    pub epsilon: Option<f64>,
    /// What the choices are made for. A label that it names becomes an ending.
    pub objective: Option<Objective>,
}

impl Setup {
    /// Whether each row is divided by its sum, whatever that is.
    pub(crate) fn normalizes(&self) -> bool {
        self.normalize || self.weights
    }
}
