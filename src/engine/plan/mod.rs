//! The planner. Each way to an answer is a [`Route`] that forecasts its own cost, and the cheapest is
//! taken. Forecasts count work and never read the clock, so one request always takes one way.

pub(crate) mod costs;
pub(crate) mod cycle;
mod log;
mod planner;

pub use log::{Plan, PlanStep};
pub(crate) use planner::{Forecast, Route, TAKEN};
