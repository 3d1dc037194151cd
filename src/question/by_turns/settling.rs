//! The figures for a late deadline, from those of an early one that have settled.
//!
//! A period of turns is a map `F` of the figures that moves no two sets of them further apart. So if it moves
//! `x` to within `e` of `x`, then `k` periods move it by at most `k e`. Totals may grow by some `d` instead.
//! Then `F(x + k d) - (x + (k + 1) d)` is linear in `k` under one play, and convex under the best; so what
//! bounds it in the first period and in the last bounds it in all.

use std::convert::identity;
use std::ops::RangeInclusive;

use super::layers::Induction;
use crate::budget::Budget;
use crate::error::Result;
use crate::number::Precise;

/// Two turns look alike if they change each figure by the same to within this share of it, or its square.
const ALIKE: f64 = 1e-14;
/// The sets of layers that are held at once.
const COPIES: f64 = 4.0;

type Layers = Vec<Vec<Precise>>;

pub(super) struct Settling<'a> {
    pub induction: &'a Induction<'a, Precise>,
    pub budget: &'a Budget,
    pub limit: u64,
}

/// The figures at the deadline, in the places of those for so many turns `left`.
pub(super) struct Settled {
    pub layers: Layers,
    pub left: u64,
    /// How far each column may be off.
    pub errors: Vec<Precise>,
    /// Whether the totals go on growing.
    pub has_grown: bool,
}

impl Settling<'_> {
    /// `None` unless the figures settle within the `most` turns.
    pub fn run(&self, most: f64) -> Result<Option<Settled>> {
        let Self { induction, limit, .. } = *self;
        let mut layers = induction.layers(limit, COPIES)?;
        // Before the longest step fits, a turn does not act as the later ones do.
        let mut left = layers.len() as u64;
        if left as f64 >= most {
            return Ok(None);
        }
        self.fill(&mut layers, 0..=left, &mut identity)?;
        while (left as f64) < most {
            let window = left / 2 + 1;
            let period = self.likely_period(&mut layers, left, window)?;
            left += window;
            let Some(period) = period else { continue };
            let start = left + (limit - left) % period;
            self.fill(&mut layers, left + 1..=start, &mut identity)?;
            let before = later(layers.clone(), period);
            left = start + period;
            self.fill(&mut layers, start + 1..=left, &mut identity)?;
            let periods = (limit - left) / period;
            let mut drift = induction.drift(&before, &layers, period);
            let mut has_grown = false;
            if drift.is_none() && induction.may_grow() && periods > 0 {
                drift = self.drift_of_growth([&before, &layers], left, period)?;
                has_grown = drift.is_some();
            }
            if let Some(drift) = drift {
                if has_grown {
                    layers = induction.extrapolated(&before, &layers, periods);
                }
                let periods = Precise::from_f64(1.01 * periods as f64);
                let errors = drift.into_iter().map(|drift| drift * periods).collect();
                return Ok(Some(Settled { layers, left, errors, has_grown }));
            }
        }
        Ok(None)
    }

    /// Takes the `layers` from so many turns `left` through a `window` of more. Gives the last of those that
    /// changes the figures as the turn before them did. The best play can depend on the turns left modulo that.
    fn likely_period(&self, layers: &mut Layers, left: u64, window: u64) -> Result<Option<u64>> {
        fn changes(layers: &Layers, left: u64) -> impl Iterator<Item = (f64, f64)> {
            let layer = |left: u64| &layers[(left % layers.len() as u64) as usize];
            let figures = layer(left).iter().zip(layer(left - 1));
            figures.map(|(&new, &old)| ((new - old).to_f64(), new.to_f64().abs()))
        }
        let first = Vec::from_iter(changes(layers, left).map(|(change, _)| change));
        let mut period = None;
        for turns in 1..=window {
            self.fill(layers, left + turns..=left + turns, &mut identity)?;
            let is_alike = |((change, size), first): ((f64, f64), &f64)| {
                (change - first).abs() <= ALIKE * (size + ALIKE)
            };
            if changes(layers, left + turns).zip(&first).all(is_alike) {
                period = Some(turns);
            }
        }
        Ok(period)
    }

    /// For each column, the most that any `period` still to come departs from the growth between `before` and
    /// the `layers` for so many turns `left`. `None` unless that is mere rounding.
    fn drift_of_growth(
        &self,
        [before, layers]: [&Layers; 2],
        left: u64,
        period: u64,
    ) -> Result<Option<Vec<Precise>>> {
        let after = |periods| self.induction.extrapolated(before, layers, periods);
        let drift = |periods, play: &mut dyn FnMut(usize) -> usize| {
            let mut own = after(periods);
            self.fill(&mut own, left + 1..=left + period, play)?;
            Ok(self.induction.drift(&later(after(periods + 1), period), &own, period))
        };
        let mut actions = Vec::new();
        let record = &mut |best: usize| {
            actions.push(best as u32);
            best
        };
        let first: Result<_> = drift(0, record);
        let Some(first) = first? else { return Ok(None) };
        let mut actions = actions.into_iter();
        let repeat = &mut |best| actions.next().map_or(best, |action| action as usize);
        let last = drift((self.limit - left) / period - 1, repeat)?;
        Ok(last.map(|last| first.into_iter().zip(last).map(|(a, b)| a.max(b)).collect()))
    }

    fn fill(
        &self,
        layers: &mut Layers,
        mut turns: RangeInclusive<u64>,
        play: &mut dyn FnMut(usize) -> usize,
    ) -> Result<()> {
        turns.try_for_each(|left| {
            self.budget.check_time()?;
            self.induction.fill(layers, left, play)
        })
    }
}

/// The same `layers`, in the places of those that have so many more `turns` left.
fn later(mut layers: Layers, turns: u64) -> Layers {
    let places = turns % layers.len() as u64;
    layers.rotate_right(places as usize);
    layers
}
