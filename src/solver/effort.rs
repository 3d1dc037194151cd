//! The work that a method did.

/// The work that a method did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Effort {
    /// Cyclic components solved by elimination.
    pub eliminated: usize,
    /// Cyclic components solved by iteration.
    pub iterated: usize,
    /// Entries stored in factors.
    pub fill: usize,
    /// Iterations or sweeps, over all solves; or the games that were simulated.
    pub iterations: usize,
    /// The policies that policy iteration went through; 0 for a model without choices.
    #[serde(skip_serializing_if = "is_zero")]
    pub policies: usize,
}

impl Effort {
    /// The effort of eliminating one cycle into factors of so many entries.
    pub(super) fn eliminated(fill: usize) -> Self {
        Self { eliminated: 1, fill, ..Self::default() }
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl std::iter::Sum for Effort {
    fn sum<I: Iterator<Item = Self>>(efforts: I) -> Self {
        efforts.fold(Self::default(), |a, b| Self {
            eliminated: a.eliminated + b.eliminated,
            iterated: a.iterated + b.iterated,
            fill: a.fill + b.fill,
            iterations: a.iterations + b.iterations,
            policies: a.policies + b.policies,
        })
    }
}
