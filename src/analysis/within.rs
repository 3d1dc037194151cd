//! The chance of finishing within a number of turns.

use super::ask::{require_accuracy, retry};
use super::{Method, Options};
use crate::budget::Budget;
use crate::chain::{Chain, Fates, Weighted};
use crate::error::{Error, ErrorKind, Result};
use crate::number::{Precise, Quantity, Rational, Real, Scalar, Wide};
use crate::solver::TurnWalk;

/// The longest that a walk may take, in nanoseconds at the rough cost of its arithmetic.
const MOST_NANOSECONDS: f64 = 3e10;
/// Fractions grow with every turn, so their walk is allowed much less.
const MOST_EXACT_WORK: f64 = 2e8;

/// `P(T <= turns)`, by substitution through the (turn, state) matrix.
pub(super) fn probability(
    chain: &Chain,
    fates: &Fates,
    turns: u64,
    options: &Options,
) -> Result<Quantity> {
    let walk = Walk {
        chain,
        fates,
        turns,
        tolerance: options.tolerance,
        budget: options.budget.less(chain.bytes()),
    };
    if options.method == Method::Exact {
        return walk.run::<Rational>();
    }
    let result = retry(walk.run::<f64>(), &[ErrorKind::Range], || walk.run::<Wide>());
    let result = retry(result, &[ErrorKind::Accuracy], || walk.run::<Precise>());
    retry(result, &[ErrorKind::Accuracy], || walk.run::<Rational>())
}

struct Walk<'a> {
    chain: &'a Chain,
    fates: &'a Fates,
    turns: u64,
    tolerance: f64,
    budget: Budget,
}

impl Walk<'_> {
    fn run<S: Real>(&self) -> Result<Quantity> {
        let rows = Weighted::<S>::new(self.chain)?;
        let instant = TurnWalk::instant_states(&rows, self.fates);
        let mut walk = TurnWalk::new(&rows, self.fates, &instant, &self.budget)?;
        let mut finished = walk.ended().clone();
        let negligible = |mass: Precise, finished: &S| {
            mass <= finished.to_precise() * Precise::from_f64(S::UNIT)
        };
        let mut unplayed = Precise::zero();
        for step in 1_u64.. {
            if walk.next_turn().is_none_or(|next| next > self.turns) {
                break;
            }
            walk.advance()?;
            finished.add(walk.ended());
            if step.is_multiple_of(16) {
                self.check_effort::<S>(&walk, step)?;
                let in_play = walk.in_play().to_precise();
                if negligible(in_play, &finished) {
                    unplayed = in_play;
                    break;
                }
            }
        }
        if !negligible(walk.dropped(), &finished) {
            return Err(Error::range());
        }
        // What was left out is known only within the slack, which is far below a factor of two.
        let left_out = (unplayed + walk.dropped()) * Precise::from_count(2);
        let probability =
            Quantity::new(&finished, walk.slack()).plus_at_most(left_out).at_most_one();
        require_accuracy(&probability, self.tolerance)?;
        Ok(probability)
    }

    fn check_effort<S: Real>(&self, walk: &TurnWalk<'_, S>, steps: u64) -> Result<()> {
        let work = walk.work() as f64;
        let too_much = if S::UNIT == 0.0 {
            work * steps as f64 > MOST_EXACT_WORK
        } else {
            work * (2.0 + S::NANOSECONDS) > MOST_NANOSECONDS
        };
        if too_much {
            return Err(Error::limit(format!(
                "following the game for {} turns is too much work: it was given up after {}; ask for fewer turns",
                self.turns,
                walk.turn()
            )));
        }
        self.budget.check_time()
    }
}
