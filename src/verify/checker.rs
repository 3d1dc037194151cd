//! The values of properties in chosen states. Conditions within an operator are found for all states first.

use super::counters::Counter;
use super::intervals::{apply, compare};
use super::part::Fate;
use super::reach::Task;
use super::space::Space;
use super::system::System;
use super::timed::Outlook;
use crate::chain::ActionAmounts;
use crate::engine::{Method, Options};
use crate::error::{Error, ErrorKind, Result};
use crate::expression::Value;
use crate::number::{Exact, Quantity, Rational};
use crate::prism::{
    Aggregate, Bound, Clock, Filter, Frame, Measure, Operation, Path, Query, Relation, Span,
    Subject, Term, Window,
};

/// Where bounds are too wide for what is made of them, they are found again to these tolerances, and last in fractions.
const FINER_TOLERANCES: [f64; 2] = [1e-10, 1e-20];

#[derive(Clone, Copy)]
pub(super) struct Checker<'a> {
    pub system: &'a System<'a>,
    pub options: &'a Options,
}

impl Checker<'_> {
    /// Makes an `attempt` with ever more digits while it gives `None`, or fails for want of them.
    pub fn until_settled<T>(
        self,
        mut attempt: impl FnMut(Checker<'_>) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let options = self.options;
        let is_exact = options.method == Method::Exact;
        let finer = FINER_TOLERANCES.into_iter().filter(|&own| own < options.tolerance);
        let mut tries = vec![options.clone()];
        tries.extend(finer.map(|tolerance| options.with_tolerance(tolerance)));
        tries.extend((!is_exact).then(|| options.with_method(Method::Exact)));
        for (index, options) in tries.iter().enumerate() {
            match attempt(Checker { options, ..self }) {
                Ok(None) => {}
                Err(error) if error.kind() == ErrorKind::Range => {}
                // A finer tolerance may be out of reach where fractions are not.
                Err(error) if error.kind() == ErrorKind::Accuracy && index > 0 => {}
                settled => return settled,
            }
        }
        Ok(None)
    }

    fn plain<T: Send + Clone>(
        self,
        term: &Term,
        states: &[u32],
        evaluate: impl Fn(&Term, &Frame) -> T + Sync,
    ) -> Result<Vec<T>> {
        match (&self.system.valuations, term) {
            (None, _) | (_, Term::Integer(_)) => {
                let frame = Frame::new(0);
                let value = evaluate(term, &frame);
                frame.check().map(|()| vec![value; states.len()])
            }
            (Some(valuations), _) => valuations.evaluate(term, states, evaluate),
        }
    }

    fn everywhere(self, condition: &Term) -> Result<Vec<bool>> {
        self.truths(condition, &self.system.space.all_states())
    }

    /// Whether a `condition` holds in each of the `states`, which are distinct.
    pub fn truths(self, condition: &Term, states: &[u32]) -> Result<Vec<bool>> {
        if condition.is_plain() {
            return self.plain(condition, states, Term::holds);
        }
        if states.is_empty() {
            return Ok(Vec::new());
        }
        match condition {
            Term::Not(operand) => {
                Ok(self.truths(operand, states)?.iter().map(|holds| !holds).collect())
            }
            Term::All(operands) | Term::Any(operands) => {
                let deciding = matches!(condition, Term::Any(_));
                let cases = operands.iter().map(|operand| (operand, deciding));
                let firsts = self.first_cases(cases, states)?;
                Ok(firsts.iter().map(|&first| (first < operands.len()) == deciding).collect())
            }
            Term::Compare(relation, sides) | Term::CompareDoubles(relation, sides) => {
                self.compared(*relation, sides, states)
            }
            Term::Query(query) => match &**query {
                Query::Label(name) => Ok(self.labelled(name, states)),
                _ => Ok(self
                    .numbers(condition, states)?
                    .iter()
                    .map(|truth| !truth.is_zero())
                    .collect()),
            },
            _ => {
                Ok(self.numbers(condition, states)?.iter().map(|truth| !truth.is_zero()).collect())
            }
        }
    }

    fn labelled(self, name: &str, states: &[u32]) -> Vec<bool> {
        let mut holds = vec![false; self.system.space.states()];
        for &state in self.system.labels.states(name).unwrap_or_default() {
            holds[state as usize] = true;
        }
        states.iter().map(|&state| holds[state as usize]).collect()
    }

    /// For each of the `states`, the index of the first condition that has its truth there, or else their number.
    fn first_cases<'t>(
        self,
        cases: impl Iterator<Item = (&'t Term, bool)>,
        states: &[u32],
    ) -> Result<Vec<usize>> {
        let mut firsts = vec![0; states.len()];
        for (index, (condition, wanted)) in cases.enumerate() {
            let truths = self.truths(condition, &with_case(states, &firsts, index))?;
            for (first, holds) in firsts.iter_mut().filter(|first| **first == index).zip(truths) {
                *first += usize::from(holds != wanted);
            }
        }
        Ok(firsts)
    }

    /// A comparison is decided by proof, with more digits in the states that need them.
    fn compared(
        self,
        relation: Relation,
        [left, right]: &[Term; 2],
        states: &[u32],
    ) -> Result<Vec<bool>> {
        let mut truths = vec![None; states.len()];
        let decided = self.until_settled(|own| {
            let open = states.iter().zip(&truths).filter(|(_, truth)| truth.is_none());
            let open = Vec::from_iter(open.map(|(&state, _)| state));
            let numbers = own.numbers(left, &open)?;
            let others = own.numbers(right, if right.is_literal() { &open[..1] } else { &open })?;
            let pairs = numbers.iter().zip(others.iter().cycle());
            for (truth, (a, b)) in truths.iter_mut().filter(|truth| truth.is_none()).zip(pairs) {
                *truth = compare(a, relation, b);
            }
            Ok(truths.iter().copied().collect())
        })?;
        // No further digits would help, so this is no error of accuracy.
        decided.ok_or_else(|| {
            Error::new(
                ErrorKind::Convergence,
                "a value cannot be told from the bound that it is compared with",
            )
        })
    }

    /// The value of a `term` in each of the `states`, which are distinct. A truth is 1 or 0.
    pub fn numbers(self, term: &Term, states: &[u32]) -> Result<Vec<Quantity>> {
        if term.is_plain() {
            let values =
                self.plain(term, states, |term, frame| (term.exact(frame), frame.is_rounded()))?;
            let number = |(value, is_rounded): (Value, bool)| {
                self.system.is_rounded.set(self.system.is_rounded.get() | is_rounded);
                Quantity::from_rational(value.to_rational())
            };
            return Ok(values.into_iter().map(number).collect());
        }
        if states.is_empty() {
            return Ok(Vec::new());
        }
        match term {
            Term::Integers(first, others) | Term::Doubles(first, others) => others.iter().try_fold(
                self.numbers(first, states)?,
                |numbers, (operation, other)| {
                    let pairs = numbers.into_iter().zip(self.numbers(other, states)?);
                    pairs.map(|(a, b)| apply(a, *operation, b)).collect()
                },
            ),
            Term::Cases(cases, last) => {
                let firsts =
                    self.first_cases(cases.iter().map(|[condition, _]| (condition, true)), states)?;
                let values = cases.iter().map(|[_, value]| value).chain([&**last]).enumerate();
                let values = values.map(|(index, value)| {
                    Ok(self.numbers(value, &with_case(states, &firsts, index))?.into_iter())
                });
                let mut values = values.collect::<Result<Vec<_>>>()?;
                Ok(firsts.iter().filter_map(|&first| values[first].next()).collect())
            }
            Term::Rounded(..) => Err(Error::unsupported(
                "floor, ceil and round are not supported on the results of operators",
            )),
            Term::Query(query) => match &**query {
                Query::Measure(measure) => self.measure(measure, states),
                Query::Filter(filter) => Ok(vec![self.filter(filter)?; states.len()]),
                Query::Label(name) => {
                    Ok(self.labelled(name, states).into_iter().map(Quantity::certainly).collect())
                }
            },
            _ => Ok(self.truths(term, states)?.into_iter().map(Quantity::certainly).collect()),
        }
    }

    fn filter(self, Filter { aggregate, of, is_of_truths, among }: &Filter) -> Result<Quantity> {
        let mut states = self.system.space.all_states();
        let is_among = self.everywhere(among)?;
        states.retain(|&state| is_among[state as usize]);
        match (aggregate, &self.system.valuations) {
            (Aggregate::Sole, _) if states.len() != 1 => {
                return Err(Error::input(format!(
                    "the filter needs one state, and has {}",
                    states.len()
                )));
            }
            (Aggregate::First, Some(valuations)) => {
                let first =
                    states.iter().copied().min_by_key(|&state| valuations.keys.get(state as usize));
                states = Vec::from_iter(first);
            }
            (Aggregate::First, None) => states.truncate(1),
            _ => {}
        }
        let whole = |count: usize| Quantity::from_rational(count.into());
        if *is_of_truths && (!states.is_empty() || *aggregate != Aggregate::First) {
            let count = self.truths(of, &states)?.iter().filter(|&&holds| holds).count();
            return Ok(match aggregate {
                Aggregate::Count => whole(count),
                Aggregate::All => Quantity::certainly(count == states.len()),
                _ => Quantity::certainly(count > 0),
            });
        }
        let operation = match aggregate {
            Aggregate::Min => Operation::Min,
            Aggregate::Max => Operation::Max,
            _ => Operation::Plus,
        };
        let mut numbers = self.numbers(of, &states)?.into_iter();
        let first = numbers.next().or((*aggregate == Aggregate::Sum).then(|| whole(0)));
        let first =
            first.ok_or_else(|| Error::input("no state meets the condition of the filter"))?;
        let all = numbers.try_fold(first, |all, number| apply(all, operation, number))?;
        if *aggregate == Aggregate::Average {
            apply(all, Operation::Over, whole(states.len()))
        } else {
            Ok(all)
        }
    }

    fn measure(self, measure: &Measure, roots: &[u32]) -> Result<Vec<Quantity>> {
        let &Measure { is_maximum, asks_sign, ref subject } = measure;
        let system = self.system;
        let space = &system.space;
        let task = Task { space, roots, is_maximum, asks_sign, options: self.options };
        let chances = match subject {
            Subject::Chance(path) => self.chance(task, path)?,
            Subject::Next(condition) => {
                system.require_even_steps()?;
                let holds = self.everywhere(condition)?;
                let last = &|state: usize| u32::from(holds[state]).into();
                let fates = &vec![Fate::Open; holds.len()];
                task.by_induction(&Outlook { fates, wanted: Fate::Goal, last, amounts: None }, 1)?
            }
            Subject::Share(condition) => {
                system.require_even_steps()?;
                let holds = self.everywhere(condition)?;
                task.long_run(&space.indicator(|state| holds[state]))?
            }
            Subject::Reward(clock, span) => return self.reward(task, *clock, span),
        };
        Ok(chances.into_iter().map(Quantity::at_most_one).collect())
    }

    fn chance(
        self,
        task: Task<'_>,
        Path { hold, goal, bounds, is_negated }: &Path,
    ) -> Result<Vec<Quantity>> {
        let system = self.system;
        let held = self.everywhere(hold)?;
        let goals = self.everywhere(goal)?;
        let impossible = || Ok(vec![Quantity::certainly(*is_negated); task.roots.len()]);
        if task.space.is_continuous
            || bounds.iter().all(|bound| bound.clock == Clock::Time && system.has_even_steps)
        {
            if !bounds.is_empty() {
                system.require_even_steps()?;
            }
            let unit = (!task.space.is_continuous).then_some(Rational::ONE);
            let Some(window) = Window::of(bounds, unit.as_ref()) else { return impossible() };
            let fate = |(&is_held, &is_goal): (&bool, &bool)| {
                if is_goal {
                    Fate::Goal
                } else if is_held {
                    Fate::Open
                } else {
                    Fate::Miss
                }
            };
            let fates = held.iter().zip(&goals).map(fate).collect();
            let mut chances = task.until_within(fates, &held, &window, *is_negated)?;
            // To count at any time past 0, a walk must be held where it starts.
            let is_later = |bound: &Bound| bound.relation == Relation([false, false, true]);
            if task.space.is_continuous && bounds.iter().any(is_later) {
                let roots = chances.iter_mut().zip(task.roots);
                for (chance, _) in roots.filter(|(_, root)| !held[**root as usize]) {
                    *chance = Quantity::certainly(*is_negated);
                }
            }
            return Ok(chances);
        }
        let mut clocks = Vec::new();
        for bound in bounds {
            clocks.extend((!clocks.contains(&bound.clock)).then_some(bound.clock));
        }
        let (apart, amounts) = system.move_by_move(&clocks, &self.options.budget)?;
        let mut counters = Vec::new();
        for (&clock, amounts) in clocks.iter().zip(&amounts) {
            if amounts.has_negative() {
                return Err(Error::unsupported(
                    "bounds on a reward that can be negative are not supported",
                ));
            }
            let own = bounds.iter().filter(|bound| bound.clock == clock);
            let Some(counter) = Counter::new(amounts, own)? else { return impossible() };
            counters.push(counter);
        }
        let space: &Space = apart.as_ref().unwrap_or(task.space);
        Task { space, ..task }.until_counted(
            [&held, &goals],
            &counters,
            apart.is_some(),
            *is_negated,
        )
    }

    fn reward(self, task: Task<'_>, clock: Clock, span: &Span) -> Result<Vec<Quantity>> {
        if task.space.is_continuous || !matches!(span, Span::Reaching(_) | Span::Ever) {
            self.system.require_even_steps()?;
        }
        let amounts = self.system.amounts(clock, !matches!(span, Span::At(_)))?;
        let goals =
            if let Span::Reaching(goal) = span { self.everywhere(goal)? } else { Vec::new() };
        let total = |amounts: &ActionAmounts| match span {
            Span::Reaching(_) => task.reward_until(amounts, &goals),
            Span::Until(time) => task.expected(&|_| Exact::ZERO, Some(amounts), time),
            Span::At(time) => {
                task.expected(&|state| amounts.get(task.space.actions(state).start), None, time)
            }
            Span::Ever => task.reward_ever(amounts),
            Span::LongRun => task.long_run(amounts),
        };
        if matches!(span, Span::LongRun) || !amounts.has_negative() {
            return total(&amounts);
        }
        if task.space.has_choices() {
            return Err(Error::unsupported(
                "negative rewards are not supported in a model with choices, but for the long run",
            ));
        }
        // A goal that may be missed makes both parts infinite, and the total too.
        let net = |(gains, losses): (Quantity, Quantity)| match span {
            Span::Reaching(_) if gains.is_infinite() => Ok(gains),
            _ => apply(gains, Operation::Minus, losses),
        };
        total(&amounts.part(false))?.into_iter().zip(total(&amounts.part(true))?).map(net).collect()
    }
}

/// Those of the `states` whose entry among the `firsts` is this `index`.
fn with_case(states: &[u32], firsts: &[usize], index: usize) -> Vec<u32> {
    states.iter().zip(firsts).filter(|own| *own.1 == index).map(|own| *own.0).collect()
}
