//! Where a walk is after each turn.

use serde::Serialize;

use super::json::as_times;
use super::places::{place_name, places, require_printable};
use super::turns::{Horizon, Occupancy, Span};
use crate::advice::Advice;
use crate::engine::{Model, Options, Prepared, Scope};
use crate::error::{Error, Result};
use crate::graph::NONE;
use crate::number::{Exact, Precise, Rational, Slack};

const MOST_ENTRIES: f64 = 2e7;

/// The spans between the rows of a table with so many `columns`, and their times: 0, then `every` so
/// often, and last `until`.
pub(super) fn timeline(
    until: &Exact,
    every: Exact,
    columns: usize,
) -> Result<([Span; 2], Vec<Exact>)> {
    let step = every.to_rational();
    let steps = Rational::from((until.to_rational() / &step).floor());
    let count = steps.to_f64().value();
    let instead = [
        Advice::option("leave out rows with {}", "every"),
        Advice::FEWER_TURNS,
        Advice::plain("use states or steady"),
    ];
    require_printable(count + 2.0, columns, MOST_ENTRIES, &instead)?;
    let time = |row| Exact::from_rational(&step * Rational::from(row));
    let mut times = Vec::from_iter((0..=count as usize).map(time));
    let rest = Exact::from_rational(until.to_rational() - steps * &step);
    let has_rest = !rest.is_zero();
    times.extend(has_rest.then(|| until.clone()));
    Ok(([(every, count as usize), (rest, usize::from(has_rest))], times))
}

/// The chance of each cell or state through time. It serializes to the JSON of `firstpass trace`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Trace {
    /// Where the walk begins.
    pub start: String,
    /// The turn, or the time, of each row.
    #[serde(serialize_with = "as_times")]
    pub turns: Vec<Exact>,
    /// The cell or state of each column. A walk that has ended stays on its ending.
    pub states: Vec<String>,
    /// By row and then by column.
    pub chances: Vec<Vec<f64>>,
    /// The same as fractions, from the exact method in discrete time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exact: Option<Vec<Vec<String>>>,
    /// Every chance `p` is proven right to within `p * relative_error + absolute_error`.
    pub relative_error: f64,
    /// See [`Self::relative_error`].
    pub absolute_error: f64,
    /// What the user should know about the play.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// Finds where the walk is after each turn up to the request's `turns`, or `every` so often.
///
/// ```
/// use firstpass::{Board, Options, trace};
///
/// let board: Board = "goal = 2\ndie = \"coin\"".parse()?;
/// let mut options = Options::default();
/// options.request.turns = Some(2.into());
/// let found = trace(&board.into(), &options)?;
/// assert_eq!(found.chances, [[1.0, 0.0, 0.0], [0.0, 0.5, 0.5], [0.0, 0.0, 1.0]]);
/// # Ok::<(), firstpass::Error>(())
/// ```
pub fn trace(model: &Model, options: &Options) -> Result<Trace> {
    Prepared::asked(model, options)?.trace(options)
}

impl Occupancy {
    /// The relative and the absolute error of its chances as doubles.
    pub(super) fn errors(&self) -> (f64, f64) {
        // A zero may be a chance that was flushed.
        let is_tiny = |chance: &Precise| chance.to_f64() < f64::MIN_POSITIVE;
        let is_lossy = !self.doubt.is_zero() || self.rows.iter().flatten().any(is_tiny);
        (
            (self.slack + Slack::roundings::<f64>(2)).0.exp_m1() * 1.001,
            (1.01 * self.doubt.to_f64()).max(if is_lossy { f64::MIN_POSITIVE } else { 0.0 }),
        )
    }
}

impl Prepared<'_> {
    /// The answers of [`trace`].
    pub fn trace(&self, options: &Options) -> Result<Trace> {
        let options = &self.begin(Scope::Trace, options)?;
        if let Some(replayed) = self.replayed(options)? {
            return replayed.trace(options);
        }
        let request = &options.request;
        let Some(until) = &request.turns else {
            return Err(Error::input("is needed for a trace").of_option("turns"));
        };
        let chain = self.explicit(0.0, options)?.chain;
        let places = Vec::from_iter(places(chain, self.board().is_some(), request.by_state));
        let mut column = vec![NONE; chain.states()];
        for (index, place) in (0..).zip(&places) {
            column[place.clone()].fill(index);
        }
        let every = request.every.clone().unwrap_or(Exact::ONE);
        let (spans, turns) = timeline(until, every, places.len())?;
        options.budget.require(
            40.0 * (turns.len() * places.len()) as f64,
            "the table",
            &[Advice::option("leave out rows with {}", "every")],
        )?;
        let found = Horizon { chain, options }.occupancy(&spans, &column, |_| true)?;
        let (relative_error, absolute_error) = found.errors();
        let mut exact = Vec::new();
        for row in found.exact {
            options.budget.check_time()?;
            exact.push(row.iter().map(Rational::to_string).collect());
        }
        Ok(Trace {
            start: chain.start_name(),
            turns,
            states: places
                .iter()
                .map(|place| place_name(chain, place, options.request.by_state))
                .collect(),
            chances: found
                .rows
                .iter()
                .map(|row| row.iter().map(|chance| chance.to_f64().min(1.0)).collect())
                .collect(),
            exact: Some(exact).filter(|exact| !exact.is_empty()),
            relative_error,
            absolute_error,
            notes: self.play_notes(options)?,
        })
    }
}
