//! The answers for every state at once.

use std::ops::Range;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::json::Named;
use super::places::beginning;
use super::places::places;
use super::reward;
use crate::advice::Advice;
use crate::chain::{Positions, Reward};
use crate::engine::{
    Answered, Instance, Method, Model, Options, Prepared, Question, require_accuracy,
};
use crate::error::Result;
use crate::graph::{Outlook, Outlooks};
use crate::number::{Quantity, Real, Slack, check_range};
use crate::solver::Equations;

/// The answers by cell or state. It serializes to the JSON of `firstpass states`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct States {
    /// The method that gave the answers.
    pub method: Method,
    /// The cell or state where the walk begins.
    pub start: String,
    /// The names of the endings.
    pub endings: Vec<String>,
    /// The names of a board's counters, if the rows keep them apart.
    pub counters: Vec<String>,
    /// What the user should know about these answers.
    pub notes: Vec<String>,
    /// A row for every state of a chain; on a board, for every cell where a turn can begin or the
    /// game can end.
    pub rows: Vec<StateRow>,
}

/// The answers for one cell or state.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StateRow {
    /// Its name.
    pub state: String,
    /// The values of [`States::counters`].
    pub counters: Vec<u64>,
    /// The mean length of a game that begins here; infinite unless finishing is certain. For a cell on which
    /// the counters can differ it is that with their first values, or else NaN, as the chances are.
    pub expected_turns: Quantity,
    /// The mean number of turns spent here in a game from the start, lost turns included. It is 0
    /// on an ending, and infinite where the walk can get stuck.
    pub turns_spent: Quantity,
    /// The mean total of the reward from here, if one is asked for. It is NaN unless finishing is certain.
    pub reward: Option<Quantity>,
    /// The chance of each ending from here, in the order of [`States::endings`].
    pub chances: Vec<Quantity>,
}

/// Finds for each cell or state the expected turns and the chance of each ending from there, and
/// the turns spent there from the start. It takes one solve for each ending.
///
/// ```
/// use firstpass::{Board, Options, states};
///
/// let board: Board = "goal = 2\ndie = \"coin\"".parse()?;
/// let rows = states(&board.into(), &Options::default())?.rows;
/// assert_eq!(rows[1].expected_turns.value(), 1.0);
/// assert_eq!(rows[1].turns_spent.value(), 0.5);
/// # Ok::<(), firstpass::Error>(())
/// ```
pub fn states(model: &Model, options: &Options) -> Result<States> {
    Prepared::new(model).states(options)
}

impl Prepared<'_> {
    /// The answers of [`states`].
    pub fn states(&self, options: &Options) -> Result<States> {
        self.rows(Chances::ByEnding, &self.begin(options))
    }

    /// The table of [`states`], with these `chances`.
    pub(crate) fn rows(&self, chances: Chances, options: &Options) -> Result<States> {
        let least_row_bytes = size_of::<StateRow>() + size_of::<Quantity>();
        let instance = self.explicit(least_row_bytes as f64, options)?;
        let places = places(instance.chain, self.board().is_some(), options.by_state);
        rows_at(instance, places.collect(), self.reward(options)?, chances, options)
    }
}

/// What [`StateRow::chances`] holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Chances {
    ByEnding,
    /// One chance, of any ending: one solve, however many endings there are.
    OfFinishing,
}

/// The rows of some of the [`places`].
pub(crate) fn rows_at(
    instance: Instance<'_>,
    places: Vec<Range<usize>>,
    reward: Option<usize>,
    chances: Chances,
    options: &Options,
) -> Result<States> {
    let chain = instance.chain;
    let count = places.len();
    let endings = if chances == Chances::ByEnding { chain.endings().names.len() } else { 1 };
    let row_bytes = size_of::<StateRow>() + 96 + endings * size_of::<Quantity>();
    let bytes = count as f64 * row_bytes as f64;
    options.budget.less(chain.bytes()).require(
        bytes,
        format_args!("a table of {count} states by {endings} endings"),
        &[
            Advice::option("ask for fewer endings with {}", "target"),
            Advice::plain("use solve for the chances from the start"),
        ],
    )?;
    let Outlooks { live, of_states: outlooks } =
        Outlooks::new(chain.graph(), &chain.endings().states);
    let may_get_stuck = outlooks[chain.start()].may_get_stuck;
    let stuck = if may_get_stuck { instance.qualitative().bottom_states() } else { Vec::new() };
    let positions = chain.names().positions().filter(|positions| !positions.counters.is_empty());
    let places = places.into_iter().map(|place| (beginning(chain, &place), place)).collect();
    let question = EachState {
        reward: reward.map(|reward| &chain.rewards()[reward]),
        chances,
        columns: endings,
        outlooks,
        stuck,
        places,
        counters: positions.filter(|_| options.by_state),
        tolerance: options.tolerance,
    };
    let options = Options { budget: options.budget.less(bytes), ..options.clone() };
    let Answered { answer, method, .. } = instance.ask(&live, &question, &options)?;
    let (start, endings) = (chain.start_name(), chain.endings().names.clone());
    let note = || {
        let advice = Advice::option("{} gives a row for each state", "by-state");
        format!(
            "turns_spent is summed over the counters; where they can differ on a cell, the other columns are for their first values, or empty; {advice}"
        )
    };
    let notes = positions.filter(|_| !options.by_state).map(|_| note()).into_iter().collect();
    let counters =
        question.counters.map(|positions| positions.counters.clone()).unwrap_or_default();
    Ok(States { method, start, endings, counters, notes, rows: answer })
}

