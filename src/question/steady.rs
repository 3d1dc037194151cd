//! The long-run share of turns in each state.
//!
//! One state of each closed class is its *anchor*. With the anchors taken as endings, a transposed
//! solve from the start gives the chance of each class, and a second, from the anchors' rows, the
//! visits to each state between two visits to its anchor. Shares are in proportion to those,
//! whatever the period. Both solves serve all classes at once.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use super::agreement::{Check, Difference};
use super::places::StateNames;
use super::reward;
use crate::advice::Advice;
use crate::chain::{Absorbing, Aim, Objective, Reward, list_ranges};
use crate::engine::{
    Answered, Criterion, Instance, Method, Model, Options, Prepared, Question, Scope,
    require_accuracy, too_wide,
};
use crate::error::{Error, Result};
use crate::graph::{Block, Components, Qualitative};
use crate::number::{Quantity, Real, Slack, check_range, sum_depth, sum_pairwise};
use crate::parallel::tabulated;
use crate::reference::dp;
use crate::solver::Equations;

/// What the answer for one cell or state occupies.
const SHARE_BYTES: usize = size_of::<(String, Quantity)>() + 32;

/// Where the turns of an endless walk are spent. It serializes to the JSON of `firstpass steady`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Steady {
    /// The method that gave the answers.
    pub method: Method,
    /// The cell or state where the walk begins.
    pub start: String,
    /// The closed classes that the walk can reach, counting each state of an ending as one. With
    /// more than one, the shares are averages over them, and depend on the start.
    pub classes: usize,
    /// The share of every cell or state.
    #[serde(rename = "steady")]
    pub shares: Shares,
    /// What the choices were made for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub objective: Option<Objective>,
    /// The best average for each turn, if that is a reward or a total.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub optimum: Option<Quantity>,
    /// What a turn earns of the reward in the long run, if one is asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reward_per_turn: Option<Quantity>,
    /// The names of a board's counters, if the shares keep them apart. A name is then like `10 run=2`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub counters: Vec<String>,
    /// The comparison of the optimum with value iteration, if asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
    /// What the user should know about these answers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Steady {
    /// The share of the cell or state with this name.
    pub fn share(&self, name: &str) -> Option<&Quantity> {
        self.shares.iter().find(|share| share.0 == name).map(|share| share.1)
    }
}

/// The cells or states in order, and their shares, which sum to 1.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shares {
    /// Their names.
    pub states: StateNames,
    /// Their shares.
    pub values: Vec<Quantity>,
}

impl Shares {
    /// Each name with its share.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Cow<'_, str>, &Quantity)> {
        self.states.iter().zip(&self.values)
    }
}

impl Serialize for Shares {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

/// Finds the long-run share of turns begun in each cell or state, for a walk from the start.
///
/// The chain may be periodic or have several closed classes. A walk that reaches an ending stays
/// there.
///
/// ```
/// use firstpass::{Board, Options, steady};
///
/// let board: Board = "ring = 3\ndie = [1]\ncells = { 2 = \"skip\" }".parse()?;
/// let steady = steady(&board.into(), &Options::default())?;
/// assert_eq!(steady.share("2").unwrap().value(), 0.5);
/// # Ok::<(), firstpass::Error>(())
/// ```
pub fn steady(model: &Model, options: &Options) -> Result<Steady> {
    Prepared::asked(model, options)?.steady(options)
}

impl Prepared<'_> {
    /// The answers of [`steady`].
    pub fn steady(&self, options: &Options) -> Result<Steady> {
        let options = &self.begin(Scope::Steady, options)?;
        let aim = self.aim()?;
        if matches!(aim, Some(Aim::Ending(_)))
            && self.board().is_none()
            && self.whole(0.0, &options.budget)?.chain.ends_at_objective()
        {
            let cause =
                "the objective may be the share of time in a state, or the chance to end there";
            return Err(Error::input(cause).advise(&[
                Advice::option("for the share, name it with {} too", "reward"),
                Advice::option("for the chance, name it with {} too", "target"),
            ]));
        }
        let mut long_run = options.clone();
        long_run.request.long_run = true;
        if let Some(replayed) = self.replayed(&long_run)? {
            return replayed.steady(options);
        }
        let instance = self.explicit(SHARE_BYTES as f64, options)?;
        instance.chain.require_known_endings()?;
        let reward = self.reward(options)?;
        let mut steady = self.shares(instance, reward, options)?;
        let optimal = self.optimal(options)?.map(|(optimal, _)| optimal);
        steady.notes.extend(optimal.iter().flat_map(|optimal| optimal.notes.clone()));
        steady.objective = self.objective().cloned();
        if let Some(Aim::Total(own)) = aim {
            steady.optimum = match optimal {
                Some(optimal) => optimal.optimum(instance.chain.start()),
                None if reward == Some(own) => steady.reward_per_turn.clone(),
                None => self.shares(instance, Some(own), options)?.reward_per_turn,
            };
        }
        if options.check {
            steady.check = Some(self.check_long_run(&mut steady, options)?);
        }
        Ok(steady)
    }

