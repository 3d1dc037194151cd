//! Rounds of correction, each judged by its true residual, until the certificate is narrow enough.

use std::array::from_fn;

use super::certificate::{Entry, Operator};
use crate::budget::Budget;
use crate::error::Result;
use crate::parallel::{PARALLEL_STATES, map_pieces, tabulated};
use crate::solver::multigrid::{Ending, Float, Multigrid, Workspace};

/// Costs are even if none is below this share of their mean. The solution is then its own supersolution.
const EVEN: f64 = 1e-4;
/// A solution has about its shape once no residual is above this share of its entry.
const SHAPED: f64 = 1e-4;
/// A correction that sees residuals this many times larger cannot see those that matter.
const DROWNED: f64 = 1e3;

/// A smaller complement is found sooner from equations of its own.
const LEAST_COMPLEMENT: f64 = 1e-10;

type Lanes<const L: usize> = [f64; L];

/// A solution so far, and its residuals.
struct Estimate<const L: usize> {
    x: Vec<Entry<L>>,
    residuals: Vec<Lanes<L>>,
}

impl<const L: usize> Estimate<L> {
    fn zero(costs: &[Lanes<L>]) -> Self {
        let x = tabulated(costs.len(), |_| Entry::ZERO);
        Self { x, residuals: tabulated(costs.len(), |state| costs[state]) }
    }
}

/// One solve, for `L` right sides at once.
pub(super) struct Rounds<'a, F, const L: usize> {
    operator: Operator<'a>,
    /// The hierarchy solves for each entry over its scale. Without them, all are 1.
    scales: Option<&'a [f64]>,
    /// Whether to use conjugate gradients, and not BiCGSTAB.
    is_conjugate: bool,
    workspace: Workspace<'a, F, L>,
    /// The cycles that are left, of those that were allowed.
    pub cycles: usize,
    allowed: usize,
    budget: &'a Budget,
}

/// The largest value of each lane, over so many `states`.
fn largest<const L: usize>(states: usize, of: impl Fn(usize, usize) -> f64 + Sync) -> Lanes<L> {
    // What is no number counts as infinite.
    let larger = |most: f64, own: f64| most.max(own.min(f64::INFINITY));
    let len = PARALLEL_STATES / 8;
    let pieces = map_pieces((0..states).step_by(len), |first| {
        let mut most = [0.0; L];
        for state in first..states.min(first + len) {
            for (lane, most) in most.iter_mut().enumerate() {
                *most = larger(*most, of(state, lane));
            }
        }
        most
    });
    from_fn(|lane| pieces.iter().map(|piece| piece[lane]).fold(0.0, larger))
}

impl<'a, F: Float, const L: usize> Rounds<'a, F, L> {
    pub fn new(
        operator: Operator<'a>,
        (grid, scales): (&'a Multigrid<F>, Option<&'a [f64]>),
        is_conjugate: bool,
        cycles: usize,
        budget: &'a Budget,
    ) -> Self {
        let workspace = Workspace::new(grid);
        Self { operator, scales, is_conjugate, workspace, cycles, allowed: cycles, budget }
    }

    /// The solution for the costs `c`, and a bound on its relative error, which should be within `aim`.
    /// If it `is_paired`, that bound is also one for its complement to 1.
    pub fn solve(
        &mut self,
        c: &[Lanes<L>],
        aim: f64,
        is_paired: bool,
    ) -> Result<(Vec<Entry<L>>, f64)> {
        let states = c.len();
        let operator = self.operator;
        let mut own = Estimate::zero(c);
        let bound = |own: &Estimate<L>, c: &[Lanes<L>], state: usize, lane: usize| {
            operator.bound(own.residuals[state][lane], c[state][lane], own.x[state].high[lane])
        };
        // What an error is relative to.
        let size = |x: &Entry<L>, lane: usize| {
            if is_paired { x.high[lane].min(x.complement(lane)) } else { x.high[lane] }
        };
        let least = if is_paired { LEAST_COMPLEMENT } else { 0.0 };
        let shaped = |_, lane, x: &Entry<L>| {
            SHAPED * if x.high[lane] > 0.5 { size(x, lane).max(least) } else { x.high[lane] }
        };
        let mut errors = [f64::INFINITY; L];
        if !is_paired && self.are_even(c) {
            self.refine(c, &mut own, |state, lane, _| 0.99 * aim * c[state][lane])?;
            errors = largest(states, |state, lane| bound(&own, c, state, lane) / c[state][lane]);
        } else if self.refine(c, &mut own, shaped)?
            && (!is_paired || own.x.iter().all(|x| x.complement(0) > least))
        {
            // A rough solution of `z = x + P z` is small where `x` is.
            let margins = tabulated(states, |state| from_fn(|lane| size(&own.x[state], lane)));
            let mut z = Estimate::zero(&margins);
            self.refine(&margins, &mut z, |state, lane, _| margins[state][lane] / 2.0)?;
            let left = |state, lane| bound(&z, &margins, state, lane) / margins[state][lane];
            let left: Lanes<L> = largest(states, left);
            let kept = left.map(|left| (0.999 - left).max(0.0));
            let margin = |state: usize, lane: usize| kept[lane] * margins[state][lane];
            let steps = |own: &Estimate<L>| -> Lanes<L> {
                largest(states, |state, lane| z.x[state].high[lane] / size(&own.x[state], lane))
            };
            if left.iter().all(|&left| left < 0.9) {
                let shares = steps(&own).map(|steps| 0.9 * aim / steps);
                self.refine(c, &mut own, |state, lane, _| shares[lane] * margin(state, lane))?;
                let share = |state, lane| bound(&own, c, state, lane) / margin(state, lane);
                let (shares, steps): (Lanes<L>, _) = (largest(states, share), steps(&own));
                errors = from_fn(|lane| shares[lane] * steps[lane]);
            }
        }
        let is_proven = errors.iter().all(|&error| error < 0.5);
        let error = 1.001 * errors.into_iter().fold(0.0, f64::max);
        Ok((own.x, if is_proven { error } else { f64::INFINITY }))
    }

