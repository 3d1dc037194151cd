//! Computing what the page shows. Only the main answers are a must: a part that is past a limit
//! is left out, with a note.

use std::borrow::Cow;
use std::ops::Range;
use std::time::Duration;

use super::compare::Comparison;
use super::solution::Solution;
use super::sweep::{Effects, rank_effects};
use super::tactics::Tactic;
use crate::board::Board;
use crate::chain::{Absorbing, Chain};
use crate::engine::{Model, Options, Prepared};
use crate::error::Result;
use crate::number::{Exact, Precise, Quantity, Rational};
use crate::question::{
    Chances, Distribution, Lifetime, StateRow, Tabulation, Times, Trace, places, rows_at,
};

use serde::Serialize;

/// The most rows and columns of the pattern.
pub(crate) const MOST_DOTS: usize = 128;
/// The time for each part of the page, unless the main answers took a good share of that.
const SECONDS_EACH: f64 = 20.0;
const SECONDS_EACH_METHOD: f64 = 1.0;
/// A longer board is not written out cell by cell.
const MOST_CELLS: u64 = 1 << 22;
const MOST_TRACED_STATES: usize = 20_000;
/// The steps in which such a board is sampled.
const SAMPLES: u64 = 40;

/// Everything that the page of `firstpass report` shows. It serializes to that command's JSON.
///
/// ```
/// use firstpass::{Board, Model, Options, report::Report};
///
/// let model = Model::from("name = 'Up & away'\ngoal = 20".parse::<Board>()?);
/// let report = Report::new(&model, "Untitled", &Options::default())?;
/// assert!(report.to_html().contains("<h1>Up &amp; away</h1>"));
/// # Ok::<(), firstpass::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report<'a> {
    /// The heading of the page.
    pub title: String,
    /// The main answers.
    pub solution: Solution,
    /// The distribution of the length, with a race of as many as the options say. By default that
    /// is two if the one ending is a board's goal and there are no choices, and otherwise there is none.
    pub distribution: Option<Distribution>,
    /// The same in continuous time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lifetime: Option<Lifetime>,
    /// Where the walk of a chain is through time.
    #[serde(skip)]
    pub(crate) trace: Option<Trace>,
    /// A board's effects, ranked.
    pub effects: Option<Effects>,
    /// The methods side by side.
    pub comparison: Option<Comparison>,
    /// What was left out, and why.
    pub notes: Vec<String>,
    #[serde(skip)]
    pub(crate) model: &'a Model,
    #[serde(skip)]
    pub(crate) places: Option<Places>,
    /// The expected turns from each place, or from a sample of a long board's cells. If the game
    /// may never end, the chance to finish from each place.
    #[serde(skip)]
    pub(crate) remaining: Vec<(u64, Precise)>,
    #[serde(skip)]
    pub(crate) pattern: Option<Pattern>,
    /// How each choice is made.
    #[serde(skip)]
    pub(crate) tactics: Vec<Tactic>,
    /// For a small chain with choices, that of the best play.
    #[serde(skip)]
    pub(crate) played: Option<Chain>,
}

/// What is spent on a place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Measure {
    /// The expected turns in one game.
    Turns,
    /// The long-run share of turns, for a game that never ends.
    Share,
}

/// A cell of a board, or a state of a chain.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub number: u64,
    pub spent: Precise,
}

/// What is spent on each place that has a state, in increasing order.
#[derive(Clone, Debug)]
pub(crate) struct Places {
    pub measure: Measure,
    pub all: Vec<Place>,
}

/// Which blocks of a matrix hold a transition.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub states: usize,
    pub transitions: usize,
    /// The states along each side of a block.
    pub block: usize,
    pub filled: Vec<Vec<bool>>,
}

impl Pattern {
    pub fn of(chain: Absorbing<'_>) -> Self {
        let (graph, states) = (chain.graph(), chain.states());
        let block = states.div_ceil(MOST_DOTS);
        let mut filled = vec![vec![false; states.div_ceil(block)]; states.div_ceil(block)];
        for state in 0..states {
            let row = &mut filled[state / block];
            row[state / block] |= graph.is_ending(state);
            graph.successors(state).iter().for_each(|&target| row[target as usize / block] = true);
        }
        Self { states, transitions: chain.transitions(), block, filled }
    }
}

