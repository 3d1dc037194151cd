//! Transitions that take a random time of their own.

use crate::number::Exact;

/// The mean and the variance of the turns that a transition takes, given that it is taken. The
/// duration of its state is the mean over its row. If the variance is zero, the mean is exact.
#[derive(Clone, Debug)]
pub(crate) struct Delay<S = Exact> {
    pub mean: S,
    pub variance: S,
}
