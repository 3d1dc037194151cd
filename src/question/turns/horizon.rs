//! Where a walk is after some time, and what it has earned by then.

use crate::advice::Advice;
use crate::chain::{Absorbing, Rounded};
use crate::engine::{Method, Options, Precision, ladder, require_accuracy};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::NONE;
use crate::number::{Exact, Precise, Quantity, Rational, Real, Scalar, Slack, Wide};
use crate::solver::{Bounded, Flow, Stepper};

/// The most that a stepper may cost, in entries: some seconds' worth. Fractions grow with each turn.
const MOST_STEPS_WORK: f64 = 3e9;
const MOST_EXACT_WORK: f64 = 3e9;

/// Chances by time and by column. Each is right to within the slack and the doubt.
pub(crate) struct Occupancy {
    pub rows: Vec<Vec<Precise>>,
    /// Empty unless they were found in fractions.
    pub exact: Vec<Vec<Rational>>,
    pub slack: Slack,
    pub doubt: Precise,
}

/// How deep the Poisson tails are followed: in doubles, first the one and then the other; and beyond.
const DEPTHS_IN_DOUBLES: [f64; 2] = [50.0, 250.0];
const DEEPEST: f64 = 3000.0;

pub(crate) struct Horizon<'a> {
    pub chain: Absorbing<'a>,
    pub options: &'a Options,
}

