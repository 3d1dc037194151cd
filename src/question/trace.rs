//! Where a walk is after each turn.

use serde::Serialize;

use super::json::as_times;
use super::places::places;
use super::places::{place_name, require_printable};
use super::turns::{Horizon, Occupancy, check_time};
use crate::advice::Advice;
use crate::engine::{Method, Model, Options, Prepared};
use crate::error::{Error, Result};
use crate::graph::NONE;
use crate::number::{Exact, Precise, Rational, Slack};

const MOST_ENTRIES: f64 = 2e7;

/// The times of a table: 0, then `every` so often, and last `until`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Times {
    /// The last turn, or time.
    pub until: Exact,
    /// The turns between two rows; 1 by default.
    pub every: Option<Exact>,
}

/// A length of time, and how often it comes.
type Span = (Exact, usize);

impl Times {
    /// Every turn up to this one, or in continuous time every unit.
    pub fn until(until: impl Into<Exact>) -> Self {
        Self { until: until.into(), every: None }
    }

    /// The spans between the rows, and the times of the rows. The table has so many `columns`.
    pub(super) fn spans(
        &self,
        is_continuous: bool,
        columns: usize,
    ) -> Result<([Span; 2], Vec<Exact>)> {
        let every = self.every.clone().unwrap_or(Exact::ONE);
        check_time(&self.until, is_continuous, "turns").and(check_time(
            &every,
            is_continuous,
            "every",
        ))?;
        if every.is_zero() {
            return Err(Error::input("cannot be 0").of_option("every"));
        }
        let (step, until) = (every.to_rational(), self.until.to_rational());
        let count = Rational::from((&until / &step).floor());
        let instead = [
            Advice::option("leave out rows with {}", "every"),
            Advice::FEWER_TURNS,
            Advice::plain("use states or steady"),
        ];
        require_printable(count.to_f64().value() + 2.0, columns, MOST_ENTRIES, &instead)?;
        let (rest, count) =
            (Exact::from_rational(&until - &count * &step), count.to_f64().value() as usize);
        let times = (0..=count)
            .map(|row| Exact::from_rational(&step * Rational::from(row)))
            .chain((!rest.is_zero()).then(|| self.until.clone()))
            .collect();
        Ok(([(every, count), (rest.clone(), usize::from(!rest.is_zero()))], times))
    }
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
}

/// Finds where the walk is at each of the `times`.
///
/// ```
/// use firstpass::{Board, Options, Times, trace};
///
/// let board: Board = "goal = 2\ndie = \"coin\"".parse()?;
/// let found = trace(&board.into(), &Times::until(2), &Options::default())?;
/// assert_eq!(found.chances, [[1.0, 0.0, 0.0], [0.0, 0.5, 0.5], [0.0, 0.0, 1.0]]);
/// # Ok::<(), firstpass::Error>(())
/// ```
pub fn trace(model: &Model, times: &Times, options: &Options) -> Result<Trace> {
    Prepared::new(model).trace(times, options)
}

impl Occupancy {
    /// The relative and the absolute error of its chances as doubles.
    pub(super) fn errors(&self) -> (f64, f64) {
        let is_tiny = |chance: &Precise| !chance.is_zero() && chance.to_f64() < f64::MIN_POSITIVE;
        let is_lossy = !self.doubt.is_zero() || self.rows.iter().flatten().any(is_tiny);
        (
            (self.slack + Slack::roundings::<f64>(2)).0.exp_m1() * 1.001,
            (1.01 * self.doubt.to_f64()).max(if is_lossy { f64::MIN_POSITIVE } else { 0.0 }),
        )
    }
}

impl Prepared<'_> {
    /// The answers of [`trace`].
    pub fn trace(&self, times: &Times, options: &Options) -> Result<Trace> {
        let options = &self.begin(options);
        if !matches!(options.method, Method::Auto | Method::Direct | Method::Exact) {
            return Err(Error::unsupported(format!("method {} gives no trace", options.method))
                .advise(&[Advice::AUTO]));
        }
        let chain = self.explicit(0.0, options)?.chain;
        let (places, mut column) = (
            Vec::from_iter(places(chain, self.board().is_some(), options.by_state)),
            vec![NONE; chain.states()],
        );
        (0..).zip(&places).for_each(|(index, place)| column[place.clone()].fill(index));
        let (spans, turns) = times.spans(chain.is_continuous(), places.len())?;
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
            states: places.iter().map(|place| place_name(chain, place, options.by_state)).collect(),
            chances: found
                .rows
                .iter()
                .map(|row| row.iter().map(|chance| chance.to_f64().min(1.0)).collect())
                .collect(),
            exact: Some(exact).filter(|exact| !exact.is_empty()),
            relative_error,
            absolute_error,
        })
    }
}