impl<'a> Report<'a> {
    /// Answers all the page's questions. A model without a name of its own goes by `title`.
    pub fn new(model: &'a Model, title: &str, options: &Options) -> Result<Self> {
        let prepared = Prepared::new(model);
        let players = options.players;
        let options = &Options { players: None, by_state: false, ..prepared.begin(options) };
        let landmarks =
            prepared.plain_board().filter(|board| board.cells() > MOST_CELLS).map(landmarks);
        let prepared = prepared.with_landmarks(landmarks.unwrap_or_default());
        let solution = prepared.solve(options)?;
        let seconds = solution.seconds.compile + solution.seconds.solve;
        let patience = |least: f64| Duration::from_secs_f64(least.max(4.0 * seconds));
        let timed = || Options {
            budget: options.budget.begin().at_most(patience(SECONDS_EACH)),
            ..options.clone()
        };
        let board = prepared.board();
        let mut report = Self {
            title: model.name().filter(|name| !name.trim().is_empty()).unwrap_or(title).to_owned(),
            solution,
            distribution: None,
            lifetime: None,
            trace: None,
            effects: None,
            comparison: None,
            notes: Vec::new(),
            model,
            places: None,
            remaining: Vec::new(),
            pattern: None,
            tactics: Vec::new(),
            played: None,
        };
        if prepared.optimal(options)?.is_some() {
            report.tactics = report
                .optional("the best play", prepared.policy(options))?
                .as_ref()
                .map(Tactic::all)
                .unwrap_or_default();
            report.played = (report.solution.states <= MOST_DOTS)
                .then(|| prepared.chain(options))
                .transpose()?
                .map(Cow::into_owned);
        }

        if prepared.plain_board().is_none_or(|board| board.cells() <= MOST_CELLS) {
            let found = report.find_places(&prepared, &timed());
            report.optional(&format!("the results by {}", model.place_noun()), found)?;
        }
        let racers = board.filter(|board| board.is_race()).map(|_| 2);
        let wanted = Tabulation { turns: None, players: players.or(racers) };
        if model.is_continuous() && wanted.players.is_none() {
            let ends = !report.solution.finish_probability.is_zero();
            report.lifetime = report
                .optional(
                    "the distribution",
                    ends.then(|| prepared.lifetime(None, None, &timed())).transpose(),
                )?
                .flatten();
        } else {
            report.distribution =
                report.optional("the distribution", prepared.distribution(&wanted, options))?;
        }
        if board.is_none() && report.solution.states <= MOST_TRACED_STATES {
            let found = report
                .traced_times(&prepared, options)
                .and_then(|times| prepared.trace(&times, &timed()));
            report.trace = report.optional("the chart through time", found)?;
        }
        if let Some(board) = board {
            if report.places.is_none()
                && board.program.is_none()
                && report.solution.never_probability.is_zero()
            {
                report.remaining = report
                    .optional("the turns from each cell", sample(&prepared, board, &timed()))?
                    .unwrap_or_default();
            }
            let effects = board.effects.rules().len();
            if effects.div_ceil(rayon::current_num_threads()) as f64 * seconds
                > SECONDS_EACH.max(4.0 * seconds)
            {
                report.notes.push(format!("the page leaves out the ranking of {effects} effects, which would take long; sweep gives it"));
            } else if effects > 0 {
                let ranking = rank_effects(
                    &prepared,
                    board,
                    report.solution.clone(),
                    options,
                    &timed().budget,
                );
                report.effects = report.optional("the ranking of effects", ranking)?;
            }
        }
        let comparison = prepared.compare(options, patience(SECONDS_EACH_METHOD));
        report.comparison = report.optional("the comparison of methods", comparison)?;
        Ok(report)
    }

