//! How many steps a span of time has: so many, or by uniformization (Jensen 1953) a Poisson number.

use crate::number::{Precise, Slack};

#[derive(Clone, Copy)]
pub(crate) enum Clock {
    Steps(u64),
    /// With this mean.
    Poisson(Precise),
}

impl Clock {
    pub(super) fn mean(self) -> Precise {
        match self {
            Self::Steps(steps) => Precise::from_count(steps),
            Self::Poisson(mean) => mean,
        }
    }

    /// The fewest and the most steps, but for a chance of at most `e^-depth` on each side: Chernoff's bound
    /// below, and above Bernstein's or, for a small mean, Chernoff's.
    pub(super) fn range(self, depth: f64) -> (u64, u64) {
        let mean = match self {
            Self::Steps(steps) => return (steps, steps),
            Self::Poisson(mean) if mean.is_zero() => return (0, 0),
            // Both ends saturate long before this, and an infinite mean would leave the lower one NaN.
            Self::Poisson(mean) => mean.to_f64().min(1e30),
        };
        let depth = depth + 1.0;
        let reach = (2.0 * mean * depth).sqrt();
        let fewest = mean * (1.0 - 1e-15) - reach;
        let mut most = mean * (1.0 + 1e-15) + reach + depth + 1.0;
        if mean < depth {
            // Newton's method stays above the root of `k ln(k / mean) - k + mean = depth`.
            let ln_mean = self.mean().log2() * std::f64::consts::LN_2;
            for _ in 0..3 {
                most = (most - mean + depth) / (most.ln() - ln_mean) + 2.0;
            }
        }
        (fewest as u64, most as u64)
    }

    /// The chance of each number of steps from `first` to `last`, given that it is one of those.
    pub(super) fn chances(self, first: u64, last: u64) -> (Vec<Precise>, Slack) {
        let mut weights = vec![Precise::one()];
        for steps in first + 1..=last {
            weights.push(weights[weights.len() - 1] * self.mean() / Precise::from_count(steps));
        }
        let total = weights.iter().fold(Precise::zero(), |total, &weight| total + weight);
        let slack = Slack::roundings::<Precise>(10 * (weights.len() - 1));
        (weights.into_iter().map(|weight| weight / total).collect(), slack)
    }
}

/// At least `e^-depth`.
pub(super) fn rarity(depth: f64) -> Precise {
    Precise::one().times_power_of_two(-(depth * std::f64::consts::LOG2_E) as i128)
}
