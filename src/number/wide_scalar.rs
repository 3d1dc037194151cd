//! Wide numbers as an arithmetic to solve in.

use super::double_double::DoubleDouble;
use super::exact::Exact;
use super::scalar::{Dense, FLOOR, Real, Scalar, add_multiple, are_in_range};
use super::wide::{Mantissa, Precise, Wide, split};
use crate::simd::vectorized;

impl<M: Mantissa> Scalar for Wide<M> {
    type Wider = Self;

    const UNIT: f64 = M::UNIT;
    const NANOSECONDS: f64 = M::NANOSECONDS;

    #[inline(always)]
    fn one() -> Self {
        Self::one()
    }

    fn from_exact(value: &Exact) -> Self {
        let nearest = value.to_f64();
        let double_suffices =
            Self::HAS_DOUBLE_DIGITS && nearest.is_finite() && nearest.abs() > f64::MIN_POSITIVE;
        if value.is_double() || double_suffices {
            Self::from_f64(nearest)
        } else {
            value.to_precise().convert()
        }
    }

    #[inline(always)]
    fn is_zero(&self) -> bool {
        Self::is_zero(self)
    }

    #[inline(always)]
    fn plus(&self, other: &Self) -> Self {
        *self + *other
    }

    #[inline(always)]
    fn times(&self, other: &Self) -> Self {
        *self * *other
    }

    #[inline(always)]
    fn over(&self, other: &Self) -> Self {
        *self / *other
    }

    #[inline(always)]
    fn in_range(&self) -> bool {
        self.is_moderate()
    }

    fn add_matrix_product(c: &mut [Self], stride: usize, a: Dense<'_, Self>, b: Dense<'_, Self>) {
        if const { Self::HAS_DOUBLE_DIGITS } {
            add_scaled_product(c, stride, &a, &b)
        } else {
            add_product(c, stride, &a, &b)
        }
    }

    #[inline(always)]
    fn add_product(&mut self, a: &Self, b: &Self) {
        if const { Self::HAS_DOUBLE_DIGITS } {
            let (product, steps) = a.unscaled_product(b);
            *self = self.plus_unscaled(product, steps);
        } else {
            *self = *self + *a * *b;
        }
    }

    #[inline(always)]
    fn to_narrow(&self) -> Option<f64> {
        let plain = self.to_plain().filter(|_| Self::HAS_DOUBLE_DIGITS)?;
        Some(plain.widen().high).filter(f64::is_safe_weight)
    }

    #[inline(always)]
    fn in_doubles<'a>(
        values: impl Iterator<Item = &'a Self> + Clone,
        doubles: &mut Vec<f64>,
    ) -> Option<Self> {
        let top = values.clone().map(Self::magnitude).fold(i64::MIN, i64::max);
        doubles.clear();
        doubles.extend(values.map(|value| value.below(top).unwrap_or(f64::NAN)));
        (Self::HAS_DOUBLE_DIGITS && are_in_range(doubles.iter())).then(|| Self::of_magnitude(top))
    }

    #[inline(always)]
    fn to_floored(&self) -> f64 {
        if self.is_zero() { 0.0 } else { self.to_double().max(FLOOR) }
    }

    #[inline(always)]
    fn from_double(value: f64) -> Self {
        Self::from_f64(value)
    }
}

impl From<f64> for Wide {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self::from_f64(value)
    }
}

impl TryFrom<Wide> for f64 {
    type Error = ();

    /// Fails out of the safe range.
    #[inline(always)]
    fn try_from(value: Wide) -> Result<f64, ()> {
        value.to_plain().ok_or(())
    }
}

impl<M: Mantissa> Real for Wide<M> {
    #[inline(always)]
    fn minus(&self, other: &Self) -> Self {
        *self - *other
    }

