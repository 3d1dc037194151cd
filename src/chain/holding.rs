//! The holding times of a chain in continuous time.

use super::model::Absorbing;
use super::transform::row_sums;
use crate::number::{DoubleDouble, Exact, Precise, Rational, Scalar, are_in_range};
use crate::parallel::{by_rows, tabulated};

impl Absorbing<'_> {
    /// The mean and the variance of each state's time, rounded once.
    pub(super) fn holding_times<S: Scalar>(
        self,
        convert: &(dyn Fn(&Exact) -> S + Sync),
    ) -> Vec<[S; 2]> {
        let values = &self.chain.values;
        // Sums in twice the digits are as good as exact to a double, and many times quicker.
        if S::HAS_DOUBLE_DIGITS && values.are_doubles() && are_in_range(values.doubles().iter()) {
            self.unless_fixed(convert, |state| {
                let rates = self.weight_ids(state).iter().map(|id| values.doubles()[id.index()]);
                let rate = rates.fold(DoubleDouble::default(), |sum, rate| {
                    let added = DoubleDouble::sum(sum.high, rate);
                    DoubleDouble { low: sum.low + added.low, ..added }
                });
                let rate = DoubleDouble::sum(rate.high, rate.low);
                // One Newton step from the rough inverse gives the rest of it.
                let rough = 1.0 / rate.high;
                let product = DoubleDouble::product(rough, rate.high);
                let rest = rough * ((1.0 - product.high) - product.low - rough * rate.low);
                let square = DoubleDouble::product(rough, rough);
                [rough + rest, square.high + (square.low + 2.0 * rough * rest)].map(S::from_double)
            })
        } else if S::HAS_DOUBLE_DIGITS {
            let rates = tabulated(values.len(), |index| values.get(index).to_precise());
            self.unless_fixed(convert, |state| {
                let rates = self.weight_ids(state).iter().map(|id| rates[id.index()]);
                let mean = rates.fold(Precise::zero(), |sum, rate| sum + rate).inverse();
                [mean, mean * mean].map(|moment| convert(&Exact::from_precise(moment)))
            })
        } else {
            let (indices, rates) = row_sums(self);
            let moments = |rate: &Rational| {
                let mean = if rate.is_zero() { Rational::ONE } else { Rational::ONE / rate };
                [mean.clone(), mean.sqr()].map(|moment| convert(&Exact::from_rational(moment)))
            };
            let moments = tabulated(rates.len(), |index| moments(&rates[index]));
            self.unless_fixed(convert, |state| moments[indices[state] as usize].clone())
        }
    }

    /// The `moments` of each state, but for endings and those that take no time.
    #[inline(always)]
    fn unless_fixed<S: Scalar>(
        self,
        convert: &(dyn Fn(&Exact) -> S + Sync),
        moments: impl Fn(usize) -> [S; 2] + Sync + Send,
    ) -> Vec<[S; 2]> {
        by_rows(self.states(), self.transitions(), |state| {
            if self.takes_time(state) && !self.graph().is_ending(state) {
                moments(state)
            } else {
                [convert(&self.duration(state)), convert(&Exact::ZERO)]
            }
        })
    }
}