    /// Compares the optimum with value iteration, unless that does not settle.
    fn check_long_run(&self, steady: &mut Steady, options: &Options) -> Result<Check> {
        /// The moves that value iteration may follow, and the error that it may be left with.
        const MOST_WORK: u64 = 100_000_000;
        const ALLOWANCE: f64 = 1e-6;
        let (Some(aim), Some(optimum), Criterion::LongRun) =
            (self.aim()?, &steady.optimum, self.criterion())
        else {
            let cause = "needs choices, and a reward or a total as the objective";
            return Err(Error::unsupported(cause).of_option("check"));
        };
        let is_maximum = self.objective().is_some_and(Objective::is_maximum);
        let mut compared = None;
        if let Some((found, _)) = self.by_value_iteration(aim, MOST_WORK, options)? {
            let mut own = Difference::new("optimum", optimum, &dp::unproven(found), ALLOWANCE);
            own.agrees |= self.is_rounding(aim, optimum, found, ALLOWANCE, options)?;
            // The sweeps stall below the optimum where only a rare step leads to a better class.
            let is_better = (own.dp.precise() > optimum.precise()) == is_maximum;
            compared = (own.agrees || is_better).then_some(own);
        }
        let Some(difference) = compared else {
            let note = "value iteration does not converge in reasonable time, so the optimum was not compared";
            steady.notes.push(note.to_owned());
            return Ok(Check::new(Vec::new(), None));
        };
        Ok(Check::new(vec![difference], None))
    }

    /// The shares, and the average of a `reward`.
    fn shares(
        &self,
        instance: Instance<'_>,
        reward: Option<usize>,
        options: &Options,
    ) -> Result<Steady> {
        if let Some(resting) = &instance.chain.resting(reward)? {
            return instance.at(resting, |instance| self.shares(instance, reward, options));
        }
        let chain = instance.chain;
        let positions = chain.names().positions().filter(|_| options.request.by_state);
        let turn_states = positions.map(|positions| {
            Vec::from_iter((0..chain.states()).filter(|&state| positions.phase(state) == 0))
        });
        let places = match (&turn_states, self.board()) {
            (Some(states), _) => states.len(),
            (_, Some(board)) if board.has_track() => {
                usize::try_from(board.cells()).unwrap_or(usize::MAX)
            }
            _ => usize::try_from(chain.names().place_of(chain.own_states() - 1) + 1)
                .unwrap_or(usize::MAX),
        };
        let bytes = places as f64 * SHARE_BYTES as f64;
        let work = format!("the shares of {places} {}s", self.model().place_noun());
        options.budget.less(chain.bytes()).require(bytes, &work, &[Advice::MORE_MEMORY])?;

        let reward = reward.map(|reward| &chain.rewards()[reward]);
        let question =
            LongRun { turn_states, reward, ..LongRun::new(chain, places, options.tolerance)? };
        let options = Options { budget: options.budget.less(bytes), ..options.clone() };
        let Answered { answer: (answer, reward_per_turn), method, .. } =
            instance.ask(&question.live, &question, &options)?;
        let mut notes = Vec::new();
        match chain.names().positions() {
            // On such a board, what the start does not lead to is only what other choices would.
            Some(positions) if places == 1 && !positions.counters.is_empty() => {
                let advice = Advice::option("{} gives the shares by its counters", "by-state");
                notes.push(format!("the board has one cell; {advice}"));
            }
            Some(_) => {}
            None => notes.extend(question.out_of_reach(chain)),
        }
        if let Some(reward) = &reward_per_turn {
            notes.extend(too_wide("reward", reward, options.tolerance));
        }
        Ok(Steady {
            method,
            objective: None,
            optimum: None,
            check: None,
            reward_per_turn,
            start: chain.start_name(),
            classes: question.classes().count(),
            shares: answer,
            counters: positions.map(|positions| positions.counters.clone()).unwrap_or_default(),
            notes,
        })
    }
}