    #[inline(always)]
    fn size(&self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn to_double(&self) -> f64 {
        self.to_plain().map_or_else(|| self.to_f64(), |plain| plain.widen().high)
    }

    #[inline(always)]
    fn to_precise(&self) -> Precise {
        self.convert()
    }

    fn from_precise(value: Precise) -> Self {
        value.convert()
    }
}

/// `C += A B`, where `c` holds C row by row, `stride` apart.
///
/// Testing the exponent after every operation keeps a loop from being vectorized. Nearly all entries
/// are of a size where no product can leave the range of doubles, so those are multiplied plainly.
fn add_product<M: Mantissa>(
    c: &mut [Wide<M>],
    stride: usize,
    a: &Dense<'_, Wide<M>>,
    b: &Dense<'_, Wide<M>>,
) {
    let width = b.columns;
    let mut highs = vec![0.0; b.rows * width];
    let mut lows = vec![0.0; b.rows * width];
    let mut extremes = Vec::new();
    for k in 0..b.rows {
        for (column, entry) in b.row(k).iter().enumerate() {
            match entry.to_plain().map(M::widen) {
                Some(digits) => {
                    highs[k * width + column] = digits.high;
                    lows[k * width + column] = digits.low;
                }
                None => extremes.push((k, column, entry)),
            }
        }
    }
    let join = |high, low| M::narrow(DoubleDouble { high, low });
    let mut sum_highs = vec![0.0; width];
    let mut sum_lows = vec![0.0; width];
    for i in 0..a.rows {
        let row = &mut c[i * stride..][..width];
        let factors = a.row(i);
        for (k, factor) in factors.iter().enumerate().filter(|(_, factor)| !factor.is_zero()) {
            let Some(factor) = factor.to_plain() else {
                add_multiple(row, factor, b.row(k));
                continue;
            };
            vectorized(
                #[inline(always)]
                || {
                    let terms = highs[k * width..][..width].iter().zip(&lows[k * width..][..width]);
                    for ((sum_high, sum_low), (&high, &low)) in
                        sum_highs.iter_mut().zip(&mut sum_lows).zip(terms)
                    {
                        let sum = (join(*sum_high, *sum_low) + factor * join(high, low)).widen();
                        (*sum_high, *sum_low) = (sum.high, sum.low);
                    }
                },
            );
        }
        for ((sum, high), low) in row.iter_mut().zip(&mut sum_highs).zip(&mut sum_lows) {
            sum.add(&Wide::from_plain(join(high.take(), low.take())));
        }
        for &(k, column, entry) in
            extremes.iter().filter(|extreme| factors[extreme.0].to_plain().is_some())
        {
            row[column].add_product(&factors[k], entry);
        }
    }
}

/// `C += A B` for wide doubles. Each row of A and each column of B is scaled to its largest entry, so
/// that nearly all of them make a product of plain doubles.
fn add_scaled_product<M: Mantissa>(
    c: &mut [Wide<M>],
    stride: usize,
    a: &Dense<'_, Wide<M>>,
    b: &Dense<'_, Wide<M>>,
) {
    let height = a.rows;
    let depth = b.rows;
    let width = b.columns;
    let top = |i: usize| a.row(i).iter().map(Wide::magnitude).fold(i64::MIN, i64::max);
    let tops = Vec::from_iter((0..height).map(top));
    let mut heads = vec![i64::MIN; width];
    for k in 0..depth {
        for (head, entry) in heads.iter_mut().zip(b.row(k)) {
            *head = entry.magnitude().max(*head);
        }
    }
    let mut left = Vec::with_capacity(height * depth);
    let mut right = Vec::with_capacity(depth * width);
    let mut extremes = Vec::new();
    for k in 0..depth {
        for (column, (entry, &head)) in b.row(k).iter().zip(&heads).enumerate() {
            right.push(entry.below(head).unwrap_or_else(|| {
                extremes.push((k, column, entry));
                0.0
            }));
        }
    }
    for (i, &top) in tops.iter().enumerate() {
        let row = &mut c[i * stride..][..width];
        for (k, factor) in a.row(i).iter().enumerate() {
            left.push(factor.below(top).unwrap_or_else(|| {
                vectorized(
                    #[inline(always)]
                    || add_multiple(row, factor, b.row(k)),
                );
                0.0
            }));
        }
        let plain = extremes.iter().filter(|extreme| left[i * depth + extreme.0] != 0.0);
        for &(k, column, entry) in plain {
            row[column].add_product(&a.row(i)[k], entry);
        }
    }
    let mut sums = vec![0.0; height * width];
    let block = |values, rows, columns| Dense { values, rows, columns, stride: columns };
    let (left, right) = (block(&left, height, depth), block(&right, depth, width));
    f64::add_matrix_product(&mut sums, width, left, right);
    vectorized(
        #[inline(always)]
        || {
            for (i, (sums, &top)) in sums.chunks_exact(width).zip(&tops).enumerate() {
                for ((entry, &sum), &head) in c[i * stride..].iter_mut().zip(sums).zip(&heads) {
                    let (sum, steps) = split(sum);
                    *entry = entry.plus_unscaled(sum, steps.wrapping_add(top).wrapping_add(head));
                }
            }
        },
    );
}
