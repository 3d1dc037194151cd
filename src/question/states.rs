//! The answers for every state at once.

use std::ops::Range;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::by_turns::Within;
use super::json::Named;
use super::places::{beginning, places};
use crate::advice::Advice;
use crate::chain::{Absorbing, Aim, Positions, list_ranges};
use crate::engine::{
    Answered, Instance, Key, Method, Model, Options, Prepared, Question, Request, Scope,
    require_accuracy,
};
use crate::error::{Error, Result, quoted};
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
    /// The names of the endings whose chances the rows have.
    pub endings: Vec<String>,
    /// The names of a board's counters, if the rows keep them apart.
    pub counters: Vec<String>,
    /// What the user should know about these answers.
    pub notes: Vec<String>,
    /// A row for every state of a chain; on a board, for every cell where a turn can begin or the
    /// game can end.
    pub rows: Vec<StateRow>,
    /// Whether the rows have [`StateRow::expected_turns`], which a request can leave out.
    pub has_expected_turns: bool,
    /// The same for [`StateRow::turns_spent`].
    pub has_turns_spent: bool,
    /// The same for the chances, even if there is no ending.
    has_endings: bool,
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
    /// The mean total of the reward from here, if one is asked for. It is NaN unless finishing
    /// is certain, or there is a discount.
    pub reward: Option<Quantity>,
    /// The best that any play from here achieves of the objective, under any deadline and discount.
    pub optimum: Option<Quantity>,
    /// The figures within the deadline, if there is one.
    pub within: Option<Box<Within>>,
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
    Prepared::asked(model, options)?.states(options)
}

impl Prepared<'_> {
    /// The answers of [`states`].
    pub fn states(&self, options: &Options) -> Result<States> {
        let options = &self.begin(Scope::States, options)?;
        if let Some(replayed) = self.replayed(options)? {
            return replayed.states(options);
        }
        let request = &options.request;
        let chain = self.explicit(LEAST_ROW_BYTES, options)?.chain;
        let mut states = self.rows(Columns::asked(chain, request)?, options)?;
        let places = places(chain, self.board().is_some(), request.by_state);
        let beginnings = Vec::from_iter(places.map(|place| beginning(chain, &place)));
        let roots = Vec::from_iter(beginnings.iter().copied().flatten());
        // A column for the rows that have a beginning, spread over all rows.
        let spread = |column: Vec<Quantity>| {
            let mut column = column.into_iter();
            let next = move |own: &Option<usize>| own.and_then(|_| column.next());
            beginnings.iter().map(next).map(|own| Some(own.unwrap_or_else(Quantity::unknown)))
        };
        if let Some(reward) = self.reward(options)?.filter(|_| request.wants(&Key::Reward)) {
            let totals = spread(self.totals_from(&roots, reward, options)?);
            for (row, total) in states.rows.iter_mut().zip(totals) {
                row.reward = total;
            }
        }
        // Without choices the optimum is one of the other columns, unless it has a deadline or a discount.
        let is_plain = request.within.is_none() && request.discount.is_none();
        let has_optimum = request.only.contains(&Key::Optimum)
            || (request.only.is_empty() && (!is_plain || self.has_choices(options)?));
        let mut optima = None;
        let is_timed = self.aim()?.is_some_and(|aim| aim != Aim::Turns);
        let has_within = request.wants(&Key::Within);
        if let Some(time) =
            request.within.as_ref().filter(|_| has_within || (has_optimum && is_timed))
        {
            let mut found =
                if roots.is_empty() { Vec::new() } else { self.by_turns(&roots, time, options)? };
            optima = found.iter_mut().map(|own| own.optimum.take()).collect();
            let rows = states.rows.iter_mut().zip(&beginnings).filter(|own| own.1.is_some());
            for ((row, _), own) in rows.zip(found).filter(|_| has_within) {
                row.within = Some(Box::new(own.within));
            }
        }
        if has_optimum {
            let optima = if optima.is_some() { optima } else { self.optima_from(&roots, options)? };
            for (row, optimum) in
                states.rows.iter_mut().zip(optima.map(spread).into_iter().flatten())
            {
                row.optimum = optimum;
            }
        }
        let reward_in_first_turn = self.in_first_turn(self.reward(options)?, options)?;
        let optimum_in_first_turn =
            self.in_first_turn(self.aim()?.and_then(Aim::total), options)?;
        for (row, &beginning) in states.rows.iter_mut().zip(&beginnings) {
            let Some(state) = beginning else { continue };
            let within = row.within.iter_mut().flat_map(|within| &mut within.reward);
            for total in row.reward.iter_mut().chain(within) {
                reward_in_first_turn(state, total);
            }
            if let Some(optimum) = &mut row.optimum {
                optimum_in_first_turn(state, optimum);
            }
        }
        if !self.plays_for_deadline(options)? {
            states.notes.extend(self.play_notes(options)?);
        }
        Ok(states)
    }

    /// The table of [`states`], with these `columns`.
    pub(crate) fn rows(&self, columns: Columns, options: &Options) -> Result<States> {
        let instance = self.explicit(LEAST_ROW_BYTES, options)?;
        let places = places(instance.chain, self.board().is_some(), options.request.by_state);
        rows_at(instance, places.collect(), columns, options)
    }
}

