//! The equations with each row scaled to whole numbers.

use std::ops::Mul;

use dashu_base::{BitTest, Gcd};
use dashu_int::{IBig, UBig};

use crate::budget::Budget;
use crate::chain::Weighted;
use crate::error::Result;
use crate::graph::{Components, Graph};
use crate::number::Rational;
use crate::solver::Direction;

/// The matrix `A` over the live states, which are indexed in increasing order.
#[derive(Default)]
pub(super) struct IntegerSystem {
    pub states: Vec<usize>,
    /// The sum of each row's weights, with its loop.
    pub totals: Vec<IBig>,
    /// Transitions out of the live states: an index, a state and a weight.
    pub exits: Vec<(usize, usize, IBig)>,
    diagonal: Vec<IBig>,
    /// Transitions between different live states: two indices and a weight.
    inner: Vec<(u32, u32, IBig)>,
}

/// The numerators of `fractions` over their least common denominator, and that denominator.
pub(super) fn common_denominator<'a>(
    fractions: impl Iterator<Item = &'a Rational> + Clone,
) -> (Vec<IBig>, UBig) {
    let mut common = UBig::ONE;
    for denominator in fractions.clone().map(Rational::denominator) {
        if !denominator.is_one() && !(&common % denominator).is_zero() {
            common *= denominator / (&common).gcd(denominator);
        }
    }
    let scaled = |fraction: &Rational| fraction.numerator() * (&common / fraction.denominator());
    (fractions.map(scaled).collect(), common)
}

impl IntegerSystem {
    /// The memory that it takes for a whole chain whose weights are short.
    pub fn bytes(graph: Graph<'_>) -> f64 {
        200.0 * graph.len() as f64 + 64.0 * graph.targets.len() as f64
    }

    pub fn new(rows: &Weighted<'_, Rational>, live: &Components, budget: &Budget) -> Result<Self> {
        let (states, indices) = live.numbered(rows.graph.len());
        let mut system = Self::default();
        for (index, &state) in states.iter().enumerate() {
            let (weights, _) = common_denominator(rows.row(state).map(|(_, weight)| weight));
            let total: IBig = weights.iter().sum();
            let mut leaving = total.clone();
            for ((target, _), weight) in rows.row(state).zip(weights) {
                match indices[target] {
                    _ if target == state => leaving -= weight,
                    Some(column) => system.inner.push((index as u32, column, weight)),
                    None => system.exits.push((index, target, weight)),
                }
            }
            system.totals.push(total);
            system.diagonal.push(leaving);
            budget.check_time()?;
        }
        Ok(Self { states, ..system })
    }

    pub fn len(&self) -> usize {
        self.states.len()
    }

    pub fn entries(&self) -> usize {
        self.inner.len() + self.len()
    }

    /// Bounds the bits that it takes to fix the solution's fractions. No minor of an M-matrix with
    /// a whole diagonal exceeds the product of that diagonal, and Cramer's rule adds the right side.
    pub fn most_bits(&self, right: &[IBig]) -> usize {
        let log2 = |number: &IBig| number.to_f64().value().log2().min(number.bit_len() as f64);
        2 * (self.diagonal.iter().map(log2).sum::<f64>() as usize
            + right.iter().sum::<IBig>().bit_len())
    }

    /// `residual -= A x`, or `A' x`.
    pub fn subtract_product<X>(
        &self,
        direction: Direction,
        residual: &mut [IBig],
        x: impl Fn(usize) -> X,
    ) where
        for<'w> &'w IBig: Mul<X, Output = IBig>,
    {
        for (index, leaving) in self.diagonal.iter().enumerate() {
            residual[index] -= leaving * x(index);
        }
        for (from, to, weight) in &self.inner {
            let (row, column) =
                if direction == Direction::Totals { (from, to) } else { (to, from) };
            residual[*row as usize] += weight * x(*column as usize);
        }
    }
}
