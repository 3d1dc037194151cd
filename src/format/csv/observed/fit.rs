//! The methods that make a chain of observations with times: counting, cohorts and durations.

use dashu_int::UBig;
use jiff::ToSpan;
use jiff::civil::DateTime;
use rayon::prelude::*;

use super::codes::Code;
use super::counts::Counts;
use super::span::{DAY, SECOND, Span, UNIT};
use super::time::{Clock, Form, Time, civil_at, ticks_of};
use crate::advice::Advice;
use crate::chain::Triplets;
use crate::error::{Error, Result, quoted};
use crate::format::csv::states::{IGNORED, States};
use crate::number::Rational;

/// About the longest span of the calendar.
const MOST_MONTHS: i128 = 239_000;

#[derive(Clone, Copy)]
pub(super) struct Observation {
    pub time: Time,
    pub subject: Subject,
    pub state: u32,
}

/// The length and the bytes of a short ID, or 0 and the number of a long one. It is packed so that an
/// observation takes 32 bytes.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C, packed(4))]
pub(super) struct Subject(pub u32, pub u64);

/// The observations of a log, in parts that have each subject's together and in order.
pub(super) struct Walks<'a> {
    pub parts: &'a [Vec<Observation>],
    pub clock: &'a Clock,
    pub has_times: bool,
    /// A subject in words.
    pub name: &'a (dyn Fn(Subject) -> String + Sync),
}

fn walks_in(part: &[Observation]) -> impl Iterator<Item = &[Observation]> {
    part.chunk_by(|a, b| a.subject == b.subject)
}

