//! Backward induction (Bellman 1957): the figures with `k` turns left, from those with fewer.

use std::cell::OnceCell;
use std::convert::identity;

use super::job::{ByTurns, Job};
use super::layers::{Induction, Schedule};
use super::settling::{Settled, Settling};
use crate::advice::Advice;
use crate::chain::{Absorbing, Boundary};
use crate::engine::plan::{Forecast, Route, costs};
use crate::engine::{Method, Precision, ladder};
use crate::error::{Error, ErrorKind, Result};
use crate::number::{Precise, Rational, Real, Wide};

/// Fractions grow with every turn. Each operation costs this much for each turn that is behind it.
const FRACTION_NANOSECONDS: f64 = 30.0;

pub(super) struct ByInduction<'a> {
    job: &'a Job<'a>,
    roots: &'a [usize],
    resting: Option<Boundary>,
    /// `None` if the route does not apply.
    schedule: OnceCell<Option<Schedule>>,
}

impl<'a> ByInduction<'a> {
    pub fn new(job: &'a Job<'a>, roots: &'a [usize]) -> Result<Self> {
        Ok(Self {
            job,
            roots,
            resting: job.chain.resting(job.rewards())?,
            schedule: OnceCell::new(),
        })
    }

    fn chain(&self) -> Absorbing<'_> {
        self.job.chain.or_at(&self.resting)
    }

    /// With the turns to follow. Those after the end of every play change nothing.
    fn schedule(&self) -> Option<(&Schedule, u64)> {
        let limit = self.job.turns()?;
        let schedule = self.schedule.get_or_init(|| Schedule::new(self.chain(), limit)).as_ref()?;
        Some((schedule, schedule.end.unwrap_or(limit)))
    }

    fn cost(&self, limit: u64) -> f64 {
        let chain = self.chain();
        let figures = self.job.columns() * (chain.transitions() + chain.states());
        let turn = costs::INDUCTION_TRANSITION * (chain.way_transitions() + figures) as f64;
        (limit as f64 + 1.0) * (costs::INDUCTION_TURN + turn)
    }
}

/// Refuses a route to the deadline that would `cost` too much.
pub(super) fn require_affordable(cost: f64, job: &Job<'_>) -> Result<()> {
    if cost > costs::LONGEST_WALK {
        let cause =
            format!("following {} states up to the deadline is too much work", job.chain.states());
        return Err(Error::limit(cause).advise(&[Advice::FEWER_TURNS]));
    }
    job.options.budget.require_time(1e-9 * cost)
}

impl Route<Vec<ByTurns>> for ByInduction<'_> {
    fn name(&self) -> &'static str {
        "induction"
    }

    fn forecast(&self, _: f64) -> Forecast {
        match self.schedule() {
            Some((_, limit)) => Forecast::Costs(self.cost(limit)),
            None => Forecast::Inapplicable("it needs whole turns, and no cycle within one"),
        }
    }

    fn run(&self) -> Result<Option<Vec<ByTurns>>> {
        let Some((schedule, limit)) = self.schedule() else { return Ok(None) };
        let cost = self.cost(limit);
        let is_exact = self.job.options.method == Method::Exact;
        if !is_exact && cost > costs::SETTLING_INDUCTION {
            match self.settled(schedule, limit, cost) {
                Ok(None) => {}
                Err(error) if error.kind() == ErrorKind::Accuracy => {}
                found => return found,
            }
        }
        let lowest = if is_exact {
            Precision::Fraction
        } else if self.job.chain.choices().is_some() && cost < costs::QUICK_INDUCTION {
            Precision::DoubleDouble
        } else {
            Precision::Double
        };
        let found = ladder::climb(lowest..=Precision::Fraction, |precision| match precision {
            Precision::Double => self.run_in::<f64>(schedule, limit, cost),
            Precision::Wide => self.run_in::<Wide>(schedule, limit, cost),
            Precision::DoubleDouble => self.run_in::<Precise>(schedule, limit, cost),
            Precision::Fraction => {
                let cost = cost * FRACTION_NANOSECONDS * (limit as f64 + 10.0);
                self.run_in::<Rational>(schedule, limit, cost)
            }
        });
        found.map(Some)
    }
}

impl ByInduction<'_> {
    fn run_in<S: Real>(&self, schedule: &Schedule, limit: u64, cost: f64) -> Result<Vec<ByTurns>> {
        let budget = &self.job.options.budget;
        require_affordable(cost, self.job)?;
        let induction = Induction::<S>::new(self.job, self.chain(), schedule, limit)?;
        let mut layers = induction.layers(limit, 1.0)?;
        for left in 0..=limit {
            budget.report("playing turns", left as f64 / limit as f64);
            budget.check_time()?;
            induction.fill(&mut layers, left, &mut identity)?;
        }
        let errors = vec![Precise::zero(); self.job.columns() + 1];
        induction.at_roots(&layers, limit, self.roots, &errors)
    }

    /// The figures, if they settle within a small part of the `cost` of all turns.
    fn settled(&self, schedule: &Schedule, limit: u64, cost: f64) -> Result<Option<Vec<ByTurns>>> {
        let options = self.job.options;
        let share = cost.min(costs::LONGEST_WALK) / cost / costs::SETTLING_DIVISOR;
        let induction = &Induction::new(self.job, self.chain(), schedule, limit)?;
        let settling = Settling { induction, budget: &options.budget, limit };
        let Some(Settled { layers, left, errors, has_grown }) =
            settling.run(share * limit as f64)?
        else {
            return Ok(None);
        };
        let found = induction.at_roots(&layers, left, self.roots, &errors)?;
        let is_narrow = found.iter().all(|ByTurns { within, optimum }| {
            let chances = within.endings.iter().map(|(_, chance)| chance);
            // Where growing gains and losses cancel, playing every turn would prove less.
            let totals = optimum.iter().chain(&within.reward).filter(|_| !has_grown);
            chances.chain(totals).all(|own| own.meets(options.tolerance))
        });
        Ok((is_narrow || cost > costs::LONGEST_WALK).then_some(found))
    }
}
