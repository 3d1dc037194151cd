//! The chain, and the chain as a walk with a start and endings sees it.

use std::borrow::Cow;

use super::boundary::{Boundary, Endings};
use super::choices::Choices;
use super::delay::Delay;
use super::labels::Labels;
use super::matrix::Matrix;
use super::names::{MOST_LISTED, Names, listed};
use super::objective::Objective;
use super::reward::Reward;
use super::values::{ValueId, ValueTable};
use crate::advice::Flags;
use crate::error::{Error, Result, quoted};
use crate::graph::{Graph, Qualitative, reachable};
use crate::number::{Exact, ExactList, Rational};

/// A Markov chain with labels, rewards, and a duration in turns for each state.
///
/// The chance of a transition is its weight divided by the exact sum of its row, so rows need not
/// sum to 1. A visit to a state lasts its duration, and then the transition happens.
///
/// It comes with a start and named endings, but keeps all its rows, so a [`Query`](crate::Query)
/// can choose others.
///
/// Some states may offer options. It is then a decision process, and needs an [`Objective`].
#[derive(Clone, Debug)]
pub struct Chain {
    pub(super) matrix: Matrix,
    /// The weights and durations.
    pub(super) values: ExactList,
    /// The delay of the transitions that have each weight. Only a contracted board has any.
    pub(crate) delays: Vec<Option<Delay>>,
    pub(super) names: Names,
    pub(crate) labels: Labels,
    pub(crate) rewards: Vec<Reward>,
    /// Set only if some state has two options.
    pub(crate) choices: Option<Box<Choices>>,
    pub(crate) objective: Option<Objective>,
    /// Whether the weights are rates. A state that takes any time then lasts an exponential time, whose mean is
    /// one over the sum of its row.
    pub(super) is_continuous: bool,
    /// If the last state only draws the start, and takes no time: that distribution in words.
    pub(super) entry: Option<String>,
    pub(super) warnings: Vec<String>,
    /// How its file holds it, in words; and the same with its size and endings.
    pub(super) layout: Option<String>,
    pub(super) read_as: Option<String>,
    /// Of a chain that was fitted to walks, the states that are absorbing only because they were seen last.
    pub(super) seen_last: Vec<u32>,
    /// The start and the endings, unless a query gives others.
    pub(super) boundary: Boundary,
}

impl Chain {
    pub(super) fn new(matrix: Matrix, values: ExactList, names: Names, boundary: Boundary) -> Self {
        Self {
            matrix,
            values,
            delays: Vec::new(),
            names,
            labels: Labels::default(),
            rewards: Vec::new(),
            choices: None,
            objective: None,
            is_continuous: false,
            entry: None,
            warnings: Vec::new(),
            layout: None,
            read_as: None,
            seen_last: Vec::new(),
            boundary,
        }
    }

    /// The number of states, endings included.
    pub fn states(&self) -> usize {
        self.matrix.rows.len()
    }

    /// The number of transitions with a positive chance, counting one loop on each ending state.
    pub fn transitions(&self) -> usize {
        self.absorbing().transitions()
    }

    /// Whether it runs in continuous time. All that speaks of turns then means time.
    pub fn is_continuous(&self) -> bool {
        self.is_continuous
    }

    /// Whether some state offers a choice.
    pub fn has_choices(&self) -> bool {
        self.choices.is_some()
    }

    /// The state where the walk begins.
    pub fn start(&self) -> usize {
        self.boundary.start
    }

    /// The name of a state: its cell on a board, or what its file calls it.
    pub fn state_name(&self, state: usize) -> String {
        self.names.state(state)
    }

    /// What was doubtful about the matrix or file that the chain was made from, such as rows that
    /// had to be rescaled.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// How its file was read, in a line for people: the layout, the roles of the columns, the
    /// number of states and the endings. A chain that comes from no file has none.
    pub fn read_as(&self) -> Option<&str> {
        self.read_as.as_deref()
    }

    /// The same chain, known to come from a file with this `layout`.
    pub(crate) fn read_from(self, layout: String) -> Self {
        Self { read_as: Some(self.absorbing().describe(&layout)), layout: Some(layout), ..self }
    }

    /// The chain with its own start and endings.
    pub(crate) fn absorbing(&self) -> Absorbing<'_> {
        self.absorbing_at(&self.boundary)
    }

    pub(crate) fn absorbing_at<'a>(&'a self, boundary: &'a Boundary) -> Absorbing<'a> {
        let matrix = boundary.stopped.as_ref().unwrap_or(&self.matrix);
        Absorbing { chain: self, boundary, matrix }
    }
}

/// A chain with a start, in which a row is empty exactly if its state belongs to an ending.
#[derive(Clone, Copy)]
pub(crate) struct Absorbing<'a> {
    pub(super) chain: &'a Chain,
    pub(super) boundary: &'a Boundary,
    pub(super) matrix: &'a Matrix,
}

