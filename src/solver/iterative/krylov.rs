//! BiCGSTAB (van der Vorst 1992), for a correction to a solution.
//!
//! Nothing here is trusted: the certificate judges whatever comes out.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::clusters::Clusters;
use super::operator::{Block, Operator};
use crate::error::Result;
use crate::number::{Real, dot};
use crate::parallel::map_pieces;
use crate::simd::vectorized;
use crate::solver::{Direction, Goal};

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

impl Side<'_> {
    pub fn zero(&self) -> Estimate {
        let levels = self.clusters.filter(|_| !self.is_transposed).map_or(0, Clusters::count);
        Estimate { levels: vec![0.0; levels], offsets: vec![0.0; self.operator.len()] }
    }

    /// Adds to `x` about the solution for the right side `residual`. Stops once that seems to have
    /// fallen by `reduction`, with each entry taken times its one of the `scales`, if there are any; or
    /// the recurrence breaks down, or the sweeps run out.
    pub fn correct(
        &self,
        x: &mut Estimate,
        residual: &[f64],
        scales: Option<&[f64]>,
        reduction: f64,
        allowance: &mut Allowance<'_>,
    ) -> Result<()> {
        let Self { operator, clusters, is_transposed } = *self;
        let goal = allowance.goal;
        let scale = operator.smooth_scale();
        let seed = allowance.sweeps;
        let direction = if is_transposed { Direction::Visits } else { Direction::Totals };
        let levels = |parts: &[Vec<f64>]| {
            clusters.map_or(Vec::new(), |clusters| clusters.solve(parts, scale, direction, goal))
        };
        let shifted = clusters
            .filter(|_| is_transposed)
            .map(|clusters| (clusters, levels(&[clusters.sums(0, residual)])));
        let part = |block| Part::new(block, residual, shifted.as_ref(), scales, seed);
        let mut parts = map_pieces(&operator.blocks, part);
        let mut upper = vec![0.0; operator.len()];

        // Takes a step, and finds the image of the vector that it leaves. Gives the residual's size,
        // and the products of `Part::image`.
        let mut apply = |parts: &mut [Part<'_>], step: Step| {
            let pieces = parts.iter_mut().zip(upper.chunks_mut(operator.blocks[0].states.len()));
            let updated = map_pieces(pieces, |(part, upper)| {
                let size = part.update(step);
                let first = part.block.states.start;
                part.block.solve_upper(step.vector(part), upper);
                match clusters {
                    Some(clusters) if is_transposed => (size, clusters.outflow(first, upper)),
                    Some(clusters) => (size, clusters.sums(first, upper)),
                    None => (size, Vec::new()),
                }
            });
            let (sizes, sums): (Vec<_>, Vec<_>) = updated.into_iter().unzip();
            let levels = levels(&sums);
            if let Step::Last = step {
                for (offset, change) in x.offsets.iter_mut().zip(&upper) {
                    *offset += change;
                }
                for (level, change) in x.levels.iter_mut().zip(levels) {
                    *level += change;
                }
                return (0.0, [0.0; 4]);
            }
            let products = map_pieces(parts, |part| part.image(step, self, &levels, &upper));
            let total = |index: usize| products.iter().map(|products| products[index]).sum();
            (f64::largest(&sizes), std::array::from_fn(total))
        };

        let mut step = Step::Full { omega: 0.0, beta: 0.0 };
        let mut first_size = None;
        let mut rho = 0.0;
        let mut alpha = 0.0;
        while allowance.sweeps > 0 {
            allowance.sweeps -= 1;
            let (size, [along, own, square, residual]) = apply(&mut parts, step);
            let progress = size / *first_size.get_or_insert(size);
            step = if let Step::Full { .. } = step {
                (rho, alpha) = (residual, residual / along);
                Step::Half { alpha }
            } else {
                let omega = own / square;
                Step::Full { omega, beta: (residual - omega * along) / rho * (alpha / omega) }
            };
            if progress <= 3.0 * reduction || !step.is_finite() {
                break;
            }
            goal.budget.check_time()?;
            goal.budget.report("iterating", progress.ln() / reduction.ln());
        }
        if step.is_finite() {
            map_pieces(&mut parts, |part| part.update(step));
        }
        if parts.iter().all(|part| part.solution.iter().all(|entry| entry.is_finite())) {
            apply(&mut parts, Step::Last);
        }
        Ok(())
    }
}

/// The two halves of an iteration, and the use of their result.
#[derive(Clone, Copy)]
enum Step {
    /// Along the direction, which leaves a residual to multiply.
    Half {
        alpha: f64,
    },
    /// Along that residual, which leaves a new direction.
    Full {
        omega: f64,
        beta: f64,
    },
    Last,
}

