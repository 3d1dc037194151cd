//! Where the walk is through time, and in continuous time how long it lasts.

use super::html::columns;
use super::html::{heading, section};
use crate::number::Exact;
use crate::question::Lifetime;
use crate::report::plot::{Axis, short};
use crate::report::plot::{Chart, Series};
use crate::study::Report;

/// The states that get a line.
const MOST_LINES: usize = 7;

fn across(report: &Report<'_>) -> Axis {
    if report.model.is_continuous() { Axis::linear("Time") } else { Axis::linear("Turns").whole() }
}

pub(super) fn trace(report: &Report<'_>) -> Option<String> {
    let trace = report.trace.as_ref()?;
    let peak = |column: usize| trace.chances.iter().map(|row| row[column]).fold(0.0, f64::max);
    let mut columns_shown = Vec::from_iter(
        (0..trace.states.len())
            .map(|column| (column, peak(column)))
            .filter(|column| column.1 > 0.0),
    );
    columns_shown.sort_by(|a, b| b.1.total_cmp(&a.1));
    let others = columns_shown.split_off(columns_shown.len().min(MOST_LINES));
    columns_shown.sort_by_key(|column| column.0);
    let line = |name: &str, columns: &[(usize, f64)]| {
        let points =
            trace.turns.iter().zip(&trace.chances).map(|(time, row)| {
                (time.to_f64(), columns.iter().map(|column| row[column.0]).sum())
            });
        Series::line(name.chars().take(16).collect::<String>(), points.collect())
    };
    let lines = columns_shown
        .iter()
        .map(|column| line(&trace.states[column.0], &[*column]))
        .chain((!others.is_empty()).then(|| line("all others", &others)));
    let chart = lines.fold(
        Chart::new(
            "The chance of each state through time",
            across(report),
            Axis::linear("Chance").percent(),
        ),
        Chart::with,
    );
    let introduction =
        "The chance to be in each state as time goes on; `firstpass trace` gives the table.";
    Some(section("trace", "Where the walk is", introduction, &columns("", &[chart.to_svg()])))
}

pub(super) fn lifetime(report: &Report<'_>) -> Option<String> {
    let Lifetime { turns, pmf, cumulative, .. } = report.lifetime.as_ref()?;
    let times = || turns.iter().map(Exact::to_f64);
    let width = turns.get(1)?.to_f64();
    let bars =
        times().zip(pmf).skip(1).map(|(time, &chance)| (time - width / 2.0, chance)).collect();
    let histogram = Chart::new(
        "The chance of each length",
        across(report),
        Axis::linear(format!("Chance to end in a span of {}", short(width))).percent(),
    );
    let ended = Chart::new(
        "The chance to have ended by each time",
        across(report),
        Axis::linear("Chance to have ended").percent(),
    );
    let charts = [
        heading("Distribution") + &histogram.with(Series::bars("", width, bars)).to_svg(),
        heading("Cumulative")
            + &ended
                .with(Series::line("", times().zip(cumulative.iter().copied()).collect()))
                .to_svg(),
    ];
    Some(section(
        "lengths",
        "How long a walk lasts",
        "The chance of each length, and the share of walks that are over by each time.",
        &columns("", &charts),
    ))
}
