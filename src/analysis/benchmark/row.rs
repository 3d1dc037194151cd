//! Judging a run against the best reference.

use serde::Serialize;

use super::{BenchmarkRun, Measurement, RunEnd};
use crate::analysis::{Family, Method};

/// An answer that is off by more than this, relative to the reference, is wrong.
const WRONG: f64 = 1e-3;
/// What rounding two answers to doubles, and passing them as text, can add to their difference.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// What became of one method on one model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum BenchmarkStatus {
    /// The answer agrees with the reference.
    Ok,
    /// There is an answer, but no run gave proven bounds to hold it against.
    Unchecked,
    /// It is off by more than a relative 1e-3, or by more than its own bounds allow.
    Wrong,
    /// The method gave up, or ran out of time or memory.
    Failed,
    /// It does not apply, or was past a limit at a smaller size.
    Skipped,
}

/// One method on one model. It serializes to a row of the JSON of `firstpass bench`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BenchmarkRow {
    /// The family of the model.
    pub family: Family,
    /// Its size.
    pub size: u64,
    /// The method that was asked for.
    pub method: Method,
    /// What became of it.
    pub status: BenchmarkStatus,
    /// Its answer and cost, if it answered.
    #[serde(flatten)]
    pub measurement: Option<Measurement>,
    /// The distance of the answer from the reference, relative to that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relative_error: Option<f64>,
    /// How far the reference itself may be off, likewise. A smaller error tells nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference_width: Option<f64>,
    /// Why the status is not `Ok`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Reference {
    turns: f64,
    width: f64,
}

impl Reference {
    /// The answer with the narrowest proven bounds.
    pub fn best_of(ends: &[RunEnd]) -> Option<Self> {
        let proven = ends.iter().filter_map(|end| {
            let RunEnd::Answered(answer) = end else { return None };
            Some(Self { turns: answer.expected_turns?, width: answer.relative_width? + ROUNDING })
        });
        proven.min_by(|a, b| a.width.total_cmp(&b.width))
    }
}

impl BenchmarkRow {
    pub(super) fn new(run: &BenchmarkRun, end: RunEnd, reference: Option<Reference>) -> Self {
        let BenchmarkRun { family, size, method, .. } = *run;
        let row = |status, reason| Self {
            family,
            size,
            method,
            status,
            measurement: None,
            relative_error: None,
            reference_width: None,
            reason,
        };
        let answer = match end {
            RunEnd::Answered(answer) => answer,
            RunEnd::Skipped(reason) => return row(BenchmarkStatus::Skipped, Some(reason)),
            RunEnd::PastLimit(reason) | RunEnd::GaveUp(reason) => {
                return row(BenchmarkStatus::Failed, Some(reason));
            }
        };
        let Some(Reference { turns, width }) = reference else {
            let reason = "no run gave proven bounds to compare with".to_owned();
            return Self {
                measurement: Some(answer),
                ..row(BenchmarkStatus::Unchecked, Some(reason))
            };
        };
        let error = answer.expected_turns.map(|own| (own - turns).abs() / turns);
        let allowed = answer.relative_width.map_or(WRONG, |own| WRONG.min(own + width));
        let row = match error {
            Some(error) if error <= allowed => row(BenchmarkStatus::Ok, None),
            Some(_) => row(BenchmarkStatus::Wrong, Some(format!("off by more than {allowed:.0e}"))),
            None => row(BenchmarkStatus::Wrong, Some("the answer is not finite".to_owned())),
        };
        Self {
            measurement: Some(answer),
            relative_error: error,
            reference_width: Some(width),
            ..row
        }
    }
}