impl<'a> Absorbing<'a> {
    pub fn states(self) -> usize {
        self.chain.states()
    }

    /// The chain that has this start and these endings as its own.
    pub fn to_chain(self) -> Cow<'a, Chain> {
        if std::ptr::eq(self.boundary, &self.chain.boundary) {
            return Cow::Borrowed(self.chain);
        }
        Cow::Owned(Chain { boundary: self.boundary.clone(), ..self.chain.clone() })
    }

    /// The `layout` of its file, then its size and its endings.
    pub(super) fn describe(self, layout: &str) -> String {
        let endings = match &self.endings().names[..] {
            [] => "no ending".to_owned(),
            [name] => format!("the ending {}", quoted(name)),
            names => format!("the endings {}", listed(names)),
        };
        let states = self.own_states();
        let plural = if states == 1 { "" } else { "s" };
        let choices =
            self.chain.choices.as_ref().map(|choices| format!(" and {} actions", choices.len()));
        format!("{layout}: {states} state{plural}{}, with {endings}", choices.unwrap_or_default())
    }

    /// Refuses a fitted chain in which a state is absorbing only because it was seen last, unless it is a target.
    pub fn require_known_endings(self) -> Result<()> {
        let is_target = |state| self.boundary.is_targeted && self.endings().of(state).is_some();
        let states = self.chain.seen_last.iter().map(|&state| state as usize);
        let open = states.filter(|&state| !is_target(state));
        let names = Vec::from_iter(open.map(|state| self.state_name(state)));
        let each = |flag| {
            Flags::from((flag, &*names[0]))
                .and(names[1..].iter().take(MOST_LISTED).map(|name| (flag, &**name).into()))
        };
        if names.is_empty() {
            return Ok(());
        }
        let cause = format!(
            "the long run depends on {}, seen only last in a walk and so never left",
            listed(&names)
        );
        Err(Error::input(cause)
            .offer(each("ignore"), "the walks were only cut off there")
            .offer(each("target"), "a walk stays there for good"))
    }

    /// Each ending state counts one loop.
    pub fn transitions(self) -> usize {
        self.matrix.rows.entries() + self.endings().states.len()
    }

    pub fn start(self) -> usize {
        self.boundary.start
    }

    pub fn endings(self) -> &'a Endings {
        &self.boundary.endings
    }

    pub fn names(self) -> &'a Names {
        &self.chain.names
    }

    pub fn state_name(self, state: usize) -> String {
        self.chain.state_name(state)
    }

    /// The name of the start; on a board, its cell.
    pub fn start_name(self) -> String {
        let entry = self.chain.entry.clone().filter(|_| self.start() == self.own_states());
        entry
            .or_else(|| self.names().positions()?.entry.clone())
            .unwrap_or_else(|| self.names().place(self.names().place_of(self.start())))
    }

    /// The states but for one that only draws the start.
    pub fn own_states(self) -> usize {
        self.states() - usize::from(self.chain.entry.is_some())
    }

    pub fn is_continuous(self) -> bool {
        self.chain.is_continuous
    }

    /// The same walk, stopped also at these `states`, which make a last ending; or, unless it `keeps_endings`, only there.
    pub fn stopped_at(self, states: std::ops::Range<usize>, keeps_endings: bool) -> Boundary {
        let mut endings = if keeps_endings { self.endings().clone() } else { Endings::default() };
        endings.states.retain(|&(state, _)| !states.contains(&(state as usize)));
        endings.states.extend(states.map(|state| (state as u32, endings.names.len() as u32)));
        endings.states.sort_unstable();
        endings.names.push(String::new());
        let stopped = self
            .matrix
            .stopped_at(endings.states.iter().map(|&(state, _)| state))
            .or_else(|| self.boundary.stopped.clone());
        Boundary { stopped, ..Boundary::new(self.start(), endings) }
    }

    /// The same chain with another `boundary`.
    pub fn at(self, boundary: &'a Boundary) -> Self {
        self.chain.absorbing_at(boundary)
    }

    pub fn graph(self) -> Graph<'a> {
        self.matrix.graph()
    }

    pub fn labels(self) -> &'a Labels {
        &self.chain.labels
    }

    pub fn rewards(self) -> &'a [Reward] {
        &self.chain.rewards
    }

    pub fn reward_names(self) -> Vec<&'a str> {
        self.rewards().iter().map(|reward| &*reward.name).collect()
    }

    /// The weights of the row of `state`, as positions among the chain's values.
    pub fn weight_ids(self, state: usize) -> &'a [ValueId] {
        self.slices(state).1
    }

    /// The successors of `state`, and their [`Self::weight_ids`].
    pub(super) fn slices(self, state: usize) -> (&'a [u32], &'a [ValueId]) {
        self.matrix.rows.slices(state)
    }

    /// The successors of `state` in increasing order, with their exact chances.
    pub fn chances(self, state: usize) -> Vec<(usize, Rational)> {
        let mut row: Vec<_> =
            self.row(state).map(|(target, weight)| (target, weight.to_rational())).collect();
        let total = row.iter().fold(Rational::ZERO, |total, (_, weight)| total + weight);
        for (_, weight) in &mut row {
            *weight /= &total;
        }
        row
    }

    /// The successors of `state` in increasing order, with their weights.
    pub fn row(self, state: usize) -> impl ExactSizeIterator<Item = (usize, Exact)> + Clone {
        let (targets, weights) = self.slices(state);
        targets.iter().zip(weights).map(move |(&target, &id)| (target as usize, self.value(id)))
    }

    pub fn duration(self, state: usize) -> Exact {
        if !self.is_continuous() || !self.takes_time(state) || self.graph().is_ending(state) {
            return self.value(self.matrix.duration(state));
        }
        let rate = self.row(state).fold(Rational::ZERO, |sum, (_, rate)| sum + rate.to_rational());
        Exact::from_rational(Rational::ONE / rate)
    }

    /// Whether the duration of `state` is not zero.
    #[inline]
    pub fn takes_time(self, state: usize) -> bool {
        self.chain.values.doubles()[self.matrix.duration(state).index()] != 0.0
    }

    /// The turns that each transition of `state` takes, if they are fixed.
    pub fn fixed_turns(self, state: usize) -> impl Iterator<Item = Option<Exact>> {
        self.weight_ids(state).iter().map(move |id| match self.chain.delays.get(id.index()) {
            Some(Some(delay)) => delay.variance.is_zero().then(|| delay.mean.clone()),
            _ => (!self.is_continuous()).then(|| self.duration(state)),
        })
    }

    /// Whether every state lasts exactly one turn, as far as is known without looking at each.
    pub fn has_unit_durations(self) -> bool {
        self.matrix.durations.is_none() && self.chain.delays.is_empty() && !self.is_continuous()
    }

    /// The longest advance, if from the start on every state that is no ending advances and none retreats.
    pub fn forward_reach(self) -> Option<usize> {
        (self.matrix.profile.forward_from <= self.start()).then_some(self.matrix.profile.reach)
    }

    /// The states that the start leads to, in increasing order.
    pub fn reached(self) -> Vec<u32> {
        let is_reached = reachable(self.graph(), self.start());
        (0..self.states() as u32).filter(|&state| is_reached[state as usize]).collect()
    }

    /// The qualitative analysis of the states that can be reached from the start.
    pub fn qualitative(self) -> Qualitative {
        Qualitative::from_start(self.graph(), self.start(), self.boundary.reaches_all)
    }

    /// Like [`Self::qualitative`], but a forward chain needs no search.
    pub fn qualitative_for_solving(self) -> Qualitative {
        let endings = self.endings().states.iter().map(|&(state, _)| state);
        match self.forward_reach() {
            Some(reach) => Qualitative::forward(self.start(), self.states(), endings, reach),
            None => self.qualitative(),
        }
    }

    /// What a visit to each state earns on average, the transition out of it included.
    pub fn reward_per_visit(self, reward: &Reward) -> Vec<Exact> {
        let amounts = reward.per_row(self.states(), |state| self.slices(state), &self.chain.values);
        (0..amounts.len()).map(|state| amounts.get(state)).collect()
    }

    #[inline]
    pub fn value(self, id: ValueId) -> Exact {
        self.chain.values.get(id.index())
    }

    /// A table in which the chain's numbers keep their positions.
    pub fn value_table(self) -> ValueTable {
        ValueTable::from_values(self.chain.values.clone())
    }

    /// The duration of `state`, for questions that count turn by turn.
    pub fn whole_turns(self, state: usize) -> Result<u64> {
        if self.is_continuous() {
            return Err(Error::unsupported(
                "this counts turn by turn, and the chain runs in continuous time",
            ));
        }
        let duration = self.duration(state);
        duration.to_count().ok_or_else(|| {
            Error::unsupported(format!(
                "state {} lasts {duration} turns; counting turn by turn needs whole values below 2^64",
                self.state_name(state)
            ))
        })
    }

    /// The memory that the chain occupies, roughly.
    pub fn bytes(self) -> f64 {
        let matrices = self.boundary.stopped.iter().chain([&self.chain.matrix]);
        let bytes =
            |matrix: &Matrix| Matrix::bytes(self.states() as f64, matrix.rows.entries() as f64);
        matrices.map(bytes).sum::<f64>()
            + self.chain.values.bytes()
            + self.chain.choices.as_ref().map_or(0.0, |choices| choices.bytes())
    }
}
