//! Matrix products of wide numbers, on their bare digits.
//!
//! Testing the exponent after every operation keeps a loop from being vectorized. Nearly all entries
//! are of a size where no product can leave the range of doubles, so those are multiplied plainly.

use super::wide::Mantissa;
use super::{Dense, DoubleDouble, Scalar, Wide};
use crate::simd::vectorized;

/// `C += A B`, where `c` holds C row by row, `stride` apart.
pub(super) fn add_product<M: Mantissa>(
    c: &mut [Wide<M>],
    stride: usize,
    a: &Dense<'_, Wide<M>>,
    b: &Dense<'_, Wide<M>>,
) {
    let width = b.columns;
    let (mut highs, mut lows) = (vec![0.0; b.rows * width], vec![0.0; b.rows * width]);
    let mut extremes = Vec::new();
    for k in 0..b.rows {
        for (column, entry) in b.row(k).iter().enumerate() {
            match entry.to_plain().map(M::widen) {
                Some(digits) => {
                    (highs[k * width + column], lows[k * width + column]) =
                        (digits.high, digits.low)
                }
                None => extremes.push((k, column, entry)),
            }
        }
    }
    let join = |high, low| M::narrow(DoubleDouble { high, low });
    let (mut sum_highs, mut sum_lows) = (vec![0.0; width], vec![0.0; width]);
    for i in 0..a.rows {
        let (row, factors) = (&mut c[i * stride..][..width], a.row(i));
        for (k, factor) in factors.iter().enumerate().filter(|(_, factor)| !factor.is_zero()) {
            let Some(factor) = factor.to_plain() else {
                row.iter_mut().zip(b.row(k)).for_each(|(sum, term)| sum.add_product(factor, term));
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