struct LongRun<'a> {
    reward: Option<&'a Reward>,
    /// The closed classes of more than one state.
    cycles: Components,
    /// The anchor of each of them.
    anchors: Vec<usize>,
    /// The absorbing states that can be reached, endings or not.
    absorbing: Vec<u32>,
    /// All other states that can be reached.
    live: Components,
    places: usize,
    /// If counters are kept apart, the last state of each place.
    turn_states: Option<Vec<usize>>,
    tolerance: f64,
}

impl LongRun<'_> {
    fn new(chain: Absorbing<'_>, places: usize, tolerance: f64) -> Result<Self> {
        let graph = chain.graph();
        let qualitative = chain.qualitative();
        let mut arrivals = vec![0_u32; graph.len()];
        let mut leave = |state| {
            for &target in graph.successors(state) {
                arrivals[target as usize] += 1;
            }
        };
        qualitative.live.for_each_state(&mut leave);
        for &state in qualitative.doomed.iter() {
            leave(state as usize);
        }
        let mut is_live = Vec::from_iter(arrivals.iter().map(|&count| count > 0));
        is_live[chain.start()] = true;

        let is_absorbing =
            |state: usize| graph.successors(state).iter().all(|&to| to as usize == state);
        let absorbing = (0..graph.len()).filter(|&state| is_live[state] && is_absorbing(state));
        let absorbing: Vec<_> = absorbing.map(|state| state as u32).collect();
        let cycles = qualitative.bottom.filtered(|state| !is_absorbing(state));
        // A state with many ways in tends to be visited often, and causes the most fill if it stays.
        let anchor = |class: Block<'_>| class.states().rev().max_by_key(|&state| arrivals[state]);
        let anchors: Vec<_> = cycles.blocks().filter_map(anchor).collect();
        for &anchor in anchors.iter() {
            is_live[anchor] = false;
        }
        let live = Components::of(graph, |state| is_live[state] && !is_absorbing(state));

        let question = Self {
            cycles,
            anchors,
            absorbing,
            live,
            places,
            turn_states: None,
            reward: None,
            tolerance,
        };
        let is_instant = |&state: &u32| !chain.takes_time(state as usize);
        if let Some((anchor, _)) = question.classes().find(|class| class.1.iter().all(is_instant)) {
            return Err(Error::unsupported(format!(
                "no turn passes once the walk reaches {} {}, so the turns have no long run",
                if chain.names().positions().is_some() { "cell" } else { "state" },
                chain.names().place(chain.names().place_of(anchor))
            )));
        }
        Ok(question)
    }

    /// A note on the closed classes that the start does not lead to, if there are any.
    fn out_of_reach(&self, chain: Absorbing<'_>) -> Option<String> {
        let graph = chain.graph();
        let mut is_reached = self.live.marks(graph.len());
        for (anchor, _) in self.classes() {
            is_reached[anchor] = true;
        }
        let mut closed = Qualitative::among(graph, |state| !is_reached[state]).bottom_states();
        let endings = chain.endings().states.iter().map(|&(state, _)| state);
        closed.extend(endings.filter(|&state| !is_reached[state as usize]));
        closed.sort_unstable();
        let states = list_ranges(chain.names().places(&closed));
        (!closed.is_empty()).then(|| {
            format!(
                "the start never leads to the closed class of {}; another start can give other shares",
                states.escape_debug()
            )
        })
    }

    /// The anchor and the states of each closed class.
    fn classes(&self) -> impl Iterator<Item = (usize, &[u32])> {
        let cycles = self.cycles.blocks().filter_map(|block| match block {
            Block::Cycle(members) => Some(members),
            Block::Run(_) => None,
        });
        let absorbing = self.absorbing.chunks(1).map(|state| (state[0] as usize, state));
        self.anchors.iter().copied().zip(cycles).chain(absorbing)
    }

    /// The chance of each class, in order.
    fn chances<S: Real>(&self, equations: &Equations<'_, S>) -> Result<(Vec<S>, Slack)> {
        let rows = &equations.rows;
        if self.classes().nth(1).is_none() {
            return Ok((vec![S::one()], Slack::NONE));
        }
        let mut mass = rows.zeros();
        mass[rows.chain.start()] = S::one();
        let slack = equations.visits(&mut mass)?;
        Ok((self.classes().map(|(anchor, _)| mass[anchor].take()).collect(), slack))
    }

    /// The visits to each state of a class for one visit to its anchor.
    fn visits<S: Real>(&self, equations: &Equations<'_, S>) -> Result<(Vec<S>, Slack)> {
        let rows = &equations.rows;
        let mut visits = rows.zeros();
        let mut widest = 0;
        for &anchor in &self.anchors {
            let total = rows.total(anchor);
            for (target, weight) in rows.row(anchor) {
                visits[target] = weight.over(&total);
            }
            widest = widest.max(rows.row(anchor).len());
        }
        check_range(&visits)?;
        let slack = match widest {
            0 => Slack::NONE,
            _ => equations.visits(&mut visits)? + Slack::roundings::<S>(widest + 2),
        };
        for (anchor, _) in self.classes() {
            visits[anchor] = S::one();
        }
        Ok((visits, slack))
    }
}

