//! The distribution of the time to an ending, in continuous time.

use serde::Serialize;

use super::distribution::LEVELS;
use super::json::as_times;
use super::trace::timeline;
use super::turns::{Decay, Horizon};
use crate::advice::Advice;
use crate::engine::{Options, Prepared, Scope};
use crate::error::{Error, ErrorKind, Result};
use crate::number::{Exact, Precise, Rational};

/// About so many rows are made unless their distance is given.
const ROWS: f64 = 100.0;
/// A quantile is fine enough so many steps into a grid.
const FINE_STEPS: usize = 21;

/// The chance to end within each span of a grid of times. It serializes to the JSON of `firstpass dist` for a chain in
/// continuous time.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Lifetime {
    /// Where the walk begins.
    pub start: String,
    /// The grid, from 0.
    #[serde(serialize_with = "as_times")]
    pub turns: Vec<Exact>,
    /// The chance to end after the time before each, and by that time itself.
    pub pmf: Vec<f64>,
    /// The chance to have ended by each time.
    pub cumulative: Vec<f64>,
    /// The chance not to have.
    pub survival: Vec<f64>,
    /// The last of those.
    pub tail: f64,
    /// The quantile at 0.5.
    pub median: Option<f64>,
    /// For levels from 0.01 to 0.99, a time by which that share of all walks is proven to have ended: the first of
    /// the grid, or of a finer one where that would be more than a twentieth too late.
    pub quantiles: std::collections::BTreeMap<String, Option<f64>>,
    /// Every chance `p` is proven right to within `p * relative_error + absolute_error`.
    pub relative_error: f64,
    /// See [`Self::relative_error`].
    pub absolute_error: f64,
}

impl Lifetime {
    fn last_coarse_quantile(&self) -> Option<Exact> {
        let is_quantile =
            |time: &&Exact| self.quantiles.values().any(|&at| at == Some(time.to_f64()));
        let early = &self.turns[1..self.turns.len().min(FINE_STEPS)];
        early.iter().rfind(is_quantile).filter(|time| time.to_f64() > 1e-290).cloned()
    }
}

impl Prepared<'_> {
    /// For a chain in continuous time, the distribution of the time to an ending, up to the request's
    /// `turns` and `every` so often. By default it takes about a hundred round steps, to where nearly
    /// all walks are decided.
    pub fn lifetime(&self, options: &Options) -> Result<Lifetime> {
        let options = &self.begin(Scope::Distribution, options)?;
        if !self.model().is_continuous() {
            return Err(Error::unsupported("only a chain in continuous time has a lifetime"));
        }
        let request = &options.request;
        let mut lifetime = self.on_grid(request.turns.clone(), request.every.clone(), options)?;
        let mut grid = lifetime.clone();
        // Each round looks again at the quantiles in the first few steps, on a grid that ends with them.
        while let Some(until) = grid.last_coarse_quantile() {
            match self.on_grid(Some(until), None, options) {
                Ok(finer) => grid = finer,
                Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                Err(_) => break,
            }
            let found = grid.quantiles.iter().filter(|quantile| quantile.1.is_some());
            lifetime.quantiles.extend(found.map(|(level, time)| (level.clone(), *time)));
        }
        Ok(Lifetime { median: lifetime.quantiles["0.5"], ..lifetime })
    }

    fn on_grid(
        &self,
        until: Option<Exact>,
        every: Option<Exact>,
        options: &Options,
    ) -> Result<Lifetime> {
        let instance = self.explicit(0.0, options)?;
        let chain = instance.chain;
        if chain.endings().states.is_empty() {
            let advice = Advice::option("name the states where a walk stops with {}", "target");
            return Err(Error::input("the chain has no ending").advise(&[advice]));
        }
        let last = match &until {
            Some(until) => until.to_f64(),
            None => Decay::of(instance, options)?.map_or(f64::INFINITY, |decay| decay.bulk()),
        };
        if !last.is_finite() {
            return Err(Error::limit("the walk is too long to tabulate")
                .advise(&[Advice::option("give the last time with {}", "turns")]));
        }
        let every = every.map_or_else(|| round_step(last), Ok)?;
        let steps = || Rational::from((last / every.to_f64()).ceil() as u64);
        let until = until.unwrap_or_else(|| Exact::from_rational(every.to_rational() * steps()));
        let (spans, turns) = timeline(&until, every, 4)?;

        // The walks that have ended are in column 0, and the others in column 1.
        let is_live = |state| u32::from(!chain.graph().is_ending(state));
        let column = Vec::from_iter((0..chain.states()).map(is_live));
        let found = Horizon { chain, options }.occupancy(&spans, &column, |_| true)?;
        let (relative_error, absolute_error) = found.errors();
        let [cumulative, survival] = [0, 1].map(|side| {
            let chance =
                |row: &Vec<Precise>| row.get(side).map_or(0.0, |own| own.to_f64().min(1.0));
            Vec::from_iter(found.rows.iter().map(chance))
        });
        // Each is a difference of whichever sums are smaller, and has their errors.
        let mut pmf = vec![cumulative[0]];
        for row in 1..turns.len() {
            let by_ended = cumulative[row] - cumulative[row - 1];
            let by_surviving = survival[row - 1] - survival[row];
            pmf.push(if cumulative[row] < 0.5 { by_ended } else { by_surviving }.max(0.0));
        }
        let quantile = |level: f64| {
            let is_reached = |ended: &f64| ended * (1.0 - relative_error) - absolute_error >= level;
            cumulative.iter().position(is_reached).map(|row| turns[row].to_f64())
        };
        let levels = LEVELS.map(|level| f64::from(level) / 1000.0);
        Ok(Lifetime {
            start: chain.start_name(),
            median: quantile(0.5),
            quantiles: levels.map(|level| (level.to_string(), quantile(level))).into(),
            tail: survival[survival.len() - 1],
            turns,
            pmf,
            cumulative,
            survival,
            relative_error,
            absolute_error: 2.0 * (absolute_error + relative_error),
        })
    }
}

/// The least of 1, 2 and 5 times a power of ten that reaches `last` in about [`ROWS`] steps.
fn round_step(last: f64) -> Result<Exact> {
    if last <= 0.0 {
        return Ok(Exact::ONE);
    }
    let power = (last / ROWS).max(1e-300).log10().floor();
    let reaches = |factor: &f64| factor * 10_f64.powf(power) * ROWS >= last * 0.999;
    let factor = [1.0, 2.0, 5.0].into_iter().find(reaches).unwrap_or(10.0);
    format!("{factor}e{power}").parse()
}
