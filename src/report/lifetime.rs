//! The text and the CSV of `dist` in continuous time.

use std::io::{self, Write};

use super::distribution::bar;
use super::table::{aligned, percent, proven_decimal, proven_percent};
use super::tables::{time, write_csv};
use crate::question::Lifetime;

const ROWS: usize = 25;

/// The absolute error of the chance to end between two rows, which is a difference of sums.
fn error_between(lifetime: &Lifetime, before: usize, after: usize) -> f64 {
    let ended = lifetime.cumulative[after];
    let larger_sum = if ended < 0.5 { ended } else { lifetime.survival[before] };
    let error = 2.0 * (lifetime.error_of_sums + lifetime.relative_error * larger_sum);
    error * (after - before).max(1) as f64
}

/// The quantiles, and then a histogram.
pub fn lifetime_text(lifetime: &Lifetime) -> String {
    let Lifetime { turns, pmf, cumulative, .. } = lifetime;
    let mut lines = vec![["Start".to_owned(), format!("state {}", lifetime.start)]];
    for level in [0.05, 0.25, 0.5, 0.75, 0.95, 0.99] {
        if let Some(Some(by)) = lifetime.quantile_bounds.get(&level.to_string()) {
            lines.push([format!("{} of walks end within", percent(level, 2)), format!("{by:.10}")]);
        }
    }
    lines.push([
        format!("Not over after {}", time(&turns[turns.len() - 1])),
        proven_percent(lifetime.tail, lifetime.error_of_sums, 6),
    ]);
    let width = (pmf.len() - 1).div_ceil(ROWS).max(1);
    let spans = Vec::from_iter(
        (1..pmf.len()).step_by(width).map(|first| first..pmf.len().min(first + width)),
    );
    let chance = |span: &std::ops::Range<usize>| pmf[span.clone()].iter().sum::<f64>();
    let tallest = spans.iter().map(chance).fold(f64::MIN_POSITIVE, f64::max);
    let ended = |row: usize| match cumulative[row] {
        0.999_95.. if lifetime.survival[0] > 0.0 => ">99.99%".to_owned(),
        ended => proven_percent(ended, lifetime.error_of_sums, 4),
    };
    let rows = spans.iter().map(|span| {
        [
            format!("{}-{}", time(&turns[span.start - 1]), time(&turns[span.end - 1])),
            proven_percent(chance(span), error_between(lifetime, span.start - 1, span.end - 1), 3),
            ended(span.end - 1),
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
        [
            proven_decimal(lifetime.pmf[at], error_between(lifetime, at.saturating_sub(1), at)),
            proven_decimal(lifetime.cumulative[at], lifetime.error_of_sums),
            proven_decimal(lifetime.survival[at], lifetime.error_of_sums),
        ]
    };
    let heading = ["turn", "probability", "cumulative", "tail"].map(str::to_owned);
    write_csv(
        heading,
        lifetime.turns.iter().enumerate().map(|(at, turn)| (time(turn), row(at))),
        out,
    )
}
