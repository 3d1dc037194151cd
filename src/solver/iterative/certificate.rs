//! A proven bound on the relative error of every entry of an approximate solution.
//!
//! `(I - P)^-1` has no negative entry. So if a supersolution `z` has `z - P z >= |c + P x - x| / r` in
//! every row, then `x` is within `r z` of the solution. The derivation is in docs/bounds.md.

use super::krylov::{Estimate, Side};
use super::operator::RUN;
use crate::number::Scalar;
use crate::parallel::pairs_by_rows;

/// The solution must lie between this and its inverse, far from the values that were flushed.
const SMALLEST: f64 = 1e-60;

/// An estimate, put into its equations.
pub(super) struct Residual {
    pub values: Vec<f64>,
    /// `c + P x - x` as computed, and at least its true size.
    pub signed: Vec<f64>,
    pub sizes: Vec<f64>,
}

/// Positive `values`, and `margins` that are positive and at most `z - P z`.
pub(super) struct Supersolution {
    pub values: Vec<f64>,
    pub margins: Vec<f64>,
}

impl Residual {
    pub fn of(side: Side<'_>, c: &[f64], x: &Estimate) -> Self {
        let operator = side.operator;
        let offsets = &x.offsets[..];
        let clusters = side.clusters.filter(|_| !x.levels.is_empty());
        let image = |term: fn(f64) -> f64| {
            let mut image = vec![0.0; c.len()];
            clusters.inspect(|clusters| clusters.add_image(&x.levels, 0, term, &mut image));
            image
        };
        let (image, image_sizes) = (image(|term| term), image(f64::abs));
        let (signed, sizes) = pairs_by_rows(c.len(), operator.matrix.entries(), |state| {
            let mut onward = 0.0;
            let mut terms = 0.0;
            let (targets, chances) = operator.matrix.slices(state);
            for (targets, chances) in targets.chunks(RUN).zip(chances.chunks(RUN)) {
                let mut run = 0.0;
                for (&target, chance) in targets.iter().zip(chances) {
                    run += chance * offsets[target as usize];
                    terms += chance * offsets[target as usize].abs();
                }
                onward += run;
            }
            let signed = (c[state] - image[state]) + (onward - offsets[state]);
            let terms = c[state] + image_sizes[state] + terms + offsets[state].abs();
            // The links to other clusters are added one by one.
            let links = if x.levels.len() > 1 { targets.len() as f64 } else { 0.0 };
            let rounding =
                operator.rounding(state) * terms + links * f64::UNIT * image_sizes[state];
            // What was flushed is far less than the last term.
            (signed, signed.abs() + rounding + SMALLEST * 1e-20)
        });
        let level = |state| clusters.map_or(0.0, |clusters| clusters.level(&x.levels, state));
        let values =
            Vec::from_iter(offsets.iter().enumerate().map(|(state, offset)| level(state) + offset));
        Self { values, signed, sizes }
    }

    pub fn is_in_range(&self) -> bool {
        self.values.iter().all(|value| (SMALLEST..1.0 / SMALLEST).contains(value))
    }

    /// The bound that the true solution gives as its own supersolution, whose margins are `c`.
    pub fn error_by_costs(&self, c: &[f64]) -> f64 {
        self.proven(largest_ratio(&self.sizes, c))
    }

    pub fn error_by(&self, supersolution: &Supersolution) -> f64 {
        let Supersolution { values, margins } = supersolution;
        self.proven(largest_ratio(&self.sizes, margins) * largest_ratio(values, &self.values))
    }

    fn proven(&self, error: f64) -> f64 {
        if error < 0.5 && self.is_in_range() { error * 1.001 } else { f64::INFINITY }
    }

    /// This estimate as a supersolution, if its residual is below its costs `c`.
    pub fn supersolution(&self, c: &[f64]) -> Option<Supersolution> {
        let margins = Vec::from_iter(c.iter().zip(&self.sizes).map(|(cost, size)| cost - size));
        let is_proven = self.is_in_range() && margins.iter().all(|&margin| margin > 0.0);
        is_proven.then(|| Supersolution { values: self.values.clone(), margins })
    }
}

/// The largest size of a ratio of two like entries; infinite if any is not a number.
fn largest_ratio(above: &[f64], below: &[f64]) -> f64 {
    let bits = above
        .iter()
        .zip(below)
        .fold(0, |bits, (above, below)| (above / below).abs().to_bits().max(bits));
    f64::from_bits(bits.min(f64::INFINITY.to_bits()))
}
