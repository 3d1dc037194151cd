//! BiCGSTAB (van der Vorst 1992), for a correction to a solution.
//!
//! Nothing here is trusted: the certificate judges whatever comes out.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::clusters::Clusters;
use super::operator::Operator;
use crate::error::Result;
use crate::number::dot;
use crate::simd::vectorized;
use crate::solver::equations::Goal;

/// The sweeps that are left, and the time.
pub(super) struct Allowance<'a> {
    pub sweeps: usize,
    pub goal: &'a Goal,
}

/// The equations `(I - P) x = b` of a component, or their transpose.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub operator: &'a Operator,
    /// The slow modes, if they are to be shifted.
    pub clusters: Option<&'a Clusters>,
    pub is_transposed: bool,
}

/// A solution as a level for each cluster, if any, and an offset for each state. The levels can be huge
/// without costing the residual any digits.
#[derive(Clone)]
pub(super) struct Estimate {
    pub levels: Vec<f64>,
    pub offsets: Vec<f64>,
}

fn product(a: &[f64], b: &[f64]) -> f64 {
    vectorized(
        #[inline(always)]
        || dot(a, b),
    )
}

impl Side<'_> {
    pub fn zero(&self) -> Estimate {
        let levels = self.clusters.filter(|_| !self.is_transposed).map_or(0, Clusters::count);
        Estimate { levels: vec![0.0; levels], offsets: vec![0.0; self.operator.len()] }
    }

    /// Adds to `x` about the solution for the right side `residual`. Stops once that seems to have
    /// fallen by `reduction`, with each entry taken times its one of the `scales`, if there are any.
    pub fn correct(
        &self,
        x: &mut Estimate,
        residual: &[f64],
        scales: Option<&[f64]>,
        reduction: f64,
        allowance: &mut Allowance<'_>,
    ) -> Result<()> {
        let Self { operator, clusters, is_transposed } = *self;
        let (len, goal, scale) = (operator.len(), allowance.goal, operator.smooth_scale());
        let levels =
            |clusters: &Clusters, sums: Vec<f64>| clusters.solve(&sums, scale, is_transposed, goal);
        let spread = |clusters: &Clusters, levels: &[f64], vector: &mut [f64]| {
            vector
                .iter_mut()
                .enumerate()
                .for_each(|(state, entry)| *entry = clusters.level(levels, state))
        };
        let (mut upper, mut shift, mut right) = (vec![0.0; len], vec![0.0; len], vec![0.0; len]);
        if let Some(clusters) = clusters.filter(|_| is_transposed) {
            spread(clusters, &levels(clusters, clusters.sums(|state| residual[state])), &mut shift);
        }
        operator.solve_lower(&mut right, |state, _| residual[state] + shift[state]);
        let apply = |v: &[f64], image: &mut [f64]| {
            operator.solve_upper(v, &mut upper);
            match clusters {
                Some(clusters) if is_transposed => {
                    spread(clusters, &levels(clusters, clusters.outflow(&upper)), &mut shift)
                }
                Some(clusters) => clusters.image(
                    &levels(clusters, clusters.sums(|state| upper[state])),
                    |term| term,
                    &mut shift,
                ),
                None => {}
            }
            operator.solve_lower(image, |state, pivot| {
                pivot * v[state] + (1.0 - 2.0 * pivot) * upper[state] + shift[state]
            });
            image.iter_mut().zip(&upper).for_each(|(image, upper)| *image += upper);
        };
        let solution = bicgstab(apply, right, scales, reduction, allowance)?;
        operator.solve_upper(&solution, &mut upper);
        if upper.iter().all(|change| change.is_finite()) {
            x.offsets.iter_mut().zip(&upper).for_each(|(offset, change)| *offset += change);
            if let Some(clusters) = clusters.filter(|_| !is_transposed) {
                let changes = levels(clusters, clusters.sums(|state| upper[state]));
                x.levels.iter_mut().zip(changes).for_each(|(level, change)| *level += change);
            }
        }
        Ok(())
    }
}

/// Also stops if the recurrence breaks down, or the sweeps run out.
fn bicgstab(
    mut apply: impl FnMut(&[f64], &mut [f64]),
    mut residual: Vec<f64>,
    scales: Option<&[f64]>,
    reduction: f64,
    allowance: &mut Allowance<'_>,
) -> Result<Vec<f64>> {
    let len = residual.len();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(allowance.sweeps as u64);
    let shadow = Vec::from_iter(
        (0..len).map(|state| random.random::<f64>() * scales.map_or(1.0, |scales| scales[state])),
    );
    let scaled_product = |a: &[f64], b: &[f64]| match scales {
        Some(scales) => {
            a.iter().zip(b).zip(scales).map(|((a, b), scale)| a * scale * (b * scale)).sum()
        }
        None => product(a, b),
    };
    // Sizes are ordered as their bits, and a maximum of integers is vectorized.
    let size = |v: &[f64]| {
        f64::from_bits(match scales {
            Some(scales) => v
                .iter()
                .zip(scales)
                .fold(0, |size, (entry, scale)| (entry * scale).abs().to_bits().max(size)),
            None => vectorized(
                #[inline(always)]
                || v.iter().fold(0, |size, entry| entry.abs().to_bits().max(size)),
            ),
        })
    };
    let (mut x, mut direction, mut image, mut change) =
        (vec![0.0; len], residual.clone(), vec![0.0; len], vec![0.0; len]);
    let (mut rho, first_size) = (product(&shadow, &residual), size(&residual));
    while allowance.sweeps > 0 {
        allowance.sweeps -= 1;
        apply(&direction, &mut image);
        let alpha = rho / product(&shadow, &image);
        if !alpha.is_finite() {
            break;
        }
        for ((x, residual), (direction, image)) in
            x.iter_mut().zip(&mut residual).zip(direction.iter().zip(&image))
        {
            *x += alpha * direction;
            *residual -= alpha * image;
        }
        if size(&residual) <= reduction * first_size {
            break;
        }
        allowance.sweeps = allowance.sweeps.saturating_sub(1);
        apply(&residual, &mut change);
        let omega = scaled_product(&change, &residual) / scaled_product(&change, &change);
        let next_rho = product(&shadow, &residual) - omega * product(&shadow, &change);
        let beta = next_rho / rho * (alpha / omega);
        if !omega.is_finite() {
            break;
        }
        vectorized(
            #[inline(always)]
            || {
                let vectors = x
                    .iter_mut()
                    .zip(&mut residual)
                    .zip(&mut direction)
                    .zip(change.iter().zip(&image));
                for (((x, residual), direction), (change, image)) in vectors {
                    *x += omega * *residual;
                    *residual -= omega * change;
                    *direction = *residual + beta * (*direction - omega * image);
                }
            },
        );
        let progress = size(&residual) / first_size;
        if progress <= reduction || !beta.is_finite() || !progress.is_finite() {
            break;
        }
        rho = next_rho;
        allowance.goal.budget.check_time()?;
        allowance.goal.budget.report("iterating", progress.ln() / reduction.ln());
    }
    Ok(x)
}
