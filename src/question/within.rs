//! The chance of finishing within a number of turns.
//!
//! Most games are followed turn by turn. Where that would take long, the limit may be so late that
//! every game is over (`Decay`), or the chain so small that its powers are cheaper (`Squaring`).

use std::cell::Cell;

use super::turns::{Decay, Horizon, Occupancy, Play, Played, first_exit, longest_game};
use crate::advice::Advice;
use crate::chain::Rounded;
use crate::engine::plan::{Forecast, Route, TAKEN, costs};
use crate::engine::{Instance, Method, Options, Precision, Prepared, ladder, require_accuracy};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::NONE;
use crate::number::{Exact, Precise, Quantity, Rational, Real, Slack, Wide};
use crate::solver::Squaring;

/// Before a longer board is compiled, its rules are asked whether it can end in time at all.
const LONG_BOARD_CELLS: u64 = 1 << 16;

/// The chance to finish in time, and what is known of it for each ending.
pub(crate) struct ByDeadline {
    pub chance: Quantity,
    pub split: Split,
}

pub(crate) enum Split {
    Found(Vec<Quantity>),
    /// Each ending has come by then, but for at most this chance.
    AllBut(Precise),
}

impl From<Quantity> for ByDeadline {
    fn from(chance: Quantity) -> Self {
        Self { chance, split: Split::AllBut(Precise::one()) }
    }
}

impl Prepared<'_> {
    pub(crate) fn within(&self, turns: u64, options: &Options) -> Result<Quantity> {
        Ok(self.by_deadline(turns, options)?.chance)
    }

    /// The chance of each ending by `time`, however rare it is, in either kind of time.
    pub(crate) fn each_ending_by(&self, time: &Exact, options: &Options) -> Result<Vec<Quantity>> {
        let chain = self.explicit(0.0, options)?.chain;
        let endings = chain.endings();
        let mut column = vec![NONE; chain.states()];
        let mut is_possible = vec![false; endings.names.len()];
        for state in chain.reached() {
            if let Some(ending) = endings.of(state as usize) {
                column[state as usize] = ending as u32;
                is_possible[ending] = !time.is_zero();
            }
        }
        let chances = |found: &Occupancy| {
            let last = &found.rows[found.rows.len() - 1];
            let bounded = |(ending, &is_possible): (usize, &bool)| {
                let chance = last.get(ending).copied().unwrap_or_default();
                let doubt = if is_possible { found.doubt } else { Precise::zero() };
                Quantity::new(&chance, found.slack).widened(doubt)
            };
            Vec::from_iter(is_possible.iter().enumerate().map(bounded))
        };
        let are_narrow =
            |chances: &Vec<Quantity>| chances.iter().all(|own| own.meets(options.tolerance));
        let is_enough = |found: &Occupancy| are_narrow(&chances(found));
        // Where no ending can be reached, no time needs to pass.
        let time = if is_possible.contains(&true) { time } else { &Exact::ZERO };
        let spans = [(time.clone(), usize::from(!time.is_zero()))];
        let follow = |own: Horizon<'_>| Ok(chances(&own.occupancy(&spans, &column, is_enough)?));
        let horizon = Horizon { chain, options };
        let found = horizon.unless_settled(time, &|late| late.endings(), &follow, &are_narrow)?;
        Ok(found.into_iter().map(Quantity::at_most_one).collect())
    }

    /// The chance to finish by a `time` in continuous time.
    pub(crate) fn by_time(&self, time: &Exact, options: &Options) -> Result<ByDeadline> {
        let chances = self.each_ending_by(time, options)?;
        let chance = chances.iter().fold(Quantity::certainly(false), |sum, own| sum.plus(own));
        Ok(ByDeadline { chance: chance.at_most_one(), split: Split::Found(chances) })
    }

    /// `P(T <= turns)`. Of a long board, only the part that matters in so many turns is compiled.
    pub(crate) fn by_deadline(&self, turns: u64, options: &Options) -> Result<ByDeadline> {
        let long = self.plain_board().filter(|board| board.cells() > LONG_BOARD_CELLS);
        if long.is_some_and(|board| board.cannot_end_within(turns)) {
            return Ok(impossible(options));
        }
        self.widening(options, |instance| {
            let Some(mut found) = Deadline { instance, turns, options }.chance()? else {
                return Ok(None);
            };
            let may_be_certain =
                found.chance.rational().is_none() && found.chance.upper() >= Some(1.0);
            if may_be_certain && longest_game(instance) <= turns.into() {
                found.chance = Quantity::certainly(true);
            }
            Ok(Some(found))
        })
    }
}

