//! What comes of a deadline, from any state and under the play that is best for it. That play depends
//! on the turns left.

mod each_start;
mod induction;
mod job;
mod lasting;
mod layers;
mod settling;
mod unrolled;

use crate::chain::Aim;
use crate::engine::{Options, Prepared};
use crate::error::Result;
use crate::number::Exact;
use each_start::EachStart;
use induction::ByInduction;
pub(crate) use job::ByTurns;
use job::Job;
pub use job::Within;
pub(super) use unrolled::OverTurns;

impl Prepared<'_> {
    /// Whether the request has a deadline, and the play is to be the best for it.
    pub(crate) fn plays_for_deadline(&self, options: &Options) -> Result<bool> {
        Ok(options.request.within.is_some()
            && self.aims_at_deadline()?
            && self.has_choices(options)?)
    }

    /// Whether a deadline is part of the objective. For the turns, and for two players, it only describes the play.
    pub(crate) fn aims_at_deadline(&self) -> Result<bool> {
        Ok(matches!(self.aim()?, Some(Aim::Total(_) | Aim::Ending(_))) && !self.is_duel())
    }

    pub(super) fn deadline_job<'a>(
        &'a self,
        time: &'a Exact,
        options: &'a Options,
    ) -> Result<Job<'a>> {
        let chain = if self.plays_for_deadline(options)? {
            self.whole(0.0, &options.budget)?.chain
        } else {
            self.explicit(0.0, options)?.chain
        };
        let objective = self.objective().zip(self.aim()?).filter(|own| own.1 != Aim::Turns);
        Ok(Job { chain, time, objective, reward: self.reward(options)?, options })
    }

    /// The figures within `time` from each of the `roots`.
    pub(crate) fn by_turns(
        &self,
        roots: &[usize],
        time: &Exact,
        options: &Options,
    ) -> Result<Vec<ByTurns>> {
        let job = &self.deadline_job(time, options)?;
        options.plan.follow(&[
            &ByInduction::new(job, roots)?,
            &unrolled::ByUnrolling { job, roots },
            &EachStart { job, roots },
            &lasting::ByLastingPlay { prepared: self, job, roots },
        ])
    }
}
