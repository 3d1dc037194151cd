//! The distribution of the time to an ending, in continuous time.

use std::collections::BTreeMap;

use serde::Serialize;

use super::distribution::LEVELS;
use super::json::as_times;
use super::trace::timeline;
use super::turns::{Decay, Horizon};
use crate::advice::Advice;
use crate::engine::{Options, Precision, Prepared, Scope, ladder};
use crate::error::{Error, Result};
use crate::number::{Exact, Precise, Quantity, Rational, Wide};
use crate::solver::{Curve, Flow};

/// About so many rows are made unless their distance is given.
const ROWS: f64 = 100.0;
/// In the search for a quantile, what is less likely than `e^-DEPTH` is left out.
const DEPTH: f64 = 45.0;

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
    /// For levels from 0.01 to 0.99, the time by which that share of all walks has ended, rounded up;
    /// `None` unless the grid is proven to reach it.
    pub quantiles: BTreeMap<String, Option<f64>>,
    /// The same with proven bounds.
    pub quantile_bounds: BTreeMap<String, Option<Quantity>>,
    /// Every chance `p` is proven right to within `p * relative_error + absolute_error`.
    pub relative_error: f64,
    /// See [`Self::relative_error`].
    pub absolute_error: f64,
    /// The absolute error of `cumulative` and `survival`, which unlike `pmf` are no differences.
    #[serde(skip)]
    pub(crate) error_of_sums: f64,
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
        let until = options.request.turns.clone();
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
        let every = options.request.every.clone().map_or_else(|| round_step(last), Ok)?;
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
        let levels = LEVELS.map(|level| f64::from(level) / 1000.0);
        // For each level, the rows of the grid that are proven to lie before its quantile and after it.
        let brackets = levels.map(|level| {
            let error = |ended: f64| ended * (relative_error + f64::EPSILON) + absolute_error;
            let after = cumulative.iter().position(|&ended| ended - error(ended) >= level)?;
            let before =
                cumulative[..after].iter().rposition(|&ended| ended + error(ended) < level);
            Some((&turns[before.unwrap_or(0)], &turns[after]))
        });
        // If the curve is too much work, the grid alone bounds the quantiles.
        let curve = brackets.iter().flatten().last().and_then(|(_, until)| {
            let budget = &options.budget;
            let attempt = |precision| match precision {
                Precision::Double => Flow::<f64>::new(chain, DEPTH, budget)?.curve(until),
                _ => Flow::<Wide>::new(chain, DEPTH, budget)?.curve(until),
            };
            ladder::climb(Precision::Double..=Precision::Wide, attempt).ok()
        });
        let mut quantile_bounds = BTreeMap::new();
        for (level, bracket) in LEVELS.into_iter().zip(brackets) {
            let share = Precise::from_f64(level.into()) / Precise::from_count(1000);
            let found = bracket.map(|(before, after)| {
                let before = before.to_f64();
                let after = after.to_f64();
                let curve = curve.as_ref().filter(|_| after > 0.0);
                let found = curve.and_then(|curve| quantile(curve, share, before, after).ok());
                found.unwrap_or_else(|| time_between(before, after, after))
            });
            quantile_bounds.insert((f64::from(level) / 1000.0).to_string(), found);
        }
        options.budget.check_time()?;
        let mut quantiles = BTreeMap::new();
        for (level, found) in &quantile_bounds {
            quantiles.insert(level.clone(), found.as_ref().and_then(Quantity::upper));
        }
        Ok(Lifetime {
            start: chain.start_name(),
            median: quantiles["0.5"],
            quantiles,
            quantile_bounds,
            error_of_sums: absolute_error,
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

/// When the `curve` reaches `level`, which is between the times `before` and `after`.
fn quantile(curve: &Curve<'_>, level: Precise, before: f64, after: f64) -> Result<Quantity> {
    let time = crossing(&|time| Ok((curve(time)?.precise() - level).to_f64()), before, after)?;
    let bounds = |time: f64| curve(time)?.precise_bounds().ok_or_else(Error::range);
    let (least, most) = bounds(time)?;
    // Widens the bounds until the curve is proven to be below the level at one, and above at the other.
    let mut reach = (time * ((most - least) / level).to_f64()).max(time.next_up() - time);
    loop {
        let lower = (time - reach).max(before);
        let upper = (time + reach).min(after);
        if (lower == before || bounds(lower)?.1 < level)
            && (upper == after || bounds(upper)?.0 > level)
        {
            return Ok(time_between(lower, time, upper));
        }
        reach *= 4.0;
    }
}

/// About where the increasing `excess` is zero, by the Illinois method. Every fourth step bisects the
/// doubles between the ends, which finds a root of any size.
fn crossing(excess: &dyn Fn(f64) -> Result<f64>, before: f64, after: f64) -> Result<f64> {
    let mut times = [before, after];
    let mut excesses = [excess(before)?, excess(after)?];
    let mut last_moved = None;
    for step in 1.. {
        let [low, high] = times;
        let middle = f64::from_bits(low.to_bits().midpoint(high.to_bits()));
        if middle == low {
            break;
        }
        let secant = low + (high - low) * (excesses[0] / (excesses[0] - excesses[1]));
        let time = if step % 4 != 0 && low < secant && secant < high { secant } else { middle };
        let found = excess(time)?;
        if found.abs() < 2e-16 {
            return Ok(time);
        }
        let moved = usize::from(found > 0.0);
        times[moved] = time;
        excesses[moved] = found;
        if last_moved.replace(moved) == Some(moved) {
            excesses[1 - moved] /= 2.0;
        }
    }
    Ok(times[1])
}

/// A `time` whose bounds were each rounded to the nearest double.
fn time_between(lower: f64, time: f64, upper: f64) -> Quantity {
    let upper = if upper > 0.0 { upper.next_up() } else { upper };
    let [lower, time, upper] = [lower.next_down().max(0.0), time, upper].map(Precise::from_f64);
    Quantity::between(lower, time, upper)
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
