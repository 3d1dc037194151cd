//! Method `simulate`: estimates from a sample of games, with 95% confidence intervals.

use super::simulation::{Play, Sample};
use crate::number::Quantity;
use crate::solver::Answers;

/// The standard errors that cover 95% of a normal distribution.
const COVERAGE: f64 = 1.96;

/// The interval is Agresti and Coull's, which does not vanish for an event that was never seen.
fn share(count: usize, sample: &Sample) -> Quantity {
    let seen = count as f64 / sample.plays.len() as f64;
    let games = sample.plays.len() as f64 + 4.0;
    let centre = (count as f64 + 2.0) / games;
    let margin = COVERAGE * (centre * (1.0 - centre) / games).sqrt() + (centre - seen).abs();
    Quantity::estimate(seen, margin)
}

fn finished(sample: &Sample) -> impl Iterator<Item = &Play> {
    sample.plays.iter().filter(|play| play.ending.is_some())
}

pub(crate) fn within(sample: &Sample, turns: u64) -> Quantity {
    share(finished(sample).filter(|play| play.turns <= turns as f64).count(), sample)
}

pub(crate) fn answers(sample: &Sample, endings: usize) -> Answers {
    let mut counts = vec![0; endings];
    for ending in sample.plays.iter().filter_map(|play| play.ending) {
        counts[ending as usize] += 1;
    }
    let count: usize = counts.iter().sum();
    let games = count as f64;
    let mean = finished(sample).map(|play| play.turns).sum::<f64>() / games;
    let std_dev = (finished(sample).map(|play| (play.turns - mean).powi(2)).sum::<f64>()
        / (games - 1.0))
        .sqrt();
    let fourth =
        finished(sample).map(|play| ((play.turns - mean) / std_dev).powi(4)).sum::<f64>() / games;
    let turns = Quantity::estimate(mean, COVERAGE * std_dev / games.sqrt());
    // The variance of a sample's standard deviation is about s^2 (kurtosis - 1) / 4n.
    let margin = COVERAGE * std_dev * ((fourth - 1.0).max(0.0) / (4.0 * games)).sqrt();
    let spread = Quantity::estimate(std_dev, margin);
    let may_stick = !sample.stuck.is_empty();
    let certain = |chance| Quantity::estimate(chance, 0.0);
    let chance =
        |count| if endings == 1 && !may_stick { certain(1.0) } else { share(count, sample) };
    Answers {
        turns_if_finished: (may_stick && count > 1).then(|| turns.clone()),
        expected_turns: if may_stick { Quantity::infinite() } else { turns },
        std_dev: if may_stick { Quantity::infinite() } else { spread },
        finish: if may_stick { share(count, sample) } else { certain(1.0) },
        never: if may_stick { share(sample.plays.len() - count, sample) } else { certain(0.0) },
        endings: counts.into_iter().map(chance).collect(),
        reward: None,
    }
}
