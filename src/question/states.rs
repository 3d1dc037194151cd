//! The answers for every state at once.

use std::ops::Range;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::hitting::durations;
use crate::chain::{Chain, Weighted};
use crate::engine::{Answered, Method, Model, Options, Question, ask, require_accuracy};
use crate::error::Result;
use crate::graph::{Block, Components, Outlook, Qualitative, Reach};
use crate::number::{Quantity, Real, Slack, check_range};
use crate::solver::Solver;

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
    let least_row_bytes = size_of::<StateRow>() + size_of::<Quantity>();
    let chain = model.chain_with_room(least_row_bytes as f64, &options.budget)?;
    let (count, endings) = (chain.states(), chain.endings().names.len());
    let row_bytes = size_of::<StateRow>() + 96 + endings * size_of::<Quantity>();
    let bytes = count as f64 * row_bytes as f64;
    options.budget.less(chain.bytes()).require(
        bytes,
        &format!("a table of {count} states by {endings} endings"),
        "ask for fewer endings with --target, or use solve for the chances from the start",
    )?;

    let question = EachState::new(&chain, matches!(model, Model::Board(_)), options.tolerance);
    let options = Options { budget: options.budget.less(bytes), ..options.clone() };
    let Answered { answer, method, .. } = ask(&chain, &question.live, &question, &options)?;
    let (start, endings) = (chain.state_name(chain.start()), chain.endings().names.clone());
    Ok(States { method, start, endings, rows: answer })
}

struct EachState {
    /// The states that are neither endings nor in a closed class.
    live: Components,
    outlooks: Vec<Outlook>,
    /// The states of the closed classes that the start leads to.
    bottom_states: Vec<u32>,
    /// The states of each row. A turn begins in the last.
    places: Vec<Range<usize>>,
    tolerance: f64,
}

impl EachState {
    fn new(chain: &Chain, is_board: bool, tolerance: f64) -> Self {
        let (graph, names) = (chain.graph(), chain.names());
        let qualitative = Qualitative::among(graph, |_| true);
        let mut outlooks = vec![Outlook::default(); graph.len()];
        for &(state, ending) in &chain.endings().states {
            outlooks[state as usize].endings = Reach::Only(ending);
        }
        qualitative.bottom.for_each_state(|state| outlooks[state].may_get_stuck = true);
        let (live, bottom_states) = match qualitative.is_certain() {
            true => (qualitative.live, Vec::new()),
            false => (
                Components::of(graph, |state| !outlooks[state].may_get_stuck),
                chain.qualitative().bottom_states(),
            ),
        };
        let mut settle = |members: &[u32]| {
            let targets = members.iter().flat_map(|&state| graph.successors(state as usize));
            let outlook =
                targets.map(|&to| outlooks[to as usize]).fold(Outlook::default(), Outlook::or);
            members.iter().for_each(|&state| outlooks[state as usize] = outlook);
        };
        for block in live.blocks() {
            match block {
                Block::Run(run) => run.rev().for_each(|state| settle(&[state as u32])),
                Block::Cycle(members) => settle(members),
            }
        }

        let (mut places, mut first) = (Vec::new(), 0);
        for end in 1..=graph.len() {
            if end == graph.len() || names.place_of(end) != names.place_of(first) {
                let is_only_passed = is_board && chain.duration(end - 1).is_zero();
                places.extend((!is_only_passed).then_some(first..end));
                first = end;
            }
        }
        Self { live, outlooks, bottom_states, places, tolerance }
    }

    fn checked<S: Real>(&self, value: &S, slack: Slack) -> Result<Quantity> {
        let quantity = Quantity::new(value, slack);
        require_accuracy(&quantity, self.tolerance).map(|()| quantity)
    }

    /// The rows without their chances.
    fn times<S: Real>(
        &self,
        rows: &Weighted<'_, S>,
        solver: &dyn Solver<S>,
    ) -> Result<Vec<StateRow>> {
        let (chain, mut means, mut visits) = (rows.chain, durations(rows), rows.zeros());
        // Where the mean is infinite, its equation is not wanted.
        let unwanted =
            means.iter_mut().zip(&self.outlooks).filter(|(_, outlook)| outlook.may_get_stuck);
        unwanted.for_each(|(cost, _)| *cost = S::zero());
        let mean_slack = solver.totals(&mut means)? + Slack::roundings::<S>(1);
        visits[chain.start()] = S::one();
        let visit_slack = solver.visits(&mut visits)?;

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
                    .any(|state| self.bottom_states.binary_search(&(state as u32)).is_ok())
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

    fn answer<S: Real>(
        &self,
        rows: &Weighted<'_, S>,
        solver: &dyn Solver<S>,
    ) -> Result<Self::Answer> {
        let (mut table, endings) = (self.times(rows, solver)?, rows.chain.endings());
        let [never, always] =
            [S::zero(), S::one()].map(|chance| Quantity::new(&chance, Slack::NONE));
        for ending in 0..endings.names.len() as u32 {
            let (mut chances, mut slack) = (rows.zeros(), Slack::NONE);
            if self.outlooks.iter().any(|outlook| outlook.decides(ending).is_none()) {
                let states = endings.states.iter().filter(|state| state.1 == ending);
                states.for_each(|&(state, _)| chances[state as usize] = S::one());
                slack = solver.totals(&mut chances)?;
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
