//! The text and the CSV of `dist`.

use std::io::{self, Write};

use super::table::{aligned, counted, percent, printable, proven_decimal, proven_percent};
use crate::engine::Model;
use crate::question::{Distribution, Quantiles, Race};

const HISTOGRAM_ROWS: usize = 24;
const LONGEST_BAR: f64 = 40.0;
/// Text lists at most this many seats; JSON has them all.
const MOST_SEATS: usize = 12;
/// A histogram leaves out this share of the games that end, at each side.
const OUTLIERS: f64 = 1e-3;

/// The turns `first..=last`, and the chance that the game ends in one of them.
pub(super) struct Bin {
    pub first: usize,
    pub last: usize,
    pub chance: f64,
}

/// At most about `most` bins of one round width that cover the bulk of `pmf`; the last may be
/// narrower. There are none if no game ends.
pub(super) fn bins(pmf: &[f64], most: usize) -> Vec<Bin> {
    let outliers = OUTLIERS * pmf.iter().sum::<f64>();
    let skipped = |chances: &mut dyn Iterator<Item = &f64>| {
        let mut sum = 0.0;
        chances.fold(0, |count, chance| {
            sum += chance;
            count + usize::from(sum <= outliers)
        })
    };
    let Some(shortest) = pmf.iter().position(|&chance| chance > 0.0) else { return Vec::new() };
    let low = skipped(&mut pmf.iter());
    let end = pmf.len() - skipped(&mut pmf.iter().rev());
    let low = if low - shortest <= (end - low) / 4 { shortest } else { low };
    let widths = (0..).flat_map(|power| [1, 2, 5].map(|factor| factor * 10_usize.pow(power)));
    let width = widths.into_iter().find(|width| width * most >= end - low).unwrap_or(1);
    let bin = |first: usize| {
        let last = (first + width).min(pmf.len()) - 1;
        Bin { first, last, chance: pmf[first..=last].iter().sum() }
    };
    (low / width * width..end).step_by(width).map(bin).collect()
}

