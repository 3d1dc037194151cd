//! The answers for every state at once.

use std::ops::Range;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::advice::Advice;
use crate::chain::Absorbing;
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
    /// The mean length of a game that begins here; infinite unless finishing is certain.
    pub expected_turns: Quantity,
    /// The mean number of turns spent here in a game from the start, lost turns included. It is 0
    /// on an ending, and infinite where the walk can get stuck.
    pub turns_spent: Quantity,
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
        let least_row_bytes = size_of::<StateRow>() + size_of::<Quantity>();
        let instance = self.explicit(least_row_bytes as f64, &options.budget)?;
        rows_at(instance, places(instance.chain, self.board().is_some()).collect(), options)
    }
}

/// The states of each cell where a turn can begin or the game can end, or each state of a chain.
pub(crate) fn places(chain: Absorbing<'_>, is_board: bool) -> impl Iterator<Item = Range<usize>> {
    let (names, states, mut first) = (chain.names(), chain.states(), 0);
    let ends = (1..=states)
        .filter(move |&end| end == states || names.place_of(end) != names.place_of(end - 1));
    let places = ends.map(move |end| std::mem::replace(&mut first, end)..end);
    places.filter(move |place| !is_board || !chain.duration(place.end - 1).is_zero())
}

/// The rows of some of the [`places`].
pub(crate) fn rows_at(
    instance: Instance<'_>,
    places: Vec<Range<usize>>,
    options: &Options,
) -> Result<States> {
    let chain = instance.chain;
    let (count, endings) = (places.len(), chain.endings().names.len());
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
    let question = EachState { outlooks, stuck, places, tolerance: options.tolerance };
    let options = Options { budget: options.budget.less(bytes), ..options.clone() };
    let Answered { answer, method, .. } = instance.ask(&live, &question, &options)?;
    let (start, endings) = (chain.state_name(chain.start()), chain.endings().names.clone());
    Ok(States { method, start, endings, rows: answer })
}

struct EachState {
    outlooks: Vec<Outlook>,
    /// The states of the closed classes that the start leads to.
    stuck: Vec<u32>,
    /// The states of each row. A turn begins in the last.
    places: Vec<Range<usize>>,
    tolerance: f64,
}

impl EachState {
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
        visits[chain.start()] = S::one();
        let visit_slack = equations.visits(&mut visits)?;

        let row = |place: &Range<usize>| {
            let timed = || {
                place.clone().filter(|&state| {
                    !rows.graph.is_ending(state) && !rows.duration(state).is_zero()
                })
            };
            let spent = timed()
                .fold(S::zero(), |sum, state| sum.plus(&visits[state].times(rows.duration(state))));
            let last = place.end - 1;
            Ok(StateRow {
                state: chain.state_name(last),
                expected_turns: match self.outlooks[last].may_get_stuck {
                    true => Quantity::infinite(),
                    false => self.checked(&means[last], mean_slack)?,
                },
                turns_spent: match timed()
                    .any(|state| self.stuck.binary_search(&(state as u32)).is_ok())
                {
                    true => Quantity::infinite(),
                    false => {
                        self.checked(&spent, visit_slack + Slack::roundings::<S>(place.len() + 2))?
                    }
                },
                chances: Vec::with_capacity(chain.endings().names.len()),
            })
        };
        check_range(&visits)?;
        self.places.iter().map(row).collect()
    }
}

impl Question for EachState {
    type Answer = Vec<StateRow>;

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Self::Answer> {
        let rows = &equations.rows;
        let (mut table, endings) = (self.times(equations)?, rows.chain.endings());
        let [never, always] =
            [S::zero(), S::one()].map(|chance| Quantity::new(&chance, Slack::NONE));
        for ending in 0..endings.names.len() as u32 {
            let (mut chances, mut slack) = (rows.zeros(), Slack::NONE);
            if self.outlooks.iter().any(|outlook| outlook.decides(ending).is_none()) {
                let states = endings.states.iter().filter(|state| state.1 == ending);
                states.for_each(|&(state, _)| chances[state as usize] = S::one());
                slack = equations.totals(&mut chances)?;
            }
            for (row, last) in table.iter_mut().zip(self.places.iter().map(|place| place.end - 1)) {
                row.chances.push(match self.outlooks[last].decides(ending) {
                    Some(true) => always.clone(),
                    Some(false) => never.clone(),
                    None => self.checked(&chances[last], slack)?.at_most_one(),
                });
            }
        }
        Ok(table)
    }
}

impl Serialize for States {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Chances<'a>(&'a [String], &'a [Quantity]);

        impl Serialize for Chances<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.iter().zip(self.1))
            }
        }

        #[derive(serde::Serialize)]
        struct Row<'a> {
            state: &'a str,
            expected_turns: &'a Quantity,
            turns_spent: &'a Quantity,
            endings: Chances<'a>,
        }

        let rows = self.rows.iter().map(|row| Row {
            state: &row.state,
            expected_turns: &row.expected_turns,
            turns_spent: &row.turns_spent,
            endings: Chances(&self.endings, &row.chances),
        });
        let mut table = serializer.serialize_struct("States", 3)?;
        table.serialize_field("method", &self.method)?;
        table.serialize_field("start", &self.start)?;
        table.serialize_field("states", &rows.collect::<Vec<_>>())?;
        table.end()
    }
}
