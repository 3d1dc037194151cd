//! Whether two methods agree.

use serde::Serialize;

use crate::number::Quantity;

/// A method is wrong if any answer is off by more than this, relatively.
const WRONG: f64 = 1e-3;

/// The relative error past which an answer is wrong, beside a `truth` whose bounds are `truth_width`
/// wide. An answer is held to its own bounds too, and an estimate to its `margin`.
pub(crate) fn allowed_error(
    own_width: Option<f64>,
    margin: Option<f64>,
    truth: f64,
    truth_width: f64,
) -> f64 {
    truth_width
        + match margin {
            Some(margin) => (Quantity::FAR_MARGINS * margin / truth.abs()).max(0.0) + 1e-9,
            None => own_width.map_or(WRONG, |own| own.min(WRONG)),
        }
}

/// How a solution compares with the direct DP.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// Whether every difference is within what the bounds and the DP's rounding allow.
    pub agrees: bool,
    /// Set if the DP could not converge: it compared only the chance of finishing in this many turns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_turns: Option<u64>,
    /// The quantities compared.
    pub differences: Vec<Difference>,
}

/// One quantity, by both methods.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// What is compared.
    pub quantity: String,
    /// The value in the solution.
    pub solved: Quantity,
    /// The value from the DP.
    pub dp: Quantity,
    /// Their difference over the larger of the two.
    pub relative_difference: f64,
    /// Whether that is within what is allowed.
    pub agrees: bool,
}

impl Difference {
    /// `allowance` is the relative error that the DP may have, beyond the bounds of `solved`.
    pub(crate) fn new(
        quantity: impl Into<String>,
        solved: &Quantity,
        dp: &Quantity,
        allowance: f64,
    ) -> Self {
        let relative_difference = solved.relative_error(dp).min(dp.relative_error(solved)).min(1.0);
        let is_near = relative_difference <= allowance + solved.relative_width().unwrap_or(0.0);
        let agrees = solved.is_far_from(dp).map_or(is_near, |is_far| !is_far);
        Self {
            quantity: quantity.into(),
            solved: solved.clone(),
            dp: dp.clone(),
            relative_difference,
            agrees,
        }
    }
}

impl Check {
    pub(crate) fn new(differences: Vec<Difference>, first_turns: Option<u64>) -> Self {
        Self {
            agrees: differences.iter().all(|difference| difference.agrees),
            first_turns,
            differences,
        }
    }

    /// The difference that matters most: the largest that is not allowed, else the largest.
    pub fn worst(&self) -> Option<&Difference> {
        let rank = |difference: &Difference| {
            (!difference.agrees, difference.relative_difference.to_bits())
        };
        self.differences.iter().max_by_key(|difference| rank(difference))
    }
}