    /// Up to a hundred rows: to where most walks have ended, or else through some stays in the slowest state.
    fn traced_times(&self, prepared: &Prepared<'_>, options: &Options) -> Result<Times> {
        let (chain, solution) = (prepared.explicit(0.0, options)?.chain, &self.solution);
        let stay = |state: usize| {
            let weights = || chain.row(state).map(|(target, weight)| (target, weight.to_f64()));
            let leaving: f64 =
                weights().filter(|entry| entry.0 != state).map(|entry| entry.1).sum();
            Some(
                chain.duration(state).to_f64() * weights().map(|entry| entry.1).sum::<f64>()
                    / leaving,
            )
            .filter(|stay| stay.is_finite())
        };
        let stays = || (0..chain.states()).filter_map(stay).filter(|&stay| stay > 0.0);
        let span = match solution
            .expected_turns_if_finished
            .as_ref()
            .unwrap_or(&solution.expected_turns)
        {
            mean if !mean.is_infinite() => 3.0 * mean.value(),
            _ => {
                6.0 * stays().fold(0.0, f64::max).min(20.0 * stays().fold(f64::INFINITY, f64::min))
                    * (chain.states() as f64).sqrt()
            }
        };
        let span = span.clamp(if chain.is_continuous() { 1e-200 } else { 5.0 }, 1e18);
        let every: Exact = format!(
            "{:.0e}",
            if chain.is_continuous() { span / 70.0 } else { (span / 70.0).ceil() }
        )
        .parse()?;
        let until = Exact::from_rational(
            every.to_rational() * Rational::from((span / every.to_f64()).ceil() as u64),
        );
        Ok(Times { until, every: Some(every) })
    }

    /// What one run of the model is called.
    pub(crate) fn game_noun(&self) -> &'static str {
        match self.model {
            Model::Board(_) => "game",
            Model::Chain(_) => "walk",
        }
    }

    /// The result, or a note on why the page does without this `part`.
    fn optional<T>(&mut self, part: &str, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if !error.is_final() => {
                let cause = error.fault();
                self.notes.push(format!("the page leaves out {part}: {cause}"));
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    fn find_places(&mut self, prepared: &Prepared<'_>, options: &Options) -> Result<()> {
        self.pattern = Some(Pattern::of(prepared.explicit(0.0, options)?.chain));
        // A cell is named by its number, and a chain has a row for every state.
        let number = |index: usize, name: &str| match self.model {
            Model::Board(_) => name.parse().expect("a cell's name is its number"),
            Model::Chain(_) => index as u64,
        };
        let place = |index, name: &str, spent: &Quantity| Place {
            number: number(index, name),
            spent: spent.precise(),
        };
        if self.solution.finish_probability.is_zero() {
            let shares = prepared.steady(options)?.shares;
            let all =
                shares.iter().enumerate().map(|(index, (name, share))| place(index, name, share));
            self.places = Some(Places { measure: Measure::Share, all: all.collect() });
            return Ok(());
        }
        let rows = prepared.rows(Chances::OfFinishing, options)?.rows;
        let rows = || rows.iter().enumerate();
        let all = rows().map(|(index, row)| place(index, &row.state, &row.turns_spent));
        self.places = Some(Places { measure: Measure::Turns, all: all.collect() });
        let outlook = |row: &StateRow| match self.solution.never_probability.is_zero() {
            true => row.expected_turns.precise(),
            false => row.chances[0].precise(),
        };
        self.remaining = rows()
            .filter(|(_, row)| !row.expected_turns.is_unknown())
            .map(|(index, row)| (number(index, &row.state), outlook(row)))
            .collect();
        Ok(())
    }
}

/// Evenly spaced cells, from the first to the last.
fn landmarks(board: &Board) -> Vec<u64> {
    let (last, steps) = (u128::from(board.cells() - 1), u128::from(SAMPLES));
    (0..=steps).map(|step| (last * step / steps) as u64).collect()
}

/// The expected turns from the first cell at or after each landmark where a turn can begin.
fn sample(
    prepared: &Prepared<'_>,
    board: &Board,
    options: &Options,
) -> Result<Vec<(u64, Precise)>> {
    let instance = prepared.smallest(options)?;
    let cell_of = |place: &Range<usize>| instance.chain.names().place_of(place.start) as u64;
    let mut all = places(instance.chain, true, false).peekable();
    let at = |cell| {
        while all.next_if(|place| cell_of(place) < cell).is_some() {}
        all.next()
    };
    let chosen = Vec::from_iter(landmarks(board).into_iter().filter_map(at));
    let rows = rows_at(instance, chosen.clone(), None, Chances::OfFinishing, options)?.rows;
    Ok(chosen
        .iter()
        .map(cell_of)
        .zip(rows.iter().map(|row| row.expected_turns.precise()))
        .collect())
}
