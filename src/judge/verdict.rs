//! The answer to one case.

use crate::question::Check;

/// The answer to one case.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The line that the judge expects, without its line break.
    pub line: String,
    /// The comparison with the direct DP, if the options ask for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
}
