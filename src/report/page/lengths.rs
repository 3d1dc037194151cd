//! The distribution of the length, and its cumulative curve.

use super::html::{amount, columns, count_of, grouped, heading, section};
use crate::number::{Precise, Quantity};
use crate::question::Distribution;
use crate::report::distribution::bins;
use crate::report::plot::{Axis, Chart, Series};
use crate::report::table::percent;
use crate::study::Report;

const MOST_BARS: usize = 190;

pub(super) fn lengths(report: &Report<'_>) -> Option<String> {
    let game = report.model.run_noun();
    let title = format!("How long a {game} lasts");
    if report.solution.finish_probability.is_zero() || report.solution.std_dev.is_zero() {
        return None;
    }
    let Some(charts) = report.distribution.as_ref().and_then(|lengths| charts(report, lengths))
    else {
        return Some(section("lengths", &title, &without_table(report), ""));
    };
    let introduction = match report.solution.never_probability.is_zero() {
        true => format!(
            "The chance of each length, and the share of {game}s that are over by each turn."
        ),
        false => {
            format!("Shares are of all {game}s, so the curve levels off at the chance to finish.")
        }
    };
    Some(section("lengths", &title, &introduction, &columns("", &charts)))
}

fn charts(report: &Report<'_>, lengths: &Distribution) -> Option<[String; 2]> {
    let bins = bins(&lengths.pmf, MOST_BARS);
    let (first, last) = (bins.first()?, bins.last()?);
    let width = first.last - first.first + 1;
    let low = if first.first < last.last / 4 { 0 } else { first.first };
    let turns = Axis::linear("Turns").whole().range(low as f64 - 0.5, last.last as f64 + 0.5);

    let middle = |first: usize| first as f64 + (width - 1) as f64 / 2.0;
    let bars = bins.iter().map(|bin| (middle(bin.first), bin.chance)).collect();
    let span = if width == 1 {
        "that turn".to_owned()
    } else {
        format!("a span of {}", count_of(width as u64, "turn"))
    };
    let chance = Axis::linear(format!("Chance to end in {span}")).percent();
    let mut histogram = Chart::new("The chance of each length", turns.clone(), chance)
        .with(Series::bars("", width as f64, bars));
    let solution = &report.solution;
    let mean = solution.expected_turns_if_finished.as_ref().unwrap_or(&solution.expected_turns);
    if mean.value() <= last.last as f64 {
        let which = if solution.never_probability.is_zero() { "" } else { " if it ends" };
        histogram = histogram.marked(mean.value(), format!("mean{which} {}", amount(mean)));
    }

    // The curve is a staircase, whose steps show when they are single turns and few.
    let sums = lengths.cumulative();
    let before = |turn: usize| turn.checked_sub(1).map_or(0.0, |earlier| sums[earlier]);
    let mut curve =
        vec![(low as f64 - 0.5, before(low)), (first.first as f64 - 0.5, before(first.first))];
    for bin in &bins {
        curve.extend((width == 1 && bins.len() < 70).then(|| (bin.last as f64, before(bin.last))));
        curve.push((bin.last as f64, sums[bin.last]));
    }
    curve.push((last.last as f64 + 0.5, sums[last.last]));
    let ended = Axis::linear("Chance to have ended").percent();
    let ended = if sums[last.last] > 0.5 { ended.range(0.0, 1.0) } else { ended };
    let mut cumulative = Chart::new("The chance to have ended by each turn", turns, ended)
        .with(Series::line("", curve));
    for level in [0.5, 0.95] {
        if let Some(turn) = lengths.quantiles.at(level) {
            let text = format!("{} by turn {}", percent(level, 2), grouped(turn));
            cumulative = cumulative.marked_at((turn as f64, sums[turn as usize]), text);
        }
    }
    Some([
        heading("Distribution") + &histogram.to_svg(),
        heading("Cumulative") + &cumulative.to_svg(),
    ])
}

/// What can be said without a table. By Chebyshev's inequality, at most 1/25 of any distribution
/// lies more than 5 standard deviations from its mean.
fn without_table(report: &Report<'_>) -> String {
    let solution = &report.solution;
    let game = report.model.run_noun();
    let mut text = format!("This {game} has too many possible lengths to chart turn by turn. ");
    if solution.never_probability.is_zero() {
        let mean = solution.expected_turns.precise();
        let reach = solution.std_dev.precise() * Precise::from_count(5);
        let rounded = |turns| amount(&Quantity::unproven(turns));
        let range = match reach < mean {
            true => format!("{} turns of the mean", rounded(reach)),
            false => format!("{} turns", rounded(mean + reach)),
        };
        text += &format!(
            "Its mean and spread alone show that at least 96% of {game}s end within {range}. "
        );
    }
    text + "For the chance to finish by a given turn, run `firstpass solve --within T`."
}
