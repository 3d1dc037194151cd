//! Choosing among routes by their forecasts.

use super::log::Plan;
use crate::error::{Error, Result};

/// The outcome of a route that was run.
pub(crate) const TAKEN: &str = "taken";

/// One way to an answer of type `T`.
pub(crate) trait Route<T> {
    /// Its name in a plan.
    fn name(&self) -> &'static str;

    /// Whether it applies, and its cost. If a quick look shows that it cannot be cheaper than
    /// `to_beat`, that lower bound will do.
    fn forecast(&self, to_beat: f64) -> Forecast;

    /// `None` if it gives up, which leaves the answer to the next cheapest.
    fn run(&self) -> Result<Option<T>>;
}

/// What a route expects, in nanoseconds.
#[derive(Clone, Copy)]
pub(crate) enum Forecast {
    Costs(f64),
    /// It needs more memory than there is, so it is tried last, for its own refusal.
    Oversized(f64),
    /// With the reason.
    Inapplicable(&'static str),
}

impl Plan {
    /// Runs the cheapest of the `routes`, and the next if that gives up. A tie goes to the first.
    pub(crate) fn follow<T>(&self, routes: &[&dyn Route<T>]) -> Result<T> {
        let mut untried = routes.to_vec();
        while let Some((index, nanoseconds)) = self.choose(&untried) {
            let route = untried.remove(index);
            match route.run()? {
                Some(answer) => return Ok(answer),
                None => self.record(route.name(), nanoseconds, "gave up"),
            }
        }
        Err(Error::unsupported("no route answers this question"))
    }

    /// The index and the cost of the route to take. It runs none.
    pub(crate) fn choose<T>(&self, routes: &[&dyn Route<T>]) -> Option<(usize, f64)> {
        let mut to_beat = f64::INFINITY;
        // Each route that applies: whether it is oversized, its cost, and its index.
        let mut candidates = Vec::new();
        for (index, route) in routes.iter().enumerate() {
            match route.forecast(to_beat) {
                Forecast::Costs(cost) => {
                    to_beat = to_beat.min(cost);
                    candidates.push((false, cost, index));
                }
                Forecast::Oversized(cost) => candidates.push((true, cost, index)),
                Forecast::Inapplicable(reason) => {
                    self.record(route.name(), 0.0, format_args!("does not apply: {reason}"));
                }
            }
        }
        candidates.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let (&(_, least, best), others) = candidates.split_first()?;
        for &(is_oversized, cost, index) in others {
            let reason = if is_oversized { "it would not fit in memory" } else { "it costs more" };
            self.record(routes[index].name(), cost, format_args!("passed over: {reason}"));
        }
        self.record(routes[best].name(), least, TAKEN);
        Some((best, least))
    }
}
