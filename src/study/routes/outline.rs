//! No solve at all, for a request that wants nothing of a long board but its first turns.

use crate::engine::plan::{Forecast, Route, costs};
use crate::engine::{Answered, Method, Options, Prepared};
use crate::error::Result;
use crate::number::Quantity;
use crate::question::Wanted;
use crate::solver::{Answers, Effort};
use crate::study::solution::{Outline, Solution};

pub(super) struct NoSolve<'a> {
    pub prepared: &'a Prepared<'a>,
    pub wanted: Wanted,
    pub options: &'a Options,
}

impl Route<Solution> for NoSolve<'_> {
    fn name(&self) -> &'static str {
        "no solve"
    }

    fn forecast(&self, _: f64) -> Forecast {
        let Wanted { mean, chances, stuck, .. } = self.wanted;
        if mean || chances || stuck {
            return Forecast::Inapplicable("figures of the whole walk are asked for");
        }
        if self.prepared.plain_board().is_none() || !self.options.method.proves_bounds() {
            return Forecast::Inapplicable("the deadline needs the whole chain anyway");
        }
        // A matrix that is as quick is taken instead, since the deadline will need it.
        Forecast::Costs(costs::CONTRACTION_SETUP)
    }

    fn run(&self) -> Result<Option<Solution>> {
        let Some(board) = self.prepared.plain_board() else { return Ok(None) };
        let answer = Answers {
            expected_turns: Quantity::unknown(),
            std_dev: Quantity::unknown(),
            finish: Quantity::unknown(),
            never: Quantity::unknown(),
            turns_if_finished: None,
            endings: vec![Quantity::unknown(); board.ending_names.len()],
            reward: None,
        };
        let method =
            if self.options.method == Method::Exact { Method::Exact } else { Method::Direct };
        let answered = Answered { answer, method, effort: Effort::default() };
        Ok(Some(Solution::new(Outline::of_board(board, (0, 0)), answered)))
    }
}