impl Question for LongRun<'_> {
    /// The shares, and the reward.
    type Answer = (Shares, Option<Quantity>);
    const IS_TRANSPOSED: bool = true;

    fn answer<S: Real>(&self, equations: &Equations<'_, S>) -> Result<Self::Answer> {
        let rows = &equations.rows;
        let (chances, chance_slack) = self.chances(equations)?;
        let (visits, visit_slack) = self.visits(equations)?;
        let names = rows.chain.names();
        let place_of = |state: usize| match &self.turn_states {
            Some(lasts) => lasts.partition_point(|&last| last < state).min(lasts.len() - 1),
            None => names.place_of(state) as usize,
        };
        let mut shares = vec![S::zero(); self.places];
        let mut turns = Vec::new();
        let mut terms = vec![0_u32; self.places];
        let mut largest = 0;
        let costs = |negative| {
            self.reward
                .map(|reward| reward::costs(rows, reward, negative))
                .transpose()
                .map(Option::flatten)
        };
        let costs = [costs(false)?, costs(true)?];
        let mut earned = [S::zero(), S::zero()];
        for ((_, members), chance) in self.classes().zip(&chances) {
            let members = members.iter().map(|&state| state as usize);
            turns.clear();
            turns.extend(members.clone().map(|state| visits[state].times(rows.duration(state))));
            check_range(&turns)?;
            let total = sum_pairwise(&turns);
            for (sum, (costs, _)) in earned
                .iter_mut()
                .zip(&costs)
                .filter_map(|(sum, costs)| Some((sum, costs.as_ref()?)))
            {
                let terms =
                    Vec::from_iter(members.clone().map(|state| visits[state].times(&costs[state])));
                let per_turn = sum_pairwise(&terms).over(&total);
                check_range(terms.as_slice()).and(check_range(std::slice::from_ref(&per_turn)))?;
                sum.add_product(chance, &per_turn);
            }
            for (state, turns) in members.zip(&turns) {
                let within_class = turns.over(&total);
                let place = place_of(state);
                check_range(std::slice::from_ref(&within_class))?;
                shares[place].add_product(chance, &within_class);
                terms[place] += 1;
            }
            largest = largest.max(turns.len());
        }
        // A share is a quotient of two sums of visits times durations, times a chance.
        let roundings = sum_depth(largest) + terms.into_iter().max().unwrap_or(0) as usize + 6;
        let slack = match self.anchors.is_empty() && chances.len() == 1 {
            true => Slack::NONE,
            false => chance_slack + visit_slack + visit_slack + Slack::roundings::<S>(roundings),
        };
        let bounded = Quantity::all_within(slack);
        require_accuracy(&bounded(&S::one()), self.tolerance)?;
        let share = |place: usize| bounded(&shares[place]).at_most_one();
        let states = match &self.turn_states {
            Some(lasts) => StateNames::Words(lasts.iter().map(|&last| names.state(last)).collect()),
            None => StateNames::of(names, 0..self.places as u64),
        };
        let part = |sign: usize| {
            let own = costs[sign].as_ref().map_or(Slack::NONE, |costs| costs.1)
                + Slack::roundings::<S>(sum_depth(largest) + chances.len() + 4);
            let part = Quantity::new(&earned[sign], slack + own);
            require_accuracy(&part, self.tolerance).map(|()| part)
        };
        let reward = self.reward.map(|_| Ok::<_, Error>(part(0)?.minus(&part(1)?))).transpose()?;
        Ok((Shares { states, values: tabulated(shares.len(), share) }, reward))
    }
}
