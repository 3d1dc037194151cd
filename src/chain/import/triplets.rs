//! A chain as it comes from a file or a matrix, before it is checked and given its endings.

use rustc_hash::FxHashMap;

use super::actions::Actions;
use super::edges::{Edges, Rows};
use super::rates::without_diagonal;
use super::row_sums::{self, Hints, RowSums};
use super::setup::Setup;
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::Chain;
use crate::chain::builder::Builder;
use crate::chain::labels::Labels;
use crate::chain::matrix::Matrix;
use crate::chain::names::Names;
use crate::chain::reward::{Reward, TURNS};
use crate::chain::values::{ValueId, ValueTable};
use crate::error::{Error, Result};
use crate::number::{Exact, Quantity, Rational};

const TOO_LARGE: &[Advice] =
    &[Advice::plain("check the numbers of the states"), Advice::MORE_MEMORY];
/// What a state costs that is an ending by itself: its name and its chance.
const ENDING_BYTES: f64 = 300.0;
/// A claimed size may add this many states that nothing else mentions, or as many as are mentioned.
const UNMENTIONED: usize = 1 << 12;

/// A negative weight no larger than this is what subtracting doubles left of 0.
pub(super) const ROUND_OFF: f64 = 1e-12;

/// Transitions in any order, with labels and rewards. Until [`Self::finish`] has asked the budget,
/// nothing is allocated in proportion to the number of a state.
pub(crate) struct Triplets {
    /// Holds the weights. Only the diagonal of a matrix of rates may be negative.
    pub values: ValueTable,
    pub names: Names,
    pub labels: Labels,
    /// The start, unless a label or the setup gives another.
    pub first: usize,
    /// The number of states that a header gives.
    pub claimed: usize,
    pub warnings: Vec<String>,
    pub hints: Hints,
    /// Whether the weights count observations, so that no sum is checked.
    pub is_counted: bool,
    /// How many observed walks began in each state. This mix comes before `first`.
    pub starts: Vec<(u32, u64)>,
    /// The states in which observed walks only ended, so that nothing is known of leaving them.
    pub seen_last: Vec<u32>,
    /// Whether the weights are rates, and whether a positive one on the diagonal is a transition.
    pub is_continuous: bool,
    pub keeps_loops: bool,
    /// States that the file gives no row, not even one of zeros.
    pub rowless: Vec<u32>,
    /// Those of a decision process, which has no other transitions.
    pub actions: Actions,
    has_round_off: bool,
    edges: Edges,
    /// The state or the action that was last given a transition.
    last_source: u32,
    pub(super) rewards: Vec<Reward>,
    reward_indices: FxHashMap<String, usize>,
    /// Whether there is a state reward that gives durations.
    timed: bool,
    /// One more than the highest state so far.
    mentioned: usize,
    /// The memory that labels and rewards take.
    extra_bytes: usize,
    budget: Budget,
}

impl Triplets {
    pub fn new(names: Names, setup: &Setup, budget: &Budget) -> Self {
        Self {
            is_continuous: setup.rates,
            keeps_loops: false,
            rowless: Vec::new(),
            values: ValueTable::default(),
            names,
            labels: Labels::default(),
            first: 0,
            claimed: 0,
            warnings: Vec::new(),
            hints: Hints::default(),
            starts: Vec::new(),
            seen_last: Vec::new(),
            is_counted: false,
            actions: Actions::default(),
            has_round_off: false,
            edges: Edges::default(),
            last_source: 0,
            rewards: Vec::new(),
            reward_indices: FxHashMap::default(),
            timed: false,
            mentioned: 0,
            extra_bytes: 0,
            budget: *budget,
        }
    }

    /// Refuses a number of states that no chain can have.
    pub fn check_count(states: u64) -> Result<usize> {
        let most = Builder::MOST_STATES;
        usize::try_from(states)
            .ok()
            .filter(|&states| states <= most)
            .ok_or_else(|| Error::limit(format!("{states} states are past the limit of {most}")))
    }

    /// Records a weight, which must not be negative by more than round-off.
    #[inline(always)]
    pub fn weight(&mut self, number: &Exact) -> Result<ValueId> {
        if number.is_negative() { self.negative(number) } else { Ok(self.values.add(number)) }
    }

    #[cold]
    fn negative(&mut self, number: &Exact) -> Result<ValueId> {
        let size = Quantity::unproven(number.abs().to_precise());
        if number.to_f64() < -ROUND_OFF && self.is_continuous {
            return Ok(self.values.add(number));
        }
        if number.to_f64() < -ROUND_OFF {
            let error = Error::input(format!("the probability -{size} is negative"));
            return Err(error.advise(&[row_sums::RATES]));
        }
        if !std::mem::replace(&mut self.has_round_off, true) {
            self.warnings.push(format!(
                "the negative probability -{size} is taken for round-off and read as 0, as is any other down to -{ROUND_OFF:e}"
            ));
        }
        Ok(ValueId::ZERO)
    }

