//! One turn of backward induction: a layer of figures for each state, from those with fewer turns left.
//!
//! Each figure is a sum of non-negative terms under the play that is chosen, so a slack bounds it. The
//! play goes by one more vector, which is rounded upward at every step: no play does better than that.

use std::cmp::Ordering::{Greater, Less};

use super::job::{ByTurns, Job};
use crate::advice::Advice;
use crate::chain::{Absorbing, Aim, Rounded};
use crate::engine::{Method, require_accuracy};
use crate::error::{Error, Result};
use crate::graph::{Block, Components, union};
use crate::number::{Exact, Precise, Quantity, Rational, Real, Slack, check_range};
use crate::solver::Process;

/// A figure that only fades, such as the chance of a last gamble, counts as this large in judging its change.
const FAINT: f64 = 1e-30;

/// The order of the work within a turn.
pub(super) struct Schedule {
    process: Process,
    /// The turns that each action takes, or one more than the deadline.
    turns: Vec<u64>,
    /// Each state comes after all that it leads to in no time.
    order: Vec<usize>,
    /// The most states on a path that takes no time.
    depth: usize,
    /// The turns by which every play has ended, from every state, if that is within the deadline.
    pub end: Option<u64>,
}

/// The most `turns` that any play takes from any state; `None` if a walk can go round.
fn longest_play(process: &Process, turns: &[u64]) -> Option<u64> {
    let all = union(&process.firsts, process.graph(), |_| true);
    let mut longest = vec![0_u64; process.states()];
    for block in Components::of(all.graph(), |_| true).blocks() {
        let Block::Run(run) = block else { return None };
        for state in run.rev() {
            for action in process.actions(state) {
                for &next in process.graph().successors(action) {
                    if next as usize == state {
                        return None;
                    }
                    let length = turns[action].saturating_add(longest[next as usize]);
                    longest[state] = longest[state].max(length);
                }
            }
        }
    }
    longest.into_iter().max()
}

impl Schedule {
    /// `None` if a walk can go round within one turn.
    pub fn new(chain: Absorbing<'_>, limit: u64) -> Option<Self> {
        let process = Process::of(chain);
        let mut turns = chain.way_turns().ok()?;
        for own in &mut turns {
            *own = (*own).min(limit.saturating_add(1));
        }
        let instant = union(&process.firsts, process.graph(), |action| turns[action] == 0);
        let graph = instant.graph();
        let mut order = Vec::from_iter((0..graph.len()).filter(|&state| graph.is_ending(state)));
        let mut depths = vec![1; graph.len()];
        for block in Components::of(graph, |_| true).blocks() {
            let Block::Run(run) = block else { return None };
            for state in run.rev() {
                let successors = graph.successors(state);
                if successors.contains(&(state as u32)) {
                    return None;
                }
                depths[state] += successors.iter().map(|&next| depths[next as usize]).max()?;
                order.push(state);
            }
        }
        let end = longest_play(&process, &turns).filter(|&longest| longest <= limit);
        Some(Self { process, turns, order, depth: depths.into_iter().max()?, end })
    }
}

/// The numbers of an induction in one arithmetic. A state's row in a layer has its columns, and
/// then the upper bound on the objective, which is negated if it is to be minimized.
pub(super) struct Induction<'a, S> {
    job: &'a Job<'a>,
    schedule: &'a Schedule,
    /// The chance of each entry of each action.
    chances: Vec<S>,
    /// For each reward, what each action earns.
    amounts: Vec<Vec<S>>,
    /// What the turns of each action leave of later amounts; empty without a discount.
    factors: Vec<S>,
    /// The ending of each state that has one.
    endings: Vec<Option<usize>>,
    columns: usize,
    /// The roundings of one step.
    roundings: usize,
}