fn impossible(options: &Options) -> ByDeadline {
    match options.method {
        Method::Exact => Quantity::from_rational(Rational::ZERO),
        _ => Quantity::new(&0.0, Slack::NONE),
    }
    .into()
}

/// The question, on one chain.
struct Deadline<'a> {
    instance: Instance<'a>,
    turns: u64,
    options: &'a Options,
}

/// A walk that is given up unless it is quick. Most games are over long before a late deadline.
struct QuickWalk<'a>(&'a Deadline<'a>);

impl Route<ByDeadline> for QuickWalk<'_> {
    fn name(&self) -> &'static str {
        "quick walk"
    }

    fn forecast(&self, _: f64) -> Forecast {
        Forecast::Costs(self.0.longest_walk().min(costs::QUICK_WALK))
    }

    fn run(&self) -> Result<Option<ByDeadline>> {
        match self.0.play(costs::QUICK_WALK, 0.0) {
            Err(error) if error.kind() == ErrorKind::Limit => {
                self.0.options.budget.check_time()?;
                Ok(self.0.is_too_soon()?.then(|| impossible(self.0.options)))
            }
            found => found,
        }
    }
}

/// One solve, which may show that every game is over by the deadline. It leaves the `mean` length.
struct Settling<'a> {
    deadline: &'a Deadline<'a>,
    mean: &'a Cell<f64>,
}

impl Route<ByDeadline> for Settling<'_> {
    fn name(&self) -> &'static str {
        "decay"
    }

    fn forecast(&self, _: f64) -> Forecast {
        if self.deadline.longest_walk() < costs::LONG_WALK {
            return Forecast::Inapplicable("the deadline is near");
        }
        Forecast::Costs(costs::QUICK_WALK)
    }

    fn run(&self) -> Result<Option<ByDeadline>> {
        let Deadline { instance, turns, options } = *self.deadline;
        let Some(decay) = Decay::of(instance, options)? else { return Ok(None) };
        self.mean.set(decay.mean);
        let settled = decay.settles(turns, options.tolerance);
        Ok(settled.map(|(chance, late)| ByDeadline { chance, split: Split::AllBut(late) }))
    }
}

/// Powers of a small chain.
struct Powers<'a>(&'a Deadline<'a>);

impl Powers<'_> {
    fn squaring(&self) -> Result<Squaring<'_>> {
        Squaring::new(self.0.instance.chain, self.0.instance.qualitative(), self.0.turns)
    }
}

impl Route<ByDeadline> for Powers<'_> {
    fn name(&self) -> &'static str {
        "squaring"
    }

    fn forecast(&self, to_beat: f64) -> Forecast {
        if self.0.longest_walk() < costs::LONG_WALK {
            return Forecast::Inapplicable("the deadline is near");
        }
        // Its rounding grows with the deadline, so it comes after the ways that are quick.
        if to_beat <= costs::QUICK_WALK {
            return Forecast::Costs(costs::QUICK_WALK);
        }
        match self.squaring() {
            Ok(squaring) => Forecast::Costs(costs::QUICK_WALK + squaring.nanoseconds()),
            Err(_) => Forecast::Inapplicable("not every step takes whole turns"),
        }
    }

    fn run(&self) -> Result<Option<ByDeadline>> {
        let Deadline { instance, options, .. } = *self.0;
        let (chances, slack) =
            self.squaring()?.run(&options.budget.less(instance.chain.bytes()))?;
        let slack = slack + Slack::roundings::<Precise>(chances.len());
        let bounded = |chance: &Precise| Quantity::new(chance, slack).at_most_one();
        let chance = bounded(&chances.iter().fold(Precise::zero(), |sum, &chance| sum + chance));
        require_accuracy(&chance, options.tolerance)?;
        Ok(Some(ByDeadline { chance, split: Split::Found(chances.iter().map(bounded).collect()) }))
    }
}