const LEAST_ROW_BYTES: f64 = (size_of::<StateRow>() + size_of::<Quantity>()) as f64;

/// The columns to find. Each takes a solve.
pub(crate) struct Columns {
    expected_turns: bool,
    turns_spent: bool,
    /// The ending of each chance, or `None` for the chance of any.
    chances: Vec<Option<u32>>,
}

impl Columns {
    /// The turns, and one chance however many endings there are.
    pub fn outlook() -> Self {
        Self { expected_turns: true, turns_spent: true, chances: vec![None] }
    }

    /// The chances of the first so many `endings`.
    pub fn chances(endings: usize) -> Self {
        Self {
            expected_turns: false,
            turns_spent: false,
            chances: (0..endings as u32).map(Some).collect(),
        }
    }

    /// The one column of the turns, or of an ending.
    pub fn of_aim(aim: Aim) -> Self {
        let chances =
            if let Aim::Ending(ending) = aim { vec![Some(ending as u32)] } else { Vec::new() };
        Self { expected_turns: aim == Aim::Turns, turns_spent: false, chances }
    }

    fn asked(chain: Absorbing<'_>, request: &Request) -> Result<Self> {
        let names = &chain.endings().names;
        for key in &request.only {
            if let Key::Ending(name) = key
                && !names.contains(name)
            {
                let known = list_ranges(names.iter().map(|name| quoted(name)));
                let cause = format!("names the ending {}; the endings are {known}", quoted(name));
                return Err(Error::input(cause).of_option("only"));
            }
        }
        let is_wanted = |name: &String| {
            request.wants(&Key::Endings) || request.wants(&Key::Ending(name.clone()))
        };
        let chances = (0..).zip(names).filter(|(_, name)| is_wanted(name));
        Ok(Self {
            expected_turns: request.wants(&Key::ExpectedTurns),
            turns_spent: request.wants(&Key::TurnsSpent),
            chances: chances.map(|(ending, _)| Some(ending)).collect(),
        })
    }
}