impl<'a, S: Real> Induction<'a, S> {
    /// In `chain`, the endings of the `job` that pay lead to themselves.
    pub fn new(
        job: &'a Job<'a>,
        chain: Absorbing<'_>,
        schedule: &'a Schedule,
        limit: u64,
    ) -> Result<Self> {
        let numbers = Rounded::<S>::new(chain)?;
        let chances = schedule.process.chances(&schedule.process.rows(&numbers.rows(chain)));
        let growth =
            job.options.request.discount.as_ref().map(|rate| Rational::ONE + rate.to_rational());
        let mut amounts = Vec::new();
        for reward in job.rewards() {
            let mut own = chain.amounts(Some(reward));
            if let Some(growth) = &growth {
                job.chain.refuse_early_earnings(
                    &job.chain.way_turns()?,
                    &job.chain.amounts(Some(reward)),
                )?;
                // What takes no time belongs to the turn that has just been paid for.
                for (amount, _) in own.iter_mut().zip(&schedule.turns).filter(|own| *own.1 == 0) {
                    *amount = Exact::from_rational(amount.to_rational() * growth);
                }
            }
            amounts.push(Vec::from_iter(own.iter().map(S::from_exact)));
        }
        let mut factors = Vec::new();
        let mut known = rustc_hash::FxHashMap::default();
        for (growth, &turns) in growth.iter().cycle().zip(&schedule.turns) {
            // A step that outlasts the deadline leads to nothing.
            let turns = if turns > limit { 0 } else { turns };
            if let std::collections::hash_map::Entry::Vacant(new) = known.entry(turns) {
                let factor =
                    Rational::ONE / (Rational::ONE + chain.loss(chain.start(), turns, growth)?);
                new.insert(S::from_exact(&Exact::from_rational(factor)));
            }
            factors.push(known[&turns].clone());
        }
        let sizes =
            Vec::from_iter(amounts.iter().flatten().chain(&factors).chain(&chances).map(S::size));
        check_range(&sizes)?;
        let mut endings = vec![None; chain.states()];
        for &(state, ending) in &job.chain.endings().states {
            endings[state as usize] = Some(ending as usize);
        }
        let roundings = 3 * schedule.process.graph().longest_row() + 12;
        Ok(Self {
            job,
            schedule,
            chances,
            amounts,
            factors,
            endings,
            columns: job.columns(),
            roundings,
        })
    }

    /// Room for the layers that a step can lead to. That for `k` turns left is at `k` modulo their number.
    /// So many `copies` must fit.
    pub fn layers(&self, limit: u64, copies: f64) -> Result<Vec<Vec<S>>> {
        let turns = self.schedule.turns.iter().copied();
        let longest = turns.filter(|&turns| turns <= limit).max().unwrap_or(0);
        let entries = self.schedule.order.len() * (self.columns + 1);
        let bytes = copies * (longest as f64 + 2.0) * (entries * size_of::<S>()) as f64;
        self.job.options.budget.require(bytes, "backward induction", &[Advice::MORE_MEMORY])?;
        Ok(vec![vec![S::zero(); entries]; longest as usize + 1])
    }

    /// The slack of so many `turns`.
    fn slack(&self, turns: f64) -> Slack {
        Slack::roundings::<S>(self.roundings) * (turns * self.schedule.depth as f64)
    }

    /// For each column, the most that so many exact `turns` can move it from these `layers`. `None` unless the
    /// same entries were zero that long `before`, and the others nearly the same.
    pub fn drift(&self, before: &[Vec<S>], layers: &[Vec<S>], turns: u64) -> Option<Vec<S>> {
        let mut changes = vec![S::zero(); self.columns + 1];
        let mut sizes = vec![S::from_double(FAINT); self.columns + 1];
        let pairs = before.iter().flatten().zip(layers.iter().flatten());
        for ((old, new), column) in pairs.zip((0..=self.columns).cycle()) {
            if old.is_zero() != new.is_zero() {
                return None;
            }
            changes[column] = S::largest(&[changes[column].take(), new.minus(old).size()]);
            sizes[column] = S::largest(&[sizes[column].take(), new.size()]);
        }
        // The bound on a total rounds as its gains and losses do together.
        let parts = &sizes[self.job.chain.endings().names.len()..self.columns - 1];
        let turnover = parts.iter().take(2).fold(S::zero(), |sum, size| sum.plus(size));
        if matches!(self.job.objective, Some((_, Aim::Total(_)))) {
            sizes[self.columns].add(&turnover);
        }
        let rounding = S::from_double(8.0 * self.slack(turns as f64).0);
        let drift = |(change, size): (&S, &S)| {
            let noise = size.times(&rounding);
            (*change <= noise).then(|| change.plus(&noise))
        };
        changes.iter().zip(&sizes).map(drift).collect()
    }

    /// The figures of the `roots` with so many turns `left`. Each column may be off by its one of the `errors`.
    pub fn at_roots(
        &self,
        layers: &[Vec<S>],
        left: u64,
        roots: &[usize],
        errors: &[Precise],
    ) -> Result<Vec<ByTurns>> {
        let layer = &layers[(left % layers.len() as u64) as usize];
        let slack = self.slack(left as f64 + 1.0);
        roots.iter().map(|&root| self.figures(self.row(layer, root), slack, errors)).collect()
    }