    /// Records that `state` exists.
    #[inline(always)]
    pub fn mention(&mut self, state: u32) {
        self.mentioned = self.mentioned.max(state as usize + 1);
    }

    pub fn mentioned(&self) -> usize {
        self.mentioned
    }

    /// Makes room for so many `transitions`, if memory is ample. Growing would copy them several times.
    pub fn reserve(&mut self, transitions: usize) {
        if self.budget.affords(200.0 * transitions as f64) {
            self.edges.reserve(transitions);
            self.values.reserve(transitions);
        }
    }

    /// Adds a transition, given on `line` or on none if that is 0. Repeats add up.
    #[inline(always)]
    pub fn push(&mut self, from: u32, to: u32, weight: ValueId, line: usize) -> Result<()> {
        self.mention(from.max(to));
        self.last_source = from;
        if weight == ValueId::ZERO {
            return Ok(());
        }
        self.edges.push(from, to, weight, line);
        if self.edges.len().is_multiple_of(1 << 14) { self.check_growth() } else { Ok(()) }
    }

    /// The transitions so far, with their rough weights; turned round if they are to be `reversed`.
    pub fn entries(&self, reversed: bool) -> impl Iterator<Item = (usize, usize, f64)> {
        let edges = self.edges.iter(reversed);
        edges.map(|(from, to, weight)| (from as usize, to as usize, self.values.nearest(weight)))
    }

    /// The transitions of the actions so far: the number of each action, a target and a rough weight.
    pub fn action_entries(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        let edges = self.actions.edges.iter(false);
        edges.map(|(by, to, weight)| (by as usize, to as usize, self.values.nearest(weight)))
    }

    /// Takes all transitions at once, as rows with positive weights among these `values`.
    pub(super) fn take_rows(
        &mut self,
        values: ValueTable,
        rows: (Vec<usize>, Vec<u32>, Vec<ValueId>),
    ) {
        self.values = values;
        self.edges = Edges::in_rows(rows);
    }

    /// The rough weights of the state or the action that was last given a transition.
    pub(super) fn last_row(&self) -> Vec<f64> {
        let edges = if self.actions.all.is_empty() { &self.edges } else { &self.actions.edges };
        edges.leaving(self.last_source).map(|weight| self.values.nearest(weight)).collect()
    }

    /// The mean of `amounts` that count by these `weights`. Any further weights earn nothing.
    pub fn mean(
        &self,
        weights: impl Iterator<Item = ValueId>,
        mut amounts: impl Iterator<Item = Exact>,
    ) -> Exact {
        let mut total = Rational::ZERO;
        let mut earned = Rational::ZERO;
        for weight in weights.map(|weight| self.values.get(weight).to_rational()) {
            earned += &weight * amounts.next().unwrap_or(Exact::ZERO).to_rational();
            total += weight;
        }
        Exact::from_rational(if total.is_zero() { total } else { earned / total })
    }

    /// Adds the action at `index` of `state`, and gives its number.
    pub fn add_action(&mut self, state: u32, index: u32, name: &str) -> Result<u32> {
        self.mention(state);
        self.charge(Actions::BYTES + name.len()).map(|()| self.actions.add(state, index, name))
    }

    /// [`Self::push`], for a transition of an `action`.
    pub fn push_by(&mut self, action: u32, to: u32, weight: ValueId, line: usize) -> Result<()> {
        self.mention(to);
        self.last_source = action;
        if weight != ValueId::ZERO {
            self.actions.edges.push(action, to, weight, line);
        }
        self.charge(32)
    }