/// The landmarks of the distribution and of the race, then a histogram.
pub fn distribution_text(model: &Model, distribution: &Distribution) -> String {
    let mut lines = Vec::new();
    let mut line = |label: &str, value: String| lines.push([label.to_owned(), value]);
    if matches!(model, Model::Chain(_)) {
        line("Start", format!("state {}", distribution.start));
    }
    let last = distribution.last_turn();
    let stuck = distribution.stuck.unwrap_or(0.0);
    let error = distribution.absolute_error;
    let proven = |chance: f64| proven_percent(chance, error, 6);
    let run = model.run_noun();
    let shortest = match (distribution.shortest, distribution.stuck) {
        (Some(turns), _) => counted(turns, "turn"),
        (None, Some(_)) if stuck == distribution.tail => format!("none: the {run} never ends"),
        (None, _) => format!("more than {}", counted(last, "turn")),
    };
    line(&format!("Shortest {run}"), shortest);
    if let Some(mode) = distribution.mode {
        line("Most likely length", counted(mode, "turn"));
    }
    for (label, value) in quantile_lines(&distribution.quantiles, &format!("{run}s"), "turn") {
        line(&label, value);
    }
    if stuck > 0.0 && stuck >= distribution.tail * (1.0 - 1e-9) {
        line("Never ends", proven(stuck));
    } else if distribution.tail > 0.0 {
        line(&format!("Not over after {}", counted(last, "turn")), proven(distribution.tail));
        if stuck > 0.0 {
            line("Stuck for ever by then", proven(stuck));
        }
    }
    let name = model.name().map(|name| printable(name) + "\n").unwrap_or_default();
    let race = distribution.players.as_ref().zip(distribution.race.as_ref());
    let race = race.map(|(seats, race)| race_text(seats, race, error));
    let parts = [Some(name + &aligned(lines)), race, histogram(distribution)];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

fn quantile_lines(quantiles: &Quantiles, subject: &str, unit: &str) -> Vec<(String, String)> {
    let line = |level: f64| {
        let label = match level {
            0.5 => "Median".to_owned(),
            _ => format!("{} of {subject} end within", percent(level, 2)),
        };
        Some((label, counted(quantiles.at(level)?, unit)))
    };
    [0.5, 0.05, 0.25, 0.75, 0.95, 0.99].into_iter().filter_map(line).collect()
}

fn race_text(seats: &[f64], race: &Race, error: f64) -> String {
    let mut lines = Vec::new();
    for (seat, &chance) in (1..).zip(seats).take(MOST_SEATS) {
        lines.push([format!("Seat {seat} finishes first"), proven_percent(chance, error, 6)]);
    }
    if seats.len() > MOST_SEATS {
        let others =
            proven_percent(seats[MOST_SEATS..].iter().sum(), error * seats.len() as f64, 6);
        lines.push(["A later seat does".to_owned(), others + "; the JSON lists them all"]);
    }
    if race.tail > 1e-12 {
        let rounds = counted(race.pmf.len() as u64 - 1, "round");
        lines.push([format!("Nobody has after {rounds}"), proven_percent(race.tail, error, 6)]);
    }
    if let Some(rounds) = &race.expected_rounds {
        let value = if rounds.is_infinite() {
            "infinite: every token may get stuck".to_owned()
        } else {
            format!("{rounds:.6}")
        };
        lines.push(["Expected rounds".to_owned(), value]);
    }
    lines.extend(quantile_lines(&race.quantiles, "races", "round").into_iter().map(Into::into));
    format!("A race of {}\n{}", counted(seats.len() as u64, "player"), aligned(lines))
}

fn histogram(distribution: &Distribution) -> Option<String> {
    let pmf = &distribution.pmf;
    let bins = bins(&distribution.pmf, HISTOGRAM_ROWS);
    let first = bins.first()?.first;
    let end = bins.last()?.last + 1;
    let tallest = bins.iter().map(|bin| bin.chance).fold(0.0, f64::max);
    let cumulative = distribution.cumulative();
    let survival = distribution.survival();
    // What is missing from the table is missing once, so its sums have the same error.
    let error = distribution.absolute_error;
    let row = |turns: String, chance: f64, last: usize| {
        let ended = match cumulative[last] {
            0.999_95.. if survival[last] > 0.0 => ">99.99%".to_owned(),
            ended => proven_percent(ended, error, 4).replace("almost ", ""),
        };
        [turns, proven_percent(chance, error, 3), ended, bar(chance / tallest)]
    };
    let mut rows = vec![["Turns", "Chance", "Ended", ""].map(str::to_owned)];
    if first > 0 && cumulative[first - 1] > 0.0 {
        rows.push(row("earlier".to_owned(), cumulative[first - 1], first - 1));
    }
    for Bin { first, last, chance } in bins {
        let first = first.max(distribution.shortest.unwrap_or(0) as usize).min(last);
        let turns = if first == last { first.to_string() } else { format!("{first}-{last}") };
        rows.push(row(turns, chance, last));
    }
    let later: f64 = pmf[end..].iter().sum();
    if later > 0.0 {
        rows.push(row("later".to_owned(), later, pmf.len() - 1));
    }
    Some(aligned(rows))
}

/// A bar in eighths of a character.
pub(super) fn bar(share: f64) -> String {
    let eighths = (share.min(1.0) * LONGEST_BAR * 8.0).round() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

/// Writes a row a turn: `turn,probability,cumulative,tail`, and `race_probability` after a race.
pub fn write_distribution_csv(distribution: &Distribution, out: impl Write) -> io::Result<()> {
    let cumulative = distribution.cumulative();
    let survival = distribution.survival();
    let mut columns =
        vec![("probability", &distribution.pmf), ("cumulative", &cumulative), ("tail", &survival)];
    columns.extend(distribution.race.as_ref().map(|race| ("race_probability", &race.pmf)));
    let mut out = io::BufWriter::new(out);
    let names: Vec<_> = columns.iter().map(|column| column.0).collect();
    writeln!(out, "turn,{}", names.join(","))?;
    for turn in 0..distribution.pmf.len() {
        write!(out, "{turn}")?;
        for (_, chances) in &columns {
            write!(out, ",{}", proven_decimal(chances[turn], distribution.absolute_error))?;
        }
        writeln!(out)?;
    }
    out.flush()
}