/// The rows of some of the [`places`].
pub(crate) fn rows_at(
    instance: Instance<'_>,
    places: Vec<Range<usize>>,
    columns: Columns,
    options: &Options,
) -> Result<States> {
    let chain = instance.chain;
    let row_bytes = size_of::<StateRow>() + 96 + columns.chances.len() * size_of::<Quantity>();
    let bytes = places.len() as f64 * row_bytes as f64;
    options.budget.less(chain.bytes()).require(
        bytes,
        format_args!("a table of {} states by {} endings", places.len(), columns.chances.len()),
        &[
            Advice::option("ask for fewer endings with {}", "target"),
            Advice::option("ask for fewer columns with {}", "only"),
            Advice::plain("use solve for the chances from the start"),
        ],
    )?;
    let Outlooks { live, of_states: outlooks } =
        Outlooks::new(chain.graph(), &chain.endings().states);
    let may_get_stuck = outlooks[chain.start()].may_get_stuck;
    let positions = chain.names().positions().filter(|positions| !positions.counters.is_empty());
    let counters = positions.filter(|_| options.request.by_state);
    let question = EachState {
        columns: &columns,
        outlooks,
        stuck: if may_get_stuck { instance.qualitative().bottom_states() } else { Vec::new() },
        places: places.into_iter().map(|place| (beginning(chain, &place), place)).collect(),
        counters,
        tolerance: options.tolerance,
    };
    let options = options.within_budget(options.budget.less(bytes));
    let Answered { answer: rows, method, .. } = instance.ask(&live, &question, &options)?;
    let mut notes = Vec::new();
    if positions.is_some() && counters.is_none() {
        let advice = Advice::option("{} gives a row for each state", "by-state");
        notes.push(format!(
            "turns_spent is summed over the counters; where they can differ on a cell, the other \
             columns are for their first values, or empty; {advice}"
        ));
    }
    let name = |&ending: &u32| chain.endings().names[ending as usize].clone();
    Ok(States {
        method,
        start: chain.start_name(),
        endings: columns.chances.iter().flatten().map(name).collect(),
        counters: counters.map(|positions| positions.counters.clone()).unwrap_or_default(),
        notes,
        rows,
        has_expected_turns: columns.expected_turns,
        has_turns_spent: columns.turns_spent,
        has_endings: !columns.chances.is_empty() || options.request.wants(&Key::Endings),
    })
}

struct EachState<'a> {
    columns: &'a Columns,
    outlooks: Vec<Outlook>,
    /// The states of the closed classes that the start leads to.
    stuck: Vec<u32>,
    /// For each row, the state in which a turn begins and all its states.
    places: Vec<(Option<usize>, Range<usize>)>,
    counters: Option<&'a Positions>,
    tolerance: f64,
}

impl Question for EachState<'_> {
    type Answer = Vec<StateRow>;

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Self::Answer> {
        let mut table = self.blank(equations.rows.chain);
        if self.columns.expected_turns {
            self.add_expected_turns(&mut table, equations)?;
        }
        if self.columns.turns_spent {
            self.add_turns_spent(&mut table, equations)?;
        }
        for &ending in &self.columns.chances {
            self.add_chance(&mut table, ending, equations)?;
        }
        Ok(table)
    }
}