impl Walks<'_> {
    /// Fills the `triplets` by the method that the user asks for, and says which that is.
    pub fn fit(&self, states: States, triplets: &mut Triplets) -> Result<String> {
        let step = states.options.step;
        let has_rates = states.options.setup.rates;
        let given = step.and_then(|step| step.0);
        let span = given.map(|span| self.suited(span)).transpose()?;
        if has_rates && (!self.has_times || step.is_some() && span.is_none()) {
            let cause = "needs the times of a log, so it does not go with counting events";
            return Err(Error::input(cause).of_option("rates"));
        }
        let even = if step.is_none() && !has_rates { self.even_gap()? } else { None };
        let mut counts = self.count(|walk, counts| {
            // An observation that only repeats the one before it is no turn of an evenly spaced log.
            let turns = walk.chunk_by(|a, b| even.is_some() && self.elapsed(a, b) == 0);
            counts.add_steps(turns.map(|turn| turn[0].state), 1);
        });
        counts.confirm(&states, false)?;
        let shown = |span: Span| given.filter(|_| !self.has_dates()).unwrap_or(span);
        let mut spent = None;
        let method = match (span, even) {
            _ if has_rates => {
                let unit = span.unwrap_or(self.span(if self.has_dates() { DAY } else { UNIT }));
                spent = Some(self.time_spent(unit, &counts, &states)?);
                format!("the duration method in units of {}", shown(unit))
            }
            (Some(span), _) => {
                counts = self.cohorts(span, &counts, &states)?;
                format!("the cohort method with a turn of {}", shown(span))
            }
            (_, Some(gap)) => format!("counting turns of {gap}"),
            _ => "counting each event as a turn".to_owned(),
        };
        Ok(format!("fitted by {method}, {}", counts.fit(states, spent.as_deref(), triplets)?))
    }

    fn has_dates(&self) -> bool {
        self.clock.form != Form::Numbers
    }

    fn span(&self, ticks: i128) -> Span {
        if self.has_dates() { Span::Fixed(ticks) } else { Span::Number(ticks) }
    }

    #[inline(always)]
    fn elapsed(&self, early: &Observation, late: &Observation) -> i128 {
        self.ticks(late) - self.ticks(early)
    }

    #[inline(always)]
    fn ticks(&self, seen: &Observation) -> i128 {
        self.clock.ticks(seen.time)
    }

    /// The same on the clock of the observation's own time zone.
    fn local_ticks(&self, seen: &Observation) -> i128 {
        self.ticks(seen) + seen.time.offset().unwrap_or(0)
    }

    /// The `span` in the terms of the log's times.
    fn suited(&self, span: Span) -> Result<Span> {
        let cause = match (span, self.clock.form) {
            _ if !self.has_times => "takes a span only for a log with times",
            (Span::Number(_), Form::Numbers) => return Ok(span),
            (Span::Number(days), Form::Coded(Code::Serial)) => {
                return Ok(Span::Fixed((days / SECOND * 86_400).max(1)));
            }
            (Span::Number(_), _) => "needs a unit for dates, as in 7d, 1mo or 1y",
            (_, Form::Numbers) => {
                let count = |unit: Span| {
                    span.mean_ticks().checked_mul(UNIT)?.checked_div(unit.mean_ticks())
                };
                match self.clock.unit.and_then(count).filter(|&ticks| ticks > 0) {
                    Some(ticks) => return Ok(Span::Number(ticks)),
                    None => "takes a plain number, such as 1, since the times are plain numbers",
                }
            }
            _ => return Ok(span),
        };
        Err(Error::input(cause).of_option("step"))
    }

    fn count(&self, add: impl Fn(&[Observation], &mut Counts) + Sync) -> Counts {
        let add_part = |mut counts: Counts, part: &Vec<Observation>| {
            for walk in walks_in(part) {
                add(walk, &mut counts);
            }
            counts
        };
        let parts = self.parts.par_iter().with_min_len(self.parts.len() / 8);
        parts.fold(Counts::default, add_part).reduce(Counts::default, Counts::merge)
    }

    /// The first two successive observations of a subject that are `wanted`.
    fn find_pair(
        &self,
        is_wanted: impl Fn(&Observation, &Observation) -> bool + Sync,
    ) -> Option<&[Observation]> {
        let is_found = |pair: &&[Observation]| {
            pair[0].subject == pair[1].subject && is_wanted(&pair[0], &pair[1])
        };
        self.parts.par_iter().find_map_first(|part| part.windows(2).find(is_found))
    }

    /// The first two successive observations that are not at one time.
    pub fn first_gap(&self) -> Option<&[Observation]> {
        self.has_times.then(|| self.find_pair(|a, b| self.elapsed(a, b) != 0))?
    }

    /// The gap that all successive observations have, by number or by calendar; none if that is 0.
    fn even_gap(&self) -> Result<Option<Span>> {
        let Some(first) = self.first_gap() else { return Ok(None) };
        let gap = self.elapsed(&first[0], &first[1]);
        // Sums of doubles drift by this much.
        let drift = if self.has_dates() { 0 } else { gap >> 30 };
        let Some(other) = self.find_uneven(|a, b| (self.elapsed(a, b) - gap).abs() <= drift) else {
            return Ok(Some(self.span(gap)));
        };
        for measure in [months_between, |a, b| Some(Span::Fixed(b - a))] {
            let measure = |a: &_, b: &_| measure(self.local_ticks(a), self.local_ticks(b));
            let span = self.has_dates().then(|| measure(&first[0], &first[1])).flatten();
            if span.is_some() && self.find_uneven(|a, b| measure(a, b) == span).is_none() {
                return Ok(span);
            }
        }
        let [one, another] = [first, other].map(|pair| {
            let span = self.span(self.elapsed(&pair[0], &pair[1]));
            format!("{span} for {}", (self.name)(pair[0].subject))
        });
        let example = match gap / DAY {
            _ if !self.has_dates() => "1",
            180.. => "1y",
            28.. => "1mo",
            _ => "1d",
        };
        let error =
            Error::input(format!("the gaps between observations differ, from {one} to {another}"));
        // Looks at a fixed day of the month would miss some of these, and see others twice.
        let month = |seen: &Observation| {
            let day = civil_at(self.local_ticks(seen));
            12 * i32::from(day.year()) + i32::from(day.month())
        };
        if self.has_dates() && self.find_uneven(|a, b| month(b) - month(a) == 1).is_none() {
            return Err(error
                .offer(("step", "event"), "a turn is a month, each of which has one observation"));
        }
        Err(error
            .offer(("step", example), "look at each walk at this or any other interval")
            .offer("rates", "fit rates in continuous time, if each change was recorded at once")
            .offer(("step", "event"), "a turn is one observation, however long it took"))
    }

    /// The first two successive observations that are no `turn` apart, and not the same twice.
    fn find_uneven(
        &self,
        is_turn: impl Fn(&Observation, &Observation) -> bool + Sync,
    ) -> Option<&[Observation]> {
        let is_uneven = |a: &Observation, b: &Observation| match self.elapsed(a, b) {
            0 => a.state != b.state,
            _ => !is_turn(a, b),
        };
        self.find_pair(is_uneven)
    }

    /// The time spent in each state, in this `unit`.
    fn time_spent(&self, unit: Span, changes: &Counts, states: &States) -> Result<Vec<Rational>> {
        let mut sums = vec![UBig::ZERO; states.names.len()];
        let walks = self.parts.iter().flat_map(|part| walks_in(part));
        for pair in walks.flat_map(|walk| walk.windows(2)).filter(|pair| pair[0].state < IGNORED) {
            sums[pair[0].state as usize] += self.elapsed(&pair[0], &pair[1]) as u128;
        }
        let is_left = changes.states_left(sums.len());
        if let Some(state) = (0..sums.len()).find(|&at| is_left[at] && sums[at].is_zero()) {
            let name = quoted(&states.names[state]);
            let error =
                Error::input(format!("no time is spent in {name}, so it has no finite rates"));
            let events = Advice::option("count events in place of rates, with {}", "step");
            return Err(error.hint("give finer times").advise(&[events.set_to("event")]));
        }
        Ok(sums
            .into_iter()
            .map(|sum| Rational::from(sum) / Rational::from(unit.mean_ticks()))
            .collect())
    }

    /// The transitions between looks at each walk, which are a `span` apart and find it in the state last seen.
    fn cohorts(&self, span: Span, changes: &Counts, states: &States) -> Result<Counts> {
        let is_left = changes.states_left(states.names.len());
        let is_target = |name: &str| states.options.setup.targets.iter().any(|one| one == name);
        let named = states.names.iter().zip(&is_left);
        let is_ending = Vec::from_iter(named.map(|(name, is_left)| !is_left || is_target(name)));
        let counts = self.count(|walk, counts| {
            let looks_before = self.looks(walk, span);
            let mut seen = 0;
            let stays = walk.iter().enumerate().map(|(at, observation)| {
                let is_last = at + 1 == walk.len();
                let until = looks_before(walk.get(at + 1).unwrap_or(observation), is_last);
                let looks = until.saturating_sub(seen);
                seen += looks;
                // An ending that comes after the last look is reached at the next.
                let is_end = is_last && is_ending.get(observation.state as usize) == Some(&true);
                (observation.state, looks.max(is_end.into()))
            });
            counts.add(stays.filter(|stay| stay.1 > 0), 1);
        });
        let is_still_left = counts.states_left(is_left.len());
        let entered = counts.pairs.keys().map(|pair| pair.1 as usize);
        let Some(state) = entered.filter(|&to| !is_ending[to] && !is_still_left[to]).min() else {
            return Ok(counts);
        };
        let name = quoted(&states.names[state]);
        let cause = format!("is too long: {name} is left in the log, but never between two looks");
        let error = Error::input(cause).of_option("step").hint("take a shorter one");
        Err(error.advise(&[Advice::option("leave the state out with {}", "ignore")]))
    }

    /// Counts the looks at a `walk` before an observation, or up to and at it.
    fn looks(&self, walk: &[Observation], span: Span) -> impl Fn(&Observation, bool) -> u128 {
        // Days and months go by the clock where the walk began, which may change for summer.
        let is_civil = matches!(span, Span::Months(_))
            || matches!(span, Span::Fixed(ticks) if ticks % DAY == 0);
        let home = walk[0].time.offset().unwrap_or(0);
        let ticks = move |seen: &Observation| match seen.time.offset().filter(|_| is_civil) {
            Some(offset) if (offset - home).abs() <= 3600 * SECOND => self.ticks(seen) + offset,
            Some(_) => self.ticks(seen) + home,
            None => self.ticks(seen),
        };
        let start = ticks(&walk[0]);
        let mut days = walk.iter().map(|seen| civil_at(ticks(seen)));
        let at_month_ends =
            matches!(span, Span::Months(_)) && days.all(|day| day == day.last_of_month());
        move |seen, is_included| {
            let time = ticks(seen);
            // A time that was summed in doubles is this near to the look that it means.
            let is_summed = matches!(span, Span::Number(_)) && time % UNIT != 0;
            let noise = if is_summed { time.abs() >> 46 } else { 0 };
            let end = if is_included { time + noise + 1 } else { time - noise };
            let Span::Months(months) = span else {
                return ((end - start).max(0) as u128).div_ceil(span.mean_ticks() as u128);
            };
            let look = |count: i128| {
                let months = (count * i128::from(months)).min(MOST_MONTHS) as i32;
                let day = civil_at(start).saturating_add(months.months());
                ticks_of(if at_month_ends { day.last_of_month() } else { day })
            };
            let least = ((end - start) / span.mean_ticks() - 1).max(0);
            (least..least + 4).find(|&count| look(count) >= end).unwrap_or(least + 4) as u128
        }
    }
}

/// The whole months from one time to a later one, if they have the same day and time of day.
fn months_between(early: i128, late: i128) -> Option<Span> {
    let early = civil_at(early);
    let late = civil_at(late);
    // A short month has its last day for those that it lacks.
    let reaches = |a: DateTime, b: DateTime| a.day() >= b.day() || a.day() == a.days_in_month();
    let is_same_day = reaches(early, late) && reaches(late, early) && early.time() == late.time();
    let months =
        12 * i32::from(late.year() - early.year()) + i32::from(late.month() - early.month());
    (months > 0 && is_same_day).then_some(Span::Months(months))
}