    fn row<'l>(&self, layer: &'l [S], state: usize) -> &'l [S] {
        &layer[state * (self.columns + 1)..][..=self.columns]
    }

    /// The successors of an action, with their chances.
    fn entries(&self, action: usize) -> impl Iterator<Item = (usize, &S)> {
        let graph = self.schedule.process.graph();
        let targets = graph.successors(action).iter().map(|&target| target as usize);
        targets.zip(&self.chances[graph.span(action)])
    }

    /// The layer that an action leads to with so many turns `left`, unless it outlasts them.
    fn onward<'l>(&self, layers: &'l [Vec<S>], left: u64, action: usize) -> Option<&'l [S]> {
        let later = left.checked_sub(self.schedule.turns[action])?;
        Some(&layers[(later % layers.len() as u64) as usize])
    }

    /// A step of several turns earns in its first.
    fn earns(&self, left: u64, action: usize) -> bool {
        left > 0 || self.schedule.turns[action] == 0
    }

    /// At least what an action is worth for the objective.
    fn worth(&self, layers: &[Vec<S>], left: u64, action: usize) -> S {
        let Some((objective, aim)) = self.job.objective else { return S::zero() };
        let mut sum = S::zero();
        let mut size = S::zero();
        if let Some(layer) = self.onward(layers, left, action) {
            for (target, chance) in self.entries(action) {
                let term = chance.times(&self.row(layer, target)[self.columns]);
                size.add(&term.size());
                sum.add(&term);
            }
        }
        if matches!(aim, Aim::Total(_)) {
            if let Some(factor) = self.factors.get(action) {
                sum = sum.times(factor);
                size = size.times(factor);
            }
            if self.earns(left, action) {
                let amount = &self.amounts[0][action];
                sum = if objective.is_maximum() { sum.plus(amount) } else { sum.minus(amount) };
                size.add(&amount.size());
            }
        }
        if const { S::UNIT > 0.0 } {
            sum.add_product(&size, &S::from_double(1.01 * S::UNIT * self.roundings as f64));
        }
        sum
    }

    /// Whether a total can grow without end.
    pub fn may_grow(&self) -> bool {
        !self.amounts.is_empty() && self.factors.is_empty()
    }

    /// The `layers` with their totals grown so many more `times` as they have since `before`.
    pub fn extrapolated(&self, before: &[Vec<S>], layers: &[Vec<S>], times: u64) -> Vec<Vec<S>> {
        let times = S::from_exact(&times.into());
        let parts = self.job.chain.endings().names.len()..self.columns - 1;
        let is_total = matches!(self.job.objective, Some((_, Aim::Total(_))));
        let grown = |(at, (old, new)): (usize, (&S, &S))| {
            let column = at % (self.columns + 1);
            // Gains and losses never shrink, while the objective has either sign.
            let grows = parts.contains(&column) && new > old || column == self.columns && is_total;
            if grows { new.plus(&new.minus(old).times(&times)) } else { new.clone() }
        };
        let layer =
            |(old, new): (&Vec<S>, &Vec<S>)| old.iter().zip(new).enumerate().map(grown).collect();
        before.iter().zip(layers).map(layer).collect()
    }

    /// Finds the layer for so many turns `left`. Given the best action of a state, `play` says which to follow.
    pub fn fill(
        &self,
        layers: &mut [Vec<S>],
        left: u64,
        play: &mut dyn FnMut(usize) -> usize,
    ) -> Result<()> {
        let own = (left % layers.len() as u64) as usize;
        let endings = self.job.chain.endings().names.len();
        let mut row = vec![S::zero(); self.columns + 1];
        let mut is_safe = true;
        for &state in &self.schedule.order {
            row.fill(S::zero());
            let actions = self.schedule.process.actions(state);
            let worths = actions.map(|action| (action, self.worth(layers, left, action)));
            if let Some((action, worth)) =
                worths.reduce(|best, other| if other.1 > best.1 { other } else { best })
            {
                self.follow(layers, left, play(action), &mut row[..self.columns], endings);
                row[self.columns] = worth;
            }
            if let Some(ending) = self.endings[state] {
                row[ending] = S::one();
                row[self.columns - 1] = S::zero();
                match self.job.objective {
                    Some((objective, aim)) if aim == Aim::Ending(ending) => {
                        row[self.columns] =
                            S::from_double(if objective.is_maximum() { 1.0 } else { -1.0 });
                    }
                    _ => {}
                }
            }
            is_safe &= row.iter().all(|entry| entry.size().in_range());
            layers[own][state * row.len()..][..row.len()].swap_with_slice(&mut row);
        }
        if is_safe { Ok(()) } else { Err(Error::range()) }
    }

    /// Fills the `row` of a state that takes this action. The rewards begin after so many `endings`.
    fn follow(&self, layers: &[Vec<S>], left: u64, action: usize, row: &mut [S], endings: usize) {
        let onward = self.onward(layers, left, action);
        if let Some(layer) = onward {
            for (target, chance) in self.entries(action) {
                for (sum, later) in row.iter_mut().zip(self.row(layer, target)) {
                    sum.add_product(chance, later);
                }
            }
        }
        if onward.is_none() || !row[self.columns - 1].is_zero() {
            row[self.columns - 1] = S::one();
        }
        for (parts, amounts) in row[endings..].chunks_mut(2).zip(&self.amounts) {
            if let Some(factor) = self.factors.get(action) {
                parts[0] = parts[0].times(factor);
                parts[1] = parts[1].times(factor);
            }
            if self.earns(left, action) {
                let amount = &amounts[action];
                parts[usize::from(*amount < S::zero())].add(&amount.size());
            }
        }
    }

    /// The figures in the last `row` of a state.
    fn figures(&self, row: &[S], slack: Slack, errors: &[Precise]) -> Result<ByTurns> {
        let Job { chain, objective, reward, options, .. } = *self.job;
        let is_exact = options.method == Method::Exact;
        let shown = |own: Quantity| if is_exact { own } else { own.without_fraction() };
        let bounded = Quantity::all_within(slack);
        require_accuracy(&bounded(&S::one()), options.tolerance / 2.0)?;
        let (chances, parts) = row.split_at(chain.endings().names.len());
        // Once the walk has surely ended, an ending is certain if no other has a chance.
        let has_ended = row[self.columns - 1].is_zero();
        let is_sole = has_ended && chances.iter().filter(|own| !own.is_zero()).count() == 1;
        // A sum of terms of one sign that is zero stays so.
        let error =
            |column: usize| if row[column].is_zero() { Precise::zero() } else { errors[column] };
        let figure = |column: usize| bounded(&row[column]).widened(error(column));
        let chance = |ending: usize| {
            let is_certain = is_sole && !row[ending].is_zero();
            shown(if is_certain {
                Quantity::from_rational(Rational::ONE)
            } else {
                figure(ending).at_most_one()
            })
        };
        let chances = Vec::from_iter((0..chances.len()).map(chance));
        let total = |reward: usize| {
            let gains = chances.len() + 2 * reward;
            shown(figure(gains).minus(&figure(gains + 1)))
        };
        let reward = reward.map(|_| total(self.amounts.len() - 1));
        let mut optimum = None;
        if let Some((objective, aim)) = objective {
            let (played, size) = match aim {
                Aim::Ending(ending) => (chances[ending].clone(), row[ending].to_precise()),
                _ => (total(0), parts[0].plus(&parts[1]).to_precise()),
            };
            optimum = Some(match played.precise_bounds().filter(|_| S::UNIT > 0.0) {
                Some((lower, upper)) => {
                    let has = |sign| {
                        self.amounts[0].iter().any(|own| own.partial_cmp(&S::zero()) == Some(sign))
                    };
                    let may_cancel = matches!(aim, Aim::Total(_)) && has(Less) && has(Greater);
                    let drift = if may_cancel { errors[self.columns] } else { error(self.columns) };
                    let best = row[self.columns].to_precise() + drift;
                    let lower = if objective.is_maximum() {
                        lower
                    } else {
                        lower.min(Precise::zero() - best)
                    };
                    let upper = if objective.is_maximum() { upper.max(best) } else { upper };
                    if errors[self.columns].is_zero()
                        && upper - lower > size * Precise::from_f64(options.tolerance)
                    {
                        return Err(Error::accuracy(
                            "the best play is not proven to the tolerance",
                        ));
                    }
                    let best = Quantity::between(lower, played.precise(), upper);
                    if matches!(aim, Aim::Ending(_)) { best.at_most_one() } else { best }
                }
                None => played,
            });
        }
        let mut within = self.job.within(chances, reward, shown(bounded(&S::zero())));
        if has_ended {
            within.probability = shown(Quantity::from_rational(Rational::ONE));
        }
        Ok(ByTurns { within, optimum })
    }
}