impl EachState<'_> {
    fn blank(&self, chain: Absorbing<'_>) -> Vec<StateRow> {
        let row = |(_, place): &(_, Range<usize>)| StateRow {
            state: chain.names().place(chain.names().place_of(place.start)),
            counters: self.counters.iter().flat_map(|own| own.values(place.start)).collect(),
            expected_turns: Quantity::unknown(),
            turns_spent: Quantity::unknown(),
            reward: None,
            optimum: None,
            within: None,
            chances: Vec::with_capacity(self.columns.chances.len()),
        };
        self.places.iter().map(row).collect()
    }

    fn checked<S: Real>(&self, value: &S, slack: Slack) -> Result<Quantity> {
        let quantity = Quantity::new(value, slack);
        require_accuracy(&quantity, self.tolerance).map(|()| quantity)
    }

    fn add_expected_turns<S: Real>(
        &self,
        table: &mut [StateRow],
        equations: &Equations<'_, S>,
    ) -> Result<()> {
        let mut means = equations.rows.durations();
        for (cost, outlook) in means.iter_mut().zip(&self.outlooks) {
            // Where the mean is infinite, its equation is not wanted.
            if outlook.may_get_stuck {
                *cost = S::zero();
            }
        }
        let slack = equations.totals(&mut means)? + Slack::roundings::<S>(1);
        for (row, &(beginning, _)) in table.iter_mut().zip(&self.places) {
            row.expected_turns = match beginning {
                Some(state) if self.outlooks[state].may_get_stuck => Quantity::infinite(),
                Some(state) => self.checked(&means[state], slack)?,
                None => continue,
            };
        }
        Ok(())
    }

    fn add_turns_spent<S: Real>(
        &self,
        table: &mut [StateRow],
        equations: &Equations<'_, S>,
    ) -> Result<()> {
        let rows = &equations.rows;
        let mut visits = rows.zeros();
        visits[rows.chain.start()] = S::one();
        let slack = equations.visits(&mut visits)?;
        check_range(&visits)?;
        let takes_time =
            |&state: &usize| !rows.graph.is_ending(state) && !rows.duration(state).is_zero();
        for (row, (_, place)) in table.iter_mut().zip(&self.places) {
            let mut spent = S::zero();
            let mut is_stuck = false;
            for state in place.clone().filter(takes_time) {
                spent.add(&visits[state].times(rows.duration(state)));
                is_stuck |= self.stuck.binary_search(&(state as u32)).is_ok();
            }
            let slack = slack + Slack::roundings::<S>(place.len() + 2);
            row.turns_spent =
                if is_stuck { Quantity::infinite() } else { self.checked(&spent, slack)? };
        }
        Ok(())
    }

    fn add_chance<S: Real>(
        &self,
        table: &mut [StateRow],
        ending: Option<u32>,
        equations: &Equations<'_, S>,
    ) -> Result<()> {
        equations.goal.budget.check_time()?;
        let mut chances = equations.rows.zeros();
        let mut slack = Slack::NONE;
        if self.outlooks.iter().any(|outlook| outlook.decides(ending).is_none()) {
            for &(state, own) in &equations.rows.chain.endings().states {
                if ending.is_none_or(|ending| ending == own) {
                    chances[state as usize] = S::one();
                }
            }
            slack = equations.totals(&mut chances)?;
        }
        let [never, always] = [S::zero(), S::one()].map(|sure| Quantity::new(&sure, Slack::NONE));
        for (row, (beginning, _)) in table.iter_mut().zip(&self.places) {
            let decided = beginning.map(|state| (state, self.outlooks[state].decides(ending)));
            row.chances.push(match decided {
                Some((_, Some(true))) => always.clone(),
                Some((_, Some(false))) => never.clone(),
                Some((state, None)) => self.checked(&chances[state], slack)?.at_most_one(),
                None => Quantity::unknown(),
            });
        }
        Ok(())
    }
}

impl Serialize for States {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        struct Row<'a> {
            state: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            counters: Option<Named<'a, u64>>,
            #[serde(skip_serializing_if = "Option::is_none")]
            expected_turns: Option<&'a Quantity>,
            #[serde(skip_serializing_if = "Option::is_none")]
            turns_spent: Option<&'a Quantity>,
            #[serde(skip_serializing_if = "Option::is_none")]
            reward: Option<&'a Quantity>,
            #[serde(skip_serializing_if = "Option::is_none")]
            optimum: Option<&'a Quantity>,
            #[serde(skip_serializing_if = "Option::is_none")]
            within: Option<&'a Within>,
            #[serde(skip_serializing_if = "Option::is_none")]
            endings: Option<Named<'a, Quantity>>,
        }

        let rows = self.rows.iter().map(|row| Row {
            state: &row.state,
            expected_turns: self.has_expected_turns.then_some(&row.expected_turns),
            turns_spent: self.has_turns_spent.then_some(&row.turns_spent),
            reward: row.reward.as_ref(),
            optimum: row.optimum.as_ref(),
            within: row.within.as_deref(),
            counters: (!self.counters.is_empty()).then_some(Named(&self.counters, &row.counters)),
            endings: self.has_endings.then_some(Named(&self.endings, &row.chances)),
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