    /// Counts `bytes` that a reader holds against the budget.
    #[inline]
    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        let before = self.extra_bytes >> 18;
        self.extra_bytes += bytes;
        if self.extra_bytes >> 18 == before { Ok(()) } else { self.check_growth() }
    }

    fn bytes(&self) -> f64 {
        self.edges.bytes() + self.values.bytes() + self.extra_bytes as f64
    }

    /// What is held now, and the matrix that is made from it, must fit.
    #[cold]
    fn check_growth(&self) -> Result<()> {
        let bytes = self.bytes() + Matrix::bytes(0.0, self.edges.len() as f64);
        self.budget.require(bytes, "reading this far", &[Advice::MORE_MEMORY])?;
        self.budget.check_time()
    }

    /// Gives `state` the label that has this index in [`Self::labels`].
    pub fn mark(&mut self, label: usize, state: u32) -> Result<()> {
        self.mention(state);
        self.labels.mark(label, state);
        self.charge(size_of::<u32>())
    }

    /// The index of the reward with this name, which is added if it is new.
    pub fn declare_reward(&mut self, name: &str, on_states: bool) -> usize {
        self.timed |= on_states && name == TURNS;
        *self.reward_indices.entry(name.to_owned()).or_insert_with(|| {
            self.rewards.push(Reward::new(name));
            self.actions.rewards.push(Reward::new(name));
            self.rewards.len() - 1
        })
    }

    /// Adds to a reward an `amount` for each visit to `from`, or for each step from there `to` another.
    #[inline]
    pub fn earn(&mut self, reward: usize, from: u32, to: Option<u32>, amount: Exact) -> Result<()> {
        if amount.is_zero() {
            return Ok(());
        }
        self.mention(from.max(to.unwrap_or(0)));
        self.rewards[reward].add(from, to, amount)?;
        self.charge(size_of::<(u32, u32, Exact)>())
    }

    /// The same, for each use of an `action`. In continuous time each state is its own action.
    pub fn earn_by(
        &mut self,
        reward: usize,
        action: u32,
        to: Option<u32>,
        amount: Exact,
    ) -> Result<()> {
        self.actions.rewards[reward].add(action, to, amount)?;
        self.charge(size_of::<(u32, u32, Exact)>())
    }

    /// Unless a reward has this `name`, lets the label or the state of that name earn 1 for each turn there.
    pub fn reward_label(&mut self, name: &str) {
        let state = self.names.find(name, self.mentioned).map(|state| [state as u32]);
        let Some(states) = self.labels.states(name).or(state.as_ref().map(|one| &one[..])) else {
            return;
        };
        if self.reward_indices.contains_key(name) || self.timed && !self.is_continuous {
            return;
        }
        let states = std::collections::BTreeSet::from_iter(states.iter().copied());
        let reward = self.declare_reward(name, true);
        self.rewards[reward].on_states =
            states.into_iter().map(|state| (state, Exact::ONE)).collect();
    }

    /// Gives state `s` the number `numbers[s]`. There are no labels or rewards yet.
    pub fn renumber(&mut self, numbers: &[u32]) {
        self.edges.renumber(numbers);
        self.actions.renumber(numbers);
        self.mentioned = numbers.iter().max().map_or(0, |&last| last as usize + 1);
        self.first = numbers[self.first] as usize;
        let starts = self.starts.iter_mut().map(|start| &mut start.0);
        for state in starts.chain(&mut self.rowless).chain(&mut self.seen_last) {
            *state = numbers[*state as usize];
        }
    }

    /// Checks the rows, and settles the start and the endings.
    pub fn finish(mut self, setup: &Setup) -> Result<Chain> {
        let states = self.count_states()?;
        // Edges that are out of order are sorted into a copy.
        let budget = self.budget.less(self.bytes());
        let edges = self.edges.len();
        let rowless = states.saturating_sub(edges) as f64;
        let bytes = Matrix::bytes(2.0 * states as f64, edges as f64) + ENDING_BYTES * rowless;
        budget.require(bytes, format_args!("a chain of {states} states"), TOO_LARGE)?;
        self.refuse_unfit(setup)?;
        let actions = self.actions.all.len();
        if actions > 0 {
            Self::check_count((states + actions) as u64)?;
            self.actions.edges.shift_sources(states as u32);
            self.edges = std::mem::take(&mut self.actions.edges);
        }
        let mut rows = std::mem::take(&mut self.edges).into_rows(states + actions, setup.transpose);
        if setup.transpose {
            let entries = self.rewards.iter_mut().flat_map(|reward| &mut reward.on_transitions);
            for (from, to, _) in entries {
                std::mem::swap(from, to);
            }
        }
        let mut whole = 1;
        if let Some(name) = &setup.rest {
            whole = self.whole(&rows);
            rows = self.with_rest(rows, whole, name, setup)?;
        }
        if self.is_continuous {
            self.earn_on_diagonal(&rows);
            let Self { values, names, keeps_loops, hints, warnings, .. } = &mut self;
            rows = without_diagonal(rows, values, names, *keeps_loops, hints.places, warnings)?;
            self.earn_on_absorbing_loops(&rows);
        } else if !self.is_counted {
            let Self { values, names, hints, actions, .. } = &self;
            let sums =
                RowSums { rows: &rows, actions: &actions.all, values, names, setup, hints: *hints };
            if setup.normalizes() {
                sums.check_weights()?;
            } else {
                self.warnings.extend(sums.check(whole.into())?);
            }
        }

        let starts = std::mem::take(&mut self.starts);
        let chain = self.build(rows)?.set_up(setup)?;
        if setup.from.is_none() && setup.starts.is_empty() && !starts.is_empty() {
            chain.entered_as_observed(&starts)
        } else {
            Ok(chain)
        }
    }

    /// Refuses options that do not go with each other, or with this kind of model.
    fn refuse_unfit(&self, setup: &Setup) -> Result<()> {
        const NO_PROCESS: &str = "does not apply to a decision process";
        let has_actions = !self.actions.all.is_empty();
        let kind = if self.is_continuous { "rates" } else { "rest" };
        let divider = if setup.weights { "weights" } else { "normalize" };
        let (option, cause) = match (self.is_continuous, &setup.rest) {
            _ if has_actions && setup.transpose => ("transpose", NO_PROCESS),
            (false, None) => return Ok(()),
            (true, _) if setup.normalizes() => (divider, "does not go with rates"),
            _ if setup.normalizes() => (divider, "does not go with an ending for the rest"),
            _ if has_actions => (kind, NO_PROCESS),
            _ if self.is_counted => {
                (kind, "does not apply to walks, whose transitions are counted")
            }
            _ => return Ok(()),
        };
        Err(Error::input(cause).of_option(option))
    }

    /// A generator's diagonal is no transition, so what it earns is for each unit of time in its state.
    fn earn_on_diagonal(&mut self, rows: &Rows) {
        let is_diagonal = |&mut (from, to, _): &mut (u32, u32, Exact)| {
            let mut row = rows.row(from as usize);
            from == to && row.any(|(target, rate)| target == to && self.values.nearest(rate) < 0.0)
        };
        for reward in &mut self.rewards {
            let amounts = reward.on_transitions.extract_if(.., is_diagonal);
            reward.on_states.extend(amounts.map(|(state, _, amount)| (state, amount)));
        }
    }

    /// An absorbing state loses the rate of its loop, so what each step of that earns becomes an amount
    /// for each unit of time.
    fn earn_on_absorbing_loops(&mut self, rows: &Rows) {
        let is_absorbing = |state: u32| rows.is_absorbing(state as usize);
        for (reward, per_step) in self.rewards.iter_mut().zip(&mut self.actions.rewards) {
            let on_loops =
                reward.on_transitions.extract_if(.., |one| one.0 == one.1 && is_absorbing(one.0));
            let on_loops = on_loops.map(|(state, _, amount)| (state, amount));
            let on_leaving = per_step.on_states.extract_if(.., |one| is_absorbing(one.0));
            for (state, amount) in on_loops.chain(on_leaving) {
                for (_, rate) in rows.row(state as usize) {
                    let earned = amount.to_rational() * self.values.get(rate).to_rational();
                    reward.on_states.push((state, Exact::from_rational(earned)));
                }
            }
        }
    }

    fn count_states(&mut self) -> Result<usize> {
        let claimed = self.claimed;
        let mentioned = self.mentioned;
        if claimed.max(mentioned) == 0 {
            return Err(Error::input("there are no states"));
        }
        if claimed <= mentioned + mentioned.max(UNMENTIONED) {
            return Ok(claimed.max(mentioned));
        }
        let kept = mentioned.max(1);
        self.warnings.push(format!(
            "the header gives {claimed} states, but no entry goes past the first {kept}; the others are left out"
        ));
        Ok(kept)
    }

    /// The duration of each state and of each action; none unless a reward gives them.
    fn durations(&mut self, rows: &Rows) -> Result<[Vec<ValueId>; 2]> {
        let turns = self.reward_indices.get(TURNS).filter(|_| self.timed && !self.is_continuous);
        let Some(&turns) = turns else { return Ok(Default::default()) };
        let of_actions = self.actions.durations(turns, rows, &mut self.values);
        let both = [&self.rewards[turns], &self.actions.rewards[turns]];
        if both.iter().any(|reward| !reward.on_transitions.is_empty()) {
            let error = Error::input(format!(
                "the reward {TURNS:?} gives the durations of states, so it cannot be on transitions too"
            ));
            return Err(error.hint("give it another name, and ask for it as a reward"));
        }
        let states = rows.states() - of_actions.len();
        Ok([self.values.sums_by_row(&self.rewards[turns].on_states, states), of_actions])
    }

    /// The chain with every row but those of absorbing states, whose endings have no names yet.
    fn build(mut self, rows: Rows) -> Result<Chain> {
        let [of_states, of_actions] = self.durations(&rows)?;
        let (builder, earned) = if self.actions.all.is_empty() {
            (Builder::from_rows(self.values, rows.into_parts(), of_states), self.actions.rewards)
        } else {
            let mut builder = Builder::new(self.values, 0, 0);
            let earned = self.actions.build(&rows, [&of_states, &of_actions], &mut builder)?;
            (builder, earned)
        };
        let chain = builder.finish(self.first, vec![String::new()], self.names);
        let mut chain = if self.is_continuous {
            Chain { rewards: self.rewards, ..chain }.in_continuous_time(earned)
        } else {
            chain.earning((self.rewards, earned))
        };
        chain.labels = self.labels;
        chain.warnings = self.warnings;
        chain.seen_last = self.seen_last;
        Ok(chain)
    }
}
