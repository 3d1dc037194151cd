//! Results by cell or state: where the turns are spent, and how many remain from each.

use std::cmp::Reverse;

use super::diagram::diagram;
use super::html::{
    amount, bar_list, capitalized, columns, count_of, grouped, heading, note, section,
};
use crate::chain::Names;
use crate::engine::Model;
use crate::number::{Precise, Quantity};
use crate::report::plot::{Axis, Chart, Series};
use crate::report::table::percent;
use crate::study::{Measure, Place, Places, Report};

/// The most points of a curve; beyond that, each stands for several places.
const MOST_POINTS: usize = 300;
const MOST_DOTTED: usize = 45;
/// A chain of up to this many states has them all listed.
const MOST_LISTED: usize = 12;

impl Measure {
    pub fn name(self) -> &'static str {
        match self {
            Self::Turns => "Turns spent",
            Self::Share => "Long-run share of turns",
        }
    }

    pub fn text(self, spent: Precise) -> String {
        match self {
            Self::Turns => amount(&Quantity::unproven(spent)),
            Self::Share => percent(spent.to_f64(), 3),
        }
    }
}

impl Places {
    /// The first place where the most is spent.
    pub fn top(&self) -> Option<&Place> {
        self.all.iter().min_by_key(|place| rank(place.spent))
    }

    /// A list of the `most` places where the most is spent.
    pub fn busiest(&self, report: &Report<'_>, most: usize) -> String {
        let spent = self.all.iter().map(|place| (place.number, place.spent));
        let title = format!("The busiest {}s", report.model.place_noun());
        heading(&title)
            + &largest(report, spent, most, self.measure.name(), |spent| self.measure.text(spent))
    }
}

/// Sorts larger values first. Those that differ by rounding alone are equal.
fn rank(value: Precise) -> Reverse<i128> {
    Reverse((value.log2() * 1e9).round() as i128)
}

/// A bar list of the `most` places with the largest values that are not zero.
fn largest(
    report: &Report<'_>,
    values: impl Iterator<Item = (u64, Precise)>,
    most: usize,
    title: &str,
    text: impl Fn(Precise) -> String,
) -> String {
    let mut values: Vec<_> = values.filter(|(_, value)| !value.is_zero()).collect();
    values.sort_by_cached_key(|&(_, value)| rank(value));
    values.truncate(most);
    let full = values.iter().map(|entry| entry.1).find(|value| value.is_finite());
    let row = |(number, value): (u64, Precise)| {
        let share = full.filter(|_| value.is_finite()).map_or(1.0, |full| (value / full).to_f64());
        (place_name(report.model, number), share, text(value))
    };
    let noun = capitalized(report.model.place_noun());
    bar_list([&noun, title], values.into_iter().map(row))
}

pub(super) fn place_name(model: &Model, number: u64) -> String {
    match model {
        Model::Board(_) => grouped(number),
        Model::Chain(chain) => chain.absorbing().names().place(number),
    }
}

/// Where a chain spends its turns. A board shows that on its track.
pub(super) fn spent(report: &Report<'_>) -> Option<String> {
    let (Model::Chain(chain), Some(places)) = (report.model, &report.places) else { return None };
    places.all.iter().find(|place| !place.spent.is_zero())?;
    let introduction = match places.measure {
        Measure::Turns => "The expected turns in each state, over one walk from the start.",
        Measure::Share => "The share of turns that the walk begins in each state, in the long run.",
    };
    let points: Vec<_> = places.all.iter().map(|place| (place.number, place.spent)).collect();
    let chart =
        curve(report, &points, places.measure.name()).filter(|_| points.len() > MOST_LISTED);
    let most = if chart.is_some() { 8 } else { MOST_LISTED };
    let picture = chart
        .or_else(|| diagram(report.played.as_ref().unwrap_or(chain).absorbing(), places))
        .unwrap_or_default();
    let blocks = [picture, places.busiest(report, most)];
    Some(section("spent", "Where the turns go", introduction, &columns("", &blocks)))
}

/// The expected turns from each place.
pub(super) fn remaining(report: &Report<'_>) -> Option<String> {
    let noun = report.model.place_noun();
    let points = &report.remaining;
    points.iter().find(|(_, turns)| turns.is_finite() && !turns.is_zero())?;
    if matches!(report.model, Model::Board(board) if board.program.is_some() && points.len() < 3) {
        return None;
    }
    if !report.solution.never_probability.is_zero() {
        return finishing(report);
    }
    let mut introduction =
        format!("The expected turns still to play, when a turn begins on each {noun}.");
    if matches!(report.model, Model::Board(board) if board.program.as_ref().is_some_and(|program| !program.counters.is_empty()))
    {
        introduction += " Where the counters can differ, they have their first values.";
    }
    if report.places.is_none() {
        introduction +=
            &format!(" It is found for {}, evenly spaced.", count_of(points.len() as u64, noun));
    }
    let is_listed = matches!(report.model, Model::Chain(_)) && points.len() <= MOST_LISTED;
    let chart = curve(report, points, "Expected turns to go").filter(|_| !is_listed);
    let (title, most) = if is_listed {
        ("From each state".to_owned(), MOST_LISTED)
    } else {
        (format!("The slowest {noun}s to be on"), 8)
    };
    let text = |turns| Measure::Turns.text(turns);
    let list =
        heading(&title) + &largest(report, points.iter().copied(), most, "Turns to go", text);
    // On a long board, the slowest cells are merely the first.
    let is_long = matches!(report.model, Model::Board(board) if board.cells() > MOST_POINTS as u64);
    let blocks = [chart.unwrap_or_default(), if is_long { landmarks(report) } else { list }];
    Some(section("remaining", "How far there is to go", &introduction, &columns("", &blocks)))
}