    fn scale(&self, state: usize) -> f64 {
        self.scales.map_or(1.0, |scales| scales[state])
    }

    fn are_even(&self, c: &[Lanes<L>]) -> bool {
        let is_even = |lane: usize| {
            let costs = || (0..c.len()).map(|state| c[state][lane] / self.scale(state));
            costs().all(|cost| cost > 0.0) && {
                let least = EVEN * costs().sum::<f64>() / c.len() as f64;
                costs().all(|cost| cost > least)
            }
        };
        (0..L).all(is_even)
    }

    /// Corrects an estimate until no residual is past the `limit` for its state, its lane and its
    /// entry. Tells whether it got there.
    fn refine(
        &mut self,
        c: &[Lanes<L>],
        own: &mut Estimate<L>,
        limit: impl Fn(usize, usize, &Entry<L>) -> f64 + Sync,
    ) -> Result<bool> {
        let scales = self.scales;
        let scale = |state: usize| scales.map_or(1.0, |scales| scales[state]);
        // The largest residuals that were past their limits, before each of the last two rounds.
        let mut history = [[f64::INFINITY; L]; 2];
        loop {
            let Estimate { x, residuals } = &*own;
            let limit = |state: usize, lane: usize| limit(state, lane, &x[state]);
            let size = |state: usize, lane: usize| residuals[state][lane].abs() / scale(state);
            let is_met =
                |state: usize, lane: usize| residuals[state][lane].abs() < limit(state, lane);
            let unmet = |state, lane| {
                if is_met(state, lane) { 0.0 } else { size(state, lane).max(f64::MIN_POSITIVE) }
            };
            let worst: Lanes<L> = largest(c.len(), unmet);
            if worst == [0.0; L] {
                return Ok(true);
            }
            if self.cycles == 0
                || (0..L).any(|lane| worst[lane] > 0.0 && worst[lane] >= history[0][lane] / 2.0)
            {
                return Ok(false);
            }
            // The first round of a long walk leaves a larger residual than its right side.
            let is_begun = x.iter().any(|entry| entry.high != [0.0; L]);
            let noted =
                worst.map(|worst| if is_begun && worst > 0.0 { worst } else { f64::INFINITY });
            history = [history[1], noted];

            // Where a solution spans many orders of magnitude, the rows of its large entries are left alone.
            let all: Lanes<L> = largest(c.len(), size);
            let units: Lanes<L> =
                from_fn(
                    |lane| if all[lane] > DROWNED * worst[lane] { worst[lane] } else { all[lane] },
                );
            self.workspace.begin(|state| {
                let in_units = |lane: usize, value: f64| {
                    let is_left = size(state, lane) > units[lane] || units[lane] == 0.0;
                    (!is_left).then(|| value / (scale(state) * units[lane]))
                };
                [
                    from_fn(|lane| in_units(lane, residuals[state][lane]).unwrap_or(0.0)),
                    from_fn(|lane| {
                        in_units(lane, 0.7 * limit(state, lane).max(0.0)).unwrap_or(1e6).min(1e6)
                    }),
                ]
            });
            let ending = self.iterate()?;
            self.workspace.finish(&mut own.x, |state, x, change| {
                x.add(from_fn(|lane| change[lane] * units[lane] * scale(state)));
            });
            self.operator.residuals(c, &own.x, &mut own.residuals);
            if ending == Ending::Stalled {
                return Ok(false);
            }
        }
    }

    fn iterate(&mut self) -> Result<Ending> {
        let Self { workspace, cycles, budget, .. } = self;
        let allowed = self.allowed as f64;
        let goes_on = &mut || {
            let has_any = *cycles > 0;
            *cycles -= usize::from(has_any);
            budget.report("iterating", 1.0 - *cycles as f64 / allowed);
            has_any && budget.check_time().is_ok()
        };
        let ending = if self.is_conjugate {
            workspace.conjugate_gradients(goes_on)
        } else {
            workspace.bicgstab(goes_on)
        };
        budget.check_time().map(|()| ending)
    }
}