/// Every turn up to the deadline. Where the `mean` length is known, a hopeless walk is given up early.
struct Walk<'a> {
    deadline: &'a Deadline<'a>,
    mean: &'a Cell<f64>,
}

impl Route<ByDeadline> for Walk<'_> {
    fn name(&self) -> &'static str {
        "walk"
    }

    fn forecast(&self, _: f64) -> Forecast {
        Forecast::Costs(self.deadline.longest_walk().min(costs::LONGEST_WALK))
    }

    fn run(&self) -> Result<Option<ByDeadline>> {
        self.deadline.play(costs::LONGEST_WALK, self.mean.get().min(self.deadline.turns as f64))
    }
}

impl Deadline<'_> {
    /// `None` if too much mass reaches the frontier.
    fn chance(&self) -> Result<Option<ByDeadline>> {
        let Instance { chain, frontier, .. } = self.instance;
        if !frontier.is_empty() {
            if self.is_too_soon()? {
                return Ok(Some(impossible(self.options)));
            }
            // Without an ending in sight, there is nothing beside which the rest is negligible.
            if chain.endings().states.len() == frontier.len() {
                return Ok(None);
            }
        }
        let mean = &Cell::new(0.0);
        let walk = Walk { deadline: self, mean };
        if self.options.method == Method::Exact || !frontier.is_empty() {
            self.options.plan.record(walk.name(), self.longest_walk(), TAKEN);
            return walk.run();
        }
        let settling = Settling { deadline: self, mean };
        self.options.plan.follow(&[&QuickWalk(self), &settling, &Powers(self), &walk]).map(Some)
    }

    /// The cost of a walk that lasts until the deadline.
    fn longest_walk(&self) -> f64 {
        costs::WALK_TRANSITION * self.turns as f64 * self.instance.chain.transitions() as f64
    }

    fn is_too_soon(&self) -> Result<bool> {
        Ok(first_exit(self.instance)?.is_none_or(|(turn, _)| turn > self.turns.into()))
    }

    /// Substitutes through the (turn, state) matrix, which is expected to take at least `forecast` turns.
    fn play(&self, nanoseconds: f64, forecast: f64) -> Result<Option<ByDeadline>> {
        let is_exact = self.options.method == Method::Exact;
        let lowest = if is_exact { Precision::Fraction } else { Precision::Double };
        ladder::climb(lowest..=Precision::Fraction, |precision| match precision {
            Precision::Double => self.play_in::<f64>(nanoseconds, forecast),
            Precision::Wide => self.play_in::<Wide>(nanoseconds, forecast),
            Precision::DoubleDouble => self.play_in::<Precise>(nanoseconds, forecast),
            Precision::Fraction => self.play_in::<Rational>(nanoseconds, forecast),
        })
    }

    fn play_in<S: Real>(&self, nanoseconds: f64, forecast: f64) -> Result<Option<ByDeadline>> {
        let play = Play {
            instance: self.instance,
            budget: &self.options.budget,
            last_turn: self.turns,
            negligible: S::UNIT,
            most_escaped: S::UNIT,
            floor: 0.0,
            nanoseconds,
            instead: &[Advice::FEWER_TURNS],
            forecast: &|| Ok(forecast),
        };
        let values = Rounded::<S>::new(self.instance.chain)?;
        let rows = values.rows(self.instance.chain);
        let Some(Played { walk, finished, is_over }) = play.run(&rows, |_| ())? else {
            return Ok(None);
        };
        let negligible = finished.to_precise() * Precise::from_f64(S::UNIT);
        if walk.escaped() > negligible {
            return Ok(None);
        }
        if walk.dropped() > negligible {
            return Err(Error::range());
        }
        // What was left out is known only within the slack, which is far below a factor of two.
        let unplayed = if is_over { walk.in_play().to_precise() } else { Precise::zero() };
        let left_out = (unplayed + walk.dropped() + walk.escaped()) * Precise::from_count(2);
        let bounded =
            |chance: &S| Quantity::new(chance, walk.slack()).plus_at_most(left_out).at_most_one();
        let chance = bounded(&finished);
        require_accuracy(&chance, self.options.tolerance)?;
        Ok(Some(ByDeadline {
            chance,
            split: Split::Found(walk.by_ending.iter().map(bounded).collect()),
        }))
    }
}
