//! The best chance of an ending within a late deadline. No play does better than the best one without a
//! deadline, so that play is the answer if it nearly always ends in time.

use super::each_start::EachStart;
use super::job::{ByTurns, Job};
use crate::chain::Aim;
use crate::engine::plan::{Forecast, Route, costs};
use crate::engine::{Method, Prepared};
use crate::error::Result;
use crate::number::Quantity;

pub(super) struct ByLastingPlay<'a> {
    pub prepared: &'a Prepared<'a>,
    pub job: &'a Job<'a>,
    pub roots: &'a [usize],
}

impl Route<Vec<ByTurns>> for ByLastingPlay<'_> {
    fn name(&self) -> &'static str {
        "play without a deadline"
    }

    fn forecast(&self, _: f64) -> Forecast {
        let Job { chain, objective, options, .. } = *self.job;
        let is_chance = matches!(objective, Some((own, Aim::Ending(_))) if own.is_maximum());
        let walks = EachStart { job: self.job, roots: self.roots }.cost();
        if chain.choices().is_none() || !is_chance || options.method == Method::Exact {
            Forecast::Inapplicable("it only bounds the highest chance of an ending")
        } else if self.roots.len() > 1 && walks > costs::LONGEST_WALK {
            Forecast::Inapplicable("a walk from each state is too much work")
        } else {
            // Where other routes are quick, their play is the best for the deadline itself.
            Forecast::Costs(costs::LONG_WALK + walks)
        }
    }

    fn run(&self) -> Result<Option<Vec<ByTurns>>> {
        let Self { prepared, job: &Job { options, .. }, roots } = *self;
        let Some((optimal, _)) = prepared.optimal(options)? else { return Ok(None) };
        let job = &Job { chain: prepared.explicit(0.0, options)?.chain, ..*self.job };
        let mut found = Vec::new();
        for &root in roots {
            let own = match (EachStart { job, roots }).from(root) {
                Err(error) if !error.is_final() => return Ok(None),
                own => own?,
            };
            let enclose = |played: Quantity| {
                let (lower, _) = played.precise_bounds()?;
                let (_, upper) = optimal.value(root).precise_bounds()?;
                let best = Quantity::between(lower, played.precise().min(upper), upper);
                best.meets(options.tolerance).then_some(best)
            };
            let Some(optimum) = own.optimum.and_then(enclose) else { return Ok(None) };
            found.push(ByTurns { optimum: Some(optimum), ..own });
        }
        Ok(Some(found))
    }
}
