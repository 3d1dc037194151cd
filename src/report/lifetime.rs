//! The text and the CSV of `dist` in continuous time.

use std::io::{self, Write};

use super::distribution::bar;
use super::table::aligned;
use super::table::percent;
use super::tables::{time, write_csv};
use crate::question::Lifetime;

const ROWS: usize = 25;

/// The quantiles, and then a histogram.
pub fn lifetime_text(lifetime: &Lifetime) -> String {
    let Lifetime { turns, pmf, cumulative, .. } = lifetime;
    let mut lines = vec![["Start".to_owned(), format!("state {}", lifetime.start)]];
    for level in [0.05, 0.25, 0.5, 0.75, 0.95, 0.99] {
        let by = lifetime.quantiles.get(&level.to_string()).copied().flatten();
        lines.extend(
            by.map(|by| [format!("{} of walks end within", percent(level, 2)), by.to_string()]),
        );
    }
    lines.push([
        format!("Not over after {}", time(&turns[turns.len() - 1])),
        percent(lifetime.tail, 6),
    ]);
    let width = (pmf.len() - 1).div_ceil(ROWS).max(1);
    let spans = Vec::from_iter(
        (1..pmf.len()).step_by(width).map(|first| first..pmf.len().min(first + width)),
    );
    let chance = |span: &std::ops::Range<usize>| pmf[span.clone()].iter().sum::<f64>();
    let tallest = spans.iter().map(chance).fold(f64::MIN_POSITIVE, f64::max);
    let rows = spans.iter().map(|span| {
        [
            format!("{}-{}", time(&turns[span.start - 1]), time(&turns[span.end - 1])),
            percent(chance(span), 3),
            percent(cumulative[span.end - 1], 4),
            bar(chance(span) / tallest),
        ]
    });
    aligned(lines)
        + "\n"
        + &aligned([["Time", "Chance", "Ended", ""].map(str::to_owned)].into_iter().chain(rows))
}

/// Writes a row for each time of the grid: `turn,probability,cumulative,tail`.
pub fn write_lifetime_csv(lifetime: &Lifetime, out: impl Write) -> io::Result<()> {
    let row = |at: usize| {
        [&lifetime.pmf, &lifetime.cumulative, &lifetime.survival]
            .map(|chances| format!("{:?}", chances[at]))
    };
    let heading = ["turn", "probability", "cumulative", "tail"].map(str::to_owned);
    write_csv(
        heading,
        lifetime.turns.iter().enumerate().map(|(at, turn)| (time(turn), row(at))),
        out,
    )
}
