//! The rational answers modulo a prime, computed in that field.
//!
//! Elimination divides only by pivots and by the sums of rows. If none of those is a multiple of the
//! prime, every residue is that of the true fraction; otherwise there is no answer from here.

use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::{Rounded, Weighted};
use crate::engine::Instance;
use crate::error::{Error, Result};
use crate::number::Scalar;
use crate::number::{Exact, Prime, Residue};
use crate::solver::{Equations, Goal, Stepper, direct, extrapolate};

/// The most multiplications for a deadline: some seconds' worth.
const MOST_WORK: f64 = 3e9;

pub(crate) struct Residues {
    /// The turns over the games that finish, counting the others as zero.
    pub finished_turns: Residue,
    pub endings: Vec<Residue>,
    /// For each of the chain's rewards, if finishing is certain.
    pub rewards: Vec<Residue>,
    /// The chance to finish within the turns, if they are given.
    pub within: Option<Residue>,
}

impl Residues {
    /// `None` if a divisor is a multiple of the prime.
    pub fn new(
        instance: Instance<'_>,
        prime: Prime,
        within: Option<u64>,
        budget: &Budget,
    ) -> Result<Option<Self>> {
        let (chain, live) = (instance.chain, &instance.qualitative().live);
        budget.require(
            chain.bytes() + 80.0 * chain.states() as f64,
            "solving modulo the prime",
            &[Advice::MORE_MEMORY],
        )?;
        let numbers = Rounded::by(chain, |number| prime.residue(number))?;
        let rows = numbers.rows(chain);
        let equations = Equations {
            rows,
            solver: &direct::factor(&rows, live, budget)?,
            goal: Goal::new(0.0, *budget),
        };
        let (mut visits, mut chances) = (rows.zeros(), rows.zeros());
        visits[chain.start()] = Residue::one();
        chain
            .endings()
            .states
            .iter()
            .for_each(|&(state, _)| chances[state as usize] = Residue::one());
        equations.visits(&mut visits)?;
        equations.totals(&mut chances)?;
        if visits.iter().chain(&chances).any(|residue| residue.value().is_none()) {
            return Ok(None);
        }
        let total = |cost: &dyn Fn(usize) -> Residue| {
            let mut sum = Residue::zero();
            live.for_each_state(|state| sum.add_product(&visits[state], &cost(state)));
            sum
        };
        let mut endings = vec![prime.residue(&Exact::ZERO); chain.endings().names.len()];
        chain
            .endings()
            .states
            .iter()
            .for_each(|&(state, ending)| endings[ending as usize].add(&visits[state as usize]));
        let rewards = chain.rewards().iter().map(|reward| chain.reward_per_visit(reward));
        Ok(Some(Self {
            finished_turns: total(&|state| chances[state].times(rows.duration(state))),
            endings,
            rewards: rewards
                .map(|amounts| total(&|state| prime.residue(&amounts[state])))
                .collect(),
            within: within.map(|turns| chance_within(rows, turns, budget)).transpose()?,
        }))
    }
}

/// Plays the turns, or as many as fix the recurrence of the chances.
fn chance_within(rows: Weighted<'_, Residue>, turns: u64, budget: &Budget) -> Result<Residue> {
    let chain = rows.chain;
    let order = 2.0 + (0..chain.states()).map(|state| chain.duration(state).to_f64()).sum::<f64>();
    let step = (chain.transitions() + chain.states()) as f64;
    let (playing, extrapolating) = (
        turns as f64 * step,
        2.0 * order * step + order * order * (4.0 + (turns as f64).log2().max(0.0)),
    );
    if playing.min(extrapolating) > MOST_WORK {
        return Err(Error::limit(format!(
            "the chance within {turns} turns is too much work modulo a prime"
        ))
        .advise(&[Advice::FEWER_TURNS]));
    }
    let is_played = playing <= extrapolating;
    let (mut stepper, mut ended, mut terms) =
        (Stepper::new(rows, budget)?, Residue::zero(), Vec::new());
    loop {
        if let Some(undefined) = stepper.entered.iter().find(|mass| mass.value().is_none()) {
            return Ok(*undefined);
        }
        chain
            .endings()
            .states
            .iter()
            .for_each(|&(state, _)| ended.add(&stepper.entered[state as usize]));
        terms.extend((!is_played).then_some(ended));
        if stepper.turn == turns {
            return Ok(ended);
        }
        if terms.len() as f64 >= 2.0 * order {
            return extrapolate(&terms, turns, budget);
        }
        budget.check_time()?;
        stepper.advance()?;
    }
}