impl Step {
    fn is_finite(self) -> bool {
        match self {
            Self::Half { alpha } => alpha.is_finite(),
            Self::Full { omega, beta } => (omega + beta).is_finite(),
            Self::Last => true,
        }
    }

    fn vector<'p>(self, part: &'p Part<'_>) -> &'p [f64] {
        match self {
            Self::Half { .. } => &part.residual,
            Self::Full { .. } => &part.direction,
            Self::Last => &part.solution,
        }
    }
}

/// One block's entries of the vectors.
struct Part<'a> {
    block: &'a Block,
    scales: Option<&'a [f64]>,
    shadow: Vec<f64>,
    solution: Vec<f64>,
    residual: Vec<f64>,
    direction: Vec<f64>,
    /// The images of the direction and of the residual.
    images: [Vec<f64>; 2],
}

impl<'a> Part<'a> {
    fn new(
        block: &'a Block,
        right: &[f64],
        shift: Option<&(&Clusters, Vec<f64>)>,
        scales: Option<&'a [f64]>,
        seed: usize,
    ) -> Self {
        let states = block.states.clone();
        let zeros = || vec![0.0; block.states.len()];
        let mut residual = right[states.clone()].to_vec();
        let scales = scales.map(|scales| &scales[states.clone()]);
        if let Some((clusters, levels)) = shift {
            clusters.add_levels(levels, states.start, &mut residual);
        }
        block.solve_lower(&mut residual);
        let mut random = Xoshiro256PlusPlus::seed_from_u64((seed + states.start) as u64);
        let shadow = (0..states.len())
            .map(|state| random.random::<f64>() * scales.map_or(1.0, |scales| scales[state]))
            .collect();
        let images = [zeros(), zeros()];
        Self { block, scales, shadow, solution: zeros(), residual, direction: zeros(), images }
    }

    /// Gives the size of the new residual.
    fn update(&mut self, step: Step) -> f64 {
        let Self { solution, residual, direction, images: [image, change], scales, .. } = self;
        vectorized(
            #[inline(always)]
            || {
                let vectors =
                    solution.iter_mut().zip(&mut *residual).zip(direction.iter_mut().zip(&*image));
                match step {
                    Step::Half { alpha } => {
                        for ((x, residual), (direction, image)) in vectors {
                            *x += alpha * *direction;
                            *residual -= alpha * image;
                        }
                    }
                    Step::Full { omega, beta } => {
                        for (((x, residual), (direction, image)), change) in vectors.zip(&*change) {
                            *x += omega * *residual;
                            *residual -= omega * change;
                            *direction = *residual + beta * (*direction - omega * image);
                        }
                    }
                    Step::Last => {}
                }
                // Sizes are ordered as their bits, and a maximum of integers is vectorized.
                f64::from_bits(match scales {
                    Some(scales) => residual
                        .iter()
                        .zip(*scales)
                        .fold(0, |size, (entry, scale)| (entry * scale).abs().to_bits().max(size)),
                    None => residual.iter().fold(0, |size, entry| entry.abs().to_bits().max(size)),
                })
            },
        )
    }

    /// Finds the image of the vector that `step` left. Gives its products with the shadow, the residual
    /// and itself, and that of the shadow with the residual.
    fn image(&mut self, step: Step, side: &Side<'_>, levels: &[f64], upper: &[f64]) -> [f64; 4] {
        let is_half = matches!(step, Step::Half { .. });
        let first = self.block.states.start;
        let mut image = std::mem::take(&mut self.images[usize::from(is_half)]);
        image.fill(0.0);
        match side.clusters {
            Some(clusters) if side.is_transposed => clusters.add_levels(levels, first, &mut image),
            Some(clusters) => clusters.add_image(levels, first, |term| term, &mut image),
            None => {}
        }
        self.block.finish_product(step.vector(self), upper, &mut image);
        let products = vectorized(
            #[inline(always)]
            || {
                let with = |other: &[f64]| match self.scales {
                    _ if !is_half => 0.0,
                    Some(scales) => image
                        .iter()
                        .zip(other)
                        .zip(scales)
                        .map(|((a, b), scale)| a * scale * (b * scale))
                        .sum(),
                    None => dot(&image, other),
                };
                let along = dot(&image, &self.shadow);
                [along, with(&self.residual), with(&image), dot(&self.residual, &self.shadow)]
            },
        );
        self.images[usize::from(is_half)] = image;
        products
    }
}