impl Horizon<'_> {
    /// Climbs the ladder with an `attempt` that takes a precision and a depth.
    fn climb<T>(&self, mut attempt: impl FnMut(Precision, f64) -> Result<T>) -> Result<T> {
        if self.options.method == Method::Exact && !self.chain.is_continuous() {
            return attempt(Precision::Fraction, 0.0);
        }
        let lowest = if self.chain.has_even_steps() { Precision::Double } else { Precision::Wide };
        let found = ladder::climb(lowest..=Precision::DoubleDouble, |precision| match precision {
            Precision::Double => match attempt(precision, DEPTHS_IN_DOUBLES[0]) {
                Err(error) if error.kind() == ErrorKind::Range => {
                    attempt(precision, DEPTHS_IN_DOUBLES[1])
                }
                found => found,
            },
            _ => attempt(precision, DEEPEST),
        });
        found.map_err(|error| match error.kind() {
            ErrorKind::Range => Error::accuracy("the answer is too small to prove"),
            ErrorKind::Accuracy => error.advise(&[Advice::WIDER_TOLERANCE]),
            _ => error,
        })
    }

    /// The chances at the start and after each of the `spans`, which are so many of each length, summed by the
    /// `column` of each state. `is_enough` judges their absolute error.
    pub fn occupancy(
        &self,
        spans: &[(Exact, usize)],
        column: &[u32],
        is_enough: impl Fn(&Occupancy) -> bool,
    ) -> Result<Occupancy> {
        self.climb(|precision, depth| {
            let found = match precision {
                Precision::Double => self.occupancy_in::<f64>(spans, column, depth),
                Precision::Wide => self.occupancy_in::<Wide>(spans, column, depth),
                Precision::DoubleDouble => self.occupancy_in::<Precise>(spans, column, depth),
                Precision::Fraction => self.occupancy_in::<Rational>(spans, column, depth),
            }?;
            require_accuracy(
                &Quantity::new(&1.0, found.slack + found.slack),
                self.options.tolerance,
            )?;
            if is_enough(&found) { Ok(found) } else { Err(Error::range()) }
        })
    }

    fn occupancy_in<S: Real>(
        &self,
        spans: &[(Exact, usize)],
        column: &[u32],
        depth: f64,
    ) -> Result<Occupancy> {
        let (chain, budget) = (self.chain, &self.options.budget);
        let mut sizes = Vec::new();
        for &own in column.iter().filter(|&&own| own != NONE) {
            sizes.resize(sizes.len().max(own as usize + 1), 0);
            sizes[own as usize] += 1;
        }
        let (mut rows, mut exact) = (Vec::new(), Vec::new());
        let mut record = |masses: &mut dyn Iterator<Item = (usize, S)>| {
            let mut sums = vec![S::zero(); sizes.len()];
            masses
                .filter(|(state, _)| column[*state] != NONE)
                .for_each(|(state, mass)| sums[column[state] as usize].add(&mass));
            rows.push(sums.iter().map(S::to_precise).collect());
            exact.extend(sums.iter().map(S::to_exact).collect::<Option<Vec<_>>>());
        };
        let (slack, doubt) = if const { S::UNIT > 0.0 } && chain.has_even_steps() {
            let bounds = Flow::<S>::new(chain, depth, budget)?
                .distributions(spans, &mut |mass| record(&mut mass.iter().cloned().enumerate()))?;
            (bounds.slack, bounds.radius * Precise::from_count(2))
        } else {
            let (numbers, endings) = (Rounded::<S>::new(chain)?, &chain.endings().states);
            let (mut stepper, mut ended) =
                (Stepper::new(numbers.rows(chain), budget)?, vec![S::zero(); endings.len()]);
            let lengths = spans.iter().flat_map(|(time, count)| {
                std::iter::repeat_n(time.to_count().unwrap_or(u64::MAX), *count)
            });
            let lengths = Vec::from_iter([0].into_iter().chain(lengths));
            self.afford::<S>(lengths.iter().map(|&turns| turns as f64).sum())?;
            let mut collect = |stepper: &Stepper<'_, S>, is_due: bool| {
                ended
                    .iter_mut()
                    .zip(endings)
                    .for_each(|(sum, &(state, _))| sum.add(&stepper.entered[state as usize]));
                if is_due {
                    record(&mut stepper.in_play().chain(
                        endings.iter().map(|ending| ending.0 as usize).zip(ended.iter().cloned()),
                    ));
                }
            };
            collect(&stepper, true);
            for left in lengths.into_iter().flat_map(|turns| (0..turns).rev()) {
                budget.check_time()?;
                stepper.advance()?;
                collect(&stepper, left == 0);
            }
            (stepper.slack + Slack::roundings::<S>(2 * stepper.turn as usize), Precise::zero())
        };
        Ok(Occupancy {
            rows,
            exact,
            slack: slack
                + Slack::roundings::<S>(
                    sizes.into_iter().max().unwrap_or(0) + chain.graph().longest_row() + 2,
                ),
            doubt,
        })
    }

    /// Refuses so many `turns` of a stepper if they are too much work.
    fn afford<S: Scalar>(&self, turns: f64) -> Result<()> {
        let work = turns * (self.chain.transitions() + self.chain.states() + 16) as f64;
        match if S::UNIT == 0.0 {
            work * (turns + 50.0) > MOST_EXACT_WORK
        } else {
            work > MOST_STEPS_WORK
        } {
            true => Err(Error::limit(format!(
                "following {} states through {turns} turns is too much work",
                self.chain.states()
            ))
            .advise(&[Advice::FEWER_TURNS])),
            false => Ok(()),
        }
    }

    /// The total of the reward with this index over the first `time`, under the discount of the request.
    pub fn earned(&self, reward: usize, time: &Exact) -> Result<Quantity> {
        let Self { chain, options } = *self;
        let Some(rate) = &options.request.discount else {
            let resting = chain.resting([reward]);
            return Horizon { chain: chain.or_at(&resting), options }.reward(reward, time);
        };
        let discounted = chain.discounted(reward, rate)?;
        let total = Horizon { chain: discounted.absorbing(), options }.reward(0, time)?;
        Ok(chain.with_discount_error(total))
    }

    /// The total of the reward with this index over the first `time`. Its gains and its losses are each held to the
    /// tolerance. What a state that takes no time earns belongs to the turn before.
    fn reward(&self, reward: usize, time: &Exact) -> Result<Quantity> {
        let (chain, amounts) =
            (self.chain, self.chain.reward_per_visit(&self.chain.rewards()[reward]));
        let part = |negative: bool| {
            let mut sizes = vec![Exact::ZERO; chain.states()];
            let earning = chain
                .reached()
                .into_iter()
                .map(|state| state as usize)
                .filter(|&state| !chain.graph().is_ending(state));
            earning
                .filter(|&state| amounts[state].is_negative() == negative)
                .for_each(|state| sizes[state] = amounts[state].abs());
            self.climb(|precision, depth| {
                let total = match precision {
                    Precision::Double => self.reward_in::<f64>(&sizes, time, depth),
                    Precision::Wide => self.reward_in::<Wide>(&sizes, time, depth),
                    Precision::DoubleDouble => self.reward_in::<Precise>(&sizes, time, depth),
                    Precision::Fraction => self.reward_in::<Rational>(&sizes, time, depth),
                }?;
                require_accuracy(&total, self.options.tolerance).map(|()| total)
            })
        };
        Ok(part(false)?.minus(&part(true)?))
    }

    fn reward_in<S: Real>(&self, amounts: &[Exact], time: &Exact, depth: f64) -> Result<Quantity> {
        let (chain, Options { budget, tolerance, .. }) = (self.chain, self.options);
        if amounts.iter().all(Exact::is_zero) || (time.is_zero() && chain.has_even_steps()) {
            return Ok(Quantity::new(&S::zero(), Slack::NONE));
        }
        if const { S::UNIT > 0.0 } && chain.has_even_steps() {
            let rate = |(state, amount): (usize, &Exact)| {
                if amount.is_zero() {
                    Precise::zero()
                } else {
                    amount.to_precise() / chain.duration(state).to_precise()
                }
            };
            let rates = Vec::from_iter(amounts.iter().enumerate().map(rate));
            // A small chain has time for more digits.
            let aim = tolerance * if chain.transitions() > 60_000 { 0.05 } else { 1e-7 };
            let Bounded { values, slack, radius: doubt } =
                Flow::<S>::new(chain, depth, budget)?.earned(&rates, time, aim)?;
            let is_too_doubtful = doubt > values * Precise::from_f64(tolerance / 4.0);
            return if is_too_doubtful {
                Err(Error::range())
            } else {
                Ok(Quantity::new(&values, slack).widened(doubt))
            };
        }
        let (numbers, turns) = (Rounded::<S>::new(chain)?, time.to_count().unwrap_or(u64::MAX));
        let (mut stepper, costs) = (
            Stepper::new(numbers.rows(chain), budget)?,
            Vec::from_iter(amounts.iter().map(S::from_exact)),
        );
        let earning = Vec::from_iter((0..costs.len()).filter(|&state| !costs[state].is_zero()));
        let (most, mut total) =
            (stepper.most_per_turn(&costs)?.to_precise() * Precise::from_count(4), S::zero());
        loop {
            let due = earning
                .iter()
                .filter(|&&state| stepper.turn < turns || chain.duration(state).is_zero());
            total.add(&due.fold(S::zero(), |sum, &state| {
                sum.plus(&costs[state].times(&stepper.entered[state]))
            }));
            let rest =
                stepper.in_play().fold(S::zero(), |sum, (_, mass)| sum.plus(&mass)).to_precise()
                    * most
                    * Precise::from_count(turns - stepper.turn);
            if rest <= total.to_precise() * Precise::from_f64(S::UNIT) {
                return Ok(Quantity::new(
                    &total,
                    stepper.slack
                        + Slack::roundings::<S>(earning.len() + stepper.turn as usize + 4),
                )
                .plus_at_most(rest));
            }
            // Where the walk cannot end, nothing stops it early.
            self.afford::<S>(
                if chain.endings().states.is_empty() { turns } else { stepper.turn } as f64
            )?;
            budget.check_time()?;
            stepper.advance()?;
        }
    }
}