struct EachState<'a> {
    chances: Chances,
    /// The number of chances in a row.
    columns: usize,
    outlooks: Vec<Outlook>,
    /// The states of the closed classes that the start leads to.
    stuck: Vec<u32>,
    /// For each row, the state in which a turn begins and all its states.
    places: Vec<(Option<usize>, Range<usize>)>,
    counters: Option<&'a Positions>,
    reward: Option<&'a Reward>,
    tolerance: f64,
}

impl EachState<'_> {
    fn checked<S: Real>(&self, value: &S, slack: Slack) -> Result<Quantity> {
        let quantity = Quantity::new(value, slack);
        require_accuracy(&quantity, self.tolerance).map(|()| quantity)
    }

    /// The rows without their chances.
    fn times<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Vec<StateRow>> {
        let rows = &equations.rows;
        let (chain, mut means, mut visits) = (rows.chain, rows.durations(), rows.zeros());
        // Where the mean is infinite, its equation is not wanted.
        let unwanted =
            means.iter_mut().zip(&self.outlooks).filter(|(_, outlook)| outlook.may_get_stuck);
        unwanted.for_each(|(cost, _)| *cost = S::zero());
        let mean_slack = equations.totals(&mut means)? + Slack::roundings::<S>(1);
        let earned = self
            .reward
            .map(|reward| {
                reward::totals(equations, reward, |state| self.outlooks[state].may_get_stuck)
            })
            .transpose()?;
        visits[chain.start()] = S::one();
        let visit_slack = equations.visits(&mut visits)?;

        let row = |(beginning, place): &(Option<usize>, Range<usize>)| {
            let timed = || {
                place.clone().filter(|&state| {
                    !rows.graph.is_ending(state) && !rows.duration(state).is_zero()
                })
            };
            let spent = timed()
                .fold(S::zero(), |sum, state| sum.plus(&visits[state].times(rows.duration(state))));
            Ok(StateRow {
                state: chain.names().place(chain.names().place_of(place.start)),
                counters: self
                    .counters
                    .iter()
                    .flat_map(|positions| positions.values(place.start))
                    .collect(),
                expected_turns: match *beginning {
                    Some(state) if self.outlooks[state].may_get_stuck => Quantity::infinite(),
                    Some(state) => self.checked(&means[state], mean_slack)?,
                    None => Quantity::unknown(),
                },
                turns_spent: match timed()
                    .any(|state| self.stuck.binary_search(&(state as u32)).is_ok())
                {
                    true => Quantity::infinite(),
                    false => {
                        self.checked(&spent, visit_slack + Slack::roundings::<S>(place.len() + 2))?
                    }
                },
                reward: match (
                    &earned,
                    beginning.filter(|&state| !self.outlooks[state].may_get_stuck),
                ) {
                    (Some([gains, losses]), Some(state)) => Some(
                        self.checked(&gains.0[state], gains.1)?
                            .minus(&self.checked(&losses.0[state], losses.1)?),
                    ),
                    (earned, _) => earned.as_ref().map(|_| Quantity::unknown()),
                },
                chances: Vec::with_capacity(self.columns),
            })
        };
        check_range(&visits)?;
        self.places.iter().map(row).collect()
    }
}

impl Question for EachState<'_> {
    type Answer = Vec<StateRow>;

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Self::Answer> {
        let rows = &equations.rows;
        let (mut table, endings) = (self.times(equations)?, rows.chain.endings());
        let [never, always] =
            [S::zero(), S::one()].map(|chance| Quantity::new(&chance, Slack::NONE));
        for column in 0..self.columns as u32 {
            equations.goal.budget.check_time()?;
            let ending = Some(column).filter(|_| self.chances == Chances::ByEnding);
            let (mut chances, mut slack) = (rows.zeros(), Slack::NONE);
            if self.outlooks.iter().any(|outlook| outlook.decides(ending).is_none()) {
                let states =
                    endings.states.iter().filter(|state| ending.is_none_or(|own| state.1 == own));
                states.for_each(|&(state, _)| chances[state as usize] = S::one());
                slack = equations.totals(&mut chances)?;
            }
            for (row, (beginning, _)) in table.iter_mut().zip(&self.places) {
                row.chances.push(
                    match beginning.map(|state| (state, self.outlooks[state].decides(ending))) {
                        Some((_, Some(true))) => always.clone(),
                        Some((_, Some(false))) => never.clone(),
                        Some((state, None)) => self.checked(&chances[state], slack)?.at_most_one(),
                        None => Quantity::unknown(),
                    },
                );
            }
        }
        Ok(table)
    }
}

impl Serialize for States {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        struct Row<'a> {
            state: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            counters: Option<Named<'a, u64>>,
            expected_turns: &'a Quantity,
            turns_spent: &'a Quantity,
            #[serde(skip_serializing_if = "Option::is_none")]
            reward: Option<&'a Quantity>,
            endings: Named<'a, Quantity>,
        }

        let rows = self.rows.iter().map(|row| Row {
            state: &row.state,
            expected_turns: &row.expected_turns,
            turns_spent: &row.turns_spent,
            reward: row.reward.as_ref(),
            counters: (!self.counters.is_empty()).then_some(Named(&self.counters, &row.counters)),
            endings: Named(&self.endings, &row.chances),
        });
        let mut table = serializer.serialize_struct("States", 3)?;
        table.serialize_field("method", &self.method)?;
        table.serialize_field("start", &self.start)?;
        table.serialize_field("states", &rows.collect::<Vec<_>>())?;
        if !self.notes.is_empty() {
            table.serialize_field("notes", &self.notes)?;
        }
        table.end()
    }
}