/// The chance to finish from each place, for a game that may never end.
fn finishing(report: &Report<'_>) -> Option<String> {
    let noun = report.model.place_noun();
    let hundred = Precise::from_count(100);
    let percents: Vec<_> =
        report.remaining.iter().map(|&(place, chance)| (place, chance * hundred)).collect();
    let is_listed = matches!(report.model, Model::Chain(_)) && percents.len() <= MOST_LISTED;
    let chart = curve(report, &percents, "Chance to finish, in percent").filter(|_| !is_listed);
    let mut riskiest = report.remaining.clone();
    riskiest.sort_by_cached_key(|&(_, chance)| rank(chance).0);
    let row = |&(place, chance): &(u64, Precise)| {
        (place_name(report.model, place), chance.to_f64(), percent(chance.to_f64(), 4))
    };
    let rows = riskiest.iter().take(if is_listed { MOST_LISTED } else { 8 }).map(row);
    let list = heading(&format!("The riskiest {noun}s to be on"))
        + &bar_list([&capitalized(noun), "Finishes"], rows);
    let introduction = format!("The chance to reach an ending, when a turn begins on each {noun}.");
    let blocks = [chart.unwrap_or_default(), list];
    Some(section("remaining", "Where it can still end", &introduction, &columns("", &blocks)))
}

/// A list of the expected turns from a few evenly spaced cells.
fn landmarks(report: &Report<'_>) -> String {
    let points = &report.remaining;
    let last = points.last().map_or(0, |point| point.0);
    let from =
        |eighth: u64| points.get(points.partition_point(|point| point.0 < last / 8 * eighth));
    let mut chosen: Vec<_> = (0..8).filter_map(from).collect();
    chosen.dedup_by_key(|point| point.0);
    let chosen = || chosen.iter().copied();
    let finite = chosen().map(|point| point.1).filter(|turns| turns.is_finite());
    let full = finite.fold(Precise::one(), Precise::max);
    let row = |&(cell, turns): &(u64, Precise)| {
        let share = if turns.is_finite() { (turns / full).to_f64() } else { 1.0 };
        let name = if cell < 1 << 40 { grouped(cell) } else { format!("{:.3e}", cell as f64) };
        (name, share, Measure::Turns.text(turns))
    };
    heading("Along the way") + &bar_list(["Cell", "Turns to go"], chosen().map(row))
}

/// A chart of `values` by place. Where there are many, its line runs through the least and the most
/// of each group, so that no peak is lost.
fn curve(report: &Report<'_>, values: &[(u64, Precise)], title: &str) -> Option<String> {
    let finite = || values.iter().map(|entry| entry.1).filter(|value| value.is_finite());
    let most = finite().fold(Precise::zero(), Precise::max);
    if most.is_zero() {
        return None;
    }
    // What is too large for a double is drawn in units of a power of ten.
    let exponent = (most.log2() * std::f64::consts::LOG10_2) as u128;
    let (unit, y) = match exponent {
        0..300 => (Precise::one(), Axis::linear(title)),
        _ => (
            Precise::from_count(10).pow(exponent),
            Axis::linear(format!("{title}, in units of 1e{exponent}")),
        ),
    };
    let noun = report.model.place_noun();
    let (first, x) = match report.model {
        Model::Board(_) => (0.0, "Cell"),
        Model::Chain(chain) => match chain.absorbing().names() {
            Names::Numbered { first } => (*first as f64, "State"),
            _ => (0.0, "State, counted in order from 0"),
        },
    };
    let across = |number: u64| first + number as f64;
    let x = Axis::linear(x).whole().range(across(values.first()?.0), across(values.last()?.0));

    let mut points = Vec::new();
    for group in values.chunks(values.len().div_ceil(MOST_POINTS)) {
        let finite = group.iter().filter(|entry| entry.1.is_finite());
        let finite = finite.map(|&(number, value)| (across(number), (value / unit).to_f64()));
        let higher = |a: &(f64, f64), b: &(f64, f64)| a.1.total_cmp(&b.1);
        points.extend(match finite.clone().min_by(higher).zip(finite.max_by(higher)) {
            Some((low, high)) if low == high => vec![low],
            Some((low, high)) if low.0 < high.0 => vec![low, high],
            Some((low, high)) => vec![high, low],
            None => vec![(f64::NAN, f64::NAN)],
        });
    }
    let series = if points.len() <= MOST_DOTTED {
        Series::dotted("", points)
    } else {
        Series::line("", points)
    };
    let chart = Chart::new(format!("{title}, by {noun}"), x, y).with(series);
    let gaps = (finite().count() < values.len())
        .then(|| note(&format!("A {noun} where the value is infinite is left out of the chart.")));
    Some(heading(&format!("By {noun}")) + &chart.to_svg() + &gaps.unwrap_or_default())
}
