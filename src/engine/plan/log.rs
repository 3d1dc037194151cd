//! The record of what the planner considered.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Serialize, Serializer};

/// A record has at most so many steps.
const MOST_STEPS: usize = 200;

/// Hears of each route that is considered. The default keeps nothing, and clones share one record.
///
/// ```
/// use firstpass::{Board, Options, Plan, solve};
///
/// let mut options = Options::default();
/// options.plan = Plan::recording();
/// solve(&"goal = 1e18".parse::<Board>()?.into(), &options)?;
/// let taken = options.plan.steps().into_iter().find(|step| step.outcome == "taken");
/// assert_eq!(taken.unwrap().route, "contraction");
/// # Ok::<(), firstpass::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Plan(Option<Arc<Mutex<Vec<PlanStep>>>>);

/// A route that was considered. One that fares alike many times, as for each cycle of a chain or
/// each variant of a sweep, is listed once, with its largest forecast.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PlanStep {
    /// Its name.
    pub route: &'static str,
    /// Its rough cost on one core; 0 if it does not apply.
    pub forecast_seconds: f64,
    /// What became of it, such as `taken`.
    pub outcome: String,
}

impl Plan {
    /// A plan that keeps its steps.
    pub fn recording() -> Self {
        Self(Some(Arc::default()))
    }

    /// Whether it keeps them.
    pub fn is_recording(&self) -> bool {
        self.0.is_some()
    }

    /// The steps so far, in order.
    pub fn steps(&self) -> Vec<PlanStep> {
        self.lock().map(|steps| steps.clone()).unwrap_or_default()
    }

    pub(crate) fn record(&self, route: &'static str, nanoseconds: f64, outcome: impl fmt::Display) {
        let Some(mut steps) = self.lock() else { return };
        let forecast_seconds = 1e-9 * nanoseconds.min(f64::MAX);
        let outcome = outcome.to_string();
        let known = steps.iter_mut().find(|step| step.route == route && step.outcome == outcome);
        if let Some(step) = known {
            step.forecast_seconds = step.forecast_seconds.max(forecast_seconds);
        } else if steps.len() < MOST_STEPS {
            steps.push(PlanStep { route, forecast_seconds, outcome });
        }
    }

    fn lock(&self) -> Option<MutexGuard<'_, Vec<PlanStep>>> {
        Some(self.0.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Serialize for Plan {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.steps().serialize(serializer)
    }
}

impl fmt::Display for PlanStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let forecast = match self.forecast_seconds {
            0.0 => "-".to_owned(),
            seconds => format!("{seconds:.1e} s"),
        };
        write!(f, "{:<17}{forecast:>9}  {}", self.route, self.outcome)
    }
}
