//! Scales, their ticks, and short labels for numbers.

/// One axis of a chart.
#[derive(Clone)]
pub(in crate::report) struct Axis {
    pub(super) title: String,
    is_log: bool,
    is_whole: bool,
    is_percent: bool,
    range: Option<(f64, f64)>,
}

impl Axis {
    /// An axis with even steps.
    pub fn linear(title: impl Into<String>) -> Self {
        Self { title: title.into(), is_log: false, is_whole: false, is_percent: false, range: None }
    }

    /// An axis in powers of ten. Points that are not positive on it are left out.
    pub fn log(title: impl Into<String>) -> Self {
        Self { is_log: true, ..Self::linear(title) }
    }

    /// Puts ticks on whole numbers only.
    pub fn whole(self) -> Self {
        Self { is_whole: true, ..self }
    }

    /// Labels fractions in percent.
    pub fn percent(self) -> Self {
        Self { is_percent: true, ..self }
    }

    /// Shows exactly `low..=high`, rather than round numbers about the data.
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { range: Some((low, high)), ..self }
    }

    pub(super) fn shows(&self, value: f64) -> bool {
        value.is_finite() && (!self.is_log || value > 0.0)
    }

    fn stretch(&self, value: f64) -> f64 {
        if self.is_log { value.log10() } else { value }
    }

    /// The scale that shows `values`, with about `ticks` ticks. A linear one includes zero.
    pub(super) fn fit(&self, values: impl Iterator<Item = f64>, ticks: f64) -> Scale<'_> {
        let (mut low, mut high) = match self.range {
            Some((low, high)) => (self.stretch(low), self.stretch(high)),
            None => values
                .map(|value| self.stretch(value))
                .chain((!self.is_log).then_some(0.0))
                .fold(None, |range, value| {
                    let (low, high) = range.unwrap_or((value, value));
                    Some((value.min(low), value.max(high)))
                })
                .unwrap_or((0.0, 1.0)),
        };
        if high <= low {
            high = low + low.abs().max(1.0);
        }
        let least = if self.is_log || self.is_whole { 1.0 } else { 1e-300 };
        let step = round_step((high / ticks - low / ticks).max(least));
        if self.range.is_none() {
            (low, high) =
                ((low / step).floor() * step, ((high / step).ceil() * step).min(f64::MAX));
        }
        Scale { axis: self, low, high, step }
    }
}

/// The least of 1, 2 and 5 times a power of ten that is not below `rough`.
fn round_step(rough: f64) -> f64 {
    let power = 10_f64.powf(rough.log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|factor| factor * power);
    steps.into_iter().find(|&step| step >= rough * 0.999).unwrap_or(10.0 * power)
}

/// An axis with its range, which on a logarithmic one is in exponents.
pub(super) struct Scale<'a> {
    axis: &'a Axis,
    low: f64,
    high: f64,
    step: f64,
}

impl Scale<'_> {
    /// Where `value` lies, from 0 to 1. What is beyond the range lies at its end.
    pub fn share(&self, value: f64) -> f64 {
        ((self.axis.stretch(value) - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    /// The share and the label of each tick.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let first = (self.low / self.step - 1e-9).ceil();
        let places = (0..32).map(|index| (first + f64::from(index)) * self.step);
        let tick = |place: f64| {
            let value = if self.axis.is_log { 10_f64.powf(place) } else { place + 0.0 };
            let label =
                if self.axis.is_percent { short(value * 100.0) + "%" } else { short(value) };
            (self.share(value), label)
        };
        places.take_while(|&place| place <= self.high + self.step * 1e-9).map(tick).collect()
    }
}

/// A number to six digits in few characters: `0.25`, `1500`, `20k`, `1.5M`, `1e-7`.
pub(in crate::report) fn short(value: f64) -> String {
    let rounded = |value: f64| format!("{value:.5e}").parse().unwrap_or(value);
    match rounded(value).abs() {
        0.0 | 1e-3..1e4 => rounded(value).to_string(),
        1e4..1e6 => format!("{}k", rounded(value / 1e3)),
        1e6..1e9 => format!("{}M", rounded(value / 1e6)),
        _ => format!("{:e}", rounded(value)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis, values: &[f64]) -> Vec<String> {
        axis.fit(values.iter().copied(), 5.0).ticks().into_iter().map(|tick| tick.1).collect()
    }

    #[test]
    fn ticks_are_round_numbers_about_the_data() {
        assert_eq!(labels(&Axis::linear(""), &[0.03, 0.27]), ["0", "0.1", "0.2", "0.3"]);
        assert_eq!(labels(&Axis::linear("").whole(), &[2.0]), ["0", "1", "2"]);
        assert_eq!(labels(&Axis::log(""), &[2e3, 1e6]), ["1000", "10k", "100k", "1M"]);
        assert_eq!(labels(&Axis::log(""), &[2e-9, 3e-8]), ["1e-9", "1e-8", "1e-7"]);
        assert_eq!(labels(&Axis::log(""), &[]), ["1", "10"]);
    }
}
